#include "common/geometry/ply.h"

#define MAX_HEADER_SIZE 512
#define POSITION_SIZE (3 * sizeof(float))
#define COLOR_SIZE 3

#define PUT_TEXT(out, literal) put(out, literal, sizeof(literal) - 1)

static uint8_t *put(uint8_t *out, const void *bytes, size_t size) {
    __builtin_memcpy(out, bytes, size);
    return out + size;
}

static uint8_t *put_decimal(uint8_t *out, size_t number) {
    if (number >= 10)
        out = put_decimal(out, number / 10);
    *out = '0' + number % 10;
    return out + 1;
}

static uint8_t *put_header(uint8_t *out, size_t vertices, bool colored, bool in_world) {
    out = PUT_TEXT(out, "ply\n"
                        "format binary_little_endian 1.0\n");
    if (in_world)
        out = PUT_TEXT(out, "comment metres in the world, by the frame's pose\n");
    else
        out = PUT_TEXT(out, "comment metres from the camera: x right, y down, z forward\n");
    out = PUT_TEXT(out, "element vertex ");
    out = put_decimal(out, vertices);
    out = PUT_TEXT(out, "\nproperty float x\nproperty float y\nproperty float z\n");
    if (colored)
        out = PUT_TEXT(out, "property uchar red\nproperty uchar green\nproperty uchar blue\n");
    return PUT_TEXT(out, "end_header\n");
}

static bool is_reading(const float *point) {
    return !__builtin_isnan(point[2]);
}

size_t dw_ply_bound(size_t count) {
    return MAX_HEADER_SIZE + count * (POSITION_SIZE + COLOR_SIZE);
}

size_t dw_ply_write(const float *points, const uint8_t *rgb, size_t count, bool in_world,
                    uint8_t *file) {
    size_t vertices = 0;
    for (size_t i = 0; i < count; i++)
        vertices += is_reading(points + 3 * i);

    uint8_t *out = put_header(file, vertices, rgb, in_world);
    for (size_t i = 0; i < count; i++) {
        /* A hole is written too, and then overwritten: that is faster than a branch. */
        uint8_t *end = put(out, points + 3 * i, POSITION_SIZE);
        if (rgb)
            end = put(end, rgb + COLOR_SIZE * i, COLOR_SIZE);
        out = is_reading(points + 3 * i) ? end : out;
    }
    return out - file;
}
