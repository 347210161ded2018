/* Reads the images that a listing names, and finds the format that each stream's must have. */
#pragma once

#include <stdatomic.h>

#include "common/base/workers.h"
#include "io/image_file.h"
#include "source/folder/layout.h"

/* Opening reads the first image of each stream, and the middle and last of depth. */
enum { DW_MIDDLE_SAMPLE = DW_STREAM_COUNT, DW_LAST_SAMPLE, DW_SAMPLE_COUNT };

typedef struct dw_sample_image {
    const dw_image_entry *entry; /* NULL if there is none, or it is an earlier sample */
    dw_image image;              /* kept until its frame is read */
    dw_float_depth floats;
    dw_error fault;
} dw_sample_image;

/* Starts out zeroed but for `path`, and any `float_unit` that was asked for. */
typedef struct dw_folder_images {
    const char *path;
    dw_format formats[DW_STREAM_COUNT];
    dw_pool *pools[DW_STREAM_COUNT];
    dw_sample_image samples[DW_SAMPLE_COUNT];
    dw_float_depth floats;    /* `found` if depth is stored as floating-point numbers */
    double float_unit;        /* in metres: what they are rounded to */
    bool rotated;             /* depth is stored as SUN3D stores it */
    atomic_bool lost_too_far; /* one of those numbers did not fit 16 bits, and became a hole */
} dw_folder_images;

/* Checks that every image is there, and sets `formats`. Destroy it even after a failure. */
dw_status dw_folder_images_open(dw_folder_images *self, const dw_listing *listing,
                                dw_folder_layout layout, const dw_driver_setup *setup,
                                dw_error *error);
void dw_folder_images_destroy(dw_folder_images *self);

/* Gives the image with `format` and the entry's times. Safe on several threads, for other entries.
 */
dw_status dw_folder_images_load(dw_folder_images *self, dw_stream stream,
                                const dw_image_entry *entry, const dw_format *format,
                                dw_image *image, dw_error *error);

/* The format of a series' first image: all zero for an empty one, with no size if it is damaged. */
dw_format dw_folder_images_peek(const char *folder, const dw_series *series);
