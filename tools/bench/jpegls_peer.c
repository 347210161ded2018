/* JPEG-LS by CharLS: lossless, and in two ways that keep an error bound.
 *
 * Its near-lossless mode has one tolerance for a whole image, which must then be that of the
 * nearest reading. The other way makes up for that: it numbers the widest steps that the bound
 * allows at each distance, and codes those numbers without loss. */
#include "config.h"
#include "io/library.h"
#include "tools/bench/peer.h"
#include "tools/bench/peers.h"

#if DW_HAVE_CHARLS

#include <charls/charls.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/filter/bound.h"
#include "common/filter/chain.h"

#define FUNCTIONS(X)                                                                               \
    X(charls_jpegls_decoder_create)                                                                \
    X(charls_jpegls_decoder_decode_to_buffer)                                                      \
    X(charls_jpegls_decoder_destroy)                                                               \
    X(charls_jpegls_decoder_get_near_lossless)                                                     \
    X(charls_jpegls_decoder_read_header)                                                           \
    X(charls_jpegls_decoder_set_source_buffer)                                                     \
    X(charls_jpegls_encoder_create)                                                                \
    X(charls_jpegls_encoder_destroy)                                                               \
    X(charls_jpegls_encoder_encode_from_buffer)                                                    \
    X(charls_jpegls_encoder_get_bytes_written)                                                     \
    X(charls_jpegls_encoder_set_color_transformation)                                              \
    X(charls_jpegls_encoder_set_destination_buffer)                                                \
    X(charls_jpegls_encoder_set_frame_info)                                                        \
    X(charls_jpegls_encoder_set_interleave_mode)                                                   \
    X(charls_jpegls_encoder_set_near_lossless)

DW_LIBRARY("libcharls.so.2", FUNCTIONS)

enum { VALUES = UINT16_MAX + 1, MAX_TOLERANCE = 255, FRAMES = 30 };

/* Fewer bits make shorter escapes. With fewer than nine, CharLS would want bytes. */
static int32_t bits_of(const bench_peer *self, const uint16_t *depth) {
    uint16_t all = 1 << 8;
    for (size_t i = 0; i < self->size / 2; i++)
        all |= depth[i];
    return 32 - __builtin_clz(all);
}

static bool set_up(charls_jpegls_encoder *encoder, const bench_peer *self, const void *pixels,
                   int32_t tolerance) {
    const dw_format *format = &self->base.output;
    charls_frame_info frame = {format->width, format->height,
                               dw_pixel_is_depth(format->pixel) ? bits_of(self, pixels) : 8,
                               (int32_t)dw_pixel_channels(format->pixel)};
    if (format->pixel == DW_PIXEL_RGB &&
        (library.charls_jpegls_encoder_set_interleave_mode(encoder, CHARLS_INTERLEAVE_MODE_LINE) ||
         library.charls_jpegls_encoder_set_color_transformation(encoder,
                                                                CHARLS_COLOR_TRANSFORMATION_HP1)))
        return false;
    return !library.charls_jpegls_encoder_set_frame_info(encoder, &frame) &&
           !library.charls_jpegls_encoder_set_near_lossless(encoder, tolerance) &&
           !library.charls_jpegls_encoder_set_destination_buffer(encoder, self->packed,
                                                                 self->capacity);
}

static size_t encode(bench_peer *self, const void *pixels, int32_t tolerance) {
    charls_jpegls_encoder *encoder = library.charls_jpegls_encoder_create();
    size_t size = 0;
    if (encoder && set_up(encoder, self, pixels, tolerance) &&
        !library.charls_jpegls_encoder_encode_from_buffer(encoder, pixels, self->size, 0) &&
        library.charls_jpegls_encoder_get_bytes_written(encoder, &size))
        size = 0;
    library.charls_jpegls_encoder_destroy(encoder);
    return size;
}

static bool decode(bench_peer *self, const dw_packet *packet, int32_t *tolerance) {
    charls_jpegls_decoder *decoder = library.charls_jpegls_decoder_create();
    bool decoded =
        decoder &&
        !library.charls_jpegls_decoder_set_source_buffer(decoder, packet->data, packet->size) &&
        !library.charls_jpegls_decoder_read_header(decoder) &&
        !library.charls_jpegls_decoder_get_near_lossless(decoder, 0, tolerance) &&
        !library.charls_jpegls_decoder_decode_to_buffer(decoder, self->pixels, self->size, 0);
    library.charls_jpegls_decoder_destroy(decoder);
    return decoded;
}

static size_t exact_pack(bench_peer *self, const void *pixels, bool key) {
    (void)key;
    return encode(self, pixels, 0);
}

