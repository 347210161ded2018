/* The packet that an image came from. It never changes once it is in an image, and holds the
 * packets that it needs, so any thread can pass it on or decode it with a decoder of its own. */
#pragma once

#include <stdatomic.h>

#include "common/pipeline/packet.h"

typedef struct dw_coded_image {
    dw_stream_info info;
    uint64_t serial; /* unique in the process; `packet` follows that of serial - 1 */
    dw_packet packet;
    dw_packet key; /* `packet` if that is a key, or one with the same picture, or empty */
    /* Leads back to one that has a key. Where it does not, the image has pixels. */
    struct dw_coded_image *previous;

    dw_buffer *memory;
    atomic_uint references;
} dw_coded_image;

/* Both accept NULL. */
static inline dw_coded_image *dw_coded_image_retain(dw_coded_image *coded) {
    if (coded)
        atomic_fetch_add(&coded->references, 1);
    return coded;
}

static inline void dw_coded_image_release(dw_coded_image *coded) {
    while (coded && atomic_fetch_sub(&coded->references, 1) == 1) {
        dw_coded_image *previous = coded->previous;
        dw_packet_release(&coded->packet);
        dw_packet_release(&coded->key);
        dw_buffer_release(coded->memory);
        coded = previous;
    }
}

/* Whether a stream can begin at this image with no decoding: it was never coded, or has a key. */
static inline bool dw_image_offers_key(const dw_image *image) {
    return !image->coded || image->coded->key.data;
}
