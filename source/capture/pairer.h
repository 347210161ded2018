/* Makes frames of images as they arrive, by the rule of source/pairing.h, and holds none back for
 * longer than its partners could take. */
#pragma once

#include "common/image/image.h"

/* Two later images of a stream prove that the first one's partner was lost. */
#define DW_PAIRER_DEPTH 3

typedef struct dw_pairer_entry {
    dw_image image;
    uint64_t lost_before; /* images of its stream that never came, since the last that did */
} dw_pairer_entry;

typedef struct dw_pairer {
    int64_t periods_ns[DW_STREAM_COUNT]; /* 0 for a stream that is off; zero the rest to start */
    dw_pairer_entry waiting[DW_STREAM_COUNT][DW_PAIRER_DEPTH];
    unsigned counts[DW_STREAM_COUNT];
    unsigned seen;                      /* DW_STREAM_BIT of each stream that has had an image */
    int64_t latest_ns[DW_STREAM_COUNT]; /* until a stream is seen, the first of any */
    uint64_t frames_without_fastest;    /* since the last image of the fastest stream */
} dw_pairer;

/* Takes over the image. Pop all frames before the next push. */
void dw_pairer_push(dw_pairer *pairer, dw_stream stream, const dw_pairer_entry *entry);

/* Fills in the next frame's images, if it is settled, and in `skipped` the frames before it of
 * which no image came. With `flush`, no more images will come. */
bool dw_pairer_pop(dw_pairer *pairer, bool flush, dw_frame *frame);
