/* The sections of a file: one recording, or several that were joined end to end. */
#pragma once

#include "source/recording/file.h"

#define DW_MAX_SECTIONS 4096

/* How much of a file lies before some point, for a reader of certain streams. */
typedef struct dw_extent {
    uint64_t frames, missing;
    int64_t elapsed_ns;
} dw_extent;

typedef struct dw_section {
    const dw_recording_file *file;
    dw_byte_range bytes;
    dw_mark last_mark; /* that can be read */

    /* dw_survey_measure sets these, so that each section goes on from the one before. */
    dw_extent before;
    uint64_t sequence_offset;
} dw_section;

typedef struct dw_section_list {
    dw_section *list;
    size_t count; /* at least 1 */
} dw_section_list;

/* The caller frees the list, whether or not this succeeds. */
dw_status dw_section_list_find(const dw_recording_file *file, dw_section_list *sections,
                               dw_error *error);

/* The section's first mark that starts after `offset`; DW_END if there is none. */
dw_status dw_section_next_mark(const dw_section *section, uint64_t offset, dw_mark *mark,
                               dw_error *error);

/* The section's last mark with at most `limit.frames` of `streams` before it, and a time that is at
 * most `limit.elapsed_ns`; or else the section's start. With damage about, it may be an earlier
 * one.
 */
dw_status dw_section_search(const dw_section *section, unsigned streams, dw_extent limit,
                            dw_mark_link *found, dw_error *error);
