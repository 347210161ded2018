#include "io/ros/images.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "io/image_file.h"
#include "io/input_image.h"

/* What compressedDepth puts first. */
typedef struct depth_config {
    int32_t format;
    float scale, offset; /* metres are scale / (value - offset), where the encoding is 32FC1 */
} depth_config;

/* The zstd transport puts first the height, the width, the byte order, the step, and the length of
 * the encoding that follows. */
#define ZSTD_HEAD_SIZE 17
#define MAX_RAW_SIZE ((size_t)DW_MAX_SIDE * DW_MAX_SIDE * sizeof(float))

typedef struct encoding {
    const char *name;
    dw_pixel pixel;
    int size;                  /* of a pixel, in bytes */
    int first, channel_stride; /* where our first channel lies in it, and the way to the next */
} encoding;

static const encoding ENCODINGS[] = {
    {"16UC1", DW_PIXEL_METRIC, 2},     {"mono16", DW_PIXEL_METRIC, 2},
    {"32FC1", DW_PIXEL_METRIC, 4},     {"rgb8", DW_PIXEL_RGB, 3},
    {"rgba8", DW_PIXEL_RGB, 4},        {"bgr8", DW_PIXEL_RGB, 3, 2, -1},
    {"bgra8", DW_PIXEL_RGB, 4, 2, -1}, {"8UC3", DW_PIXEL_RGB, 3, 2, -1},
    {"8UC4", DW_PIXEL_RGB, 4, 2, -1},  {"mono8", DW_PIXEL_GRAY, 1},
    {"8UC1", DW_PIXEL_GRAY, 1},        {"bayer_grbg8", DW_PIXEL_BAYER, 1},
    {"yuyv", DW_PIXEL_YUYV, 2},        {"yuv422_yuy2", DW_PIXEL_YUYV, 2},
    {"uyvy", DW_PIXEL_YUYV, 2, 1, -1}, {"yuv422", DW_PIXEL_YUYV, 2, 1, -1},
};

/* A CompressedImage's format starts with the encoding and a semicolon. */
static const encoding *find_encoding(const char *text) {
    size_t length = strcspn(text, ";");
    for (const encoding *each = ENCODINGS; each < ENCODINGS + DW_COUNT(ENCODINGS); each++)
        if (strlen(each->name) == length && strncmp(text, each->name, length) == 0)
            return each;
    return NULL;
}

static bool is_float(const encoding *kind) {
    return kind && kind->pixel == DW_PIXEL_METRIC && kind->size == sizeof(float);
}

bool ros_encoding_is_depth(const char *text) {
    const encoding *kind = find_encoding(text);
    return kind && kind->pixel == DW_PIXEL_METRIC;
}

static dw_status fail_encoding(dw_stream stream, const char *text, dw_error *error) {
    return dw_fail(error, DW_ERROR_UNSUPPORTED, "the encoding '%.60s' cannot be %s; use %s", text,
                   dw_stream_word(stream),
                   stream == DW_DEPTH
                       ? "16UC1 or 32FC1, or name the topic as colour"
                       : "rgb8, bgr8, rgba8, bgra8, mono8, yuyv, uyvy or bayer_grbg8");
}

static dw_status take(ros_image_decoder *decoder, dw_format format, dw_image *image,
                      dw_error *error) {
    format.units_per_metre = format.pixel == DW_PIXEL_METRIC ? 1000 : 0;
    DW_TRY(dw_format_check(&format, error));
    return dw_image_take(image, decoder->pool, &format) ? DW_OK : dw_fail_memory(error);
}

static void round_row(ros_image_decoder *decoder, const void *metres, dw_image *image, size_t y) {
    dw_format *format = &image->format;
    format->units_per_metre = decoder->depth.units_per_metre;
    format->metres_per_unit = decoder->depth.metres_per_unit;
    dw_format row = *format;
    row.height = 1;
    uint16_t *out = (uint16_t *)dw_buffer_data(image->buffer) + y * row.width;
    dw_input_image input = {metres, .float_metres = true};
    decoder->too_far |= dw_input_image_copy(&input, &row, out, NULL) != DW_OK;
}

/* ---- Image ---- */

static void copy_floats(ros_image_decoder *decoder, const ros_image_fields *from, dw_image *image) {
    uint32_t swapped[DW_MAX_SIDE];
    for (size_t y = 0; y < from->height; y++) {
        const uint8_t *row = from->data.data + y * from->step;
        for (size_t x = 0; from->is_bigendian && x < from->width; x++)
            swapped[x] = __builtin_bswap32(dw_load32(row + x * sizeof(float)));
        round_row(decoder, from->is_bigendian ? (const void *)swapped : row, image, y);
    }
}

