#include "io/output_file.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"

bool dw_output_is_stdout(const char *path) {
    return strcmp(path, "-") == 0;
}

dw_status dw_output_check_distinct(const char *path, const char *source, dw_error *error) {
    struct stat written, read;
    if (source && stat(path, &written) == 0 && stat(source, &read) == 0 &&
        written.st_dev == read.st_dev && written.st_ino == read.st_ino)
        return dw_fail(error, DW_ERROR_USAGE, "%s is the source itself; write somewhere else",
                       path);
    return DW_OK;
}

dw_status dw_output_refuse(const char *path, dw_error *error) {
    return dw_fail(error, DW_ERROR_IO, "%s exists; choose another name, or replace it with --force",
                   path);
}

dw_status dw_output_check(const char *path, const char *source, bool force, dw_error *error) {
    if (dw_output_is_stdout(path))
        return isatty(STDOUT_FILENO) ? dw_fail(error, DW_ERROR_USAGE,
                                               "the output is binary; send it to a pipe or a file")
                                     : DW_OK;
    DW_TRY(dw_output_check_distinct(path, source, error));
    struct stat facts;
    if (stat(path, &facts) != 0)
        return DW_OK;
    if (S_ISDIR(facts.st_mode))
        return dw_fail(error, DW_ERROR_USAGE, "%s is a folder; name a file", path);
    /* A pipe or a device has nothing to lose. */
    return S_ISREG(facts.st_mode) && !force ? dw_output_refuse(path, error) : DW_OK;
}
