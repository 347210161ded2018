/* Reading a whole source, for the commands that save one: no frame is passed over willingly,
 * progress is shown, and whatever went missing is told. */
#pragma once

#include "depthwire.h"

typedef struct cli_transfer {
    dw_source *source;
    uint64_t expected; /* frames in all; 0 when that is not known */
    uint64_t frames, missing, gaps;
    double seconds_behind; /* how long the last frame waited on its way here */
} cli_transfer;

/* From here on an interrupt ends the source early, so that what was read can be saved. The caller
 * closes `source`. */
dw_status cli_transfer_open(cli_transfer *transfer, const char *name, dw_error *error);

/* As cli_source_read. */
dw_status cli_transfer_read(cli_transfer *transfer, dw_frame *frame, dw_error *error);

/* Shows the progress line, with `detail` at its end. */
void cli_transfer_show(const cli_transfer *transfer, const char *detail);

/* Wipes that line, and tells of any gaps or an early stop. */
void cli_transfer_end(const cli_transfer *transfer);
