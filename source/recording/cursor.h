/* Walks through a recording's messages, and keeps count of frames and time without decoding. */
#pragma once

#include "source/recording/sections.h"

typedef struct dw_cursor {
    const dw_section *section, *last_section;
    unsigned streams; /* frames with none of these are not counted */

    uint64_t offset;      /* of the next message */
    uint64_t last_offset; /* of the message last read or tried */
    uint64_t frames;      /* complete before the next message */
    int64_t elapsed_ns;   /* of the latest frame begun */
    int64_t duration_ns;  /* the same of the latest complete one, or of the mark if it is later */

    bool damaged;           /* it met damage, and no mark after that */
    uint64_t last_sequence; /* of the latest complete frame */

    uint64_t mark_offset, mark_frames, mark_missing;
    int64_t mark_elapsed_ns;
    int64_t mark_device_time_ns; /* of the first image after the mark */
    bool dated;                  /* that image has been read */
} dw_cursor;

/* Moves to a mark of a section, or with NULL to the section's start. The caller has set
 * `last_section` and `streams`. */
void dw_cursor_move(dw_cursor *cursor, const dw_section *section, const dw_mark_link *mark);

/* Gives the next description or image, whose buffer the caller releases. The other statuses are
 * those of dw_recording_file_read. */
dw_status dw_cursor_next(dw_cursor *cursor, dw_message *message, dw_error *error);

/* Gives up on the last message, and moves to the next mark. With none left it gives DW_END, and so
 * does dw_cursor_next from then on. */
dw_status dw_cursor_recover(dw_cursor *cursor, dw_error *error);

/* Walks on, through any damage, to the first frame at or after `elapsed_ns` or else to the end. */
dw_status dw_cursor_walk_until(dw_cursor *cursor, int64_t elapsed_ns, uint64_t *index,
                               dw_error *error);
