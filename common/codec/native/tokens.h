/* Any 16-bit number as one of 36 tokens, which is two symbols, and some extra bits that are written
 * as they are. The dense model's residuals and the lists are both coded so. */
#pragma once

#include "common/codec/native/bytes.h"

enum {
    DW_PLAIN_TOKENS = 18, /* these stand for themselves */
    DW_NUMBER_TOKENS = 34,
    DW_TOKEN_SAME = 34, /* the dense model's: as in the previous image */
    DW_TOKEN_HOLE = 35,
    DW_TOKEN_CLASSES = 16, /* a class selects the probabilities of a token */
};

typedef struct dw_token_range {
    uint16_t least;
    uint8_t extra_bits;
} dw_token_range;

/* These are filled in for all 36 tokens, and for the long numbers below 128. */
extern const dw_token_range dw_token_ranges[DW_TOKEN_HOLE + 1];
extern const uint8_t dw_small_tokens[128 - DW_PLAIN_TOKENS];

/* 0, -1, 1, -2 and so on become 0, 1, 2, 3. */
static inline uint16_t dw_fold_sign(uint16_t value) {
    return value << 1 ^ -(value >> 15);
}

static inline uint16_t dw_unfold_sign(uint16_t number) {
    return number >> 1 ^ -(number & 1);
}

/* Extra bits fill bytes from the lowest bit, after a 32-bit count of those bytes. */
typedef struct dw_bit_writer {
    uint8_t *at, *limit;
    uint64_t pending;
    unsigned pending_bits;
} dw_bit_writer;

/* Nothing else may use `bytes` until the bits are finished. If it is now full, they
 * must not be used. */
dw_bit_writer dw_bits_start(dw_byte_writer *bytes);
void dw_bits_finish(dw_bit_writer bits, dw_byte_writer *bytes);

/* Up to 24 bits. */
static inline void dw_put_bits(dw_bit_writer *bits, uint32_t value, unsigned count) {
    bits->pending |= (uint64_t)value << bits->pending_bits;
    bits->pending_bits += count;
    dw_store64(bits->at, bits->pending);
    bits->at = DW_MIN(bits->at + bits->pending_bits / 8, bits->limit);
    bits->pending >>= bits->pending_bits & ~7U;
    bits->pending_bits %= 8;
}

/* Writes the extra bits of a number that is not a plain token, and returns its token. */
static inline uint8_t dw_put_long_number(dw_bit_writer *bits, uint16_t number) {
    unsigned token = number < DW_PLAIN_TOKENS + DW_COUNT(dw_small_tokens)
                         ? dw_small_tokens[number - DW_PLAIN_TOKENS]
                         : DW_NUMBER_TOKENS + 15U - __builtin_clz(number);
    dw_put_bits(bits, number - dw_token_ranges[token].least, dw_token_ranges[token].extra_bits);
    return token;
}

typedef struct dw_bit_reader {
    const uint8_t *bytes;
    size_t size, bits_taken;
} dw_bit_reader;

dw_bit_reader dw_bits_open(dw_byte_reader *bytes);
/* Fails `bytes` unless the bits ended in their last byte. */
void dw_bits_close(dw_bit_reader bits, dw_byte_reader *bytes);

/* Up to 24 bits. */
static inline uint32_t dw_take_bits(dw_bit_reader *bits, unsigned count) {
    uint32_t window = dw_load32(bits->bytes + DW_MIN(bits->bits_taken / 8, bits->size));
    window >>= bits->bits_taken % 8;
    bits->bits_taken += count;
    return window & ((1U << count) - 1);
}

static inline uint16_t dw_take_number(dw_bit_reader *bits, uint8_t token) {
    return dw_token_ranges[token].least + dw_take_bits(bits, dw_token_ranges[token].extra_bits);
}

/* Elias's gamma code, for a number from 1 to 2^17 - 1: a 0 for each bit after the highest, a 1, and
 * then those bits. */
static inline void dw_put_gamma(dw_bit_writer *bits, uint32_t number) {
    unsigned length = 31 - __builtin_clz(number);
    dw_put_bits(bits, 1U << length, length + 1);
    dw_put_bits(bits, number - (1U << length), length);
}

/* 0 if it is too long. */
static inline uint32_t dw_take_gamma(dw_bit_reader *bits) {
    for (unsigned length = 0; length <= 16; length++)
        if (dw_take_bits(bits, 1))
            return 1U << length | dw_take_bits(bits, length);
    return 0;
}
