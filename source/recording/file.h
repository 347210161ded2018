/* A recording as untrusted bytes: its messages, and finding marks among them. */
#pragma once

#include "proto/recording/mark.h"

typedef struct dw_recording_file {
    char *path;
    int descriptor;
    uint64_t size; /* when it was opened */
    dw_pool *pool;
    dw_mark last_mark; /* that can be read */
} dw_recording_file;

/* Close the file whether or not this succeeds. */
dw_status dw_recording_file_open(dw_recording_file *file, const char *path, dw_error *error);
void dw_recording_file_close(dw_recording_file *file);

/* The caller releases the message's buffer. DW_END if the file ends before the message does, and
 * DW_ERROR_DATA if it is damaged or a failing disk cannot give it. */
dw_status dw_recording_file_read(const dw_recording_file *file, uint64_t offset,
                                 dw_message *message, dw_error *error);

/* The first mark that starts after `offset`; DW_END if there is none. */
dw_status dw_recording_file_next_mark(const dw_recording_file *file, uint64_t offset, dw_mark *mark,
                                      dw_error *error);

typedef bool dw_place_test(const dw_place *place, const void *context);

/* The last mark whose place is not `too_far`, or else the start of the file. With damage about, it
 * may be an earlier one. */
dw_status dw_recording_file_search(const dw_recording_file *file, dw_place_test *too_far,
                                   const void *context, dw_mark_link *found, dw_error *error);
