#include "sink/recorder/part_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "sink/driver.h"
#include "source/folder/directory.h"
#include "source/parts/catalog.h"
#include "source/parts/index.h"
#include "source/parts/names.h"
#include "source/recording/file.h"

#define NEW_INDEX_FILE DW_PARTS_INDEX_FILE ".new"

/* A large folder is counted again once this share of its parts has been deleted. */
#define RECOUNT_DIVISOR 100

struct dw_part_folder {
    char *path;
    const dw_sink_options *options;
    int descriptor, id_file;
    bool made_folder, made_id;
    uint64_t id, keep;

    /* For naming. */
    int64_t named_ms; /* the latest part's time */
    uint32_t number;

    /* For finishing and pruning. */
    int64_t finished_ms;
    dw_catalog stock;  /* the finished parts, as last counted */
    size_t oldest;     /* of those that pruning has yet to reach */
    uint64_t kept;     /* bytes of our finished parts */
    size_t deleted;    /* parts that the index still lists */
    bool has_new_name; /* since the last sync */
    bool complained;
};

/* ---- The index ---- */

static bool has_frames(const dw_summary *summary) {
    return summary->frames[DW_ALL_STREAMS] > 0;
}

/* A failure here, or in appending, only makes the folder slower to open. */
static void rewrite_index(dw_part_folder *folder) {
    const dw_catalog *catalog = &folder->stock;
    unlinkat(folder->descriptor, NEW_INDEX_FILE, 0);
    int file =
        openat(folder->descriptor, NEW_INDEX_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return;
    bool written = true;
    for (size_t i = 0; written && i < catalog->count; i++)
        if (has_frames(&catalog->entries[i].summary))
            written = dw_part_index_append(file, &catalog->entries[i].summary);
    if (close(file) == 0 && written)
        renameat(folder->descriptor, NEW_INDEX_FILE, folder->descriptor, DW_PARTS_INDEX_FILE);
    unlinkat(folder->descriptor, NEW_INDEX_FILE, 0);
    folder->deleted = 0;
}

static void add_to_index(const dw_part_folder *folder, const dw_summary *summary) {
    int file = openat(folder->descriptor, DW_PARTS_INDEX_FILE,
                      O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file < 0)
        return;
    dw_part_index_append(file, summary);
    close(file);
}

/* ---- Keeping within the limit ---- */

static bool is_ours(const dw_part_folder *folder, const dw_summary *summary) {
    uint64_t id = summary->recording_id;
    return id == dw_part_id(folder->id, summary->time_ms, dw_part_number(id));
}

static dw_status take_stock(dw_part_folder *folder, int64_t before_ms, dw_error *error) {
    dw_catalog *catalog = &folder->stock;
    dw_catalog_request request = {folder->path, DW_SUMMARY_WHOLE, before_ms};
    dw_catalog_free(catalog);
    folder->oldest = 0;
    dw_status status = dw_catalog_load(&request, catalog, error);
    if (status != DW_OK) {
        dw_catalog_free(catalog);
        return status;
    }
    folder->kept = 0;
    for (size_t i = 0; i < catalog->count; i++)
        if (is_ours(folder, &catalog->entries[i].summary))
            folder->kept += catalog->entries[i].summary.size;
    return DW_OK;
}

/* The index knows a part only by its name and size, so the file itself must give the proof. */
static bool may_delete(const dw_part_folder *folder, const char *path, int64_t time_ms) {
    dw_summary summary = {time_ms};
    return dw_summary_make(path, DW_ALL_STREAMS, &summary, NULL) == DW_OK &&
           is_ours(folder, &summary) && !dw_recording_is_in_use(path);
}

static bool delete_part(dw_part_folder *folder, const dw_catalog_entry *entry) {
    char path[PATH_MAX];
    if (dw_path_join(path, folder->path, entry->name, NULL) != DW_OK ||
        !may_delete(folder, path, entry->summary.time_ms))
        return false;
    if (unlink(path) == 0 || errno == ENOENT)
        return true;
    if (!folder->complained)
        dw_sink_remark(folder->options, "cannot delete %s: %s", path, strerror(errno));
    folder->complained = true;
    return false;
}

static bool is_over(const dw_part_folder *folder, uint64_t unfinished) {
    return folder->keep && folder->kept + unfinished > folder->keep;
}

/* The folder is counted afresh, since its owner may have moved parts away. One that must stay is
 * not made up for with a newer one: its reader will want that next. */
void dw_part_folder_prune(dw_part_folder *folder, uint64_t unfinished) {
    if (!folder->kept || !is_over(folder, unfinished))
        return;
    const dw_catalog *stock = &folder->stock;
    if (folder->oldest >= stock->count / RECOUNT_DIVISOR &&
        take_stock(folder, folder->finished_ms + 1, NULL) == DW_OK &&
        folder->deleted > stock->count)
        rewrite_index(folder);
    /* With nothing newer, the last part stays whatever its size. */
    size_t spared = unfinished ? 0 : 1;
    while (folder->oldest + spared < stock->count && is_over(folder, unfinished)) {
        const dw_catalog_entry *entry = &stock->entries[folder->oldest++];
        if (!is_ours(folder, &entry->summary))
            continue;
        folder->kept -= entry->summary.size;
        folder->deleted += delete_part(folder, entry);
    }
}

/* ---- Parts ---- */

static dw_status path_of(const dw_part_folder *folder, int64_t time_ms, char path[PATH_MAX],
                         dw_error *error) {
    return dw_path_join(path, folder->path, dw_part_name_of(time_ms).text, error);
}

dw_new_part dw_part_folder_name(dw_part_folder *folder, int64_t date_ns, int64_t since_ns) {
    int64_t time_ms = DW_CLAMP(date_ns, 0, DW_MAX_TIME_NS) / DW_NS_PER_MS;
    if (time_ms <= folder->named_ms)
        time_ms = folder->named_ms + DW_MAX(since_ns / DW_NS_PER_MS, 1);
    folder->named_ms = time_ms;
    return (dw_new_part){time_ms, dw_part_id(folder->id, time_ms, folder->number++)};
}

dw_status dw_part_folder_create(const dw_part_folder *folder, int64_t time_ms, dw_output *output,
                                dw_error *error) {
    char path[PATH_MAX];
    *output = (dw_output){0};
    DW_TRY(path_of(folder, time_ms, path, error));
    DW_TRY(dw_output_open(output, path, false, error));
    return dw_output_begin(output, error);
}

void dw_part_folder_sync(dw_part_folder *folder) {
    if (folder->has_new_name)
        fsync(folder->descriptor);
    folder->has_new_name = false;
}

void dw_part_folder_finish(dw_part_folder *folder, int64_t time_ms) {
    char path[PATH_MAX];
    dw_summary summary = {time_ms};
    if (path_of(folder, time_ms, path, NULL) != DW_OK)
        return;
    dw_status status = dw_summary_make(path, DW_SUMMARY_WHOLE, &summary, NULL);
    struct stat facts;
    if (status == DW_OK)
        add_to_index(folder, &summary);
    else if (status == DW_END || (stat(path, &facts) == 0 && facts.st_size == 0))
        unlink(path); /* the disk was full before its first frame */
    folder->kept += summary.size;
    folder->finished_ms = time_ms;
    folder->has_new_name = true;
}

/* ---- Opening and closing ---- */

static dw_status open_folder(dw_part_folder *folder, const char *path, dw_error *error) {
    folder->made_folder = mkdir(path, 0777) == 0;
    if (!folder->made_folder && errno != EEXIST)
        return dw_fail_errno(error, errno, "make the folder", path);
    folder->descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->descriptor < 0 && errno == ENOTDIR)
        return dw_fail(error, DW_ERROR_USAGE, "%s is a file; --split needs a folder", path);
    /* The program may change its working directory while it records. */
    if (folder->descriptor < 0 || !(folder->path = realpath(path, NULL)))
        return dw_fail_errno(error, errno, "open", path);
    return DW_OK;
}

