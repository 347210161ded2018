/* Lossy colour through TurboJPEG. A packet is one baseline JPEG file.
 *
 * Threads compress bands of the image as files of their own. A band's scan starts just as a restart
 * interval does, so the scans join into one file with a restart marker between each two. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <turbojpeg.h>

#include "common/codec/codec.h"
#include "common/codec/lossy_syntax.h"
#include "common/error.h"
#include "common/image.h"
#include "common/util.h"

enum { START_OF_FRAME = 0xc0, RESTART = 0xd0, END = 0xd9, START_OF_SCAN = 0xda, INTERVAL = 0xdd };

/* A band is whole rows of blocks, and about this many pixels. */
#define BAND_PIXELS 51200
#define MAX_BANDS (DW_MAX_SIDE / 16)

typedef struct jpeg {
    dw_format format;
    int quality, sampling, pixel_format;
    dw_workers *workers;
    tjhandle handles[DW_MAX_THREADS];

    unsigned band_rows, band_count;
    size_t band_capacity;
    uint8_t *bands;
    unsigned long band_sizes[MAX_BANDS];
} jpeg;

typedef struct encode_job {
    jpeg *codec;
    const uint8_t *pixels;
    atomic_bool failed;
} encode_job;

/* TurboJPEG's own bound, with room for the restart markers. */
static size_t bound(const dw_format *format) {
    int sampling = format->pixel == DW_PIXEL_GRAY ? TJSAMP_GRAY : TJSAMP_444;
    return tjBufSize(DW_ROUND_UP(format->width, 16), DW_ROUND_UP(format->height, 16), sampling) +
           4 * MAX_BANDS;
}

/* With any of these TurboJPEG writes scans that cannot be joined. */
static bool environment_changes_scans(void) {
    return getenv("TJ_OPTIMIZE") || getenv("TJ_ARITHMETIC") || getenv("TJ_RESTART") ||
           getenv("TJ_PROGRESSIVE");
}

static bool plan_bands(jpeg *codec) {
    unsigned width = codec->format.width, height = codec->format.height;
    unsigned rows = DW_ROUND_UP(DW_DIVIDE_UP(BAND_PIXELS, width), 16);
    codec->band_rows = environment_changes_scans() ? height : DW_MIN(rows, height);
    codec->band_count = DW_DIVIDE_UP(height, codec->band_rows);
    codec->band_capacity = tjBufSize(width, codec->band_rows, codec->sampling);
    codec->bands = malloc(codec->band_capacity * codec->band_count);
    return codec->bands;
}

static dw_status create(const dw_codec_setup *setup, void **state, dw_error *error) {
    jpeg *codec = *state = calloc(1, sizeof *codec);
    if (!codec)
        return dw_fail_memory(error);
    bool gray = setup->format.pixel == DW_PIXEL_GRAY;
    codec->format = setup->format;
    codec->quality = (int)setup->values[DW_JPEG_QUALITY];
    codec->sampling = gray                                 ? TJSAMP_GRAY
                      : setup->values[DW_JPEG_CHROMA] == 0 ? TJSAMP_420
                                                           : TJSAMP_444;
    codec->pixel_format = gray ? TJPF_GRAY : TJPF_RGB;
    if (setup->decoding)
        return DW_OK;

    codec->workers = setup->workers;
    for (unsigned i = 0; i < dw_workers_count(codec->workers); i++) {
        codec->handles[i] = tjInitCompress();
        if (!codec->handles[i])
            return dw_fail_memory(error);
    }
    return plan_bands(codec) ? DW_OK : dw_fail_memory(error);
}

static void destroy(void *state) {
    jpeg *codec = state;
    for (unsigned i = 0; i < DW_MAX_THREADS && codec->handles[i]; i++)
        tjDestroy(codec->handles[i]);
    free(codec->bands);
    free(codec);
}

static void compress_band(void *context, unsigned index, unsigned thread) {
    encode_job *job = context;
    jpeg *codec = job->codec;
    const dw_format *format = &codec->format;
    size_t top = index * codec->band_rows, pitch = format->width * dw_pixel_size(format->pixel);
    uint8_t *file = codec->bands + index * codec->band_capacity;
    if (tjCompress2(codec->handles[thread], job->pixels + top * pitch, format->width, 0,
                    DW_MIN(codec->band_rows, format->height - top), codec->pixel_format, &file,
                    &codec->band_sizes[index], codec->sampling, codec->quality,
                    TJFLAG_NOREALLOC | TJFLAG_ACCURATEDCT) != 0)
        job->failed = true;
}

