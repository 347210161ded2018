#include "client/net/config_folder.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#include "client/whole_file.h"
#include "common/error.h"

#define MAX_FILE_SIZE 65536

dw_status dw_config_path(const char *name, char path[PATH_MAX], dw_error *error) {
    const char *base = getenv("XDG_CONFIG_HOME"), *below = "";
    char home[PATH_MAX];
    if (!base || !*base) {
        if (uv_os_homedir(home, &(size_t){sizeof home}) != 0)
            return dw_fail(error, DW_ERROR_NOT_FOUND,
                           "this user has no home folder; set XDG_CONFIG_HOME");
        base = home;
        below = "/.config";
    }
    if (snprintf(path, PATH_MAX, "%s%s/depthwire/%s", base, below, name) >= PATH_MAX)
        return dw_fail_errno(error, ENAMETOOLONG, "use", base);
    return DW_OK;
}

size_t dw_trim(const char **text, size_t length) {
    for (; length && isspace((unsigned char)**text); length--)
        ++*text;
    while (length && isspace((unsigned char)(*text)[length - 1]))
        length--;
    return length;
}

static size_t find_first_line(const char **text) {
    if (strncmp(*text, "\xef\xbb\xbf", 3) == 0)
        *text += 3;
    while (**text) {
        *text += strspn(*text, " \t\r\n");
        size_t length = strcspn(*text, "\r\n");
        if (**text != '#')
            return dw_trim(text, length);
        *text += length;
    }
    return 0;
}

dw_status dw_config_read_line(const char *name, char *line, size_t capacity, dw_error *error) {
    char path[PATH_MAX], *bytes;
    size_t size;
    DW_TRY(dw_config_path(name, path, error));
    DW_TRY(dw_whole_file_read(path, MAX_FILE_SIZE, &bytes, &size, error));

    const char *start = bytes;
    size_t length = find_first_line(&start);
    const char *fault = strlen(bytes) != size ? "is not UTF-8 text"
                        : length == 0         ? "is empty"
                        : length >= capacity  ? "has too long a line"
                                              : NULL;
    if (!fault)
        snprintf(line, capacity, "%.*s", (int)length, start);
    free(bytes);
    return fault ? dw_fail(error, DW_ERROR_DATA, "%s %s; mend or delete it", path, fault) : DW_OK;
}

/* A folder that cannot be made shows as a file that cannot be. */
static void make_folders_of(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

static bool put_in_place(const char *draft, const char *path, bool replace) {
    if (!replace && (link(draft, path) == 0 || errno == EEXIST))
        return true;
    /* Some file systems have no links. */
    return rename(draft, path) == 0;
}

dw_status dw_config_write(const char *name, const void *bytes, size_t size, bool replace,
                          dw_error *error) {
    char path[PATH_MAX], draft[PATH_MAX + 8];
    DW_TRY(dw_config_path(name, path, error));
    make_folders_of(path);
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return dw_fail_errno(error, errno, "write", path);

    errno = ENOSPC; /* what a short write means */
    bool done = write(file, bytes, size) == (ssize_t)size && fsync(file) == 0 &&
                put_in_place(draft, path, replace);
    int code = errno;
    close(file);
    unlink(draft);
    return done ? DW_OK : dw_fail_errno(error, code, "write", path);
}
