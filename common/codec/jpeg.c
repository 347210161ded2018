/* Lossy colour through TurboJPEG. A packet is one baseline JPEG file, in bands for the threads. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <turbojpeg.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/codec/codec.h"
#include "common/codec/jpeg_bands.h"
#include "common/codec/lossy_syntax.h"
#include "common/codec/yuv_kernels.h"
#include "common/image/image.h"

/* A band is whole rows of blocks, and about this many pixels. */
#define BAND_PIXELS 51200

/* Each scan is a pass over the image, and may take only a few bytes. TJ_PROGRESSIVE makes ten. */
#define MAX_SCANS 16

typedef struct jpeg {
    dw_format format;
    size_t pitch;
    int pixel_format;
    dw_workers *workers;
    tjhandle handles[DW_MAX_THREADS];
    uint8_t *scratch; /* the bands' files when encoding, and the parts' rows when decoding */

    /* Encoding. */
    int quality, sampling;
    unsigned band_rows, band_count;
    const dw_yuv_kernels *kernels;
    uint8_t *planes; /* for YUYV only: room for a band, for each thread */
    dw_jpeg_file bands[DW_JPEG_MAX_BANDS];
} jpeg;

static unsigned band_rows_of(const dw_format *format) {
    return DW_MIN(DW_ROUND_UP(DW_DIVIDE_UP(BAND_PIXELS, format->width), 16), format->height);
}

/* All that TurboJPEG may write for each band, at either sampling. */
static size_t bound(const dw_format *format) {
    int sampling = format->pixel == DW_PIXEL_GRAY ? TJSAMP_GRAY : TJSAMP_444;
    unsigned rows = band_rows_of(format);
    return DW_DIVIDE_UP(format->height, rows) *
           tjBufSize(DW_ROUND_UP(format->width, 16), DW_ROUND_UP(rows, 16), sampling);
}

static unsigned mcus_across(const jpeg *codec, int sampling) {
    return DW_DIVIDE_UP(codec->format.width, tjMCUWidth[sampling]);
}

/* With any of these TurboJPEG writes scans that cannot be joined. */
static bool environment_changes_scans(void) {
    return getenv("TJ_OPTIMIZE") || getenv("TJ_ARITHMETIC") || getenv("TJ_RESTART") ||
           getenv("TJ_PROGRESSIVE");
}

static size_t planes_size(const jpeg *codec) {
    return 2 * (size_t)codec->format.width * codec->band_rows + codec->format.width;
}

/* False when out of memory. */
static bool plan_encoding(jpeg *codec, const dw_codec_setup *setup) {
    const dw_format *format = &codec->format;
    const double *values = setup->values;
    int finest = setup->from_yuyv ? TJSAMP_422 : TJSAMP_444;
    codec->quality = (int)values[DW_JPEG_QUALITY];
    codec->sampling = format->pixel == DW_PIXEL_GRAY ? TJSAMP_GRAY
                      : values[DW_JPEG_CHROMA] == 0  ? TJSAMP_420
                                                     : finest;
    codec->band_rows = environment_changes_scans() ? format->height : band_rows_of(format);
    codec->band_count = DW_DIVIDE_UP(format->height, codec->band_rows);
    if (!setup->from_yuyv)
        return true;
    codec->kernels = DW_KERNELS(dw_yuv);
    codec->planes = malloc(dw_workers_count(codec->workers) * planes_size(codec));
    return codec->planes;
}

static dw_status create(const dw_codec_setup *setup, void **state, dw_error *error) {
    jpeg *codec = *state = calloc(1, sizeof *codec);
    if (!codec)
        return dw_fail_memory(error);
    const dw_format *format = &setup->format;
    codec->format = *format;
    codec->pitch = (size_t)format->width * dw_pixel_size(format->pixel);
    codec->pixel_format = format->pixel == DW_PIXEL_GRAY ? TJPF_GRAY : TJPF_RGB;
    codec->workers = setup->workers;
    if (!setup->decoding && !plan_encoding(codec, setup))
        return dw_fail_memory(error);

    unsigned threads = dw_workers_count(codec->workers);
    codec->scratch =
        malloc(setup->decoding ? (format->height + threads) * codec->pitch : bound(format));
    return codec->scratch ? DW_OK : dw_fail_memory(error);
}

