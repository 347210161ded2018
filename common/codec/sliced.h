/* What rle, lz4 and zlib share: the frame delta, slices on threads, and storing a slice that does
 * not shrink. Each brings only a way to compress one block. proto/simple-codecs.md is the spec. */
#pragma once

#include "common/codec/codec.h"
#include "common/image/slices.h"

/* Blocks have DW_BUFFER_SLACK to read around them, but none to write. */
typedef struct dw_block_coder {
    const char *name;
    bool light; /* it runs at about the speed of memory */

    /* One thread's working memory for blocks of up to `size` bytes; NULL when out of memory.
     * A decoder's compresses too, to make key packets. */
    void *(*create)(const dw_codec_setup *setup, size_t size);
    void (*destroy)(void *state);

    /* Returns the bytes written, or 0 if they would be more than `capacity`. */
    size_t (*compress)(void *state, const uint8_t *block, size_t size, uint8_t *packed,
                       size_t capacity);
    /* False unless all the untrusted bytes make exactly one block. */
    bool (*expand)(void *state, const uint8_t *packed, size_t packed_size, uint8_t *block,
                   size_t size);
} dw_block_coder;

dw_status dw_sliced_create(const dw_block_coder *coder, const dw_codec_setup *setup, void **state,
                           dw_error *error);

/* The image's own size, and four bytes for each slice. */
size_t dw_sliced_bound(const dw_format *format);
void dw_sliced_destroy(void *state);
dw_status dw_sliced_encode(void *state, const void *pixels, const void *previous, uint8_t *packet,
                           size_t *size, dw_error *error);
dw_status dw_sliced_decode(void *state, const uint8_t *packet, size_t size, const void *previous,
                           void *pixels, dw_error *error);
dw_status dw_sliced_rekey(void *state, const void *pixels, uint8_t *packet, size_t *size,
                          dw_error *error);

/* Whether an untrusted packet's table of sizes fits the packet and the slices. `starts`, unless it
 * is NULL, gets the place of each slice. */
bool dw_sliced_find(const dw_slices *slices, const uint8_t *packet, size_t size, size_t *starts);

/* The members of a dw_codec_type but for `syntax` and `create`. */
#define DW_SLICED_CALLS                                                                            \
    .bound = dw_sliced_bound, .destroy = dw_sliced_destroy, .encode = dw_sliced_encode,            \
    .decode = dw_sliced_decode, .rekey = dw_sliced_rekey
