/* A picture as the image that a chain takes, and back. Alpha takes no part. */
#pragma once

#include "tools/picture/picture.h"

/* 16-bit grey is depth, with 0 for a hole. 16-bit colour is rounded to 8 bits. */
dw_status picture_to_frame(const picture *source, uint32_t units_per_metre, dw_pool *pool,
                           dw_image *frame, dw_error *error);
void picture_from_frame(picture *target, const dw_image *frame);

/* In the picture's own units, over all samples but holes. */
typedef struct picture_errors {
    uint64_t samples, holes;
    unsigned max;
    double mean, mean_square;
    double psnr; /* against the largest value of a sample; infinite if there is no error */
} picture_errors;

/* What picture_from_frame would change; nothing if `frame` is NULL. */
picture_errors picture_compare(const picture *original, const dw_image *frame);
