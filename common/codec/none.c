/* The pixels as they are. */
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/codec/codec.h"
#include "common/image/slices.h"

typedef struct copier {
    dw_slices slices;
    dw_workers *workers;
    const uint8_t *from;
    uint8_t *to;
} copier;

static dw_status create(const dw_codec_setup *setup, void **state, dw_error *error) {
    copier *copy = *state = calloc(1, sizeof *copy);
    if (!copy)
        return dw_fail_memory(error);
    copy->slices = dw_slices_of(&setup->format);
    copy->workers = dw_slices_light_workers(&copy->slices, setup->workers);
    return DW_OK;
}

static void copy_slice(void *context, dw_slice slice, unsigned thread) {
    (void)thread;
    const copier *copy = context;
    memcpy(copy->to + slice.start, copy->from + slice.start, slice.size);
}

static size_t copy_image(copier *copy, const void *from, void *to) {
    copy->from = from;
    copy->to = to;
    dw_slices_run(&copy->slices, copy->workers, copy_slice, copy);
    return copy->slices.total;
}

static dw_status encode(void *state, const void *pixels, const void *previous, uint8_t *packet,
                        size_t *size, dw_error *error) {
    (void)previous, (void)error;
    *size = copy_image(state, pixels, packet);
    return DW_OK;
}

static dw_status decode(void *state, const uint8_t *packet, size_t size, const void *previous,
                        void *pixels, dw_error *error) {
    (void)previous;
    copier *copy = state;
    if (size != copy->slices.total)
        return dw_fail(error, DW_ERROR_DATA, "an uncompressed image has %zu bytes, not %zu", size,
                       copy->slices.total);
    copy_image(copy, packet, pixels);
    return DW_OK;
}

const dw_codec_type dw_codec_none = {
    .syntax = {"none", "the pixels as they are"},
    .independent = true,
    .bound = dw_format_size,
    .create = create,
    .destroy = free,
    .encode = encode,
    .decode = decode,
};
