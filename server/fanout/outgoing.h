/* A whole message on its way out. Its bytes are shared by every client that gets it. */
#pragma once

#include "proto/message.h"

typedef struct dw_outgoing {
    dw_buffer *buffer; /* a reference; header and payload start at dw_buffer_data */
    size_t size;
} dw_outgoing;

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
