#include <png.h>
#include <string.h>
#include <zlib.h>

#include "common/base/error.h"
#include "io/image_file/formats.h"

typedef struct input {
    const uint8_t *next;
    size_t left;
} input;

static void on_error(png_structp png, const char *message) {
    (void)dw_fail_image(png_get_error_ptr(png), "PNG", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message) {
    (void)png, (void)message;
}

static void on_read(png_structp png, uint8_t *to, size_t size) {
    input *from = png_get_io_ptr(png);
    if (size > from->left)
        png_error(png, "it ends early");
    memcpy(to, from->next, size);
    from->next += size;
    from->left -= size;
}

/* Sets the conversions to the nearest pixel type. None of them applies gamma, so grey values come
 * through as they are. */
static dw_pixel choose_pixel(png_structp png, png_infop info) {
    bool color = png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR;
    png_set_expand(png);
    png_set_strip_alpha(png);
    if (!color && png_get_bit_depth(png, info) == 16) {
        png_set_swap(png);
        return DW_PIXEL_METRIC;
    }
    png_set_scale_16(png);
    return color ? DW_PIXEL_RGB : DW_PIXEL_GRAY;
}

static dw_status read_image(png_structp png, png_infop info, dw_pool *pool, dw_image *image,
                            dw_error *error) {
    /* Only the pixels matter, and a text chunk could inflate to any size. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    DW_TRY(dw_image_file_take(image, pool, choose_pixel(png, info), png_get_image_width(png, info),
                              png_get_image_height(png, info), error));

    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    uint8_t *pixels = dw_buffer_data(image->buffer);
    size_t row_size = (size_t)image->format.width * dw_pixel_size(image->format.pixel);
    for (int pass = 0; pass < passes; pass++)
        for (uint32_t y = 0; y < image->format.height; y++)
            png_read_row(png, pixels + y * row_size, NULL);
    png_read_end(png, NULL);
    return DW_OK;
}

static dw_status try_read_image(png_structp png, png_infop info, dw_pool *pool, dw_image *image,
                                dw_error *error) {
    if (setjmp(png_jmpbuf(png)))
        return DW_ERROR_DATA;
    return read_image(png, info, pool, image, error);
}

dw_status dw_png_decode(const uint8_t *bytes, size_t size, dw_pool *pool, dw_image *image,
                        dw_error *error) {
    input from = {bytes, size};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &from, on_read);
    dw_status status = info ? try_read_image(png, info, pool, image, error) : dw_fail_memory(error);
    png_destroy_read_struct(&png, &info, NULL);
    return status;
}

static void write_image(png_structp png, png_infop info, const dw_format *format,
                        const uint8_t *pixels) {
    bool depth = dw_pixel_is_depth(format->pixel);
    png_set_IHDR(png, info, format->width, format->height, depth ? 16 : 8,
                 format->pixel == DW_PIXEL_RGB ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    /* Sensor noise leaves no long matches worth a search. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_compression_level(png, Z_BEST_SPEED);
    png_set_compression_strategy(png, Z_RLE);
    png_set_compression_buffer_size(png, 1 << 16);
    png_write_info(png, info);
    if (depth)
        png_set_swap(png);
    size_t row_size = (size_t)format->width * dw_pixel_size(format->pixel);
    for (uint32_t y = 0; y < format->height; y++)
        png_write_row(png, pixels + y * row_size);
    png_write_end(png, NULL);
}

static bool try_write_image(png_structp png, png_infop info, const dw_format *format,
                            const void *pixels) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    write_image(png, info, format, pixels);
    return true;
}

bool dw_png_put(FILE *stream, const dw_format *format, const void *pixels) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    bool written = info && try_write_image(png, info, format, pixels);
    png_destroy_write_struct(&png, &info);
    return written;
}
