/* Single images as PNG, PGM/PPM, JPEG, TIFF, EXR and NumPy arrays. Any thread may call these. */
#pragma once

#include <stdio.h>

#include "common/image/image.h"

/* Reads any of those kinds, whatever its name, into a buffer from `pool`, with no times:
 *   16-bit grey    DW_PIXEL_METRIC with 1000 units a metre and hole 0, and the file's own values
 *   8-bit grey     DW_PIXEL_GRAY
 *   anything else  DW_PIXEL_RGB; alpha is dropped
 * A 16-bit PGM may be big-endian, as the standard says, or little-endian, as fakenect writes it.
 * The caller releases the image. Errors name the path. */
dw_status dw_image_file_read(const char *path, dw_pool *pool, dw_image *image, dw_error *error);
dw_status dw_image_file_decode(const uint8_t *bytes, size_t size, dw_pool *pool, dw_image *image,
                               dw_error *error);

/* The format that the header gives, without decoding; all zero if that cannot be read. */
dw_format dw_image_file_format(const char *path);

/* Depth that a file holds as floating-point numbers is rounded to whole units. What is not a finite
 * number above 0, or is too far for 16 bits, becomes a hole. */
typedef struct dw_float_depth {
    double scale; /* units for each 1.0 in the file */
    bool found;   /* this and the counts are set by reading such a file */
    size_t readings, too_far;
} dw_float_depth;

/* dw_image_file_read takes floating-point depth for metres, and gives millimetres. */
#define DW_FLOAT_METRES ((dw_float_depth){.scale = 1000})

dw_status dw_image_file_read_with(const char *path, dw_pool *pool, dw_float_depth *floats,
                                  dw_image *image, dw_error *error);

#define DW_NPY_SIGNATURE "\x93NUMPY"

/* The numbers of a .npy file as numpy.savetxt would write them, with a line for each index of the
 * first axis. The caller frees the text with free(). */
dw_status dw_npy_to_text(const uint8_t *bytes, size_t size, char **text, dw_error *error);

typedef enum dw_image_file_type {
    DW_IMAGE_FILE_PNG,
    DW_IMAGE_FILE_PNM,     /* PGM, or PPM for RGB */
    DW_IMAGE_FILE_FAKENECT /* the same with a one-line header, and little-endian */
} dw_image_file_type;

/* In fakenect's form, the pixels follow it just as they lie in memory. */
typedef struct dw_pnm_header {
    char text[40];
} dw_pnm_header;
dw_pnm_header dw_pnm_header_of(const dw_format *format, bool as_fakenect);

/* Depth is written as 16-bit grey, Bayer and infrared as 8-bit grey, all with their own values.
 * Replaces a file that is there, and leaves none when it fails. */
dw_status dw_image_file_write(const char *path, dw_image_file_type type, const dw_format *format,
                              const void *pixels, dw_error *error);
/* The same into memory, which the caller frees with free(). */
dw_status dw_image_file_encode(dw_image_file_type type, const dw_format *format, const void *pixels,
                               uint8_t **bytes, size_t *size, dw_error *error);

/* The same into a stream. False if that fails. */
bool dw_image_file_put(FILE *stream, dw_image_file_type type, const dw_format *format,
                       const void *pixels);
