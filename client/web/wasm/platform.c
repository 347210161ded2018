/* What common/ and proto/ otherwise take from the system and its libraries. */
#include <math.h>
#include <string.h>
#include <wasm_simd128.h>

#include "client/web/wasm/bridge.h"
#include "common/base/clock.h"
#include "common/base/util.h"

int64_t dw_clock_monotonic_ns(void) {
    return (int64_t)(js_monotonic_ms() * DW_NS_PER_MS);
}

int64_t dw_clock_unix_ns(void) {
    return (int64_t)(js_unix_ms() * DW_NS_PER_MS);
}

/* All that wasi-libc wants of the compiler's runtime: the product of two 128-bit numbers. */
__uint128_t multiply_wide(__uint128_t a, __uint128_t b) __asm__("__multi3");
__uint128_t multiply_wide(__uint128_t a, __uint128_t b) {
    __uint128_t product = 0;
    for (; b; a <<= 1, b >>= 1)
        product += b & 1 ? a : 0;
    return product;
}

/* The C library's own take 10 KB, most of it for angles far beyond any of ours. */
float sinf(float angle) {
    return (float)js_sin(angle);
}

float cosf(float angle) {
    return (float)js_sin(angle + M_PI_2);
}

#define CRC_POLYNOMIAL 0xedb88320U
#define CRC_STRIDE 16

/* Row n holds the remainder of each byte with n zero bytes after it. */
static uint32_t remainders[CRC_STRIDE][256];

static void fill_remainders(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int row = 0; row < CRC_STRIDE; row++) {
            for (int bit = 0; bit < 8; bit++)
                remainder = remainder >> 1 ^ (remainder & 1 ? CRC_POLYNOMIAL : 0);
            remainders[row][byte] = remainder;
        }
    }
}

static uint32_t divide(uint32_t crc, const uint8_t *bytes, size_t size) {
    for (; size >= CRC_STRIDE; size -= CRC_STRIDE, bytes += CRC_STRIDE) {
        uint32_t carried = crc;
        crc = 0;
        for (int i = 0; i < CRC_STRIDE; i++, carried >>= 8)
            crc ^= remainders[CRC_STRIDE - 1 - i][bytes[i] ^ (carried & 0xff)];
    }
    for (; size; size--)
        crc = crc >> 8 ^ remainders[0][(crc ^ *bytes++) & 0xff];
    return crc;
}

/* WebAssembly has no carry-less product. But x^300 + x^155 + x^117 + x^89 + 1 is a multiple of the
 * polynomial, and still is with x^128 for x. So a vector can be cleared by adding it to four later
 * ones, and only the last 300 need dividing. */
enum { FOLD_SPAN = 300, FOLD_BLOCK = 1024 };

static v128_t folded_into(const v128_t *place) {
    const v128_t *first = place - FOLD_SPAN;
    return first[0] ^ first[89] ^ first[117] ^ first[155];
}

/* `count` is at least FOLD_SPAN. */
static uint32_t fold(uint32_t crc, const uint8_t *bytes, size_t count) {
    v128_t cleared[FOLD_SPAN + FOLD_BLOCK];
    v128_t *block = cleared + FOLD_SPAN;
    memset(cleared, 0, FOLD_SPAN * sizeof *cleared);
    cleared[0] = wasm_u32x4_make(crc, 0, 0, 0);
    for (size_t left = count - FOLD_SPAN, step; left; left -= step, bytes += step * sizeof *block) {
        step = DW_MIN(left, FOLD_BLOCK);
        for (size_t i = 0; i < step; i++)
            block[i] = wasm_v128_load(bytes + i * sizeof *block) ^ folded_into(block + i);
        memmove(cleared, cleared + step, FOLD_SPAN * sizeof *cleared);
    }
    memset(block, 0, FOLD_SPAN * sizeof *block);
    for (size_t i = 0; i < FOLD_SPAN; i++)
        cleared[i] = wasm_v128_load(bytes + i * sizeof *block) ^ folded_into(block + i);
    return divide(0, (const uint8_t *)cleared, FOLD_SPAN * sizeof *cleared);
}

uint32_t dw_crc32(uint32_t crc, const void *data, size_t size) {
    if (!remainders[0][1])
        fill_remainders();
    size_t count = size / sizeof(v128_t), whole = count * sizeof(v128_t);
    if (count < FOLD_SPAN)
        return ~divide(~crc, data, size);
    return ~divide(fold(~crc, data, count), (const uint8_t *)data + whole, size - whole);
}
