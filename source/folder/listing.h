/* The images in a folder, and which of them make each frame. Nothing here reads pixels. */
#pragma once

#include "common/image/image.h"

/* Over nine hours at 30 fps. */
#define DW_MAX_SERIES_LENGTH 1000000

/* One image file. */
typedef struct dw_image_entry {
    char *name; /* its path from the folder */
    int64_t device_time_ns, host_time_ns;
    uint32_t rank; /* where the listing is `matched`, entries of one rank make a frame */
    uint64_t sequence, missing; /* from frames.csv, where the listing is `numbered` */
} dw_image_entry;

typedef struct dw_series {
    dw_image_entry *entries;
    size_t count;
} dw_series;

typedef struct dw_listed_frame {
    const dw_image_entry *entries[DW_STREAM_COUNT]; /* any but one may be NULL */
} dw_listed_frame;

/* Starts out zeroed. */
typedef struct dw_listing {
    dw_series series[DW_STREAM_COUNT];
    bool matched;     /* names or a table say which images belong together, and not their times */
    bool numbered;    /* a table gives each frame its sequence number, and the loss before it */
    uint64_t missing; /* by that table's last row */
    size_t unlisted;  /* images after that row, which a stopped export left; they are not used */
    bool undated;     /* nothing gives the images times, so dw_listing_date must */
    dw_pose *poses;   /* by rank; NULL unless a table gives some */
    dw_listed_frame *frames;
    size_t frame_count;
} dw_listing;

void dw_listing_destroy(dw_listing *listing);
void dw_series_clear(dw_series *series);

/* Copies the `length` bytes of `name`. The entry's rank is its place in the series. */
dw_status dw_series_add(dw_series *series, const char *name, size_t length, int64_t device_time_ns,
                        int64_t host_time_ns, dw_error *error);

/* Puts the series in order, and makes frames in which each entry is once. */
dw_status dw_listing_pair(dw_listing *listing, dw_error *error);

/* Leaves the entries to be paired and dated by their ranks. */
void dw_listing_drop_times(dw_listing *listing);

/* Gives each entry a device time by its rank. */
void dw_listing_date(dw_listing *listing, double frame_rate);

/* That of the faster series, leaving out pauses and lost frames. The listing has been paired. */
double dw_listing_frame_rate(const dw_listing *listing);

static inline const dw_image_entry *dw_listed_frame_lead(const dw_listed_frame *frame) {
    const dw_image_entry *const *entry = frame->entries;
    while (!*entry)
        entry++;
    return *entry;
}

static inline int64_t dw_listed_frame_time_ns(const dw_listed_frame *frame) {
    return dw_listed_frame_lead(frame)->device_time_ns;
}
