/* Results go to stdout; messages and progress go to stderr. */
#pragma once

#include <jansson.h>

#include "depthwire.h"

/* One line on stderr, after "depthwire: ". It may be called from any thread. */
void cli_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same as an on_notice. */
void cli_say_notice(void *user, dw_notice notice, const char *message);

/* A line that overwrites the last one on a terminal, at most ten times a second. Elsewhere it is
 * printed every five seconds. */
void cli_progress(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Wipes that line. */
void cli_progress_end(void);

/* Prints a JSON value on stdout and drops the reference. NULL counts as out of memory. */
dw_status cli_print_json(json_t *value, dw_error *error);

/* From this call on, SIGHUP and the first SIGINT or SIGTERM only set cli_interrupted(). */
void cli_catch_interrupts(void);
bool cli_interrupted(void);
/* It can be read once that is true. -1 until interrupts are caught. */
int cli_interrupt_descriptor(void);
/* Has the signal handler call this too, or calls it now if the interrupt has come. NULL is none. */
typedef void cli_interrupt_handler(void);
void cli_on_interrupt(cli_interrupt_handler *handler);

/* "s", unless there is just one. */
static inline const char *cli_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}
