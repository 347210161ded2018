/* The options of a command that writes to a sink. They come from the sinks' own tables. */
#pragma once

#include "tools/cli/source_options.h"

/* What the user gave. */
extern cli_named_values cli_sink_values;

/* The value of one of them: "" for a flag, and NULL if it was not given. */
const char *cli_sink_value(const char *name);

#define CLI_MAX_SINK_TABLES 16

/* The tables that the command takes. The list ends with NULL. */
typedef struct cli_sink_tables {
    const dw_named_option *list[CLI_MAX_SINK_TABLES];
} cli_sink_tables;

cli_sink_tables cli_sink_tables_of(const cli_command *command);
