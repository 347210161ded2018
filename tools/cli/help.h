#pragma once

#include "tools/cli/command.h"

/* Prints a command's usage and options on stdout. */
void cli_print_help(const cli_command *command);

/* Prints the profiles, the filter stages and the codecs, from their tables. */
void cli_print_pipeline_help(void);

/* Prints each kind of source, from their table. */
void cli_print_sources(void);
