#include "io/ros/dds/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "common/base/error.h"

ros_cyclone_library ros_cyclone;

static _Thread_local char logged[320];

/* Cyclone would print. Its first line names the cause, and the later ones only what followed. */
static void keep_line(void *user, const dds_log_data_t *line) {
    (void)user;
    if (!*logged)
        snprintf(logged, sizeof logged, "%.*s", (int)strcspn(line->message, "\n"), line->message);
}

dw_status ros_cyclone_fail(dw_error *error, dds_return_t result, const char *action) {
    dw_error_set(error, DW_ERROR_NETWORK, "cannot %s: %s", action,
                 *logged ? logged : ros_cyclone.dds_strretcode(result));
    *logged = '\0';
    return DW_ERROR_NETWORK;
}

#define FIND(name) calls.name = dw_library_find(library, #name, &missing);

/* Its structs change between builds, so only the file that this was compiled against will do: not
 * the one of a ROS installation that happens to be on the search path. */
dw_status ros_cyclone_load(dw_error *error) {
    if (ros_cyclone.dds_create_domain)
        return DW_OK;
    void *library = dlopen(DW_CYCLONE_PATH, RTLD_NOW);
    if (!library)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "ROS 2 needs the very Cyclone DDS that depthwire was built with; install it "
                       "(Debian: libddsc0debian), or build again: %s",
                       dlerror());
    ros_cyclone_library calls;
    const char *missing = NULL;
    ROS_CYCLONE_CALLS(FIND)
    if (missing)
        return dw_fail(error, DW_ERROR_UNSUPPORTED, ROS_OTHER_CYCLONE);
    calls.dds_set_log_sink(keep_line, NULL);
    ros_cyclone = calls;
    return DW_OK;
}
