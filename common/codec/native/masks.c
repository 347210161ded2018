#include "common/codec/native/masks.h"

#define ROWS_4(f, m) f(m), f(m + 1), f(m + 2), f(m + 3)
#define ROWS_16(f, m) ROWS_4(f, m), ROWS_4(f, m + 4), ROWS_4(f, m + 8), ROWS_4(f, m + 12)
#define ROWS_64(f, m) ROWS_16(f, m), ROWS_16(f, m + 16), ROWS_16(f, m + 32), ROWS_16(f, m + 48)
#define EACH_MASK(f) ROWS_64(f, 0), ROWS_64(f, 64), ROWS_64(f, 128), ROWS_64(f, 192)
#define EACH_LANE(f, m)                                                                            \
    { f(m, 0), f(m, 1), f(m, 2), f(m, 3), f(m, 4), f(m, 5), f(m, 6), f(m, 7) }

#define IS_SET(mask, lane) ((mask) >> (lane)&1)
#define SET_BELOW(mask, lane) __builtin_popcount((mask) & ((1 << (lane)) - 1))
#define WORD(index) (0x0100 + 0x0202 * ((index)&7))

#define UNPACK(mask, lane) (IS_SET(mask, lane) ? WORD(SET_BELOW(mask, lane)) : 0x8080)
#define UNPACK_ROW(mask) EACH_LANE(UNPACK, mask)
_Alignas(16) const uint16_t dw_unpack_shuffles[256][8] = {EACH_MASK(UNPACK_ROW)};

/* A lane takes the word that has as many masked words above it as the lane has lanes. */
#define ABOVE(mask, word, lane) (__builtin_popcount((mask) >> (word)) > 7 - (lane))
#define PACK(mask, lane)                                                                           \
    WORD(ABOVE(mask, 1, lane) + ABOVE(mask, 2, lane) + ABOVE(mask, 3, lane) +                      \
         ABOVE(mask, 4, lane) + ABOVE(mask, 5, lane) + ABOVE(mask, 6, lane) +                      \
         ABOVE(mask, 7, lane))
#define PACK_ROW(mask) EACH_LANE(PACK, mask)
_Alignas(16) const uint16_t dw_pack_shuffles[256][8] = {EACH_MASK(PACK_ROW)};

#define LANE(mask, lane) ((uint64_t)IS_SET(mask, lane) * (lane) << 8 * SET_BELOW(mask, lane))
#define LANE_ROW(m)                                                                                \
    (LANE(m, 1) | LANE(m, 2) | LANE(m, 3) | LANE(m, 4) | LANE(m, 5) | LANE(m, 6) | LANE(m, 7))
const uint64_t dw_masked_lanes[256] = {EACH_MASK(LANE_ROW)};
const uint8_t dw_masked_counts[256] = {EACH_MASK(__builtin_popcount)};
