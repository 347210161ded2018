#include "common/codec/native/lanes.h"
#include "common/codec/native/palette.h"
#include "common/codec/native/sheet.h"

enum { TILE = 16 };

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
#endif
}

/* Transposes the square in each 16 lanes. */
DW_INLINE void transpose(vu8 tile[TILE]) {
    EACH (round, 4) {
        vu8 mixed[TILE];
        EACH (i, TILE)
            mixed[i] = interleave(tile[i / 2], tile[i / 2 + TILE / 2], i % 2);
        EACH (i, TILE)
            tile[i] = mixed[i];
    }
}

static void stage_to_sheet(const uint8_t *stage, size_t pitch, size_t row_size, uint8_t *group) {
    for (size_t x = 0; x < row_size; x += TILE)
        for (unsigned lane = 0; lane < DW_GROUP; lane += LANES) {
            vu8 tile[TILE];
            EACH (i, TILE)
                tile[i] = load_pieces(stage + (lane + i) * pitch + x, TILE * pitch);
            transpose(tile);
            EACH (i, TILE)
                vu8_store(group + (x + i) * DW_SHEET_LANES + lane, tile[i]);
        }
}

static void sheet_to_stage(const uint8_t *group, size_t row_size, uint8_t *stage, size_t pitch) {
    for (size_t x = 0; x < row_size; x += TILE)
        for (unsigned lane = 0; lane < DW_GROUP; lane += LANES) {
            vu8 tile[TILE];
            EACH (i, TILE)
                tile[i] = vu8_load(group + (x + i) * DW_SHEET_LANES + lane);
            transpose(tile);
            EACH (i, TILE)
                store_pieces(stage + (lane + i) * pitch + x, TILE * pitch, tile[i]);
        }
}

/* Quicker than memcpy for a row, which is short and seldom aligned. */
DW_INLINE void copy(uint8_t *to, const uint8_t *from, size_t size) {
    if (size < LANES) {
        __builtin_memcpy(to, from, size);
        return;
    }
    for (size_t i = 0; i < size - LANES; i += LANES)
        vu8_store(to + i, opaque(vu8_load(from + i)));
    vu8_store(to + size - LANES, vu8_load(from + size - LANES));
}

/* Copies `size` bytes, as words through `table` if there is one. */
DW_INLINE void convey(uint8_t *to, const uint8_t *from, size_t size, const uint16_t *table,
                      uint16_t mask) {
    if (!table) {
        copy(to, from, size);
        return;
    }
    size_t i = 0;
    for (; i + 8 <= size; i += 8) {
        uint64_t four = 0;
        EACH (j, 4)
            four |= (uint64_t)table[dw_load16(from + i + 2 * j) & mask] << 16 * j;
        dw_store64(to + i, four);
    }
    for (; i < size; i += 2)
        dw_store16(to + i, table[dw_load16(from + i) & mask]);
}

static bool has_zero(const uint8_t *levels, size_t size) {
    uint16_t least = 1;
    for (size_t i = 0; i < size; i += 2)
        least = DW_MIN(least, dw_load16(levels + i));
    return least == 0;
}

/* How many bytes at the end of a row wrap round to the first columns. */
static size_t lag_of(dw_sheet_shape shape, uint32_t row) {
    return (size_t)(row * DW_SKEW % shape.columns) * shape.bytes;
}

static void load(dw_sheet_shape shape, const uint8_t *rows, const uint16_t *levels, bool *gaps,
                 uint8_t *stage, uint8_t *sheet) {
    size_t size = (size_t)shape.columns * shape.bytes, pitch = dw_stage_pitch(shape);

    for (unsigned first = 0; first < dw_sheet_lanes(shape); first += DW_GROUP) {
        for (unsigned lane = 0; lane < DW_GROUP; lane++) {
            uint32_t row = first + lane - DW_SHEET_BORDER;
            uint8_t *staged = stage + lane * pitch;
            if (row >= shape.rows) {
                __builtin_memset(staged, 0, size);
                continue;
            }
            size_t lag = lag_of(shape, row);
            convey(staged + lag, rows + row * size, size - lag, levels, UINT16_MAX);
            convey(staged, rows + row * size + size - lag, lag, levels, UINT16_MAX);
            if (gaps)
                gaps[row] = has_zero(staged, size);
        }
        stage_to_sheet(stage, pitch, size, sheet + first);
    }
}

static void store(dw_sheet_shape shape, const uint8_t *sheet, const uint16_t *values,
                  uint8_t *stage, uint8_t *rows) {
    size_t size = (size_t)shape.columns * shape.bytes, pitch = dw_stage_pitch(shape);
    for (unsigned first = 0; first < dw_sheet_lanes(shape); first += DW_GROUP) {
        sheet_to_stage(sheet + first, size, stage, pitch);
        for (unsigned lane = 0; lane < DW_GROUP; lane++) {
            uint32_t row = first + lane - DW_SHEET_BORDER;
            if (row >= shape.rows)
                continue;
            const uint8_t *staged = stage + lane * pitch;
            size_t lag = lag_of(shape, row);
            convey(rows + row * size, staged + lag, size - lag, values, DW_LEVELS - 1);
            convey(rows + row * size + size - lag, staged, lag, values, DW_LEVELS - 1);
        }
    }
}

static void renumber(dw_sheet_shape shape, const uint16_t *additions, unsigned count,
                     uint8_t *sheet) {
    for (uint32_t column = 0; column < shape.columns; column++, sheet += dw_sheet_pitch(2))
        for (uint8_t *at = sheet; at < sheet + dw_sheet_lanes(shape); at += LANES) {
            words levels = words_at(at, 2), moved = levels;
            for (unsigned i = 0; i < count; i++)
                EACH (h, 2)
                    moved.half[h] -= (vu16)((vi16)levels.half[h] > (int16_t)(additions[i] - i - 1));
            EACH (h, 2)
                moved.half[h] = vu16_min(moved.half[h], vu16_splat(DW_HOLE_LEVEL));
            vu8_store(at, pairs_of(moved).low);
            vu8_store(at + DW_SHEET_LANES, pairs_of(moved).high);
        }
}

const dw_sheet_kernels DW_KERNEL_TABLE(dw_sheet) = {load, store, renumber};
