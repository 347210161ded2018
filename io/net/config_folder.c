#include "io/net/config_folder.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "io/whole_file.h"

#define MAX_FILE_SIZE 65536

dw_status dw_config_path(const char *name, char path[PATH_MAX], dw_error *error) {
    const char *base = getenv("XDG_CONFIG_HOME"), *below = "";
    if (dw_text_is_empty(base)) {
        base = getenv("HOME");
        below = "/.config";
    }
    struct passwd entry, *user = NULL;
    char strings[PATH_MAX];
    if (dw_text_is_empty(base) && !getpwuid_r(geteuid(), &entry, strings, sizeof strings, &user) &&
        user)
        base = user->pw_dir;
    if (dw_text_is_empty(base))
        return dw_fail(error, DW_ERROR_NOT_FOUND,
                       "this user has no home folder; set XDG_CONFIG_HOME");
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

/* What root makes for a service, or under sudo, must stay readable to the owner of the folder. */
static void give_to_owner(int file, const struct stat *folder) {
    if (geteuid() == 0)
        (void)!fchown(file, folder->st_uid, folder->st_gid);
}

/* A folder that cannot be made shows as a file that cannot be. */
static void make_folder(const char *path) {
    int made = mkdir(path, S_IRWXU) ? -1 : open(path, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat parent;
    if (made < 0)
        return;
    if (fstatat(made, "..", &parent, 0) == 0)
        give_to_owner(made, &parent);
    close(made);
}

static void make_folders_of(char *path, struct stat *innermost) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        make_folder(path);
        stat(path, innermost);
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
    struct stat folder = {0};
    make_folders_of(path, &folder);
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return dw_fail_errno(error, errno, "write", path);
    give_to_owner(file, &folder);

    errno = ENOSPC; /* what a short write means */
    bool done = write(file, bytes, size) == (ssize_t)size && fsync(file) == 0 &&
                put_in_place(draft, path, replace);
    int code = errno;
    close(file);
    unlink(draft);
    return done ? DW_OK : dw_fail_errno(error, code, "write", path);
}
