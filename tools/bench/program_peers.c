/* Times are those that the programs give for themselves, so their start-up is not counted. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "io/image_file.h"
#include "tools/bench/peers.h"
#include "tools/bench/program.h"
#include "tools/cli/console.h"

/* FFV1 takes a hundred nanoseconds for a colour pixel, so it gets about this much of a clip. */
#define FFV1_BYTES ((size_t)16 << 20)

enum { ORIGINAL, CODED, DECODED, FILE_COUNT };

typedef struct program_trial {
    const bench_clip *clip;
    char paths[FILE_COUNT][PATH_MAX];
    char output[4096];
    bench_row row;
} program_trial;

static dw_status run(program_trial *trial, const char *const arguments[], dw_error *error) {
    return bench_program_run(arguments, trial->output, sizeof trial->output, error);
}

/* The number after the last `label` that the program printed. */
static dw_status number_after(const program_trial *trial, const char *label, double *number,
                              dw_error *error) {
    *number = 0;
    for (const char *at = trial->output; (at = strstr(at, label)); at++)
        *number = strtod(at + strlen(label), NULL);
    return *number > 0 ? DW_OK : dw_fail(error, DW_ERROR_IO, "the program gave no time");
}

static dw_status write_raw(const bench_clip *clip, const char *path, dw_error *error) {
    FILE *file = fopen(path, "wb");
    bool written = file;
    for (size_t i = 0; written && i < clip->count; i++)
        written = fwrite(clip->images[i].pixels, dw_format_size(&clip->format), 1, file) == 1;
    if (file && fclose(file) != 0)
        written = false;
    return written ? DW_OK : dw_fail_errno(error, errno, "write", path);
}

static bool raw_is_equal(const bench_clip *clip, const char *path) {
    size_t size = dw_format_size(&clip->format);
    FILE *file = fopen(path, "rb");
    void *pixels = malloc(size);
    bool equal = file && pixels;
    for (size_t i = 0; equal && i < clip->count; i++)
        equal = fread(pixels, size, 1, file) == 1 && !memcmp(pixels, clip->images[i].pixels, size);
    free(pixels);
    if (file)
        fclose(file);
    return equal;
}

static dw_status ffmpeg_time(const program_trial *trial, double *ms, dw_error *error) {
    DW_TRY(number_after(trial, "utime=", ms, error));
    *ms *= 1000.0 / trial->clip->count;
    return DW_OK;
}

#define FFMPEG "ffmpeg", "-nostats", "-benchmark", "-y", "-filter_threads", "1", "-threads", "1"
#define RAW(layout) "-f", "rawvideo", "-pix_fmt", layout
/* With the range coder and the large contexts, which keep learning from frame to frame. */
#define FFV1                                                                                       \
    "-threads", "1", "-c:v", "ffv1", "-coder", "1", "-context", "1", "-g", "600", "-f", "nut"

static dw_status try_ffv1(program_trial *trial, bool *equal, dw_error *error) {
    const dw_format *format = &trial->clip->format;
    const char *layout = dw_pixel_is_depth(format->pixel) ? "gray16le"
                         : format->pixel == DW_PIXEL_RGB  ? "rgb24"
                                                          : "gray";
    char size[32];
    snprintf(size, sizeof size, "%ux%u", format->width, format->height);
    const char *encode[] = {FFMPEG, RAW(layout),         "-s", size, "-i", trial->paths[ORIGINAL],
                            FFV1,   trial->paths[CODED], NULL};
    const char *decode[] = {FFMPEG, "-i", trial->paths[CODED], RAW(layout), trial->paths[DECODED],
                            NULL};

    DW_TRY(write_raw(trial->clip, trial->paths[ORIGINAL], error));
    DW_TRY(run(trial, encode, error));
    DW_TRY(ffmpeg_time(trial, &trial->row.encode_ms, error));
    DW_TRY(run(trial, decode, error));
    DW_TRY(ffmpeg_time(trial, &trial->row.decode_ms, error));
    *equal = raw_is_equal(trial->clip, trial->paths[DECODED]);
    return DW_OK;
}

/* Both programs end with a line like "640 x 480, 2.81 MP/s". */
static dw_status jxl_time(const program_trial *trial, double *ms, dw_error *error) {
    const dw_format *format = &trial->clip->format;
    char label[32];
    double megapixels_a_second;
    snprintf(label, sizeof label, "%u x %u, ", format->width, format->height);
    DW_TRY(number_after(trial, label, &megapixels_a_second, error));
    *ms = format->width * format->height / megapixels_a_second / 1000;
    return DW_OK;
}

