/* What common/ and proto/ otherwise take from the system and its libraries. */
#include <math.h>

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

uint32_t dw_crc32(uint32_t crc, const void *data, size_t size) {
    if (!remainders[0][1])
        fill_remainders();
    const uint8_t *bytes = data;
    crc = ~crc;
    for (; size >= CRC_STRIDE; size -= CRC_STRIDE, bytes += CRC_STRIDE) {
        uint32_t carried = crc;
        crc = 0;
        for (int i = 0; i < CRC_STRIDE; i++, carried >>= 8)
            crc ^= remainders[CRC_STRIDE - 1 - i][bytes[i] ^ (carried & 0xff)];
    }
    for (; size; size--)
        crc = crc >> 8 ^ remainders[0][(crc ^ *bytes++) & 0xff];
    return ~crc;
}
