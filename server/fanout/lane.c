#include "server/fanout/lane.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/image/image.h"
#include "common/pipeline/profile.h"
#include "proto/stream_messages.h"
#include "source/source.h"

#define ASK_INTERVAL_NS (2 * DW_NS_PER_SECOND)

static dw_status open_lane(dw_lanes *lanes, dw_lane *lane, dw_stream stream,
                           const dw_pipeline *pipeline, dw_error *error) {
    const dw_description *description = dw_source_describe(lanes->source);
    *lane = (dw_lane){.stream = stream, .pool = dw_pool_create()};
    if (!lane->pool)
        return dw_fail_memory(error);
    dw_status status =
        dw_encoder_create(&description->streams[stream], pipeline, description->frame_rate,
                          dw_source_workers(lanes->source), &lane->encoder, error);
    if (status != DW_OK)
        dw_pool_destroy(lane->pool);
    return status;
}

/* NULL if there are `limit` lanes of that kind already, not counting one that is about to go. */
static dw_lane *find_vacancy(dw_lane *slots, bool own, unsigned limit, const dw_lane *leaving) {
    dw_lane *vacant = NULL;
    unsigned taken = 0;
    for (dw_lane *slot = slots; slot < slots + DW_LANES_PER_STREAM; slot++) {
        if (!slot->encoder)
            vacant = slot;
        else
            taken += slot->own == own && (slot != leaving || slot->members > 1);
    }
    return taken < limit ? vacant : NULL;
}

static const dw_pipeline *pipeline_of(const dw_lane *lane) {
    return &dw_encoder_output(lane->encoder)->pipeline;
}

dw_status dw_lanes_join(dw_lanes *lanes, dw_stream stream, const dw_pipeline *pipeline,
                        const dw_lane *leaving, dw_lane **lane, dw_error *error) {
    dw_lane *slots = lanes->slots[stream], *found = NULL;
    for (dw_lane *slot = slots; slot < slots + DW_LANES_PER_STREAM; slot++)
        if (slot->encoder && !slot->own && dw_pipeline_equal(pipeline_of(slot), pipeline))
            found = slot;
    if (!found) {
        found = find_vacancy(slots, false, DW_MAX_PIPELINES, leaving);
        if (!found)
            return dw_fail(error, DW_ERROR_LIMIT,
                           "the server runs %d different %s pipelines already, which is its limit; "
                           "ask for one that another client uses",
                           DW_MAX_PIPELINES, dw_stream_word(stream));
        DW_TRY(open_lane(lanes, found, stream, pipeline, error));
    }
    found->members++;
    *lane = found;
    return DW_OK;
}

dw_lane *dw_lanes_branch(dw_lanes *lanes, dw_lane *shared) {
    dw_lane *lane = find_vacancy(lanes->slots[shared->stream], true, DW_MAX_OWN_LANES, NULL);
    if (!lane || open_lane(lanes, lane, shared->stream, pipeline_of(shared), NULL) != DW_OK)
        return NULL;
    lane->own = true;
    lane->members = 1;
    /* With a codec that cannot rekey, no two clients' pictures could be kept the same anyway. */
    if (dw_encoder_can_rekey(shared->encoder)) {
        lane->leader = shared;
        shared->members++;
    }
    return lane;
}

void dw_lane_leave(dw_lane *lane) {
    if (!lane || --lane->members)
        return;
    dw_lane_leave(lane->leader);
    dw_encoder_destroy(lane->encoder);
    dw_pool_destroy(lane->pool);
    *lane = (dw_lane){0};
}

static unsigned count_lanes(const dw_lanes *lanes, dw_stream stream) {
    unsigned count = 0;
    for (unsigned i = 0; i < DW_LANES_PER_STREAM; i++)
        count += lanes->slots[stream][i].encoder != NULL;
    return count;
}

unsigned dw_lanes_count(const dw_lanes *lanes) {
    return count_lanes(lanes, DW_DEPTH) + count_lanes(lanes, DW_COLOR);
}

unsigned dw_lanes_idle_streams(const dw_lanes *lanes) {
    unsigned streams = 0;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        streams |= count_lanes(lanes, stream) ? 0 : DW_STREAM_BIT(stream);
    return streams;
}

/* Releases the packet. Its buffer has room for the worst case, which a queue must not hold. */
static dw_status wrap(const dw_lane *lane, const dw_frame *frame, dw_packet *packet,
                      dw_outgoing *message, dw_error *error) {
    size_t size = dw_image_head_size(frame) + packet->size;
    *message = (dw_outgoing){dw_pool_take(lane->pool, size), size};
    if (message->buffer) {
        uint8_t *bytes = dw_buffer_data(message->buffer);
        dw_image_head_write(frame, lane->stream, packet, bytes);
        memcpy(bytes + dw_image_head_size(frame), packet->data, packet->size);
    }
    dw_packet_release(packet);
    return message->buffer ? DW_OK : dw_fail_memory(error);
}

/* A relay that cannot rekey has to encode for itself until the next key from upstream. */
static void seek_way_back_to_relaying(dw_lanes *lanes, dw_lane *lane, const dw_decoder *origin,
                                      const dw_packet *packet) {
    const dw_stream_info *input = &dw_source_describe(lanes->source)->streams[lane->stream];
    if (!origin || lane->own || dw_encoder_can_rekey(lane->encoder) ||
        packet->data == dw_decoder_packet(origin)->data ||
        !dw_pipeline_equal(&input->pipeline, pipeline_of(lane)))
        return;
    int64_t now_ns = dw_clock_monotonic_ns();
    if (lane->last_asked_ns && now_ns - lane->last_asked_ns < ASK_INTERVAL_NS)
        return;
    lane->last_asked_ns = now_ns;
    dw_source_request_key(lanes->source);
}

dw_status dw_lane_encode(dw_lanes *lanes, dw_lane *lane, const dw_frame *frame, dw_error *error) {
    dw_decoder *origin = dw_source_decoder(lanes->source, lane->stream);
    dw_packet packet;
    if (lane->leader)
        DW_TRY(dw_encoder_follow(lane->encoder, lane->leader->encoder, origin, lane->force_key,
                                 &packet, error));
    else
        DW_TRY(dw_encoder_encode(lane->encoder, &frame->images[lane->stream], origin,
                                 lane->force_key, &packet, error));
    seek_way_back_to_relaying(lanes, lane, origin, &packet);
    lane->follows = packet.key ? 0 : lane->serial;
    lane->serial = ++lanes->serial;
    return wrap(lane, frame, &packet, &lane->message, error);
}

dw_status dw_lane_rekey(dw_lanes *lanes, dw_lane *lane, const dw_frame *frame, dw_error *error) {
    dw_packet packet;
    DW_TRY(dw_encoder_rekey(lane->encoder, dw_source_decoder(lanes->source, lane->stream), &packet,
                            error));
    return wrap(lane, frame, &packet, &lane->key, error);
}

void dw_lane_end_frame(dw_lane *lane) {
    dw_outgoing_release(&lane->message);
    dw_outgoing_release(&lane->key);
    lane->wanted = lane->force_key = lane->key_wanted = false;
}
