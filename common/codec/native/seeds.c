#include "common/codec/native/seeds.h"

#include "common/codec/native/palette.h"
#include "common/codec/native/tokens.h"

/* The codes. From FIRST_STEP on, they are folded steps from the last reading. */
enum { AS_ABOVE = 1, HOLE, FIRST_STEP };

static uint16_t level_at(const dw_layer *layer, int column, uint32_t row) {
    const uint8_t *at = layer->skewed + column * dw_skewed_pitch(2) + DW_SKEWED_BORDER + row;
    return at[0] | at[DW_SKEWED_LANES] << 8;
}

static void plant(const dw_layer *layer, uint32_t row, uint16_t level) {
    uint8_t *at = layer->skewed + DW_SKEWED_BORDER + row;
    for (unsigned i = 0; i < DW_SKEWED_REACH; i++) {
        at -= dw_skewed_pitch(2);
        at[0] = level;
        at[DW_SKEWED_LANES] = level >> 8;
    }
}

/* A seed takes about three bits, and a row that starts far from its stand-in about twelve. */
static bool would_pay(const dw_layer *layer) {
    uint32_t far = 0;
    for (uint32_t row = 0; row < layer->shape.rows; row++)
        far += __builtin_abs(level_at(layer, 0, row) - level_at(layer, -1, row)) > 2;
    return 4 * far > layer->shape.rows;
}

void dw_seeds_put(const dw_layer *layer, dw_byte_writer *writer) {
    bool seeded = would_pay(layer);
    dw_put_byte(writer, seeded);
    if (!seeded)
        return;
    dw_bit_writer bits = dw_bits_start(writer);
    if (writer->full)
        return;
    uint16_t above = 0, reading = 0;
    for (uint32_t row = 0; row < layer->shape.rows; row++) {
        uint16_t level = level_at(layer, 0, row);
        dw_put_gamma(&bits, level == above           ? AS_ABOVE
                            : level == DW_HOLE_LEVEL ? HOLE
                                                     : FIRST_STEP + dw_fold_sign(level - reading));
        plant(layer, row, level);
        above = level;
        reading = level == DW_HOLE_LEVEL ? reading : level;
    }
    dw_bits_finish(bits, writer);
}

void dw_seeds_take(const dw_layer *layer, dw_byte_reader *reader) {
    if (!dw_take_count(reader, 1))
        return;
    dw_bit_reader bits = dw_bits_open(reader);
    uint16_t level = 0, reading = 0;
    for (uint32_t row = 0; row < layer->shape.rows; row++) {
        uint32_t code = dw_take_gamma(&bits);
        reader->failed |= code == 0 || code > FIRST_STEP + UINT16_MAX;
        if (code == HOLE)
            level = DW_HOLE_LEVEL;
        else if (code != AS_ABOVE)
            level = reading += dw_unfold_sign(code - FIRST_STEP);
        plant(layer, row, level);
    }
    dw_bits_close(bits, reader);
}
