#include "tools/bench/peer.h"

#include <stdlib.h>

#include "common/base/error.h"
#include "common/filter/bound.h"
#include "io/ros/rvl.h"

static dw_status encode(bench_subject *base, const dw_image *image, bool key, dw_packet *packet,
                        dw_error *error) {
    bench_peer *self = (bench_peer *)base;
    size_t size = self->type->pack(self, image->pixels, key);
    *packet = (dw_packet){.data = self->packed, .size = size, .key = key};
    return size ? DW_OK : dw_fail(error, DW_ERROR_DATA, "the library could not encode it");
}

static dw_status decode(bench_subject *base, const dw_packet *packet, const void **pixels,
                        dw_error *error) {
    bench_peer *self = (bench_peer *)base;
    *pixels = self->pixels;
    if (!self->type->unpack(self, packet))
        return dw_fail(error, DW_ERROR_DATA, "the library could not decode it");
    return DW_OK;
}

static void destroy(bench_subject *base) {
    bench_peer *self = (bench_peer *)base;
    if (self->type->close)
        self->type->close(self);
    dw_scratch_destroy(self->packed);
    dw_scratch_destroy(self->pixels);
    free(self);
}

static bench_peer *create(const bench_peer_type *type, const dw_format *format,
                          dw_error_bound bound) {
    bench_peer *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    /* Above every library's worst case, with the sides padded to whole JPEG blocks. */
    size_t capacity = RVL_BOUND((format->width + 16) * (format->height + 16)) + 4096;
    *self =
        (bench_peer){{encode, decode, NULL, destroy, *format, type->lossy ? DW_LOSSY : DW_EXACT},
                     type,
                     dw_format_size(format),
                     capacity,
                     dw_scratch_create(capacity),
                     dw_scratch_create(dw_format_size(format))};
    if (!dw_bound_is_zero(bound)) {
        dw_stream_info promise = {*format};
        dw_bound_set(&promise, bound);
        self->base.max_error = promise.max_error;
        self->base.bound = bound;
    }
    if (type->open)
        type->open(self);
    if (self->packed && self->pixels && (!type->open || (self->packer && self->unpacker)))
        return self;
    destroy(&self->base);
    return NULL;
}

dw_status bench_peer_row(const bench_plan *plan, const bench_clip *clip,
                         const bench_peer_type *type, dw_error_bound bound, dw_error *error) {
    dw_stream stream = dw_pixel_stream(clip->format.pixel);
    if (!(type->streams & DW_STREAM_BIT(stream)) || !bench_report_wants(plan->report, type->name))
        return DW_OK;
    if (type->load && !type->load())
        return DW_OK;
    bench_peer *self = create(type, &clip->format, bound);
    if (!self)
        return dw_fail_memory(error);
    bench_clip part = bench_clip_start(clip, type->frames);
    bench_row row = {dw_stream_name(stream), type->filter, type->name, 1};
    return bench_trial(plan, &part, &self->base, row, error);
}
