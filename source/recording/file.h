/* A recording as untrusted bytes: its messages, and finding valid ones among them. */
#pragma once

#include "proto/recording/mark.h"
#include "proto/stream_messages.h"

typedef struct dw_recording_file {
    char *path;
    int descriptor;
    uint64_t size; /* when it was opened */
    dw_pool *pool;
} dw_recording_file;

/* From `begin` up to but not at `end`. */
typedef struct dw_byte_range {
    uint64_t begin, end;
} dw_byte_range;

/* Close the file whether or not this succeeds. */
dw_status dw_recording_file_open(dw_recording_file *file, const char *path, dw_error *error);
void dw_recording_file_close(dw_recording_file *file);

/* Whether any program has the file open through dw_recording_file_open. */
bool dw_recording_is_in_use(const char *path);

/* Reads the message at the start of `room`; the caller releases its buffer. DW_END if the room ends
 * before the message does, and DW_ERROR_DATA if it is damaged or a failing disk cannot give it. */
dw_status dw_recording_file_read(const dw_recording_file *file, dw_byte_range room,
                                 dw_message *message, dw_error *error);

typedef enum dw_scan_order { DW_SCAN_FIRST, DW_SCAN_LAST } dw_scan_order;

/* The first or last valid mark that starts in the range; DW_END if there is none. With an id, only
 * that recording's count. */
dw_status dw_recording_file_find_mark(const dw_recording_file *file, dw_byte_range range,
                                      dw_scan_order order, const uint64_t *recording_id,
                                      dw_mark *mark, dw_error *error);

/* The first or last valid image that starts in the range, if there is one, without its packet. */
bool dw_recording_file_find_image(const dw_recording_file *file, dw_byte_range range,
                                  dw_scan_order order, dw_image_fields *image);

/* Whether the damaged message at `offset` was a mark of this recording. */
bool dw_recording_file_held_mark(const dw_recording_file *file, uint64_t offset,
                                 uint64_t recording_id);
