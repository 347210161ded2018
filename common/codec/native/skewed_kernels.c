#include "common/codec/native/rows_lanes.h"
#include "common/codec/native/table_lanes.h"

enum { TILE = DW_PIECE };

static void staging_to_skewed(const uint8_t *staging, size_t pitch, size_t row_size,
                              uint8_t *group) {
    for (size_t x = 0; x < row_size; x += TILE)
        for (unsigned lane = 0; lane < DW_GROUP; lane += LANES) {
            vu8 tile[TILE];
            load_columns(staging + lane * pitch + x, pitch, tile);
            EACH (i, TILE)
                vu8_store(group + (x + i) * DW_SKEWED_LANES + lane, tile[i]);
        }
}

/* A palette's values as tables of bytes, for where one instruction looks up a page of levels. */
enum { PAGE = 128, HAS_PAGES = LANES == 64 };

typedef struct pages {
    _Alignas(LANES) uint8_t low[DW_LEVELS];
    uint8_t high[DW_LEVELS];
    unsigned count; /* of those that hold readings */
} pages;

static void fill_pages(const dw_palette *palette, pages *values) {
    values->count = palette->count / PAGE + 1;
    for (unsigned level = 0; level < DW_LEVELS; level++) {
        values->low[level] = palette->values[level];
        values->high[level] = palette->values[level] >> 8;
    }
}

/* The tile holds low and high bytes by turns. */
DW_INLINE void levels_to_values(const pages *values, vu8 tile[TILE]) {
    vu8 page_numbers[TILE / 2], indexes[TILE / 2];
    EACH (i, TILE / 2) {
        const vu8 low = tile[2 * i], high = vu8_min(tile[2 * i + 1], vu8_splat(DW_LEVELS >> 8));
        const flags hole = equal_to(low, DW_HOLE_LEVEL & 255) & equal_to(high, DW_HOLE_LEVEL >> 8);
        page_numbers[i] = high + high + (low >> 7);
        indexes[i] = low & (PAGE - 1);
        tile[2 * i] = only_where(hole, vu8_splat(values->low[DW_HOLE_LEVEL]));
        tile[2 * i + 1] = only_where(hole, vu8_splat(values->high[DW_HOLE_LEVEL]));
    }
    for (size_t page = 0; page < values->count; page++)
        EACH (i, TILE) {
            const uint8_t *table = (i % 2 ? values->high : values->low) + page * PAGE;
            tile[i] = pick(equal_to(page_numbers[i / 2], page),
                           look_up(table, PAGE, indexes[i / 2]), tile[i]);
        }
}

static void skewed_to_staging(const uint8_t *group, size_t row_size, const pages *values,
                              uint8_t *staging, size_t pitch) {
    for (size_t x = 0; x < row_size; x += TILE)
        for (unsigned lane = 0; lane < DW_GROUP; lane += LANES) {
            vu8 tile[TILE];
            EACH (i, TILE)
                tile[i] = vu8_load(group + (x + i) * DW_SKEWED_LANES + lane);
            if (HAS_PAGES && values)
                levels_to_values(values, tile);
            store_columns(staging + lane * pitch + x, pitch, tile);
        }
}

/* How many bytes at the end of a row wrap round to the first columns. */
static size_t lag_of(dw_skewed_shape shape, uint32_t row) {
    return (size_t)(row * DW_SKEW % shape.columns) * shape.bytes;
}

static void load(dw_skewed_shape shape, const uint8_t *rows, const dw_palette *palette, bool *gaps,
                 uint8_t *staging, uint8_t *skewed) {
    size_t size = (size_t)shape.columns * shape.bytes, pitch = dw_staging_pitch(shape);

    for (unsigned first = 0; first < dw_skewed_lanes(shape); first += DW_GROUP) {
        for (unsigned lane = 0; lane < DW_GROUP; lane++) {
            uint32_t row = first + lane - DW_SKEWED_BORDER;
            uint8_t *staged = staging + lane * pitch;
            if (row >= shape.rows) {
                __builtin_memset(staged, 0, size);
                continue;
            }
            size_t lag = lag_of(shape, row);
            convey(staged + lag, rows + row * size, size - lag, palette, TO_LEVELS);
            convey(staged, rows + row * size + size - lag, lag, palette, TO_LEVELS);
            if (gaps)
                gaps[row] = has_zero(staged, size);
        }
        staging_to_skewed(staging, pitch, size, skewed + first);
    }
}

static void store(dw_skewed_shape shape, const uint8_t *skewed, const dw_palette *palette,
                  uint8_t *staging, uint8_t *rows) {
    size_t size = (size_t)shape.columns * shape.bytes, pitch = dw_staging_pitch(shape);
    const bool by_pages = HAS_PAGES && palette && !palette->spacing;
    const dw_palette *unpaged = by_pages ? NULL : palette;
    pages paged;
    if (by_pages)
        fill_pages(palette, &paged);
    for (unsigned first = 0; first < dw_skewed_lanes(shape); first += DW_GROUP) {
        skewed_to_staging(skewed + first, size, by_pages ? &paged : NULL, staging, pitch);
        for (unsigned lane = 0; lane < DW_GROUP; lane++) {
            uint32_t row = first + lane - DW_SKEWED_BORDER;
            if (row >= shape.rows)
                continue;
            const uint8_t *staged = staging + lane * pitch;
            size_t lag = lag_of(shape, row);
            convey(rows + row * size, staged + lag, size - lag, unpaged, TO_VALUES);
            convey(rows + row * size + size - lag, staged, lag, unpaged, TO_VALUES);
        }
    }
}

static void renumber(dw_skewed_shape shape, const uint16_t *additions, unsigned count,
                     uint8_t *skewed) {
    renumbering added;
    prepare_renumbering(additions, count, &added);
    for (uint32_t column = 0; column < shape.columns; column++, skewed += dw_skewed_pitch(2))
        for (uint8_t *at = skewed; at < skewed + dw_skewed_lanes(shape); at += LANES)
            renumber_lanes(at, at + DW_SKEWED_LANES, &added, DW_HOLE_LEVEL);
}

const dw_skewed_kernels DW_KERNEL_TABLE(dw_skewed) = {load, store, renumber};