static void drop_handles(jpeg *codec) {
    for (unsigned i = 0; i < DW_MAX_THREADS; i++) {
        if (codec->handles[i])
            tjDestroy(codec->handles[i]);
        codec->handles[i] = NULL;
    }
}

static void destroy(void *state) {
    jpeg *codec = state;
    drop_handles(codec);
    free(codec->planes);
    free(codec->scratch);
    free(codec);
}

static bool make_handles(jpeg *codec, tjhandle (*make)(void)) {
    for (unsigned i = 0; i < dw_workers_count(codec->workers); i++)
        if (!codec->handles[i] && !(codec->handles[i] = make()))
            return false;
    return true;
}

/* ---- Encoding ---- */

typedef struct encode_job {
    jpeg *codec;
    const uint8_t *pixels;
    dw_error *error;
    atomic_bool failed;
} encode_job;

#define COMPRESS_FLAGS (TJFLAG_NOREALLOC | TJFLAG_ACCURATEDCT)

/* Returns TurboJPEG's status. */
static int compress_yuyv(const jpeg *codec, unsigned thread, const uint8_t *yuyv, size_t rows,
                         uint8_t *file, unsigned long *size) {
    const size_t width = codec->format.width, step = codec->sampling == TJSAMP_420 ? 2 : 1;
    uint8_t *luma = codec->planes + thread * planes_size(codec);
    uint8_t *u = luma + width * (rows + 1), *v = u + width / 2 * rows;
    for (size_t y = 0; y < rows; y += step) {
        size_t last = DW_MIN(y + step, rows) - 1, chroma_at = y / step * (width / 2);
        codec->kernels->full_from_yuyv(
            (const uint8_t *[]){yuyv + 2 * width * y, yuyv + 2 * width * last}, width,
            (uint8_t *[]){luma + width * y, luma + width * last}, u + chroma_at, v + chroma_at);
    }
    /* At 4:2:0 TurboJPEG reads an even number of rows. */
    memcpy(luma + width * rows, luma + width * (rows - 1), width);
    return tjCompressFromYUVPlanes(codec->handles[thread], (const uint8_t *[]){luma, u, v}, width,
                                   NULL, rows, codec->sampling, &file, size, codec->quality,
                                   COMPRESS_FLAGS);
}

static void compress_band(void *context, unsigned index, unsigned thread) {
    encode_job *job = context;
    jpeg *codec = job->codec;
    const dw_format *format = &codec->format;
    size_t top = index * codec->band_rows;
    unsigned long size = tjBufSize(format->width, codec->band_rows, codec->sampling);
    uint8_t *file = codec->scratch + index * size;
    size_t rows = DW_MIN(codec->band_rows, format->height - top);
    int status =
        codec->planes
            ? compress_yuyv(codec, thread, job->pixels + top * 2 * format->width, rows, file, &size)
            : tjCompress2(codec->handles[thread], job->pixels + top * codec->pitch, format->width,
                          0, rows, codec->pixel_format, &file, &size, codec->sampling,
                          codec->quality, COMPRESS_FLAGS);
    /* TurboJPEG's bound is not a true one: patterns made for it pass it at the highest quality. */
    if (status != 0 && !atomic_exchange(&job->failed, true))
        dw_error_set(job->error, DW_ERROR_LIMIT,
                     "JPEG cannot code this image (%s); lower its quality",
                     tjGetErrorStr2(codec->handles[thread]));
    codec->bands[index] = (dw_jpeg_file){file, size};
}

static dw_status encode(void *state, const void *pixels, const void *previous, uint8_t *packet,
                        size_t *size, dw_error *error) {
    (void)previous;
    jpeg *codec = state;
    if (!make_handles(codec, tjInitCompress))
        return dw_fail_memory(error);
    encode_job job = {codec, pixels, error, false};
    dw_workers_run(codec->workers, codec->band_count, compress_band, &job);
    if (job.failed)
        return DW_ERROR_LIMIT;
    unsigned interval =
        mcus_across(codec, codec->sampling) * (codec->band_rows / tjMCUHeight[codec->sampling]);
    *size = dw_jpeg_join(codec->bands, codec->band_count, interval, codec->format.height, packet);
    return DW_OK;
}

/* ---- Decoding ---- */

typedef struct decode_job {
    const jpeg *codec;
    const dw_jpeg_survey *survey;
    unsigned band_rows, parts;
    uint8_t *pixels;
    atomic_bool failed;
} decode_job;

