/* The entropy coder's steps, for kernels. A step codes one group of symbols, which takes PARTS
 * vectors. A kernel opens the coder into local variables, so that it stays in registers. */
#pragma once

#include "common/codec/native/lanes.h"
#include "common/codec/native/rans.h"

enum { PARTS = DW_GROUP / LANES };

/* The scalar level has too few registers to gain by unrolling these. */
#if DW_VECTOR_BYTES
#define PARTS_UNROLLED UNROLLED
#else
#define PARTS_UNROLLED _Pragma("GCC unroll 1")
#endif
#define EACH_PART(part) PARTS_UNROLLED for (unsigned part = 0; part < PARTS; part++)
#define EACH_PART_BACKWARDS(part) PARTS_UNROLLED for (unsigned part = PARTS; part-- > 0;)

/* A context and a symbol for each lane of a group. */
typedef struct step {
    vu8 contexts[PARTS], symbols[PARTS];
} step;

/* The contexts that a step uses: `count` of them, a constant, from number `first`. */
typedef struct context_range {
    unsigned first, count;
} context_range;

DW_INLINE vu8 roots_of(const dw_odds *odds, context_range range, unsigned symbol, vu8 contexts) {
    return look_up(odds->roots[symbol - 1] + range.first, range.count, contexts);
}

DW_INLINE vu16 squares_of(vu8 roots, unsigned half) {
    return widen(roots, half) * widen(roots, half);
}

DW_INLINE void tally_step(dw_tally *tally, context_range range, const step *group) {
    uint16_t bins[2][DW_GROUP / 2];
    EACH_PART(part)
    for (unsigned half = 0; half < 2; half++)
        vu16_store(bins[half] + part * LANES / 2,
                   widen(group->contexts[part], half) * 8 + widen(group->symbols[part], half));
    uint32_t *counts = (uint32_t *)(tally->counts + range.first);
    for (unsigned i = 0; i < DW_GROUP / 2; i++) {
        counts[bins[0][i]]++;
        counts[bins[1][i]]++;
    }
}

#if !defined(DW_ISA_AVX512)
/* A bit for each word of a comparison's result. */
DW_INLINE unsigned word_bits(vu16 mask) {
#if defined(DW_ISA_AVX2)
    return _pext_u32(_mm256_movemask_epi8((__m256i)mask), 0x55555555);
#elif defined(DW_ISA_NEON)
    return vaddvq_u16((uint16x8_t)(mask & (vu16){1, 2, 4, 8, 16, 32, 64, 128}));
#elif defined(DW_ISA_WASM)
    return wasm_i16x8_bitmask((v128_t)mask);
#else
    uint64_t halves[2];
    vu16_store(halves, mask & (vu16){1, 2, 4, 8, 16, 32, 64, 128});
    return (halves[0] | halves[1]) * 0x0001000100010001U >> 48;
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
    EACH_PART(part) {
        opened.low[part] = vu16_load(saved->low + part * LANES / 2);
        opened.high[part] = vu16_load(saved->high + part * LANES / 2);
    }
    return opened;
}

DW_INLINE void close_decoder(const decoder *opened, dw_rans_decoder *saved) {
    EACH_PART(part) {
        vu16_store(saved->low + part * LANES / 2, opened->low[part]);
        vu16_store(saved->high + part * LANES / 2, opened->high[part]);
    }
    saved->reader->at = opened->at;
}

/* Sets each state to frequency * high + offset, and shifts a word in if that is below 65536. */
DW_INLINE void advance(decoder *coder, unsigned part, vu16 frequency, vu16 offset) {
    vu16 low = frequency * coder->high[part] + offset;
    vu16 high = vu16_multiply_high(frequency, coder->high[part]);
#if defined(DW_ISA_AVX512)
    __mmask32 carry = _mm512_cmplt_epu16_mask((__m512i)low, (__m512i)offset);
    __mmask32 empty = _mm512_cmpeq_epi16_mask((__m512i)high, _mm512_setzero_si512()) & ~carry;
    high = (vu16)_mm512_mask_add_epi16((__m512i)high, carry, (__m512i)high, _mm512_set1_epi16(1));
    coder->high[part] = (vu16)_mm512_mask_mov_epi16((__m512i)high, empty, (__m512i)low);
    coder->low[part] =
        (vu16)_mm512_mask_expand_epi16((__m512i)low, empty, (__m512i)vu16_load(coder->at));
    coder->at += 2 * __builtin_popcount(empty);
#else
    high = high + 1 + (vu16)(low >= offset);
    vu16 empty = (vu16)(high == 0);
    unsigned bits = word_bits(empty);
    vu8 words = load_pieces(coder->at, 2 * __builtin_popcount(bits & 255));
    words = shuffle(words, shuffles_for(dw_unpack_shuffles, bits));
    coder->high[part] = high | (empty & low);
    coder->low[part] = (vu16)pick((flags)empty, words, (vu8)low);
    coder->at += 2 * __builtin_popcount(bits);
#endif
}

/* Symbol 5 has the lowest slots and symbol 0 the highest. Of the slot's distances from the bounds
 * between symbols, modulo 65536, the least is from its symbol's start and the greatest from its
 * end. The distances carry an offset of 32768, since not every processor compares unsigned words.
 */
