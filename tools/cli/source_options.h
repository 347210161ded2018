/* The options of every command that reads a source, and opening one of any kind. */
#pragma once

#include "source/driver.h"
#include "tools/cli/command.h"

/* What the user gave. A command may adjust them before it opens a source. Notices go to stderr
 * unless it sets on_notice. */
extern dw_source_options cli_source;

/* The same as named values: those that have set a field of cli_source, and the rest. */
typedef struct cli_named_values {
    char *items[CLI_MAX_OPTIONS + 1]; /* ends with NULL */
} cli_named_values;

extern cli_named_values cli_common_values, cli_driver_values;

/* A later value of an option takes the place of the earlier. `value` is NULL for a flag. */
dw_status cli_keep_value(cli_named_values *kept, const char *name, const char *value,
                         dw_error *error);

/* Takes one option. `value` is NULL for a flag, and must last. */
dw_status cli_source_set(const char *name, const char *value, dw_error *error);

/* Sets a flag for a source whose driver has it, and for no other. NULL is none. */
void cli_source_suggest(const char *flag);

/* For a command with a --lan of its own: lets the source reach other machines too, if it can. */
dw_status cli_source_allow_lan(const char *name, dw_error *error);

/* Sets the rate, unless --rate was given. Without this call it is DW_RATE_MAX, but for an endless
 * source with no --frames or --seconds, which plays at its recorded pace. */
void cli_default_rate(double rate);

/* What viewers call a source: the last part of a path, and NULL for any other. It points into a
 * buffer that the next call writes over. */
const char *cli_source_title(const char *name);

/* Whether that last rule holds for a source that is endless. */
bool cli_source_paces_endless(void);

/* Opens a source with those options. */
dw_status cli_source_open(const char *name, dw_source **source, dw_error *error);

/* Waits for the next frame. Gives DW_END once cli_interrupted() is true. */
dw_status cli_source_read(dw_source *source, dw_frame *frame, dw_error *error);
