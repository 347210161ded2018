#include <libdeflate.h>
#include <lz4.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "config.h"
#include "io/ros/rvl.h"
#include "tools/bench/peer.h"
#include "tools/bench/peers.h"
#include "tools/bench/trvl.h"

#if DW_HAVE_JPEG
#include <turbojpeg.h>
#endif

#define ZLIB_LEVEL 6
#define ZSTD_LEVEL 1
#define JPEG_QUALITY 75
/* Temporal RVL's dead band: its authors' 10 mm, or one step of raw disparity. */
#define HOLD_METRES 0.01

static size_t copy_pack(bench_peer *self, const void *pixels, bool key) {
    (void)key;
    memcpy(self->packed, pixels, self->size);
    return self->size;
}

static bool copy_unpack(bench_peer *self, const dw_packet *packet) {
    return memcpy(self->pixels, packet->data, packet->size);
}

static size_t lz4_pack(bench_peer *self, const void *pixels, bool key) {
    (void)key;
    return LZ4_compress_default(pixels, self->packed, self->size, self->capacity);
}

static bool lz4_unpack(bench_peer *self, const dw_packet *packet) {
    return LZ4_decompress_safe((const char *)packet->data, self->pixels, packet->size, self->size) >
           0;
}

static void zlib_open(bench_peer *self) {
    self->packer = libdeflate_alloc_compressor(ZLIB_LEVEL);
    self->unpacker = libdeflate_alloc_decompressor();
}

static void zlib_close(bench_peer *self) {
    libdeflate_free_compressor(self->packer);
    libdeflate_free_decompressor(self->unpacker);
}

static size_t zlib_pack(bench_peer *self, const void *pixels, bool key) {
    (void)key;
    return libdeflate_zlib_compress(self->packer, pixels, self->size, self->packed, self->capacity);
}

static bool zlib_unpack(bench_peer *self, const dw_packet *packet) {
    return libdeflate_zlib_decompress(self->unpacker, packet->data, packet->size, self->pixels,
                                      self->size, NULL) == LIBDEFLATE_SUCCESS;
}

static void zstd_open(bench_peer *self) {
    self->packer = ZSTD_createCCtx();
    self->unpacker = ZSTD_createDCtx();
}

static void zstd_close(bench_peer *self) {
    ZSTD_freeCCtx(self->packer);
    ZSTD_freeDCtx(self->unpacker);
}

static size_t zstd_pack(bench_peer *self, const void *pixels, bool key) {
    (void)key;
    size_t size = ZSTD_compressCCtx(self->packer, self->packed, self->capacity, pixels, self->size,
                                    ZSTD_LEVEL);
    return ZSTD_isError(size) ? 0 : size;
}

static bool zstd_unpack(bench_peer *self, const dw_packet *packet) {
    return ZSTD_decompressDCtx(self->unpacker, self->pixels, self->size, packet->data,
                               packet->size) == self->size;
}

static size_t png_pack(bench_peer *self, const void *pixels, bool key) {
    (void)key;
    const dw_format *format = &self->base.output;
    png_image image = {.version = PNG_IMAGE_VERSION, format->width, format->height};
    image.format = dw_pixel_is_depth(format->pixel) ? PNG_FORMAT_LINEAR_Y
                   : format->pixel == DW_PIXEL_RGB  ? PNG_FORMAT_RGB
                                                    : PNG_FORMAT_GRAY;
    png_alloc_size_t size = self->capacity;
    return png_image_write_to_memory(&image, self->packed, &size, 0, pixels, 0, NULL) ? size : 0;
}

static bool png_unpack(bench_peer *self, const dw_packet *packet) {
    png_image image = {.version = PNG_IMAGE_VERSION};
    return png_image_begin_read_from_memory(&image, packet->data, packet->size) &&
           png_image_finish_read(&image, NULL, self->pixels, 0, NULL);
}

static size_t rvl_pack(bench_peer *self, const void *pixels, bool key) {
    (void)key;
    return rvl_encode(pixels, self->size / 2, self->packed);
}

static bool rvl_unpack(bench_peer *self, const dw_packet *packet) {
    return rvl_decode(packet->data, packet->size, self->pixels, self->size / 2);
}

/* The packer is the held frame, then the holes' ages; the unpacker is the differences. */
static dw_status trvl_expect(bench_subject *base, const dw_image *image, const void **pixels,
                             dw_error *error) {
    (void)image, (void)error;
    *pixels = ((bench_peer *)base)->packer;
    return DW_OK;
}

