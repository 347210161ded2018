#include "source/folder/directory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "io/image_file.h"
#include "io/whole_file.h"
#include "source/driver.h"

#define MAX_TEXT_SIZE ((size_t)256 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

dw_status dw_directory_open(dw_directory *directory, const char *path, dw_error *error) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    *directory = (dw_directory){strndup(path, length)};
    if (!directory->path)
        return dw_fail_memory(error);
    directory->count = scandir(path, &directory->entries, is_visible, versionsort);
    return directory->count < 0 ? dw_fail_errno(error, errno, "list", path) : DW_OK;
}

void dw_directory_close(dw_directory *directory) {
    for (int i = 0; i < directory->count; i++)
        free(directory->entries[i]);
    free(directory->entries);
    free(directory->path);
}

const char *dw_directory_find(const dw_directory *directory, const char *name) {
    for (int i = 0; i < directory->count; i++)
        if (strcasecmp(directory->entries[i]->d_name, name) == 0)
            return directory->entries[i]->d_name;
    return NULL;
}

dw_status dw_text_file_read(const char *path, char **text, dw_error *error) {
    size_t size, mark = strlen(BYTE_ORDER_MARK);
    DW_TRY(dw_whole_file_read(path, MAX_TEXT_SIZE, text, &size, error));
    if (strncmp(*text, DW_NPY_SIGNATURE, strlen(DW_NPY_SIGNATURE)) == 0) {
        uint8_t *array = (uint8_t *)*text;
        dw_status status = dw_npy_to_text(array, size, text, error);
        free(array);
        return status;
    }
    if (strlen(*text) != size) {
        free(*text);
        return dw_fail(error, DW_ERROR_DATA, "%s is UTF-16 or is not text; save it as UTF-8", path);
    }
    if (strncmp(*text, BYTE_ORDER_MARK, mark) == 0)
        memmove(*text, *text + mark, size - mark + 1);
    return DW_OK;
}

dw_status dw_folder_parse(const dw_folder_reader *reader, const char *name, dw_text_parser *parse,
                          void *result, dw_error *error) {
    char *text, path[PATH_MAX];
    if (!(name = dw_directory_find(reader->folder, name)))
        return DW_OK;
    DW_TRY(dw_path_join(path, reader->folder->path, name, error));
    DW_TRY(dw_text_file_read(path, &text, error));
    dw_error fault;
    dw_status status = parse(text, result, &fault);
    free(text);
    if (status == DW_ERROR_UNSUPPORTED)
        dw_notify(reader->options, DW_NOTICE_REMARK, "%s/%s is not used, as %s",
                  reader->folder->path, name, fault.message);
    else if (status != DW_OK)
        return dw_fail(error, status, "%s/%s: %s", reader->folder->path, name, fault.message);
    return DW_OK;
}

dw_status dw_path_join(char path[PATH_MAX], const char *folder, const char *name, dw_error *error) {
    int length = name[0] == '/' ? snprintf(path, PATH_MAX, "%s", name)
                                : snprintf(path, PATH_MAX, "%s/%s", folder, name);
    return length < PATH_MAX ? DW_OK : dw_fail_errno(error, ENAMETOOLONG, "open", name);
}
