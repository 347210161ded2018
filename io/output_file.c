#include "io/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"

bool dw_output_is_stdout(const char *path) {
    return strcmp(path, "-") == 0;
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

dw_status dw_output_check_distinct(const char *path, const char *source, dw_error *error) {
    struct stat written, read;
    if (source && stat(path, &written) == 0 && stat(source, &read) == 0 &&
        is_same_file(&written, &read))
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

/* ---- Writing ---- */

static dw_status fail_in_use(const char *path, dw_error *error) {
    return dw_fail(error, DW_ERROR_IO,
                   "another program is writing %s; stop it, or choose another name", path);
}

/* A file system without locks must not keep anybody from recording. */
static dw_status lock(int descriptor, const char *path, dw_error *error) {
    bool taken = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    return taken ? fail_in_use(path, error) : DW_OK;
}

static dw_status open_existing(dw_output *output, bool force, dw_error *error) {
    struct stat facts;
    output->descriptor = open(output->path, O_WRONLY | O_CLOEXEC);
    if (output->descriptor < 0 || fstat(output->descriptor, &facts) != 0)
        return dw_fail_errno(error, errno, "write", output->path);
    if (!S_ISREG(facts.st_mode))
        return DW_OK;
    output->replaceable = facts.st_size > 0;
    return force ? lock(output->descriptor, output->path, error)
                 : dw_output_refuse(output->path, error);
}

dw_status dw_output_open(dw_output *output, const char *path, bool force, dw_error *error) {
    bool piped = dw_output_is_stdout(path);
    *output = (dw_output){strdup(piped ? "the standard output" : path), -1};
    if (!output->path)
        return dw_fail_memory(error);
    DW_TRY(dw_output_check(path, NULL, force, error));
    output->descriptor = piped ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                               : open(path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0666);
    if (output->descriptor < 0)
        return errno == EEXIST ? open_existing(output, force, error)
                               : dw_fail_errno(error, errno, "write", output->path);
    if (piped)
        return DW_OK;
    DW_TRY(lock(output->descriptor, path, error));
    output->created = true;
    return DW_OK;
}

/* A symbolic link stays, and leads to the new file. */
static dw_status replace(dw_output *output, dw_error *error) {
    char target[PATH_MAX];
    struct stat claimed, named;
    if (!realpath(output->path, target) || fstat(output->descriptor, &claimed) != 0 ||
        stat(target, &named) != 0)
        return dw_fail_errno(error, errno, "replace", output->path);
    if (!is_same_file(&claimed, &named))
        return fail_in_use(output->path, error);
    int fresh = unlink(target) == 0 ? open(target, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL,
                                           claimed.st_mode & ACCESSPERMS)
                                    : -1;
    if (fresh < 0)
        return dw_fail_errno(error, errno, "replace", output->path);
    close(output->descriptor);
    output->descriptor = fresh;
    output->replaceable = false;
    return lock(fresh, output->path, error);
}

dw_status dw_output_begin(dw_output *output, dw_error *error) {
    output->created = false;
    return output->replaceable ? replace(output, error) : DW_OK;
}

dw_status dw_output_begin_stream(dw_output *output, FILE **stream, dw_error *error) {
    DW_TRY(dw_output_begin(output, error));
    int copy = fcntl(output->descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0 && (*stream = fdopen(copy, "wb")))
        return DW_OK;
    int code = errno;
    if (copy >= 0)
        close(copy);
    return dw_fail_errno(error, code, "write", output->path);
}

int dw_output_close(dw_output *output) {
    if (!output->path)
        return 0;
    if (output->created)
        unlink(output->path);
    int code = output->descriptor >= 0 && close(output->descriptor) != 0 ? errno : 0;
    free(output->path);
    *output = (dw_output){0};
    return code;
}

int dw_write_all(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, (const uint8_t *)bytes + done, size - done);
        if (count < 0 && errno != EINTR)
            return errno;
        done += count > 0 ? count : 0;
    }
    return 0;
}

/* Returns 0 or an errno value. */
static int write_draft(const char *draft, const char *text, mode_t mode) {
    int descriptor = open(draft, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, mode);
    if (descriptor < 0)
        return errno;
    int code = dprintf(descriptor, "%s\n", text) < 0 || fsync(descriptor) != 0 ? errno : 0;
    close(descriptor);
    return code;
}

dw_status dw_output_replace_text(const char *path, const char *text, dw_error *error) {
    char resolved[PATH_MAX], draft[PATH_MAX + 32];
    struct stat old;
    const char *target = realpath(path, resolved) ? resolved : path;
    snprintf(draft, sizeof draft, "%s.%d.new", target, (int)getpid());
    int code = write_draft(draft, text, stat(target, &old) == 0 ? old.st_mode & ACCESSPERMS : 0666);
    if (!code && rename(draft, target) != 0)
        code = errno;
    if (code && code != EEXIST)
        unlink(draft);
    return code ? dw_fail_errno(error, code, "write", path) : DW_OK;
}
