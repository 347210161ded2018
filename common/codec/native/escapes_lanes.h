/* Hands out a list of escapes to the lanes that need one, for kernels. */
#pragma once

#include "common/codec/native/contour.h"
#include "common/codec/native/table_lanes.h"

#if !defined(DW_ISA_AVX512)
/* Moves the bytes in each 16 lanes up by a constant, with zeros coming in. */
#if defined(DW_ISA_AVX2)
#define MOVED_UP(bytes, by) ((vu8)_mm256_slli_si256((__m256i)(bytes), by))
#else
#define FOUR_FROM(i) (i), (i) + 1, (i) + 2, (i) + 3
#define MOVED_UP(bytes, by)                                                                        \
    __builtin_shufflevector((vu8){0}, bytes, FOUR_FROM(16 - by), FOUR_FROM(20 - by),               \
                            FOUR_FROM(24 - by), FOUR_FROM(28 - by))
#endif
#endif

/* The next escapes, in the flagged lanes; 0 elsewhere. */
DW_INLINE pairs take_escapes(dw_escapes *escapes, flags which) {
#if defined(DW_ISA_AVX512)
    pairs taken = {(vu8)_mm512_maskz_expand_epi8(which, (__m512i)vu8_load(escapes->low)),
                   (vu8)_mm512_maskz_expand_epi8(which, (__m512i)vu8_load(escapes->high))};
    unsigned count = __builtin_popcountll(which);
#else
    vu8 counted = which; /* minus the number of flags up to each lane */
    counted += MOVED_UP(counted, 1);
    counted += MOVED_UP(counted, 2);
    counted += MOVED_UP(counted, 4);
    counted += MOVED_UP(counted, 8);
    vu8 indexes = ~(counted & which);
    unsigned in_piece = (uint8_t)-counted[15];
    pairs taken = {shuffle(load_pieces(escapes->low, in_piece), indexes),
                   shuffle(load_pieces(escapes->high, in_piece), indexes)};
    unsigned count = LANES == 16 ? in_piece : (unsigned)__builtin_popcountll(flag_bits(which));
#endif
    escapes->low += count;
    escapes->high += count;
    return taken;
}
