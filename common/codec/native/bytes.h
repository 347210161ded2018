/* Reading and writing a band's bytes. A failure is remembered, so callers need check only once. */
#pragma once

#include <stdbool.h>

#include "common/base/encoding.h"
#include "common/base/util.h"

typedef struct dw_byte_reader {
    const uint8_t *at, *end;
    bool failed;
} dw_byte_reader;

/* The next `size` bytes, or NULL. */
static inline const uint8_t *dw_take_bytes(dw_byte_reader *reader, size_t size) {
    if (size > (size_t)(reader->end - reader->at)) {
        reader->failed = true;
        return NULL;
    }
    reader->at += size;
    return reader->at - size;
}

static inline uint8_t dw_take_byte(dw_byte_reader *reader) {
    const uint8_t *byte = dw_take_bytes(reader, 1);
    return byte ? *byte : 0;
}

/* A count takes seven bits a byte, low bits first. One past `limit` is a failure, and gives 0. */
static inline uint32_t dw_take_count(dw_byte_reader *reader, uint32_t limit) {
    uint32_t count = 0;
    for (unsigned shift = 0; shift < 28; shift += 7) {
        uint8_t byte = dw_take_byte(reader);
        count |= (uint32_t)(byte & 127) << shift;
        if (byte < 128 && count <= limit)
            return count;
        if (byte < 128)
            break;
    }
    reader->failed = true;
    return 0;
}

typedef struct dw_byte_writer {
    uint8_t *at, *end;
    bool full;
} dw_byte_writer;

static inline void dw_put_bytes(dw_byte_writer *writer, const void *bytes, size_t size) {
    if (size > (size_t)(writer->end - writer->at)) {
        writer->full = true;
        return;
    }
    __builtin_memmove(writer->at, bytes, size);
    writer->at += size;
}

static inline void dw_put_byte(dw_byte_writer *writer, uint8_t byte) {
    dw_put_bytes(writer, &byte, 1);
}

static inline void dw_put_count(dw_byte_writer *writer, uint32_t count) {
    for (; count > 127; count >>= 7)
        dw_put_byte(writer, count | 128);
    dw_put_byte(writer, count);
}
