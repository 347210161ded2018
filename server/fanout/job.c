#include "server/fanout/job.h"

#include "common/base/error.h"
#include "proto/stream_messages.h"

dw_job *dw_job_create(dw_pool *pool, const dw_frame *frame, dw_stream stream) {
    dw_buffer *memory = dw_pool_take(pool, sizeof(dw_job));
    if (!memory)
        return NULL;
    dw_job *job = dw_buffer_data(memory);
    *job = (dw_job){.memory = memory, .references = 1, .frame = *frame, .stream = stream};
    dw_frame_retain(frame);
    return job;
}

dw_job *dw_job_retain(dw_job *job) {
    atomic_fetch_add(&job->references, 1);
    return job;
}

void dw_job_release(dw_job *job) {
    if (!job || atomic_fetch_sub(&job->references, 1) > 1)
        return;
    dw_frame_release(&job->frame);
    dw_outgoing_release(&job->message);
    dw_outgoing_release(&job->rekeyed);
    dw_buffer_release(job->memory);
}

/* Releases the packet. Its buffer has room for the worst case, which a queue must not hold. */
static dw_status wrap(dw_job *job, dw_packet *packet, dw_pool *pool, dw_outgoing *message) {
    size_t size = dw_image_head_size(&job->frame) + packet->size;
    *message = (dw_outgoing){dw_pool_take(pool, size), size};
    if (message->buffer) {
        uint8_t *bytes = dw_buffer_data(message->buffer);
        size_t head_size = dw_image_head_write(&job->frame, job->stream, packet, bytes);
        memcpy(bytes + head_size, packet->data, packet->size);
    }
    dw_packet_release(packet);
    return message->buffer ? DW_OK : dw_fail_memory(&job->failure);
}

void dw_job_encode(dw_job *job, dw_encoder *encoder, dw_pool *pool) {
    dw_packet packet;
    if (dw_encoder_encode(encoder, &job->frame.images[job->stream], job->force_key, &packet,
                          &job->failure) != DW_OK)
        return;
    bool key = packet.key;
    if (wrap(job, &packet, pool, &job->message) != DW_OK)
        return;
    if (key)
        job->rekeyed = dw_outgoing_share(&job->message);
    atomic_store(&job->progress, key ? DW_JOB_DONE : DW_JOB_ENCODED);
}

bool dw_job_finish(dw_job *job, dw_encoder *encoder, dw_pool *pool) {
    bool rekeying = job->wants_rekey && job->message.buffer && !job->rekeyed.buffer;
    dw_packet packet;
    if (rekeying && dw_encoder_rekey(encoder, &packet, &job->failure) == DW_OK)
        wrap(job, &packet, pool, &job->rekeyed);
    dw_frame_release(&job->frame);
    atomic_store(&job->progress, DW_JOB_DONE);
    return rekeying;
}

dw_status dw_job_result(const dw_job *job, bool rekeyed, const dw_outgoing **message,
                        dw_error *error) {
    if (atomic_load(&job->progress) < (rekeyed ? DW_JOB_DONE : DW_JOB_ENCODED))
        return DW_TIMEOUT;
    *message = rekeyed ? &job->rekeyed : &job->message;
    if ((*message)->buffer)
        return DW_OK;
    return dw_fail(error, job->failure.status, "%s", job->failure.message);
}
