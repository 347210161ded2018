#include "server/discovery/avahi.h"

#include <dlfcn.h>
#include <pthread.h>

struct dw_avahi_calls dw_avahi;
static bool loaded;

#define FIND(name)                                                                                 \
    dw_avahi.name = dlsym(library, "avahi_" #name);                                                \
    loaded &= dw_avahi.name != NULL;

static void load(void) {
    void *library = dlopen("libavahi-client.so.3", RTLD_NOW);
    if (!library)
        return;
    loaded = true;
    DW_AVAHI_CALLS(FIND)
}

bool dw_avahi_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return loaded;
}
