#include "source/kinect/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "io/library.h"

dw_freenect_library dw_freenect;

/* One that the program has already comes first: a later fakenect is preloaded, under a name of its
 * own. */
static void *find_library(void) {
    Dl_info present;
    void *init = dlsym(RTLD_DEFAULT, "freenect_init"), *library = NULL;
    if (init && dladdr(init, &present))
        library = dlopen(present.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    if (!library)
        library = dlopen("libfreenect.so.0.5", RTLD_NOW);
    return library ? library : dlopen("libfreenect.so.0", RTLD_NOW);
}

/* A later fakenect leaves the calls that it lacks to the real library, where they would crash. */
static bool is_fakenect(void *library) {
    Dl_info home, found;
    void *call = dlsym(library, "freenect_list_device_attributes");
    bool has_own = call && dladdr(call, &found) && dladdr(dlsym(library, "freenect_init"), &home) &&
                   found.dli_fbase == home.dli_fbase;
    return !has_own && getenv("FAKENECT_PATH");
}

/* libfreenect itself would call a libusb that is preloaded. */
static void *find_usb_call(void *library, const char *name, const char **missing) {
    void *preloaded = dlsym(RTLD_DEFAULT, name);
    return preloaded ? preloaded : dw_library_find(library, name, missing);
}

#define FIND(name) calls->name = dw_library_find(library, "freenect_" #name, &missing);
#define FIND_USB(name) calls->usb.name = find_usb_call(library, "libusb_" #name, &missing);

static dw_status find_calls(void *library, dw_freenect_library *calls, dw_error *error) {
    const char *missing = NULL;
    *calls = (dw_freenect_library){.is_fake = is_fakenect(library)};
    DW_FREENECT_CALLS(FIND)
    if (!calls->is_fake) {
        DW_FREENECT_HARDWARE_CALLS(FIND)
        DW_LIBUSB_CALLS(FIND_USB)
    }
    if (missing)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "this libfreenect has no %s; install version 0.5.3 or later", missing);
    return DW_OK;
}

static dw_status load(dw_error *error) {
    void *library = find_library();
    if (!library)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "a Kinect needs libfreenect; install it, or use the source 'demo'");
    if (dlsym(library, "freenect_is_depthwire_stand_in"))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "libfreenect is depthwire's own stand-in here, which cannot open a Kinect; "
                       "use 'depthwire run kinect', and open what DEPTHWIRE_SOURCE then names");
    dw_freenect_library calls;
    DW_TRY(find_calls(library, &calls, error));
    dw_freenect = calls;
    return DW_OK;
}

dw_status dw_freenect_load(dw_error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    dw_status status = dw_freenect.init ? DW_OK : load(error);
    pthread_mutex_unlock(&lock);
    return status;
}
