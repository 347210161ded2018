/* Creating a file without losing another. */
#pragma once

#include "depthwire.h"

/* Whether the path is "-", which stands for the standard output. */
bool dw_output_is_stdout(const char *path);

/* Fails if `path` is the very file or folder that `source`, which may be NULL, names. */
dw_status dw_output_check_distinct(const char *path, const char *source, dw_error *error);

/* Fails if `path` is the source, a folder, a terminal, or a file that is there with no `force`. */
dw_status dw_output_check(const char *path, const char *source, bool force, dw_error *error);

/* The failure for a file that is in the way. */
dw_status dw_output_refuse(const char *path, dw_error *error);
