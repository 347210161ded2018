/* The one count of frames that a camera made and its reader did not get. */
#pragma once

#include "source/driver.h"

/* Starts out zeroed. */
typedef struct dw_loss {
    uint64_t counted; /* in gaps, and at the end */
    uint64_t untold;  /* those of them that no delivered frame has shown yet */
    bool follows;     /* there is a last frame: false at the start and after a seek */
    bool ended;
    uint64_t last_sequence, sequence_offset;
    int64_t last_issued_ns, last_device_time_ns, device_time_offset_ns;
    double timed_ns, timed_frames; /* how long that many frames took, leaving out outages */
    uint16_t frames_without[DW_STREAM_COUNT];
} dw_loss;

/* How many frames are missing between the one numbered `last_sequence` and this one. */
uint64_t dw_frames_skipped(const dw_description *description, uint64_t last_sequence,
                           const dw_frame *frame);

/* Sets `skipped`, and keeps sequence numbers and device times rising where the driver's start
 * again. Due for each frame from the driver, before either of the next two. */
void dw_loss_number(dw_loss *loss, dw_driver *driver, dw_frame *frame);

/* Counts the gap before a frame. One that is not `delivered` is passed over by choice. */
void dw_loss_advance(dw_loss *loss, dw_frame *frame, bool delivered);

/* No frame will follow. Counts those that were due less than `left_ns` after the last, but no more
 * than `most`. */
void dw_loss_end(dw_loss *loss, const dw_driver *driver, int64_t left_ns, uint64_t most);

/* Includes the frames of an outage that still lasts. */
uint64_t dw_loss_total(const dw_loss *loss, const dw_driver *driver);
