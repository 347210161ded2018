/* Files that have an entry for each frame, with any of its lens, its pose and its time. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "source/folder/metadata.h"
#include "source/folder/names.h"

/* A phone's focusing changes its lens by less than this share of the focal length. */
#define FOCUS_SHARE 0.02

/* Each frame of a transforms.json inherits them. */
#define MAX_COMMON_FIELDS 100

typedef struct stated_frame {
    bool listed, timed;
    dw_intrinsics pinhole; /* fx is 0 where none is stated */
    dw_pose pose;
    double seconds;
} stated_frame;

/* Nothing reaches the metadata until the whole file has been read. */
typedef struct frame_file {
    dw_metadata *metadata;
    stated_frame *frames;
    size_t count;
    dw_distortion distortion;
    double width, height; /* of the images that the lenses are for; 0 if not stated */
    dw_intrinsics common; /* of the frames that have none of their own */
    double unit;
    double tolerance; /* the first lens serves for any that differs by at most this share */
} frame_file;

typedef dw_status frame_reader(frame_file *file, void *content, dw_error *error);

static const char *name_of(const frame_file *file, size_t frame) {
    return dw_listed_frame_lead(&file->metadata->listing->frames[frame])->name;
}

/* Gives NULL for an image that the folder does not have. */
static dw_status claim_frame(frame_file *file, double number, stated_frame **frame,
                             dw_error *error) {
    size_t index = dw_metadata_find_frame(file->metadata, number);
    *frame = index == DW_NO_FRAME ? NULL : &file->frames[index];
    if (*frame && (*frame)->listed)
        return dw_fail(error, DW_ERROR_DATA, "it has two entries for %s", name_of(file, index));
    if (*frame)
        (*frame)->listed = true;
    return DW_OK;
}

/* ---- From the file to the metadata ---- */

static bool differs(const dw_intrinsics *a, const dw_intrinsics *b, double share) {
    return fmax(fmax(fabs(a->fx - b->fx), fabs(a->fy - b->fy)),
                fmax(fabs(a->cx - b->cx), fabs(a->cy - b->cy))) > share * a->fx;
}

static dw_status keep_each_lens(const frame_file *file, dw_error *error) {
    dw_intrinsics *lenses = calloc(file->count + 1, sizeof *lenses);
    if (!lenses)
        return dw_fail_memory(error);
    for (size_t i = 0; i < file->count; i++)
        lenses[i] = file->frames[i].pinhole;
    free(file->metadata->intrinsics);
    file->metadata->intrinsics = lenses;
    return DW_OK;
}

static dw_status use_lenses(const frame_file *file, dw_error *error) {
    const stated_frame *frames = file->frames, *first = frames, *end = frames + file->count;
    while (first < end && first->pinhole.fx == 0)
        first++;
    if (first == end)
        return DW_OK;
    bool varies = false;
    for (const stated_frame *frame = first; frame < end; frame++)
        varies |= frame->listed && differs(&first->pinhole, &frame->pinhole, file->tolerance);
    for (size_t i = 0; varies && i < file->count; i++)
        if (!dw_intrinsics_are_plausible(&frames[i].pinhole))
            return dw_fail(error, DW_ERROR_DATA, "it has no lens for %s", name_of(file, i));
    DW_TRY(dw_metadata_add_lens(file->metadata, DW_EITHER_STREAM,
                                &(dw_lens){first->pinhole, file->distortion}, file->width,
                                file->height, error));
    return varies ? keep_each_lens(file, error) : DW_OK;
}

/* A frame has a time only if all do. */
static dw_status check_times(const frame_file *file, bool *timed, dw_error *error) {
    const stated_frame *frames = file->frames;
    for (size_t i = 0; i < file->count; i++)
        *timed |= frames[i].timed;
    for (size_t i = 0; *timed && i < file->count; i++)
        if (!frames[i].timed || !(fabs(frames[i].seconds) < DW_MAX_FILE_SECONDS) ||
            (i && frames[i].seconds < frames[i - 1].seconds))
            return dw_fail(error, DW_ERROR_DATA, "it has no time, or one that goes back, for %s",
                           name_of(file, i));
    return DW_OK;
}

static dw_status use_frames(const frame_file *file, dw_error *error) {
    bool listed = false, timed = false;
    for (size_t i = 0; i < file->count; i++)
        listed |= file->frames[i].listed;
    if (!listed)
        return dw_fail(error, DW_ERROR_DATA, "none of its entries has the number of an image");
    DW_TRY(check_times(file, &timed, error));
    DW_TRY(use_lenses(file, error));
    for (size_t i = 0; i < file->count; i++) {
        DW_TRY(dw_metadata_set_pose(file->metadata, i, file->frames[i].pose, error));
        if (timed)
            dw_metadata_set_time(file->metadata, i, file->frames[i].seconds);
    }
    if (file->unit)
        file->metadata->unit = file->unit;
    return DW_OK;
}

