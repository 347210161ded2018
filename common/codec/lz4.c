#include <lz4.h>
#include <stdlib.h>

#include "common/codec/sliced.h"

static void *create_block(const dw_codec_setup *setup, size_t size) {
    (void)setup, (void)size;
    return malloc(LZ4_sizeofState());
}

static size_t compress(void *state, const uint8_t *block, size_t size, uint8_t *packed,
                       size_t capacity) {
    return LZ4_compress_fast_extState(state, (const char *)block, (char *)packed, (int)size,
                                      (int)capacity, 1);
}

static bool expand(void *state, const uint8_t *packed, size_t packed_size, uint8_t *block,
                   size_t size) {
    (void)state;
    return LZ4_decompress_safe((const char *)packed, (char *)block, (int)packed_size, (int)size) ==
           (int)size;
}

static dw_status create(const dw_codec_setup *setup, void **state, dw_error *error) {
    static const dw_block_coder coder = {"lz4", false, create_block, free, compress, expand};
    return dw_sliced_create(&coder, setup, state, error);
}

const dw_codec_type dw_codec_lz4 = {
    .syntax = {"lz4", "exact: the frame delta, then LZ4"},
    .create = create,
    DW_SLICED_CALLS,
};
