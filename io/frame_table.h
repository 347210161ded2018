/* frames.csv: a row for each frame in a folder, with its times, its pose and the files that hold
 * it. docs/cameras.md lists the columns. The cells of whatever the frame lacks are empty. */
#pragma once

#include <stdio.h>

#include "depthwire.h"

#define DW_FRAME_TABLE_FILE "frames.csv"

/* A translation and a quaternion. */
#define DW_POSE_COLUMNS "tx", "ty", "tz", "qx", "qy", "qz", "qw"
#define DW_POSE_COLUMN_COUNT 7

/* Depth and colour always have columns, and so does each other one of `streams`. The caller checks
 * the file for errors. */
void dw_frame_table_put_header(FILE *file, unsigned streams);

/* `index` counts rows from 0, and `missing` the frames that were lost before this one. `names` are
 * paths from the folder, with no comma or quote in them; they are empty where images have no files
 * of their own. */
void dw_frame_table_put_row(FILE *file, unsigned streams, uint64_t index, uint64_t missing,
                            const dw_frame *frame, const char *const names[DW_STREAM_COUNT]);

/* Writes the numbers of DW_POSE_COLUMNS, each after a `separator`. The locale plays no part. */
void dw_put_pose(FILE *file, const dw_pose *pose, char separator);
