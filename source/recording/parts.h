/* The recordings in a file: one, or several that were joined end to end. */
#pragma once

#include "source/recording/file.h"

#define DW_MAX_PARTS 4096

/* How much of a file lies before some point, for a reader of certain streams. */
typedef struct dw_extent {
    uint64_t frames, missing;
    int64_t elapsed_ns;
} dw_extent;

typedef struct dw_part {
    const dw_recording_file *file;
    dw_byte_range bytes;
    dw_mark last_mark; /* that can be read */

    /* dw_survey_measure sets these, so that each part goes on from the one before. */
    dw_extent before;
    uint64_t sequence_offset;
} dw_part;

typedef struct dw_parts {
    dw_part *list;
    size_t count; /* at least 1 */
} dw_parts;

/* The caller frees the list, whether or not this succeeds. */
dw_status dw_parts_find(const dw_recording_file *file, dw_parts *parts, dw_error *error);

/* The part's first mark that starts after `offset`; DW_END if there is none. */
dw_status dw_part_next_mark(const dw_part *part, uint64_t offset, dw_mark *mark, dw_error *error);

/* The part's last mark with at most `limit.frames` of `streams` before it, and a time that is at
 * most `limit.elapsed_ns`; or else the part's start. With damage about, it may be an earlier one.
 */
dw_status dw_part_search(const dw_part *part, unsigned streams, dw_extent limit,
                         dw_mark_link *found, dw_error *error);
