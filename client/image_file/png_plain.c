/* PNG as cameras' programs save it: grey or RGB, with no palette, alpha or interlacing. That is
 * little more than one zlib stream, and libdeflate is much faster at it than libpng's zlib. */
#include <endian.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "client/image_file/formats.h"
#include "client/image_file/noisy_zlib.h"
#include "common/util.h"
#include "proto/message.h"

#define INLINE static inline __attribute__((always_inline))

enum { SIGNATURE_SIZE = 8, HEADER_SIZE = 13, CHUNK_OVERHEAD = 12 };
enum { GRAY = 0, RGB = 2 };
enum { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH };

static const char SIGNATURE[] = "\x89PNG\r\n\x1a\n";
/* The row above the first. */
static const uint8_t ZEROS[3 * DW_MAX_SIDE];

/* ---- Reading ---- */

typedef struct chunk {
    const uint8_t *type, *data;
    size_t size;
} chunk;

/* False if the chunk at `*at` is cut or damaged. */
static bool next_chunk(const uint8_t **at, const uint8_t *end, chunk *found) {
    if (end - *at < CHUNK_OVERHEAD)
        return false;
    *found = (chunk){*at + 4, *at + 8, be32toh(dw_load32(*at))};
    if (found->size > (size_t)(end - *at) - CHUNK_OVERHEAD)
        return false;
    *at += CHUNK_OVERHEAD + found->size;
    return dw_crc32(0, found->type, 4 + found->size) == be32toh(dw_load32(*at - 4));
}

static bool is_chunk(const chunk *found, const char *type) {
    return memcmp(found->type, type, 4) == 0;
}

static bool take_image(const chunk *header, dw_pool *pool, dw_image *image) {
    const uint8_t *data = header->data;
    if (!is_chunk(header, "IHDR") || header->size != HEADER_SIZE || data[10] || data[11] ||
        data[12])
        return false;
    dw_pixel pixel = data[8] == 16 && data[9] == GRAY  ? DW_PIXEL_METRIC
                     : data[8] == 8 && data[9] == GRAY ? DW_PIXEL_GRAY
                     : data[8] == 8 && data[9] == RGB  ? DW_PIXEL_RGB
                                                       : DW_PIXEL_NONE;
    return pixel && dw_image_file_take(image, pool, pixel, be32toh(dw_load32(data)),
                                       be32toh(dw_load32(data + 4)), NULL) == DW_OK;
}

/* Joins the image's data from the chunks that follow the header. Returns its size, or 0. */
static size_t gather(const uint8_t *at, const uint8_t *end, uint8_t *packed) {
    size_t size = 0;
    for (chunk found; next_chunk(&at, end, &found);) {
        bool optional = found.type[0] >= 'a';
        if (is_chunk(&found, "IDAT")) {
            memcpy(packed + size, found.data, found.size);
            size += found.size;
        } else if (!optional) {
            return is_chunk(&found, "IEND") ? size : 0;
        }
    }
    return 0;
}

static bool inflate_all(const uint8_t *packed, size_t packed_size, uint8_t *rows, size_t size) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool whole = inflater && libdeflate_zlib_decompress(inflater, packed, packed_size, rows, size,
                                                        NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return whole;
}

INLINE int paeth(int left, int above, int corner) {
    int from_left = abs(above - corner), from_above = abs(left - corner);
    int from_corner = abs(left + above - 2 * corner);
    int nearer = from_above < from_left ? above : left;
    return from_corner < DW_MIN(from_left, from_above) ? corner : nearer;
}

/* Where byte `i` of a pixel is in the file, whose 16-bit samples are big-endian. */
INLINE size_t in_file(size_t i, size_t pixel_size) {
    return pixel_size == 2 ? 1 - i : i;
}

INLINE void undo_filter(int filter, size_t pixel_size, size_t size, const uint8_t *restrict coded,
                        const uint8_t *restrict above, uint8_t *restrict row) {
    uint8_t left[3] = {0}, corner[3] = {0};
    for (size_t x = 0; x < size; x += pixel_size) {
        for (size_t i = 0; i < pixel_size; i++) {
            int guess = filter == FILTER_SUB       ? left[i]
                        : filter == FILTER_UP      ? above[x + i]
                        : filter == FILTER_AVERAGE ? (left[i] + above[x + i]) / 2
                        : filter == FILTER_PAETH   ? paeth(left[i], above[x + i], corner[i])
                                                   : 0;
            row[x + i] = left[i] = coded[x + in_file(i, pixel_size)] + guess;
            corner[i] = above[x + i];
        }
    }
}

