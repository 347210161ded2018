/* frames.csv: a row for each frame in a folder, with its times and the files that hold it.
 *
 *     frame,sequence,depth_device_ns,depth_host_ns,color_device_ns,color_host_ns,depth_file,color_file,
 *     missing
 *
 * The cells of an image that the frame lacks are empty. `missing` counts the frames that were lost
 * before this one, from the start. */
#pragma once

#include <stdio.h>

#include "depthwire.h"

#define DW_FRAME_TABLE_FILE "frames.csv"

/* The caller checks the stream for errors. */
void dw_frame_table_put_header(FILE *stream);

/* `index` counts rows from 0. `files` are paths from the folder, with no comma or quote in them;
 * the array is NULL where images have no files of their own. */
void dw_frame_table_put_row(FILE *stream, uint64_t index, uint64_t missing, const dw_frame *frame,
                            const char *const files[DW_STREAM_COUNT]);
