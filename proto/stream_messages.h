/* The two messages that carry a stream, on the wire and in a recording: a description, which holds
 * until the next, and the images of each frame. */
#pragma once

#include "common/pipeline/packet.h"
#include "proto/fields.h"

void dw_description_write(const dw_description *description, dw_small_message *message);
/* Writes it over `held`, which may be all zero, and says whether that changed anything. */
bool dw_description_update(const dw_description *description, dw_small_message *held);
/* Checks formats, and that numbers are finite and in range. */
dw_status dw_description_read(const dw_message *message, dw_description *description,
                              dw_error *error);

/* The dw_layout of a dw_stream_info. */
void dw_stream_info_layout(dw_fields *fields, void *record);

#define DW_MIN_IMAGE_FIELDS_SIZE 42
#define DW_MIN_IMAGE_HEAD_SIZE (DW_HEADER_SIZE + DW_MIN_IMAGE_FIELDS_SIZE)
#define DW_POSE_SIZE (12 * sizeof(double))
#define DW_MAX_IMAGE_FIELDS_SIZE (DW_MIN_IMAGE_FIELDS_SIZE + DW_POSE_SIZE)
#define DW_MAX_IMAGE_HEAD_SIZE (DW_HEADER_SIZE + DW_MAX_IMAGE_FIELDS_SIZE)

/* The bytes of an image message before its packet. */
static inline size_t dw_image_head_size(const dw_frame *frame) {
    return DW_MIN_IMAGE_HEAD_SIZE + (frame->pose.known ? DW_POSE_SIZE : 0);
}

/* What an image message says before its packet. */
typedef struct dw_image_fields {
    dw_stream stream;      /* may be a kind from DW_STREAM_COUNT on, which a reader passes over */
    uint8_t frame_streams; /* DW_STREAM_BIT of each image that the frame had at the sender */
    uint64_t sequence;
    int64_t device_time_ns, host_time_ns, issued_time_ns;
    uint16_t frames_without;
    dw_pose pose;
    size_t size; /* of these fields in the payload */
    dw_packet packet;
} dw_image_fields;

/* An image message is this head and then the packet's bytes. It says nothing about its receiver,
 * so one copy serves every client. A frame's images are sent in the order of dw_stream. Returns
 * dw_image_head_size. */
size_t dw_image_head_write(const dw_frame *frame, dw_stream stream, const dw_packet *packet,
                           uint8_t head[DW_MAX_IMAGE_HEAD_SIZE]);

/* The packet borrows the message's buffer. No byte of it is read. */
dw_status dw_image_fields_read(const dw_message *message, dw_image_fields *image, dw_error *error);

/* Whether a reader of `streams` has the whole frame with this image. */
static inline bool dw_image_ends_frame(const dw_image_fields *image, unsigned streams) {
    return (image->frame_streams & streams) >> image->stream == 1;
}

void dw_field_pose(dw_fields *fields, dw_pose *pose);
