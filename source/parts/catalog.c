#include "source/parts/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "source/driver.h"
#include "source/folder/directory.h"
#include "source/parts/index.h"
#include "source/parts/names.h"

static int is_recording(const struct dirent *entry) {
    return dw_is_recording_name(entry->d_name);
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

/* Parts' names are of one length, so the order of versions is also that of their times. */
static dw_status fill(const dw_catalog_request *request, int folder, struct dirent **files,
                      size_t count, dw_catalog *catalog, dw_error *error) {
    if (!(catalog->entries = calloc(count + 1, sizeof *catalog->entries)))
        return dw_fail_memory(error);
    bool parts_only = request->before_ms;
    for (size_t i = 0; i < count && !parts_only; i++)
        parts_only = dw_part_time_of(files[i]->d_name) >= 0;
    dw_part_index index;
    dw_part_index_open(&index, request->folder);
    dw_status status = DW_OK;
    for (size_t i = 0; status == DW_OK && i < count; i++) {
        const char *name = files[i]->d_name;
        int64_t time_ms = dw_part_time_of(name);
        struct stat facts;
        if ((parts_only && time_ms < 0) || (request->before_ms && time_ms >= request->before_ms) ||
            fstatat(folder, name, &facts, 0) != 0 || !S_ISREG(facts.st_mode))
            continue;
        dw_catalog_entry *entry = &catalog->entries[catalog->count++];
        *entry = (dw_catalog_entry){strdup(name), {time_ms, facts.st_size}};
        const dw_summary *known = dw_part_index_find(&index, time_ms);
        if (!entry->name)
            status = dw_fail_memory(error);
        else if (known && known->size == entry->summary.size)
            entry->summary = *known;
        else
            status = summarise(request, entry, error);
    }
    dw_part_index_close(&index);
    return status;
}

dw_status dw_catalog_load(const dw_catalog_request *request, dw_catalog *catalog, dw_error *error) {
    struct dirent **files = NULL;
    *catalog = (dw_catalog){0};
    int folder = open(request->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int count = folder < 0 ? -1 : scandir(request->folder, &files, is_recording, versionsort);
    dw_status status = count < 0 ? dw_fail_errno(error, errno, "list", request->folder)
                                 : fill(request, folder, files, count, catalog, error);
    for (int i = 0; i < count; i++)
        free(files[i]);
    free(files);
    if (folder >= 0)
        close(folder);
    return status;
}

void dw_catalog_free(dw_catalog *catalog) {
    for (size_t i = 0; i < catalog->count; i++)
        free(catalog->entries[i].name);
    free(catalog->entries);
    *catalog = (dw_catalog){0};
}
