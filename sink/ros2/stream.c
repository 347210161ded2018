#include "sink/ros2/stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/pipeline/profile.h"
#include "config.h"
#include "io/ros/images.h"
#include "io/ros/topics.h"
#include "io/ros/transport.h"
#include "source/source.h"

#define HISTORY 8
#define JPEG_CODEC "jpeg:quality=90"
/* A subscriber that has lost a sample waits for the next key, and must be back within a second. */
#define KEY_INTERVAL_NS (DW_NS_PER_SECOND * 3 / 4)

/* One image on its way to the topics. */
typedef struct outgoing {
    ros_stream *topics;
    ros_camera *camera;
    dw_stream stream;
    const dw_frame *frame;
    dw_source *source; /* may be NULL */
    ros_header header;
    dw_image plain; /* in millimetres, RGB or grey; empty until it is needed */
} outgoing;

dw_status ros_camera_add_writer(const ros_camera *camera, dw_stream stream, const char *topic,
                                ros_type type, ros_endpoint *writer, dw_error *error) {
    char name[ROS_TOPIC_CAPACITY];
    snprintf(name, sizeof name, "/%s/%s/%s", camera->name, dw_stream_name(stream), topic);
    return ros_node_add_writer(camera->node, name, type, (ros_qos){true, false, HISTORY}, writer,
                               error);
}

dw_status ros_camera_need_geometry(ros_camera *camera, dw_error *error) {
    return camera->geometry ? DW_OK
                            : dw_geometry_create(&camera->description, &camera->geometry, error);
}

static dw_status add_writers(ros_stream *topics, const ros_camera *camera, dw_stream stream,
                             dw_error *error) {
    const char *jpeg = DW_HAVE_JPEG ? "image_raw/compressed" : NULL;
    const char *const names[ROS_STREAM_TOPICS] = {
        "camera_info", "image_raw", stream == DW_DEPTH ? "image_raw/compressedDepth" : jpeg,
        "image_raw/depthwire"};
    const ros_type types[ROS_STREAM_TOPICS] = {ROS_CAMERA_INFO, ROS_IMAGE, ROS_COMPRESSED_IMAGE,
                                               ROS_COMPRESSED_IMAGE};
    if (!(topics->image_pool = dw_pool_create()) || !(topics->message_pool = dw_pool_create()))
        return dw_fail_memory(error);
    for (int i = 0; i < ROS_STREAM_TOPICS; i++)
        if (names[i])
            DW_TRY(ros_camera_add_writer(camera, stream, names[i], types[i], &topics->writers[i],
                                         error));
    return DW_OK;
}

static void destroy_encoders(ros_stream *topics) {
    dw_encoder_destroy(topics->jpeg);
    dw_encoder_destroy(topics->own);
    topics->jpeg = topics->own = NULL;
}

dw_status ros_stream_describe(ros_stream *topics, ros_camera *camera, dw_stream stream,
                              dw_error *error) {
    const dw_stream_info *input = &camera->description.streams[stream];
    if (!dw_stream_info_equal(input, &topics->input))
        destroy_encoders(topics);
    topics->input = *input;
    topics->key_due_ns = 0;
    return input->format.pixel && !topics->image_pool ? add_writers(topics, camera, stream, error)
                                                      : DW_OK;
}

void ros_stream_destroy(ros_stream *topics) {
    destroy_encoders(topics);
    dw_pool_destroy(topics->image_pool);
    dw_pool_destroy(topics->message_pool);
}

/* ---- Raw images and the standard transports ---- */

static dw_status make_plain(outgoing *out, dw_error *error) {
    const dw_image *image = &out->frame->images[out->stream];
    bool depth = out->stream == DW_DEPTH;
    dw_format plain = {depth ? DW_PIXEL_METRIC : DW_PIXEL_RGB, image->format.width,
                       image->format.height, depth ? 1000 : 0};
    if (out->plain.pixels)
        return DW_OK;
    if (image->format.pixel == DW_PIXEL_GRAY || dw_format_equal(&image->format, &plain)) {
        out->plain = dw_image_share(image);
        return DW_OK;
    }
    void *pixels = dw_image_take(&out->plain, out->topics->image_pool, &plain);
    if (!pixels)
        return dw_fail_memory(error);
    if (!depth) {
        dw_image_to_rgb(image, pixels);
        return DW_OK;
    }
    DW_TRY(ros_camera_need_geometry(out->camera, error));
    dw_status status =
        dw_geometry_millimetres(out->camera->geometry, image->pixels, DW_VIEW_DEPTH, pixels);
    return status == DW_OK ? DW_OK : dw_fail(error, status, "the depth cannot be made millimetres");
}

static dw_status send_info(outgoing *out, ros_endpoint writer, dw_error *error) {
    dw_lens lens = ros_lens(&out->camera->description, out->stream);
    ros_message message = ros_camera_info(out->header, &out->topics->input.format, &lens);
    return ros_writer_send(writer, &message, error);
}

static dw_status send_raw(outgoing *out, ros_endpoint writer, dw_error *error) {
    DW_TRY(make_plain(out, error));
    ros_message message = ros_image(out->header, &out->plain.format, out->plain.pixels);
    return ros_writer_send(writer, &message, error);
}

static dw_status send_png(outgoing *out, ros_endpoint writer, dw_error *error) {
    ros_message message;
    DW_TRY(ros_png_image(out->header, &out->plain.format, out->plain.pixels, &message, error));
    dw_status status = ros_writer_send(writer, &message, error);
    free((void *)message.pixels);
    return status;
}

