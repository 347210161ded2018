#include "common/transform/diffusion_kernels.h"

#include "common/transform/lanes.h"

#define ROWS DW_VECTOR_BYTES
#define STEP DW_WAVE_STEP

/* ---- Turning rows into lanes ---- */

/* 16 bytes from each of the rows 0, 16, 32 and 48, as far as they fit. */
DW_INLINE vu8 load_pieces(const uint8_t *from, size_t stride) {
#if defined(DW_ISA_AVX512)
    __m512i pieces = _mm512_castsi128_si512(_mm_loadu_si128((const void *)from));
    pieces = _mm512_inserti32x4(pieces, _mm_loadu_si128((const void *)(from + 16 * stride)), 1);
    pieces = _mm512_inserti32x4(pieces, _mm_loadu_si128((const void *)(from + 32 * stride)), 2);
    return (vu8)_mm512_inserti32x4(pieces, _mm_loadu_si128((const void *)(from + 48 * stride)), 3);
#elif defined(DW_ISA_AVX2)
    return (vu8)_mm256_loadu2_m128i((const void *)(from + 16 * stride), (const void *)from);
#else
    (void)stride;
    return vu8_load(from);
#endif
}

DW_INLINE void store_pieces(uint8_t *to, size_t stride, vu8 pieces) {
#if defined(DW_ISA_AVX512)
    _mm_storeu_si128((void *)to, _mm512_castsi512_si128((__m512i)pieces));
    _mm_storeu_si128((void *)(to + 16 * stride), _mm512_extracti32x4_epi32((__m512i)pieces, 1));
    _mm_storeu_si128((void *)(to + 32 * stride), _mm512_extracti32x4_epi32((__m512i)pieces, 2));
    _mm_storeu_si128((void *)(to + 48 * stride), _mm512_extracti32x4_epi32((__m512i)pieces, 3));
#elif defined(DW_ISA_AVX2)
    _mm256_storeu2_m128i((void *)(to + 16 * stride), (void *)to, (__m256i)pieces);
#else
    (void)stride;
    vu8_store(to, pieces);
#endif
}

#define ZIP_PIECES_LOW(i, n) ((i) / 16 * 16 + (i) % 16 / 2 + (i) % 2 * (n))
#define ZIP_PIECES_HIGH(i, n) (ZIP_PIECES_LOW(i, n) + 8)

typedef struct square {
    vu8 at[16];
} square;

/* Transposes each 16 x 16 bytes that lie in the same piece of all the vectors. */
DW_INLINE square transpose(square bytes) {
    DW_UNROLLED
    for (int round = 0; round < 4; round++) {
        square before = bytes;
        DW_UNROLLED
        for (int i = 0; i < 8; i++) {
            bytes.at[2 * i] = DW_SHUFFLE(8, before.at[i], before.at[i + 8], ZIP_PIECES_LOW);
            bytes.at[2 * i + 1] = DW_SHUFFLE(8, before.at[i], before.at[i + 8], ZIP_PIECES_HIGH);
        }
    }
    return bytes;
}

static void load_columns(const uint8_t *strip, size_t stride, vu8 *columns) {
    square rows;
    DW_UNROLLED
    for (size_t row = 0; row < 16; row++)
        rows.at[row] = load_pieces(strip + row * stride, stride);
    rows = transpose(rows);
    DW_UNROLLED
    for (size_t i = 0; i < 16; i++)
        columns[i] = rows.at[i];
}

static void store_columns(uint8_t *strip, size_t stride, const vu8 *columns) {
    square rows;
    DW_UNROLLED
    for (size_t i = 0; i < 16; i++)
        rows.at[i] = columns[i];
    rows = transpose(rows);
    DW_UNROLLED
    for (size_t row = 0; row < 16; row++)
        store_pieces(strip + row * stride, stride, rows.at[row]);
}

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