static dw_status parse(dw_metadata *metadata, frame_reader *read, void *content, dw_error *error) {
    size_t count = metadata->listing->frame_count;
    frame_file file = {metadata, calloc(count + 1, sizeof(stated_frame)), count,
                       .tolerance = FOCUS_SHARE};
    dw_status status = file.frames ? read(&file, content, error) : dw_fail_memory(error);
    if (status == DW_OK)
        status = use_frames(&file, error);
    free(file.frames);
    return status;
}

static dw_status parse_json(const char *text, dw_metadata *metadata, frame_reader *read,
                            dw_error *error) {
    json_t *document;
    DW_TRY(dw_json_load(text, &document, error));
    dw_status status = parse(metadata, read, document, error);
    if (status == DW_OK)
        dw_metadata_read_scales(metadata, document);
    json_decref(document);
    return status;
}

static dw_status read_matrix(const json_t *matrix, dw_pose *pose, dw_error *error) {
    dw_number_row row = dw_json_numbers(matrix);
    return matrix ? dw_pose_from_numbers(&row, pose, error) : DW_OK;
}

/* ---- BOP: from the world to the camera, in millimetres ---- */

static dw_pose read_bop_pose(const json_t *image) {
    dw_number_row rotation = dw_json_numbers(dw_json_member(image, "cam_R_w2c"));
    dw_number_row millimetres = dw_json_numbers(dw_json_member(image, "cam_t_w2c"));
    dw_pose world = {.known = rotation.count == 9 && millimetres.count == 3};
    memcpy(world.rotation, rotation.numbers, sizeof world.rotation);
    for (int axis = 0; axis < 3; axis++)
        world.translation[axis] = millimetres.numbers[axis] / 1000;
    return dw_pose_invert(&world);
}

/* Some of its sets are cropped about the object, so that each image has a lens of its own. */
static dw_status read_bop(frame_file *file, void *images, dw_error *error) {
    const char *key;
    json_t *image;
    file->tolerance = 0;
    file->width = file->metadata->width;
    file->height = file->metadata->height;
    json_object_foreach(images, key, image) {
        stated_frame *frame;
        DW_TRY(claim_frame(file, dw_name_number(key), &frame, error));
        if (!frame)
            continue;
        if (!dw_pinhole_from_json(image, &frame->pinhole))
            return dw_fail(error, DW_ERROR_DATA, "image %.20s has no cam_K", key);
        double unit = dw_json_number(image, "depth_scale") / 1000;
        if (unit != 0 && (!(unit >= 1e-6 && unit <= 1) || (file->unit && unit != file->unit)))
            return dw_fail(error, DW_ERROR_DATA, "image %.20s has a depth_scale of its own", key);
        file->unit = unit != 0 ? unit : file->unit;
        frame->pose = read_bop_pose(image);
    }
    return DW_OK;
}

dw_status dw_bop_parse(char *text, void *metadata, dw_error *error) {
    return parse_json(text, metadata, read_bop, error);
}

/* ---- Nerfstudio and Instant NGP ---- */

static double number_or(const json_t *object, const char *name, double fallback) {
    return dw_json_member(object, name) ? dw_json_number(object, name) : fallback;
}

/* Whole coordinates are the corners of pixels there. */
static dw_status read_nerf_lens(frame_file *file, const json_t *object, dw_intrinsics *pinhole,
                                dw_error *error) {
    double width = number_or(object, "w", file->metadata->width);
    double height = number_or(object, "h", file->metadata->height);
    double angle = dw_json_number(object, "camera_angle_x");
    double fx = number_or(object, "fl_x", angle > 0 ? width / 2 / tan(angle / 2) : 0);
    if (fx == 0)
        return DW_OK;
    if (file->width && (width != file->width || height != file->height))
        return dw_fail(error, DW_ERROR_DATA, "its images have several sizes");
    file->width = width;
    file->height = height;
    *pinhole =
        (dw_intrinsics){fx, number_or(object, "fl_y", fx), number_or(object, "cx", width / 2) - 0.5,
                        number_or(object, "cy", height / 2) - 0.5};
    return dw_distortion_from_json(object, &file->distortion, error);
}

static dw_status read_nerf_frame(frame_file *file, json_t *entry, json_t *common, dw_error *error) {
    bool has_depth = file->metadata->listing->series[DW_DEPTH].count;
    const char *path = json_string_value(
        dw_json_member(entry, has_depth ? "depth_file_path depth_path file_path" : "file_path"));
    stated_frame *frame;
    DW_TRY(claim_frame(file, path ? dw_name_number(path) : -1, &frame, error));
    if (!frame)
        return DW_OK;
    DW_TRY(read_matrix(dw_json_member(entry, "transform_matrix"), &frame->pose, error));
    if (file->common.fx > 0 && !dw_json_member(entry, "fl_x fl_y cx cy w h camera_angle_x")) {
        frame->pinhole = file->common;
        return DW_OK;
    }
    json_object_update_missing(entry, common);
    return read_nerf_lens(file, entry, &frame->pinhole, error);
}

