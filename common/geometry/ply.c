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

size_t dw_ply_bound(size_t count) {
    return MAX_HEADER_SIZE + count * (POSITION_SIZE + COLOR_SIZE);
}

/* Each vertex is stored with the bytes after it, and a hole is stored too. The next overwrites
 * them: that is faster than exact copies and a branch. The last has nothing after it to read. */
static inline size_t put_vertices(const float *points, const uint8_t *rgb, size_t count,
                                  uint8_t *out) {
    size_t used = 0, vertex_size = POSITION_SIZE + (rgb ? COLOR_SIZE : 0);
#pragma GCC unroll 4
    for (size_t i = 0; i + 1 < count; i++) {
        put(out + used, points + 3 * i, POSITION_SIZE + 4);
        if (rgb)
            put(out + used + POSITION_SIZE, rgb + COLOR_SIZE * i, COLOR_SIZE + 1);
        used += __builtin_isnan(points[3 * i + 2]) ? 0 : vertex_size;
    }
    if (count == 0 || __builtin_isnan(points[3 * count - 1]))
        return used;
    put(out + used, points + 3 * (count - 1), POSITION_SIZE);
    if (rgb)
        put(out + used + POSITION_SIZE, rgb + COLOR_SIZE * (count - 1), COLOR_SIZE);
    return used + vertex_size;
}

/* The header holds the number of vertices, so it is written last, to end where they begin. */
dw_ply_file dw_ply_write(const float *points, const uint8_t *rgb, size_t count, bool in_world,
                         uint8_t *room) {
    uint8_t header[MAX_HEADER_SIZE], *body = room + MAX_HEADER_SIZE;
    size_t body_size =
        rgb ? put_vertices(points, rgb, count, body) : put_vertices(points, NULL, count, body);
    size_t vertices = body_size / (POSITION_SIZE + (rgb ? COLOR_SIZE : 0));
    size_t header_size = put_header(header, vertices, rgb, in_world) - header;
    put(body - header_size, header, header_size);
    return (dw_ply_file){body - header_size, header_size + body_size};
}
