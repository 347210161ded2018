#include <libdeflate.h>
#include <stdlib.h>

#include "common/codec/sliced.h"

enum { LEVEL };

typedef struct deflater {
    struct libdeflate_compressor *compressor;
    struct libdeflate_decompressor *decompressor;
} deflater;

static void destroy_block(void *state) {
    deflater *zlib = state;
    libdeflate_free_compressor(zlib->compressor);
    libdeflate_free_decompressor(zlib->decompressor);
    free(zlib);
}

static void *create_block(const dw_codec_setup *setup, size_t size) {
    (void)size;
    deflater *zlib = calloc(1, sizeof *zlib);
    if (!zlib)
        return NULL;
    zlib->compressor = libdeflate_alloc_compressor((int)setup->values[LEVEL]);
    zlib->decompressor = libdeflate_alloc_decompressor();
    if (zlib->compressor && zlib->decompressor)
        return zlib;
    destroy_block(zlib);
    return NULL;
}

static size_t compress(void *state, const uint8_t *block, size_t size, uint8_t *packed,
                       size_t capacity) {
    const deflater *zlib = state;
    return libdeflate_zlib_compress(zlib->compressor, block, size, packed, capacity);
}

static bool expand(void *state, const uint8_t *packed, size_t packed_size, uint8_t *block,
                   size_t size) {
    const deflater *zlib = state;
    size_t used;
    return libdeflate_zlib_decompress_ex(zlib->decompressor, packed, packed_size, block, size,
                                         &used, NULL) == LIBDEFLATE_SUCCESS &&
           used == packed_size;
}

static dw_status create(const dw_codec_setup *setup, void **state, dw_error *error) {
    static const dw_block_coder coder = {"zlib",        false,    create_block,
                                         destroy_block, compress, expand};
    return dw_sliced_create(&coder, setup, state, error);
}

const dw_codec_type dw_codec_zlib = {
    .syntax = {"zlib",
               "exact: the frame delta, then zlib's deflate",
               {[LEVEL] = {"level", "higher is smaller and slower", 1, 1, 12}}},
    .create = create,
    DW_SLICED_CALLS,
};
