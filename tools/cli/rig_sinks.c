/* A sink for each of a rig's cameras, and the folder that holds them with a rig.json of its own. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "io/output_file.h"
#include "sink/recorder/options.h"
#include "tools/cli/console.h"
#include "tools/cli/rig.h"
#include "tools/cli/sink_options.h"

static dw_status path_of(const cli_rig_sinks *outputs, const char *name, const char *suffix,
                         char path[PATH_MAX], dw_error *error) {
    *path = '\0';
    return dw_text_append(path, PATH_MAX, "%s/%s%s", outputs->folder, name, suffix)
               ? DW_OK
               : dw_fail_errno(error, ENAMETOOLONG, "write", outputs->folder);
}

/* ---- Opening ---- */

/* The rig.json of an earlier run in parts, where this is one too. Otherwise it has no cameras. */
static void read_earlier_list(const cli_rig_sinks *outputs, dw_rig_file *list) {
    *list = (dw_rig_file){0};
    bool ours = outputs->in_parts && dw_rig_file_read(list, outputs->list_path, NULL) == DW_OK;
    for (unsigned i = 0; ours && i < list->count; i++) {
        const dw_rig_entry *entry = &list->cameras[i];
        char path[PATH_MAX];
        ours = !entry->source || (path_of(outputs, "./", entry->name, path, NULL) == DW_OK &&
                                  strcmp(path, entry->source) == 0);
    }
    if (!ours)
        dw_rig_file_destroy(list);
}

static dw_status claim_folder(cli_rig_sinks *outputs, const char *source, dw_error *error) {
    const char *folder = outputs->folder;
    if (dw_output_is_stdout(folder) || !*folder)
        return dw_fail(error, DW_ERROR_USAGE, "a rig is a folder of files; name one");
    DW_TRY(path_of(outputs, DW_RIG_FILE_NAME, "", outputs->list_path, error));
    DW_TRY(dw_output_check_distinct(folder, source, error));
    DW_TRY(dw_output_check_distinct(outputs->list_path, source, error));
    dw_rig_file earlier;
    read_earlier_list(outputs, &earlier);
    bool continues = earlier.count > 0;
    dw_rig_file_destroy(&earlier);
    if (!continues)
        DW_TRY(dw_output_check(outputs->list_path, NULL, cli_sink_value("force"), error));
    outputs->made_folder = mkdir(folder, 0777) == 0;
    return outputs->made_folder || errno == EEXIST ? DW_OK
                                                   : dw_fail_errno(error, errno, "make", folder);
}

static void say_remark(void *camera, dw_notice notice, const char *message) {
    (void)notice;
    cli_say("%s: %s", ((const dw_rig_camera *)camera)->entry->name, message);
}

/* The size to keep is that of the whole folder, so each camera gets its share. */
static dw_status list_options(unsigned cameras, const char **named, char share[40],
                              dw_error *error) {
    dw_recorder_options given = {0};
    for (char **item = cli_sink_values.items; *item; item++)
        *named++ = *item;
    DW_TRY(dw_named_options_apply(dw_recorder_option_table,
                                  (const char *const *)cli_sink_values.items, &given, error));
    snprintf(share, 40, "keep=%" PRIu64 "B", DW_MAX(given.keep / cameras, 1));
    *named = given.keep ? share : NULL;
    return DW_OK;
}

static dw_status open_sink(cli_rig_sinks *outputs, unsigned index, const char *format,
                           dw_error *error) {
    dw_rig_cameras *rig = outputs->rig;
    char path[PATH_MAX];
    DW_TRY(path_of(outputs, rig->cameras[index].entry->name, outputs->suffix, path, error));
    const char *named[CLI_MAX_OPTIONS + 2] = {0};
    char share[40];
    DW_TRY(list_options(rig->count, named, share, error));
    dw_sink_options options = {.format = format,
                               .threads = rig->options.threads,
                               .named = named,
                               .on_notice = say_remark,
                               .user = &rig->cameras[index]};
    DW_TRY(dw_sink_open(path, &options, &outputs->sinks[index], error));
    /* No camera's output may replace any camera's source. */
    for (dw_rig_camera *each = rig->cameras; each < rig->cameras + rig->count; each++)
        if (each->state == DW_CAMERA_OPEN)
            DW_TRY(dw_sink_attach(outputs->sinks[index], each->source, error));
    return DW_OK;
}

dw_status cli_rig_sinks_open_folder(cli_rig_sinks *outputs, const char *folder, const char *format,
                                    const char *source, dw_error *error) {
    outputs->folder = folder;
    outputs->in_parts = cli_sink_value("split");
    outputs->suffix = format && !outputs->in_parts ? ".dwr" : "";
    DW_TRY(claim_folder(outputs, source, error));
    for (unsigned i = 0; i < outputs->rig->count; i++)
        DW_TRY(open_sink(outputs, i, format, error));
    return DW_OK;
}

