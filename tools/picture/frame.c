#include "tools/picture/frame.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"

static unsigned load(const void *samples, unsigned size, size_t at) {
    return size == 1 ? ((const uint8_t *)samples)[at] : ((const uint16_t *)samples)[at];
}

static void store(void *samples, unsigned size, size_t at, unsigned value) {
    if (size == 1)
        ((uint8_t *)samples)[at] = value;
    else
        ((uint16_t *)samples)[at] = value;
}

/* How the samples of a picture and of its frame correspond. */
typedef struct layout {
    size_t pixels;
    unsigned channels, colors;
    unsigned picture_size, frame_size;
    unsigned factor; /* from the frame's values to the picture's */
} layout;

static layout layout_of(const picture *image) {
    unsigned frame_size = picture_is_depth(image) ? 2 : 1;
    return (layout){
        picture_pixels(image), image->channels, picture_colors(image),
        image->sample_size,    frame_size,      image->sample_size > frame_size ? 257 : 1};
}

static bool is_hole(const layout *both, unsigned value) {
    return both->frame_size == 2 && (value == 0 || value == UINT16_MAX);
}

static bool is_same(const layout *both) {
    return both->channels == both->colors && both->factor == 1;
}

dw_status picture_to_frame(const picture *source, uint32_t units_per_metre, dw_pool *pool,
                           dw_image *frame, dw_error *error) {
    const layout both = layout_of(source);
    dw_format format = {both.colors == 3 ? DW_PIXEL_RGB : DW_PIXEL_GRAY, source->width,
                        source->height};
    if (picture_is_depth(source))
        format = (dw_format){DW_PIXEL_METRIC, source->width, source->height, units_per_metre};
    void *pixels = dw_image_take(frame, pool, &format);
    if (!pixels)
        return dw_fail_memory(error);
    if (is_same(&both)) {
        memcpy(pixels, source->samples, dw_format_size(&format));
        return DW_OK;
    }
    for (size_t i = 0; i < both.pixels; i++) {
        for (unsigned color = 0; color < both.colors; color++) {
            unsigned value = load(source->samples, both.picture_size, i * both.channels + color);
            store(pixels, both.frame_size, i * both.colors + color,
                  both.factor == 1 ? value : (value + 128) / 257);
        }
    }
    return DW_OK;
}

void picture_from_frame(picture *target, const dw_image *frame) {
    const layout both = layout_of(target);
    if (is_same(&both) && !picture_is_depth(target)) {
        memcpy(target->samples, frame->pixels, dw_format_size(&frame->format));
        return;
    }
    for (size_t i = 0; i < both.pixels; i++) {
        for (unsigned color = 0; color < both.colors; color++) {
            unsigned value = load(frame->pixels, both.frame_size, i * both.colors + color);
            /* A hole keeps the marker that it had. */
            if (!is_hole(&both, value))
                store(target->samples, both.picture_size, i * both.channels + color,
                      value * both.factor);
        }
    }
}

picture_errors picture_compare(const picture *original, const dw_image *frame) {
    const layout both = layout_of(original);
    picture_errors errors = {0};
    uint64_t sum = 0, squares = 0;
    for (size_t i = 0; i < both.pixels; i++) {
        for (unsigned color = 0; color < both.colors; color++) {
            int was = load(original->samples, both.picture_size, i * both.channels + color);
            size_t at = i * both.colors + color;
            int is = frame ? (int)(load(frame->pixels, both.frame_size, at) * both.factor) : was;
            unsigned distance = is_hole(&both, was) ? 0 : abs(is - was);
            errors.holes += is_hole(&both, was);
            errors.max = DW_MAX(errors.max, distance);
            sum += distance;
            squares += (uint64_t)distance * distance;
        }
    }
    double peak = both.picture_size == 1 ? UINT8_MAX : UINT16_MAX;
    errors.samples = both.pixels * both.colors - errors.holes;
    errors.mean = (double)sum / DW_MAX(errors.samples, 1);
    errors.mean_square = (double)squares / DW_MAX(errors.samples, 1);
    errors.psnr = squares ? 10 * log10(peak * peak / errors.mean_square) : INFINITY;
    return errors;
}
