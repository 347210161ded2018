#include "source/folder/layout.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "io/frame_table.h"
#include "source/folder/lists.h"
#include "source/folder/names.h"
#include "source/folder/plain.h"

#define DUMP_INDEX "INDEX.txt"

/* How far to look below a folder that has no frames. Replica's lie in SCENE/results. */
#define MAX_LEVELS 2
#define MAX_SUBFOLDERS 64

static const char *const ASSOCIATIONS[] = {"associations.txt", "association.txt", "associate.txt",
                                           "associated.txt"};

static dw_status parse_dump_index(char *text, void *listing, dw_error *error) {
    return dw_dump_index_parse(text, listing, error);
}

static dw_status parse_depth_list(char *text, void *listing, dw_error *error) {
    return dw_tum_list_parse(text, DW_DEPTH, listing, error);
}

static dw_status parse_color_list(char *text, void *listing, dw_error *error) {
    return dw_tum_list_parse(text, DW_COLOR, listing, error);
}

static dw_status parse_associations(char *text, void *listing, dw_error *error) {
    return dw_tum_list_parse(text, DW_STREAM_COUNT, listing, error);
}

static dw_status parse_frame_table(char *text, void *listing, dw_error *error) {
    return dw_frame_table_parse(text, listing, error);
}

static bool is_dump_image(const char *name) {
    return fnmatch("[dr]-[0-9]*-[0-9]*", name, 0) == 0 && dw_name_is_image(name);
}

static int by_host_time(const void *left, const void *right) {
    return strverscmp(*(const char *const *)left + 1, *(const char *const *)right + 1);
}

/* A dump's names hold all that its index does, so frames copied out of one still are one. */
static dw_status list_dump_by_names(const dw_directory *folder, dw_listing *listing,
                                    dw_error *error) {
    const char **names = calloc(folder->count, sizeof *names);
    size_t count = 0, size = 1;
    for (int i = 0; names && i < folder->count; i++)
        if (is_dump_image(folder->entries[i]->d_name))
            size += strlen(names[count++] = folder->entries[i]->d_name) + 1;
    char *index = names ? calloc(size, 1) : NULL, *end = index;
    if (index)
        qsort(names, count, sizeof *names, by_host_time);
    for (size_t i = 0; index && i < count; i++)
        end = stpcpy(stpcpy(end, names[i]), "\n");
    dw_status status = index ? dw_dump_index_parse(index, listing, error) : dw_fail_memory(error);
    free(index);
    free(names);
    return status;
}

static bool has_dump_images(const dw_directory *folder) {
    for (int i = 0; i < folder->count; i++)
        if (is_dump_image(folder->entries[i]->d_name))
            return true;
    return false;
}

static bool is_empty(const dw_listing *listing) {
    return listing->series[DW_DEPTH].count + listing->series[DW_COLOR].count == 0;
}

static void mention_unlisted(const dw_folder_reader *reader, const dw_listing *listing) {
    static const char *const SUBFOLDERS[] = {"depth", "rgb"};
    for (int stream = 0; stream <= DW_COLOR; stream++)
        if (!listing->series[stream].count && dw_directory_find(reader->folder, SUBFOLDERS[stream]))
            dw_notify(reader->options, DW_NOTICE_REMARK,
                      "%s/%s is not used, as no %s.txt lists its images", reader->folder->path,
                      SUBFOLDERS[stream], SUBFOLDERS[stream]);
}

/* As plain images, a TUM folder's depth would be taken for millimetres. */
static dw_status check_no_list(const dw_directory *folder, dw_error *error) {
    const char *list = dw_directory_find(folder, "depth.txt");
    for (size_t i = 0; !list && i < DW_COUNT(ASSOCIATIONS); i++)
        list = dw_directory_find(folder, ASSOCIATIONS[i]);
    if (!list || !dw_directory_find(folder, "depth"))
        return DW_OK;
    return dw_fail(error, DW_ERROR_DATA,
                   "%s/%s lists no images; restore it, or remove it and give --depth-scale",
                   folder->path, list);
}

/* Where the lines and the names agree on an order that the times break, the times are not times. */
static dw_status check_order(const dw_folder_reader *reader, dw_listing *listing, dw_error *error) {
    const dw_image_entry *entry = listing->undated ? NULL : dw_tum_find_step_back(listing);
    size_t depths = listing->series[DW_DEPTH].count, colors = listing->series[DW_COLOR].count;
    if (!entry)
        return DW_OK;
    if (depths && colors && depths != colors)
        return dw_fail(error, DW_ERROR_DATA,
                       "%s: the time of %s goes back, against the order of the lists and of the "
                       "names; mend the times, or remove the lists and give --depth-scale 5000",
                       reader->folder->path, entry->name);
    dw_notify(reader->options, DW_NOTICE_REMARK,
              "%s: the time of %s goes back, against the order of the lists and of the names; that "
              "order is kept, the times are not used, and %d fps is assumed",
              reader->folder->path, entry->name, DW_KINECT_FRAME_RATE);
    dw_listing_drop_times(listing);
    return DW_OK;
}

