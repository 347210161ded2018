#include "common/codec/sliced.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/codec/delta_kernels.h"
#include "common/image/image.h"

/* A packet starts with the packed size of each slice. */
#define ENTRY_SIZE 4

typedef struct sliced {
    const dw_block_coder *coder;
    dw_delta delta;
    dw_slices slices;
    dw_workers *workers;
    size_t *starts; /* decoding: where each slice lies in the packet */
    struct {
        void *state;
        uint8_t *delta; /* encoding */
    } threads[DW_MAX_THREADS];
} sliced;

typedef struct encode_job {
    const sliced *codec;
    const uint8_t *pixels, *previous;
    uint8_t *packet;
} encode_job;

typedef struct decode_job {
    const sliced *codec;
    const uint8_t *packet, *previous;
    uint8_t *pixels;
    atomic_bool damaged;
} decode_job;

size_t dw_sliced_bound(const dw_format *format) {
    dw_slices slices = dw_slices_of(format);
    return slices.count * ENTRY_SIZE + slices.total;
}

dw_status dw_sliced_create(const dw_block_coder *coder, const dw_codec_setup *setup, void **state,
                           dw_error *error) {
    sliced *codec = *state = calloc(1, sizeof *codec);
    if (!codec)
        return dw_fail_memory(error);
    codec->coder = coder;
    codec->delta = DW_KERNELS(dw_delta)->streams[dw_pixel_stream(setup->format.pixel)];
    codec->slices = dw_slices_of(&setup->format);
    codec->workers =
        coder->light ? dw_slices_light_workers(&codec->slices, setup->workers) : setup->workers;
    codec->starts = calloc(codec->slices.count, sizeof *codec->starts);
    if (!codec->starts)
        return dw_fail_memory(error);

    for (unsigned i = 0; i < dw_workers_count(codec->workers); i++) {
        codec->threads[i].state = coder->create(setup, codec->slices.step);
        if (!setup->decoding)
            codec->threads[i].delta = dw_scratch_create(codec->slices.step);
        if (!codec->threads[i].state || (!setup->decoding && !codec->threads[i].delta))
            return dw_fail_memory(error);
    }
    return DW_OK;
}

void dw_sliced_destroy(void *state) {
    sliced *codec = state;
    for (unsigned i = 0; i < DW_MAX_THREADS; i++) {
        if (codec->threads[i].state)
            codec->coder->destroy(codec->threads[i].state);
        dw_scratch_destroy(codec->threads[i].delta);
    }
    free(codec->starts);
    free(codec);
}

/* Where a slice would lie if none shrank: each is packed there, and the gaps are closed later. */
static uint8_t *slot(const dw_slices *slices, uint8_t *packet, unsigned index) {
    return packet + slices->count * ENTRY_SIZE + index * slices->step;
}

static void encode_slice(void *context, dw_slice slice, unsigned thread) {
    const encode_job *job = context;
    const sliced *codec = job->codec;
    size_t at = slice.start, size = slice.size;
    const uint8_t *block = job->pixels + at;
    if (job->previous) {
        codec->delta.take(block, job->previous + at, codec->threads[thread].delta, size);
        block = codec->threads[thread].delta;
    }
    uint8_t *packed = slot(&codec->slices, job->packet, slice.index);
    size_t packed_size =
        codec->coder->compress(codec->threads[thread].state, block, size, packed, size - 1);
    if (packed_size == 0) {
        memcpy(packed, block, size);
        packed_size = size;
    }
    dw_store32(job->packet + slice.index * ENTRY_SIZE, packed_size);
}

dw_status dw_sliced_encode(void *state, const void *pixels, const void *previous, uint8_t *packet,
                           size_t *size, dw_error *error) {
    (void)error;
    const sliced *codec = state;
    encode_job job = {codec, pixels, previous, packet};
    dw_slices_run(&codec->slices, codec->workers, encode_slice, &job);

    *size = codec->slices.count * ENTRY_SIZE;
    for (unsigned i = 0; i < codec->slices.count; i++) {
        size_t packed_size = dw_load32(packet + i * ENTRY_SIZE);
        memmove(packet + *size, slot(&codec->slices, packet, i), packed_size);
        *size += packed_size;
    }
    return DW_OK;
}

dw_status dw_sliced_rekey(void *state, const void *pixels, uint8_t *packet, size_t *size,
                          dw_error *error) {
    return dw_sliced_encode(state, pixels, NULL, packet, size, error);
}

bool dw_sliced_find(const dw_slices *slices, const uint8_t *packet, size_t size, size_t *starts) {
    size_t at = slices->count * ENTRY_SIZE;
    if (size < at)
        return false;
    for (unsigned i = 0; i < slices->count; i++) {
        size_t packed_size = dw_load32(packet + i * ENTRY_SIZE);
        if (packed_size > dw_slice_at(slices, i).size)
            return false;
        if (starts)
            starts[i] = at;
        at += packed_size;
    }
    return at == size;
}

static void decode_slice(void *context, dw_slice slice, unsigned thread) {
    decode_job *job = context;
    const sliced *codec = job->codec;
    size_t at = slice.start, size = slice.size;
    const uint8_t *packed = job->packet + codec->starts[slice.index];
    size_t packed_size = dw_load32(job->packet + slice.index * ENTRY_SIZE);
    uint8_t *block = job->pixels + at;

    if (packed_size == size)
        memcpy(block, packed, size);
    else if (!codec->coder->expand(codec->threads[thread].state, packed, packed_size, block, size))
        job->damaged = true;
    if (job->previous)
        codec->delta.undo(block, job->previous + at, block, size);
}

dw_status dw_sliced_decode(void *state, const uint8_t *packet, size_t size, const void *previous,
                           void *pixels, dw_error *error) {
    const sliced *codec = state;
    decode_job job = {codec, packet, previous, pixels,
                      !dw_sliced_find(&codec->slices, packet, size, codec->starts)};
    if (!job.damaged)
        dw_slices_run(&codec->slices, codec->workers, decode_slice, &job);
    if (job.damaged)
        return dw_fail(error, DW_ERROR_DATA, "an image's %s data is damaged", codec->coder->name);
    return DW_OK;
}
