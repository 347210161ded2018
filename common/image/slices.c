#include "common/image/slices.h"

#include <stdatomic.h>

#include "common/base/util.h"
#include "common/image/image.h"

/* Small enough for a core's cache; half of it is still over 64 KiB, below which LZ4 does worse. */
#define TARGET_BYTES ((size_t)160 << 10)
#define UNIT_PIXELS 64
#define LIGHT_BYTES ((size_t)512 << 10)

typedef struct sharing {
    const dw_slices *slices;
    dw_slice_task *task;
    void *context;
    unsigned shares;
    struct {
        _Alignas(64) atomic_uint next;
        unsigned end;
    } share[DW_MAX_THREADS];
} sharing;

dw_slices dw_slices_of(const dw_format *format) {
    size_t pixels = (size_t)format->width * format->height;
    size_t total = pixels * dw_pixel_size(format->pixel);
    size_t share = DW_DIVIDE_UP(pixels, DW_DIVIDE_UP(total, TARGET_BYTES));
    size_t step = DW_ROUND_UP(share, UNIT_PIXELS) * dw_pixel_size(format->pixel);
    return (dw_slices){.count = DW_DIVIDE_UP(total, step), .step = step, .total = total};
}

dw_slice dw_slice_at(const dw_slices *slices, unsigned index) {
    size_t start = index * slices->step;
    return (dw_slice){index, start, DW_MIN(slices->step, slices->total - start)};
}

/* The thread's own share first, then what is left of the others'. */
static void work(void *context, unsigned index, unsigned thread) {
    (void)index;
    sharing *run = context;
    for (unsigned turn = 0; turn < run->shares; turn++) {
        unsigned owner = (thread + turn) % run->shares, next;
        while ((next = atomic_fetch_add(&run->share[owner].next, 1)) < run->share[owner].end)
            run->task(run->context, dw_slice_at(run->slices, next), thread);
    }
}

void dw_slices_run(const dw_slices *slices, dw_workers *workers, dw_slice_task *task,
                   void *context) {
    sharing run = {slices, task, context, DW_MIN(dw_workers_count(workers), slices->count)};
    for (unsigned i = 0; i < run.shares; i++) {
        atomic_init(&run.share[i].next, slices->count * i / run.shares);
        run.share[i].end = slices->count * (i + 1) / run.shares;
    }
    dw_workers_run(workers, run.shares, work, &run);
}

dw_workers *dw_slices_light_workers(const dw_slices *slices, dw_workers *workers) {
    return slices->total >= LIGHT_BYTES ? workers : NULL;
}
