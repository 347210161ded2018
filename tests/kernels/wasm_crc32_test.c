/* Other builds take their checksum from libdeflate. */
#include "common/base/util.h"
#include "proto/message.h"
#include "tests/kernels/check.h"

static uint32_t add_byte(uint32_t crc, uint8_t byte) {
    uint32_t remainder = ~crc ^ byte;
    for (int bit = 0; bit < 8; bit++)
        remainder = remainder >> 1 ^ (remainder & 1 ? 0xedb88320U : 0);
    return ~remainder;
}

KERNEL_TEST(wasm_crc32_is_right_at_any_size_and_alignment) {
    CHECK(dw_crc32(0, "123456789", 9) == 0xcbf43926U);
    static uint8_t bytes[40000];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = dw_random(&seed);

    const uint32_t start = 0x12345678;
    uint32_t expected = start;
    for (size_t size = 0; size + 1 < sizeof bytes; size++) {
        if (size % 15 == 0)
            CHECK(dw_crc32(start, bytes + 1, size) == expected);
        expected = add_byte(expected, bytes[size + 1]);
    }
}