static bool png_is_equal(const dw_image *original, const char *path) {
    size_t size = dw_format_size(&original->format);
    dw_pool *pool = dw_pool_create();
    dw_image image = {0};
    bool equal = pool && dw_image_file_read(path, pool, &image, NULL) == DW_OK &&
                 dw_format_size(&image.format) == size &&
                 memcmp(image.pixels, original->pixels, size) == 0;
    dw_image_release(&image);
    dw_pool_destroy(pool);
    return equal;
}

static dw_status try_jxl(program_trial *trial, bool *equal, dw_error *error) {
    const dw_image *image = &trial->clip->images[0];
    const char *encode[] = {"cjxl",
                            trial->paths[ORIGINAL],
                            trial->paths[CODED],
                            "--distance=0",
                            "--effort=7",
                            "--num_threads=1",
                            NULL};
    const char *decode[] = {"djxl", trial->paths[CODED], trial->paths[DECODED], "--num_threads=1",
                            NULL};

    DW_TRY(dw_image_file_write(trial->paths[ORIGINAL], DW_IMAGE_FILE_PNG, &image->format,
                               image->pixels, error));
    DW_TRY(run(trial, encode, error));
    DW_TRY(jxl_time(trial, &trial->row.encode_ms, error));
    DW_TRY(run(trial, decode, error));
    DW_TRY(jxl_time(trial, &trial->row.decode_ms, error));
    *equal = png_is_equal(image, trial->paths[DECODED]);
    return DW_OK;
}

typedef struct program_peer {
    const char *name;
    const char *files[FILE_COUNT];
    dw_status (*try)(program_trial *trial, bool *equal, dw_error *error);
    size_t bytes; /* of the clip; at least one frame is used */
} program_peer;

static dw_status measure(program_trial *trial, const program_peer *peer, dw_error *error) {
    bool equal;
    struct stat coded;
    DW_TRY(peer->try(trial, &equal, error));
    if (!equal || stat(trial->paths[CODED], &coded) != 0)
        return dw_fail(error, DW_ERROR_DATA, "the frames did not come back as they were");
    bench_row_set_size(&trial->row, trial->clip, coded.st_size);
    return DW_OK;
}

/* Another program's fault costs only its row. */
static dw_status add_row(const bench_plan *plan, const bench_clip *clip, const program_peer *peer,
                         const char *folder, dw_error *error) {
    bench_clip part = bench_clip_start(clip, 1 + peer->bytes / dw_format_size(&clip->format));
    program_trial trial = {
        &part, .row = {dw_stream_name(dw_pixel_stream(clip->format.pixel)), "none", peer->name, 1}};
    for (int i = 0; i < FILE_COUNT; i++)
        snprintf(trial.paths[i], PATH_MAX, "%s/%s", folder, peer->files[i]);
    dw_error failure;
    dw_status status = measure(&trial, peer, &failure);
    for (int i = 0; i < FILE_COUNT; i++)
        unlink(trial.paths[i]);
    if (status != DW_OK && status != DW_ERROR_NOT_FOUND)
        cli_say("leaving out %s: %s", peer->name, failure.message);
    return status == DW_OK ? bench_report_add(plan->report, &trial.row, error) : DW_OK;
}

dw_status bench_program_peers(const bench_plan *plan, const bench_clip *clip, dw_error *error) {
    static const program_peer peers[] = {
        {"peer:ffv1", {"original.raw", "coded.nut", "decoded.raw"}, try_ffv1, FFV1_BYTES},
        {"peer:jxl", {"original.png", "coded.jxl", "decoded.png"}, try_jxl, 0},
    };
    for (size_t i = 0; i < DW_COUNT(peers); i++) {
        if (!bench_report_wants(plan->report, peers[i].name))
            continue;
        char folder[PATH_MAX / 2];
        const char *parent = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/depthwire-XXXXXX",
                 dw_text_is_empty(parent) ? "/tmp" : parent);
        if (!mkdtemp(folder))
            return dw_fail_errno(error, errno, "make", folder);
        dw_status status = add_row(plan, clip, &peers[i], folder, error);
        rmdir(folder);
        DW_TRY(status);
    }
    return DW_OK;
}
