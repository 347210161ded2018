/* The entropy decoder's steps. A state is two words, so that one vector holds twice as many. */
#pragma once

#include "common/codec/native/rans_lanes.h"

/* Low words carry this offset, since not every processor compares unsigned words. */
enum { SIGN = 0x8000 };

typedef struct decoder {
    vu16 low[PARTS], high[PARTS];
    const uint8_t *at, *end;
#if defined(DW_ISA_WASM)
    const dw_cdfs *transposed;
    uint8_t by_context[DW_CONTEXTS + 1][8]; /* its bounds */
#endif
} decoder;

DW_INLINE decoder open_decoder(const dw_rans_decoder *saved) {
    decoder opened = {.at = saved->reader->at, .end = saved->reader->end};
    EACH (part, PARTS) {
        opened.low[part] = vu16_load(saved->low + part * LANES / 2) ^ SIGN;
        opened.high[part] = vu16_load(saved->high + part * LANES / 2);
    }
    return opened;
}

DW_INLINE void close_decoder(const decoder *opened, dw_rans_decoder *saved) {
    EACH (part, PARTS) {
        vu16_store(saved->low + part * LANES / 2, opened->low[part] ^ SIGN);
        vu16_store(saved->high + part * LANES / 2, opened->high[part]);
    }
    saved->reader->at = opened->at;
}

DW_INLINE vu16 count_greater(vu16 count, vi16 a, vi16 b) {
#if defined(DW_ISA_AVX512)
    return (vu16)_mm512_mask_add_epi16((__m512i)count,
                                       _mm512_cmpgt_epi16_mask((__m512i)a, (__m512i)b),
                                       (__m512i)count, _mm512_set1_epi16(1));
#else
    return count - (vu16)COMPARED(a > b);
#endif
}

/* Takes a symbol out of each state. Of the slot's distances from the bounds between symbols, modulo
 * 65536, the least is from its symbol's start and the greatest from its end. `from_last` is
 * that from the end of all the slots. */
DW_INLINE vu16 pop_at(decoder *coder, unsigned part, const vu8 bounds[DW_SYMBOLS - 1],
                      unsigned half, vu16 slots, vu16 from_last) {
    vi16 slot = (vi16)slots, from[DW_SYMBOLS - 1];
    EACH (symbol, DW_SYMBOLS - 1)
        from[symbol] = (vi16)((vu16)slot - squares_of(bounds[symbol], half));
    vi16 least = vi16_min(slot, from[2]), greatest = vi16_max((vi16)from_last, from[2]);
#if defined(DW_ISA_AVX512) /* where picking by a comparison takes long */
    vi16 others[] = {from[0], from[1], from[3], from[4]};
    vu16 symbols = count_greater((vu16){0}, from[2], slot);
#else
    flags rare = (flags)COMPARED(from[2] > slot);
    vi16 others[] = {(vi16)pick(rare, (vu8)from[3], (vu8)from[0]),
                     (vi16)pick(rare, (vu8)from[4], (vu8)from[1])};
    vu16 symbols = (vu16)rare & 3;
#endif
    EACH (i, DW_COUNT(others)) {
        symbols = count_greater(symbols, others[i], slot);
        least = vi16_min(least, others[i]);
        greatest = vi16_max(greatest, others[i]);
    }
    vu16 frequency = (vu16)least - (vu16)greatest, high = coder->high[part];
    coder->low[part] = frequency * high + (vu16)least;
    coder->high[part] =
        count_greater(vu16_multiply_high(frequency, high), least, (vi16)coder->low[part]);
    return symbols;
}

DW_INLINE vu16 pop(decoder *coder, unsigned part, const vu8 bounds[DW_SYMBOLS - 1], unsigned half) {
    return pop_at(coder, part, bounds, half, coder->low[part], coder->low[part]);
}

/* Shifts a word into each state that is below 65536. */
DW_INLINE void refill(decoder *coder) {
#if defined(DW_ISA_AVX512)
    __m512i low = (__m512i)*coder->low, high = (__m512i)*coder->high;
    __mmask32 empty = _mm512_testn_epi16_mask(high, high);
    *coder->high = (vu16)_mm512_mask_add_epi16(high, empty, low, (__m512i)vu16_splat(SIGN));
    *coder->low =
        (vu16)_mm512_mask_expand_epi16(low, empty, (__m512i)(vu16_load(coder->at) ^ SIGN));
    coder->at += 2 * __builtin_popcountll(empty);
#else
    vu16 empty[PARTS];
    EACH (part, PARTS)
        empty[part] = (vu16)COMPARED(coder->high[part] == 0);
    state_set refilled = state_set_of(empty, false);
    EACH (part, PARTS) {
        size_t first = size_of_piece(refilled, part, 0);
        vu8 next = shuffle(load_pieces(coder->at, first),
                           shuffles_for(dw_unpack_shuffles, refilled, part));
        vu16 moved = OPAQUE(empty[part] & (coder->low[part] ^ SIGN));
        coder->high[part] |= moved;
        coder->low[part] = OPAQUE(coder->low[part] ^ moved) ^ (vu16)next;
        coder->at += first + size_of_piece(refilled, part, 1);
    }
#endif
}

