/* Creating a file without losing another. No file is ever rewritten in place: a new one takes its
 * name, so whoever is reading the old one reads it to the end. */
#pragma once

#include <stdio.h>

#include "depthwire.h"

/* Whether the path is "-", which stands for the standard output. */
bool dw_output_is_stdout(const char *path);

/* Fails if `path` is the very file or folder that `source`, which may be NULL, names. */
dw_status dw_output_check_distinct(const char *path, const char *source, dw_error *error);

/* Fails if `path` is the source, a folder, a terminal, or a file that is there with no `force`. */
dw_status dw_output_check(const char *path, const char *source, bool force, dw_error *error);

/* The failure for a file that is in the way. */
dw_status dw_output_refuse(const char *path, dw_error *error);

typedef struct dw_output {
    char *path; /* also for messages */
    int descriptor;
    bool created;     /* it is new, and nothing has been written */
    bool replaceable; /* the descriptor is the old file's, until dw_output_begin */
} dw_output;

/* Claims the path, and changes no file that is there. Refuses one that another output has claimed.
 * Close the output whether or not this succeeds. */
dw_status dw_output_open(dw_output *output, const char *path, bool force, dw_error *error);

/* Due before the first write: replaces the old file. */
dw_status dw_output_begin(dw_output *output, dw_error *error);

/* Begins, and gives a stream for the caller to close. */
dw_status dw_output_begin_stream(dw_output *output, FILE **stream, dw_error *error);

/* Removes a new file that was never begun. Returns 0 or an errno value. */
int dw_output_close(dw_output *output);

/* Writes all the bytes. Returns 0 or an errno value. */
int dw_write_all(int descriptor, const void *bytes, size_t size);

/* Makes `text` and a line end the whole of the file, in one step: a failure leaves the old one. */
dw_status dw_output_replace_text(const char *path, const char *text, dw_error *error);
