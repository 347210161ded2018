#include "common/transform/diffusion.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "common/base/buffer.h"
#include "common/base/util.h"
#include "common/transform/diffusion_kernels.h"

/* The columns between two reports of progress to the strip below. */
#define STRETCH 128U
#define FINISHED UINT32_MAX
#define SPINS_BEFORE_YIELD 4096

/* How far a strip's front has come, alone in its cache line. */
typedef struct progress {
    _Alignas(64) _Atomic uint32_t front;
} progress;

struct dw_diffusion {
    const dw_diffusion_kernels *kernels;
    dw_workers *workers;
    dw_diffusion_shape shape;
    unsigned strip_count;
    uint32_t lag;     /* from a strip's front to the last errors that it has handed down */
    uint32_t columns; /* that a front crosses */
    size_t stride;
    uint8_t *strips;     /* one for each thread */
    int16_t *from_above; /* for each channel, lag + columns */
    progress *progress;

    dw_sample_reader *read;
    dw_level_writer *write;
    void *context;
};

static void await(progress *above, uint32_t front) {
    unsigned spins = 0;
    while (atomic_load_explicit(&above->front, memory_order_acquire) < front)
        if (++spins > SPINS_BEFORE_YIELD)
            sched_yield(); /* the thread above may be waiting for this very core */
}

static void cross_strip(const dw_diffusion *self, unsigned index, uint8_t *strip) {
    dw_wave wave = {self->shape, strip, self->stride};
    for (size_t channel = 0; channel < self->shape.channels; channel++)
        wave.from_above[channel] =
            self->from_above + channel * (self->lag + self->columns) + self->lag;

    progress *own = &self->progress[index];
    for (uint32_t from = 0; from < self->columns; from += STRETCH) {
        uint32_t to = DW_MIN(from + STRETCH, self->columns);
        if (index > 0)
            await(own - 1, to + self->lag);
        self->kernels->advance(&wave, from, to);
        atomic_store_explicit(&own->front, to < self->columns ? to : FINISHED,
                              memory_order_release);
    }
}

static void diffuse_strip(void *context, unsigned index, unsigned thread) {
    const dw_diffusion *self = context;
    uint32_t top = index * self->kernels->rows;
    uint32_t rows = DW_MIN(self->kernels->rows, self->shape.height - top);
    uint8_t *strip = self->strips + thread * self->kernels->rows * self->stride;
    size_t skewed_stride = self->stride + 2 * self->shape.channels;

    for (uint32_t row = 0; row < rows; row++)
        self->read(self->context, top + row, strip + row * skewed_stride, thread);
    cross_strip(self, index, strip);
    for (uint32_t row = 0; row < rows; row++)
        self->write(self->context, top + row, strip + row * skewed_stride, thread);
}

static size_t from_above_size(const dw_diffusion *self) {
    return sizeof(int16_t) * self->shape.channels * (self->lag + self->columns);
}

void dw_diffusion_run(dw_diffusion *diffusion, dw_sample_reader *read, dw_level_writer *write,
                      void *context) {
    diffusion->read = read;
    diffusion->write = write;
    diffusion->context = context;
    memset(diffusion->from_above, 0, from_above_size(diffusion));
    for (unsigned i = 0; i < diffusion->strip_count; i++)
        atomic_store_explicit(&diffusion->progress[i].front, 0, memory_order_relaxed);
    dw_workers_run(diffusion->workers, diffusion->strip_count, diffuse_strip, diffusion);
}

dw_diffusion *dw_diffusion_create(const dw_diffusion_shape *shape, dw_workers *workers) {
    dw_diffusion *self = dw_scratch_create(sizeof *self);
    if (!self)
        return NULL;
    *self = (dw_diffusion){DW_KERNELS(dw_diffusion), workers, *shape};
    unsigned rows = self->kernels->rows;
    self->strip_count = DW_DIVIDE_UP(shape->height, rows);
    self->lag = 2 * rows;
    self->columns = DW_ROUND_UP(shape->width + self->lag, DW_WAVE_STEP);
    /* An odd number of cache lines, so that a column's rows spread over the cache's sets. */
    self->stride = DW_ROUND_UP((size_t)self->columns * shape->channels + DW_BUFFER_SLACK, 128) + 64;

    self->strips = dw_scratch_create(self->stride * rows * dw_workers_count(workers));
    self->from_above = dw_scratch_create(from_above_size(self));
    self->progress = dw_scratch_create(self->strip_count * sizeof(progress));
    if (self->strips && self->from_above && self->progress)
        return self;
    dw_diffusion_destroy(self);
    return NULL;
}

void dw_diffusion_destroy(dw_diffusion *diffusion) {
    if (!diffusion)
        return;
    dw_scratch_destroy(diffusion->progress);
    dw_scratch_destroy(diffusion->from_above);
    dw_scratch_destroy(diffusion->strips);
    dw_scratch_destroy(diffusion);
}
