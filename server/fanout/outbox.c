#include "server/fanout/outbox.h"

#include "server/fanout/flow.h"

/* Every image of a complete client's frames, some notices, and as many again in reserve. */
#define RESERVE 32
#define CAPACITY (DW_STREAM_COUNT * DW_QUEUE_FRAMES + 2 * RESERVE)

bool dw_outbox_init(dw_outbox *outbox) {
    *outbox = (dw_outbox){.queue = dw_queue_create(sizeof(dw_outbox_entry), CAPACITY)};
    return outbox->queue;
}

void dw_outbox_destroy(dw_outbox *outbox) {
    while (dw_outbox_peek(outbox))
        dw_outbox_pop(outbox);
    dw_queue_destroy(outbox->queue);
}

static bool is_there(const dw_outbox_entry *entry) {
    return entry->job || entry->message.buffer;
}

static void release(dw_outbox_entry *entry) {
    dw_outgoing_release(&entry->message);
    dw_job_release(entry->job);
    *entry = (dw_outbox_entry){0};
}

bool dw_outbox_push(dw_outbox *outbox, dw_outbox_entry entry) {
    if (!is_there(&entry) || dw_queue_push(outbox->queue, &entry, 1, 0) != DW_OK) {
        release(&entry);
        return false;
    }
    outbox->frames += entry.starts_frame;
    outbox->expected_bytes += entry.expected_size;
    outbox->entries++;
    return true;
}

bool dw_outbox_is_full(const dw_outbox *outbox) {
    return outbox->entries >= CAPACITY - RESERVE;
}

const dw_outbox_entry *dw_outbox_peek(dw_outbox *outbox) {
    if (!outbox->entries)
        return NULL;
    if (!is_there(&outbox->head))
        dw_queue_pop(outbox->queue, &outbox->head, 0);
    return &outbox->head;
}

void dw_outbox_pop(dw_outbox *outbox) {
    outbox->frames -= outbox->head.starts_frame;
    outbox->expected_bytes -= outbox->head.expected_size;
    outbox->entries--;
    release(&outbox->head);
}

unsigned dw_outbox_drop_frames(dw_outbox *outbox) {
    unsigned dropped = 0;
    for (unsigned left = outbox->entries; left > 0; left--) {
        dw_outbox_entry entry = *dw_outbox_peek(outbox);
        dropped += entry.starts_frame;
        bool kept = !entry.job || !dropped;
        if (kept) { /* its reference goes round to the back */
            outbox->head.job = NULL;
            outbox->head.message.buffer = NULL;
        }
        dw_outbox_pop(outbox);
        if (kept)
            dw_outbox_push(outbox, entry);
    }
    return dropped;
}
