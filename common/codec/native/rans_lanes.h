/* The entropy coder's steps, for kernels. A step codes one group of symbols, which takes PARTS
 * vectors. A kernel opens the coder into local variables, so that it stays in registers. */
#pragma once

#include "common/codec/native/lanes.h"
#include "common/codec/native/rans.h"

enum { PARTS = DW_GROUP / LANES };

#if LANES > 16
#define EACH_PART(part) EACH (part, PARTS)
#define EACH_PART_BACKWARDS(part) EACH_BACKWARDS (part, PARTS)
#else /* with four parts, unrolling only spills registers */
#define EACH_PART(part) _Pragma("GCC unroll 1") for (unsigned part = 0; part < PARTS; part++)
#define EACH_PART_BACKWARDS(part) _Pragma("GCC unroll 1") for (unsigned part = PARTS; part-- > 0;)
#endif

/* A context and a symbol for each lane of a group. */
typedef struct step {
    vu8 contexts[PARTS], symbols[PARTS];
} step;

/* The contexts that a step uses: `count` of them, a constant, from number `first`. */
typedef struct context_range {
    unsigned first, count;
} context_range;

/* The root of where a symbol below 5 starts. */
DW_INLINE vu8 roots_of(const dw_odds *odds, context_range range, unsigned symbol, vu8 contexts) {
    return look_up(odds->roots[symbol] + range.first, range.count, contexts);
}

DW_INLINE vu16 squares_of(vu8 roots, unsigned half) {
    return widen(roots, half) * widen(roots, half);
}

DW_INLINE void tally_step(dw_tally *tally, context_range range, const step *group) {
    uint16_t bins[DW_GROUP];
    EACH_PART (part)
        for (unsigned half = 0; half < 2; half++)
            vu16_store(bins + (2 * part + half) * LANES / 2,
                       widen(group->contexts[part], half) * 8 + widen(group->symbols[part], half));
    for (unsigned i = 0; i < DW_GROUP; i += DW_TALLY_WAYS)
        EACH (way, DW_TALLY_WAYS)
            ((uint32_t *)(tally->ways[way] + range.first))[bins[i + way]]++;
}

#if !defined(DW_ISA_AVX512)
/* A bit for each word of a comparison's result, and how many are set. */
typedef struct word_set {
    unsigned bits, count;
} word_set;

DW_INLINE word_set word_set_of(vu16 mask) {
#if defined(DW_ISA_AVX2)
    __m128i second = _mm256_extracti128_si256((__m256i)mask, 1);
    unsigned bits =
        _mm_movemask_epi8(_mm_packs_epi16(_mm256_castsi256_si128((__m256i)mask), second));
    return (word_set){bits, __builtin_popcount(bits)};
#elif defined(DW_ISA_WASM)
    unsigned bits = wasm_i16x8_bitmask((v128_t)mask);
    return (word_set){bits, __builtin_popcount(bits)};
#else
    /* Counting bits is slow here, so one sum gives both. */
    mask &= (vu16){1, 2, 4, 8, 16, 32, 64, 128} + 256;
#if defined(DW_ISA_NEON)
    unsigned sum = vaddvq_u16((uint16x8_t)mask);
#else
    uint64_t halves[2];
    vu16_store(halves, mask);
    unsigned sum = (halves[0] + halves[1]) * 0x0001000100010001U >> 48;
#endif
    return (word_set){sum & 255, sum >> 8};
#endif
}

/* The shuffle for each eight words. */
DW_INLINE vu8 shuffles_for(const uint16_t table[256][8], unsigned bits) {
    const uint8_t *first = (const uint8_t *)table[bits & 255];
    return load_pieces(first, (const uint8_t *)table[bits >> 8] - first);
}
#endif

/* ---- Decoding: a state is two words, so that one vector holds twice as many. ---- */

typedef struct decoder {
    vu16 low[PARTS], high[PARTS];
    const uint8_t *at, *end;
} decoder;

DW_INLINE decoder open_decoder(const dw_rans_decoder *saved) {
    decoder opened = {.at = saved->reader->at, .end = saved->reader->end};
    EACH_PART (part) {
        opened.low[part] = vu16_load(saved->low + part * LANES / 2);
        opened.high[part] = vu16_load(saved->high + part * LANES / 2);
    }
    return opened;
}

DW_INLINE void close_decoder(const decoder *opened, dw_rans_decoder *saved) {
    EACH_PART (part) {
        vu16_store(saved->low + part * LANES / 2, opened->low[part]);
        vu16_store(saved->high + part * LANES / 2, opened->high[part]);
    }
    saved->reader->at = opened->at;
}

