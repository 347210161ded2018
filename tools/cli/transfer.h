/* Saving a source, for the commands that do: progress, and what went missing. */
#pragma once

#include "sink/sink.h"

/* Opens a sink whose remarks go to stderr. Due before the source is opened, which would use up a
 * server's --once. */
dw_status cli_sink_open(const char *name, dw_sink_options options, dw_sink **sink, dw_error *error);

/* Opens the source, and moves all of it to the sink. An interrupt ends it early. */
dw_status cli_transfer(const char *source_name, dw_sink *sink, dw_error *error);

/* Closes the sink and tells what became of the frames. If some are missing, the command will exit
 * with CLI_EXIT_MISSING. `status` is the transfer's, and is returned if it is a failure. */
dw_status cli_sink_close(dw_sink *sink, const char *name, dw_status status, dw_error *error);
