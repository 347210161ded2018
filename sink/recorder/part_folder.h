/* The folder of a split recording: it claims it, names and indexes the parts, and deletes the
 * oldest. proto/recording.md has the rules. */
#pragma once

#include "io/output_file.h"

typedef struct dw_part_folder dw_part_folder;

/* Makes the folder if need be, and refuses one that another recorder has. `keep` is the most bytes
 * of parts, or 0 for any. `options` gets the remarks, and must last. */
dw_status dw_part_folder_open(const char *path, uint64_t keep, const dw_sink_options *options,
                              dw_part_folder **folder, dw_error *error);
/* Accepts NULL. A new folder that got no part is removed. */
void dw_part_folder_close(dw_part_folder *folder);

/* Each of the three groups below may be used from a thread of its own. */

typedef struct dw_new_part {
    int64_t time_ms;
    uint64_t recording_id;
} dw_new_part;

/* Names the next part by its date, unless that would put it before one that is there. `since_ns`
 * is how long ago the last part began, by the recording's own clock. */
dw_new_part dw_part_folder_name(dw_part_folder *folder, int64_t date_ns, int64_t since_ns);

/* Creates a part's file. Close the output whether or not this succeeds. */
dw_status dw_part_folder_create(const dw_part_folder *folder, int64_t time_ms, dw_output *output,
                                dw_error *error);

/* Makes the names of new parts durable. */
void dw_part_folder_sync(dw_part_folder *folder);
/* Takes in a part that has been closed. Parts are finished in their order. */
void dw_part_folder_finish(dw_part_folder *folder, int64_t time_ms);
/* Deletes what is past the limit, given the bytes that are not yet in a finished part. */
void dw_part_folder_prune(dw_part_folder *folder, uint64_t unfinished);