static dw_status check_sizes(const ros_image_fields *from, const encoding *kind, dw_error *error) {
    if (from->step < (uint64_t)from->width * kind->size)
        return dw_fail(error, DW_ERROR_DATA, "a step of %u bytes is too short for %u pixels of %s",
                       from->step, from->width, kind->name);
    if (from->data.size != (uint64_t)from->step * from->height)
        return dw_fail(error, DW_ERROR_DATA, "the size is %zu bytes, and not %u rows of %u",
                       from->data.size, from->height, from->step);
    return DW_OK;
}

static dw_status decode_raw(ros_image_decoder *decoder, const ros_image_fields *from,
                            dw_image *image, dw_error *error) {
    const encoding *kind = find_encoding(from->encoding);
    if (!kind || !dw_stream_takes(decoder->stream, kind->pixel))
        return fail_encoding(decoder->stream, from->encoding, error);
    DW_TRY(check_sizes(from, kind, error));
    DW_TRY(take(decoder, (dw_format){kind->pixel, from->width, from->height}, image, error));
    if (is_float(kind)) {
        copy_floats(decoder, from, image);
        return DW_OK;
    }
    dw_input_image input = {from->data.data + kind->first, .row_stride = (ptrdiff_t)from->step,
                            .pixel_stride = kind->size, .channel_stride = kind->channel_stride};
    uint16_t *out = dw_buffer_data(image->buffer);
    DW_TRY(dw_input_image_copy(&input, &image->format, out, error));
    if (from->is_bigendian && kind->pixel == DW_PIXEL_METRIC)
        for (size_t i = 0; i < (size_t)from->width * from->height; i++)
            out[i] = __builtin_bswap16(out[i]);
    return DW_OK;
}

/* ---- CompressedImage ---- */

static dw_status decode_rvl(ros_image_decoder *decoder, ros_bytes data, dw_image *image,
                            dw_error *error) {
    const uint8_t *sides = data.data + sizeof(depth_config);
    dw_format format = {DW_PIXEL_METRIC, dw_load32(sides), dw_load32(sides + sizeof(uint32_t))};
    DW_TRY(take(decoder, format, image, error));
    if (!rvl_decode(data.data + ROS_RVL_HEAD_SIZE, data.size - ROS_RVL_HEAD_SIZE,
                    dw_buffer_data(image->buffer), (size_t)format.width * format.height))
        return dw_fail(error, DW_ERROR_DATA, "the RVL data is damaged, or of the wrong size");
    return DW_OK;
}

static void invert_depth(ros_image_decoder *decoder, depth_config config, dw_image *image) {
    float metres[DW_MAX_SIDE];
    const uint16_t *value = image->pixels;
    for (size_t y = 0; y < image->format.height; y++) {
        for (size_t x = 0; x < image->format.width; x++, value++)
            metres[x] = *value ? config.scale / ((float)*value - config.offset) : NAN;
        round_row(decoder, metres, image, y);
    }
}

static dw_status decode_depth(ros_image_decoder *decoder, const ros_image_fields *from,
                              dw_image *image, dw_error *error) {
    depth_config config;
    if (from->data.size < ROS_RVL_HEAD_SIZE)
        return dw_fail(error, DW_ERROR_DATA, "the size of %zu bytes is too small for an image",
                       from->data.size);
    memcpy(&config, from->data.data, sizeof config);
    if (strstr(from->encoding, "rvl"))
        DW_TRY(decode_rvl(decoder, from->data, image, error));
    else
        DW_TRY(dw_image_file_decode(from->data.data + sizeof config,
                                    from->data.size - sizeof config, decoder->pool, image, error));
    if (image->format.pixel == DW_PIXEL_METRIC && is_float(find_encoding(from->encoding)))
        invert_depth(decoder, config, image);
    return DW_OK;
}

static void swap_red_and_blue(dw_image *image) {
    uint8_t *pixel = dw_buffer_data(image->buffer), *end = pixel + dw_format_size(&image->format);
    for (; pixel < end; pixel += 3) {
        uint8_t red = pixel[2];
        pixel[2] = pixel[0];
        pixel[0] = red;
    }
}

static dw_status decode_file(ros_image_decoder *decoder, const ros_image_fields *from,
                             dw_image *image, dw_error *error) {
    const encoding *kind = find_encoding(from->encoding);
    DW_TRY(dw_image_file_decode(from->data.data, from->data.size, decoder->pool, image, error));
    if (image->format.pixel == DW_PIXEL_GRAY && strncmp(from->encoding, "bayer", 5) == 0)
        image->format.pixel = kind ? kind->pixel : DW_PIXEL_NONE;
    /* OpenCV, which writes these files, takes whatever it is given for BGR. */
    if (image->format.pixel == DW_PIXEL_RGB && strstr(from->encoding, "compressed rgb"))
        swap_red_and_blue(image);
    return DW_OK;
}