DW_INLINE vu16 decode_half(decoder *coder, unsigned part, const vu8 *roots, unsigned half) {
    vu16 slot = coder->low[part] ^ 0x8000, bound = {0}, symbols = {0};
    vi16 distances[DW_SYMBOLS] = {(vi16)slot};
    UNROLLED for (unsigned symbol = DW_SYMBOLS - 1; symbol > 0; symbol--) {
        bound += squares_of(roots[symbol], half);
        distances[symbol] = (vi16)(slot - bound);
        symbols -= (vu16)(distances[symbol] > (vi16)slot);
    }
#define FOLD(f, d) f(f(f(d[0], d[1]), f(d[2], d[3])), f(d[4], d[5]))
    vu16 least = (vu16)FOLD(vi16_min, distances), greatest = (vu16)FOLD(vi16_max, distances);
#undef FOLD
    advance(coder, part, least - greatest, least ^ 0x8000);
    return symbols;
}

/* Fills in the symbols. */
DW_INLINE void decode_step(decoder *coder, const dw_odds *odds, context_range range, step *group) {
    vu8 roots[PARTS][DW_SYMBOLS];
    vu16 even[PARTS];
    EACH_PART(part) {
        UNROLLED for (unsigned symbol = 1; symbol < DW_SYMBOLS; symbol++) roots[part][symbol] =
            roots_of(odds, range, symbol, group->contexts[part]);
        even[part] = decode_half(coder, part, roots[part], 0);
    }
    EACH_PART(part)
    group->symbols[part] = narrow(even[part], decode_half(coder, part, roots[part], 1));
    coder->at = DW_MIN(coder->at, coder->end);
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
    EACH_PART(part) {
        opened->even[part] = vu32_load(saved->states[0] + part * LANES / 4);
        opened->odd[part] = vu32_load(saved->states[1] + part * LANES / 4);
    }
    opened->at = writer->end;
    opened->floor = writer->at + DW_RANS_OVERRUN;
    return true;
}

DW_INLINE void close_encoder(const encoder *opened, dw_rans_encoder *saved) {
    EACH_PART(part) {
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
    unsigned count = __builtin_popcount(full);
    coder->at -= 2 * count;
    _mm512_mask_storeu_epi16(coder->at, _bzhi_u32(~0U, count),
                             _mm512_maskz_compress_epi16(full, (__m512i)low));
#else
    unsigned bits = word_bits((vu16)(high >= frequency));
    ptrdiff_t later = 2 * __builtin_popcount(bits >> 8);
    store_pieces(coder->at - 16 - later, later,
                 shuffle((vu8)low, shuffles_for(dw_pack_shuffles, bits)));
    coder->at -= 2 * __builtin_popcount(bits);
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

/* The estimated quotient is right or one too small, so how a processor rounds does not matter. */
DW_INLINE vu32 push(vu32 state, vu32 start, vu32 frequency) {
    vf32 scale = twice_reciprocal(__builtin_convertvector((vi32)frequency, vf32));
    state = DW_SELECT((vi32)frequency > (vi32)(state >> 16), state, state >> 16);
    vf32 halved = __builtin_convertvector((vi32)(state >> 1), vf32);
    vu32 quotient = (vu32) __builtin_convertvector(halved * scale, vi32);
    vu32 rest = state - quotient * frequency;
    vu32 correction = ~(vu32)((vi32)frequency > (vi32)rest) & (65536 - frequency);
    return (quotient << 16) + start + rest + correction;
}

DW_INLINE void encode_half(encoder *coder, unsigned part, vu16 start, vu16 frequency) {
    spill(coder, part, frequency);
    coder->even[part] = push(coder->even[part], (vu32)start & 0xffff, (vu32)frequency & 0xffff);
    coder->odd[part] = push(coder->odd[part], (vu32)start >> 16, (vu32)frequency >> 16);
}

/* The slots of each lane's symbol, by half. */
typedef struct intervals {
    vu16 start[2], frequency[2];
} intervals;

DW_INLINE intervals intervals_of(const dw_odds *odds, context_range range, vu8 contexts,
                                 vu8 symbols) {
    intervals found = {0};
    vu8 own = {0};
    UNROLLED for (unsigned symbol = 1; symbol < DW_SYMBOLS; symbol++) {
        vu8 roots = roots_of(odds, range, symbol, contexts);
        vu8 lower = only_where(not_below(vu8_splat(symbol - 1), symbols), roots);
        own |= only_where(equal_to(symbols, symbol), roots);
        UNROLLED for (unsigned half = 0; half < 2; half++) found.start[half] +=
            squares_of(lower, half);
    }
    UNROLLED for (unsigned half = 0; half < 2; half++) found.frequency[half] =
        squares_of(own, half) - (found.start[half] & (vu16)(widen(own, half) == 0));
    return found;
}

DW_INLINE void encode_step(encoder *coder, const dw_odds *odds, context_range range,
                           const step *group) {
    intervals found[PARTS];
    EACH_PART_BACKWARDS(part) {
        found[part] = intervals_of(odds, range, group->contexts[part], group->symbols[part]);
        encode_half(coder, part, found[part].start[1], found[part].frequency[1]);
    }
    EACH_PART_BACKWARDS(part)
    encode_half(coder, part, found[part].start[0], found[part].frequency[0]);
    coder->at = DW_MAX(coder->at, coder->floor);
}
