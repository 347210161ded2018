#include "common/codec/native/rows_lanes.h"
#include "common/codec/native/wavefront.h"

/* A tile is the low and high bytes of eight columns. */
enum { TILE = DW_PIECE };

/* Where part of a row lies in the staging buffer. Offsets and sizes are in bytes. */
typedef struct segment {
    uint32_t row;
    size_t in_rows, in_staging, size;
} segment;

/* In a period, a lane has the end of one row and then the start of its next. Either may be empty.
 */
static void find_segments(dw_wavefront shape, uint32_t period, unsigned lane, segment found[2]) {
    const uint32_t row = period * DW_GROUP + lane, lag = DW_SKEW * lane;
    const size_t row_size = 2 * (size_t)shape.width;
    const size_t head = DW_MIN(2 * (size_t)(shape.period - lag), row_size);
    found[0] = found[1] = (segment){0};
    if (period > 0 && row - DW_GROUP < shape.rows)
        found[0] =
            (segment){row - DW_GROUP, (row - DW_GROUP) * row_size + head, 0, row_size - head};
    if (row < shape.rows)
        found[1] = (segment){row, row * row_size, 2 * (size_t)lag, head};
}

static size_t staged_size(dw_wavefront shape, uint32_t period) {
    return 2 * (size_t)DW_MIN(shape.period, shape.columns - period * shape.period);
}

/* It may fill a vector more, which is no harm before a segment or at a lane's end. */
DW_INLINE void fill(uint8_t *from, const uint8_t *end, uint16_t level) {
    for (; from < end; from += LANES)
        vu16_store(from, vu16_splat(level));
}

static void staging_lane(dw_wavefront shape, const segment segments[2], const uint8_t *rows,
                         const dw_palette *palette, bool *gaps, uint8_t *staged, size_t size) {
    size_t done = 0;
    for (const segment *part = segments; part < segments + 2; part++) {
        if (part->size == 0)
            continue;
        fill(staged + done, staged + part->in_staging, shape.hole);
        convey(staged + part->in_staging, rows + part->in_rows, part->size, palette, TO_LEVELS);
        if (gaps)
            gaps[part->row] |= has_zero(staged + part->in_staging, part->size);
        done = part->in_staging + part->size;
    }
    fill(staged + done, staged + size, shape.hole);
}

static void load(dw_wavefront shape, const uint8_t *rows, const dw_palette *palette, bool *gaps,
                 uint8_t *staging, uint8_t *columns) {
    const size_t pitch = dw_wavefront_staging_pitch(shape.width);
    for (uint32_t period = 0; period * shape.period < shape.columns; period++) {
        const size_t size = staged_size(shape, period);
        for (unsigned first = 0; first < DW_GROUP; first += LANES) {
            for (unsigned lane = 0; lane < LANES; lane++) {
                segment segments[2];
                find_segments(shape, period, first + lane, segments);
                staging_lane(shape, segments, rows, palette, gaps, staging + lane * pitch, size);
            }
            for (size_t x = 0; x < size; x += TILE) {
                vu8 tile[TILE];
                load_columns(staging + x, pitch, tile);
                EACH (i, TILE)
                    vu8_store(columns + (x + i) * DW_GROUP + first, tile[i]);
            }
        }
        columns += size * DW_GROUP;
    }
}

static void store(dw_wavefront shape, const uint8_t *columns, const dw_palette *palette,
                  uint8_t *staging, uint8_t *rows) {
    const size_t pitch = dw_wavefront_staging_pitch(shape.width);
    for (uint32_t period = 0; period * shape.period < shape.columns; period++) {
        const size_t size = staged_size(shape, period);
        for (unsigned first = 0; first < DW_GROUP; first += LANES) {
            for (size_t x = 0; x < size; x += TILE) {
                vu8 tile[TILE];
                EACH (i, TILE)
                    tile[i] = vu8_load(columns + (x + i) * DW_GROUP + first);
                store_columns(staging + x, pitch, tile);
            }
            for (unsigned lane = 0; lane < LANES; lane++) {
                segment segments[2];
                find_segments(shape, period, first + lane, segments);
                for (const segment *part = segments; part < segments + 2; part++)
                    convey(rows + part->in_rows, staging + lane * pitch + part->in_staging,
                           part->size, palette, TO_VALUES);
            }
        }
        columns += size * DW_GROUP;
    }
}

static void renumber(dw_wavefront shape, const dw_palette *palette, uint8_t *columns) {
    renumbering added;
    prepare_renumbering(palette->additions, palette->added, &added);
    for (uint32_t column = 0; column < shape.columns; column++, columns += DW_COLUMN_BYTES)
        for (uint8_t *at = columns; at < columns + DW_GROUP; at += LANES)
            renumber_lanes(at, at + DW_GROUP, &added, shape.hole);
}

const dw_wavefront_kernels DW_KERNEL_TABLE(dw_wavefront) = {load, store, renumber};
