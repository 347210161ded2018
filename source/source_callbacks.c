/* Reading on a thread of the library's own. */
#include "common/base/error.h"
#include "source/source_state.h"

static void *deliver_frames(void *argument) {
    dw_source *source = argument;
    struct dw_source_callbacks *callbacks = &source->callbacks;
    while (!atomic_load(&callbacks->stopping)) {
        dw_frame frame;
        dw_error reason;
        dw_status status = dw_source_read(source, &frame, DW_FOREVER, &reason);
        if (status == DW_OK) {
            callbacks->on_frame(callbacks->user, &frame);
            dw_frame_release(&frame);
        } else if (status != DW_INTERRUPTED) {
            if (callbacks->on_end)
                callbacks->on_end(callbacks->user, &reason);
            break;
        }
    }
    return NULL;
}

dw_status dw_source_start(dw_source *source, void (*on_frame)(void *user, const dw_frame *frame),
                          void (*on_end)(void *user, const dw_error *reason), void *user,
                          dw_error *error) {
    struct dw_source_callbacks *callbacks = &source->callbacks;
    if (callbacks->running)
        return dw_fail(error, DW_ERROR_USAGE, "the source is already started; stop it first");
    if (!on_frame)
        return dw_fail(error, DW_ERROR_USAGE, "starting a source needs an on_frame callback");
    *callbacks = (struct dw_source_callbacks){.on_frame = on_frame, .on_end = on_end, .user = user};
    DW_TRY(dw_thread_start(&callbacks->thread, "dw-reader", deliver_frames, source, error));
    callbacks->running = true;
    return DW_OK;
}

void dw_source_stop(dw_source *source) {
    struct dw_source_callbacks *callbacks = &source->callbacks;
    if (!callbacks->running)
        return;
    atomic_store(&callbacks->stopping, true);
    dw_source_interrupt(source);
    pthread_join(callbacks->thread, NULL);
    dw_waiter_take_interrupt(&source->waiter);
    callbacks->running = false;
}
