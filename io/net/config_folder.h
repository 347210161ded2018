/* The user's private files: $XDG_CONFIG_HOME/depthwire, or ~/.config/depthwire. Each `name` is a
 * path inside that folder. */
#pragma once

#include <limits.h>

#include "depthwire.h"

dw_status dw_config_path(const char *name, char path[PATH_MAX], dw_error *error);

/* The file's first line that is neither blank nor a # comment, without the blanks around it.
 * DW_ERROR_NOT_FOUND if there is no file. */
dw_status dw_config_read_line(const char *name, char *line, size_t capacity, dw_error *error);

/* Writes a whole file at once, for this user alone, making its folders. Without `replace`, a file
 * that is there already stays, so that servers which start together agree. */
dw_status dw_config_write(const char *name, const void *bytes, size_t size, bool replace,
                          dw_error *error);

/* Moves `*text` past leading blanks, and gives the length of the rest without trailing ones. */
size_t dw_trim(const char **text, size_t length);