/* Sets each state to frequency * high + offset, and shifts a word in if that is below 65536. */
DW_INLINE void advance(decoder *coder, unsigned part, vu16 frequency, vu16 offset) {
    vu16 product = frequency * coder->high[part], low = product + offset;
    vu16 high = vu16_multiply_high(frequency, coder->high[part]);
#if defined(DW_ISA_AVX512)
    __mmask32 carry = _mm512_cmplt_epu16_mask((__m512i)low, (__m512i)offset);
    __m512i top =
        _mm512_or_si512(_mm512_subs_epu16((__m512i)product, (__m512i)~offset), (__m512i)high);
    __mmask32 empty = _mm512_testn_epi16_mask(top, top);
    high = (vu16)_mm512_mask_add_epi16((__m512i)high, carry, (__m512i)high, _mm512_set1_epi16(1));
    coder->high[part] = (vu16)_mm512_mask_mov_epi16((__m512i)high, empty, (__m512i)low);
    coder->low[part] =
        (vu16)_mm512_mask_expand_epi16((__m512i)low, empty, (__m512i)vu16_load(coder->at));
    coder->at += 2 * __builtin_popcountll(empty);
#else
    high = high + 1 + (vu16)(low >= offset);
    vu16 empty = (vu16)(high == 0);
    word_set refilled = word_set_of(empty);
    vu8 next = load_pieces(coder->at, 2 * __builtin_popcount(refilled.bits & 255));
    next = shuffle(next, shuffles_for(dw_unpack_shuffles, refilled.bits));
    coder->high[part] = high | (empty & low);
    coder->low[part] = (vu16)pick((flags)empty, next, (vu8)low);
    coder->at += 2 * (size_t)refilled.count;
#endif
}

DW_INLINE vu16 count_greater(vu16 count, vi16 a, vi16 b) {
#if defined(DW_ISA_AVX512)
    return (vu16)_mm512_mask_add_epi16((__m512i)count,
                                       _mm512_cmpgt_epi16_mask((__m512i)a, (__m512i)b),
                                       (__m512i)count, _mm512_set1_epi16(1));
#else
    return count - (vu16)(a > b);
#endif
}

/* Of the slot's distances from the bounds between symbols, modulo 65536, the least is from its
 * symbol's start and the greatest from its end. The distances carry an offset of 32768, since not
 * every processor compares unsigned words. */
DW_INLINE vu16 decode_half(decoder *coder, unsigned part, const vu8 *roots, unsigned half) {
    vu16 slot = coder->low[part] ^ 0x8000, symbols = {0};
    vi16 distances[DW_SYMBOLS] = {[DW_SYMBOLS - 1] = (vi16)slot};
    EACH (symbol, DW_SYMBOLS - 1) {
        distances[symbol] = (vi16)(slot - squares_of(roots[symbol], half));
        symbols = count_greater(symbols, distances[symbol], (vi16)slot);
    }
#define FOLD(f, d) f(f(f(d[0], d[1]), f(d[2], d[3])), f(d[4], d[5]))
    vu16 least = (vu16)FOLD(vi16_min, distances), greatest = (vu16)FOLD(vi16_max, distances);
#undef FOLD
    advance(coder, part, least - greatest, least ^ 0x8000);
    return symbols;
}

/* A step in two calls, so that a kernel can put other work between them. */
typedef struct half_decoded {
    vu8 roots[PARTS][DW_SYMBOLS - 1];
    vu16 even[PARTS];
} half_decoded;

DW_INLINE void decode_even(decoder *coder, const dw_odds *odds, context_range range,
                           const vu8 *contexts, half_decoded *pending) {
    EACH_PART (part) {
        EACH (symbol, DW_SYMBOLS - 1)
            pending->roots[part][symbol] = roots_of(odds, range, symbol, contexts[part]);
        pending->even[part] = decode_half(coder, part, pending->roots[part], 0);
    }
}

DW_INLINE void decode_odd(decoder *coder, const half_decoded *pending, vu8 *symbols) {
    EACH_PART (part)
        symbols[part] =
            narrow(pending->even[part], decode_half(coder, part, pending->roots[part], 1));
    coder->at = DW_MIN(coder->at, coder->end);
}

/* Fills in the symbols. */
DW_INLINE void decode_step(decoder *coder, const dw_odds *odds, context_range range, step *group) {
    half_decoded pending;
    decode_even(coder, odds, range, group->contexts, &pending);
    decode_odd(coder, &pending, group->symbols);
}

/* ---- Encoding: a state is 32 bits, to be divided as a float. ---- */

typedef struct encoder {
    vu32 even[PARTS], odd[PARTS];
    uint8_t *at, *floor;
} encoder;

/* False if the writer has no room. */
DW_INLINE bool open_encoder(dw_rans_encoder *saved, encoder *opened) {
    dw_byte_writer *writer = saved->writer;
    writer->full |= writer->end - writer->at <= DW_RANS_OVERRUN;
    if (writer->full)
        return false;
    EACH_PART (part) {
        opened->even[part] = vu32_load(saved->states[0] + part * LANES / 4);
        opened->odd[part] = vu32_load(saved->states[1] + part * LANES / 4);
    }
    opened->at = writer->end;
    opened->floor = writer->at + DW_RANS_OVERRUN;
    return true;
}

