/* What one subscriber is yet to be sent, in order: finished messages, and jobs whose messages may
 * still be in the making. */
#pragma once

#include "common/base/queue.h"
#include "server/fanout/job.h"

typedef struct dw_outbox_entry {
    dw_outgoing message;

    /* Or an image. */
    dw_job *job;
    dw_stream stream;
    uint64_t sequence;
    size_t expected_size;
    bool rekeyed; /* as for dw_job_result */
    bool starts_frame, ends_frame;
} dw_outbox_entry;

typedef struct dw_outbox {
    dw_queue *queue;
    dw_outbox_entry head; /* taken from the queue, to be looked at */
    unsigned entries;
    unsigned frames; /* that have not begun to leave */
    size_t expected_bytes;
} dw_outbox;

/* False when out of memory. */
bool dw_outbox_init(dw_outbox *outbox);
void dw_outbox_destroy(dw_outbox *outbox);

/* Takes over the entry's reference. False if the outbox overflows, or memory has run out. */
bool dw_outbox_push(dw_outbox *outbox, dw_outbox_entry entry);
/* Whether so much waits that frames and notices are left out, to keep room for the rest. */
bool dw_outbox_is_full(const dw_outbox *outbox);

/* The oldest entry, or NULL. Popping releases it. */
const dw_outbox_entry *dw_outbox_peek(dw_outbox *outbox);
void dw_outbox_pop(dw_outbox *outbox);

/* Drops the frames that have not begun to leave, and gives their number. */
unsigned dw_outbox_drop_frames(dw_outbox *outbox);