/* Each row is its filter's number and then its bytes. The constants give each case its own loop. */
INLINE bool undo_filters(size_t pixel_size, const dw_format *format, const uint8_t *coded,
                         uint8_t *row) {
    size_t size = format->width * pixel_size;
    for (uint32_t y = 0; y < format->height; y++, coded += 1 + size, row += size) {
        const uint8_t *above = y ? row - size : ZEROS;
        if (*coded == FILTER_NONE)
            undo_filter(FILTER_NONE, pixel_size, size, coded + 1, above, row);
        else if (*coded == FILTER_SUB)
            undo_filter(FILTER_SUB, pixel_size, size, coded + 1, above, row);
        else if (*coded == FILTER_UP)
            undo_filter(FILTER_UP, pixel_size, size, coded + 1, above, row);
        else if (*coded == FILTER_AVERAGE)
            undo_filter(FILTER_AVERAGE, pixel_size, size, coded + 1, above, row);
        else if (*coded == FILTER_PAETH)
            undo_filter(FILTER_PAETH, pixel_size, size, coded + 1, above, row);
        else
            return false;
    }
    return true;
}

static bool restore_pixels(const uint8_t *rows, dw_image *image) {
    uint8_t *pixels = dw_buffer_data(image->buffer);
    size_t pixel_size = dw_pixel_size(image->format.pixel);
    return pixel_size == 1   ? undo_filters(1, &image->format, rows, pixels)
           : pixel_size == 2 ? undo_filters(2, &image->format, rows, pixels)
                             : undo_filters(3, &image->format, rows, pixels);
}

bool dw_png_decode_plain(const uint8_t *bytes, size_t size, dw_pool *pool, dw_image *image) {
    if (size < SIGNATURE_SIZE || memcmp(bytes, SIGNATURE, SIGNATURE_SIZE) != 0)
        return false;
    const uint8_t *at = bytes + SIGNATURE_SIZE, *end = bytes + size;
    chunk header;
    if (!next_chunk(&at, end, &header) || !take_image(&header, pool, image))
        return false;
    size_t rows_size = dw_format_size(&image->format) + image->format.height;
    uint8_t *packed = malloc(size + rows_size);
    bool whole = packed && inflate_all(packed, gather(at, end, packed), packed + size, rows_size) &&
                 restore_pixels(packed + size, image);
    free(packed);
    if (!whole)
        dw_image_release(image);
    return whole;
}

/* ---- Writing ---- */

static bool put_chunk(FILE *stream, const char *type, const void *data, size_t size) {
    uint32_t length = htobe32(size), crc = htobe32(dw_crc32(dw_crc32(0, type, 4), data, size));
    return fwrite(&length, 4, 1, stream) && fwrite(type, 4, 1, stream) &&
           fwrite(data, 1, size, stream) == size && fwrite(&crc, 4, 1, stream);
}

static bool put_file(FILE *stream, const dw_format *format, const uint8_t *packed, size_t size) {
    uint8_t header[HEADER_SIZE] = {[8] = dw_pixel_is_depth(format->pixel) ? 16 : 8,
                                   [9] = format->pixel == DW_PIXEL_RGB ? RGB : GRAY};
    dw_store32(header, htobe32(format->width));
    dw_store32(header + 4, htobe32(format->height));
    return fwrite(SIGNATURE, SIGNATURE_SIZE, 1, stream) &&
           put_chunk(stream, "IHDR", header, sizeof header) &&
           put_chunk(stream, "IDAT", packed, size) && put_chunk(stream, "IEND", "", 0);
}

INLINE void subtract(size_t sample_size, size_t size, const uint8_t *restrict row,
                     const uint8_t *restrict above, uint8_t *restrict coded) {
    for (size_t x = 0; x < size; x += sample_size)
        for (size_t i = 0; i < sample_size; i++)
            coded[x + in_file(i, sample_size)] = row[x + i] - above[x + i];
}

static void filter_rows(const dw_format *format, const uint8_t *row, uint8_t *coded) {
    size_t size = dw_format_size(format) / format->height;
    for (uint32_t y = 0; y < format->height; y++, coded += 1 + size, row += size) {
        const uint8_t *above = y ? row - size : ZEROS;
        *coded = FILTER_UP;
        if (dw_pixel_is_depth(format->pixel))
            subtract(2, size, row, above, coded + 1);
        else
            subtract(1, size, row, above, coded + 1);
    }
}

/* Returns the size, or 0 when out of memory. */
static size_t deflate_all(const uint8_t *rows, size_t size, uint8_t *packed, size_t room) {
    size_t packed_size = dw_noisy_zlib_compress(rows, size, packed);
    struct libdeflate_compressor *deflater = packed_size ? NULL : libdeflate_alloc_compressor(1);
    if (deflater)
        packed_size = libdeflate_zlib_compress(deflater, rows, size, packed, room);
    libdeflate_free_compressor(deflater);
    return packed_size;
}

bool dw_png_put(FILE *stream, const dw_format *format, const void *pixels) {
    size_t size = dw_format_size(format) + format->height, room = dw_noisy_zlib_bound(size);
    uint8_t *rows = malloc(size + room);
    if (!rows)
        return false;
    filter_rows(format, pixels, rows);
    size_t packed_size = deflate_all(rows, size, rows + size, room);
    bool written = packed_size && put_file(stream, format, rows + size, packed_size);
    free(rows);
    return written;
}
