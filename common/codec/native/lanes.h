/* Operations on byte lanes for this folder's kernels. Each kernel is written once: at the scalar
 * level its vectors are the compiler's generic ones, and what they lack is a plain loop. */
#pragma once

#include "common/codec/native/skewed.h"
#include "common/simd/pieces.h"

/* With a sanitizer's checks in them, Clang takes minutes over functions as long as ours become. */
#if defined(__clang__)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#undef DW_INLINE
#define DW_INLINE static inline __attribute__((unused))
#pragma clang diagnostic ignored "-Wpass-failed" /* a count that is no longer constant */
#endif
#endif

/* Loops over a constant count, unrolled so that arrays of vectors can live in registers. */
#if defined(__clang__)
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif
#define ROLLED _Pragma("GCC unroll 1")
#define EACH(i, count) UNROLLED for (unsigned i = 0; i < (count); i++)
#define EACH_BACKWARDS(i, count) UNROLLED for (unsigned i = (count); i-- > 0;)

#define LANES DW_VECTOR_BYTES

/* The vectors in a group. */
enum { PARTS = DW_GROUP / LANES };

/* For a loop with much in it: with four parts, unrolling only spills registers. */
#if LANES > 16
#define EACH_PART(part) EACH (part, PARTS)
#else
#define EACH_PART(part) ROLLED for (unsigned part = 0; part < PARTS; part++)
#endif

/* Hides how a vector was made, so that the compiler does not rewrite the code around it. */
#if defined(__x86_64__)
#define IN_VECTOR_REGISTER(variable) __asm__("" : "+v"(variable))
#elif defined(__aarch64__)
#define IN_VECTOR_REGISTER(variable) __asm__("" : "+w"(variable))
#elif defined(__wasm__)
/* In order too, or Clang keeps many terms waiting. */
#define IN_VECTOR_REGISTER(variable) __asm__ volatile("" : "+r"(variable))
#else
#define IN_VECTOR_REGISTER(variable) (void)(variable)
#endif

/* It keeps the type: for a cast, GCC would copy the register. */
#define OPAQUE(vector)                                                                             \
    ({                                                                                             \
        __typeof__((vector) + 0) hidden = (vector);                                                \
        IN_VECTOR_REGISTER(hidden);                                                                \
        hidden;                                                                                    \
    })

DW_INLINE vu8 opaque(vu8 bytes) {
    IN_VECTOR_REGISTER(bytes);
    return bytes;
}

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

DW_INLINE pairs flipped(pairs numbers, vu8 flip) {
    return (pairs){numbers.low ^ flip, numbers.high ^ flip};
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
