/* Writes frames to a .dwr file. proto/recording.md is the spec.
 *
 * Frames are coded on the caller's thread and written on another, as soon as the disk takes them.
 * A recorder belongs to one thread at a time. */
#pragma once

#include "common/pipeline/decoder.h"

/* The most coded bytes that wait for a slow disk, beside one frame: ten seconds of a Kinect. */
#define DW_RECORDER_BACKLOG ((size_t)64 << 20)

typedef struct dw_recorder dw_recorder;

typedef struct dw_recorder_options {
    const char *path;    /* "-" is the standard output */
    const char *source;  /* the source's name, or NULL: it is never overwritten, even by force */
    bool force;          /* an existing file is replaced, once the first frame has come */
    bool patient;        /* a full backlog makes the caller wait; otherwise frames are dropped */
    dw_workers *workers; /* may be NULL; outlives the recorder */
} dw_recorder_options;

typedef struct dw_recorder_totals {
    uint64_t frames, bytes;
    uint64_t dropped; /* for a slow disk; they leave gaps in the sequence numbers */
    int64_t duration_ns;
} dw_recorder_totals;

/* Opens the file, so that a wrong path fails before any frame is read. */
dw_status dw_recorder_open(const dw_recorder_options *options, dw_recorder **recorder,
                           dw_error *error);

/* Borrows a frame. `description` is its source's, and may differ from call to call. Each stream is
 * coded with the pipeline named there, or exactly if there is none. `origins` is NULL or holds
 * dw_source_decoder of each stream, so that coded frames are passed on.
 * After a failure, such as a full disk, only closing is left; the frames so far are kept. */
dw_status dw_recorder_write(dw_recorder *recorder, const dw_description *description,
                            const dw_frame *frame, dw_decoder *const origins[DW_STREAM_COUNT],
                            dw_error *error);

/* After a write: whether the source should be asked for key packets now. Each second of a recording
 * starts with them, and a codec such as vp8 can make one only where the frames are first coded. */
bool dw_recorder_wants_key(const dw_recorder *recorder);

dw_recorder_totals dw_recorder_get_totals(const dw_recorder *recorder);

/* Waits until everything is on the disk, and frees the recorder, which may be NULL, even if that
 * fails. One that got no frame leaves the path as it found it. */
dw_status dw_recorder_close(dw_recorder *recorder, dw_error *error);
