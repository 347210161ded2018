#include "source/parts/catalog.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "source/driver.h"
#include "source/folder/directory.h"
#include "source/parts/index.h"
#include "source/parts/names.h"

typedef struct listed {
    char *name;
    int64_t time_ms;
} listed;

typedef struct listing {
    listed *files;
    size_t count;
} listing;

static bool add_file(listing *found, const char *name, int64_t time_ms) {
    if ((found->count & (found->count - 1)) == 0) {
        listed *larger = reallocarray(found->files, DW_MAX(2 * found->count, 1), sizeof *larger);
        if (!larger)
            return false;
        found->files = larger;
    }
    found->files[found->count] = (listed){strdup(name), time_ms};
    return found->files[found->count++].name;
}

static int compare_files(const void *a, const void *b) {
    const listed *first = a, *second = b;
    if (first->time_ms == second->time_ms)
        return strverscmp(first->name, second->name);
    return first->time_ms < second->time_ms ? -1 : 1;
}

static dw_status list(DIR *folder, int64_t before_ms, listing *found, dw_error *error) {
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int64_t time_ms = dw_part_time_of(entry->d_name);
        bool wanted =
            before_ms ? time_ms >= 0 && time_ms < before_ms : dw_is_recording_name(entry->d_name);
        if (wanted && !add_file(found, entry->d_name, time_ms))
            return dw_fail_memory(error);
    }
    if (found->count)
        qsort(found->files, found->count, sizeof *found->files, compare_files);
    return DW_OK;
}

/* A recorder that was killed as it began a part leaves one with no frame, which is no damage. */
static dw_status summarise(const dw_catalog_request *request, dw_catalog_entry *entry,
                           dw_error *error) {
    char path[PATH_MAX];
    dw_summary made = entry->summary;
    dw_error fault;
    DW_TRY(dw_path_join(path, request->folder, entry->name, error));
    dw_status status = made.size ? dw_summary_make(path, request->streams, &made, &fault) : DW_END;
    if (status == DW_OK)
        entry->summary = made;
    else if (status != DW_END && status != DW_ERROR_DATA && status != DW_ERROR_NOT_FOUND &&
             request->options)
        return dw_fail(error, status, "%s", fault.message);
    else if (status == DW_ERROR_DATA && request->options)
        dw_notify(request->options, DW_NOTICE_DAMAGE, "%s; it is passed over", fault.message);
    return DW_OK;
}

static dw_status fill(const dw_catalog_request *request, DIR *folder, listing *found,
                      dw_catalog *catalog, dw_error *error) {
    if (!(catalog->entries = calloc(found->count + 1, sizeof *catalog->entries)))
        return dw_fail_memory(error);
    bool has_parts = found->count && found->files[found->count - 1].time_ms >= 0;
    dw_part_index index;
    dw_part_index_open(&index, request->folder);
    dw_status status = DW_OK;
    for (size_t i = 0; status == DW_OK && i < found->count; i++) {
        listed *file = &found->files[i];
        struct stat facts;
        if ((has_parts && file->time_ms < 0) ||
            fstatat(dirfd(folder), file->name, &facts, 0) != 0 || !S_ISREG(facts.st_mode))
            continue;
        dw_catalog_entry *entry = &catalog->entries[catalog->count++];
        *entry = (dw_catalog_entry){file->name, {file->time_ms, facts.st_size}};
        file->name = NULL;
        const dw_summary *known = dw_part_index_find(&index, file->time_ms);
        if (known && known->size == entry->summary.size)
            entry->summary = *known;
        else
            status = summarise(request, entry, error);
    }
    dw_part_index_close(&index);
    return status;
}

dw_status dw_catalog_load(const dw_catalog_request *request, dw_catalog *catalog, dw_error *error) {
    *catalog = (dw_catalog){0};
    DIR *folder = opendir(request->folder);
    if (!folder)
        return dw_fail_errno(error, errno, "list", request->folder);
    listing found = {0};
    dw_status status = list(folder, request->before_ms, &found, error);
    if (status == DW_OK)
        status = fill(request, folder, &found, catalog, error);
    for (size_t i = 0; i < found.count; i++)
        free(found.files[i].name);
    free(found.files);
    closedir(folder);
    return status;
}

void dw_catalog_free(dw_catalog *catalog) {
    for (size_t i = 0; i < catalog->count; i++)
        free(catalog->entries[i].name);
    free(catalog->entries);
}
