/* A stage, the delta and rle, both ways: on one CPU thread, on the GPU from the host's frames to
 * the host's, and on the GPU with frames that are there already, so that only packets cross. */
#include <libdeflate.h>
#include <math.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/pipeline/encoder.h"
#include "common/pipeline/profile.h"
#include "tools/bench/clip.h"
#include "tools/bench/gpu/trial.h"

/* A pass plays the frames forwards and back, so that the scene never jumps. */
#define FRAMES 4
#define PASS_FRAMES (2 * FRAMES - 2)
#define PASSES 4

typedef struct frames {
    dw_format format;
    dw_image host[FRAMES], device[FRAMES];
    void *memory;
} frames;

typedef struct outcome {
    gpu_times best; /* for a frame, in the best pass */
    double packet_bytes;
    uint32_t packets, pictures; /* checksums */
} outcome;

static void tile(const dw_image *from, const dw_format *format, uint8_t *pixels) {
    size_t from_row = dw_format_size(&from->format) / from->format.height;
    size_t row = dw_format_size(format) / format->height;
    for (size_t y = 0; y < format->height; y++)
        for (size_t x = 0; x < row; x += from_row)
            memcpy(pixels + y * row + x,
                   (const uint8_t *)from->pixels + y % from->format.height * from_row,
                   DW_MIN(from_row, row - x));
}

static dw_status make_frames(const gpu_trial *trial, const bench_clip *clip, frames *made,
                             dw_error *error) {
    made->format = clip->format;
    made->format.width = trial->width;
    made->format.height = trial->height;
    dw_pool *pool = dw_pool_create();
    for (size_t i = 0; pool && i < FRAMES; i++) {
        uint8_t *pixels = dw_image_take(&made->host[i], pool, &made->format);
        if (!pixels)
            break;
        tile(&clip->images[i % clip->count], &made->format, pixels);
    }
    dw_pool_destroy(pool);
    return made->host[FRAMES - 1].pixels ? DW_OK : dw_fail_memory(error);
}

static dw_image frame_at(const dw_image *images, unsigned number) {
    unsigned turn = number % PASS_FRAMES;
    dw_image image = images[turn < FRAMES ? turn : PASS_FRAMES - turn];
    image.device_time_ns = number * DW_NS_PER_SECOND / DW_KINECT_FRAME_RATE;
    return image;
}

static dw_status time_frame(dw_encoder *encoder, dw_decoder *decoder, const dw_image *image,
                            gpu_times *sum, outcome *result, dw_error *error) {
    dw_packet packet;
    dw_image decoded;
    double before = gpu_trial_now_ms();
    DW_TRY(dw_encoder_encode(encoder, image, false, &packet, error));
    double between = gpu_trial_now_ms();
    dw_status status = dw_decoder_decode(decoder, &packet, &decoded, error);
    sum->inverse += gpu_trial_now_ms() - between;
    sum->forward += between - before;
    result->packet_bytes += (double)packet.size / (PASSES * PASS_FRAMES);
    result->packets = libdeflate_crc32(result->packets, packet.data, packet.size);
    if (status == DW_OK)
        result->pictures =
            libdeflate_crc32(result->pictures, decoded.pixels, dw_format_size(&decoded.format));
    dw_image_release(&decoded);
    dw_packet_release(&packet);
    return status;
}

static dw_status time_passes(dw_encoder *encoder, dw_decoder *decoder, const dw_image *images,
                             outcome *result, dw_error *error) {
    *result = (outcome){{INFINITY, INFINITY}};
    for (unsigned pass = 0; pass < PASSES; pass++) {
        gpu_times sum = {0};
        for (unsigned i = 0; i < PASS_FRAMES; i++) {
            dw_image image = frame_at(images, pass * PASS_FRAMES + i);
            DW_TRY(time_frame(encoder, decoder, &image, &sum, result, error));
        }
        result->best.forward = fmin(result->best.forward, sum.forward / PASS_FRAMES);
        result->best.inverse = fmin(result->best.inverse, sum.inverse / PASS_FRAMES);
    }
    return DW_OK;
}