static bool decompress(const jpeg *codec, unsigned thread, dw_jpeg_file file, unsigned height,
                       uint8_t *pixels) {
    /* To libjpeg, a file that is cut short is worth only a warning. */
    return tjDecompress2(codec->handles[thread], file.bytes, file.size, pixels, codec->format.width,
                         0, height, codec->pixel_format, TJFLAG_STOPONWARNING) == 0;
}

/* Chroma is blended from row to row, so a part's first row would differ from the whole file's. The
 * part above gives that row, by going one row into the next band. */
static void decompress_part(void *context, unsigned index, unsigned thread) {
    decode_job *job = context;
    const jpeg *codec = job->codec;
    bool last = index + 1 == job->parts;
    unsigned bands = job->survey->bands;
    unsigned first = bands * index / job->parts, end = bands * (index + 1) / job->parts;
    unsigned top = first * job->band_rows;
    unsigned height = (last ? codec->format.height : end * job->band_rows + 1) - top;

    dw_jpeg_file part = dw_jpeg_cut(job->survey, first, end + !last, height);
    uint8_t *rows = codec->scratch + (top + index) * codec->pitch;
    bool done = part.bytes && decompress(codec, thread, part, height, rows);
    if (!done && part.bytes && !last)
        done = strstr(tjGetErrorStr2(codec->handles[thread]), DW_JPEG_LEFTOVER_WARNING);
    free((void *)part.bytes);

    size_t skipped = index > 0 ? codec->pitch : 0;
    if (done)
        memcpy(job->pixels + top * codec->pitch + skipped, rows + skipped,
               height * codec->pitch - skipped);
    else
        job->failed = true;
}

/* False for a file that threads cannot share, and for a damaged one. */
static bool decompress_in_parts(const jpeg *codec, const dw_jpeg_survey *survey, int sampling,
                                uint8_t *pixels) {
    /* A newer library knows more samplings than the header's tables do. */
    if (sampling < 0 || sampling >= TJ_NUMSAMP)
        return false;
    unsigned across = mcus_across(codec, sampling);
    decode_job job = {codec,
                      survey,
                      survey->interval / across * tjMCUHeight[sampling],
                      DW_MIN(dw_workers_count(codec->workers), survey->bands),
                      pixels,
                      false};
    if (job.parts < 2 || survey->interval % across != 0 ||
        survey->bands != DW_DIVIDE_UP(codec->format.height, job.band_rows))
        return false;
    dw_workers_run(codec->workers, job.parts, decompress_part, &job);
    return !job.failed;
}

static dw_status fail_damaged(const jpeg *codec, dw_error *error) {
    return dw_fail(error, DW_ERROR_DATA, "an image's JPEG data is damaged: %s",
                   tjGetErrorStr2(codec->handles[0]));
}

static dw_status decode_file(const jpeg *codec, dw_jpeg_file file, void *pixels, dw_error *error) {
    int width = 0, height = 0, sampling, space;
    if (tjDecompressHeader3(codec->handles[0], file.bytes, file.size, &width, &height, &sampling,
                            &space) != 0)
        return fail_damaged(codec, error);
    if ((unsigned)width != codec->format.width || (unsigned)height != codec->format.height)
        return dw_fail(error, DW_ERROR_DATA, "a JPEG image is %dx%d in a stream of %ux%u", width,
                       height, codec->format.width, codec->format.height);
    dw_jpeg_survey survey;
    dw_jpeg_survey_file(file, &survey);
    if (survey.scans > MAX_SCANS)
        return dw_fail(error, DW_ERROR_DATA, "a JPEG image has %u scans, not one", survey.scans);
    if (!decompress_in_parts(codec, &survey, sampling, pixels) &&
        !decompress(codec, 0, file, height, pixels))
        return fail_damaged(codec, error);
    return DW_OK;
}

static dw_status decode(void *state, const uint8_t *packet, size_t size, const void *previous,
                        void *pixels, dw_error *error) {
    (void)previous;
    jpeg *codec = state;
    if (!make_handles(codec, tjInitDecompress))
        return dw_fail_memory(error);
    dw_status status = decode_file(codec, (dw_jpeg_file){packet, size}, pixels, error);
    /* After a damaged header a handle is still in the middle of that file. */
    if (status != DW_OK)
        drop_handles(codec);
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
