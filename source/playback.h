/* Plays a driver that has no pace of its own: in time, and in a loop. */
#pragma once

#include "source/driver.h"
#include "source/rig/member.h"

typedef struct dw_playback {
    dw_driver *driver;
    dw_waiter *waiter;
    double rate;
    bool loop;
    uint64_t loop_start;
    dw_rig_member *member; /* NULL outside a rig */

    dw_frame pending; /* read, and waiting to be due */
    int64_t due_ns;   /* on the monotonic clock; 0 starts the pace afresh */

    /* Of the last frame read, and what is added so that they rise through the rounds. */
    struct dw_playback_stamps {
        uint64_t sequence, device_time_ns, host_time_ns;
    } last, offset;
} dw_playback;

/* Goes to the options' start. Destroy the playback even if this fails. */
dw_status dw_playback_init(dw_playback *playback, dw_driver *driver,
                           const dw_source_options *options, dw_waiter *waiter, dw_error *error);
void dw_playback_destroy(dw_playback *playback);

/* As the dw_source calls of the same names. */
dw_status dw_playback_read(dw_playback *playback, dw_frame *frame, int timeout_ms, dw_error *error);
dw_status dw_playback_seek(dw_playback *playback, uint64_t index, dw_error *error);
dw_status dw_playback_seek_time(dw_playback *playback, double seconds, dw_error *error);
uint64_t dw_playback_tell(const dw_playback *playback);
void dw_playback_set_rate(dw_playback *playback, double rate);
