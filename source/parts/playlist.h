/* Puts the recordings of a catalog end to end, and counts what was lost between them. */
#pragma once

#include "source/parts/catalog.h"
#include "source/recording/sections.h"

typedef struct dw_playlist_part {
    const dw_catalog_entry *entry;
    dw_extent before;
    uint64_t frames;
    uint64_t gap; /* frames lost just before it, which no file counts */
    uint64_t sequence_offset;
} dw_playlist_part;

typedef struct dw_playlist {
    dw_playlist_part *parts; /* those with a frame of the streams */
    size_t count;
    dw_extent whole;
} dw_playlist;

/* The playlist refers to the catalog. The caller frees its parts. */
dw_status dw_playlist_make(const dw_catalog *catalog, unsigned streams, dw_playlist *playlist,
                           dw_error *error);

/* The last part that begins within both the frames and the time of `limit`, or else the first. */
const dw_playlist_part *dw_playlist_search(const dw_playlist *playlist, dw_extent limit);
