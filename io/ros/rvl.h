/* Wilson's RVL (2017), written from its description: counts of zeros and of non-zeros in turn, and
 * each non-zero's difference from the one before, all in nibbles of three bits and "more". */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Six nibbles for a difference, and the counts, stay below four bytes a pixel. */
#define RVL_BOUND(count) (4 * (size_t)(count) + 16)

/* Returns the bytes written. */
size_t rvl_encode(const int16_t *pixels, size_t count, uint32_t *words);

/* False if the bytes end early, or hold more pixels than `count`. */
bool rvl_decode(const uint8_t *bytes, size_t size, int16_t *pixels, size_t count);
