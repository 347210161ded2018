/* A PNG with all its channels, of any size: more than io/image_file.h reads as a frame. */
#pragma once

#include "common/image/image.h"

#define PICTURE_MAX_SIDE 32768
#define PICTURE_MAX_MEGAPIXELS 200

typedef struct picture {
    uint32_t width, height;
    unsigned channels;    /* grey, grey and alpha, RGB or RGBA */
    unsigned sample_size; /* 1 or 2 */
    void *samples;        /* from dw_scratch_create */
    bool speckled;        /* few values and no runs, as after a dither */
    struct png_struct_def *reader;
    struct png_info_def *facts; /* the colour space and resolution, to be written back */
} picture;

static inline size_t picture_pixels(const picture *image) {
    return (size_t)image->width * image->height;
}

/* All channels but alpha. */
static inline unsigned picture_colors(const picture *image) {
    return image->channels < 3 ? 1 : 3;
}

static inline bool picture_is_depth(const picture *image) {
    return picture_colors(image) == 1 && image->sample_size == 2;
}

/* Palettes and fewer than 8 bits are expanded. Free the picture even on failure. */
dw_status picture_read(const char *path, picture *image, dw_error *error);
/* Leaves no file when it fails. */
dw_status picture_write(const char *path, const picture *image, dw_error *error);
/* Whether the file is empty, or as picture_write left it. */
bool picture_is_disposable(const char *path);
void picture_free(picture *image);
