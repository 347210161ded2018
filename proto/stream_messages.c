#include "proto/stream_messages.h"

#include <math.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "common/filter/bound.h"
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

static void finite_doubles(dw_fields *fields, double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        finite_double(fields, &values[i]);
}

static void origin_field(dw_fields *fields, dw_calibration_origin *origin) {
    DW_FIELD_ENUM(fields, *origin, DW_CALIBRATION_GENERATED);
}

void dw_field_pose(dw_fields *fields, dw_pose *pose) {
    dw_field_bool(fields, &pose->known);
    if (!pose->known)
        return;
    for (int row = 0; row < 3; row++)
        finite_doubles(fields, pose->rotation[row], 3);
    finite_doubles(fields, pose->translation, 3);
}

void dw_stream_info_layout(dw_fields *fields, void *record) {
    dw_stream_info *info = record;
    DW_FIELD_ENUM(fields, info->format.pixel, DW_LAST_PIXEL);
    DW_FIELD(fields, info->format.width);
    DW_FIELD(fields, info->format.height);
    DW_FIELD(fields, info->format.units_per_metre);
    DW_FIELD(fields, info->format.hole);
    DW_FIELD(fields, info->max_error);
    DW_FIELD_TEXT(fields, info->pipeline.filter);
    DW_FIELD_TEXT(fields, info->pipeline.codec);
    fields->failed |= info->max_error < DW_LOSSY;
    if (fields->version1 && fields->input)
        dw_bound_from_uncapped_steps(info);
    if (fields->version1)
        return;
    finite_double(fields, &info->format.metres_per_unit);
    finite_double(fields, &info->bound.steps);
    finite_double(fields, &info->bound.mm);
    finite_double(fields, &info->bound.percent);
    fields->failed |= info->bound.steps < 0 || info->bound.mm < 0 || info->bound.percent < 0;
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

static void intrinsics_layout(dw_fields *fields, dw_intrinsics *intrinsics) {
    finite_double(fields, &intrinsics->fx);
    finite_double(fields, &intrinsics->fy);
    finite_double(fields, &intrinsics->cx);
    finite_double(fields, &intrinsics->cy);
}

static void stream_layout(dw_fields *fields, void *record, dw_stream stream) {
    dw_description *description = record;
    dw_calibration *calibration = &description->calibration;
    dw_distortion *distortion = &calibration->distortions[stream];
    dw_stream_info_layout(fields, &description->streams[stream]);
    origin_field(fields, &calibration->origins[stream]);
    intrinsics_layout(fields, &calibration->intrinsics[stream]);
    DW_FIELD_ENUM(fields, distortion->model, DW_DISTORTION_FISHEYE);
    if (distortion->model != DW_DISTORTION_NONE)
        finite_doubles(fields, distortion->coefficients, DW_COUNT(distortion->coefficients));
    dw_field_pose(fields, &calibration->poses[stream]);
    DW_FIELD_TEXT(fields, calibration->frame_ids[stream]);
}

/* A camera whose images are not sent still counts: depth can be registered to it. */
static unsigned listed_streams(const dw_description *description) {
    unsigned streams = dw_description_streams(description);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (description->calibration.intrinsics[stream].fx != 0)
            streams |= DW_STREAM_BIT(stream);
    return streams;
}

static void cameras_layout(dw_fields *fields, dw_description *description) {
    dw_calibration *calibration = &description->calibration;
    dw_field_streams(fields, listed_streams(description), stream_layout, description);
    origin_field(fields, &calibration->scale_origin);
    origin_field(fields, &calibration->pose_origin);
    dw_field_bool(fields, &calibration->registered);
    DW_FIELD_TEXT(fields, calibration->device_frame_id);
    DW_FIELD_TEXT(fields, calibration->world_frame_id);
}

/* Version 1 always has depth and colour, and one origin for both. */
static void version1_cameras_layout(dw_fields *fields, dw_description *description) {
    dw_calibration *calibration = &description->calibration;
    dw_stream_info_layout(fields, &description->streams[DW_DEPTH]);
    dw_stream_info_layout(fields, &description->streams[DW_COLOR]);
    origin_field(fields, &calibration->origin);
    origin_field(fields, &calibration->scale_origin);
    dw_field_bool(fields, &calibration->registered);
    intrinsics_layout(fields, &calibration->intrinsics[DW_DEPTH]);
    intrinsics_layout(fields, &calibration->intrinsics[DW_COLOR]);
    calibration->origins[DW_COLOR] = calibration->pose_origin = calibration->origin;
}

static void flags_layout(dw_fields *fields, dw_description *description) {
    enum { HAS_MOTOR = 1, RATE_ASSUMED = 2, POSES_ASSUMED = 4 };
    bool *poses_assumed = &description->calibration.poses_assumed;
    unsigned flags = dw_field_small(fields,
                                    description->has_motor * HAS_MOTOR +
                                        description->rate_assumed * RATE_ASSUMED +
                                        *poses_assumed * POSES_ASSUMED,
                                    HAS_MOTOR | RATE_ASSUMED | POSES_ASSUMED);
    if (fields->input) {
        description->has_motor = flags & HAS_MOTOR;
        description->rate_assumed = flags & RATE_ASSUMED;
        *poses_assumed = flags & POSES_ASSUMED;
    }
}

static void description_layout(dw_fields *fields, void *record) {
    dw_description *description = record;
    DW_FIELD_TEXT(fields, description->name);
    if (fields->version1)
        version1_cameras_layout(fields, description);
    else
        cameras_layout(fields, description);
    kinect_layout(fields, &description->calibration.kinect);
    DW_FIELD(fields, description->frame_rate);
    DW_FIELD(fields, description->frame_count);
    time_field(fields, &description->duration_ns);
    flags_layout(fields, description);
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
        if (!dw_stream_takes(stream, info->format.pixel))
            return dw_fail(error, DW_ERROR_DATA, "the %s stream is described as %s",
                           dw_stream_word(stream), dw_pixel_name(info->format.pixel));
    }
    return DW_OK;
}