static bool exact_unpack(bench_peer *self, const dw_packet *packet) {
    int32_t tolerance;
    return decode(self, packet, &tolerance);
}

/* ---- Near-lossless. Holes stay apart from readings while the tolerance is under half of each.
 * ---- */

static size_t near_pack(bench_peer *self, const void *pixels, bool key) {
    (void)key;
    const uint16_t *depth = pixels;
    uint16_t below_nearest = UINT16_MAX - 1;
    for (size_t i = 0; i < self->size / 2; i++)
        below_nearest = DW_MIN(below_nearest, (uint16_t)(depth[i] - 1));
    unsigned allowed = dw_bound_allowance(&self->base.output, self->base.bound, below_nearest + 1);
    return encode(self, pixels, DW_MIN(allowed, DW_MIN(below_nearest / 2U, MAX_TOLERANCE)));
}

static bool near_unpack(bench_peer *self, const dw_packet *packet) {
    int32_t tolerance;
    if (!decode(self, packet, &tolerance))
        return false;
    uint16_t *depth = self->pixels;
    for (size_t i = 0, count = self->size / 2; i < count; i++)
        depth[i] = depth[i] > tolerance ? depth[i] : 0;
    return true;
}

/* ---- On a grid. The packer is the grid, and the unpacker an image of numbers. ---- */

typedef struct grid {
    uint16_t numbers[VALUES], values[VALUES];
} grid;

static void grid_open(bench_peer *self) {
    grid *steps = self->packer = calloc(1, sizeof *steps);
    self->unpacker = malloc(self->size);
    for (unsigned value = 1, number = 0; steps && value < VALUES; value++) {
        unsigned allowed = dw_bound_allowance(&self->base.output, self->base.bound, value);
        if (number == 0 || value > steps->values[number] + allowed)
            steps->values[++number] = DW_MIN(value + allowed, UINT16_MAX);
        steps->numbers[value] = number;
    }
}

static void grid_close(bench_peer *self) {
    free(self->packer);
    free(self->unpacker);
}

static void look_up(const uint16_t *table, const uint16_t *from, uint16_t *to, size_t size) {
    for (size_t i = 0; i < size / 2; i++)
        to[i] = table[from[i]];
}

static size_t grid_pack(bench_peer *self, const void *pixels, bool key) {
    look_up(((grid *)self->packer)->numbers, pixels, self->unpacker, self->size);
    return exact_pack(self, self->unpacker, key);
}

static bool grid_unpack(bench_peer *self, const dw_packet *packet) {
    bool decoded = exact_unpack(self, packet);
    look_up(((grid *)self->packer)->values, self->pixels, self->pixels, self->size);
    return decoded;
}

/* ---- Rows ---- */

dw_status bench_jpegls_peer(const bench_plan *plan, const bench_clip *clip, dw_error *error) {
    static const bench_peer_type type = {"peer:jpegls",      "none",      FRAMES,
                                         DW_DEPTH_AND_COLOR, false,       exact_pack,
                                         exact_unpack,       .load = load};
    return bench_peer_row(plan, clip, &type, (dw_error_bound){0}, error);
}

dw_status bench_bounded_peers(const bench_plan *plan, const bench_clip *clip, const char *filter,
                              dw_error *error) {
    dw_chain *chain;
    DW_TRY(dw_chain_create(filter, &clip->format, false, NULL, &chain, error));
    dw_stage_traits traits = *dw_chain_traits(chain);
    dw_chain_destroy(chain);
    /* In raw disparity they know only steps. */
    if (traits.lossy || dw_bound_allowance(&clip->format, traits.bound, UINT16_MAX) == 0)
        return DW_OK;

    const bench_peer_type types[] = {
        {"peer:jpegls:near", filter, FRAMES, DW_STREAM_BIT(DW_DEPTH), false, near_pack, near_unpack,
         .load = load},
        {"peer:jpegls:grid", filter, FRAMES, DW_STREAM_BIT(DW_DEPTH), false, grid_pack, grid_unpack,
         grid_open, grid_close, load},
    };
    for (size_t i = 0; i < DW_COUNT(types); i++)
        DW_TRY(bench_peer_row(plan, clip, &types[i], traits.bound, error));
    return DW_OK;
}

#else

dw_status bench_jpegls_peer(const bench_plan *plan, const bench_clip *clip, dw_error *error) {
    (void)plan, (void)clip, (void)error;
    return DW_OK;
}

dw_status bench_bounded_peers(const bench_plan *plan, const bench_clip *clip, const char *filter,
                              dw_error *error) {
    (void)plan, (void)clip, (void)filter, (void)error;
    return DW_OK;
}

#endif
