/* A subcommand, and the options that it parses into its own variables. */
#pragma once

#include "io/named_option.h"

enum { CLI_EXIT_OK = 0, CLI_EXIT_FAILURE = 1, CLI_EXIT_USAGE = 2, CLI_EXIT_MISSING = 3 };

/* The exit status of a command that does not fail. */
extern int cli_finished_status;

/* The most that one command has, with those of every source. */
#define CLI_MAX_OPTIONS 128

typedef enum cli_sink_kind { CLI_SINK_NONE, CLI_SINK_RECORDING, CLI_SINK_EXPORT } cli_sink_kind;

typedef struct cli_command {
    const char *name;
    const char *operands; /* for --help: "SOURCE FILE.dwr" */
    const char *summary;  /* one line */
    const char *details;  /* a paragraph or examples for --help; may be NULL */
    int min_operands, max_operands;
    const dw_named_option *options;         /* they set its variables; may be NULL */
    const dw_named_option *library_options; /* a table of the library's, or NULL; it fills ... */
    void *library_fields;                   /* ... this struct */
    cli_sink_kind sink;                     /* it takes the options of such sinks too */
    bool reads_source;                      /* it takes the options of every source too */
    bool lists_stages; /* --help lists the filter stages, though it reads no source */

    /* `operands` ends with NULL. A failure's message is printed by the caller; DW_ERROR_USAGE exits
     * with 2, any other error with 1. */
    dw_status (*run)(char **operands, dw_error *error);
    /* May be NULL. It takes the place of `run` if the first operand turns out to be a rig. */
    dw_status (*run_rig)(char **operands, dw_error *error);
} cli_command;

/* The argv of cli_command_main, for a command that hands over to another program. */
extern char **cli_arguments;

/* Parses the arguments from argv[1] on, and runs the command. Returns the exit status. SIGPIPE and
 * SIGXFSZ are ignored from here on, so restore them before running another program. */
int cli_command_main(const cli_command *command, int argc, char **argv);