/* ---- rig.json ---- */

static dw_status list_camera(const cli_rig_sinks *outputs, const dw_rig_entry *camera,
                             bool has_frames, const dw_rig_file *earlier, dw_rig_file *list,
                             dw_error *error) {
    const dw_rig_entry *before = dw_rig_file_find(earlier, camera->name);
    char source[DW_CAMERA_NAME_CAPACITY + 8];
    /* A bare name might be that of a source, as "kinect" is. */
    snprintf(source, sizeof source, "%s%s%s", *outputs->suffix ? "" : "./", camera->name,
             outputs->suffix);
    return dw_rig_file_add(list, camera->name,
                           has_frames || (before && before->source) ? source : NULL,
                           before && !camera->pose.known ? &before->pose : &camera->pose, error);
}

/* A run in parts keeps the cameras of earlier runs, and the poses that were found since. */
static dw_status write_list(const cli_rig_sinks *outputs, dw_error *error) {
    const dw_rig_cameras *rig = outputs->rig;
    dw_rig_file earlier, list = {0};
    dw_status status = DW_OK;
    read_earlier_list(outputs, &earlier);
    for (unsigned i = 0; status == DW_OK && i < rig->count; i++)
        status = list_camera(outputs, rig->cameras[i].entry, rig->cameras[i].member.frames > 0,
                             &earlier, &list, error);
    for (unsigned i = 0; status == DW_OK && i < earlier.count; i++)
        if (!dw_rig_file_find(&list, earlier.cameras[i].name))
            status = list_camera(outputs, &earlier.cameras[i], false, &earlier, &list, error);
    if (status == DW_OK)
        status = dw_rig_file_write(&list, outputs->list_path, error);
    dw_rig_file_destroy(&list);
    dw_rig_file_destroy(&earlier);
    return status;
}

static unsigned cameras_with_frames(const dw_rig_cameras *rig) {
    unsigned count = 0;
    for (unsigned i = 0; i < rig->count; i++)
        count += rig->cameras[i].member.frames > 0;
    return count;
}

dw_status cli_rig_sinks_list(cli_rig_sinks *outputs, dw_error *error) {
    unsigned count = cameras_with_frames(outputs->rig);
    if (outputs->folder && count != outputs->listed_count)
        DW_TRY(write_list(outputs, error));
    outputs->listed_count = count;
    return DW_OK;
}

/* ---- Closing ---- */

static dw_status close_sink(dw_rig_camera *camera, dw_sink *sink, dw_sink_totals *sum,
                            dw_error *error) {
    dw_sink_totals totals;
    dw_sink_count_missing(sink, dw_rig_camera_unseen(camera));
    dw_status status = dw_sink_finish(sink, &totals, error);
    sum->frames += totals.frames;
    if (totals.missing) {
        cli_say("%s: %s%" PRIu64 " frame%s went missing%s", camera->entry->name,
                totals.frames ? "" : "it gave nothing, so about ", totals.missing,
                cli_plural(totals.missing),
                totals.dropped ? "; the disk or the processor was too slow" : "");
        cli_finished_status = CLI_EXIT_MISSING;
    }
    /* One that never opened has been reported, and its frames counted. */
    if (status == DW_OK && camera->state == DW_CAMERA_DONE && camera->source &&
        camera->outcome.status != DW_OK)
        status = dw_fail(error, camera->outcome.status, "%s", camera->outcome.message);
    if (status != DW_OK)
        dw_error_prefix(error, "%s", camera->entry->name);
    return status;
}

dw_status cli_rig_sinks_close(cli_rig_sinks *outputs, dw_status status, dw_error *error) {
    dw_rig_cameras *rig = outputs->rig;
    dw_sink_totals sum = {0};
    for (unsigned i = 0; i < rig->count && outputs->sinks[i]; i++) {
        dw_status closed =
            close_sink(&rig->cameras[i], outputs->sinks[i], &sum, status == DW_OK ? error : NULL);
        status = status == DW_OK ? closed : status;
    }
    if (sum.frames) {
        dw_status listed = cli_rig_sinks_list(outputs, status == DW_OK ? error : NULL);
        status = status == DW_OK ? listed : status;
    } else if (outputs->folder && outputs->made_folder) {
        rmdir(outputs->folder);
    }
    DW_TRY(status);
    if (!sum.frames)
        return dw_fail(error, DW_ERROR_DATA, "no frame came from the rig; nothing was written");
    unsigned cameras = cameras_with_frames(rig);
    cli_say("wrote %" PRIu64 " frame%s of %u camera%s to %s", sum.frames, cli_plural(sum.frames),
            cameras, cli_plural(cameras), outputs->folder ? outputs->folder : "ROS 2");
    return DW_OK;
}
