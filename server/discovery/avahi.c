#include "server/discovery/avahi.h"

struct dw_avahi_calls dw_avahi;

DW_LIBRARY_LOADER(load, dw_avahi, "libavahi-client.so.3", DW_AVAHI_CALLS)

bool dw_avahi_load(void) {
    return load();
}
