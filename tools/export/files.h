/* Where an export goes. Names are paths from OUT; NULL is OUT itself. */
#pragma once

#include "io/image_file.h"
#include "tools/export/export.h"

/* Fails if the export would replace the source, or anything at all without --force. */
dw_status export_check_output(const exporter *export, dw_error *error);

/* Makes OUT, and removes the files of an earlier export so that the two cannot mix. */
dw_status export_prepare_folder(const exporter *export, dw_error *error);
/* Makes a subfolder of OUT. */
dw_status export_make_folder(const exporter *export, const char *name, dw_error *error);

/* Opens a file for the rest of the export. */
dw_status export_open(exporter *export, const char *name, FILE **stream, dw_error *error);
/* The same for a file with no name, which can be read back. */
dw_status export_open_temporary(exporter *export, FILE **stream, dw_error *error);
/* Hands what was written to those files to the system, and reports any failure. */
dw_status export_flush(exporter *export, dw_error *error);
/* Closes them all. */
dw_status export_close(exporter *export, dw_error *error);

/* Writes a whole file, and leaves none when it fails. */
dw_status export_save(const exporter *export, const char *name, const void *bytes, size_t size,
                      dw_error *error);

/* Writes an image to the file that the job names for it. NULL pixels write nothing. */
dw_status export_save_image(const exporter *export, const export_job *job, dw_stream stream,
                            dw_image_file_type type, const void *pixels, dw_error *error);

/* Starts frames.csv, which makes the folder a source; camera.json will go with it. */
dw_status export_open_frame_table(exporter *export, dw_error *error);
