/* Makes frames of images as they arrive, by the rule of source/pairing.h, and holds none back for
 * longer than its partner could take. */
#pragma once

#include "common/image/image.h"

/* Two later images of a stream prove that the first one's partner was lost. */
#define DW_PAIRER_DEPTH 3

typedef struct dw_pairer {
    int64_t periods_ns[DW_STREAM_COUNT]; /* 0 for a stream that is off; zero the rest to start */
    dw_image waiting[DW_STREAM_COUNT][DW_PAIRER_DEPTH];
    unsigned counts[DW_STREAM_COUNT];
    bool seen[DW_STREAM_COUNT];
    int64_t latest_ns[DW_STREAM_COUNT]; /* until a stream is seen, the other's first */
} dw_pairer;

/* Takes over the image. Pop all frames before the next push. */
void dw_pairer_push(dw_pairer *pairer, const dw_image *image);

/* Fills in the next frame's images, if it is settled. With `flush`, no more images will come. */
bool dw_pairer_pop(dw_pairer *pairer, bool flush, dw_frame *frame);
