#include "common/image/image.h"

#include <float.h>
#include <inttypes.h>

#include "common/base/error.h"
#include "common/pipeline/coded_image.h"

#define MAX_UNITS_PER_METRE 1e6

#define PIXEL_BIT(pixel) (1U << (pixel))

static const struct {
    const char *name, *word;
    unsigned pixels;
} STREAMS[DW_STREAM_COUNT] = {
    [DW_DEPTH] = {"depth", "depth", PIXEL_BIT(DW_PIXEL_DISPARITY) | PIXEL_BIT(DW_PIXEL_METRIC)},
    [DW_COLOR] = {"color", "colour",
                  PIXEL_BIT(DW_PIXEL_RGB) | PIXEL_BIT(DW_PIXEL_BAYER) | PIXEL_BIT(DW_PIXEL_GRAY) |
                      PIXEL_BIT(DW_PIXEL_YUYV)},
    [DW_INFRARED] = {"infrared", "infrared", PIXEL_BIT(DW_PIXEL_GRAY)},
    [DW_CONFIDENCE] = {"confidence", "confidence", PIXEL_BIT(DW_PIXEL_GRAY)},
};

bool dw_stream_takes(dw_stream stream, dw_pixel pixel) {
    return (unsigned)pixel <= DW_LAST_PIXEL && STREAMS[stream].pixels & PIXEL_BIT(pixel);
}

const char *dw_stream_name(dw_stream stream) {
    return STREAMS[stream].name;
}

const char *dw_stream_word(dw_stream stream) {
    return STREAMS[stream].word;
}

const char *dw_pixel_name(dw_pixel pixel) {
    static const char *const names[DW_LAST_PIXEL + 1] = {"none",  "disparity", "metric", "rgb",
                                                         "bayer", "gray",      "yuyv"};
    return names[pixel];
}

double dw_format_unit(const dw_format *format) {
    if (format->metres_per_unit != 0 || format->units_per_metre == 0)
        return format->metres_per_unit;
    return 1.0 / format->units_per_metre;
}

dw_status dw_format_set_unit(dw_format *format, double metres, dw_error *error) {
    double units = 1 / metres;
    if (!(units > 1 - FLT_EPSILON && units < MAX_UNITS_PER_METRE + 0.5))
        return dw_fail(error, DW_ERROR_USAGE,
                       "a depth unit must be from a micrometre to a metre long");
    format->units_per_metre = (uint32_t)(units + 0.5);
    bool divides = __builtin_fabs(units - format->units_per_metre) <= units * FLT_EPSILON;
    format->metres_per_unit = divides ? 0 : metres;
    return DW_OK;
}

static dw_status check_unit(const dw_format *format, dw_error *error) {
    if (format->units_per_metre == 0)
        return dw_fail(error, DW_ERROR_DATA, "metric depth needs its units per metre");
    if (!(__builtin_fabs(1 / dw_format_unit(format) - format->units_per_metre) <= 0.5))
        return dw_fail(error, DW_ERROR_DATA, "the depth unit and the units per metre disagree");
    return DW_OK;
}

size_t dw_format_size(const dw_format *format) {
    return (size_t)format->width * format->height * dw_pixel_size(format->pixel);
}

dw_status dw_format_check(const dw_format *format, dw_error *error) {
    if (format->pixel < DW_PIXEL_DISPARITY || format->pixel > DW_LAST_PIXEL)
        return dw_fail(error, DW_ERROR_DATA, "unknown pixel type %d", (int)format->pixel);
    if (format->width == 0 || format->height == 0)
        return dw_fail(error, DW_ERROR_DATA, "the image has no pixels");
    if (format->width > DW_MAX_SIDE || format->height > DW_MAX_SIDE)
        return dw_fail(error, DW_ERROR_LIMIT,
                       "the image is %" PRIu32 "x%" PRIu32 ", and the limit is %dx%d",
                       format->width, format->height, DW_MAX_SIDE, DW_MAX_SIDE);
    if (format->pixel == DW_PIXEL_YUYV && format->width % 2)
        return dw_fail(error, DW_ERROR_DATA, "a YUYV image must have an even width");
    return format->pixel == DW_PIXEL_METRIC ? check_unit(format, error) : DW_OK;
}

bool dw_format_equal(const dw_format *a, const dw_format *b) {
    return a->pixel == b->pixel && a->width == b->width && a->height == b->height &&
           a->units_per_metre == b->units_per_metre && a->hole == b->hole &&
           a->metres_per_unit == b->metres_per_unit;
}

void *dw_image_take(dw_image *image, dw_pool *pool, const dw_format *format) {
    dw_buffer *buffer = dw_pool_take_dense(pool, dw_format_size(format));
    void *pixels = buffer ? dw_buffer_data(buffer) : NULL;
    *image = (dw_image){.pixels = pixels, .format = *format, .buffer = buffer};
    return pixels;
}

void *dw_image_derive(dw_image *image, dw_pool *pool, const dw_format *format,
                      const dw_image *original) {
    void *pixels = dw_image_take(image, pool, format);
    dw_image_copy_times(image, original);
    return pixels;
}

void dw_image_copy_times(dw_image *to, const dw_image *from) {
    to->device_time_ns = from->device_time_ns;
    to->host_time_ns = from->host_time_ns;
    to->frames_without = from->frames_without;
}

dw_image dw_image_share(const dw_image *image) {
    dw_buffer_retain(image->buffer);
    dw_coded_image_retain(image->coded);
    return *image;
}

void dw_image_release(dw_image *image) {
    dw_buffer_release(image->buffer);
    dw_coded_image_release(image->coded);
    *image = (dw_image){0};
}

void dw_frame_retain(const dw_frame *frame) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_image_share(&frame->images[stream]);
}

void dw_frame_release(dw_frame *frame) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_image_release(&frame->images[stream]);
    *frame = (dw_frame){0};
}

size_t dw_frame_size(const dw_frame *frame) {
    size_t size = 0;
    for (const dw_image *image = frame->images; image < frame->images + DW_STREAM_COUNT; image++)
        size += image->wire_bytes + (image->pixels ? dw_format_size(&image->format) : 0);
    return size;
}

unsigned dw_frame_streams(const dw_frame *frame) {
    unsigned streams = 0;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (dw_image_is_there(&frame->images[stream]))
            streams |= DW_STREAM_BIT(stream);
    return streams;
}

unsigned dw_description_streams(const dw_description *description) {
    unsigned streams = 0;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (description->streams[stream].format.pixel != DW_PIXEL_NONE)
            streams |= DW_STREAM_BIT(stream);
    return streams;
}
