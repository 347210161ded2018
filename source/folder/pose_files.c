/* Poses, camera to world, as a file for each frame or as a trajectory. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "source/folder/metadata.h"
#include "source/folder/names.h"
#include "source/folder/numbers.h"

/* ARKitScenes has ten poses a second. Across a longer gap, tracking was lost. */
#define MAX_GAP_SECONDS 0.15
/* How far a frame may lie from the only pose near it. */
#define MAX_OFFSET_SECONDS 0.01

static bool all_finite(const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(numbers[i]))
            return false;
    return true;
}

/* ---- Matrices ---- */

/* ScanNet writes infinities where tracking was lost. */
static dw_status read_matrix(const dw_number_row *row, dw_pose *pose, dw_error *error) {
    double matrix[16] = {[15] = 1};
    *pose = (dw_pose){0};
    if (row->count != 12 && row->count != 16)
        return dw_fail(error, DW_ERROR_DATA, "a pose is a matrix of 16 numbers, and not %zu",
                       row->count);
    memcpy(matrix, row->numbers, row->count * sizeof matrix[0]);
    return all_finite(matrix, 16) ? dw_pose_from_matrix(matrix, pose, error) : DW_OK;
}

static dw_status read_matrix_file(char *text, dw_pose *pose, dw_error *error) {
    dw_number_row row;
    if (!dw_number_rows_join(&(dw_lines){text}, &row))
        return dw_fail(error, DW_ERROR_DATA, "it has more numbers than one pose");
    return read_matrix(&row, pose, error);
}

dw_status dw_frame_pose_parse(char *text, void *result, dw_error *error) {
    dw_metadata *metadata = result;
    dw_pose pose;
    DW_TRY(read_matrix_file(text, &pose, error));
    size_t frame = dw_metadata_find_frame(metadata, dw_name_number(metadata->file));
    DW_TRY(dw_metadata_need_poses(metadata, error));
    if (frame != DW_NO_FRAME)
        metadata->poses[frame] = pose;
    return DW_OK;
}

dw_status dw_extrinsics_parse(char *text, void *metadata, dw_error *error) {
    (void)metadata;
    dw_pose pose;
    DW_TRY(read_matrix_file(text, &pose, error));
    for (int axis = 0; axis < 3; axis++)
        if (pose.rotation[axis][axis] < 1 - 1e-6 || fabs(pose.translation[axis]) > 1e-6)
            return dw_fail(error, DW_ERROR_DATA, "ScanNet's depth and colour have one view");
    return DW_OK;
}

/* ---- Trajectories ---- */

typedef struct waypoint {
    double time; /* or the frame's number */
    dw_pose pose;
} waypoint;

typedef struct trajectory {
    waypoint *points;
    size_t count, capacity;
} trajectory;

/* Reads the waypoint that starts with `row`. */
typedef dw_status waypoint_reader(dw_lines *lines, dw_number_row *row, waypoint *point,
                                  dw_error *error);
typedef dw_status trajectory_user(dw_metadata *metadata, trajectory *path, dw_error *error);

static dw_status read_waypoints(char *text, waypoint_reader *read, trajectory *path,
                                dw_error *error) {
    dw_lines lines = {text};
    for (dw_number_row row; dw_number_row_next(&lines, &row); path->count++) {
        if (path->count == path->capacity) {
            path->capacity = 2 * path->capacity + 256;
            waypoint *points = realloc(path->points, path->capacity * sizeof *points);
            if (!points)
                return dw_fail_memory(error);
            path->points = points;
        }
        dw_status status = read(&lines, &row, &path->points[path->count], error);
        if (status != DW_OK) {
            dw_error_prefix(error, "line %u", lines.number);
            return status;
        }
    }
    return path->count ? DW_OK : dw_fail(error, DW_ERROR_DATA, "it holds no poses");
}

static dw_status use_trajectory(char *text, waypoint_reader *read, trajectory_user *use,
                                dw_metadata *metadata, dw_error *error) {
    trajectory path = {0};
    dw_status status = read_waypoints(text, read, &path, error);
    if (status == DW_OK)
        status = dw_metadata_need_poses(metadata, error);
    if (status == DW_OK)
        status = use(metadata, &path, error);
    free(path.points);
    return status;
}

