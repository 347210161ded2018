/* TIFF through libtiff, which is loaded at the first such file: it brings in six more libraries. */
#include "common/base/error.h"
#include "config.h"
#include "io/image_file/formats.h"

#define NEEDS_LIBRARY "TIFF needs libtiff 4.5 or later"

#if DW_HAVE_TIFF

#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

#include "common/base/util.h"
#include "io/library.h"

/* The most that a strip or a tile of the largest frame can hold. */
#define MAX_BLOCK_SIZE ((tmsize_t)DW_MAX_SIDE * DW_MAX_SIDE * 8)

#define CALLS(X)                                                                                   \
    X(TIFFClientOpenExt)                                                                           \
    X(TIFFClose)                                                                                   \
    X(TIFFGetField)                                                                                \
    X(TIFFGetFieldDefaulted)                                                                       \
    X(TIFFIsTiled)                                                                                 \
    X(TIFFOpenOptionsAlloc)                                                                        \
    X(TIFFOpenOptionsFree)                                                                         \
    X(TIFFOpenOptionsSetErrorHandlerExtR)                                                          \
    X(TIFFOpenOptionsSetMaxSingleMemAlloc)                                                         \
    X(TIFFOpenOptionsSetWarningHandlerExtR)                                                        \
    X(TIFFReadEncodedStrip)                                                                        \
    X(TIFFReadEncodedTile)                                                                         \
    X(TIFFReadRGBAImageOriented)

DW_LIBRARY("libtiff.so.6", CALLS)

typedef struct input {
    const uint8_t *bytes;
    size_t size, position;
    char problem[128]; /* libtiff's first */
} input;

static tmsize_t on_read(thandle_t handle, void *to, tmsize_t wanted) {
    input *from = handle;
    size_t size = DW_MIN((size_t)wanted, from->size - from->position);
    memcpy(to, from->bytes + from->position, size);
    from->position += size;
    return (tmsize_t)size;
}

static tmsize_t on_write(thandle_t handle, void *from, tmsize_t size) {
    (void)handle, (void)from, (void)size;
    return -1;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence) {
    input *from = handle;
    offset += whence == SEEK_CUR ? from->position : whence == SEEK_END ? from->size : 0;
    from->position = DW_MIN(offset, from->size);
    return from->position;
}

static int on_close(thandle_t handle) {
    (void)handle;
    return 0;
}

static toff_t on_size(thandle_t handle) {
    return ((input *)handle)->size;
}

/* Warnings come with no input, and are dropped. */
__attribute__((format(printf, 4, 0))) static int
on_problem(TIFF *tiff, void *handle, const char *module, const char *format, va_list arguments) {
    (void)tiff, (void)module;
    input *from = handle;
    if (from && !from->problem[0])
        vsnprintf(from->problem, sizeof from->problem, format, arguments);
    return 1;
}

static TIFF *open_input(input *from) {
    TIFFOpenOptions *options = library.TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    library.TIFFOpenOptionsSetErrorHandlerExtR(options, on_problem, from);
    library.TIFFOpenOptionsSetWarningHandlerExtR(options, on_problem, NULL);
    library.TIFFOpenOptionsSetMaxSingleMemAlloc(options, MAX_BLOCK_SIZE);
    TIFF *tiff = library.TIFFClientOpenExt("image", "rm", from, on_read, on_write, on_seek,
                                           on_close, on_size, NULL, NULL, options);
    library.TIFFOpenOptionsFree(options);
    return tiff;
}

/* A one-channel image, in strips or tiles. */
typedef struct plane {
    uint32_t width, height, block_width, block_height;
    uint16_t bits, sample_format;
    uint8_t *pixels;
    dw_float_depth *floats;
} plane;

static void place_block(const plane *to, const uint8_t *block, uint32_t left, uint32_t top) {
    size_t sample_size = to->bits / 8, count = DW_MIN(to->block_width, to->width - left);
    for (size_t y = top; y < DW_MIN(top + to->block_height, to->height); y++) {
        const uint8_t *row = block + (y - top) * to->block_width * sample_size;
        size_t first = y * to->width + left;
        if (to->sample_format == SAMPLEFORMAT_IEEEFP)
            dw_floats_to_depth((const float *)row, count, (uint16_t *)to->pixels + first,
                               to->floats);
        else
            memcpy(to->pixels + first * sample_size, row, count * sample_size);
    }
}

static bool read_blocks(TIFF *tiff, const plane *to, uint8_t *block) {
    uint32_t index = 0;
    bool tiled = library.TIFFIsTiled(tiff);
    for (uint32_t top = 0; top < to->height; top += to->block_height)
        for (uint32_t left = 0; left < to->width; left += to->block_width) {
            uint32_t rows = tiled ? to->block_height : DW_MIN(to->block_height, to->height - top);
            tmsize_t size = (tmsize_t)rows * to->block_width * (to->bits / 8);
            tmsize_t got = tiled ? library.TIFFReadEncodedTile(tiff, index, block, size)
                                 : library.TIFFReadEncodedStrip(tiff, index, block, size);
            if (got != size)
                return false;
            place_block(to, block, left, top);
            index++;
        }
    return true;
}

