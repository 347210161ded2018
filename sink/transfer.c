#include "sink/transfer.h"

#include "common/base/error.h"
#include "source/source.h"

static dw_status deliver(const dw_transfer *transfer, const dw_frame *frame, dw_error *error) {
    dw_source *source = transfer->source;
    DW_TRY(dw_sink_put_from(transfer->sink, source, frame, !dw_source_is_live(source), error));
    dw_sink *copy = transfer->copy;
    if (copy && copy->failure.status == DW_OK &&
        dw_sink_put_from(copy, source, frame, !transfer->keeps_pace, NULL) != DW_OK)
        dw_sink_remark(&copy->options, "the recording has stopped, but serving goes on: %s",
                       copy->failure.message);
    return DW_OK;
}

static bool is_without_frame(dw_status status) {
    return status == DW_TIMEOUT || status == DW_INTERRUPTED;
}

static dw_status read_frame(const dw_transfer *transfer, dw_frame *frame, dw_error *error) {
    dw_sink_driver *driver = transfer->sink->driver;
    int timeout_ms = DW_FOREVER;
    if (driver->frame_limit && transfer->sink->totals.frames >= driver->frame_limit)
        return DW_END;
    if (driver->ops->await)
        DW_TRY(driver->ops->await(driver, transfer->source, &timeout_ms, error));
    dw_status status = dw_source_read(transfer->source, frame, timeout_ms, error);
    if (status != DW_OK && !is_without_frame(status) && status != DW_END &&
        driver->ops->source_failed)
        driver->ops->source_failed(driver, error);
    return status;
}

static dw_status move_frame(const dw_transfer *transfer, dw_error *error) {
    dw_frame frame = {0};
    dw_status status = read_frame(transfer, &frame, error);
    bool came = status == DW_OK;
    if (came)
        status = deliver(transfer, &frame, error);
    if (status == DW_OK || is_without_frame(status))
        status = !transfer->on_read || transfer->on_read(transfer->user, came ? &frame : NULL)
                     ? DW_OK
                     : DW_END;
    dw_frame_release(&frame);
    return status;
}

/* When a server stops, its recording is still owed the frames that have queued at the source. */
static dw_status drain_into_copy(const dw_transfer *transfer, dw_error *error) {
    dw_source *source = transfer->source;
    dw_sink *copy = transfer->copy;
    if (!dw_source_is_live(source) || !copy->totals.frames)
        return DW_END;
    dw_source_watch(source, -1);
    dw_source_end_now(source);
    while (copy->failure.status == DW_OK) {
        dw_frame frame = {0};
        dw_status status = dw_source_read(source, &frame, DW_FOREVER, error);
        if (status == DW_OK)
            dw_sink_put_from(copy, source, &frame, !transfer->keeps_pace, NULL);
        else if (!is_without_frame(status))
            return status;
        dw_frame_release(&frame);
    }
    return DW_END;
}

dw_status dw_transfer_run(const dw_transfer *transfer, dw_error *error) {
    dw_source *source = transfer->source;
    DW_TRY(dw_sink_attach(transfer->sink, source, error));
    if (transfer->copy)
        DW_TRY(dw_sink_attach(transfer->copy, source, error));

    dw_error reason;
    dw_status status;
    while ((status = move_frame(transfer, &reason)) == DW_OK)
        continue;
    dw_sink_follow_loss(transfer->sink, source);
    if (transfer->copy && status == DW_END)
        status = drain_into_copy(transfer, &reason);
    if (transfer->copy)
        dw_sink_follow_loss(transfer->copy, source);
    return status == DW_END ? DW_OK : dw_fail(error, status, "%s", reason.message);
}
