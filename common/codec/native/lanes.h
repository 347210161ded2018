/* Operations on byte lanes for this folder's kernels. Each kernel is written once: at the scalar
 * level its vectors are the compiler's generic ones, and what they lack is a plain loop. */
#pragma once

#define DW_GENERIC_VECTORS
#include "common/codec/native/sheet.h"
#include "common/simd/vector.h"

/* Loops over a constant count, unrolled so that arrays of vectors can live in registers. */
#if defined(__clang__)
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif
#define EACH(i, count) UNROLLED for (unsigned i = 0; i < (count); i++)
#define EACH_BACKWARDS(i, count) UNROLLED for (unsigned i = (count); i-- > 0;)

#define LANES DW_VECTOR_BYTES

/* The vectors in a group. */
enum { PARTS = DW_GROUP / LANES };

/* For a loop with much in it: with four parts, unrolling only spills registers. */
#if LANES > 16
#define EACH_PART(part) EACH (part, PARTS)
#else
#define EACH_PART(part) _Pragma("GCC unroll 1") for (unsigned part = 0; part < PARTS; part++)
#endif

/* Hides how a vector was made, so that the compiler does not rewrite the code around it. */
DW_INLINE vu8 opaque(vu8 bytes) {
#if defined(__x86_64__)
    __asm__("" : "+v"(bytes));
#elif defined(__aarch64__)
    __asm__("" : "+w"(bytes));
#elif defined(__wasm__)
    __asm__("" : "+r"(bytes));
#endif
    return bytes;
}

#define OPAQUE(vector) ((__typeof__(vector))opaque((vu8)(vector)))

/* The same for an integer or pointer variable. */
#define HIDE(variable) __asm__("" : "+r"(variable))

/* A flag for each byte lane. Combine flags with &, | and ~. */
#if defined(DW_ISA_AVX512)
typedef __mmask64 flags;

DW_INLINE flags equal(vu8 a, vu8 b) {
    return _mm512_cmpeq_epi8_mask((__m512i)a, (__m512i)b);
}
DW_INLINE flags not_below(vu8 a, vu8 b) {
    return _mm512_cmpge_epu8_mask((__m512i)a, (__m512i)b);
}
DW_INLINE vu8 pick(flags which, vu8 yes, vu8 no) {
    return (vu8)_mm512_mask_blend_epi8(which, (__m512i)no, (__m512i)yes);
}
DW_INLINE vu8 add_where(flags which, vu8 sum, int8_t amount) {
    return (vu8)_mm512_mask_add_epi8((__m512i)sum, which, (__m512i)sum, _mm512_set1_epi8(amount));
}
DW_INLINE vu8 only_where(flags which, vu8 bytes) {
    return (vu8)_mm512_maskz_mov_epi8(which, (__m512i)bytes);
}
DW_INLINE uint64_t flag_bits(flags which) {
    return which;
}

#else
typedef vu8 flags;

/* Clang rewrites arithmetic on a comparison as selections, which a browser is slow to make. */
#if defined(DW_ISA_WASM)
#define COMPARED(comparison) OPAQUE(comparison)
#else
#define COMPARED(comparison) (comparison)
#endif

DW_INLINE flags equal(vu8 a, vu8 b) {
    return (flags)COMPARED(a == b);
}
DW_INLINE flags not_below(vu8 a, vu8 b) {
    return (flags)COMPARED(a >= b);
}
DW_INLINE vu8 pick(flags which, vu8 yes, vu8 no) {
#if defined(DW_ISA_AVX2) && !defined(__clang__)
    /* For the intrinsic, GCC 12 often compares the flags with 0 first. */
    __asm__("vpblendvb %3, %2, %1, %0" : "=x"(no) : "x"(no), "xm"(yes), "x"(which));
    return no;
#elif defined(DW_ISA_AVX2)
    return (vu8)_mm256_blendv_epi8((__m256i)no, (__m256i)yes, (__m256i)which);
#elif defined(DW_ISA_NEON)
    return (vu8)vbslq_u8((uint8x16_t)which, (uint8x16_t)yes, (uint8x16_t)no);
#else
    return DW_SELECT(which, yes, no);
#endif
}
DW_INLINE vu8 add_where(flags which, vu8 sum, int8_t amount) {
    return amount == 1 ? sum - which : amount == -1 ? sum + which : sum + (which & (uint8_t)amount);
}
DW_INLINE vu8 only_where(flags which, vu8 bytes) {
    return which & bytes;
}
DW_INLINE uint64_t flag_bits(flags which) {
    return vu8_top_bits(which);
}

