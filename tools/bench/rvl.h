/* Wilson's RVL (2017), written from its description: counts of zeros and of non-zeros in turn, and
 * each non-zero's difference from the one before, all in nibbles of three bits and "more". */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Six nibbles for a difference, and the counts, stay below four bytes a pixel. */
#define RVL_BOUND(count) (4 * (size_t)(count) + 16)

/* Returns the bytes written. */
size_t rvl_encode(const int16_t *pixels, size_t count, uint32_t *words);
/* Trusts its input, as the original does. */
void rvl_decode(const uint32_t *words, int16_t *pixels, size_t count);

/* Temporal RVL (Jun and Bailenson, 2020) codes the differences between held frames. A held pixel
 * follows a reading that is beyond the threshold, and a hole that lasts two frames. */
void rvl_hold(const uint16_t *pixels, size_t count, unsigned threshold, uint16_t *held,
              uint8_t *hole_ages, int16_t *differences);
