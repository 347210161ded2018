/* The entries of a folder, without the hidden ones. */
#pragma once

#include <dirent.h>
#include <limits.h>

#include "depthwire.h"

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

typedef struct dw_folder_reader {
    dw_directory *folder;
    const dw_source_options *options; /* for remarks */
    const char *series;               /* a word in the paths of the images to prefer, or NULL */
} dw_folder_reader;

/* A whole file of UTF-8, without its byte-order mark; or the numbers of a NumPy file as text. The
 * caller frees it with free(). */
dw_status dw_text_file_read(const char *path, char **text, dw_error *error);

typedef dw_status dw_text_parser(char *text, void *result, dw_error *error);

/* Parses the entry of that name, if there is one, without its byte-order mark. Errors name the
 * file, and a parser's DW_ERROR_UNSUPPORTED is only a remark. */
dw_status dw_folder_parse(const dw_folder_reader *reader, const char *name, dw_text_parser *parse,
                          void *result, dw_error *error);

/* FOLDER/NAME, or an absolute name as it is. */
dw_status dw_path_join(char path[PATH_MAX], const char *folder, const char *name, dw_error *error);