DW_INLINE void close_encoder(const encoder *opened, dw_rans_encoder *saved) {
    EACH_PART (part) {
        vu32_store(saved->states[0] + part * LANES / 4, opened->even[part]);
        vu32_store(saved->states[1] + part * LANES / 4, opened->odd[part]);
    }
    saved->writer->end = opened->at;
    saved->writer->full |= opened->at == opened->floor;
}

/* Writes the low word of each state whose high word has reached its frequency. */
DW_INLINE void spill(encoder *coder, unsigned part, vu16 frequency) {
    vu32 even = coder->even[part], odd = coder->odd[part];
    vu16 low = (vu16)((even & 0xffff) | odd << 16), high = (vu16)(even >> 16 | (odd & 0xffff0000U));
#if defined(DW_ISA_AVX512)
    __mmask32 full = _mm512_cmpge_epu16_mask((__m512i)high, (__m512i)frequency);
    size_t size = 2 * (size_t)__builtin_popcount(full);
    store_before(coder->at, _mm512_maskz_compress_epi16(full, (__m512i)low), size);
    coder->at -= size;
#else
    word_set full = word_set_of((vu16)(high >= frequency));
    ptrdiff_t later = 2 * __builtin_popcount(full.bits >> 8);
    store_pieces(coder->at - 16 - later, later,
                 shuffle((vu8)low, shuffles_for(dw_pack_shuffles, full.bits)));
    coder->at -= 2 * (size_t)full.count;
#endif
}

/* A little under 2 / divisor: by less than one part in 2^18. */
DW_INLINE vf32 twice_reciprocal(vf32 divisor) {
    const float almost_two = 2 - 0x1p-18F;
#if defined(DW_ISA_NEON)
    float32x4_t estimate = vrecpeq_f32((float32x4_t)divisor);
    estimate *= vrecpsq_f32((float32x4_t)divisor, estimate);
    return (vf32)(estimate * almost_two * vrecpsq_f32((float32x4_t)divisor, estimate));
#else
    return almost_two / divisor;
#endif
}

/* All ones where a < b, for numbers below 2^31. A comparison would go through a mask register,
 * which takes longer. */
DW_INLINE vu32 is_less(vu32 a, vu32 b) {
#if defined(DW_ISA_AVX512)
    return (vu32)_mm512_srai_epi32((__m512i)(a - b), 31);
#else
    return (vu32)((vi32)a < (vi32)b);
#endif
}

/* The estimated quotient is right or one too small, so how a processor rounds does not matter. */
DW_INLINE vu32 push(vu32 state, vu32 start, vu32 frequency) {
    vf32 scale = twice_reciprocal(__builtin_convertvector((vi32)frequency, vf32));
    vu32 fits = is_less(state >> 16, frequency);
#if defined(DW_ISA_AVX512)
    state = DW_SELECT(fits, state, state >> 16);
#else
    state = (vu32)pick((flags)fits, (vu8)state, (vu8)(state >> 16));
#endif
    vf32 halved = __builtin_convertvector((vi32)(state >> 1), vf32);
    vu32 quotient = (vu32) __builtin_convertvector(halved * scale, vi32);
    vu32 others = 65536 - frequency, pushed = state + quotient * others;
    vu32 exact = is_less(pushed - (quotient << 16), frequency);
    return pushed + start + (~exact & others);
}

DW_INLINE void encode_half(encoder *coder, unsigned part, vu16 start, vu16 frequency) {
    spill(coder, part, frequency);
    coder->even[part] = push(coder->even[part], (vu32)start & 0xffff, (vu32)frequency & 0xffff);
    coder->odd[part] = push(coder->odd[part], (vu32)start >> 16, (vu32)frequency >> 16);
}

/* The roots of where each lane's symbol starts and ends. The square of 0 also stands for 65536. */
typedef struct intervals {
    vu8 start[PARTS], end[PARTS];
} intervals;

DW_INLINE intervals intervals_of(const dw_odds *odds, context_range range, const step *group) {
    intervals found;
    EACH_PART (part) {
        vu8 start = {0}, end = {0};
        EACH (symbol, DW_SYMBOLS - 1) {
            vu8 roots = roots_of(odds, range, symbol, group->contexts[part]);
            start = pick(equal_to(group->symbols[part], symbol), roots, start);
            end = pick(equal_to(group->symbols[part], symbol + 1), roots, end);
        }
        found.start[part] = start;
        found.end[part] = end;
    }
    return found;
}

/* A step is the odd half, and then the even one. */
DW_INLINE void encode_lanes(encoder *coder, const intervals *found, unsigned half) {
    EACH_PART_BACKWARDS (part) {
        vu16 start = squares_of(found->start[part], half);
        encode_half(coder, part, start, squares_of(found->end[part], half) - start);
    }
    if (half == 0)
        coder->at = DW_MAX(coder->at, coder->floor);
}

DW_INLINE void encode_step(encoder *coder, const dw_odds *odds, context_range range,
                           const step *group) {
    intervals found = intervals_of(odds, range, group);
    encode_lanes(coder, &found, 1);
    encode_lanes(coder, &found, 0);
}
