#include "io/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"

static dw_status read_open_file(int file, const char *path, size_t limit, char **bytes,
                                size_t *size, dw_error *error) {
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return dw_fail_errno(error, errno, "read", path);
    if (!S_ISREG(facts.st_mode))
        return dw_fail(error, DW_ERROR_IO, "cannot read %s: it is not a regular file", path);
    if ((uint64_t)facts.st_size > limit)
        return dw_fail(error, DW_ERROR_LIMIT, "%s is past the limit of %zu MB for such a file",
                       path, limit >> 20);

    char *content = malloc((size_t)facts.st_size + 1);
    if (!content)
        return dw_fail_memory(error);
    size_t filled = 0;
    ssize_t got;
    while ((got = read(file, content + filled, (size_t)facts.st_size - filled)) > 0)
        filled += (size_t)got;
    if (got < 0) {
        int code = errno;
        free(content);
        return dw_fail_errno(error, code, "read", path);
    }
    content[filled] = '\0';
    *bytes = content;
    *size = filled;
    return DW_OK;
}

dw_status dw_whole_file_read(const char *path, size_t limit, char **bytes, size_t *size,
                             dw_error *error) {
    /* Without O_NONBLOCK, a pipe of that name would hang the call. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return dw_fail_errno(error, errno, "read", path);
    dw_status status = read_open_file(file, path, limit, bytes, size, error);
    close(file);
    return status;
}
