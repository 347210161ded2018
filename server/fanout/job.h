/* One image to be encoded by one pipeline, and the messages that come of it. The worker and every
 * subscriber that will send it hold a reference, so a worker never has to know its subscribers. */
#pragma once

#include <stdatomic.h>

#include "common/pipeline/encoder.h"
#include "server/fanout/outgoing.h"

typedef struct dw_job {
    dw_buffer *memory;
    atomic_uint references;

    /* Set before it is run. */
    dw_frame frame; /* the worker's alone, which releases it */
    dw_stream stream;
    bool force_key;   /* the packet must be a key, for everybody */
    bool wants_rekey; /* some subscriber lacks the packet before it */

    /* Each result may be read once `progress` has reached it. */
    _Atomic enum { DW_JOB_PENDING, DW_JOB_ENCODED, DW_JOB_DONE } progress;
    dw_outgoing message; /* DW_JOB_ENCODED */
    dw_outgoing rekeyed; /* DW_JOB_DONE, if it was wanted */
    dw_error failure;    /* DW_JOB_DONE, where one of those is missing */
} dw_job;

/* Retains the frame. NULL when out of memory. */
dw_job *dw_job_create(dw_pool *pool, const dw_frame *frame, dw_stream stream);
dw_job *dw_job_retain(dw_job *job);
/* Accepts NULL. */
void dw_job_release(dw_job *job);

/* The two steps of running a job, in this order. Messages come from `pool`. The second says whether
 * it had to make a key. */
void dw_job_encode(dw_job *job, dw_encoder *encoder, dw_pool *pool);
bool dw_job_finish(dw_job *job, dw_encoder *encoder, dw_pool *pool);

/* Borrows the message for a subscriber that has the packet before it or, with `rekeyed`, for one
 * that has not. DW_TIMEOUT until that is ready. */
dw_status dw_job_result(const dw_job *job, bool rekeyed, const dw_outgoing **message,
                        dw_error *error);
