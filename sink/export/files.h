/* The files of an export. Names are paths from OUT; NULL is OUT itself. */
#pragma once

#include <jansson.h>

#include "io/image_file.h"
#include "sink/export/format.h"

/* ---- For a format's `start` ---- */

/* Makes a subfolder of OUT. */
dw_status dw_export_make_folder(const dw_export *export, const char *name, dw_error *error);

/* Opens a file for the rest of the export, which the name must outlast. */
dw_status dw_export_open_file(dw_export *export, const char *name, FILE **stream, dw_error *error);
/* The same for a file with no name, which can be read back. */
dw_status dw_export_open_temporary(dw_export *export, FILE **stream, dw_error *error);
/* Starts frames.csv, which makes the folder a source; camera.json will go with it. */
dw_status dw_export_open_frame_table(dw_export *export, dw_error *error);

/* Writes a file, or replaces it in one step. Drops the reference; NULL counts as out of memory. */
dw_status dw_export_save_json(dw_export *export, const char *name, json_t *value, dw_error *error);

/* ---- For a format's `convert` ---- */

/* These bytes, which last as long as the job's frame, go to the file that the job names for the
 * stream; or to OUT, if that is no folder. */
void dw_export_add_file(dw_export_job *job, dw_stream stream, const void *bytes, size_t size);

/* The same for an image. NULL pixels add nothing. */
dw_status dw_export_add_image(const dw_export *export, dw_export_job *job, dw_stream stream,
                              dw_image_file_type type, const void *pixels, dw_error *error);

/* ---- For a format's `commit` ---- */

/* Writes to a file that stays open. If all of it comes this way, it need not be read back. */
void dw_export_append(dw_export *export, FILE *stream, const void *bytes, dw_fingerprint content);

/* ---- For the driver ---- */

/* "." is OUT. */
dw_status dw_export_path(const dw_export *export, const char *name, char path[PATH_MAX],
                         dw_error *error);

/* Does what it can of dw_export_save_contents out of turn, beside other jobs. */
void dw_export_draft_contents(const dw_export *export, dw_export_job *job);
void dw_export_drop_contents(dw_export_job *job);

/* Writes the files that were added to the job: all of them, or none. */
dw_status dw_export_save_contents(dw_export *export, const dw_export_job *job, dw_error *error);

/* Hands what was written to the open files to the system, and reports any failure. */
dw_status dw_export_flush(dw_export *export, dw_error *error);
/* Closes them all. */
dw_status dw_export_close(dw_export *export, dw_error *error);