/* Replica has a matrix on each line. Open3D has three numbers, and then a matrix on four lines. */
static dw_status read_matrix_waypoint(dw_lines *lines, dw_number_row *row, waypoint *point,
                                      dw_error *error) {
    dw_number_row matrix = row->count == 3 ? (dw_number_row){0} : *row;
    while (matrix.count % 4 == 0 && matrix.count < 16 && row->count <= 4 &&
           dw_number_row_next(lines, row) && row->count == 4) {
        memcpy(matrix.numbers + matrix.count, row->numbers, 4 * sizeof row->numbers[0]);
        matrix.count += 4;
    }
    return read_matrix(&matrix, &point->pose, error);
}

/* Where only some of the images were kept, their numbers count the poses from 0. */
static dw_status use_in_order(dw_metadata *metadata, trajectory *path, dw_error *error) {
    size_t count = metadata->listing->frame_count;
    const dw_numbered_frame *frames = metadata->by_number;
    bool one_each = path->count == count;
    if (!one_each && count &&
        (frames[0].number < 0 || frames[count - 1].number >= (double)path->count))
        return dw_fail(error, DW_ERROR_DATA, "it has %zu poses for %zu frames", path->count, count);
    for (size_t i = 0; i < count; i++) {
        size_t frame = frames[i].index;
        metadata->poses[frame] = path->points[one_each ? frame : (size_t)frames[i].number].pose;
    }
    return DW_OK;
}

dw_status dw_matrix_trajectory_parse(char *text, void *metadata, dw_error *error) {
    return use_trajectory(text, read_matrix_waypoint, use_in_order, metadata, error);
}

/* Numbers that are no place on Earth mean that tracking was lost. */
static dw_pose if_valid(dw_pose pose) {
    return dw_pose_check(&pose, NULL) == DW_OK ? pose : (dw_pose){0};
}

/* x, y, z, qx, qy, qz, qw. */
static dw_pose from_position(const double numbers[7]) {
    double length = hypot(hypot(numbers[3], numbers[4]), hypot(numbers[5], numbers[6]));
    bool sound = all_finite(numbers, 7) && fabs(length - 1) < 0.01;
    return sound ? if_valid(dw_pose_from_quaternion(numbers, numbers + 3)) : (dw_pose){0};
}

static dw_pose interpolate(const waypoint *before, const waypoint *after, double time) {
    double share = (time - before->time) / (after->time - before->time);
    double from[4], to[4], position[3], agreement = 0;
    dw_pose_quaternion(&before->pose, from);
    dw_pose_quaternion(&after->pose, to);
    for (int i = 0; i < 4; i++)
        agreement += from[i] * to[i];
    for (int i = 0; i < 4; i++)
        from[i] += share * ((agreement < 0 ? -to[i] : to[i]) - from[i]);
    for (int i = 0; i < 3; i++)
        position[i] =
            (1 - share) * before->pose.translation[i] + share * after->pose.translation[i];
    return dw_pose_from_quaternion(position, from);
}

static dw_pose pose_at(const trajectory *path, double time) {
    size_t low = 0, high = path->count - 1;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (path->points[middle].time <= time)
            low = middle;
        else
            high = middle;
    }
    const waypoint *before = &path->points[low], *after = &path->points[high];
    if (before->time < time && time < after->time && before->pose.known && after->pose.known &&
        after->time - before->time <= MAX_GAP_SECONDS)
        return interpolate(before, after, time);
    const waypoint *nearest = time - before->time < after->time - time ? before : after;
    return fabs(nearest->time - time) <= MAX_OFFSET_SECONDS ? nearest->pose : (dw_pose){0};
}

static int by_time(const void *left, const void *right) {
    return DW_COMPARE(((const waypoint *)left)->time, ((const waypoint *)right)->time);
}