static void image_layout(dw_fields *fields, void *record) {
    dw_image_fields *image = record;
    DW_FIELD_ENUM(fields, image->stream, DW_MAX_STREAMS - 1);
    DW_FIELD(fields, image->frame_streams);
    dw_field_bool(fields, &image->packet.key);
    DW_FIELD(fields, image->packet.index);
    DW_FIELD(fields, image->sequence);
    time_field(fields, &image->device_time_ns);
    time_field(fields, &image->host_time_ns);
    time_field(fields, &image->issued_time_ns);
    DW_FIELD(fields, image->frames_without);
    fields->failed |= !(image->frame_streams & DW_STREAM_BIT(image->stream));
    if (!fields->version1)
        dw_field_pose(fields, &image->pose);
    image->size = fields->position;
}

size_t dw_image_head_write(const dw_frame *frame, dw_stream stream, const dw_packet *packet,
                           uint8_t head[DW_MAX_IMAGE_HEAD_SIZE]) {
    dw_image_fields image = {
        .stream = stream,
        .frame_streams = dw_frame_streams(frame) | DW_STREAM_BIT(stream),
        .sequence = frame->sequence,
        .device_time_ns = frame->images[stream].device_time_ns,
        .host_time_ns = frame->images[stream].host_time_ns,
        .issued_time_ns = frame->issued_time_ns,
        .frames_without = frame->images[stream].frames_without,
        .pose = frame->pose,
        .packet = *packet,
    };
    dw_fields fields = {.output = head + DW_HEADER_SIZE, .size = DW_MAX_IMAGE_FIELDS_SIZE};
    image_layout(&fields, &image);
    uint32_t checksum =
        dw_crc32(dw_crc32(0, fields.output, image.size), packet->data, packet->size);
    dw_header header = {DW_MESSAGE_IMAGE, image.size + packet->size, checksum};
    dw_header_write(&header, head);
    return DW_HEADER_SIZE + image.size;
}

dw_status dw_image_fields_read(const dw_message *message, dw_image_fields *image, dw_error *error) {
    *image = (dw_image_fields){0};
    DW_TRY(dw_message_read(message, image_layout, image, error));
    image->packet.buffer = message->buffer;
    image->packet.data = message->payload + image->size;
    image->packet.size = message->size - image->size;
    return DW_OK;
}
