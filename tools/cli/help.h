#pragma once

#include "tools/cli/command.h"

/* Prints a command's usage and options on stdout. */
void cli_print_help(const cli_command *command);

/* Prints the sources, the profiles, the filter stages and the codecs. */
void cli_print_tables(void);