static dw_status use_by_time(dw_metadata *metadata, trajectory *path, dw_error *error) {
    const dw_listing *listing = metadata->listing;
    bool any = false;
    if (listing->undated)
        return dw_fail(error, DW_ERROR_DATA, "its poses go by time, and the images have no times");
    qsort(path->points, path->count, sizeof *path->points, by_time);
    for (size_t i = 0; i < listing->frame_count; i++) {
        double time = (double)dw_shot_pair_time_ns(&listing->frames[i]) / DW_NS_PER_SECOND;
        metadata->poses[i] = pose_at(path, time);
        any |= metadata->poses[i].known;
    }
    return any ? DW_OK
               : dw_fail(error, DW_ERROR_DATA, "none of its poses has the time of an image");
}

static dw_status read_tum_waypoint(dw_lines *lines, dw_number_row *row, waypoint *point,
                                   dw_error *error) {
    (void)lines;
    if (row->count != 8 || !isfinite(row->numbers[0]))
        return dw_fail(error, DW_ERROR_DATA, "it is not a time, a position and a quaternion");
    *point = (waypoint){row->numbers[0], from_position(row->numbers + 1)};
    return DW_OK;
}

dw_status dw_tum_trajectory_parse(char *text, void *metadata, dw_error *error) {
    return use_trajectory(text, read_tum_waypoint, use_by_time, metadata, error);
}

/* A time, a rotation vector and a translation, which take the world to the camera. */
static dw_status read_arkit_waypoint(dw_lines *lines, dw_number_row *row, waypoint *point,
                                     dw_error *error) {
    (void)lines;
    const double *n = row->numbers;
    if (row->count != 7 || !all_finite(n, 7))
        return dw_fail(error, DW_ERROR_DATA, "it is not a time, a rotation and a translation");
    double angle = hypot(hypot(n[1], n[2]), n[3]), scale = angle > 0 ? sin(angle / 2) / angle : 0;
    dw_pose world = from_position(
        (double[]){n[4], n[5], n[6], scale * n[1], scale * n[2], scale * n[3], cos(angle / 2)});
    *point = (waypoint){n[0], if_valid(dw_pose_invert(&world))};
    return DW_OK;
}

dw_status dw_arkit_trajectory_parse(char *text, void *metadata, dw_error *error) {
    return use_trajectory(text, read_arkit_waypoint, use_by_time, metadata, error);
}

/* ---- Stray Scanner: a time, the frame's number, a position and a quaternion ---- */

static dw_status read_odometry(char *text, dw_metadata *metadata, waypoint *frames,
                               dw_error *error) {
    size_t count = metadata->listing->frame_count;
    dw_lines lines = {text};
    for (size_t i = 0; i < count; i++)
        frames[i].time = NAN;
    for (dw_number_row row; dw_number_row_next(&lines, &row);) {
        if (row.count != 2 && row.count < 9)
            return dw_fail(error, DW_ERROR_DATA,
                           "line %u is not timestamp, frame, x, y, z, qx, qy, qz and qw",
                           lines.number);
        size_t frame = dw_metadata_find_frame(metadata, row.numbers[1]);
        if (frame != DW_NO_FRAME)
            frames[frame] = (waypoint){
                row.numbers[0], row.count >= 9 ? from_position(row.numbers + 2) : (dw_pose){0}};
    }
    for (size_t i = 0; i < count; i++)
        if (!(fabs(frames[i].time) < DW_MAX_FILE_SECONDS) ||
            (i && frames[i].time < frames[i - 1].time))
            return dw_fail(error, DW_ERROR_DATA, "it has no row, or a time that goes back, for %s",
                           dw_shot_pair_lead(&metadata->listing->frames[i])->name);
    return dw_metadata_need_poses(metadata, error);
}

dw_status dw_odometry_parse(char *text, void *result, dw_error *error) {
    dw_metadata *metadata = result;
    size_t count = metadata->listing->frame_count;
    waypoint *frames = calloc(count + 1, sizeof *frames);
    if (!frames)
        return dw_fail_memory(error);
    dw_status status = read_odometry(text, metadata, frames, error);
    for (size_t i = 0; status == DW_OK && i < count; i++) {
        dw_metadata_set_time(metadata, i, frames[i].time);
        metadata->poses[i] = frames[i].pose;
    }
    free(frames);
    return status;
}
