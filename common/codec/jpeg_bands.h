/* Joins JPEG files into one, and cuts one into several, without decoding anything.
 *
 * A restart interval starts just as a scan does. So where intervals are whole rows of blocks, each
 * is a band of the image that a thread can code as a file of its own. */
#pragma once

#include "depthwire.h"

#define DW_JPEG_MAX_BANDS (DW_MAX_SIDE / 16)

typedef struct dw_jpeg_file {
    const uint8_t *bytes;
    size_t size;
} dw_jpeg_file;

/* The bands are baseline files with the same tables, and all but the last have `interval` MCUs.
 * Returns the size of `joined`, which is no more than the sum of theirs. */
size_t dw_jpeg_join(const dw_jpeg_file *bands, unsigned count, unsigned interval, unsigned height,
                    uint8_t *joined);

typedef struct dw_jpeg_survey {
    dw_jpeg_file file;
    unsigned scans;    /* no fewer than a decoder would find */
    unsigned interval; /* in MCUs */
    unsigned bands;    /* 0 unless the file is one baseline scan of nothing but its intervals */

    size_t frame;                         /* where that segment is */
    size_t starts[DW_JPEG_MAX_BANDS + 1]; /* of each band's data, then the file's size */
} dw_jpeg_survey;

/* The file is untrusted, and the survey borrows it. */
void dw_jpeg_survey_file(dw_jpeg_file file, dw_jpeg_survey *survey);

/* Makes a file of bands `first` to `end` - 1 that says it has `height` rows. The caller frees its
 * bytes, which are NULL when out of memory. */
dw_jpeg_file dw_jpeg_cut(const dw_jpeg_survey *survey, unsigned first, unsigned end,
                         unsigned height);

/* The end of libjpeg's warning when that height leaves data over. Every row is written by then. */
#define DW_JPEG_LEFTOVER_WARNING "extraneous bytes before marker 0xd9"
