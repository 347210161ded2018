#include "sink/export/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "io/array.h"
#include "io/whole_file.h"
#include "proto/message.h"

/* Two files for each frame of three days at 30 fps. */
#define MAX_MANIFEST_SIZE ((size_t)1 << 30)

typedef struct dw_manifest_entry {
    const char *name; /* in the text, so later lines have greater addresses */
    dw_fingerprint content;
    bool last; /* the export may have been killed while it wrote this file */
} entry;

dw_fingerprint dw_fingerprint_of(const void *bytes, size_t size) {
    return (dw_fingerprint){size, dw_crc32(0, bytes, DW_MIN(size, DW_FINGERPRINT_BYTES))};
}

dw_fingerprint dw_fingerprint_join(dw_fingerprint first, const void *bytes, dw_fingerprint second) {
    size_t room = DW_FINGERPRINT_BYTES - DW_MIN(first.size, DW_FINGERPRINT_BYTES);
    uint32_t checksum = second.size <= room
                            ? crc32_combine(first.checksum, second.checksum, (z_off_t)second.size)
                            : dw_crc32(first.checksum, bytes, room);
    return (dw_fingerprint){first.size + second.size, checksum};
}

dw_status dw_fingerprint_file(const char *path, dw_fingerprint *fingerprint, dw_error *error) {
    struct stat facts = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return dw_fail_errno(error, errno, "read", path);
    ssize_t count = fstat(descriptor, &facts) == 0 ? 1 : -1;
    *fingerprint = (dw_fingerprint){facts.st_size, 0};
    uint8_t bytes[64 << 10];
    for (size_t left = DW_FINGERPRINT_BYTES; left > 0 && count > 0;) {
        count = read(descriptor, bytes, DW_MIN(left, sizeof bytes));
        size_t got = DW_MAX(count, 0);
        fingerprint->checksum = dw_crc32(fingerprint->checksum, bytes, got);
        left -= got;
    }
    int code = errno;
    close(descriptor);
    return count < 0 ? dw_fail_errno(error, code, "read", path) : DW_OK;
}

/* ---- An earlier export's ---- */

static bool parse_line(const char *line, entry *parsed) {
    static const char unfinished[] = "- - ";
    if (strncmp(line, unfinished, strlen(unfinished)) == 0) {
        *parsed = (entry){line + strlen(unfinished), DW_UNFINISHED};
        return true;
    }
    char *end;
    uint64_t size = strtoull(line, &end, 10);
    uint32_t checksum = strtoul(end, &end, 16);
    if (*end != ' ' || size == DW_UNFINISHED.size)
        return false;
    *parsed = (entry){end + 1, {size, checksum}};
    return true;
}

static int by_name_and_line(const void *left, const void *right) {
    const char *a = ((const entry *)left)->name, *b = ((const entry *)right)->name;
    int order = strcmp(a, b);
    return order ? order : DW_COMPARE(a, b);
}

dw_status dw_manifest_parse(dw_manifest *manifest, char *text, dw_error *error) {
    manifest->text = text;
    size_t lines = 1;
    for (const char *end = text; (end = strchr(end, '\n')); end++)
        lines++;
    if (!(manifest->entries = calloc(lines, sizeof(entry))))
        return dw_fail_memory(error);
    for (char *end; (end = strchr(text, '\n')); text = end + 1) {
        *end = '\0';
        text[strcspn(text, "\r")] = '\0';
        manifest->count += parse_line(text, &manifest->entries[manifest->count]);
    }
    if (manifest->count > 0)
        manifest->entries[manifest->count - 1].last = true;
    qsort(manifest->entries, manifest->count, sizeof(entry), by_name_and_line);
    return DW_OK;
}

dw_status dw_manifest_read(dw_manifest *manifest, dw_error *error) {
    char *text;
    size_t size;
    if (access(manifest->path, F_OK) != 0)
        return DW_OK;
    DW_TRY(dw_whole_file_read(manifest->path, MAX_MANIFEST_SIZE, &text, &size, error));
    return dw_manifest_parse(manifest, text, error);
}

static size_t first_entry(const dw_manifest *manifest, const char *name) {
    size_t low = 0, high = manifest->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(manifest->entries[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool dw_manifest_lists(const dw_manifest *manifest, const char *name, dw_fingerprint content) {
    bool unfinished = false;
    for (size_t i = first_entry(manifest, name); i < manifest->count; i++) {
        const entry *listed = &manifest->entries[i];
        if (strcmp(listed->name, name) != 0)
            break;
        if (listed->content.size == content.size && listed->content.checksum == content.checksum)
            return true;
        /* A write that is cut off ends at the edge of a page. */
        unfinished = listed->content.size == DW_UNFINISHED.size ||
                     (listed->last && content.size < listed->content.size &&
                      content.size % (size_t)getpagesize() == 0);
    }
    return unfinished;
}

/* ---- This export's ---- */

dw_status dw_manifest_begin(dw_manifest *manifest, int folder_descriptor, dw_error *error) {
    manifest->begun = true;
    manifest->folder_descriptor = folder_descriptor;
    unlink(manifest->path);
    manifest->descriptor = open(manifest->path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0666);
    return manifest->descriptor >= 0 ? DW_OK : dw_fail_errno(error, errno, "write", manifest->path);
}

dw_status dw_manifest_add(dw_manifest *manifest, const char *name, dw_fingerprint content,
                          dw_error *error) {
    int written = content.size == DW_UNFINISHED.size
                      ? dprintf(manifest->descriptor, "- - %s\n", name)
                      : dprintf(manifest->descriptor, "%" PRIu64 " %08" PRIx32 " %s\n",
                                content.size, content.checksum, name);
    return written >= 0 ? DW_OK : dw_fail_errno(error, errno, "write", manifest->path);
}

void dw_manifest_close(dw_manifest *manifest) {
    if (manifest->begun && manifest->descriptor >= 0)
        close(manifest->descriptor);
    if (manifest->begun)
        close(manifest->folder_descriptor);
    free(manifest->entries);
    free(manifest->text);
}