#endif

DW_INLINE flags equal_to(vu8 bytes, uint8_t value) {
    return equal(bytes, vu8_splat(value));
}

DW_INLINE bool any_flag(flags which) {
#if defined(DW_ISA_NEON)
    return vmaxvq_u32((uint32x4_t)which) != 0;
#else
    return flag_bits(which) != 0;
#endif
}

#if defined(DW_ISA_NEON)
/* Gives each flag its own bit of eight, and adds neighbours. Two more such sums fill the bytes. */
DW_INLINE uint8x16_t sum_flag_pairs(vu8 first, vu8 second) {
    const vu8 weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    return vpaddq_u8((uint8x16_t)(first & weights), (uint8x16_t)(second & weights));
}
#endif

/* A bit for each lane of a group. */
DW_INLINE uint64_t group_bits(const flags which[PARTS]) {
#if defined(DW_ISA_NEON)
    uint8x16_t sums =
        vpaddq_u8(sum_flag_pairs(which[0], which[1]), sum_flag_pairs(which[2], which[3]));
    return ((vu64)vpaddq_u8(sums, sums))[0];
#else
    uint64_t bits = 0;
    EACH (part, PARTS)
        bits |= flag_bits(which[part]) << part * LANES;
    return bits;
#endif
}

#if LANES == 16
DW_INLINE vu8 low_bytes(vu16 first, vu16 second) {
    return __builtin_shufflevector((vu8)first, (vu8)second, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20,
                                   22, 24, 26, 28, 30);
}
#endif

#if !defined(DW_ISA_AVX512)
/* The results of comparing two vectors of words, as flags: in each 16 lanes, eight from each. */
DW_INLINE flags packed_flags(const vu16 results[2]) {
#if defined(DW_ISA_AVX2)
    return (flags)_mm256_packs_epi16((__m256i)results[0], (__m256i)results[1]);
#elif defined(DW_ISA_WASM)
    return (flags)wasm_i8x16_narrow_i16x8((v128_t)results[0], (v128_t)results[1]);
#else
    return low_bytes(results[0], results[1]);
#endif
}
#endif

/* 255 where a byte is negative, and 0 elsewhere. */
DW_INLINE vu8 signs_of(vu8 bytes) {
#if defined(DW_ISA_WASM) /* or it becomes a shift, which x86 lacks for bytes */
    return (vu8)COMPARED((vi8)bytes < OPAQUE((vi8){0}));
#else
    return (vu8)((vi8)bytes < 0);
#endif
}

/* The absolute values of signed bytes. */
DW_INLINE vu8 magnitudes(vu8 bytes) {
#if defined(DW_ISA_AVX512)
    return (vu8)_mm512_abs_epi8((__m512i)bytes);
#elif defined(DW_ISA_AVX2)
    return (vu8)_mm256_abs_epi8((__m256i)bytes);
#elif defined(DW_ISA_NEON)
    return (vu8)vabsq_s8((int8x16_t)bytes);
#elif defined(DW_ISA_WASM)
    return (vu8)wasm_i8x16_abs((v128_t)bytes);
#else
    return vu8_min(bytes, -bytes);
#endif
}

#if defined(DW_ISA_SCALAR)
/* Not inlined, or compilers take minutes over the kernels. */
static __attribute__((noinline, unused)) vu8 look_up_each(const uint8_t *table, vu8 indexes) {
    uint64_t found[2] = {0};
    EACH (i, LANES)
        found[i / 8] |= (uint64_t)table[indexes[i]] << i % 8 * 8;
    return (vu8)(vu64){found[0], found[1]};
}
#endif

/* In each 16 lanes, the bytes that `indexes` name there. An index is below 16, or above 127 for 0.
 */
