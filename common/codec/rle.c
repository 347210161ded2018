#include <stdlib.h>

#include "common/codec/runs.h"
#include "common/codec/sliced.h"
#include "common/image/image.h"

typedef struct rle {
    dw_runs *runs;
    unsigned pixel_size;
} rle;

static void destroy_block(void *state) {
    dw_runs_destroy(((rle *)state)->runs);
    free(state);
}

static void *create_block(const dw_codec_setup *setup, size_t size) {
    rle *coder = malloc(sizeof *coder);
    if (!coder)
        return NULL;
    unsigned channels = dw_pixel_channels(setup->format.pixel);
    coder->pixel_size = dw_pixel_size(setup->format.pixel);
    dw_runs_layout layout = {coder->pixel_size / channels, channels, channels};
    coder->runs = dw_runs_create(&layout, size / coder->pixel_size);
    if (coder->runs)
        return coder;
    free(coder);
    return NULL;
}

static size_t compress(void *state, const uint8_t *block, size_t size, uint8_t *packed,
                       size_t capacity) {
    const rle *coder = state;
    return dw_runs_encode(coder->runs, block, size / coder->pixel_size, packed, capacity);
}

static bool expand(void *state, const uint8_t *packed, size_t packed_size, uint8_t *block,
                   size_t size) {
    const rle *coder = state;
    return dw_runs_decode(coder->runs, packed, packed_size, block, size / coder->pixel_size);
}

static dw_status create(const dw_codec_setup *setup, void **state, dw_error *error) {
    static const dw_block_coder coder = {"rle",         true,     create_block,
                                         destroy_block, compress, expand};
    return dw_sliced_create(&coder, setup, state, error);
}

const dw_codec_type dw_codec_rle = {
    .syntax = {"rle", "exact, and the fastest: the frame delta, then run lengths"},
    .create = create,
    DW_SLICED_CALLS,
};