static dw_status read_transforms(frame_file *file, void *document, dw_error *error) {
    json_t *entries = json_incref(json_object_get(document, "frames"));
    json_object_del(document, "frames");
    dw_status status = json_object_size(document) > MAX_COMMON_FIELDS
                           ? dw_fail(error, DW_ERROR_DATA, "it has too many fields")
                           : read_nerf_lens(file, document, &file->common, error);
    for (size_t i = 0; status == DW_OK && i < json_array_size(entries); i++)
        status = read_nerf_frame(file, json_array_get(entries, i), document, error);
    json_decref(entries);
    return status;
}

dw_status dw_transforms_parse(char *text, void *metadata, dw_error *error) {
    return parse_json(text, metadata, read_transforms, error);
}

/* ---- ScanNet++: its poses in the laser scan's space, if it has those ---- */

static dw_status read_scannetpp(frame_file *file, void *entries, dw_error *error) {
    const char *key;
    json_t *entry;
    json_object_foreach(entries, key, entry) {
        stated_frame *frame;
        DW_TRY(claim_frame(file, dw_name_number(key), &frame, error));
        if (!frame)
            continue;
        dw_pinhole_from_json(entry, &frame->pinhole);
        frame->timed = dw_json_member(entry, "timestamp");
        frame->seconds = dw_json_number(entry, "timestamp");
        dw_number_row matrix = dw_json_numbers(dw_json_member(entry, "aligned_pose pose"));
        /* The alignment scales the whole pose a little. */
        double *m = matrix.numbers, scale = hypot(hypot(m[0], m[4]), m[8]);
        for (int i = 0; i < 9; i++)
            m[i / 3 * 4 + i % 3] /= scale;
        DW_TRY(dw_pose_from_numbers(&matrix, &frame->pose, error));
    }
    return DW_OK;
}

dw_status dw_scannetpp_parse(char *text, void *metadata, dw_error *error) {
    return parse_json(text, metadata, read_scannetpp, error);
}

/* ---- Record3D: a quaternion and then a position ---- */

static dw_status read_record3d(frame_file *file, void *document, dw_error *error) {
    const json_t *poses = json_object_get(document, "poses");
    const json_t *times = json_object_get(document, "frameTimestamps");
    dw_intrinsics pinhole;
    if (!dw_pinhole_from_json(document, &pinhole))
        return dw_fail(error, DW_ERROR_DATA, "it has no camera matrix");
    file->width = dw_json_number(document, "w");
    file->height = dw_json_number(document, "h");
    for (size_t i = 0; i < json_array_size(poses); i++) {
        dw_number_row row = dw_json_numbers(json_array_get(poses, i));
        stated_frame *frame;
        if (row.count != 7)
            return dw_fail(error, DW_ERROR_DATA, "pose %zu is not a quaternion and a position", i);
        DW_TRY(claim_frame(file, (double)i, &frame, error));
        if (frame)
            *frame = (stated_frame){true, i < json_array_size(times), pinhole,
                                    dw_pose_from_position(row.numbers + 4, row.numbers),
                                    json_number_value(json_array_get(times, i))};
    }
    return DW_OK;
}

/* Other programs have files of its name too. */
dw_status dw_record3d_parse(char *text, void *metadata, dw_error *error) {
    return strstr(text, "\"poses\"") && strstr(text, "\"K\"")
               ? parse_json(text, metadata, read_record3d, error)
               : DW_END;
}

/* ---- Stray Scanner: a time, the frame's number, a position and a quaternion ---- */

static dw_status read_odometry(frame_file *file, void *text, dw_error *error) {
    dw_lines lines = {text};
    for (dw_number_row row; dw_number_row_next(&lines, &row);) {
        stated_frame *frame;
        if (row.count != 2 && row.count < 9)
            return dw_fail(error, DW_ERROR_DATA,
                           "line %u is not timestamp, frame, x, y, z, qx, qy, qz and qw",
                           lines.number);
        DW_TRY(claim_frame(file, row.numbers[1], &frame, error));
        if (!frame)
            continue;
        frame->timed = true;
        frame->seconds = row.numbers[0];
        if (row.count >= 9)
            frame->pose = dw_pose_from_position(row.numbers + 2, row.numbers + 5);
    }
    return DW_OK;
}

dw_status dw_odometry_parse(char *text, void *metadata, dw_error *error) {
    return parse(metadata, read_odometry, text, error);
}
