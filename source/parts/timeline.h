/* Puts the recordings of a catalog end to end, and counts what was lost between them. */
#pragma once

#include "source/parts/catalog.h"
#include "source/recording/sections.h"

typedef struct dw_timeline_part {
    const dw_catalog_entry *entry;
    dw_extent before;
    uint64_t frames;
    uint64_t gap; /* frames lost just before it, which no file counts */
    uint64_t sequence_offset;
} dw_timeline_part;

typedef struct dw_timeline {
    dw_timeline_part *parts; /* those with a frame of the streams */
    size_t count;
    dw_extent whole;
} dw_timeline;

/* The timeline refers to the catalog. The caller frees its parts. */
dw_status dw_timeline_make(const dw_catalog *catalog, unsigned streams, dw_timeline *timeline,
                           dw_error *error);

/* The last part that begins within both the frames and the time of `limit`, or else the first. */
const dw_timeline_part *dw_timeline_search(const dw_timeline *timeline, dw_extent limit);