static dw_status read_plane(TIFF *tiff, plane *to) {
    to->block_width = to->width;
    if (library.TIFFIsTiled(tiff)) {
        library.TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &to->block_width);
        library.TIFFGetField(tiff, TIFFTAG_TILELENGTH, &to->block_height);
    } else {
        library.TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &to->block_height);
        to->block_height = DW_MIN(to->block_height, to->height);
    }
    if (DW_MIN(to->block_width, to->block_height) < 1 ||
        DW_MAX(to->block_width, to->block_height) > DW_MAX_SIDE)
        return DW_ERROR_DATA;
    uint8_t *block = malloc((size_t)to->block_width * to->block_height * (to->bits / 8));
    if (!block)
        return DW_ERROR_MEMORY;
    bool whole = read_blocks(tiff, to, block);
    free(block);
    return whole ? DW_OK : DW_ERROR_DATA;
}

static dw_status read_color(TIFF *tiff, const plane *to) {
    size_t count = (size_t)to->width * to->height;
    uint32_t *rgba = malloc(count * sizeof *rgba);
    if (!rgba)
        return DW_ERROR_MEMORY;
    bool whole = library.TIFFReadRGBAImageOriented(tiff, to->width, to->height, rgba,
                                                   ORIENTATION_TOPLEFT, 1);
    for (size_t i = 0; whole && i < count; i++)
        memcpy(to->pixels + 3 * i, &rgba[i], 3);
    free(rgba);
    return whole ? DW_OK : DW_ERROR_DATA;
}

static dw_pixel pixel_of(TIFF *tiff, const plane *found) {
    uint16_t channels = 1, photometric = PHOTOMETRIC_MINISBLACK;
    library.TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &channels);
    library.TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &photometric);
    if (channels > 1 || photometric == PHOTOMETRIC_PALETTE)
        return DW_PIXEL_RGB;
    if (found->sample_format == SAMPLEFORMAT_IEEEFP)
        return found->bits == 32 ? DW_PIXEL_METRIC : DW_PIXEL_NONE;
    if (found->sample_format != SAMPLEFORMAT_UINT)
        return DW_PIXEL_NONE;
    return found->bits == 16 ? DW_PIXEL_METRIC : found->bits == 8 ? DW_PIXEL_GRAY : DW_PIXEL_NONE;
}

static dw_status read_image(TIFF *tiff, const input *from, dw_pool *pool, dw_float_depth *floats,
                            dw_image *image, dw_error *error) {
    plane found = {.floats = floats};
    library.TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &found.width);
    library.TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &found.height);
    library.TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &found.bits);
    library.TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &found.sample_format);
    dw_pixel pixel = pixel_of(tiff, &found);
    if (pixel == DW_PIXEL_NONE)
        return dw_fail(error, DW_ERROR_DATA,
                       "this TIFF's %u-bit samples are neither uint16 nor float32; convert it",
                       found.bits);
    DW_TRY(dw_image_file_take(image, pool, pixel, found.width, found.height, error));
    found.pixels = dw_buffer_data(image->buffer);
    dw_status status = pixel == DW_PIXEL_RGB ? read_color(tiff, &found) : read_plane(tiff, &found);
    if (status == DW_ERROR_DATA)
        return dw_fail_image(error, "TIFF",
                             from->problem[0] ? from->problem : "its layout is wrong");
    return status == DW_OK ? DW_OK : dw_fail_memory(error);
}

dw_status dw_tiff_decode(const uint8_t *bytes, size_t size, dw_pool *pool, dw_float_depth *floats,
                         dw_image *image, dw_error *error) {
    if (!load())
        return dw_fail(error, DW_ERROR_UNSUPPORTED, NEEDS_LIBRARY "; install it");
    input from = {bytes, size};
    TIFF *tiff = open_input(&from);
    if (!tiff)
        return dw_fail_image(error, "TIFF", from.problem);
    dw_status status = read_image(tiff, &from, pool, floats, image, error);
    library.TIFFClose(tiff);
    return status;
}

#else

dw_status dw_tiff_decode(const uint8_t *bytes, size_t size, dw_pool *pool, dw_float_depth *floats,
                         dw_image *image, dw_error *error) {
    (void)bytes, (void)size, (void)pool, (void)floats, (void)image;
    return dw_fail(error, DW_ERROR_UNSUPPORTED, NEEDS_LIBRARY "; install it and build again");
}

#endif
