/* Records what a server plays, without holding up its clients. */
#pragma once

#include "sink/recorder/recorder.h"

/* The most frames that wait to be encoded. */
#define DW_ARCHIVE_FRAMES 16

typedef struct dw_archive dw_archive;

/* With `options->patient` the caller waits where frames would otherwise be dropped. */
dw_status dw_archive_open(const dw_recorder_options *options, dw_archive **archive,
                          dw_error *error);

/* Borrows the frame that was just read from `source`. After a failure only closing is left. */
dw_status dw_archive_add(dw_archive *archive, dw_source *source, const dw_frame *frame,
                         dw_error *error);

/* Finishes the file, and frees the archive even if that fails. */
dw_status dw_archive_close(dw_archive *archive, dw_recorder_totals *totals, dw_error *error);
