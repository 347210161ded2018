/* The proof of which files in a folder an export wrote: a hidden file with a line for each.
 *
 *     SIZE CRC-32 NAME
 *
 * A line is added before its file has any content, so a killed export leaves none out. A name may
 * come more than once. "-" for both numbers stands for a file that is still growing. */
#pragma once

#include <limits.h>

#include "depthwire.h"

/* The checksum covers this much of a file, which is all of an image. */
#define DW_FINGERPRINT_BYTES ((size_t)64 << 20)

typedef struct dw_fingerprint {
    uint64_t size;
    uint32_t checksum;
} dw_fingerprint;

#define DW_UNFINISHED ((dw_fingerprint){UINT64_MAX, 0})

dw_fingerprint dw_fingerprint_of(const void *bytes, size_t size);
/* Of some content followed by the bytes whose own fingerprint is `second`. */
dw_fingerprint dw_fingerprint_join(dw_fingerprint first, const void *bytes, dw_fingerprint second);
dw_status dw_fingerprint_file(const char *path, dw_fingerprint *fingerprint, dw_error *error);

/* Starts out zeroed, with the caller to set `path`. */
typedef struct dw_manifest {
    char path[PATH_MAX];

    /* What an earlier export left. */
    char *text;
    struct dw_manifest_entry *entries; /* by name, and then by line */
    size_t count;

    /* Set from dw_manifest_begin on. */
    bool begun;
    int descriptor, folder_descriptor;
} dw_manifest;

/* A missing file lists nothing. Lines that are not whole are passed over. */
dw_status dw_manifest_read(dw_manifest *manifest, dw_error *error);
/* The same for text, which the manifest then owns. */
dw_status dw_manifest_parse(dw_manifest *manifest, char *text, dw_error *error);

/* Whether the earlier export wrote this content under this name. */
bool dw_manifest_lists(const dw_manifest *manifest, const char *name, dw_fingerprint content);

/* Takes over the descriptor, which holds the folder's lock, and starts an empty list. */
dw_status dw_manifest_begin(dw_manifest *manifest, int folder_descriptor, dw_error *error);
dw_status dw_manifest_add(dw_manifest *manifest, const char *name, dw_fingerprint content,
                          dw_error *error);
void dw_manifest_close(dw_manifest *manifest);
