#include "client/folder/layout.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/camera_file.h"
#include "client/folder/lists.h"
#include "client/folder/names.h"
#include "client/folder/plain.h"
#include "client/frame_table.h"
#include "common/error.h"
#include "common/geometry/geometry.h"
#include "common/geometry/kinect.h"
#include "common/util.h"

#define DUMP_INDEX "INDEX.txt"
#define TUM_UNITS_PER_METRE 5000

static const char *const ASSOCIATIONS[] = {"associations.txt", "association.txt", "associate.txt",
                                           "associated.txt"};

/* What the TUM benchmark advises for depth that is registered to a Kinect's colour. */
static const dw_intrinsics REGISTERED_KINECT = {525, 525, 319.5, 239.5};

typedef struct file_reader {
    const dw_directory *folder;
    const dw_source_options *options;
} file_reader;

typedef dw_status text_parser(char *text, void *result, dw_error *error);

/* Does nothing where the folder has no file of that name. */
static dw_status parse_file(const file_reader *reader, const char *name, text_parser *parse,
                            void *result, dw_error *error) {
    char *text;
    if (!(name = dw_directory_find(reader->folder, name)))
        return DW_OK;
    DW_TRY(dw_directory_read_text(reader->folder, name, &text, error));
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

/* ---- Lists ---- */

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

static void mention_unlisted(const file_reader *reader, const dw_listing *listing) {
    static const char *const SUBFOLDERS[] = {"depth", "rgb"};
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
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

static dw_status list_tum(const file_reader *reader, dw_listing *listing, dw_error *error) {
    DW_TRY(parse_file(reader, "depth.txt", parse_depth_list, listing, error));
    const char *color = dw_directory_find(reader->folder, "rgb.txt") ? "rgb.txt" : "color.txt";
    DW_TRY(parse_file(reader, color, parse_color_list, listing, error));
    for (size_t i = 0; is_empty(listing) && i < DW_COUNT(ASSOCIATIONS); i++)
        DW_TRY(parse_file(reader, ASSOCIATIONS[i], parse_associations, listing, error));
    if (is_empty(listing))
        return check_no_list(reader->folder, error);
    mention_unlisted(reader, listing);
    dw_tum_drop_false_times(listing);
    return DW_OK;
}

static dw_status list_images(const file_reader *reader, dw_layout *layout, dw_listing *listing,
                             dw_error *error) {
    *layout = DW_LAYOUT_DUMP;
    if (has_dump_images(reader->folder)) {
        DW_TRY(parse_file(reader, DUMP_INDEX, parse_dump_index, listing, error));
        return is_empty(listing) ? list_dump_by_names(reader->folder, listing, error) : DW_OK;
    }
    *layout = DW_LAYOUT_TUM;
    DW_TRY(list_tum(reader, listing, error));
    if (!is_empty(listing))
        return DW_OK;
    *layout = DW_LAYOUT_PLAIN;
    DW_TRY(dw_plain_folder_list(reader->folder, reader->options, listing, error));
    if (!is_empty(listing))
        return DW_OK;
    /* Beside other images an index.txt is somebody's notes; alone, it is what a dump left. */
    *layout = DW_LAYOUT_DUMP;
    return parse_file(reader, DUMP_INDEX, parse_dump_index, listing, error);
}

dw_status dw_layout_list(const dw_directory *folder, const dw_source_options *options,
                         dw_layout *layout, dw_listing *listing, dw_error *error) {
    file_reader reader = {folder, options};
    DW_TRY(list_images(&reader, layout, listing, error));
    if (is_empty(listing))
        return dw_fail(error, DW_ERROR_NOT_FOUND,
                       "%s holds no frames; give a fakenect dump, a TUM folder, or a folder of "
                       "16-bit PNG or PGM images, and not a folder above it",
                       folder->path);
    return parse_file(&reader, DW_FRAME_TABLE_FILE, parse_frame_table, listing, error);
}

/* ---- Units and calibration ---- */

static dw_status parse_device(char *text, void *kinect, dw_error *error) {
    return dw_device_parse(text, kinect, error);
}

static dw_status parse_camera(char *text, void *description, dw_error *error) {
    return dw_camera_parse(text, description, error);
}

static dw_status describe_dump(const file_reader *reader, dw_description *description,
                               dw_error *error) {
    dw_kinect_parameters kinect = {0};
    const dw_format *color = &description->streams[DW_COLOR].format;
    DW_TRY(parse_file(reader, DW_DEVICE_FILE, parse_device, &kinect, error));
    description->calibration = dw_kinect_calibration(&kinect, color->pixel ? color : NULL);
    return DW_OK;
}

/* The same view at another image's size. */
static dw_intrinsics fit(const dw_intrinsics *lens, double width, double height,
                         const dw_format *format) {
    if (format->pixel == DW_PIXEL_NONE)
        return *lens;
    double scale = format->width / width;
    dw_intrinsics scaled = dw_intrinsics_scale(lens, scale, scale);
    scaled.cy += (format->height - height * scale) / 2;
    return scaled;
}

/* Registered images have one view, so the other stream gets this one's intrinsics. */
static void share_lens(dw_description *description, dw_stream stream) {
    const dw_format *own = &description->streams[stream].format;
    dw_intrinsics *lenses = description->calibration.intrinsics;
    if (description->calibration.registered && own->pixel)
        lenses[!stream] =
            fit(&lenses[stream], own->width, own->height, &description->streams[!stream].format);
}

static void describe_metric(dw_layout layout, bool has_color, dw_description *description) {
    dw_format *depth = &description->streams[DW_DEPTH].format;
    bool tum = layout == DW_LAYOUT_TUM, registered = tum || has_color;
    bool usual_size = depth->width == DW_KINECT_WIDTH && depth->height == DW_KINECT_HEIGHT;
    dw_intrinsics lens =
        registered ? REGISTERED_KINECT : dw_kinect_calibration(NULL, NULL).intrinsics[DW_DEPTH];
    description->calibration = (dw_calibration){
        .origin = tum && usual_size ? DW_CALIBRATION_CONVENTION : DW_CALIBRATION_NOMINAL,
        .scale_origin = DW_CALIBRATION_CONVENTION,
        .registered = registered,
    };
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++)
        description->calibration.intrinsics[stream] =
            fit(&lens, DW_KINECT_WIDTH, DW_KINECT_HEIGHT, &description->streams[stream].format);
    if (tum && depth->pixel)
        depth->units_per_metre = TUM_UNITS_PER_METRE;
}

/* Of a registered pair, one camera's intrinsics are enough. */
static void fill_in_lenses(dw_description *given, const dw_intrinsics *usual) {
    dw_intrinsics *lenses = given->calibration.intrinsics;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (lenses[stream].fx == 0 && lenses[!stream].fx > 0)
            share_lens(given, !stream);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (lenses[stream].fx == 0)
            lenses[stream] = usual[stream];
}

/* camera.json says what the values mean, but the images must be those that it speaks of. */
static dw_status read_camera_file(const file_reader *reader, dw_description *description,
                                  dw_error *error) {
    dw_description given = *description;
    memset(given.calibration.intrinsics, 0, sizeof given.calibration.intrinsics);
    DW_TRY(parse_file(reader, DW_CAMERA_FILE, parse_camera, &given, error));
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_format *real = &description->streams[stream].format;
        dw_format *said = &given.streams[stream].format;
        if (real->pixel == DW_PIXEL_NONE)
            given.streams[stream] = description->streams[stream];
        else if (said->width != real->width || said->height != real->height)
            return dw_fail(error, DW_ERROR_DATA,
                           "%s/%s is for %s of %ux%u, but the images are %ux%u; fix or remove it",
                           reader->folder->path, DW_CAMERA_FILE, dw_stream_name(stream),
                           said->width, said->height, real->width, real->height);
        else if (said->pixel == DW_PIXEL_NONE ||
                 dw_pixel_size(said->pixel) != dw_pixel_size(real->pixel))
            said->pixel = real->pixel;
        if (said->pixel != DW_PIXEL_METRIC)
            said->units_per_metre = 0;
    }
    fill_in_lenses(&given, description->calibration.intrinsics);
    *description = given;
    return DW_OK;
}

