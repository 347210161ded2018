#include "common/codec/native/palette.h"

#include "common/codec/native/tokens.h"

void dw_palette_reset(dw_palette *palette, uint16_t hole, bool wide) {
    for (unsigned level = 1; level <= palette->count; level++) {
        palette->levels[palette->values[level]] = 0;
        palette->values[level] = 0;
    }
    palette->wide = wide;
    palette->count = palette->added = palette->spacing = 0;
    palette->values[DW_HOLE_LEVEL] = wide ? 0 : hole;
    palette->values[DW_WIDE_HOLE_LEVEL] = wide ? hole : 0;
    palette->levels[hole] = wide ? DW_WIDE_HOLE_LEVEL : DW_HOLE_LEVEL;
}

static unsigned room_in(const dw_palette *palette) {
    return (palette->wide ? DW_WIDE_PALETTE_MAX : DW_PALETTE_MAX) - palette->count;
}

/* Below these, a multiplication divides exactly. */
enum { GRID_VALUES = DW_LEVELS, WIDEST_SPACING = 31 };

static unsigned even_spacing(const dw_palette *palette) {
    const uint16_t *values = palette->values;
    const unsigned spacing = values[2] - values[1];
    if (palette->count < 2 || values[palette->count] >= GRID_VALUES || spacing < 2 ||
        spacing > WIDEST_SPACING)
        return 0;
    for (unsigned level = 2; level < palette->count; level++)
        if (values[level + 1] != values[level] + spacing)
            return 0;
    return spacing;
}

static unsigned common_divisor(unsigned a, unsigned b) {
    while (b) {
        const unsigned rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

void dw_palette_fill_grid(const dw_palette *palette, uint8_t *missing) {
    unsigned first = 0, last = 0, spacing = 0;
    for (unsigned value = 1; value < GRID_VALUES; value++) {
        const unsigned level = palette->levels[value];
        if (!missing[value] && (level == 0 || level > palette->count))
            continue;
        first = first ? first : value;
        spacing = common_divisor(last ? value - last : 0, spacing);
        last = value;
    }
    for (unsigned value = first; spacing > 1 && value < last; value += spacing)
        missing[value] = !palette->levels[value];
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
    if (palette->added > 0)
        palette->spacing = even_spacing(palette);
}

/* Nearly all flags are 0, so they are passed over a block at a time. */
static unsigned skip_clear_blocks(const uint8_t *flags, unsigned first) {
    enum { BLOCK = 256 };
    for (; first % BLOCK == 0 && first < UINT16_MAX + 1 - BLOCK; first += BLOCK) {
        uint64_t any = 0;
        for (size_t i = 0; i < BLOCK; i += 8)
            any |= dw_load64(flags + first + i);
        if (any)
            break;
    }
    return first;
}

bool dw_palette_add(dw_palette *palette, const uint8_t *missing) {
    unsigned count = 0;
    for (unsigned first = 0; missing && first <= UINT16_MAX; first += 8) {
        first = skip_clear_blocks(missing, first);
        for (uint64_t eight = dw_load64(missing + first); eight; eight &= eight - 1) {
            if (count == room_in(palette))
                return false;
            palette->additions[count++] = first + __builtin_ctzll(eight) / 8;
        }
    }
    merge(palette, count);
    return true;
}

/* ---- Packets hold the gaps between values: the numbers that are passed over. ---- */

/* The gap before the `i`th of some levels, or of all if `levels` is NULL. */
static uint16_t gap_before(const dw_palette *palette, const uint16_t *levels, unsigned i) {
    unsigned value = palette->values[levels ? levels[i] : i + 1];
    return i == 0 ? value : value - palette->values[levels ? levels[i - 1] : i] - 1;
}

/* A sensor's steps widen slowly, so a wide palette codes each gap by the one before. */
static void put_gaps(const dw_palette *palette, const uint16_t *levels, unsigned count,
                     dw_byte_writer *writer) {
    dw_put_count(writer, count);
    if (!palette->wide || count == 0) {
        for (unsigned i = 0; i < count; i++)
            dw_put_count(writer, gap_before(palette, levels, i));
        return;
    }
    dw_bit_writer bits = dw_bits_start(writer);
    if (writer->full)
        return;
    uint16_t last = 0;
    for (unsigned i = 0; i < count; i++) {
        uint16_t gap = gap_before(palette, levels, i);
        dw_put_gamma(&bits, 1 + dw_fold_sign(gap - last));
        last = gap;
    }
    dw_bits_finish(bits, writer);
}

void dw_palette_put_additions(const dw_palette *palette, dw_byte_writer *writer) {
    put_gaps(palette, palette->additions, palette->added, writer);
}

void dw_palette_put(const dw_palette *palette, dw_byte_writer *writer) {
    put_gaps(palette, NULL, palette->count, writer);
}

static void take_wide_gaps(uint16_t *gaps, unsigned count, dw_byte_reader *reader) {
    dw_bit_reader bits = dw_bits_open(reader);
    uint16_t gap = 0;
    for (unsigned i = 0; i < count; i++) {
        uint32_t number = dw_take_gamma(&bits) - 1;
        reader->failed |= number > UINT16_MAX;
        gaps[i] = gap += dw_unfold_sign(number);
    }
    dw_bits_close(bits, reader);
}

void dw_palette_take_additions(dw_palette *palette, dw_byte_reader *reader) {
    uint32_t count = dw_take_count(reader, room_in(palette));
    if (palette->wide && count > 0)
        take_wide_gaps(palette->additions, count, reader);
    for (uint32_t i = 0, least = 0; i < count; i++) {
        uint32_t value =
            least + (palette->wide ? palette->additions[i] : dw_take_count(reader, UINT16_MAX));
        reader->failed |= value > UINT16_MAX || palette->levels[(uint16_t)value] != 0;
        palette->additions[i] = value;
        least = value + 1;
    }
    merge(palette, reader->failed ? 0 : count);
}
