/* What image_file.c needs from each file format. A decoder that fails may leave a buffer in
 * `image`, for the caller to release. */
#pragma once

#include <stdio.h>

#include "io/image_file.h"

/* Above the largest frame as uncompressed 16-bit RGBA. */
#define DW_MAX_IMAGE_FILE_SIZE ((size_t)160 << 20)

typedef dw_status dw_image_decoder(const uint8_t *bytes, size_t size, dw_pool *pool,
                                   dw_image *image, dw_error *error);

dw_image_decoder dw_png_decode, dw_pnm_decode, dw_jpeg_file_decode;

/* The formats that can hold floating-point depth. */
typedef dw_status dw_array_decoder(const uint8_t *bytes, size_t size, dw_pool *pool,
                                   dw_float_depth *floats, dw_image *image, dw_error *error);

dw_array_decoder dw_npy_decode, dw_npz_decode, dw_tiff_decode, dw_exr_decode;

void dw_floats_to_depth(const float *values, size_t count, uint16_t *depth, dw_float_depth *floats);

/* False, with errno set, when the stream refuses the bytes. */
bool dw_png_put(FILE *stream, const dw_format *format, const void *pixels);
bool dw_pnm_put(FILE *stream, const dw_format *format, const void *pixels, bool as_fakenect);

/* Checks the size that a header claims, and sets up `image` for the decoder to fill in. With no
 * pool it sets only the format, and stops the decoder with DW_END. */
dw_status dw_image_file_take(dw_image *image, dw_pool *pool, dw_pixel pixel, uint32_t width,
                             uint32_t height, dw_error *error);

/* The cause of a decoder's failure, and what to do about it. */
#define dw_fail_image(error, kind, cause)                                                          \
    dw_fail(error, DW_ERROR_DATA, "damaged or cut %s image (%s); copy it again", kind, cause)