static dw_status time_pipeline(const dw_pipeline *pipeline, dw_device *device,
                               const dw_image *images, outcome *result, dw_error *error) {
    dw_device *usual = dw_device_in_use();
    dw_encoder *encoder = NULL;
    dw_decoder *decoder = NULL;
    dw_device_use(device);
    dw_status status = dw_encoder_create(&(dw_stream_info){images->format}, pipeline,
                                         DW_KINECT_FRAME_RATE, NULL, &encoder, error);
    if (status == DW_OK)
        status = dw_decoder_create(dw_encoder_output(encoder), NULL, &decoder, error);
    dw_device_use(usual);
    if (status == DW_OK)
        status = time_passes(encoder, decoder, images, result, error);
    dw_decoder_destroy(decoder);
    dw_encoder_destroy(encoder);
    return status;
}

/* ---- Without transfers ---- */

static dw_status skip_upload(void *state, const dw_image *from, bool read_once, dw_image *image,
                             dw_error *error) {
    (void)state, (void)read_once, (void)error;
    *image = dw_image_share(from);
    return DW_OK;
}

/* The decoder's last stage would still be running when its time is taken, so this waits for it. */
static dw_status wait_for_device(void *state, const dw_image *from, const dw_image *to,
                                 dw_error *error) {
    (void)state, (void)to;
    const dw_gpu *gpu = ((const dw_gpu_buffer *)from->pixels)->gpu;
    return dw_vulkan_check(gpu, gpu->vk.QueueWaitIdle(gpu->queue), error);
}

static dw_status time_resident(const dw_pipeline *pipeline, dw_device *device, const frames *clip,
                               outcome *result, dw_error *error) {
    const dw_device_memory_type *usual = device->memory;
    dw_device_memory_type resident = {usual->create, usual->destroy, usual->take, skip_upload,
                                      wait_for_device};
    device->memory = &resident;
    dw_status status = time_pipeline(pipeline, device, clip->device, result, error);
    device->memory = usual;
    return status;
}

/* ---- Rows ---- */

static dw_status add_pipeline(gpu_trial *trial, const frames *clip, bench_row row,
                              dw_error *error) {
    dw_device *device = dw_gpu_device(trial->gpu);
    dw_pipeline pipeline;
    outcome cpu, resident, whole;
    DW_TRY(dw_pipeline_make(dw_pixel_stream(clip->format.pixel), row.filter, row.codec, &pipeline,
                            error));
    DW_TRY(time_pipeline(&pipeline, NULL, clip->host, &cpu, error));
    DW_TRY(time_pipeline(&pipeline, device, clip->host, &whole, error));
    DW_TRY(time_resident(&pipeline, device, clip, &resident, error));
    if (whole.packets != cpu.packets || whole.pictures != cpu.pictures ||
        resident.packets != cpu.packets)
        return dw_fail(error, DW_ERROR_DATA, "%s differs between the CPU and the GPU", row.filter);
    row.ratio = row.input_bytes / cpu.packet_bytes;
    DW_TRY(gpu_trial_add_cpu(trial, row, cpu.best, error));
    return gpu_trial_add(trial, row, cpu.best, resident.best, whole.best, error);
}

static dw_status add_stream(gpu_trial *trial, dw_stream stream, frames *clip, dw_error *error) {
    const char *const filters[] = {stream == DW_DEPTH ? "median:radius=3" : "median:radius=7",
                                   "dwt:wavelet=cdf97:quality=50"};
    dw_device *device = dw_gpu_device(trial->gpu);
    DW_TRY(make_frames(trial, &trial->plan->clips[stream], clip, error));
    DW_TRY(device->memory->create(device, &clip->memory, error));
    for (size_t i = 0; i < FRAMES; i++)
        DW_TRY(
            device->memory->upload(clip->memory, &clip->host[i], false, &clip->device[i], error));
    bench_row row = {dw_stream_name(stream), "none", "rle",
                     .input_bytes = dw_format_size(&clip->format)};
    DW_TRY(gpu_trial_add_copy(trial, row, error));
    for (size_t i = 0; i < DW_COUNT(filters); i++) {
        row.filter = filters[i];
        DW_TRY(add_pipeline(trial, clip, row, error));
    }
    return DW_OK;
}

dw_status bench_gpu_pipelines(gpu_trial *trial, dw_error *error) {
    dw_status status = DW_OK;
    for (dw_stream stream = DW_DEPTH; status == DW_OK && stream <= DW_COLOR; stream++) {
        frames clip = {0};
        if (trial->plan->clips[stream].count > 0)
            status = add_stream(trial, stream, &clip, error);
        if (clip.memory)
            dw_gpu_device(trial->gpu)->memory->destroy(clip.memory);
        for (size_t i = 0; i < FRAMES; i++) {
            dw_image_release(&clip.host[i]);
            dw_image_release(&clip.device[i]);
        }
    }
    return status;
}
