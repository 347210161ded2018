#include "source/mcap/bag.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "io/array.h"
#include "io/path.h"
#include "source/driver.h"
#include "source/folder/directory.h"

#define MAX_FILES UINT16_MAX
/* The cache takes no further place once it holds this much. */
#define CACHE_BUDGET ((size_t)64 << 20)
/* However large they are, this many stay: a converter may store each topic apart. */
#define LEAST_CACHED 6
#define MOST_AT_ONCE 4U
#define ENTRIES_AHEAD 1024

/* ---- The files ---- */

static int count_files(const dw_directory *folder, const char *extension) {
    int count = 0;
    for (int i = 0; i < folder->count; i++)
        count += dw_path_has_extension(folder->entries[i]->d_name, extension);
    return count;
}

/* A recorder that was killed leaves no metadata.yaml. A folder of frames may hold an export. */
bool mcap_is_bag_folder(const char *path) {
    dw_directory folder;
    dw_directory_open(&folder, path, NULL);
    int count = count_files(&folder, ".mcap") + count_files(&folder, ".db3") +
                count_files(&folder, ".zstd");
    bool is_bag = count && (count == folder.count || dw_directory_find(&folder, "metadata.yaml"));
    dw_directory_close(&folder);
    return is_bag;
}

/* The path is kept whole, since the program may change its folder. */
static dw_status add_file(mcap_bag *bag, const char *path, dw_error *error) {
    if (bag->file_count == MAX_FILES)
        return dw_fail(error, DW_ERROR_LIMIT, "a bag may have at most %d files", MAX_FILES);
    DW_TRY(DW_ARRAY_GROW(bag->paths, bag->file_count, error));
    if (!(bag->paths[bag->file_count] = realpath(path, NULL)))
        return dw_fail_errno(error, errno, "open", path);
    return mcap_bag_scan(bag, bag->file_count++, error);
}

static dw_status add_files(mcap_bag *bag, const dw_directory *folder, dw_error *error) {
    if (!count_files(folder, ".mcap"))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "%s is a bag in SQLite, or with compressed files; make it MCAP with 'ros2 "
                       "bag convert'",
                       folder->path);
    for (int i = 0; i < folder->count; i++) {
        char path[PATH_MAX];
        if (!dw_path_has_extension(folder->entries[i]->d_name, ".mcap"))
            continue;
        DW_TRY(dw_path_join(path, folder->path, folder->entries[i]->d_name, error));
        DW_TRY(add_file(bag, path, error));
    }
    return DW_OK;
}

dw_status mcap_bag_open(mcap_bag *bag, const char *path, dw_error *error) {
    bag->topics = malloc(MCAP_MAX_TOPICS * sizeof *bag->topics);
    bag->cameras = json_object();
    if (!bag->topics || !bag->cameras)
        return dw_fail_memory(error);
    dw_directory folder;
    dw_status status = dw_directory_open(&folder, path, NULL) == DW_OK
                           ? add_files(bag, &folder, error)
                           : add_file(bag, path, error);
    dw_directory_close(&folder);
    return status;
}

void mcap_bag_close(mcap_bag *bag) {
    for (unsigned i = 0; i < MCAP_CACHED_CHUNKS; i++)
        mcap_records_free(&bag->cache[i].records);
    for (unsigned i = 0; i < bag->file_count; i++)
        free(bag->paths[i]);
    free(bag->paths);
    free(bag->topics);
    free(bag->entries);
    json_decref(bag->cameras);
}

/* ---- The cache of chunks ---- */

static mcap_cached_chunk *find_cached(mcap_bag *bag, const mcap_entry *entry) {
    for (mcap_cached_chunk *chunk = bag->cache; chunk < bag->cache + MCAP_CACHED_CHUNKS; chunk++)
        if (chunk->last_use && mcap_same_chunk(&chunk->of, entry))
            return chunk;
    return NULL;
}

/* An empty place while the budget lasts, and otherwise the one that was used longest ago. */
static mcap_cached_chunk *claim(mcap_bag *bag, const mcap_entry *entry) {
    mcap_cached_chunk *empty = NULL, *oldest = NULL;
    size_t held = 0, count = 0;
    for (mcap_cached_chunk *chunk = bag->cache; chunk < bag->cache + MCAP_CACHED_CHUNKS; chunk++) {
        held += chunk->records.capacity;
        count += chunk->last_use != 0;
        if (!chunk->last_use)
            empty = chunk;
        else if (!oldest || chunk->last_use < oldest->last_use)
            oldest = chunk;
    }
    bool may_grow = empty && (held < CACHE_BUDGET || count < LEAST_CACHED);
    mcap_cached_chunk *claimed = may_grow || !oldest ? empty : oldest;
    *claimed = (mcap_cached_chunk){*entry, ++bag->uses, claimed->records};
    return claimed;
}

typedef struct batch {
    const mcap_bag *bag;
    mcap_cached_chunk *chunks[MOST_AT_ONCE];
} batch;

static void load_one(void *context, unsigned index, unsigned thread) {
    (void)thread;
    const batch *work = context;
    mcap_cached_chunk *chunk = work->chunks[index];
    chunk->failure.status = mcap_records_load(&chunk->records, work->bag->paths[chunk->of.file],
                                              chunk->of.place, &chunk->failure);
}

/* The workers load the chunks that the next entries need, beside this entry's own. */
static mcap_cached_chunk *load_from(mcap_bag *bag, size_t first) {
    batch work = {bag, {claim(bag, &bag->entries[first])}};
    unsigned count = 1, most = DW_MIN(dw_workers_count(bag->workers), MOST_AT_ONCE);
    size_t end = DW_MIN(first + ENTRIES_AHEAD, bag->entry_count);
    for (size_t i = first + 1; i < end && count < most; i++)
        if (!find_cached(bag, &bag->entries[i]))
            work.chunks[count++] = claim(bag, &bag->entries[i]);
    dw_workers_run(bag->workers, count, load_one, &work);
    return work.chunks[0];
}

/* An index has no checksum, so what it points to is compared with it. */
static bool find_message(const mcap_records *records, const mcap_entry *entry,
                         mcap_message *message) {
    mcap_fields from = {{records->bytes, records->size}};
    mcap_take(&from, entry->offset);
    mcap_record record = mcap_take_record(&from);
    *message = mcap_take_message(&record.content);
    return record.opcode == MCAP_MESSAGE && !record.content.failed &&
           message->log_time_ns == entry->log_time_ns;
}

dw_status mcap_bag_message(mcap_bag *bag, size_t entry, bool tell, mcap_message *message,
                           dw_error *error) {
    const mcap_entry *wanted = &bag->entries[entry];
    mcap_cached_chunk *chunk = find_cached(bag, wanted);
    chunk = chunk ? chunk : load_from(bag, entry);
    chunk->last_use = ++bag->uses;
    dw_error failure = chunk->failure;
    if (failure.status == DW_OK && find_message(&chunk->records, wanted, message))
        return DW_OK;
    if (failure.status == DW_OK)
        dw_error_set(&failure, DW_ERROR_DATA, "a message is not where the index puts it");
    if (failure.status != DW_ERROR_DATA)
        return dw_fail(error, failure.status, "%s", failure.message);
    dw_error_prefix(&failure, "%s is damaged at byte %" PRIu64, bag->paths[wanted->file],
                    wanted->place);
    if (tell && !chunk->told)
        dw_notify(bag->options, DW_NOTICE_DAMAGE, "%s", failure.message);
    chunk->told |= tell;
    return dw_fail(error, DW_ERROR_DATA, "%s", failure.message);
}
