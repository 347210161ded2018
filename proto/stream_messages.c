#include "proto/stream_messages.h"

#include <math.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/image/image.h"

#define MAX_FRAME_RATE 1e6

static void finite_double(dw_fields *fields, double *value) {
    DW_FIELD(fields, *value);
    fields->failed |= !isfinite(*value);
}

static void finite_float(dw_fields *fields, float *value) {
    DW_FIELD(fields, *value);
    fields->failed |= !isfinite(*value);
}

static void time_field(dw_fields *fields, int64_t *time_ns) {
    DW_FIELD(fields, *time_ns);
    fields->failed |= fields->input && (*time_ns > DW_MAX_TIME_NS || *time_ns < -DW_MAX_TIME_NS);
}

void dw_stream_info_layout(dw_fields *fields, void *record) {
    dw_stream_info *info = record;
    DW_FIELD_ENUM(fields, info->format.pixel, DW_PIXEL_GRAY);
    DW_FIELD(fields, info->format.width);
    DW_FIELD(fields, info->format.height);
    DW_FIELD(fields, info->format.units_per_metre);
    DW_FIELD(fields, info->format.hole);
    DW_FIELD(fields, info->max_error);
    DW_FIELD_TEXT(fields, info->pipeline.filter);
    DW_FIELD_TEXT(fields, info->pipeline.codec);
    fields->failed |= info->max_error < DW_LOSSY;
}

static void kinect_layout(dw_fields *fields, dw_kinect_parameters *kinect) {
    DW_FIELD(fields, kinect->registration);
    DW_FIELD(fields, kinect->start_lines);
    DW_FIELD(fields, kinect->end_lines);
    DW_FIELD(fields, kinect->cropping_lines);
    finite_float(fields, &kinect->emitter_distance);
    finite_float(fields, &kinect->color_distance);
    finite_float(fields, &kinect->reference_distance);
    finite_float(fields, &kinect->reference_pixel_size);
    finite_double(fields, &kinect->const_shift);
}

static void calibration_layout(dw_fields *fields, dw_calibration *calibration) {
    DW_FIELD_ENUM(fields, calibration->origin, DW_CALIBRATION_OPTIONS);
    DW_FIELD_ENUM(fields, calibration->scale_origin, DW_CALIBRATION_OPTIONS);
    dw_field_bool(fields, &calibration->registered);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        dw_intrinsics *camera = &calibration->intrinsics[stream];
        finite_double(fields, &camera->fx);
        finite_double(fields, &camera->fy);
        finite_double(fields, &camera->cx);
        finite_double(fields, &camera->cy);
    }
    kinect_layout(fields, &calibration->kinect);
}

static void description_layout(dw_fields *fields, void *record) {
    dw_description *description = record;
    DW_FIELD_TEXT(fields, description->name);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_stream_info_layout(fields, &description->streams[stream]);
    calibration_layout(fields, &description->calibration);
    DW_FIELD(fields, description->frame_rate);
    DW_FIELD(fields, description->frame_count);
    time_field(fields, &description->duration_ns);
    dw_field_bool(fields, &description->has_motor);
    fields->failed |= !(description->frame_rate >= 0 && description->frame_rate <= MAX_FRAME_RATE);
}

void dw_description_write(const dw_description *description, dw_small_message *message) {
    dw_message_write(DW_MESSAGE_DESCRIPTION, description_layout, description, message);
}

bool dw_description_update(const dw_description *description, dw_small_message *held) {
    dw_small_message message;
    dw_description_write(description, &message);
    if (message.size == held->size && memcmp(message.bytes, held->bytes, message.size) == 0)
        return false;
    *held = message;
    return true;
}

dw_status dw_description_read(const dw_message *message, dw_description *description,
                              dw_error *error) {
    memset(description, 0, sizeof *description);
    DW_TRY(dw_message_read(message, description_layout, description, error));
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        dw_stream_info *info = &description->streams[stream];
        if (info->format.pixel == DW_PIXEL_NONE) {
            *info = (dw_stream_info){0};
            continue;
        }
        DW_TRY(dw_format_check(&info->format, error));
        if (dw_pixel_stream(info->format.pixel) != stream)
            return dw_fail(error, DW_ERROR_DATA, "the %s stream is described as %s",
                           dw_stream_word(stream), dw_pixel_name(info->format.pixel));
    }
    return DW_OK;
}

static void image_layout(dw_fields *fields, void *record) {
    dw_image_fields *image = record;
    DW_FIELD_ENUM(fields, image->stream, DW_COLOR);
    DW_FIELD_ENUM(fields, image->frame_streams, DW_ALL_STREAMS);
    dw_field_bool(fields, &image->packet.key);
    DW_FIELD(fields, image->packet.index);
    DW_FIELD(fields, image->sequence);
    time_field(fields, &image->device_time_ns);
    time_field(fields, &image->host_time_ns);
    time_field(fields, &image->issued_time_ns);
    DW_FIELD(fields, image->frames_without);
    fields->failed |= !(image->frame_streams & DW_STREAM_BIT(image->stream));
}

void dw_image_head_write(const dw_frame *frame, dw_stream stream, const dw_packet *packet,
                         uint8_t head[DW_IMAGE_HEAD_SIZE]) {
    dw_image_fields image = {
        .stream = stream,
        .frame_streams = dw_frame_streams(frame) | DW_STREAM_BIT(stream),
        .sequence = frame->sequence,
        .device_time_ns = frame->images[stream].device_time_ns,
        .host_time_ns = frame->images[stream].host_time_ns,
        .issued_time_ns = frame->issued_time_ns,
        .frames_without = frame->images[stream].frames_without,
        .packet = *packet,
    };
    dw_fields fields = {.output = head + DW_HEADER_SIZE, .size = DW_IMAGE_FIELDS_SIZE};
    image_layout(&fields, &image);
    uint32_t checksum =
        dw_crc32(dw_crc32(0, fields.output, DW_IMAGE_FIELDS_SIZE), packet->data, packet->size);
    dw_header header = {DW_MESSAGE_IMAGE, DW_IMAGE_FIELDS_SIZE + packet->size, checksum};
    dw_header_write(&header, head);
}

dw_status dw_image_fields_read(const dw_message *message, dw_image_fields *image, dw_error *error) {
    *image = (dw_image_fields){0};
    DW_TRY(dw_message_read(message, image_layout, image, error));
    image->packet.buffer = message->buffer;
    image->packet.data = message->payload + DW_IMAGE_FIELDS_SIZE;
    image->packet.size = message->size - DW_IMAGE_FIELDS_SIZE;
    return DW_OK;
}
