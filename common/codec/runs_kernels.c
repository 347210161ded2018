#include "common/codec/runs_kernels.h"

#include "common/simd/rgb.h"

/* Calls `function` with the element size as a constant first argument. */
#define BY_SIZE(size, function, ...)                                                               \
    ((size) == 1   ? function(1, __VA_ARGS__)                                                      \
     : (size) == 2 ? function(2, __VA_ARGS__)                                                      \
                   : function(4, __VA_ARGS__))

DW_INLINE uint32_t element_at(unsigned size, const uint8_t *elements, size_t index) {
    uint32_t value = 0;
    __builtin_memcpy(&value, elements + index * size, size);
    return value;
}

#if defined(DW_ISA_AVX512) || defined(DW_ISA_AVX2) || defined(DW_ISA_NEON)

/* As many elements as a vector has bytes. */
#define BLOCK DW_VECTOR_BYTES

DW_INLINE void shuffle_group(unsigned size, const uint8_t *from, const uint8_t order[16],
                             uint8_t *to) {
#if defined(DW_ISA_NEON)
    uint8x16_t moved = vqtbl1q_u8(vld1q_u8(from), vld1q_u8(order));
#else
    __m128i moved = _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)from),
                                     _mm_loadu_si128((const __m128i *)order));
#endif
    __builtin_memcpy(to, &moved, DW_RUNS_GROUP(size) * size);
}

#if defined(DW_ISA_AVX512)

DW_INLINE uint64_t find_in_block(unsigned size, const dw_runs_table *table, const uint8_t *block,
                                 uint64_t marks, uint8_t **values) {
    (void)table;
    for (unsigned i = 0; i < size; i++, block += DW_VECTOR_BYTES) {
        __m512i now = _mm512_loadu_si512(block), left = _mm512_loadu_si512(block - size);
        uint64_t starts = size == 1   ? _mm512_cmpneq_epi8_mask(now, left)
                          : size == 2 ? _mm512_cmpneq_epi16_mask(now, left)
                                      : _mm512_cmpneq_epi32_mask(now, left);
        starts |= i == 0 ? marks : 0;
        _mm512_storeu_si512(*values, size == 1   ? _mm512_mask_compress_epi8(now, starts, now)
                                     : size == 2 ? _mm512_mask_compress_epi16(now, starts, now)
                                                 : _mm512_mask_compress_epi32(now, starts, now));
        *values += __builtin_popcountll(starts) * size;
        marks |= starts << (i * BLOCK / size);
    }
    return marks;
}

#else

/* Two comparisons' results in lanes of half the width. */
DW_INLINE vu8 narrow(vu8 first, vu8 second) {
#if defined(DW_ISA_NEON)
    return (vu8)vuzp1q_u8((uint8x16_t)first, (uint8x16_t)second);
#else
    return (vu8)_mm256_permute4x64_epi64(_mm256_packs_epi16((__m256i)first, (__m256i)second), 0xd8);
#endif
}

DW_INLINE vu8 repeats(unsigned size, const uint8_t *block, unsigned vector) {
    vu8 now = vu8_load(block + vector * BLOCK), left = vu8_load(block + vector * BLOCK - size);
    return size == 1 ? (vu8)(now == left)
           : size == 2 ? (vu8)((vu16)now == (vu16)left)
                       : (vu8)((vu32)now == (vu32)left);
}

DW_INLINE uint64_t find_in_block(unsigned size, const dw_runs_table *table, const uint8_t *block,
                                 uint64_t marks, uint8_t **values) {
    vu8 same = repeats(size, block, 0);
    if (size > 1)
        same = narrow(same, repeats(size, block, 1));
    if (size > 2)
        same = narrow(same, narrow(repeats(size, block, 2), repeats(size, block, 3)));
    marks |= vu8_top_bits(~same);

    const unsigned group = DW_RUNS_GROUP(size);
    for (unsigned i = 0; i < BLOCK; i += group) {
        unsigned pattern = (marks >> i) & ((1U << group) - 1);
        shuffle_group(size, block + i * size, table->gather[pattern], *values);
        *values += table->marked[pattern] * size;
    }
    return marks;
}

#endif

/* Each does what it can with vectors, and returns how many elements that was. */

DW_INLINE size_t find_bulk(unsigned size, const dw_runs_table *table, const uint8_t *elements,
                           size_t count, uint8_t *marks, uint8_t **values) {
    size_t i = 0;
    for (; i + BLOCK <= count; i += BLOCK) {
        uint64_t bits = find_in_block(size, table, elements + i * size, i == 0, values);
        __builtin_memcpy(marks + i / 8, &bits, BLOCK / 8);
    }
    return i;
}

DW_INLINE size_t fill_bulk(unsigned size, const dw_runs_table *table, const uint8_t *marks,
                           const uint8_t **current, uint8_t *elements, size_t count) {
    const unsigned group = DW_RUNS_GROUP(size);
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        for (unsigned part = 0; part < 8; part += group) {
            unsigned pattern = (marks[i / 8] >> part) & ((1U << group) - 1);
            shuffle_group(size, *current + (pattern & 1) * size, table->spread[pattern],
                          elements + (i + part) * size);
            *current += table->marked[pattern] * size;
        }
    }
    return i;
}

