/* The rle codec, with its frame delta, on images in the GPU's memory. */
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/codec/runs_format.h"
#include "common/codec/sliced.h"
#include "common/gpu/job.h"
#include "common/gpu/rle_decode.spv.h"
#include "common/gpu/rle_encode.spv.h"
#include "common/gpu/shaders/parameters.h"
#include "common/gpu/stages.h"
#include "common/image/image.h"

/* Enough invocations to keep the bus full. */
#define SENDING_GROUPS 128

typedef struct rle {
    dw_slices slices;
    dw_rle_parameters parameters;
    uint32_t element_size, channels;
    bool depth;
    dw_gpu_job job;
    dw_gpu_buffer packet, planes, marks;
    dw_gpu_buffer host; /* the packet either way, and after decoding which slices are damaged */
} rle;

static int mark_words_for(int elements) {
    int bytes = DW_DIVIDE_UP(elements, 8);
    return DW_DIVIDE_UP(bytes, 4) + (bytes > DW_RUNS_PLAIN_MARKS ? mark_words_for(bytes) : 0);
}

static size_t plane_count(const rle *codec) {
    return (size_t)codec->slices.count * codec->channels;
}

static dw_status create(const dw_codec_setup *setup, void **state, dw_error *error) {
    rle *codec = *state = calloc(1, sizeof *codec);
    if (!codec)
        return dw_fail_memory(error);
    unsigned pixel_size = dw_pixel_size(setup->format.pixel);
    codec->slices = dw_slices_of(&setup->format);
    codec->channels = dw_pixel_channels(setup->format.pixel);
    codec->element_size = pixel_size / codec->channels;
    codec->depth = dw_pixel_is_depth(setup->format.pixel);
    int slice_pixels = (int)(codec->slices.step / pixel_size);
    codec->parameters = (dw_rle_parameters){(int)(codec->slices.total / pixel_size), slice_pixels,
                                            (int)codec->slices.count, mark_words_for(slice_pixels)};

    dw_gpu *gpu = (dw_gpu *)dw_device_in_use();
    size_t bound = dw_sliced_bound(&setup->format);
    size_t marks_size = plane_count(codec) * 2 * codec->parameters.mark_words * sizeof(uint32_t);
    DW_TRY(dw_gpu_buffer_open(&codec->packet, gpu, bound, error));
    DW_TRY(
        dw_gpu_buffer_open(&codec->planes, gpu, plane_count(codec) * sizeof(dw_rle_plane), error));
    DW_TRY(dw_gpu_buffer_open(&codec->marks, gpu, marks_size, error));
    DW_TRY(dw_gpu_buffer_open_mapped(&codec->host, gpu, bound, error));
    return dw_gpu_job_open(&codec->job, gpu, error);
}

static void destroy(void *state) {
    rle *codec = state;
    dw_gpu_job_close(&codec->job);
    dw_gpu_buffer_close(&codec->packet);
    dw_gpu_buffer_close(&codec->planes);
    dw_gpu_buffer_close(&codec->marks);
    dw_gpu_buffer_close(&codec->host);
    free(codec);
}

static dw_gpu_dispatch dispatch_for(rle *codec, dw_gpu_shader shader, const void *pixels,
                                    const void *previous) {
    codec->parameters.has_previous = previous != NULL;
    return (dw_gpu_dispatch){
        {shader.code, shader.size, {0, codec->element_size, codec->channels, codec->depth}},
        .buffers = {pixels, previous, &codec->packet, &codec->planes, &codec->marks, &codec->host},
        .parameters = &codec->parameters,
        .parameter_size = sizeof codec->parameters,
    };
}

static void run_pass(rle *codec, dw_gpu_dispatch dispatch, uint32_t pass, size_t invocations,
                     size_t rows) {
    dispatch.shader.constants[0] = pass;
    dispatch.groups[0] = DW_DIVIDE_UP(invocations, DW_GPU_GROUP);
    dispatch.groups[1] = rows;
    dw_gpu_job_dispatch(&codec->job, &dispatch);
}

static dw_status encode(void *state, const void *pixels, const void *previous, uint8_t *packet,
                        size_t *size, dw_error *error) {
    rle *codec = state;
    dw_gpu_dispatch dispatch = dispatch_for(codec, DW_GPU_SHADER(rle_encode, 0), pixels, previous);
    size_t elements = codec->parameters.slice_pixels, planes = plane_count(codec);
    DW_TRY(dw_gpu_job_begin(&codec->job, error));
    run_pass(codec, dispatch, DW_PASS_MARK, elements / 8, planes);
    run_pass(codec, dispatch, DW_PASS_COUNT, DW_GPU_GROUP, planes);
    run_pass(codec, dispatch, DW_PASS_WRITE_MARKS, DW_GPU_GROUP, planes);
    run_pass(codec, dispatch, DW_PASS_WRITE_VALUES, elements, planes);
    run_pass(codec, dispatch, DW_PASS_SEND, DW_MIN(planes, SENDING_GROUPS) * DW_GPU_GROUP, 1);
    DW_TRY(dw_gpu_job_submit(&codec->job, error));
    DW_TRY(dw_gpu_job_wait(&codec->job, error));

    const uint32_t *packed_sizes = codec->host.mapped;
    *size = codec->slices.count * sizeof *packed_sizes;
    for (unsigned i = 0; i < codec->slices.count; i++)
        *size += packed_sizes[i];
    memcpy(packet, codec->host.mapped, *size);
    return DW_OK;
}

static dw_status rekey(void *state, const void *pixels, uint8_t *packet, size_t *size,
                       dw_error *error) {
    return encode(state, pixels, NULL, packet, size, error);
}

static dw_status fail_damaged(dw_error *error) {
    return dw_fail(error, DW_ERROR_DATA, "an image's rle data is damaged");
}

static dw_status decode(void *state, const uint8_t *packet, size_t size, const void *previous,
                        void *pixels, dw_error *error) {
    rle *codec = state;
    if (!dw_sliced_find(&codec->slices, packet, size, NULL))
        return fail_damaged(error);
    dw_gpu_dispatch dispatch = dispatch_for(codec, DW_GPU_SHADER(rle_decode, 0), pixels, previous);
    DW_TRY(dw_gpu_job_begin(&codec->job, error));
    memcpy(codec->host.mapped, packet, size);
    dw_gpu_job_copy(&codec->job, &codec->host, &codec->packet, 0, size);
    run_pass(codec, dispatch, DW_PASS_READ_MARKS, DW_GPU_GROUP, codec->slices.count);
    run_pass(codec, dispatch, DW_PASS_READ_VALUES, codec->parameters.slice_pixels,
             plane_count(codec));
    DW_TRY(dw_gpu_job_submit(&codec->job, error));
    DW_TRY(dw_gpu_job_wait(&codec->job, error));

    const uint32_t *damaged = codec->host.mapped;
    for (unsigned i = 0; i < codec->slices.count; i++)
        if (damaged[i])
            return fail_damaged(error);
    return DW_OK;
}

const dw_codec_type dw_gpu_rle = {
    .syntax = {"rle"},
    .bound = dw_sliced_bound,
    .create = create,
    .destroy = destroy,
    .encode = encode,
    .decode = decode,
    .rekey = rekey,
};
