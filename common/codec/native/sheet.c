#include "common/codec/native/sheet.h"

void dw_sheet_clear(dw_sheet_shape shape, uint8_t *sheet) {
    __builtin_memset(sheet - DW_SHEET_MARGIN * dw_sheet_pitch(shape.bytes), 0,
                     dw_sheet_size(shape));
}

/* Each border lane repeats the first row. */
static void fill_border(dw_sheet_shape shape, uint8_t *sheet) {
    size_t size = shape.columns * dw_sheet_pitch(shape.bytes);
    size_t near = DW_SKEW * dw_sheet_pitch(shape.bytes) % size, far = 2 * near % size;
    for (size_t at = 0; at < size; at += DW_SHEET_LANES) {
        sheet[at] = sheet[far + DW_SHEET_BORDER];
        sheet[at + 1] = sheet[near + DW_SHEET_BORDER];
        near = near + DW_SHEET_LANES == size ? 0 : near + DW_SHEET_LANES;
        far = far + DW_SHEET_LANES == size ? 0 : far + DW_SHEET_LANES;
    }
}

void dw_sheet_surround(dw_sheet_shape shape, uint8_t *past, uint8_t *sheet) {
    ptrdiff_t pitch = dw_sheet_pitch(shape.bytes), size = shape.columns * pitch;
    fill_border(shape, past);
    for (ptrdiff_t at = -pitch; at >= -DW_SHEET_REACH * pitch; at -= pitch)
        __builtin_memcpy(past + at, past + at + size, pitch);
    for (ptrdiff_t at = 0; at < DW_SKEW * pitch; at += pitch)
        __builtin_memcpy(past + at + size, past + at, pitch);
    __builtin_memcpy(sheet - DW_SHEET_REACH * pitch, past - DW_SHEET_REACH * pitch,
                     DW_SHEET_REACH * pitch);
}

void dw_sheet_copy_border(dw_sheet_shape shape, const uint8_t *past, uint8_t *sheet) {
    size_t size = shape.columns * dw_sheet_pitch(shape.bytes);
    for (size_t at = 0; at < size; at += DW_SHEET_LANES)
        __builtin_memcpy(sheet + at, past + at, DW_SHEET_BORDER);
}
