/* Peers that are programs of their own. */
#pragma once

#include "depthwire.h"

/* Runs a program from PATH with no input, and keeps the end of what it prints on stdout and stderr
 * as a string. DW_ERROR_NOT_FOUND if it is not installed; DW_ERROR_IO if it fails. */
dw_status bench_program_run(const char *const arguments[], char *output, size_t capacity,
                            dw_error *error);