static dw_status check_intrinsics(const dw_intrinsics *lens, dw_error *error) {
    bool unset = lens->fx == 0 && lens->fy == 0 && lens->cx == 0 && lens->cy == 0;
    if (unset ||
        (lens->fx > 0 && lens->fy > 0 && isfinite(lens->fx + lens->fy + lens->cx + lens->cy)))
        return DW_OK;
    return dw_fail(error, DW_ERROR_USAGE,
                   "the intrinsics are fx, fy, cx and cy in pixels, with fx and fy above 0");
}

static void apply_options(const dw_source_options *options, dw_description *description) {
    dw_format *depth = &description->streams[DW_DEPTH].format;
    dw_calibration *calibration = &description->calibration;
    if (options->units_per_metre && depth->pixel == DW_PIXEL_METRIC) {
        depth->units_per_metre = options->units_per_metre;
        calibration->scale_origin = DW_CALIBRATION_OPTIONS;
    }
    if (!(options->intrinsics.fx > 0))
        return;
    calibration->origin = DW_CALIBRATION_OPTIONS;
    calibration->intrinsics[depth->pixel ? DW_DEPTH : DW_COLOR] = options->intrinsics;
    share_lens(description, DW_DEPTH);
}

dw_status dw_layout_describe(const dw_directory *folder, const dw_source_options *options,
                             dw_layout layout, bool has_color, dw_description *description,
                             dw_error *error) {
    static const char *const NAMES[] = {"image folder", "TUM folder", "fakenect dump"};
    file_reader reader = {folder, options};
    DW_TRY(check_intrinsics(&options->intrinsics, error));
    snprintf(description->name, sizeof description->name, "%s", NAMES[layout]);
    if (layout == DW_LAYOUT_DUMP)
        DW_TRY(describe_dump(&reader, description, error));
    else
        describe_metric(layout, has_color, description);
    DW_TRY(read_camera_file(&reader, description, error));
    apply_options(options, description);

    dw_format *depth = &description->streams[DW_DEPTH].format;
    return depth->pixel ? dw_format_check(depth, error) : DW_OK;
}
