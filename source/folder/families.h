/* The images of a folder that has no list, grouped by the pattern of their names. */
#pragma once

#include "source/folder/directory.h"
#include "source/folder/listing.h"

#define DW_UNLABELLED DW_STREAM_COUNT

typedef struct dw_candidate {
    const char *name;
    char *pattern, *key; /* one allocation */
    dw_stream label;
    dw_stream use; /* the caller's; it starts as DW_UNLABELLED */
} dw_candidate;

/* Candidates whose names follow one pattern. */
typedef struct dw_family {
    dw_candidate *first;
    size_t count;
    dw_pixel pixel; /* DW_PIXEL_NONE where it cannot be read */
    bool asked_for; /* by the option `series` */
    bool plain;     /* it is in depth/, say, and not in depth_filtered/ */
} dw_family;

typedef struct dw_families {
    const char *folder, *series;
    dw_series found;
    dw_candidate *candidates; /* by pattern, then by key */
    dw_family *list;
    size_t count;
    bool names_color;                           /* some image is labelled as colour */
    char unreadable[PATH_MAX], video[PATH_MAX]; /* the first such files, if there are any */
} dw_families;

/* Looks in the folder and its subfolders with names like depth and rgb. Destroy the result even
 * after a failure. */
dw_status dw_families_find(dw_families *self, const dw_folder_reader *reader, dw_error *error);
void dw_families_destroy(dw_families *self);

/* Orders two candidates, for qsort and bsearch. */
int dw_candidate_by_key(const void *left, const void *right);
