/* NumPy's .npy: a Python dictionary that gives the type and the shape, then the array. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "io/image_file/formats.h"

#define MAX_HEADER_SIZE 1024
#define MAX_AXES 4
#define MAX_TEXT_NUMBERS 16000000 /* a million poses */

typedef struct array {
    char kind; /* 'u', 'i' or 'f' */
    unsigned item_size;
    bool big_endian, by_columns;
    size_t height, width, channels; /* the lengths of the axes; 1 for those that it lacks */
    size_t axis_count;
    const uint8_t *items;
} array;

static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": (") : "";
}

static bool read_type(const char *type, array *found) {
    if (!type[0] || !strchr("<>|", type[0]) || !type[1] || !strchr("uif", type[1]))
        return false;
    found->big_endian = type[0] == '>';
    found->kind = type[1];
    found->item_size = strtoul(type + 2, NULL, 10);
    unsigned size = found->item_size;
    return size == 2 || size == 4 || size == 8 || (size == 1 && found->kind == 'u');
}

/* A network's output has leading axes of length 1. */
static bool read_shape(const char *shape, array *found) {
    size_t lengths[MAX_AXES], count = 0, first = 0;
    for (char *end; count < MAX_AXES && *shape >= '0' && *shape <= '9'; count++) {
        lengths[count] = strtoul(shape, &end, 10);
        shape = end + strspn(end, "L, ");
    }
    while (count - first > 2 && lengths[first] == 1)
        first++;
    size_t *sides[] = {&found->height, &found->width, &found->channels};
    for (size_t i = 0; i < DW_COUNT(sides); i++)
        *sides[i] = first + i < count ? DW_MIN(lengths[first + i], UINT32_MAX) : 1;
    found->axis_count = count - first;
    return *shape == ')' && found->axis_count <= DW_COUNT(sides);
}

static dw_status fail_shape(dw_error *error) {
    return dw_fail(error, DW_ERROR_DATA,
                   "the array is not one image; save each frame with the shape (rows, columns)");
}

static dw_status read_header(const uint8_t *bytes, size_t size, array *found, dw_error *error) {
    size_t start = size > 6 && bytes[6] > 1 ? 12 : 10;
    size_t length = size < start ? size : start == 12 ? dw_load32(bytes + 8) : dw_load16(bytes + 8);
    if (size < start || length > size - start)
        return dw_fail_image(error, "NumPy", "it ends early");
    char header[MAX_HEADER_SIZE] = "";
    memcpy(header, bytes + start, DW_MIN(length, sizeof header - 1));
    if (!read_type(value_of(header, "descr"), found))
        return dw_fail(error, DW_ERROR_DATA,
                       "the array does not hold plain numbers; save it as uint16 or float32");
    if (!read_shape(value_of(header, "shape"), found))
        return fail_shape(error);
    found->by_columns = *value_of(header, "fortran_order") == 'T';
    found->items = bytes + start + length;
    size_t room = (size - start - length) / found->item_size / DW_MAX(found->channels, 1);
    return room < (uint64_t)found->height * found->width
               ? dw_fail_image(error, "NumPy", "it ends early")
               : DW_OK;
}

static float from_half(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent ? ldexpf(1024 + fraction, exponent - 25) : ldexpf(fraction, -24);
    return exponent == 31 ? NAN : bits >> 15 ? -size : size;
}

static double item_at(const array *from, size_t index) {
    unsigned unused_bits = 64 - 8 * from->item_size;
    uint64_t bits = 0;
    memcpy(&bits, from->items + index * from->item_size, from->item_size);
    if (from->big_endian)
        bits = __builtin_bswap64(bits) >> unused_bits;
    if (from->kind != 'f')
        return from->kind == 'u' ? (double)bits
                                 : (double)((int64_t)(bits << unused_bits) >> unused_bits);
    union {
        uint64_t bits;
        float single;
        double wide;
    } number = {bits};
    if (from->item_size == 2)
        return from_half(bits);
    return from->item_size == 4 ? number.single : number.wide;
}