#if defined(DW_ISA_WASM)
static __attribute__((noinline, unused)) void transpose_bounds(const dw_cdfs *cdfs,
                                                               uint8_t by_context[][8]) {
    for (unsigned context = 0; context < DW_CONTEXTS; context++)
        for (unsigned symbol = 0; symbol < DW_SYMBOLS - 1; symbol++)
            by_context[context][symbol] = cdfs->bounds[symbol][context];
}

/* A browser takes three instructions to look up 16 entries. From a long table it is quicker to load
 * each lane's bounds, and to transpose them. */
DW_INLINE void gather_bounds(const uint8_t by_context[][8], const uint8_t *contexts,
                             vu8 bounds[DW_SYMBOLS - 1]) {
    HIDE(contexts);
    v128_t twos[8], fours[2][4], eights[3][2];
    EACH (i, 8)
        twos[i] = OPAQUE((v128_t)interleave(vu8_load(by_context[contexts[2 * i]]),
                                            vu8_load(by_context[contexts[2 * i + 1]]), false));
    EACH (i, 4) {
        fours[0][i] =
            OPAQUE(wasm_i16x8_shuffle(twos[2 * i], twos[2 * i + 1], 0, 8, 1, 9, 2, 10, 3, 11));
        fours[1][i] =
            OPAQUE(wasm_i16x8_shuffle(twos[2 * i], twos[2 * i + 1], 4, 12, 5, 13, 6, 14, 7, 15));
    }
    EACH (i, 2) {
        eights[0][i] = OPAQUE(wasm_i32x4_shuffle(fours[0][2 * i], fours[0][2 * i + 1], 0, 4, 1, 5));
        eights[1][i] = OPAQUE(wasm_i32x4_shuffle(fours[0][2 * i], fours[0][2 * i + 1], 2, 6, 3, 7));
        eights[2][i] = OPAQUE(wasm_i32x4_shuffle(fours[1][2 * i], fours[1][2 * i + 1], 0, 4, 1, 5));
    }
    EACH (symbol, DW_SYMBOLS - 1) {
        const v128_t *both = eights[symbol / 2];
        bounds[symbol] = (vu8)(symbol % 2 ? wasm_i64x2_shuffle(both[0], both[1], 1, 3)
                                          : wasm_i64x2_shuffle(both[0], both[1], 0, 2));
    }
}
#endif

DW_INLINE void find_bounds(decoder *coder, const dw_cdfs *cdfs, context_range range,
                           const vu8 *contexts, vu8 bounds[DW_SYMBOLS - 1]) {
#if defined(DW_ISA_WASM)
    if (range.count > 32) {
        if (coder->transposed != cdfs) {
            transpose_bounds(cdfs, coder->by_context);
            coder->transposed = cdfs;
        }
        gather_bounds(coder->by_context + range.first, (const uint8_t *)contexts, bounds);
        return;
    }
#endif
    (void)coder;
    EACH (symbol, DW_SYMBOLS - 1)
        bounds[symbol] = bounds_of(cdfs, range, symbol, *contexts);
}

/* A step in two calls, so that a kernel can put other work between them. */
typedef struct half_decoded {
    vu8 bounds[PARTS][DW_SYMBOLS - 1];
    vu16 even[PARTS];
} half_decoded;

DW_INLINE void decode_even(decoder *coder, const dw_cdfs *cdfs, context_range range,
                           const vu8 contexts[PARTS], half_decoded *pending) {
    EACH_PART (part) {
        find_bounds(coder, cdfs, range, &contexts[part], pending->bounds[part]);
        pending->even[part] = pop(coder, part, pending->bounds[part], 0);
    }
    refill(coder);
}

DW_INLINE void decode_odd(decoder *coder, const half_decoded *pending, vu8 symbols[PARTS]) {
    EACH (part, PARTS)
        symbols[part] = narrow(pending->even[part], pop(coder, part, pending->bounds[part], 1));
    refill(coder);
    coder->at = DW_MIN(coder->at, coder->end);
}

/* A table of shared CDFs, ready for looking up. */
typedef struct shared_table {
    large_table choices;
    vu8 bounds[DW_SYMBOLS - 1];
} shared_table;

DW_INLINE void prepare_shared_table(const dw_shared_cdfs *cdfs, shared_table *table) {
    prepare_large_table(cdfs->choices, &table->choices);
    EACH (symbol, DW_SYMBOLS - 1)
        table->bounds[symbol] = load_repeated(cdfs->bounds[symbol]);
}

DW_INLINE void shared_bounds(const shared_table *table, unsigned count, vu8 contexts,
                             vu8 bounds[DW_SYMBOLS - 1]) {
    const vu8 choices = look_up_large(&table->choices, count, contexts);
    EACH (symbol, DW_SYMBOLS - 1)
        bounds[symbol] = shuffle(table->bounds[symbol], choices);
}
