/* Appends to a file, or to one part of a folder after another, from a thread of its own, so that a
 * slow disk holds nobody up. What has been written is made durable once a second. */
#pragma once

#include "sink/driver.h"
#include "sink/recorder/part_folder.h"

/* The most bytes that wait for a slow disk, beside one frame: ten seconds of a Kinect. */
#define DW_SPOOL_BYTES ((size_t)64 << 20)

typedef struct dw_spool dw_spool;

typedef struct dw_piece {
    const void *bytes;
    size_t size;
    int64_t part_ms; /* unless it is 0, the part with this time begins here */
} dw_piece;

/* All of it must outlast the spool. */
typedef struct dw_spool_setup {
    const dw_sink_options *options; /* for `force`, and for remarks */
    dw_part_folder *folder;         /* NULL for a single file */
    const atomic_bool *retries;     /* while it is true, a write that fails is tried again */
} dw_spool_setup;

/* `path` is "-" for the standard output. With `force`, a file that is there is replaced at the
 * first append; without, it is refused. With a folder neither is used, and the first piece begins a
 * part. */
dw_status dw_spool_open(const char *path, const dw_spool_setup *setup, dw_spool **spool,
                        dw_error *error);

/* Whether an append would not wait; with `wait`, it returns once that is so. A spool that has
 * failed has room, so that the next append tells why. */
bool dw_spool_has_room(dw_spool *spool, bool wait);

/* Copies the pieces, of which at most one begins a part, to the end of the queue. Fails if an
 * earlier write did. */
dw_status dw_spool_append(dw_spool *spool, const dw_piece *pieces, size_t count, dw_error *error);

/* Writes what is left and frees the spool, which may be NULL. A new file that got nothing is
 * removed. */
dw_status dw_spool_close(dw_spool *spool, dw_error *error);
