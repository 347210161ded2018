#include <lz4.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/codec/delta_kernels.h"
#include "common/codec/runs.h"
#include "tools/bench/pipeline.h"
#include "tools/bench/sections.h"

/* As in the article: a whole frame, then two deltas. */
#define MEMORY_FRAMES 3
/* A second of the clip, for the filter's refresh to count as it does in a long stream. */
#define SOCKET_FRAMES 30

typedef struct method {
    const char *name;
    dw_stream stream;
    dw_runs_layout layout; /* all zero for LZ4 */
} method;

/* Colour is four bytes a pixel here, as the article's was. */
static const method methods[] = {
    {"rle:16-bit", DW_DEPTH, {2, 1, 1}},
    {"lz4:whole", DW_DEPTH},
    {"rle:8-bit-3-of-4", DW_COLOR, {1, 3, 4}},
    {"rle:32-bit", DW_COLOR, {4, 1, 1}},
    {"lz4:whole", DW_COLOR},
};

typedef struct delta_subject {
    bench_subject base;
    dw_delta delta;
    dw_runs *runs; /* NULL for LZ4 */
    size_t size, count, capacity;
    const uint8_t *previous;
    uint8_t *changes, *packed, *decoded, *spare;
} delta_subject;

static dw_status encode(bench_subject *base, const dw_image *image, bool key, dw_packet *packet,
                        dw_error *error) {
    (void)error;
    delta_subject *self = (delta_subject *)base;
    const uint8_t *block = key ? image->pixels : self->changes;
    if (!key)
        self->delta.take(image->pixels, self->previous, self->changes, self->size);
    self->previous = image->pixels;
    *packet = (dw_packet){.data = self->packed, .key = key};
    if (self->runs)
        packet->size = dw_runs_encode(self->runs, block, self->count, self->packed, self->capacity);
    else
        packet->size = LZ4_compress_default((const char *)block, (char *)self->packed, self->size,
                                            self->capacity);
    return DW_OK;
}

static dw_status decode(bench_subject *base, const dw_packet *packet, const void **pixels,
                        dw_error *error) {
    delta_subject *self = (delta_subject *)base;
    uint8_t *block = self->spare;
    if (self->runs ? !dw_runs_decode(self->runs, packet->data, packet->size, block, self->count)
                   : LZ4_decompress_safe((const char *)packet->data, (char *)block, packet->size,
                                         self->size) < 0)
        return dw_fail(error, DW_ERROR_DATA, "a frame could not be decoded");
    if (!packet->key)
        self->delta.undo(block, self->decoded, block, self->size);
    self->spare = self->decoded;
    *pixels = self->decoded = block;
    return DW_OK;
}

static void destroy(bench_subject *base) {
    delta_subject *self = (delta_subject *)base;
    dw_runs_destroy(self->runs);
    dw_scratch_destroy(self->changes);
    dw_scratch_destroy(self->packed);
    dw_scratch_destroy(self->decoded);
    dw_scratch_destroy(self->spare);
    free(self);
}

static delta_subject *create(const method *way, const dw_format *format) {
    delta_subject *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->base = (bench_subject){encode, decode, NULL, destroy, *format, DW_EXACT};
    self->delta = DW_KERNELS(dw_delta)->streams[way->stream];
    self->size = dw_format_size(format);
    self->capacity = LZ4_compressBound(self->size);
    if (way->layout.stride) {
        self->count = self->size / (way->layout.element_size * way->layout.stride);
        self->capacity = dw_runs_bound(&way->layout, self->count);
        self->runs = dw_runs_create(&way->layout, self->count);
    }
    self->changes = dw_scratch_create(self->size);
    self->packed = dw_scratch_create(self->capacity);
    self->decoded = dw_scratch_create(self->size);
    self->spare = dw_scratch_create(self->size);
    if (!self->changes || !self->packed || !self->decoded || !self->spare ||
        (way->layout.stride && !self->runs)) {
        destroy(&self->base);
        return NULL;
    }
    return self;
}

static dw_status memory_rows(const bench_plan *plan, dw_stream stream, const bench_clip *clip,
                             dw_error *error) {
    for (const method *way = methods; way < methods + DW_COUNT(methods); way++) {
        if (way->stream != stream || !bench_report_wants(plan->report, way->name))
            continue;
        delta_subject *self = create(way, &clip->format);
        if (!self)
            return dw_fail_memory(error);
        bench_row row = {dw_stream_name(stream), "none", way->name, 1};
        DW_TRY(bench_trial(plan, clip, &self->base, row, error));
    }
    return DW_OK;
}

/* The fourth byte is 0, as in the Kinect SDK's frames and in memory that a decoder has skipped. */
static void add_alpha(const dw_image *from, void *pixels) {
    uint8_t *bytes = pixels;
    dw_image_to_rgb(from, bytes);
    for (size_t i = (size_t)from->format.width * from->format.height; i-- > 0;)
        dw_store32(bytes + 4 * i, dw_load32(bytes + 3 * i) & 0xffffff);
}

dw_status bench_memory(const bench_plan *plan, dw_error *error) {
    bench_report_section(plan->report, "memory",
                         "The delta of three unfiltered frames, in memory; colour has an alpha");
    bench_clip depth = bench_clip_start(&plan->clips[DW_DEPTH], MEMORY_FRAMES);
    bench_clip color = bench_clip_start(&plan->clips[DW_COLOR], MEMORY_FRAMES), with_alpha;
    if (depth.count > 0)
        DW_TRY(memory_rows(plan, DW_DEPTH, &depth, error));
    if (color.count == 0)
        return DW_OK;
    dw_format bytes = {DW_PIXEL_GRAY, color.format.width * 4, color.format.height};
    DW_TRY(bench_clip_convert(&color, &bytes, add_alpha, &with_alpha, error));
    dw_status status = memory_rows(plan, DW_COLOR, &with_alpha, error);
    bench_clip_free(&with_alpha);
    return status;
}

dw_status bench_socket(const bench_plan *plan, dw_error *error) {
    static const char *const codecs[] = {"rle", "lz4"};
    static const char *const filters[DW_STREAM_COUNT][3] = {
        [DW_DEPTH] = {"none", "median:radius=3:noise=5", "median:radius=3"},
        [DW_COLOR] = {"none", "median:radius=7:noise=5", "median:radius=7"},
    };
    bench_report_section(plan->report, "socket",
                         "Through a loopback socket, whose time is part of decoding");
    bench_plan one_count = *plan;
    one_count.thread_variants = 1;
    for (dw_stream stream = 0; stream <= DW_COLOR; stream++) {
        bench_clip clip = bench_clip_start(&plan->clips[stream], SOCKET_FRAMES);
        if (clip.count == 0)
            continue;
        DW_TRY(
            bench_pipeline_rows(&one_count, &clip, &(bench_pipeline){"none", "none", true}, error));
        for (size_t codec = 0; codec < DW_COUNT(codecs); codec++) {
            for (size_t filter = 0; filter < DW_COUNT(filters[stream]); filter++) {
                bench_pipeline pipeline = {filters[stream][filter], codecs[codec], true};
                DW_TRY(bench_pipeline_rows(&one_count, &clip, &pipeline, error));
            }
        }
    }
    return DW_OK;
}
