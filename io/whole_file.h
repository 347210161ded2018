#pragma once

#include "depthwire.h"

/* Reads a regular file of at most `limit` bytes into memory, with a 0 after its end. The caller
 * frees it with free(). */
dw_status dw_whole_file_read(const char *path, size_t limit, char **bytes, size_t *size,
                             dw_error *error);
