#include "tools/bench/clip.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "io/array.h"
#include "tools/cli/console.h"
#include "tools/cli/source_options.h"

/* Unless --frames or --seconds says otherwise. */
#define ENDLESS_FRAMES 30
#define FINITE_FRAMES 120

#define MAX_BYTES ((size_t)1 << 30)

static dw_status keep(bench_clip *clip, const dw_image *image, dw_error *error) {
    if (clip->count == 0)
        clip->format = image->format;
    if (!dw_format_equal(&clip->format, &image->format))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "the source's format changes after %zu frames; end there with --frames",
                       clip->count);
    DW_TRY(DW_ARRAY_GROW(clip->images, clip->count, error));
    clip->images[clip->count++] = dw_image_share(image);
    return DW_OK;
}

static uint64_t frame_limit(const dw_description *description) {
    if (cli_source.frames || cli_source.seconds > 0)
        return UINT64_MAX;
    return description->frame_count ? FINITE_FRAMES : ENDLESS_FRAMES;
}

static void measure_unstated_rate(bench_clip *clip) {
    if (clip->frame_rate > 0 || clip->count < 2)
        return;
    size_t last = clip->count - 1;
    int64_t span_ns = clip->images[last].device_time_ns - clip->images[0].device_time_ns;
    if (span_ns > 0)
        clip->frame_rate = (double)last * DW_NS_PER_SECOND / span_ns;
}

static dw_status read_frames(dw_source *source, bench_clip clips[DW_STREAM_COUNT],
                             dw_error *error) {
    const dw_description *description = dw_source_describe(source);
    uint64_t limit = frame_limit(description), count = 0;
    size_t bytes = 0;
    dw_status status = DW_OK;
    for (; status == DW_OK && count < limit && bytes < MAX_BYTES; count++) {
        dw_frame frame;
        status = cli_source_read(source, &frame, error);
        for (dw_stream stream = 0; status == DW_OK && stream <= DW_COLOR; stream++) {
            if (!frame.images[stream].pixels)
                continue;
            clips[stream].frame_rate = description->frame_rate;
            status = keep(&clips[stream], &frame.images[stream], error);
            bytes += dw_format_size(&frame.images[stream].format);
        }
        dw_frame_release(&frame);
    }
    if (status == DW_OK && bytes >= MAX_BYTES)
        cli_say("timing the first %llu frames, which fill a gigabyte", (unsigned long long)count);
    else if (status == DW_OK && description->frame_count > count)
        cli_say("timing the first %llu frames; --frames takes more", (unsigned long long)count);
    if (status == DW_END && bytes == 0)
        return dw_fail(error, DW_ERROR_DATA, "the source gave no frames to time");
    return status == DW_END ? DW_OK : status;
}

static void write_rgb(const dw_image *from, void *pixels) {
    dw_image_to_rgb(from, pixels);
}

/* The peers take RGB, and every row must start from the same pixels. */
static dw_status replace_yuyv(bench_clip *clip, dw_error *error) {
    if (clip->format.pixel != DW_PIXEL_YUYV)
        return DW_OK;
    bench_clip rgb;
    dw_format format = {DW_PIXEL_RGB, clip->format.width, clip->format.height};
    DW_TRY(bench_clip_convert(clip, &format, write_rgb, &rgb, error));
    bench_clip_free(clip);
    *clip = rgb;
    return DW_OK;
}

dw_status bench_clips_load(const char *name, bench_clip clips[DW_STREAM_COUNT], dw_error *error) {
    dw_source *source;
    cli_source.choice = (dw_choice){0};
    cli_source.complete = true;
    cli_default_rate(DW_RATE_MAX);
    DW_TRY(cli_source_open(name, &source, error));
    dw_status status = read_frames(source, clips, error);
    dw_source_close(source);
    measure_unstated_rate(&clips[DW_DEPTH]);
    measure_unstated_rate(&clips[DW_COLOR]);
    return status == DW_OK ? replace_yuyv(&clips[DW_COLOR], error) : status;
}

dw_status bench_clip_convert(const bench_clip *clip, const dw_format *format,
                             void (*convert)(const dw_image *from, void *pixels),
                             bench_clip *converted, dw_error *error) {
    *converted = (bench_clip){*format, clip->frame_rate, 0, calloc(clip->count, sizeof(dw_image))};
    dw_pool *pool = converted->images ? dw_pool_create() : NULL;
    for (size_t i = 0; pool && i < clip->count; i++) {
        void *pixels = dw_image_derive(&converted->images[i], pool, format, &clip->images[i]);
        if (!pixels)
            break;
        convert(&clip->images[i], pixels);
        converted->count++;
    }
    dw_pool_destroy(pool);
    if (converted->count == clip->count)
        return DW_OK;
    bench_clip_free(converted);
    return dw_fail_memory(error);
}

void bench_clip_free(bench_clip *clip) {
    for (size_t i = 0; i < clip->count; i++)
        dw_image_release(&clip->images[i]);
    free(clip->images);
    *clip = (bench_clip){0};
}

bench_clip bench_clip_start(const bench_clip *clip, size_t count) {
    bench_clip start = *clip;
    start.count = DW_MIN(count, clip->count);
    return start;
}
