/* Tables by a mask of eight lanes, for the levels that cannot compress or expand a vector. */
#pragma once

#include <stdint.h>

/* Byte shuffles for eight words. Unpacking moves the first words to the masked lanes, and clears
 * the others; packing moves the masked words to the last lanes. */
extern const uint16_t dw_unpack_shuffles[256][8], dw_pack_shuffles[256][8];

/* The numbers of the masked lanes, a byte each, and how many they are. */
extern const uint64_t dw_masked_lanes[256];
extern const uint8_t dw_masked_counts[256];