static void trvl_open(bench_peer *self) {
    self->packer = malloc(self->size + self->size / 2);
    self->unpacker = malloc(self->size);
    self->base.expect = trvl_expect;
}

static void trvl_close(bench_peer *self) {
    free(self->packer);
    free(self->unpacker);
}

static size_t trvl_pack(bench_peer *self, const void *pixels, bool key) {
    const dw_format *format = &self->base.output;
    if (key)
        memset(self->packer, 0, self->size + self->size / 2);
    unsigned threshold =
        format->pixel == DW_PIXEL_METRIC ? HOLD_METRES * format->units_per_metre : 1;
    trvl_hold(pixels, self->size / 2, threshold, self->packer, (uint8_t *)self->packer + self->size,
              self->unpacker);
    return rvl_encode(self->unpacker, self->size / 2, self->packed);
}

static bool trvl_unpack(bench_peer *self, const dw_packet *packet) {
    uint16_t *pixels = self->pixels;
    int16_t *differences = self->unpacker;
    size_t count = self->size / 2;
    if (packet->key)
        memset(pixels, 0, self->size);
    if (!rvl_decode(packet->data, packet->size, differences, count))
        return false;
    for (size_t i = 0; i < count; i++)
        pixels[i] += differences[i];
    return true;
}

#if DW_HAVE_JPEG
static void jpeg_open(bench_peer *self) {
    self->packer = tjInitCompress();
    self->unpacker = tjInitDecompress();
}

static void jpeg_close(bench_peer *self) {
    tjDestroy(self->packer);
    tjDestroy(self->unpacker);
}

static size_t jpeg_pack(bench_peer *self, const void *pixels, bool key) {
    (void)key;
    const dw_format *format = &self->base.output;
    bool rgb = format->pixel == DW_PIXEL_RGB;
    unsigned char *file = self->packed;
    unsigned long size = self->capacity;
    int failed = tjCompress2(self->packer, pixels, format->width, 0, format->height,
                             rgb ? TJPF_RGB : TJPF_GRAY, &file, &size,
                             rgb ? TJSAMP_420 : TJSAMP_GRAY, JPEG_QUALITY, TJFLAG_NOREALLOC);
    return failed ? 0 : size;
}

static bool jpeg_unpack(bench_peer *self, const dw_packet *packet) {
    int layout = self->base.output.pixel == DW_PIXEL_RGB ? TJPF_RGB : TJPF_GRAY;
    return tjDecompress2(self->unpacker, packet->data, packet->size, self->pixels, 0, 0, 0, layout,
                         0) == 0;
}
#endif

#define DEPTH DW_STREAM_BIT(DW_DEPTH)
#define EVERY SIZE_MAX

static const bench_peer_type peer_types[] = {
    {"floor:memcpy", "none", EVERY, DW_ALL_STREAMS, false, copy_pack, copy_unpack},
    {"peer:lz4", "none", EVERY, DW_ALL_STREAMS, false, lz4_pack, lz4_unpack},
    {"peer:zlib", "none", 8, DW_ALL_STREAMS, false, zlib_pack, zlib_unpack, zlib_open, zlib_close},
    {"peer:zstd", "none", EVERY, DW_ALL_STREAMS, false, zstd_pack, zstd_unpack, zstd_open,
     zstd_close},
    {"peer:png", "none", 4, DW_ALL_STREAMS, false, png_pack, png_unpack},
    {"peer:rvl", "none", EVERY, DEPTH, false, rvl_pack, rvl_unpack},
    {"peer:trvl", "its own dead band", EVERY, DEPTH, true, trvl_pack, trvl_unpack, trvl_open,
     trvl_close},
#if DW_HAVE_JPEG
    {"peer:turbojpeg", "none", EVERY, DW_STREAM_BIT(DW_COLOR), true, jpeg_pack, jpeg_unpack,
     jpeg_open, jpeg_close},
#endif
};

dw_status bench_library_peers(const bench_plan *plan, const bench_clip *clip, dw_error *error) {
    for (size_t i = 0; i < DW_COUNT(peer_types); i++)
        DW_TRY(bench_peer_row(plan, clip, &peer_types[i], (dw_error_bound){0}, error));
    return DW_OK;
}
