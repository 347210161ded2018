#include "source/realsense/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "io/library.h"

#define PATH_VARIABLE "DEPTHWIRE_REALSENSE"
#define OLDEST_MINOR_VERSION 50
#define NEWEST_MINOR_VERSION 79

dw_rs2_library dw_rs2;

static _Atomic int64_t errors_logged;

static void count_error(unsigned severity, const rs2_log_message *message, void *user) {
    (void)severity, (void)message, (void)user;
    errors_logged++;
}

int64_t dw_rs2_errors_logged(void) {
    return errors_logged;
}

/* The plain name comes only with the headers, and every minor version has a name of its own. */
static void *find_installed(void) {
    void *library = dlopen("librealsense2.so", RTLD_NOW);
    for (int minor = NEWEST_MINOR_VERSION; !library && minor >= OLDEST_MINOR_VERSION; minor--) {
        char name[32];
        snprintf(name, sizeof name, "librealsense2.so.2.%d", minor);
        library = dlopen(name, RTLD_NOW);
    }
    return library;
}

void dw_rs2_preload(void) {
    const char *path = getenv(PATH_VARIABLE);
    if (!dw_text_is_empty(path))
        dlopen(path, RTLD_NOW);
}

static dw_status fail_to_load(dw_error *error) {
    const char *cause = dlerror();
    bool clashes = cause && strstr(cause, "libstdc++") && strstr(cause, "version");
    return dw_fail(error, DW_ERROR_UNSUPPORTED,
                   "cannot load the librealsense that " PATH_VARIABLE " names: %s",
                   clashes ? "an older C++ library is loaded already; name the libstdc++.so.6 that "
                             "came with it in LD_PRELOAD"
                           : cause);
}

#define FIND(type, name, ...) calls.name = dw_library_find(library, "rs2_" #name, &missing);

static dw_status load(dw_error *error) {
    const char *path = getenv(PATH_VARIABLE), *missing = NULL;
    void *library = dw_text_is_empty(path) ? find_installed() : dlopen(path, RTLD_NOW);
    if (!library && !dw_text_is_empty(path))
        return fail_to_load(error);
    if (!library)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "RealSense cameras and bags need librealsense2; install it, or name its "
                       "file in " PATH_VARIABLE);
    dw_rs2_library calls = {0};
    DW_RS2_CALLS(FIND)
    if (missing)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "this librealsense has no %s; install version 2.%d or later", missing,
                       OLDEST_MINOR_VERSION);
    calls.version = calls.get_api_version(NULL);
    dw_rs2 = calls;
    rs2_error *failure = NULL;
    dw_rs2.log_to_callback(DW_RS2_LOG_SEVERITY_ERROR, count_error, NULL, &failure);
    if (dw_rs2_check(failure, DW_ERROR_UNSUPPORTED, "log", NULL) != DW_OK)
        errors_logged = -1;
    return DW_OK;
}

static dw_status create_context(rs2_context **context, dw_error *error) {
    rs2_error *failure = NULL;
    if (!*context)
        *context = dw_rs2.create_context(dw_rs2.version, &failure);
    return dw_rs2_check(failure, DW_ERROR_DEVICE, "start librealsense", error);
}

static dw_status set_up(dw_error *error) {
    if (!dw_rs2.get_api_version)
        DW_TRY(load(error));
    DW_TRY(create_context(&dw_rs2.cameras, error));
    return create_context(&dw_rs2.bags, error);
}

dw_status dw_rs2_load(dw_error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    dw_status status = set_up(error);
    pthread_mutex_unlock(&lock);
    return status;
}

dw_status dw_rs2_check(rs2_error *failure, dw_status status, const char *action, dw_error *error) {
    if (!failure)
        return DW_OK;
    dw_error_set(error, status, "cannot %s: %s", action, dw_rs2.get_error_message(failure));
    dw_rs2.free_error(failure);
    return status;
}
