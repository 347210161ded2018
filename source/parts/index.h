/* The hidden file in which a recorder keeps the summaries of its finished parts. It only saves
 * time: whatever it lacks, or has wrong, is read from the parts. */
#pragma once

#include "source/parts/summary.h"

#define DW_PARTS_INDEX_FILE ".depthwire-index"

/* Reads it from start to end. */
typedef struct dw_part_index {
    char *bytes;
    size_t size, position;
    dw_summary entry; /* the last one read */
} dw_part_index;

/* An index that cannot be read is empty. */
void dw_part_index_open(dw_part_index *index, const char *folder);
void dw_part_index_close(dw_part_index *index);

/* The summary of the part with that time, or NULL. Times must rise from one call to the next. */
const dw_summary *dw_part_index_find(dw_part_index *index, int64_t time_ms);

/* Writes one entry. */
bool dw_part_index_append(int descriptor, const dw_summary *summary);
