/* From a rig's name to its list of cameras, and its row in the table of sources. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "source/rig/file.h"
#include "source/source.h"
#include "source/tcp/uplink.h"

#define LIST_PATIENCE_NS (30 * DW_NS_PER_SECOND)

extern const dw_source_type dw_rig_source;

bool dw_rig_file_is_named(const char *name) {
    return dw_source_type_of(name) == &dw_rig_source;
}

static bool find_in_folder(const char *folder, char path[PATH_MAX]) {
    *path = '\0';
    return *folder && dw_text_append(path, PATH_MAX, "%s/" DW_RIG_FILE_NAME, folder) &&
           access(path, F_OK) == 0;
}

/* ---- A served rig ---- */

static dw_status add_served(dw_rig_file *rig, const char *link, const dw_listed_camera *camera,
                            dw_error *error) {
    const char *address = strstr(link, "://") + strlen("://");
    const char *rest = address + strcspn(address, "/#? \t\r\n");
    char source[DW_LINK_CAPACITY + DW_CAMERA_NAME_CAPACITY] = "";
    dw_text_append(source, sizeof source, "%.*s/%s%s", (int)(rest - link), link, camera->name,
                   rest);
    return dw_rig_file_add(rig, camera->name, source, &camera->pose, error);
}

static dw_status receive_list(dw_rig_file *rig, const char *link, dw_uplink *uplink,
                              dw_error *error) {
    dw_message message;
    dw_status status =
        dw_uplink_next(uplink, dw_clock_monotonic_ns() + LIST_PATIENCE_NS, &message, error);
    dw_buffer_release(message.buffer);
    if (status == DW_OK || status == DW_TIMEOUT ||
        (status == DW_ERROR_RIG && !uplink->listed_count))
        return dw_fail(error, DW_ERROR_USAGE, "this is one camera, and not a rig");
    if (status != DW_ERROR_RIG)
        return status;
    rig->is_served = true;
    for (unsigned i = 0; i < uplink->listed_count; i++)
        DW_TRY(add_served(rig, link, &uplink->listed[i], error));
    return DW_OK;
}

static dw_status fetch(dw_rig_file *rig, const char *link, const dw_source_options *options,
                       dw_error *error) {
    dw_listed_camera listed[DW_MAX_CAMERAS];
    dw_uplink uplink;
    dw_waiter waiter;
    DW_TRY(dw_uplink_init(&uplink, link, options, error));
    uplink.listed = listed;
    uplink.waiter = &waiter;
    dw_status status = dw_waiter_init(&waiter, error);
    if (status == DW_OK && (status = receive_list(rig, link, &uplink, error)) != DW_OK)
        dw_error_prefix(error, "%s", uplink.address);
    dw_uplink_destroy(&uplink);
    dw_waiter_destroy(&waiter);
    return status;
}

dw_status dw_rig_file_load(dw_rig_file *rig, const char *name, const dw_source_options *options,
                           dw_error *error) {
    char path[PATH_MAX];
    *rig = (dw_rig_file){0};
    if (dw_text_is_empty(name))
        return dw_fail(error, DW_ERROR_USAGE, "the rig has no name");
    if (dw_source_name_is_remote(name))
        return fetch(rig, name, options ? options : &(dw_source_options){0}, error);
    return dw_rig_file_read(rig, find_in_folder(name, path) ? path : name, error);
}

/* ---- As a source ---- */

/* A source is one camera, so this only says what to do instead. */
static dw_status refuse(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    (void)driver;
    dw_rig_file rig;
    dw_status status = dw_rig_file_load(&rig, setup->name, NULL, error);
    dw_rig_file_hide_sourceless(&rig);
    if (status == DW_OK)
        status = dw_fail(error, DW_ERROR_RIG,
                         "%s is a rig, and this takes one camera; name one's source, such as %s",
                         setup->name, rig.cameras[0].source);
    dw_rig_file_destroy(&rig);
    return status;
}

static bool holds_rig(const char *name) {
    char path[PATH_MAX];
    return find_in_folder(name, path);
}

const dw_source_type dw_rig_source = {
    .usage = "RIG.json",
    .noun = "a rig",
    .detail = "of several cameras, each with a name and a pose",
    .kind = DW_SOURCE_PATH,
    .extension = ".json",
    .claims = holds_rig,
    .open = refuse,
};
