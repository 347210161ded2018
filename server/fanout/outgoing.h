/* A whole message on its way out. Its bytes are shared by every client that gets it. */
#pragma once

#include <string.h>

#include "proto/fields.h"

typedef struct dw_outgoing {
    dw_buffer *buffer; /* a reference; header and payload start at dw_buffer_data */
    size_t size;
} dw_outgoing;

/* It has no buffer when memory has run out. */
static inline dw_outgoing dw_outgoing_copy(dw_pool *pool, const void *bytes, size_t size) {
    dw_outgoing copy = {dw_pool_take(pool, size), size};
    if (copy.buffer)
        memcpy(dw_buffer_data(copy.buffer), bytes, size);
    return copy;
}

/* As dw_message_write. */
static inline dw_outgoing dw_outgoing_make(dw_pool *pool, uint8_t type, dw_layout *layout,
                                           const void *record) {
    dw_small_message message;
    dw_message_write(type, layout, record, &message);
    return dw_outgoing_copy(pool, message.bytes, message.size);
}

static inline dw_outgoing dw_outgoing_share(const dw_outgoing *outgoing) {
    dw_buffer_retain(outgoing->buffer);
    return *outgoing;
}

static inline void dw_outgoing_release(dw_outgoing *outgoing) {
    dw_buffer_release(outgoing->buffer);
    *outgoing = (dw_outgoing){0};
}

/* The message as its receiver would see it, borrowing the buffer. */
static inline dw_message dw_outgoing_message(const dw_outgoing *outgoing) {
    const uint8_t *bytes = dw_buffer_data(outgoing->buffer);
    return (dw_message){.type = bytes[3],
                        .payload = bytes + DW_HEADER_SIZE,
                        .size = outgoing->size - DW_HEADER_SIZE,
                        .buffer = outgoing->buffer};
}