static size_t index_of(const array *from, size_t y, size_t x, size_t channel) {
    return from->by_columns ? (channel * from->width + x) * from->height + y
                            : (y * from->width + x) * from->channels + channel;
}

static void read_row(const array *from, size_t y, float *row) {
    if (from->kind == 'f' && from->item_size == 4 && !from->big_endian && !from->by_columns) {
        memcpy(row, from->items + y * from->width * sizeof *row, from->width * sizeof *row);
        return;
    }
    for (size_t x = 0; x < from->width; x++)
        row[x] = (float)item_at(from, index_of(from, y, x, 0));
}

static dw_status read_depth(const array *from, uint16_t *depth, dw_float_depth *floats,
                            dw_error *error) {
    float row[DW_MAX_SIDE];
    for (size_t y = 0; y < from->height; y++, depth += from->width) {
        read_row(from, y, row);
        if (from->kind == 'f') {
            dw_floats_to_depth(row, from->width, depth, floats);
            continue;
        }
        for (size_t x = 0; x < from->width; x++) {
            if (row[x] < 0 || row[x] > UINT16_MAX)
                return dw_fail(error, DW_ERROR_DATA,
                               "the value %.0f does not fit 16 bits; save depth as uint16, or as "
                               "float32 metres",
                               row[x]);
            depth[x] = (uint16_t)row[x];
        }
    }
    return DW_OK;
}

static void read_bytes(const array *from, uint8_t *pixels) {
    for (size_t y = 0; y < from->height; y++)
        for (size_t x = 0; x < from->width; x++)
            for (size_t channel = 0; channel < from->channels; channel++)
                *pixels++ = from->items[index_of(from, y, x, channel)];
}

dw_status dw_npy_decode(const uint8_t *bytes, size_t size, dw_pool *pool, dw_float_depth *floats,
                        dw_image *image, dw_error *error) {
    array from;
    DW_TRY(read_header(bytes, size, &from, error));
    if (from.axis_count < 2 || (from.channels != 1 && (from.channels != 3 || from.item_size != 1)))
        return fail_shape(error);
    dw_pixel narrow = from.channels == 3 ? DW_PIXEL_RGB : DW_PIXEL_GRAY;
    DW_TRY(dw_image_file_take(image, pool, from.item_size > 1 ? DW_PIXEL_METRIC : narrow,
                              from.width, from.height, error));
    void *pixels = dw_buffer_data(image->buffer);
    if (from.kind == 'u' && from.item_size <= 2 && !from.big_endian && !from.by_columns)
        memcpy(pixels, from.items, dw_format_size(&image->format));
    else if (from.item_size == 1)
        read_bytes(&from, pixels);
    else
        return read_depth(&from, pixels, floats, error);
    return DW_OK;
}

dw_status dw_npy_to_text(const uint8_t *bytes, size_t size, char **text, dw_error *error) {
    array from;
    DW_TRY(read_header(bytes, size, &from, error));
    size_t count = from.height * from.width * from.channels, length;
    if (count > MAX_TEXT_NUMBERS)
        return dw_fail(error, DW_ERROR_LIMIT, "it has more than %d numbers", MAX_TEXT_NUMBERS);
    FILE *stream = open_memstream(text, &length);
    if (!stream)
        return dw_fail_memory(error);
    for (size_t y = 0; count && y < from.height; y++) {
        for (size_t x = 0; x < from.width; x++)
            for (size_t channel = 0; channel < from.channels; channel++)
                fprintf(stream, "%.17g ", item_at(&from, index_of(&from, y, x, channel)));
        if (from.axis_count > 1)
            fputc('\n', stream);
    }
    bool whole = !ferror(stream);
    if (fclose(stream) == 0 && whole)
        return DW_OK;
    free(*text);
    return dw_fail_memory(error);
}
