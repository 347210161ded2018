/* A zlib stream of Huffman codes alone. A camera's noise leaves no repeats to find, so on its
 * colour this is both smaller and several times faster than deflate's quickest search. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline size_t dw_noisy_zlib_bound(size_t size) {
    return 2 * size + 256;
}

/* Returns the size written; or 0 for bytes that are few or mostly zero, where a search does pay. */
size_t dw_noisy_zlib_compress(const uint8_t *bytes, size_t size, uint8_t *packed);