DW_INLINE vu8 shuffle(vu8 bytes, vu8 indexes) {
#if defined(DW_ISA_AVX512)
    return (vu8)_mm512_shuffle_epi8((__m512i)bytes, (__m512i)indexes);
#elif defined(DW_ISA_AVX2)
    return (vu8)_mm256_shuffle_epi8((__m256i)bytes, (__m256i)indexes);
#elif defined(DW_ISA_NEON)
    return (vu8)vqtbl1q_u8((uint8x16_t)bytes, (uint8x16_t)indexes);
#elif defined(DW_ISA_WASM)
    return (vu8)wasm_i8x16_swizzle((v128_t)bytes, (v128_t)indexes);
#else
    uint8_t table[LANES];
    vu8_store(table, bytes);
    return look_up_each(table, indexes & 15) & ~signs_of(indexes);
#endif
}

/* Alternates the bytes of `a` and `b` from one half of each 16 lanes. */
DW_INLINE vu8 interleave(vu8 a, vu8 b, bool second_half) {
#if defined(DW_ISA_AVX512)
    return second_half ? (vu8)_mm512_unpackhi_epi8((__m512i)a, (__m512i)b)
                       : (vu8)_mm512_unpacklo_epi8((__m512i)a, (__m512i)b);
#elif defined(DW_ISA_AVX2)
    return second_half ? (vu8)_mm256_unpackhi_epi8((__m256i)a, (__m256i)b)
                       : (vu8)_mm256_unpacklo_epi8((__m256i)a, (__m256i)b);
#else
#define ALTERNATE(i) i, i + 16, i + 1, i + 17, i + 2, i + 18, i + 3, i + 19
    return second_half ? __builtin_shufflevector(a, b, ALTERNATE(8), ALTERNATE(12))
                       : __builtin_shufflevector(a, b, ALTERNATE(0), ALTERNATE(4));
#undef ALTERNATE
#endif
}

/* Sixteen bytes, in each 16 lanes. */
DW_INLINE vu8 load_repeated(const void *from) {
#if defined(DW_ISA_AVX512)
    return (vu8)_mm512_broadcast_i32x4(_mm_loadu_si128(from));
#elif defined(DW_ISA_AVX2)
    return (vu8)_mm256_broadcastsi128_si256(_mm_loadu_si128(from));
#else
    return vu8_load(from);
#endif
}

/* Sixteen bytes from `from` for the first 16 lanes, and from `step` bytes on for each 16 after. */
DW_INLINE vu8 load_pieces(const uint8_t *from, ptrdiff_t step) {
#if defined(DW_ISA_AVX512)
    __m512i pieces = _mm512_castsi128_si512(_mm_loadu_si128((const void *)from));
    pieces = _mm512_inserti32x4(pieces, _mm_loadu_si128((const void *)(from + step)), 1);
    pieces = _mm512_inserti32x4(pieces, _mm_loadu_si128((const void *)(from + 2 * step)), 2);
    return (vu8)_mm512_inserti32x4(pieces, _mm_loadu_si128((const void *)(from + 3 * step)), 3);
#elif defined(DW_ISA_AVX2)
    return (vu8)_mm256_loadu2_m128i((const void *)(from + step), (const void *)from);
#else
    (void)step;
    return vu8_load(from);
#endif
}

/* The reverse. Where pieces overlap, the earlier one wins. */
DW_INLINE void store_pieces(uint8_t *to, ptrdiff_t step, vu8 pieces) {
#if defined(DW_ISA_AVX512)
    _mm_storeu_si128((void *)(to + 3 * step), _mm512_extracti32x4_epi32((__m512i)pieces, 3));
    _mm_storeu_si128((void *)(to + 2 * step), _mm512_extracti32x4_epi32((__m512i)pieces, 2));
    _mm_storeu_si128((void *)(to + step), _mm512_extracti32x4_epi32((__m512i)pieces, 1));
    _mm_storeu_si128((void *)to, _mm512_castsi512_si128((__m512i)pieces));
#elif defined(DW_ISA_AVX2)
    _mm_storeu_si128((void *)(to + step), _mm256_extracti128_si256((__m256i)pieces, 1));
    _mm_storeu_si128((void *)to, _mm256_castsi256_si128((__m256i)pieces));
#else
    (void)step;
    vu8_store(to, pieces);
#endif
}

