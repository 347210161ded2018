#include "server/fanout/hub.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"

dw_status dw_hub_init(dw_hub *hub, uv_async_t *wake_loop, dw_error *error) {
    *hub = (dw_hub){.lock = PTHREAD_MUTEX_INITIALIZER,
                    .attention = PTHREAD_COND_INITIALIZER,
                    .wake_loop = wake_loop,
                    .pool = dw_pool_create(),
                    .status.streaming = true};
    return hub->pool ? DW_OK : dw_fail_memory(error);
}

void dw_hub_destroy(dw_hub *hub) {
    while (hub->subscribers) {
        dw_subscriber *subscriber = hub->subscribers;
        hub->subscribers = subscriber->next;
        dw_outbox_clear(&subscriber->outbox);
        free(subscriber);
    }
    dw_pool_destroy(hub->pool);
    pthread_cond_destroy(&hub->attention);
    pthread_mutex_destroy(&hub->lock);
}

bool dw_outbox_pop(struct dw_outbox *outbox, dw_outgoing *message) {
    if (outbox->count == 0)
        return false;
    *message = outbox->slots[outbox->first];
    outbox->bytes -= message->size;
    outbox->count--;
    /* Starting over keeps a client that keeps up within one page. */
    outbox->first = outbox->count ? (outbox->first + 1) % DW_OUTBOX_SLOTS : 0;
    return true;
}

void dw_outbox_clear(struct dw_outbox *outbox) {
    for (dw_outgoing message; dw_outbox_pop(outbox, &message);)
        dw_outgoing_release(&message);
}

static void abandon(dw_subscriber *subscriber) {
    dw_outbox_clear(&subscriber->outbox);
    subscriber->closed = true;
    atomic_store(&subscriber->has_news, true);
}

void dw_subscriber_post(dw_subscriber *subscriber, const dw_outgoing *message) {
    struct dw_outbox *outbox = &subscriber->outbox;
    if (subscriber->closed || subscriber->left)
        return;
    if (!message->buffer || outbox->count == DW_OUTBOX_SLOTS) {
        abandon(subscriber);
        return;
    }
    dw_buffer_retain(message->buffer);
    outbox->slots[(outbox->first + outbox->count++) % DW_OUTBOX_SLOTS] = *message;
    outbox->bytes += message->size;
    atomic_store(&subscriber->has_news, true);
}

void dw_hub_post_small(dw_hub *hub, dw_subscriber *subscriber, const dw_small_message *message) {
    dw_outgoing copy = {dw_pool_take(hub->pool, message->size), message->size};
    if (copy.buffer)
        memcpy(dw_buffer_data(copy.buffer), message->bytes, message->size);
    dw_subscriber_post(subscriber, &copy);
    dw_outgoing_release(&copy);
    uv_async_send(hub->wake_loop);
}

static void post_remark(dw_hub *hub, dw_subscriber *subscriber, uint8_t type, uint8_t code,
                        const char *text) {
    dw_remark remark = {.code = code};
    dw_small_message message;
    snprintf(remark.text, sizeof remark.text, "%s", text);
    dw_message_write(type, dw_remark_layout, &remark, &message);
    dw_hub_post_small(hub, subscriber, &message);
}

void dw_hub_post_notice(dw_hub *hub, dw_subscriber *subscriber, dw_notice notice,
                        const char *text) {
    if (!dw_subscriber_is_clogged(subscriber))
        post_remark(hub, subscriber, DW_MESSAGE_NOTICE, notice, text);
}

void dw_hub_broadcast(dw_hub *hub, dw_notice notice, const char *text) {
    for (dw_subscriber *subscriber = hub->subscribers; subscriber; subscriber = subscriber->next)
        if (subscriber->granted.streams)
            dw_hub_post_notice(hub, subscriber, notice, text);
}

void dw_hub_close(dw_hub *hub, dw_subscriber *subscriber, const dw_error *reason) {
    if (subscriber->closed)
        return;
    if (!hub->finished) {
        dw_outbox_clear(&subscriber->outbox);
        hub->status.refusals++;
    }
    post_remark(hub, subscriber, DW_MESSAGE_CLOSE, reason->status, reason->message);
    subscriber->ended = hub->finished && !subscriber->closed;
    subscriber->closed = true;
}
