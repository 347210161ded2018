#include "sink/backlog.h"

#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/queue.h"
#include "common/base/thread.h"
#include "common/image/image.h"

typedef struct entry {
    dw_frame frame;
    dw_description description;
    uint64_t missing;
} entry;

typedef struct backlog {
    dw_sink_driver base;
    dw_sink_driver *inner;
    dw_queue *entries;
    bool queueing; /* the thread has the inner driver now */
    pthread_t thread;
    dw_error failure; /* the thread's, until it closes the queue */
} backlog;

static void *write_entries(void *argument) {
    backlog *self = argument;
    for (entry next; dw_queue_pop(self->entries, &next, DW_FOREVER) == DW_OK;) {
        dw_sink_input input = {&next.frame, &next.description, NULL, next.missing, true};
        if (self->failure.status == DW_OK)
            self->failure.status = self->inner->ops->write(self->inner, &input, &self->failure);
        dw_frame_release(&next.frame);
        if (self->failure.status != DW_OK)
            dw_queue_close(self->entries);
    }
    return NULL;
}

static dw_status enqueue(backlog *self, const dw_sink_input *input, dw_error *error) {
    entry made = {*input->frame, *input->description, input->missing};
    dw_frame_retain(&made.frame);
    dw_status status = dw_queue_push(self->entries, &made, sizeof made + dw_frame_size(&made.frame),
                                     input->may_wait ? DW_FOREVER : 0);
    if (status != DW_OK)
        dw_frame_release(&made.frame);
    if (status == DW_END)
        return dw_fail(error, self->failure.status, "%s", self->failure.message);
    return status == DW_ERROR_MEMORY ? dw_fail_memory(error) : status;
}

/* Packets are passed on at once: that takes no time, and the driver can ask the source for keys. */
static dw_status write_frame(dw_sink_driver *driver, const dw_sink_input *input, dw_error *error) {
    backlog *self = (backlog *)driver;
    self->inner->retries = !input->may_wait;
    self->queueing = self->queueing || !dw_frame_lead(input->frame)->coded;
    if (self->queueing)
        return enqueue(self, input, error);
    return self->inner->ops->write(self->inner, input, error);
}

static dw_status attach(dw_sink_driver *driver, dw_source *source, dw_error *error) {
    dw_sink_driver *inner = ((backlog *)driver)->inner;
    return inner->ops->attach ? inner->ops->attach(inner, source, error) : DW_OK;
}

static dw_status close_backlog(dw_sink_driver *driver, uint64_t missing, dw_error *error) {
    backlog *self = (backlog *)driver;
    self->inner->retries = false;
    dw_queue_close(self->entries);
    pthread_join(self->thread, NULL);
    dw_status status = self->inner->ops->close(self->inner, missing, error);
    if (self->failure.status != DW_OK)
        status = dw_fail(error, self->failure.status, "%s", self->failure.message);
    dw_queue_destroy(self->entries);
    free(self);
    return status;
}

dw_status dw_backlog_wrap(dw_sink_driver **driver, dw_error *error) {
    static const dw_sink_ops ops = {.write = write_frame, .close = close_backlog, .attach = attach};
    backlog *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    self->base.ops = &ops;
    self->inner = *driver;
    self->entries = dw_queue_create(sizeof(entry), DW_BACKLOG_BYTES);
    dw_status status =
        self->entries ? dw_thread_start(&self->thread, "dw-backlog", write_entries, self, error)
                      : dw_fail_memory(error);
    if (status == DW_OK) {
        *driver = &self->base;
        return DW_OK;
    }
    dw_queue_destroy(self->entries);
    free(self);
    return status;
}
