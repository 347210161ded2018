#include "sink/export/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "io/array.h"
#include "io/camera_file.h"
#include "sink/export/files.h"
#include "source/source.h"

/* ---- The files that a format could have written ---- */

typedef struct match {
    const dw_export *export;
    void *context;
    char name[PATH_MAX], path[PATH_MAX];
} match;

typedef dw_status match_action(const match *file, dw_error *error);

static dw_status act_on_entries(DIR *listing, const regex_t *wanted, const char *folder,
                                match_action *act, match *file, dw_error *error) {
    bool top = strcmp(folder, ".") == 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (regexec(wanted, entry->d_name, 0, NULL, 0) != 0)
            continue;
        snprintf(file->name, PATH_MAX, "%s%s%s", top ? "" : folder, top ? "" : "/", entry->d_name);
        DW_TRY(dw_export_path(file->export, file->name, file->path, error));
        DW_TRY(act(file, error));
    }
    return DW_OK;
}

static dw_status for_each_match(const dw_export *export, const dw_export_pattern *pattern,
                                match_action *act, void *context, dw_error *error) {
    match file = {export, context};
    DW_TRY(dw_export_path(export, pattern->folder, file.path, error));
    DIR *listing = opendir(file.path);
    if (!listing)
        return errno == ENOENT ? DW_OK : dw_fail_errno(error, errno, "write into", file.path);
    regex_t wanted;
    snprintf(file.name, PATH_MAX, "^%s$", pattern->name);
    if (regcomp(&wanted, file.name, REG_EXTENDED | REG_NOSUB) != 0) {
        closedir(listing);
        return dw_fail_memory(error);
    }
    dw_status status = act_on_entries(listing, &wanted, pattern->folder, act, &file, error);
    regfree(&wanted);
    closedir(listing);
    return status;
}

static dw_status for_each_in_the_way(const dw_export *export, match_action *act, void *context,
                                     dw_error *error) {
    for (const dw_export_pattern *pattern = export->format->patterns; pattern->name; pattern++)
        DW_TRY(for_each_match(export, pattern, act, context, error));
    return DW_OK;
}

/* ---- Checking ---- */

static dw_status refuse_other_format(const match *file, dw_error *error) {
    return dw_fail(error, DW_ERROR_IO,
                   "%s belongs to another format; give each a folder of its own", file->path);
}

static bool writes(const dw_export_format *format, const char *name) {
    for (const dw_export_pattern *pattern = format->patterns; pattern && pattern->name; pattern++)
        if (strcmp(pattern->name, name) == 0)
            return true;
    return false;
}

/* A new camera.json would give their images the wrong units. */
static dw_status check_no_other_format(const dw_export *export, dw_error *error) {
    for (const dw_sink_type *const *type = dw_sink_types; *type; type++) {
        const dw_export_format *other = (*type)->variant;
        if ((*type)->open != dw_export_open || !writes(export->format, DW_CAMERA_FILE) ||
            !writes(other, DW_CAMERA_FILE))
            continue;
        for (const dw_export_pattern *pattern = other->patterns; pattern->name; pattern++)
            if (strcmp(pattern->folder, ".") == 0 && !writes(export->format, pattern->name))
                DW_TRY(for_each_match(export, pattern, refuse_other_format, NULL, error));
    }
    return DW_OK;
}

/* An empty file has nothing to lose. */
static dw_status check_removable(const match *file, dw_error *error) {
    struct stat facts;
    dw_fingerprint content;
    if (!file->export->options->force)
        return dw_output_refuse(file->path, error);
    if (lstat(file->path, &facts) == 0 && S_ISREG(facts.st_mode)) {
        DW_TRY(dw_fingerprint_file(file->path, &content, error));
        if (content.size == 0 || dw_manifest_lists(&file->export->manifest, file->name, content))
            return DW_OK;
    }
    return dw_fail(error, DW_ERROR_IO,
                   "%s is in the way, and --force removes only unchanged files of an export; "
                   "remove it yourself, or choose another folder",
                   file->path);
}

