#include "common/codec/native/palette.h"

void dw_palette_reset(dw_palette *palette, uint16_t hole) {
    for (unsigned level = 1; level <= palette->count; level++)
        palette->levels[palette->values[level]] = 0;
    palette->count = 0;
    for (unsigned level = 0; level < DW_LEVELS; level++)
        palette->values[level] = hole;
    palette->levels[hole] = DW_HOLE_LEVEL;
}

/* The additions rise, and none is there yet. Merging from the top needs no second array. */
static void merge(dw_palette *palette, const uint16_t *additions, unsigned count) {
    unsigned old = palette->count;
    palette->count += count;
    for (unsigned level = palette->count; count > 0; level--) {
        bool keep = old > 0 && palette->values[old] > additions[count - 1];
        palette->values[level] = keep ? palette->values[old--] : additions[--count];
        palette->levels[palette->values[level]] = level;
    }
}

static void put_values(const uint16_t *values, unsigned count, dw_byte_writer *writer) {
    dw_put_count(writer, count);
    for (unsigned i = 0; i < count; i++)
        dw_put_count(writer, i == 0 ? values[0] : values[i] - values[i - 1] - 1);
}

bool dw_palette_put_additions(dw_palette *palette, const uint8_t *samples, size_t count,
                              uint8_t *seen, dw_byte_writer *writer) {
    __builtin_memset(seen, 0, DW_COUNT(palette->levels));
    for (size_t i = 0; i < count; i++)
        seen[dw_load16(samples + 2 * i)] = 1;

    uint16_t additions[DW_PALETTE_MAX];
    unsigned added = 0;
    for (unsigned first = 0; first < DW_COUNT(palette->levels); first += 8)
        for (uint64_t eight = dw_load64(seen + first); eight; eight &= eight - 1) {
            unsigned value = first + __builtin_ctzll(eight) / 8;
            if (palette->levels[value] != 0)
                continue;
            if (palette->count + added == DW_PALETTE_MAX)
                return false;
            additions[added++] = value;
        }
    put_values(additions, added, writer);
    merge(palette, additions, added);
    return true;
}

void dw_palette_put(const dw_palette *palette, dw_byte_writer *writer) {
    put_values(palette->values + 1, palette->count, writer);
}

bool dw_palette_take_additions(dw_palette *palette, dw_byte_reader *reader) {
    uint16_t additions[DW_PALETTE_MAX];
    uint32_t count = dw_take_count(reader, DW_PALETTE_MAX - palette->count);
    for (uint32_t i = 0, least = 0; i < count; i++) {
        uint32_t value = least + dw_take_count(reader, UINT16_MAX);
        if (value > UINT16_MAX || palette->levels[value] != 0) {
            reader->failed = true;
            return false;
        }
        additions[i] = value;
        least = value + 1;
    }
    merge(palette, additions, count);
    return count > 0;
}