/* table[index] for each lane. `size` is a constant multiple of 16, up to 128, above every index. */
DW_INLINE vu8 look_up(const uint8_t *table, unsigned size, vu8 indexes) {
#if defined(DW_ISA_SCALAR)
    (void)size;
    return look_up_each(table, indexes);
#else
    if (size == 16)
        return shuffle(load_repeated(table), indexes);
#if defined(DW_ISA_AVX512)
    __m512i first = (__m512i)vu8_load(table);
    if (size == 64)
        return (vu8)_mm512_permutexvar_epi8((__m512i)indexes, first);
    return (vu8)_mm512_permutex2var_epi8(first, (__m512i)indexes, (__m512i)vu8_load(table + 64));
#elif defined(DW_ISA_NEON)
    uint8x16_t found = vqtbl4q_u8(vld1q_u8_x4(table), (uint8x16_t)indexes);
    if (size > 64)
        found = vqtbx4q_u8(found, vld1q_u8_x4(table + 64), (uint8x16_t)(indexes - 64));
    return (vu8)found;
#else
    vu8 found = {0};
    EACH (piece, size / 16) {
        vu8 within = indexes - (uint8_t)(16 * piece);
#if defined(DW_ISA_AVX2) /* only an index above 127 gives 0 */
        within = vu8_add_saturate(within, vu8_splat(128 - 16));
#endif
        found = opaque(found | shuffle(load_repeated(table + 16 * piece), within));
    }
    return found;
#endif
#endif
}

#if defined(DW_ISA_AVX512)
/* Stores the first `count` bytes so that they end at `end`, and rubbish before them. A masked store
 * would be many times slower whenever the vector reached a page that has not been touched. */
DW_INLINE void store_before(uint8_t *end, __m512i bytes, size_t count) {
    vu8 rotation = vu8_lane_numbers() + (uint8_t)count;
    vu8_store(end - LANES, (vu8)_mm512_permutexvar_epi8((__m512i)rotation, bytes));
}
#endif

/* Byte lanes widen in two halves, which costs no shuffle: half 0 is the even lanes. */
DW_INLINE vu16 widen(vu8 bytes, unsigned half) {
    return half ? (vu16)bytes >> 8 : (vu16)bytes & 255;
}

/* The reverse, for words below 256. */
DW_INLINE vu8 narrow(vu16 even, vu16 odd) {
    return (vu8)(even | odd << 8);
}

/* A 16-bit number in each byte lane. */
typedef struct pairs {
    vu8 low, high;
} pairs;

DW_INLINE pairs pick_pairs(flags which, pairs yes, pairs no) {
    return (pairs){pick(which, yes.low, no.low), pick(which, yes.high, no.high)};
}

DW_INLINE flags equal_pairs(pairs a, pairs b) {
    return equal(a.low, b.low) & equal(a.high, b.high);
}

DW_INLINE pairs add_pairs(pairs a, pairs b) {
    vu8 low = a.low + b.low;
    return (pairs){low, add_where(~not_below(low, a.low), a.high + b.high, 1)};
}

DW_INLINE pairs subtract_pairs(pairs a, pairs b) {
    return (pairs){a.low - b.low, a.high - add_where(~not_below(a.low, b.low), b.high, 1)};
}

/* A word for each byte lane. */
typedef struct words {
    vu16 half[2];
} words;

/* Samples of one or two bytes from a sheet. */
DW_INLINE words words_at(const uint8_t *at, unsigned bytes) {
    vu16 low = vu16_load(at), high = bytes == 2 ? vu16_load(at + DW_SHEET_LANES) : (vu16){0};
    return (words){{(low & 255) | high << 8, low >> 8 | (high & 0xff00)}};
}

DW_INLINE pairs pairs_of(words numbers) {
    vu16 even = numbers.half[0], odd = numbers.half[1];
    return (pairs){(vu8)((even & 255) | odd << 8), (vu8)(even >> 8 | (odd & 0xff00))};
}
