#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "io/image_file/formats.h"

typedef struct header {
    uint32_t width, height, max_value;
    bool one_line;
    size_t size;
} header;

static bool is_blank(uint8_t byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool read_number(const uint8_t **at, const uint8_t *end, uint32_t *number) {
    for (bool in_comment = false; *at < end; ++*at) {
        in_comment = **at == '#' || (in_comment && **at != '\n' && **at != '\r');
        if (!in_comment && !is_blank(**at))
            break;
    }
    const uint8_t *first = *at;
    for (*number = 0; *at < end && **at >= '0' && **at <= '9' && *at - first < 9; ++*at)
        *number = *number * 10 + (**at - '0');
    return *at > first && *at < end && (is_blank(**at) || **at == '#');
}

static bool read_header(const uint8_t *bytes, size_t size, header *found) {
    const uint8_t *at = bytes + 2, *end = bytes + size;
    if (!read_number(&at, end, &found->width) || !read_number(&at, end, &found->height) ||
        !read_number(&at, end, &found->max_value) || !is_blank(*at))
        return false;
    found->one_line = !memchr(bytes, '\n', at - bytes);
    found->size = at + 1 - bytes;
    return found->max_value > 0 && found->max_value <= UINT16_MAX;
}

/* fakenect writes little-endian samples under a header that other programs put above big-endian
 * ones. Its own never pass 11 bits. Any others tell by being far smoother in the right order. */
static bool looks_little_endian(const uint16_t *samples, size_t count) {
    uint16_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= samples[i];
    if (bits <= DW_DISPARITY_HOLE)
        return true;

    uint64_t as_is = samples[0], swapped = __builtin_bswap16(samples[0]);
    for (size_t i = 1; i < count; i++) {
        as_is += abs(samples[i] - samples[i - 1]);
        swapped += abs(__builtin_bswap16(samples[i]) - __builtin_bswap16(samples[i - 1]));
    }
    return as_is * 2 < swapped;
}

static void swap_bytes(const uint16_t *from, uint16_t *to, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = __builtin_bswap16(from[i]);
}

dw_status dw_pnm_decode(const uint8_t *bytes, size_t size, dw_pool *pool, dw_image *image,
                        dw_error *error) {
    bool color = bytes[1] == '6';
    const char *kind = color ? "PPM" : "PGM";
    header found;
    if (!read_header(bytes, size, &found))
        return dw_fail_image(error, kind, "its header is wrong");
    bool wide = found.max_value > UINT8_MAX;
    if (color && wide)
        return dw_fail(error, DW_ERROR_DATA, "a PPM image of 16 bits a channel; convert it to PNG");
    dw_pixel pixel = color ? DW_PIXEL_RGB : wide ? DW_PIXEL_METRIC : DW_PIXEL_GRAY;
    uint64_t pixel_bytes = (uint64_t)found.width * found.height * dw_pixel_size(pixel);
    if (size - found.size < pixel_bytes)
        return dw_fail_image(error, kind, "it ends early");
    /* One blank ends the header, but on Windows a line end is two bytes. */
    if (size - found.size > pixel_bytes && memcmp(bytes + found.size - 1, "\r\n", 2) == 0)
        found.size++;

    DW_TRY(dw_image_file_take(image, pool, pixel, found.width, found.height, error));
    void *pixels = dw_buffer_data(image->buffer);
    memcpy(pixels, bytes + found.size, pixel_bytes);
    if (wide && !(found.one_line && looks_little_endian(pixels, pixel_bytes / 2)))
        swap_bytes(pixels, pixels, pixel_bytes / 2);
    return DW_OK;
}

dw_pnm_header dw_pnm_header_of(const dw_format *format, bool as_fakenect) {
    dw_pnm_header made;
    char gap = as_fakenect ? ' ' : '\n';
    snprintf(made.text, sizeof made.text, "P%d%c%u %u%c%d\n", format->pixel == DW_PIXEL_RGB ? 6 : 5,
             gap, format->width, format->height, gap,
             dw_pixel_is_depth(format->pixel) ? UINT16_MAX : UINT8_MAX);
    return made;
}

bool dw_pnm_put(FILE *stream, const dw_format *format, const void *pixels, bool as_fakenect) {
    fputs(dw_pnm_header_of(format, as_fakenect).text, stream);
    if (!dw_pixel_is_depth(format->pixel) || as_fakenect)
        return fwrite(pixels, dw_format_size(format), 1, stream) == 1;

    uint16_t row[DW_MAX_SIDE];
    for (uint32_t y = 0; y < format->height; y++) {
        swap_bytes((const uint16_t *)pixels + (size_t)y * format->width, row, format->width);
        if (fwrite(row, sizeof row[0], format->width, stream) != format->width)
            return false;
    }
    return true;
}
