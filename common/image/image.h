/* Formats, images and frames: what the library needs beyond the public header. */
#pragma once

#include "common/base/buffer.h"
#include "depthwire.h"

#define DW_KINECT_WIDTH 640
#define DW_KINECT_HEIGHT 480
#define DW_KINECT_FRAME_RATE 30 /* also taken for a source that states none */
#define DW_DISPARITY_HOLE 2047
#define DW_LAST_PIXEL DW_PIXEL_YUYV
#define DW_DEPTH_AND_COLOR (DW_STREAM_BIT(DW_DEPTH) | DW_STREAM_BIT(DW_COLOR))

static inline bool dw_pixel_is_depth(dw_pixel pixel) {
    return pixel == DW_PIXEL_DISPARITY || pixel == DW_PIXEL_METRIC;
}

static inline unsigned dw_pixel_channels(dw_pixel pixel) {
    return pixel == DW_PIXEL_RGB ? 3 : pixel == DW_PIXEL_YUYV ? 2 : 1;
}

static inline unsigned dw_pixel_size(dw_pixel pixel) {
    return dw_pixel_is_depth(pixel) ? 2 : dw_pixel_channels(pixel);
}

/* The stream of an image that comes with no other word of its kind. */
static inline dw_stream dw_pixel_stream(dw_pixel pixel) {
    return dw_pixel_is_depth(pixel) ? DW_DEPTH : DW_COLOR;
}

/* Whether the stream's images can be of this type. */
bool dw_stream_takes(dw_stream stream, dw_pixel pixel);

/* "depth", "color", "infrared" or "confidence", as in options, keys and file names. */
const char *dw_stream_name(dw_stream stream);
/* The same with "colour", for sentences. */
const char *dw_stream_word(dw_stream stream);
/* "disparity", "metric", "rgb", "bayer", "gray", "yuyv" or "none". */
const char *dw_pixel_name(dw_pixel pixel);

/* Refuses an unknown pixel type, an empty image, a side past DW_MAX_SIDE and a missing unit. */
dw_status dw_format_check(const dw_format *format, dw_error *error);
bool dw_format_equal(const dw_format *a, const dw_format *b);

/* Sets up `image`, with no times, on a buffer from the pool. Returns its pixels for the caller to
 * fill in, or NULL when out of memory. */
void *dw_image_take(dw_image *image, dw_pool *pool, const dw_format *format);

/* The same for an image made from `original`, whose times it gets. */
void *dw_image_derive(dw_image *image, dw_pool *pool, const dw_format *format,
                      const dw_image *original);
void dw_image_copy_times(dw_image *to, const dw_image *from);

/* Another reference to the same pixels. */
dw_image dw_image_share(const dw_image *image);

/* An image lacks pixels only for a reader who said so with dw_source_want_packets. */
static inline bool dw_image_is_there(const dw_image *image) {
    return image->pixels || image->wire_bytes;
}

/* The bytes of its pixels and packets. */
size_t dw_frame_size(const dw_frame *frame);

/* DW_STREAM_BIT of each stream that is there. */
unsigned dw_frame_streams(const dw_frame *frame);
unsigned dw_description_streams(const dw_description *description);

/* The first stream of a set of DW_STREAM_BIT; depth if the set is empty. */
static inline dw_stream dw_first_stream(unsigned streams) {
    return streams ? (dw_stream)__builtin_ctz(streams) : DW_DEPTH;
}

static inline bool dw_has_several_streams(unsigned streams) {
    return (streams & (streams - 1)) != 0;
}

static inline bool dw_max_error_is_worse(int32_t max_error, int32_t than) {
    return than != DW_LOSSY && (max_error == DW_LOSSY || max_error > than);
}

/* The image that dates a frame: that of its first stream. */
static inline const dw_image *dw_frame_lead(const dw_frame *frame) {
    return &frame->images[dw_first_stream(dw_frame_streams(frame))];
}
