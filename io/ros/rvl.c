#include "io/ros/rvl.h"

#include <string.h>

#include "common/base/util.h"

/* Where the linker happens to put these loops moves their time by a sixth. This place is the
 * quickest of those tried. */
#define PLACED __attribute__((aligned(64)))

typedef struct nibble_writer {
    uint32_t *next;
    uint32_t word;
    unsigned filled;
} nibble_writer;

typedef struct nibble_reader {
    const uint8_t *bytes;
    size_t size, position; /* past the size, zeros are read */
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
            bool there = reader->position < reader->size;
            reader->word = there ? dw_load32(reader->bytes + reader->position) : 0;
            reader->position += sizeof reader->word;
            reader->left = 8;
        }
        nibble = reader->word >> 28;
        reader->word <<= 4;
        reader->left--;
        value |= (nibble & 7) << shift % 32;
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

PLACED bool rvl_decode(const uint8_t *bytes, size_t size, int16_t *pixels, size_t count) {
    nibble_reader reader = {bytes, size - size % sizeof reader.word};
    const int16_t *end = pixels + count;
    uint32_t previous = 0;
    while (pixels < end && reader.position <= reader.size) {
        size_t zeros = get_number(&reader), readings = get_number(&reader), left = end - pixels;
        if (zeros > left || readings > left - zeros)
            return false;
        memset(pixels, 0, zeros * sizeof *pixels);
        for (pixels += zeros; readings > 0; readings--) {
            uint32_t zigzag = get_number(&reader);
            previous += zigzag >> 1 ^ -(zigzag & 1);
            *pixels++ = (int16_t)previous;
        }
    }
    return reader.position <= reader.size;
}
