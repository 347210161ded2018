/* Lays out little-endian fields in memory that is known to be large enough. */
#pragma once

#include <stdint.h>
#include <string.h>

typedef struct byte_writer {
    uint8_t *start, *end;
} byte_writer;

static inline size_t bytes_written(const byte_writer *out) {
    return out->end - out->start;
}

static inline void put_bytes(byte_writer *out, const void *bytes, size_t size) {
    memcpy(out->end, bytes, size);
    out->end += size;
}

static inline void put8(byte_writer *out, uint8_t value) {
    put_bytes(out, &value, sizeof value);
}

static inline void put16(byte_writer *out, uint16_t value) {
    put_bytes(out, &value, sizeof value);
}

static inline void put32(byte_writer *out, uint32_t value) {
    put_bytes(out, &value, sizeof value);
}

static inline void put64(byte_writer *out, uint64_t value) {
    put_bytes(out, &value, sizeof value);
}