#else

#define find_bulk(...) 0
#define fill_bulk(...) 0

#endif

DW_INLINE size_t find_sized(unsigned size, const dw_runs_table *table, const uint8_t *elements,
                            size_t count, uint8_t *marks, uint8_t *values) {
    (void)table;
    uint8_t *next = values;
    for (size_t i = find_bulk(size, table, elements, count, marks, &next); i < count; i += 8) {
        unsigned pattern = 0;
        for (size_t k = i; k < DW_MIN(i + 8, count); k++) {
            uint32_t value = element_at(size, elements, k);
            bool starts = k == 0 || value != element_at(size, elements, k - 1);
            __builtin_memcpy(next, &value, size);
            next += starts * size;
            pattern |= starts << (k - i);
        }
        marks[i / 8] = pattern;
    }
    return (next - values) / size;
}

DW_INLINE void fill_sized(unsigned size, const dw_runs_table *table, const uint8_t *marks,
                          const uint8_t *values, uint8_t *elements, size_t count) {
    (void)table;
    const uint8_t *current = values - size;
    for (size_t i = fill_bulk(size, table, marks, &current, elements, count); i < count; i++) {
        current += (marks[i / 8] >> (i % 8) & 1) * size;
        __builtin_memcpy(elements + i * size, current, size);
    }
}

static size_t find(const dw_runs_table *table, const uint8_t *elements, size_t count,
                   uint8_t *marks, uint8_t *values) {
    return BY_SIZE(table->element_size, find_sized, table, elements, count, marks, values);
}

static void fill(const dw_runs_table *table, const uint8_t *marks, const uint8_t *values,
                 uint8_t *elements, size_t count) {
    BY_SIZE(table->element_size, fill_sized, table, marks, values, elements, count);
}

static size_t count_marks(const uint8_t *marks, size_t size) {
    size_t count = 0, at = 0;
    for (; at + 8 <= size; at += 8)
        count += __builtin_popcountll(dw_load64(marks + at));
    for (; at < size; at++)
        count += __builtin_popcount(marks[at]);
    return count;
}

/* Copies the elements of pixels `first` to `count` - 1 to their planes, or back. */
DW_INLINE void transpose_as(dw_runs_layout layout, bool to_planes, const uint8_t *restrict from,
                            uint8_t *restrict to, size_t pitch, size_t first, size_t count) {
    size_t size = layout.element_size;
    for (size_t channel = 0; channel < layout.channels; channel++) {
        for (size_t i = first; i < count; i++) {
            size_t in_pixels = (i * layout.stride + channel) * size;
            size_t in_planes = channel * pitch + i * size;
            __builtin_memcpy(to + (to_planes ? in_planes : in_pixels),
                             from + (to_planes ? in_pixels : in_planes), size);
        }
    }
}

DW_INLINE void transpose_sized(unsigned size, const dw_runs_layout *layout, bool to_planes,
                               const uint8_t *from, uint8_t *to, size_t pitch, size_t first,
                               size_t count) {
    /* The compiler makes shuffles of a constant stride. */
    if (size == 1 && layout->stride == 4)
        transpose_as((dw_runs_layout){1, layout->channels, 4}, to_planes, from, to, pitch, first,
                     count);
    else
        transpose_as((dw_runs_layout){size, layout->channels, layout->stride}, to_planes, from, to,
                     pitch, first, count);
}

#if DW_VECTOR_BYTES
DW_INLINE bool is_rgb(const dw_runs_layout *layout) {
    return layout->element_size == 1 && layout->channels == 3 && layout->stride == 3;
}
#endif

static void split(const dw_runs_layout *layout, const uint8_t *pixels, size_t count,
                  uint8_t *planes, size_t pitch) {
    size_t i = 0;
#if DW_VECTOR_BYTES
    for (bool rgb = is_rgb(layout); rgb && i + DW_VECTOR_BYTES <= count; i += DW_VECTOR_BYTES) {
        vrgb color = vrgb_load(pixels + i * 3);
        vu8_store(planes + i, color.red);
        vu8_store(planes + pitch + i, color.green);
        vu8_store(planes + 2 * pitch + i, color.blue);
    }
#endif
    BY_SIZE(layout->element_size, transpose_sized, layout, true, pixels, planes, pitch, i, count);
}

static void join(const dw_runs_layout *layout, const uint8_t *planes, size_t pitch, uint8_t *pixels,
                 size_t count) {
    size_t i = 0;
#if DW_VECTOR_BYTES
    for (bool rgb = is_rgb(layout); rgb && i + DW_VECTOR_BYTES <= count; i += DW_VECTOR_BYTES)
        vrgb_store(pixels + i * 3, (vrgb){vu8_load(planes + i), vu8_load(planes + pitch + i),
                                          vu8_load(planes + 2 * pitch + i)});
#endif
    BY_SIZE(layout->element_size, transpose_sized, layout, false, planes, pixels, pitch, i, count);
}

const dw_runs_kernels DW_KERNEL_TABLE(dw_runs) = {
    .find = find, .count_marks = count_marks, .fill = fill, .split = split, .join = join};
