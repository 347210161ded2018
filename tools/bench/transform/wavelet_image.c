#include "tools/bench/transform/wavelet_image.h"

#include "tools/bench/transform/row_kernels.h"

typedef struct job {
    const dw_row_kernels *kernels;
    size_t width;
    const float *from;
    float *to;
    bool scaled;
} job;

static void read_row(void *context, uint32_t y, float *row, unsigned thread) {
    (void)thread;
    const job *work = context;
    work->kernels->scale(work->from + y * work->width, row, work->width, 1);
}

static void write_row(void *context, uint32_t y, const float *row, unsigned thread) {
    (void)thread;
    const job *work = context;
    work->kernels->scale(row, work->to + y * work->width, work->width, 1);
}

static void read_band(void *context, const dw_band_row *band, float *values) {
    const job *work = context;
    work->kernels->scale(work->from + band->y * work->width + band->x, values, band->count,
                         work->scaled ? 1 / band->gain : 1);
}

static void write_band(void *context, const dw_band_row *band, const float *values) {
    const job *work = context;
    work->kernels->scale(values, work->to + band->y * work->width + band->x, band->count,
                         work->scaled ? band->gain : 1);
}

void dw_wavelet_forward(dw_wavelet *wavelet, size_t width, const float *samples,
                        float *coefficients, bool scaled) {
    job work = {DW_KERNELS(dw_row), width, samples, coefficients, scaled};
    dw_wavelet_analyse(wavelet, read_row, &work, write_band, &work);
}

void dw_wavelet_inverse(dw_wavelet *wavelet, size_t width, const float *coefficients,
                        float *samples, bool scaled) {
    job work = {DW_KERNELS(dw_row), width, coefficients, samples, scaled};
    dw_wavelet_synthesise(wavelet, read_band, &work, write_row, &work);
}