static dw_status send_rvl(outgoing *out, ros_endpoint writer, dw_error *error) {
    dw_buffer *room = dw_pool_take(out->topics->message_pool, ROS_RVL_BOUND(&out->plain.format));
    if (!room)
        return dw_fail_memory(error);
    ros_message message =
        ros_rvl_image(out->header, &out->plain.format, out->plain.pixels, dw_buffer_data(room));
    dw_status status = ros_writer_send(writer, &message, error);
    dw_buffer_release(room);
    return status;
}

/* RVL is several times as fast, but Humble decodes only PNG. */
static dw_status send_compressed_depth(outgoing *out, ros_endpoint writer, dw_error *error) {
    DW_TRY(make_plain(out, error));
    return ros_writer_may_reach_humble(writer) ? send_png(out, writer, error)
                                               : send_rvl(out, writer, error);
}

static dw_status open_encoder(outgoing *out, const dw_pipeline *pipeline, dw_encoder **encoder,
                              dw_error *error) {
    const dw_description *description = &out->camera->description;
    DW_TRY(dw_encoder_create(&out->topics->input, pipeline, description->frame_rate,
                             out->camera->workers, encoder, error));
    dw_encoder_calibrate(*encoder, &description->calibration);
    return DW_OK;
}

/* Images that came as JPEG are passed on as they came. */
static dw_status open_jpeg(outgoing *out, dw_error *error) {
    dw_pipeline pipeline = out->topics->input.pipeline;
    if (strncmp(pipeline.codec, "jpeg", strlen("jpeg")) != 0 ||
        strcmp(pipeline.filter, "none") != 0)
        DW_TRY(dw_pipeline_make(out->stream, "none", JPEG_CODEC, &pipeline, error));
    return open_encoder(out, &pipeline, &out->topics->jpeg, error);
}

static dw_status send_standard(outgoing *out, ros_endpoint writer, dw_error *error) {
    const dw_image *image = &out->frame->images[out->stream];
    if (out->stream == DW_DEPTH)
        return send_compressed_depth(out, writer, error);
    if (!out->topics->jpeg)
        DW_TRY(open_jpeg(out, error));
    dw_packet packet;
    DW_TRY(dw_encoder_encode(out->topics->jpeg, image, true, &packet, error));
    const char *format = image->format.pixel == DW_PIXEL_GRAY ? "mono8; jpeg compressed mono8"
                                                              : "rgb8; jpeg compressed bgr8";
    ros_message message =
        ros_compressed_image(out->header, format, (ros_bytes){packet.data, packet.size});
    dw_status status = ros_writer_send(writer, &message, error);
    dw_packet_release(&packet);
    return status;
}

/* ---- Our own transport ---- */

static dw_status encode_own(outgoing *out, ros_endpoint writer, dw_packet *packet,
                            dw_error *error) {
    ros_stream *topics = out->topics;
    if (!topics->own) {
        const dw_pipeline *coded = &topics->input.pipeline;
        DW_TRY(open_encoder(
            out, dw_text_is_empty(coded->codec) ? &out->camera->pipelines[out->stream] : coded,
            &topics->own, error));
        topics->chain = ++out->camera->last_chain;
    }
    uint32_t ever = ros_writer_subscribers(writer).ever;
    int64_t now_ns = dw_clock_monotonic_ns();
    if (ever != topics->subscribers_ever)
        topics->key_due_ns = 0;
    topics->subscribers_ever = ever;
    const dw_image *image = &out->frame->images[out->stream];
    bool key = now_ns >= topics->key_due_ns;
    /* Waiting for the source's key spares decoding the stream again, or coding it twice. */
    if (key && out->source && !dw_image_offers_key(image)) {
        dw_source_request_key(out->source, DW_STREAM_BIT(out->stream));
        key = false;
    }
    DW_TRY(dw_encoder_encode(topics->own, image, key, packet, error));
    if (packet->key)
        topics->key_due_ns = now_ns + KEY_INTERVAL_NS;
    return DW_OK;
}

static dw_status send_packet(outgoing *out, ros_endpoint writer, const dw_packet *packet,
                             dw_error *error) {
    dw_description description = out->camera->description;
    description.streams[out->stream] = *dw_encoder_output(out->topics->own);
    dw_buffer *room = dw_pool_take(out->topics->message_pool, ros_transport_bound(packet));
    if (!room)
        return dw_fail_memory(error);
    ros_message message =
        ros_transport_image(out->header, out->topics->chain, &description, out->frame, out->stream,
                            packet, dw_buffer_data(room));
    dw_status status = ros_writer_send(writer, &message, error);
    dw_buffer_release(room);
    return status;
}

static dw_status send_own(outgoing *out, ros_endpoint writer, dw_error *error) {
    dw_packet packet;
    DW_TRY(encode_own(out, writer, &packet, error));
    dw_status status = send_packet(out, writer, &packet, error);
    dw_packet_release(&packet);
    return status;
}

dw_status ros_stream_publish(ros_stream *topics, ros_camera *camera, dw_stream stream,
                             const dw_sink_input *input, int64_t stamp_ns, dw_error *error) {
    static dw_status (*const senders[ROS_STREAM_TOPICS])(outgoing *, ros_endpoint, dw_error *) = {
        send_info, send_raw, send_standard, send_own};
    outgoing out = {topics,       camera,        stream,
                    input->frame, input->source, {stamp_ns, camera->frames.cameras[stream]}};
    dw_status status = DW_OK;
    for (int i = 0; status == DW_OK && i < ROS_STREAM_TOPICS; i++)
        if (ros_writer_subscribers(topics->writers[i]).present)
            status = senders[i](&out, topics->writers[i], error);
    dw_image_release(&out.plain);
    return status;
}
