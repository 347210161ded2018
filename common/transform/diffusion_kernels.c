#include "common/transform/diffusion_kernels.h"

#include "common/simd/pieces.h"
#include "common/transform/lanes.h"

#define ROWS DW_VECTOR_BYTES
#define STEP DW_WAVE_STEP

/* ---- Diffusion ---- */

/* The even or the odd rows of a strip, whose last pixel was x. */
typedef struct row_errors {
    vi16 last;     /* error(x) */
    vi16 partial;  /* 5 error(x) + error(x - 1) */
    vi16 downward; /* all that pixel x - 1 of the row below gets from this row */
} row_errors;

_Static_assert(2 * sizeof(row_errors) <= sizeof((dw_wave){0}).errors[0], "room for the errors");

/* Takes the next pixel of each row, and returns its level. Each pixel waits for the one before, so
 * the time goes with the longest chain of operations from one error to the next. */
DW_INLINE vu16 diffuse(row_errors *rows, vu16 samples, vi16 from_above, vi16 inside,
                       dw_level_scale scale) {
    /* 16 * (wanted - 1020) and a fraction, which just fits. */
    vi16 fine =
        (vi16)(samples << 7) - (16 * 1020 - 8) - rows->last + (rows->last << 3) + from_above;
    vi16 centred = fine >> 4, error;
    vu16 level;
    if (scale.top == 1) {
        vi16 dark = fine >> 15;
        level = (vu16)dark + 1;
        error = ((centred - 1020) & inside) + (dark & (inside & 2040));
    } else {
        vu16 whole = (vu16)vi16_min(vi16_max((fine >> 7) + 128, vi16_splat(0)), vi16_splat(255));
        level = (whole * scale.top + 127) / 255;
        vi16 shown = (vi16)((level * scale.factor + scale.bias) >> 8 << 3);
        error = (centred + 1020 - shown) & inside;
    }
    rows->downward = rows->partial + error + (error << 1);
    rows->partial = rows->last + (error << 2) + error;
    rows->last = error;
    return level;
}

DW_INLINE void diffuse_channel(dw_wave *wave, unsigned channel, uint32_t front, vu8 *columns,
                               dw_level_scale scale) {
    row_errors even, odd;
    __builtin_memcpy(&even, wave->errors[channel], sizeof even);
    __builtin_memcpy(&odd, wave->errors[channel] + sizeof even / 2, sizeof odd);
    int16_t *above = wave->from_above[channel] + front;
    const size_t channels = wave->shape.channels;
    const uint16_t width = wave->shape.width;
    vu16 x = (uint16_t)front - 4 * (vu16){DW_EACH_16(DW_LANE_INDEX)};

    for (int i = 0; i < STEP; i++, x += 1) {
        vu16 both = (vu16)columns[i * channels];
        vi16 over_even = DW_SHUFFLE(16, vi16_splat(above[i]), odd.downward, DW_ONE_LANE_BACK);
        vu16 levels = diffuse(&odd, both >> 8, even.downward, x - 2 < width, scale) << 8;
        levels |= diffuse(&even, both & 255, over_even, x < width, scale);
        columns[i * channels] = (vu8)levels;
        above[i - (2 * ROWS - 1)] = odd.downward[ROWS / 2 - 1];
    }
    __builtin_memcpy(wave->errors[channel], &even, sizeof even);
    __builtin_memcpy(wave->errors[channel] + sizeof even / 2, &odd, sizeof odd);
}

static void advance(dw_wave *wave, uint32_t from, uint32_t to) {
    const size_t channels = wave->shape.channels;
    const dw_level_scale scale = dw_level_scale_for(wave->shape.bits);
    vu8 columns[DW_DIFFUSION_MAX_CHANNELS * STEP];
    for (uint32_t front = from; front < to; front += STEP) {
        uint8_t *strip = wave->strip + front * channels;
        for (size_t i = 0; i < channels * STEP; i += STEP)
            load_columns(strip + i, wave->stride, columns + i);
        for (unsigned channel = 0; channel < channels; channel++) {
            if (scale.top == 1)
                diffuse_channel(wave, channel, front, columns + channel, (dw_level_scale){1});
            else
                diffuse_channel(wave, channel, front, columns + channel, scale);
        }
        for (size_t i = 0; i < channels * STEP; i += STEP)
            store_columns(strip + i, wave->stride, columns + i);
    }
}

const dw_diffusion_kernels DW_KERNEL_TABLE(dw_diffusion) = {ROWS, advance};