dw_status dw_export_check_folder(dw_export *export, dw_error *error) {
    char name[DW_EXPORT_NAME_SIZE];
    snprintf(name, sizeof name, ".depthwire-%s", export->type->name);
    DW_TRY(dw_export_path(export, name, export->manifest.path, error));
    DW_TRY(check_no_other_format(export, error));
    if (export->options->force)
        DW_TRY(dw_manifest_read(&export->manifest, error));
    return for_each_in_the_way(export, check_removable, NULL, error);
}

/* ---- The source ---- */

typedef struct inode {
    uint64_t device, number;
} inode;

typedef struct inode_set {
    inode *inodes;
    size_t count;
} inode_set;

static bool find_inode(const char *path, inode *found) {
    struct stat facts;
    if (stat(path, &facts) != 0)
        return false;
    *found = (inode){facts.st_dev, facts.st_ino};
    return true;
}

static int by_inode(const void *left, const void *right) {
    return memcmp(left, right, sizeof(inode));
}

static dw_status add_inode(const match *file, dw_error *error) {
    inode_set *set = file->context;
    DW_TRY(DW_ARRAY_GROW(set->inodes, set->count, error));
    set->count += find_inode(file->path, &set->inodes[set->count]);
    return DW_OK;
}

static dw_status check_not_in_set(void *context, const char *path, dw_error *error) {
    const inode_set *set = context;
    inode read;
    if (find_inode(path, &read) && bsearch(&read, set->inodes, set->count, sizeof read, by_inode))
        return dw_fail(error, DW_ERROR_USAGE,
                       "the source reads %s, which the export would replace; write somewhere else",
                       path);
    return DW_OK;
}

dw_status dw_export_check_source_kept(const dw_export *export, dw_source *source, dw_error *error) {
    inode_set removed = {0};
    dw_status status = for_each_in_the_way(export, add_inode, &removed, error);
    if (status == DW_OK && removed.count > 0) {
        qsort(removed.inodes, removed.count, sizeof(inode), by_inode);
        status = dw_source_visit_files(source, check_not_in_set, &removed, error);
    }
    free(removed.inodes);
    return status;
}

/* ---- Preparing ---- */

dw_status dw_export_make_folder(const dw_export *export, const char *name, dw_error *error) {
    char path[PATH_MAX];
    DW_TRY(dw_export_path(export, name, path, error));
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777); /* if this matters, the last one fails too */
        *slash = '/';
    }
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        return dw_fail_errno(error, errno, "create", path);
    return DW_OK;
}

/* Whoever reads the folder as a source, or exports into it, holds a shared lock on it. */
static dw_status check_unused(const match *file, dw_error *error) {
    const int *folder = file->context;
    if (flock(*folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return dw_fail(error, DW_ERROR_IO,
                       "another program is using %s; stop it, or choose another folder",
                       file->export->path);
    return DW_OK;
}

/* The check at opening may be long ago, if the first frame was slow to come. */
static dw_status remove_file(const match *file, dw_error *error) {
    DW_TRY(check_removable(file, error));
    return unlink(file->path) == 0 ? DW_OK : dw_fail_errno(error, errno, "replace", file->path);
}

static dw_status remove_earlier_export(const dw_export *export, int folder, dw_error *error) {
    DW_TRY(for_each_in_the_way(export, check_unused, &folder, error));
    DW_TRY(for_each_in_the_way(export, remove_file, NULL, error));
    for (const dw_export_pattern *pattern = export->format->patterns; pattern->name; pattern++)
        if (strcmp(pattern->folder, ".") != 0)
            unlinkat(folder, pattern->folder, AT_REMOVEDIR); /* if it is empty now */
    return DW_OK;
}

dw_status dw_export_prepare_folder(dw_export *export, dw_error *error) {
    DW_TRY(dw_export_make_folder(export, ".", error));
    int folder = open(export->path, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    if (folder < 0)
        return dw_fail_errno(error, errno, "write into", export->path);
    dw_status status = remove_earlier_export(export, folder, error);
    if (status != DW_OK) {
        close(folder);
        return status;
    }
    flock(folder, LOCK_SH | LOCK_NB);
    return dw_manifest_begin(&export->manifest, folder, error);
}
