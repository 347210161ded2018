/* What the entropy coder's two directions share, for kernels. A step codes one group of symbols. A
 * kernel opens the coder into local variables, so that it stays in registers. */
#pragma once

#include "common/codec/native/masks.h"
#include "common/codec/native/rans.h"
#include "common/codec/native/table_lanes.h"

/* The contexts that a step uses: `count` of them, a constant, from number `first`. */
typedef struct context_range {
    unsigned first, count;
} context_range;

/* The lower bound of a symbol below 5. */
DW_INLINE vu8 bounds_of(const dw_cdfs *cdfs, context_range range, unsigned symbol, vu8 contexts) {
    return look_up(cdfs->bounds[symbol] + range.first, range.count, contexts);
}

DW_INLINE vu16 squares_of(vu8 bounds, unsigned half) {
    return widen(bounds, half) * widen(bounds, half);
}

#if !defined(DW_ISA_AVX512)

/* Some of the states. A piece is eight of them, and has a byte in each field. */
typedef struct state_set {
    uint32_t bits;
    uint32_t sizes; /* of their words; only for NEON, which is slow to count one byte's bits */
} state_set;

/* The states whose word in `which` is all ones; or, with `others`, those whose word is 0. */
DW_INLINE state_set state_set_of(const vu16 which[PARTS], bool others) {
#if defined(DW_ISA_NEON)
    uint8x16_t sums = sum_flag_pairs(packed_flags(which), packed_flags(which + 2));
    sums = vpaddq_u8(sums, sums);
    sums = vpaddq_u8(sums, sums) ^ (uint8_t)-others;
    return (state_set){((vu32)sums)[0], 2 * ((vu32)vcntq_u8(sums))[0]};
#else
    uint32_t bits = 0;
    EACH (i, PARTS / 2)
        bits |= flag_bits(packed_flags(which + 2 * i)) << i * LANES;
    return (state_set){others ? ~bits : bits};
#endif
}

DW_INLINE unsigned byte_of_piece(uint32_t field, unsigned part, unsigned piece) {
    return field >> 8 * (part + 2 * piece) & 255;
}

/* The bytes that a piece's words take in the stream. Only AVX2 has a second piece in a part. */
DW_INLINE size_t size_of_piece(state_set set, unsigned part, unsigned piece) {
    if (piece >= LANES / 16)
        return 0;
#if defined(DW_ISA_NEON)
    return byte_of_piece(set.sizes, part, piece);
#elif defined(DW_ISA_SCALAR)
    return 2 * (size_t)dw_masked_counts[byte_of_piece(set.bits, part, piece)];
#else
    return 2 * (size_t)__builtin_popcountll(byte_of_piece(set.bits, part, piece));
#endif
}

DW_INLINE vu8 shuffles_for(const uint16_t table[256][8], state_set set, unsigned part) {
    const uint8_t *first = (const uint8_t *)table[byte_of_piece(set.bits, part, 0)];
    const uint8_t *last = (const uint8_t *)table[byte_of_piece(set.bits, part, LANES / 16 - 1)];
    return load_pieces(first, last - first);
}

#endif
