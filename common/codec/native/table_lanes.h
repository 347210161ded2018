/* Looking up a byte for each lane, for kernels. */
#pragma once

#include "common/codec/native/lanes.h"

#if defined(DW_ISA_SCALAR)
/* Not inlined, or compilers take minutes over the kernels. */
static __attribute__((noinline, unused)) vu8 look_up_each(const uint8_t *table, vu8 indexes) {
    uint64_t found[2] = {0};
    EACH (i, LANES)
        found[i / 8] |= (uint64_t)table[indexes[i]] << i % 8 * 8;
    return (vu8)(vu64){found[0], found[1]};
}
#endif

/* In each piece, the bytes that `indexes` name there. An index above 127 gives 0. So do those from
 * 16 on with NEON and WebAssembly; elsewhere they must not occur. */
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

/* Sixteen bytes, in each piece. */
DW_INLINE vu8 load_repeated(const void *from) {
#if defined(DW_ISA_AVX512)
    return (vu8)_mm512_broadcast_i32x4(_mm_loadu_si128(from));
#elif defined(DW_ISA_AVX2)
#if !defined(__clang__)
    /* Or GCC 12 keeps a constant as one piece, and shuffles it each time. */
    const uint8_t(*piece)[DW_PIECE] = from;
    if (__builtin_constant_p((*piece)[0])) {
        vu8 both;
        __asm__("vbroadcasti128 %1, %0" : "=x"(both) : "m"(*piece));
        return both;
    }
#endif
    return (vu8)_mm256_broadcastsi128_si256(_mm_loadu_si128(from));
#else
    return vu8_load(from);
#endif
}

/* table[index] for each lane. `size` is a constant multiple of 16, up to 128, above every index. */
DW_INLINE vu8 look_up(const uint8_t *table, unsigned size, vu8 indexes) {
#if defined(DW_ISA_SCALAR)
    (void)size;
    return look_up_each(table, indexes);
#else
#if defined(DW_ISA_WASM)
    HIDE(table); /* a browser loads a vector sooner than it builds a constant one */
#endif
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

/* A table of 128 bytes that is used often enough to be worth preparing. */
typedef struct large_table {
    vu8 vectors[LANES == 32 ? 8 : 128 / LANES];
} large_table;

/* With AVX2 a piece holds its difference from the one before, and an index sums those up to its
 * own.
 */
DW_INLINE void prepare_large_table(const uint8_t *bytes, large_table *table) {
#if defined(DW_ISA_AVX2)
    EACH (piece, 8)
        table->vectors[piece] = load_repeated(bytes + 16 * piece) ^
                                (piece ? load_repeated(bytes + 16 * piece - 16) : (vu8){0});
#else
    __builtin_memcpy(table, bytes, sizeof *table);
#endif
}

/* `size` is as for `look_up`. */
DW_INLINE vu8 look_up_large(const large_table *table, unsigned size, vu8 indexes) {
#if defined(DW_ISA_AVX2)
    vu8 found = {0};
    EACH (piece, size / 16) {
        found ^= shuffle(table->vectors[piece], indexes);
        indexes = opaque(indexes - 16);
    }
    return found;
#else
    return look_up((const uint8_t *)table, size, indexes);
#endif
}
