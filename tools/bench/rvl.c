#include "tools/bench/rvl.h"

#include "common/base/util.h"

#define HOLE_FRAMES 2

/* Where the linker happens to put these loops moves their time by a sixth. This place is the
 * quickest of those tried. */
#define PLACED __attribute__((aligned(64)))

typedef struct nibble_writer {
    uint32_t *next;
    uint32_t word;
    unsigned filled;
} nibble_writer;

typedef struct nibble_reader {
    const uint32_t *next;
    uint32_t word;
    unsigned left;
} nibble_reader;

static inline void put_number(nibble_writer *writer, uint32_t value) {
    do {
        uint32_t nibble = value & 7;
        value >>= 3;
        writer->word = writer->word << 4 | nibble | (value ? 8 : 0);
        if (++writer->filled == 8) {
            *writer->next++ = writer->word;
            writer->filled = 0;
        }
    } while (value);
}

static inline uint32_t get_number(nibble_reader *reader) {
    uint32_t value = 0, nibble;
    unsigned shift = 0;
    do {
        if (reader->left == 0) {
            reader->word = *reader->next++;
            reader->left = 8;
        }
        nibble = reader->word >> 28;
        reader->word <<= 4;
        reader->left--;
        value |= (nibble & 7) << shift;
        shift += 3;
    } while (nibble & 8);
    return value;
}

PLACED size_t rvl_encode(const int16_t *pixels, size_t count, uint32_t *words) {
    nibble_writer writer = {words};
    const int16_t *end = pixels + count;
    int32_t previous = 0;
    while (pixels < end) {
        const int16_t *start = pixels;
        while (pixels < end && *pixels == 0)
            pixels++;
        put_number(&writer, pixels - start);
        const int16_t *stop = pixels;
        while (stop < end && *stop != 0)
            stop++;
        put_number(&writer, stop - pixels);
        for (; pixels < stop; pixels++) {
            int32_t difference = *pixels - previous;
            put_number(&writer, (uint32_t)difference << 1 ^ (uint32_t)(difference >> 31));
            previous = *pixels;
        }
    }
    if (writer.filled)
        *writer.next++ = writer.word << 4 * (8 - writer.filled);
    return (writer.next - words) * sizeof *words;
}

PLACED void rvl_decode(const uint32_t *words, int16_t *pixels, size_t count) {
    nibble_reader reader = {words};
    const int16_t *end = pixels + count;
    uint32_t previous = 0;
    while (pixels < end) {
        for (uint32_t zeros = get_number(&reader); zeros > 0; zeros--)
            *pixels++ = 0;
        for (uint32_t readings = get_number(&reader); readings > 0; readings--) {
            uint32_t zigzag = get_number(&reader);
            previous += zigzag >> 1 ^ -(zigzag & 1);
            *pixels++ = (int16_t)previous;
        }
    }
}

/* Without branches, so that the compiler makes vectors of it. */
PLACED void rvl_hold(const uint16_t *restrict pixels, size_t count, unsigned threshold,
                     uint16_t *restrict held, uint8_t *restrict hole_ages,
                     int16_t *restrict differences) {
    uint16_t reach = DW_MIN(threshold, UINT16_MAX);
    for (size_t i = 0; i < count; i++) {
        uint16_t now = pixels[i], old = held[i], distance = DW_MAX(now, old) - DW_MIN(now, old);
        uint16_t hole = -(now == 0), empty = -(old == 0), far = -(distance > reach);
        uint16_t age = (hole_ages[i] + 1) & hole & ~empty;
        uint16_t follows = (~hole & (empty | far)) | -(age >= HOLE_FRAMES);
        uint16_t kept = (now & follows) | (old & ~follows);
        hole_ages[i] = age;
        differences[i] = (int16_t)(kept - old);
        held[i] = kept;
    }
}
