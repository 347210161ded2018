#include "common/codec/native/skewed.h"

void dw_skewed_clear(dw_skewed_shape shape, uint8_t *skewed) {
    __builtin_memset(skewed - DW_SKEWED_MARGIN * dw_skewed_pitch(shape.bytes), 0,
                     dw_skewed_size(shape));
}

/* Each border lane repeats the first row. */
static void fill_border(dw_skewed_shape shape, uint8_t *skewed) {
    size_t size = shape.columns * dw_skewed_pitch(shape.bytes);
    size_t near = DW_SKEW * dw_skewed_pitch(shape.bytes) % size, far = 2 * near % size;
    for (size_t at = 0; at < size; at += DW_SKEWED_LANES) {
        skewed[at] = skewed[far + DW_SKEWED_BORDER];
        skewed[at + 1] = skewed[near + DW_SKEWED_BORDER];
        near = near + DW_SKEWED_LANES == size ? 0 : near + DW_SKEWED_LANES;
        far = far + DW_SKEWED_LANES == size ? 0 : far + DW_SKEWED_LANES;
    }
}

void dw_skewed_surround(dw_skewed_shape shape, uint8_t *past, uint8_t *skewed) {
    ptrdiff_t pitch = dw_skewed_pitch(shape.bytes), size = shape.columns * pitch;
    fill_border(shape, past);
    for (ptrdiff_t at = -pitch; at >= -DW_SKEWED_REACH * pitch; at -= pitch)
        __builtin_memcpy(past + at, past + at + size, pitch);
    for (ptrdiff_t at = 0; at < DW_SKEW * pitch; at += pitch)
        __builtin_memcpy(past + at + size, past + at, pitch);
    __builtin_memcpy(skewed - DW_SKEWED_REACH * pitch, past - DW_SKEWED_REACH * pitch,
                     DW_SKEWED_REACH * pitch);
}

void dw_skewed_copy_border(dw_skewed_shape shape, const uint8_t *past, uint8_t *skewed) {
    size_t size = shape.columns * dw_skewed_pitch(shape.bytes);
    for (size_t at = 0; at < size; at += DW_SKEWED_LANES)
        __builtin_memcpy(skewed + at, past + at, DW_SKEWED_BORDER);
}