static size_t segment_size(const uint8_t *segment) {
    return 2 + __builtin_bswap16(dw_load16(segment + 2));
}

/* Where a segment starts in a file of our own, which is known to have it. */
static size_t find_segment(const uint8_t *file, uint8_t marker) {
    size_t at = 2;
    while (file[at + 1] != marker)
        at += segment_size(file + at);
    return at;
}

static uint8_t *put16(uint8_t *to, unsigned value) {
    dw_store16(to, __builtin_bswap16(value));
    return to + 2;
}

static uint8_t *put_marker(uint8_t *to, unsigned marker) {
    return put16(to, 0xff00 | marker);
}

static size_t join_bands(const jpeg *codec, uint8_t *packet) {
    size_t scan = find_segment(codec->bands, START_OF_SCAN);
    size_t data = scan + segment_size(codec->bands + scan);
    unsigned blocks = DW_DIVIDE_UP(codec->format.width, tjMCUWidth[codec->sampling]) *
                      (codec->band_rows / tjMCUHeight[codec->sampling]);

    uint8_t *next = mempcpy(packet, codec->bands, scan);
    put16(packet + find_segment(packet, START_OF_FRAME) + 5, codec->format.height);
    next = put16(put16(put_marker(next, INTERVAL), 4), blocks);
    next = mempcpy(next, codec->bands + scan, data - scan);
    for (unsigned i = 0; i < codec->band_count; i++) {
        const uint8_t *file = codec->bands + i * codec->band_capacity;
        next = mempcpy(next, file + data, codec->band_sizes[i] - data - 2);
        next = put_marker(next, i + 1 < codec->band_count ? RESTART + i % 8 : END);
    }
    return next - packet;
}

static dw_status encode(void *state, const void *pixels, const void *previous, uint8_t *packet,
                        size_t *size, dw_error *error) {
    (void)previous;
    jpeg *codec = state;
    encode_job job = {codec, pixels, false};
    dw_workers_run(codec->workers, codec->band_count, compress_band, &job);
    /* The arguments are sound and the buffer is of TurboJPEG's bound, so only memory can fail. */
    if (job.failed)
        return dw_fail_memory(error);
    if (codec->band_count > 1) {
        *size = join_bands(codec, packet);
    } else {
        *size = codec->band_sizes[0];
        memcpy(packet, codec->bands, *size);
    }
    return DW_OK;
}

static dw_status decompress(const jpeg *codec, const uint8_t *packet, size_t size, void *pixels,
                            dw_error *error) {
    tjhandle handle = codec->handles[0];
    int width = 0, height = 0, sampling, space;
    bool sound = tjDecompressHeader3(handle, packet, size, &width, &height, &sampling, &space) == 0;
    if (sound &&
        ((unsigned)width != codec->format.width || (unsigned)height != codec->format.height))
        return dw_fail(error, DW_ERROR_DATA, "a JPEG image is %dx%d in a stream of %ux%u", width,
                       height, codec->format.width, codec->format.height);
    if (!sound || tjDecompress2(handle, packet, size, pixels, width, 0, height, codec->pixel_format,
                                TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS) != 0)
        return dw_fail(error, DW_ERROR_DATA, "an image's JPEG data is damaged: %s",
                       tjGetErrorStr2(handle));
    return DW_OK;
}

/* After a damaged header a handle is still in the middle of that file, so it is not used again. */
static dw_status decode(void *state, const uint8_t *packet, size_t size, const void *previous,
                        void *pixels, dw_error *error) {
    (void)previous;
    jpeg *codec = state;
    if (!codec->handles[0] && !(codec->handles[0] = tjInitDecompress()))
        return dw_fail_memory(error);
    dw_status status = decompress(codec, packet, size, pixels, error);
    if (status != DW_OK) {
        tjDestroy(codec->handles[0]);
        codec->handles[0] = NULL;
    }
    return status;
}

const dw_codec_type dw_codec_jpeg = {
    .syntax = DW_JPEG_SYNTAX,
    .lossy = true,
    .independent = true,
    .bound = bound,
    .create = create,
    .destroy = destroy,
    .encode = encode,
    .decode = decode,
};
