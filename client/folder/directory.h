/* The entries of a folder, without the hidden ones. */
#pragma once

#include <dirent.h>
#include <limits.h>

#include "common/image.h"

typedef struct dw_directory {
    char *path;
    struct dirent **entries; /* in the order of strverscmp */
    int count;
} dw_directory;

/* Close it even after a failure. */
dw_status dw_directory_open(dw_directory *directory, const char *path, dw_error *error);
void dw_directory_close(dw_directory *directory);

/* The entry that is called `name` in any letter case, or NULL. */
const char *dw_directory_find(const dw_directory *directory, const char *name);

/* Reads an entry as text, without its byte-order mark. The caller frees it. */
dw_status dw_directory_read_text(const dw_directory *directory, const char *name, char **text,
                                 dw_error *error);

/* FOLDER/NAME, or an absolute name as it is. */
dw_status dw_path_join(char path[PATH_MAX], const char *folder, const char *name, dw_error *error);
