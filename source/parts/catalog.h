/* The recordings in a folder, oldest first: its parts or, if it has none, its other .dwr files. */
#pragma once

#include "source/parts/summary.h"

typedef struct dw_catalog_entry {
    char *name;
    dw_summary summary; /* of a file with no frame to be read, only its time and size */
} dw_catalog_entry;

typedef struct dw_catalog {
    dw_catalog_entry *entries;
    size_t count;
} dw_catalog;

typedef struct dw_catalog_request {
    const char *folder;
    unsigned streams;  /* as for dw_summary_make */
    int64_t before_ms; /* unless it is 0, only the parts before this time are wanted */
    const dw_source_options *options; /* is told of each file that cannot be read; may be NULL */
} dw_catalog_request;

/* Free the catalog whether or not this succeeds. */
dw_status dw_catalog_load(const dw_catalog_request *request, dw_catalog *catalog, dw_error *error);
void dw_catalog_free(dw_catalog *catalog);
