/* The `depthwire` transport: our own messages as the data of a CompressedImage. It is specified in
 * proto/protocol.md. */
#pragma once

#include "io/ros/messages.h"
#include "proto/receiver.h"

/* Whether a CompressedImage's format is this transport's. */
bool ros_transport_has_format(const char *format);

/* The room that a sample's data needs. */
size_t ros_transport_bound(const dw_packet *packet);

/* `chain` is random in its high half, for the publisher, and counts its encoders in the low. The
 * description's entry for the stream is that encoder's output. The message borrows `room`. */
ros_message ros_transport_image(ros_header header, uint64_t chain,
                                const dw_description *description, const dw_frame *frame,
                                dw_stream stream, const dw_packet *packet, uint8_t *room);

typedef struct ros_transport_reader {
    /* The caller sets these, and zeroes the rest. */
    dw_stream stream;
    dw_workers *workers;
    dw_pool *pool;

    dw_receiver *receiver;
    uint64_t chain;
} ros_transport_reader;

void ros_transport_reader_destroy(ros_transport_reader *reader);

/* Gives a frame with the one image, for the caller to release, and the streams that the frame had
 * at the publisher. DW_TIMEOUT says that the sample needs one that was missed: a key will follow.
 */
dw_status ros_transport_read(ros_transport_reader *reader, ros_bytes data, dw_frame *frame,
                             unsigned *frame_streams, dw_error *error);