static dw_status list_tum(const dw_folder_reader *reader, dw_listing *listing, dw_error *error) {
    DW_TRY(dw_folder_parse(reader, "depth.txt", parse_depth_list, listing, error));
    const char *color = dw_directory_find(reader->folder, "rgb.txt") ? "rgb.txt" : "color.txt";
    DW_TRY(dw_folder_parse(reader, color, parse_color_list, listing, error));
    for (size_t i = 0; is_empty(listing) && i < DW_COUNT(ASSOCIATIONS); i++)
        DW_TRY(dw_folder_parse(reader, ASSOCIATIONS[i], parse_associations, listing, error));
    if (is_empty(listing))
        return check_no_list(reader->folder, error);
    mention_unlisted(reader, listing);
    dw_tum_drop_false_times(listing);
    return check_order(reader, listing, error);
}

static dw_status list_images(const dw_folder_reader *reader, dw_folder_layout *layout,
                             dw_listing *listing, dw_error *error) {
    *layout = DW_LAYOUT_DUMP;
    if (has_dump_images(reader->folder)) {
        DW_TRY(dw_folder_parse(reader, DUMP_INDEX, parse_dump_index, listing, error));
        return is_empty(listing) ? list_dump_by_names(reader->folder, listing, error) : DW_OK;
    }
    *layout = DW_LAYOUT_TUM;
    DW_TRY(list_tum(reader, listing, error));
    if (!is_empty(listing))
        return DW_OK;
    *layout = DW_LAYOUT_PLAIN;
    DW_TRY(dw_plain_folder_list(reader, listing, error));
    if (!is_empty(listing))
        return DW_OK;
    /* Beside other images an index.txt is somebody's notes; alone, it is what a dump left. */
    *layout = DW_LAYOUT_DUMP;
    return dw_folder_parse(reader, DUMP_INDEX, parse_dump_index, listing, error);
}

static dw_status list_folder(const dw_folder_reader *reader, dw_folder_layout *layout,
                             dw_listing *listing, dw_error *error) {
    DW_TRY(list_images(reader, layout, listing, error));
    if (reader->series && *layout != DW_LAYOUT_PLAIN && !is_empty(listing))
        return dw_fail(error, DW_ERROR_USAGE, "%s lists its images; leave out --series",
                       reader->folder->path);
    return dw_folder_parse(reader, DW_FRAME_TABLE_FILE, parse_frame_table, listing, error);
}

/* ---- Frames further down ---- */

typedef struct descent {
    char found[2][PATH_MAX];
    size_t found_count, tried_count;
} descent;

static bool has_depth(dw_directory *folder) {
    dw_listing listing = {0};
    dw_folder_layout layout;
    dw_error fault;
    dw_status status = list_folder(&(dw_folder_reader){folder, &(dw_source_options){0}}, &layout,
                                   &listing, &fault);
    bool found = status != DW_OK || listing.series[DW_DEPTH].count;
    dw_listing_destroy(&listing);
    return found;
}

static void descend(descent *self, const dw_directory *folder, unsigned levels) {
    for (int i = 0; i < folder->count && self->found_count < 2; i++) {
        char *path = self->found[self->found_count];
        dw_directory below;
        if (folder->entries[i]->d_type == DT_REG ||
            dw_path_join(path, folder->path, folder->entries[i]->d_name, NULL) != DW_OK ||
            self->tried_count++ >= MAX_SUBFOLDERS)
            continue;
        bool opened = dw_directory_open(&below, path, NULL) == DW_OK;
        if (opened && has_depth(&below))
            self->found_count++;
        else if (opened && levels > 1)
            descend(self, &below, levels - 1);
        dw_directory_close(&below);
    }
}

static dw_status move_down(dw_directory *folder, dw_error *error) {
    descent self = {0};
    descend(&self, folder, MAX_LEVELS);
    if (self.found_count == 2)
        return dw_fail(
            error, DW_ERROR_NOT_FOUND,
            "%s holds no frames itself, and several folders that do; give one, such as %s",
            folder->path, self.found[0]);
    if (self.found_count == 0 || self.tried_count > MAX_SUBFOLDERS)
        return dw_fail(
            error, DW_ERROR_NOT_FOUND,
            "%s holds no frames; give a fakenect dump, a data set's sequence, or a folder "
            "of 16-bit PNG, PGM, TIFF, EXR or NumPy images",
            folder->path);
    dw_directory_close(folder);
    return dw_directory_open(folder, self.found[0], error);
}

static bool has_images(const dw_listing *listing) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (listing->series[stream].count)
            return true;
    return false;
}

dw_status dw_layout_list(const dw_folder_reader *reader, dw_folder_layout *layout,
                         dw_listing *listing, dw_error *error) {
    DW_TRY(list_folder(reader, layout, listing, error));
    if (has_images(listing))
        return DW_OK;
    dw_listing_destroy(listing);
    *listing = (dw_listing){0};
    DW_TRY(move_down(reader->folder, error));
    return list_folder(reader, layout, listing, error);
}