static dw_status claim(dw_part_folder *folder, const char *path, dw_error *error) {
    int file = folder->id_file = openat(folder->descriptor, DW_PARTS_ID_FILE,
                                        O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file < 0)
        return dw_fail_errno(error, errno, "write in", path);
    if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return dw_fail(error, DW_ERROR_IO,
                       "another program is recording in %s; stop it, or choose another folder",
                       path);
    if (getentropy(&folder->number, sizeof folder->number) != 0)
        return dw_fail_errno(error, errno, "number the parts of", path);
    if (pread(file, &folder->id, sizeof folder->id, 0) == sizeof folder->id)
        return DW_OK;
    folder->made_id = true;
    if (getentropy(&folder->id, sizeof folder->id) != 0 ||
        pwrite(file, &folder->id, sizeof folder->id, 0) != sizeof folder->id || fsync(file) != 0)
        return dw_fail_errno(error, errno, "write in", path);
    return DW_OK;
}

/* The index gains the part at which an earlier run was killed, and loses any torn entry. */
static dw_status resume(dw_part_folder *folder, dw_error *error) {
    const dw_catalog *stock = &folder->stock;
    DW_TRY(take_stock(folder, INT64_MAX, error));
    if (stock->count) {
        folder->named_ms = folder->finished_ms = stock->entries[stock->count - 1].summary.time_ms;
        rewrite_index(folder);
    }
    return DW_OK;
}

/* Otherwise this would come out only days later. */
static void mention_small_disk(const dw_part_folder *folder) {
    struct statvfs disk;
    if (fstatvfs(folder->descriptor, &disk) != 0 || !disk.f_blocks)
        return;
    double room = (double)disk.f_bavail * (double)disk.f_frsize + (double)folder->kept;
    if (room < (double)folder->keep)
        dw_sink_remark(folder->options,
                       "the disk has room for only %.3g GB of parts, and will fill up before any "
                       "is deleted; lower --keep",
                       room / 1e9);
}

static dw_status set_up(dw_part_folder *folder, const char *path, dw_error *error) {
    if (dw_output_is_stdout(path))
        return dw_fail(error, DW_ERROR_USAGE, "--split needs a folder, not the standard output");
    DW_TRY(open_folder(folder, path, error));
    DW_TRY(claim(folder, path, error));
    DW_TRY(resume(folder, error));
    mention_small_disk(folder);
    return DW_OK;
}

dw_status dw_part_folder_open(const char *path, uint64_t keep, const dw_sink_options *options,
                              dw_part_folder **folder, dw_error *error) {
    dw_part_folder *made = calloc(1, sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    *made = (dw_part_folder){
        .options = options, .descriptor = -1, .id_file = -1, .keep = keep, .has_new_name = true};
    dw_status status = set_up(made, path, error);
    if (status == DW_OK)
        *folder = made;
    else
        dw_part_folder_close(made);
    return status;
}

void dw_part_folder_close(dw_part_folder *folder) {
    if (!folder)
        return;
    if (folder->made_id && !folder->finished_ms)
        unlinkat(folder->descriptor, DW_PARTS_ID_FILE, 0);
    if (folder->made_folder && folder->path && !folder->finished_ms)
        rmdir(folder->path);
    if (folder->id_file >= 0)
        close(folder->id_file);
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    dw_catalog_free(&folder->stock);
    free(folder->path);
    free(folder);
}
