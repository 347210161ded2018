/* From a source's name to its driver. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "config.h"
#include "source/source.h"

const char *dw_version(void) {
    return DW_VERSION;
}

/* "kind" or "kind:detail". */
static bool is_of_kind(const char *name, const char *kind) {
    size_t length = strlen(kind);
    return strncmp(name, kind, length) == 0 && (name[length] == '\0' || name[length] == ':');
}

bool dw_source_name_is_remote(const char *name) {
    return strstr(name, "://") != NULL;
}

bool dw_source_name_is_kinect(const char *name) {
    return is_of_kind(name, "kinect");
}

bool dw_source_name_is_path(const char *name) {
    return !dw_source_name_is_remote(name) && !dw_source_name_is_kinect(name) &&
           !is_of_kind(name, "demo");
}

static dw_status find_driver(const char *name, dw_driver_open **open, dw_error *error) {
    struct stat file;
    if (dw_text_is_empty(name))
        return dw_fail(error, DW_ERROR_USAGE, "the source has no name; try 'demo'");
    if (dw_source_name_is_remote(name))
        *open = dw_tcp_open;
    else if (dw_source_name_is_kinect(name))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "the library reads a Kinect through a server; run 'depthwire serve %s' and "
                       "open tcp://127.0.0.1",
                       name);
    else if (is_of_kind(name, "demo"))
        *open = dw_demo_open;
    else if (stat(name, &file) == 0)
        *open = S_ISDIR(file.st_mode) ? dw_folder_open : dw_recording_open;
    else if (errno == ENOENT)
        return dw_fail(error, DW_ERROR_NOT_FOUND,
                       "no such file or folder: %s; a source is kinect, tcp://HOST, demo, a .dwr "
                       "file or a folder of frames",
                       name);
    else
        return dw_fail_errno(error, errno, "open", name);
    return DW_OK;
}

dw_status dw_source_open(const char *name, const dw_source_options *options, dw_source **source,
                         dw_error *error) {
    dw_driver_open *open = NULL;
    *source = NULL;
    DW_TRY(find_driver(name, &open, error));
    return dw_source_open_with(open, NULL, name, options, source, error);
}
