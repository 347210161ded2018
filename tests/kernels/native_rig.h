/* One end of a native stream with its buffers, for the kernel tests and the fuzzers. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/codec/codec.h"
#include "common/image/image.h"
#include "common/simd/cpu.h"
#include "tests/reference/reference.h"

extern const dw_codec_type dw_codec_native;

typedef struct native_end {
    dw_format format;
    size_t image_size;
    void *state;
    uint8_t *image, *previous; /* the last one coded, and the one before */
    uint8_t *packet;           /* the last one made */
    size_t size;
    /* Runs beside a decoder at the scalar level, which tests hold the other levels to. */
    reference *plain;
    bool plain_follows; /* it has taken every packet since a key */
} native_end;

static inline native_end native_open(dw_codec_setup setup) {
    native_end end = {setup.format, dw_format_size(&setup.format)};
    end.image = dw_scratch_create(end.image_size);
    end.previous = dw_scratch_create(end.image_size);
    end.packet = dw_scratch_create(dw_codec_native.bound(&setup.format));
    if (!end.image || !end.previous || !end.packet ||
        dw_codec_native.create(&setup, &end.state, NULL) != DW_OK)
        abort();
    if (setup.decoding && dw_cpu_level() == DW_CPU_SCALAR)
        end.plain = reference_create(&setup.format);
    return end;
}

static inline native_end native_open_decoder(dw_format format) {
    return native_open((dw_codec_setup){.format = format, .decoding = true});
}

static inline void native_close(native_end *end) {
    dw_codec_native.destroy(end->state);
    if (end->plain)
        reference_destroy(end->plain);
    dw_scratch_destroy(end->image);
    dw_scratch_destroy(end->previous);
    dw_scratch_destroy(end->packet);
}

/* Where the next image goes. */
static inline uint8_t *native_next_image(native_end *end) {
    uint8_t *spare = end->previous;
    end->previous = end->image;
    return end->image = spare;
}

static inline bool native_encode(native_end *end, bool key) {
    return dw_codec_native.encode(end->state, end->image, key ? NULL : end->previous, end->packet,
                                  &end->size, NULL) == DW_OK &&
           end->size <= dw_codec_native.bound(&end->format);
}

static inline bool native_rekey(native_end *end) {
    return dw_codec_native.rekey(end->state, end->image, end->packet, &end->size, NULL) == DW_OK &&
           end->size <= dw_codec_native.bound(&end->format);
}

/* Whatever the reference decoder accepts, the product must decode to the same image. */
static inline void native_hold_to_reference(native_end *end, const uint8_t *packet, size_t size,
                                            bool key, dw_status status) {
    const uint8_t *image = reference_decode(end->plain, packet, size, key);
    end->plain_follows = image != NULL;
    if (image && (status != DW_OK || memcmp(image, end->image, end->image_size) != 0)) {
        fputs("the native decoder differs from the reference\n", stderr);
        abort();
    }
}

/* From a copy with no more slack than the contract gives, so that sanitizers see an overrun. */
static inline dw_status native_decode(native_end *end, const uint8_t *packet, size_t size,
                                      bool key) {
    uint8_t *copy = calloc(1, size + DW_BUFFER_SLACK);
    if (!copy)
        abort();
    memcpy(copy, packet, size);
    native_next_image(end);
    dw_status status = dw_codec_native.decode(end->state, copy, size, key ? NULL : end->previous,
                                              end->image, NULL);
    free(copy);
    if (end->plain && (key || end->plain_follows))
        native_hold_to_reference(end, packet, size, key, status);
    return status;
}

/* Whether the sender's last packet gives the receiver the sender's image. */
static inline bool native_pass(const native_end *sender, native_end *receiver, bool key) {
    return native_decode(receiver, sender->packet, sender->size, key) == DW_OK &&
           (!receiver->plain || receiver->plain_follows) &&
           memcmp(receiver->image, sender->image, sender->image_size) == 0;
}
