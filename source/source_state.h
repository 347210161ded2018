/* Shared by the files that implement dw_source. */
#pragma once

#include <stdatomic.h>

#include "common/base/thread.h"
#include "source/exactness.h"
#include "source/playback.h"
#include "source/recoder.h"
#include "source/source.h"
#include "source/span.h"

struct dw_source {
    dw_source_options options; /* its strings are cleared after opening */
    bool opened_complete;
    dw_workers *workers;
    dw_waiter waiter;
    dw_driver *driver;
    dw_playback playback;
    dw_description description;

    dw_image_needs needs; /* the reader's */

    /* The pipeline run here, for a driver that cannot choose. */
    char default_profile[32];
    dw_pipeline pipelines[DW_STREAM_COUNT];
    bool named[DW_STREAM_COUNT]; /* by the choice, and not just by the default profile */
    dw_stream_info recoder_inputs[DW_STREAM_COUNT];
    dw_recoder recoders[DW_STREAM_COUNT];

    uint64_t frames_read; /* since the start or the last seek */
    uint64_t sought;      /* one more than the index that the next read must give; or 0 */
    dw_time_span span;
    dw_loss loss;
    dw_exactness exactness;

    struct dw_source_callbacks {
        bool running;
        atomic_bool stopping;
        pthread_t thread;
        void (*on_frame)(void *user, const dw_frame *frame);
        void (*on_end)(void *user, const dw_error *reason);
        void *user;
    } callbacks;
};

/* The driver's description, as the recoders change it. */
void dw_source_update_description(dw_source *source);

/* Sets up the recoders for a choice: all of them or, if it fails, none. */
dw_status dw_source_choose_here(dw_source *source, const dw_choice *choice, dw_error *error);

/* What the driver's images must hold, for the reader or for the recoders. */
dw_image_needs dw_source_driver_needs(const dw_source *source);

/* Takes a frame from the driver through the recoders, which follow any change of its format. */
dw_status dw_source_recode(dw_source *source, dw_frame *frame, dw_error *error);
