#include "source/folder/families.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/error.h"
#include "io/frame_table.h"
#include "io/image_file.h"
#include "source/folder/names.h"

/* An export's other streams are listed by its frames.csv. */
static bool is_left_to_table(const dw_directory *directory, const char *name) {
    for (dw_stream stream = DW_COLOR + 1; stream < DW_STREAM_COUNT; stream++) {
        const char *word = strstr(name, dw_stream_name(stream));
        if (word && word > name && word[-1] == '.')
            return dw_directory_find(directory, DW_FRAME_TABLE_FILE);
    }
    return false;
}

static dw_status add_images(dw_families *self, const dw_directory *directory, const char *subfolder,
                            dw_error *error) {
    for (int i = 0; i < directory->count; i++) {
        const char *name = directory->entries[i]->d_name;
        char path[PATH_MAX];
        if (directory->entries[i]->d_type == DT_DIR || is_left_to_table(directory, name))
            continue;
        if (subfolder) {
            DW_TRY(dw_path_join(path, subfolder, name, error));
            name = path;
        }
        if (dw_name_is_image(name))
            DW_TRY(dw_series_add(&self->found, name, strlen(name), 0, 0, error));
        else if (!self->unreadable[0] && dw_name_is_unreadable_depth(name))
            snprintf(self->unreadable, sizeof self->unreadable, "%s", name);
        else if (!self->video[0] && dw_name_is_video(name))
            snprintf(self->video, sizeof self->video, "%s", name);
    }
    return DW_OK;
}

static dw_status add_subfolder(dw_families *self, const char *name, dw_error *error) {
    char path[PATH_MAX];
    struct stat facts;
    if (dw_name_label(name) == DW_UNLABELLED && !dw_name_matches("@(image*|gr[ae]y)", name))
        return DW_OK;
    DW_TRY(dw_path_join(path, self->folder, name, error));
    if (stat(path, &facts) != 0 || !S_ISDIR(facts.st_mode))
        return DW_OK;
    dw_directory subfolder;
    dw_status status = dw_directory_open(&subfolder, path, error);
    if (status == DW_OK)
        status = add_images(self, &subfolder, name, error);
    dw_directory_close(&subfolder);
    return status;
}

int dw_candidate_by_key(const void *left, const void *right) {
    return dw_name_compare(((const dw_candidate *)left)->key, ((const dw_candidate *)right)->key);
}

static int by_pattern(const void *left, const void *right) {
    int order =
        strcmp(((const dw_candidate *)left)->pattern, ((const dw_candidate *)right)->pattern);
    return order ? order : dw_candidate_by_key(left, right);
}

static dw_pixel pixel_of(const dw_families *self, const dw_candidate *file) {
    char path[PATH_MAX];
    if (file->label == DW_COLOR || dw_name_is_picture(file->name))
        return DW_PIXEL_RGB;
    return dw_path_join(path, self->folder, file->name, NULL) == DW_OK
               ? dw_image_file_format(path).pixel
               : DW_PIXEL_NONE;
}

static dw_status study_names(dw_families *self, dw_error *error) {
    size_t count = self->found.count;
    self->candidates = calloc(count + 1, sizeof *self->candidates);
    self->list = calloc(count + 1, sizeof *self->list);
    if (!self->candidates || !self->list)
        return dw_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        const char *name = self->found.entries[i].name;
        char *pattern = malloc(2 * strlen(name));
        if (!pattern)
            return dw_fail_memory(error);
        self->candidates[i] = (dw_candidate){name, pattern, pattern + strlen(name),
                                             dw_name_label(name), .use = DW_UNLABELLED};
        self->names_color |= self->candidates[i].label == DW_COLOR;
        dw_name_pattern(name, pattern);
        dw_name_key(name, self->candidates[i].key);
    }
    qsort(self->candidates, count, sizeof(dw_candidate), by_pattern);
    return DW_OK;
}

static void group_by_pattern(dw_families *self) {
    for (size_t start = 0, end = 0; start < self->found.count; start = end) {
        dw_candidate *first = &self->candidates[start];
        while (++end < self->found.count &&
               strcmp(self->candidates[end].pattern, first->pattern) == 0)
            continue;
        dw_pixel pixel = pixel_of(self, first);
        /* One bad file at the start must not turn a whole series into strays. */
        if (end - start > 1 && pixel != DW_PIXEL_METRIC)
            pixel = pixel_of(self, &self->candidates[end - 1]);
        self->list[self->count++] = (dw_family){
            first, end - start, pixel, self->series && strcasestr(first->name, self->series),
            dw_name_matches("@(depth?(s)|rgb|colo?(u)r|image?(s))/*", first->name)};
    }
}

dw_status dw_families_find(dw_families *self, const dw_folder_reader *reader, dw_error *error) {
    const dw_directory *folder = reader->folder;
    *self = (dw_families){folder->path, reader->series};
    DW_TRY(add_images(self, folder, NULL, error));
    for (int i = 0; i < folder->count; i++)
        if (!dw_name_is_image(folder->entries[i]->d_name))
            DW_TRY(add_subfolder(self, folder->entries[i]->d_name, error));
    DW_TRY(study_names(self, error));
    group_by_pattern(self);
    return DW_OK;
}

void dw_families_destroy(dw_families *self) {
    for (size_t i = 0; self->candidates && i < self->found.count; i++)
        free(self->candidates[i].pattern);
    free(self->candidates);
    free(self->list);
    dw_series_clear(&self->found);
}
