#pragma once

#include "common/base/buffer.h"
#include "depthwire.h"

/* One coded image. */
typedef struct dw_packet {
    dw_buffer *buffer; /* a reference that keeps `data` alive, with DW_BUFFER_SLACK around it */
    const uint8_t *data;
    size_t size;
    uint32_t index; /* counts an encoder's packets; unless `key`, this one needs index - 1 */
    bool key;
} dw_packet;

static inline dw_packet dw_packet_share(const dw_packet *packet) {
    dw_buffer_retain(packet->buffer);
    return *packet;
}

static inline void dw_packet_release(dw_packet *packet) {
    dw_buffer_release(packet->buffer);
    *packet = (dw_packet){0};
}