bool ros_zstd_unwrap(const ros_image_fields *from, ros_zstd_image *inner) {
    const uint8_t *head = from->data.data;
    if (strcmp(from->encoding, "zstd") != 0 || from->data.size < ZSTD_HEAD_SIZE)
        return false;
    size_t length = dw_load32(head + 13), start = ZSTD_HEAD_SIZE + length;
    if (length >= sizeof inner->encoding || start + sizeof(uint32_t) > from->data.size)
        return false;
    *inner = (ros_zstd_image){{.encoding = inner->encoding,
                               .height = dw_load32(head),
                               .width = dw_load32(head + 4),
                               .is_bigendian = head[8],
                               .step = dw_load32(head + 9),
                               .data = {head + start, from->data.size - start}}};
    memcpy(inner->encoding, head + ZSTD_HEAD_SIZE, length);
    return true;
}

/* Despite its name, the transport sends gzip in Jazzy. */
static bool decompress(ros_bytes from, uint8_t *to, size_t size) {
    if (dw_load32(from.data) == ZSTD_MAGICNUMBER)
        return ZSTD_decompress(to, size, from.data, from.size) == size;
    z_stream stream = {(uint8_t *)from.data, from.size, .avail_out = size};
    stream.next_out = to;
    bool whole = inflateInit2(&stream, MAX_WBITS + 32) == Z_OK &&
                 inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    return whole;
}

static dw_status decode_zstd(ros_image_decoder *decoder, ros_image_fields image_fields,
                             dw_image *image, dw_error *error) {
    uint64_t size = (uint64_t)image_fields.step * image_fields.height;
    if (size > MAX_RAW_SIZE)
        return dw_fail(error, DW_ERROR_LIMIT, "%u rows of %u bytes are past the limit",
                       image_fields.height, image_fields.step);
    uint8_t *rows = malloc(size + 1);
    if (!rows)
        return dw_fail_memory(error);
    bool whole = decompress(image_fields.data, rows, size);
    image_fields.data = (ros_bytes){rows, size};
    dw_status status = whole ? decode_raw(decoder, &image_fields, image, error)
                             : dw_fail(error, DW_ERROR_DATA, "the zstd data is damaged");
    free(rows);
    return status;
}

dw_status ros_image_decode(ros_image_decoder *decoder, ros_type type, const ros_image_fields *from,
                           dw_image *image, dw_error *error) {
    *image = (dw_image){0};
    if (type == ROS_IMAGE)
        return decode_raw(decoder, from, image, error);
    ros_zstd_image inner;
    if (ros_zstd_unwrap(from, &inner))
        return decode_zstd(decoder, inner.fields, image, error);
    if (strstr(from->encoding, "compressedDepth"))
        DW_TRY(decode_depth(decoder, from, image, error));
    else
        DW_TRY(decode_file(decoder, from, image, error));
    if (!image->format.pixel || !dw_stream_takes(decoder->stream, image->format.pixel))
        return fail_encoding(decoder->stream, from->encoding, error);
    return dw_format_check(&image->format, error);
}

ros_message ros_rvl_image(ros_header header, const dw_format *format, const uint16_t *millimetres,
                          uint32_t *room) {
    const uint32_t head[ROS_RVL_HEAD_SIZE / sizeof *room] = {0, 0, 0, format->width,
                                                             format->height};
    memcpy(room, head, sizeof head);
    size_t size = rvl_encode((const int16_t *)millimetres, (size_t)format->width * format->height,
                             room + DW_COUNT(head));
    return ros_compressed_image(header, "16UC1; compressedDepth rvl",
                                (ros_bytes){(const uint8_t *)room, sizeof head + size});
}

dw_status ros_png_image(ros_header header, const dw_format *format, const uint16_t *millimetres,
                        ros_message *message, dw_error *error) {
    char *bytes = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&bytes, &size);
    bool whole = memory && fwrite(&(depth_config){0}, sizeof(depth_config), 1, memory) &&
                 dw_image_file_put(memory, DW_IMAGE_FILE_PNG, format, millimetres);
    if (!memory || fclose(memory) != 0 || !whole) {
        free(bytes);
        return dw_fail_memory(error);
    }
    *message = ros_compressed_image(header, "16UC1; compressedDepth",
                                    (ros_bytes){(const uint8_t *)bytes, size});
    return DW_OK;
}
