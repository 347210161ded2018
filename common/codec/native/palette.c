#include "common/codec/native/palette.h"

void dw_palette_reset(dw_palette *palette, uint16_t hole) {
    for (unsigned level = 1; level <= palette->count; level++)
        palette->levels[palette->values[level]] = 0;
    palette->count = 0;
    for (unsigned level = 0; level < DW_LEVELS; level++)
        palette->values[level] = hole;
    palette->levels[hole] = DW_HOLE_LEVEL;
}

/* Takes the additions as values, and leaves them as levels. Merging from the top needs no second
 * array. */
static void merge(dw_palette *palette, unsigned count) {
    unsigned old = palette->count;
    palette->count += count;
    palette->added = count;
    for (unsigned level = palette->count; count > 0; level--) {
        if (old > 0 && palette->values[old] > palette->additions[count - 1]) {
            palette->values[level] = palette->values[old--];
        } else {
            palette->values[level] = palette->additions[--count];
            palette->additions[count] = level;
        }
        palette->levels[palette->values[level]] = level;
    }
}

static void put_values(const uint16_t *values, unsigned count, dw_byte_writer *writer) {
    dw_put_count(writer, count);
    for (unsigned i = 0; i < count; i++)
        dw_put_count(writer, i == 0 ? values[0] : values[i] - values[i - 1] - 1);
}

bool dw_palette_put_additions(dw_palette *palette, const uint8_t *missing, dw_byte_writer *writer) {
    unsigned count = 0;
    for (unsigned first = 0; missing && first <= UINT16_MAX; first += 8)
        for (uint64_t eight = dw_load64(missing + first); eight; eight &= eight - 1) {
            if (palette->count + count == DW_PALETTE_MAX)
                return false;
            palette->additions[count++] = first + __builtin_ctzll(eight) / 8;
        }
    put_values(palette->additions, count, writer);
    merge(palette, count);
    return true;
}

void dw_palette_put(const dw_palette *palette, dw_byte_writer *writer) {
    put_values(palette->values + 1, palette->count, writer);
}

void dw_palette_take_additions(dw_palette *palette, dw_byte_reader *reader) {
    uint32_t count = dw_take_count(reader, DW_PALETTE_MAX - palette->count);
    for (uint32_t i = 0, least = 0; i < count; i++) {
        uint32_t value = least + dw_take_count(reader, UINT16_MAX);
        reader->failed |= value > UINT16_MAX || palette->levels[(uint16_t)value] != 0;
        palette->additions[i] = value;
        least = value + 1;
    }
    merge(palette, reader->failed ? 0 : count);
}
