/* Poses, camera to world, as a file for each frame or as a trajectory. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "io/array.h"
#include "source/folder/metadata.h"
#include "source/folder/names.h"

/* ARKitScenes has ten poses a second. Across a longer gap, tracking was lost. */
#define MAX_GAP_SECONDS 0.15
/* How far a frame may lie from the only pose near it. */
#define MAX_OFFSET_SECONDS 0.01

#define TUM_COLUMNS 8
#define MAX_HEAD_SIZE 65536 /* of the comments before the first pose, and its line */

static bool all_finite(const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(numbers[i]))
            return false;
    return true;
}

/* ---- Single poses ---- */

dw_status dw_pose_from_numbers(const dw_number_row *row, dw_pose *pose, dw_error *error) {
    double matrix[16] = {[15] = 1};
    *pose = (dw_pose){0};
    if (row->count != 12 && row->count != 16)
        return dw_fail(error, DW_ERROR_DATA, "a pose is a matrix of 16 numbers, and not %zu",
                       row->count);
    memcpy(matrix, row->numbers, row->count * sizeof matrix[0]);
    return all_finite(matrix, 16) ? dw_pose_from_matrix(matrix, pose, error) : DW_OK;
}

dw_pose dw_pose_from_position(const double position[3], const double quaternion[4]) {
    double length = hypot(hypot(quaternion[0], quaternion[1]), hypot(quaternion[2], quaternion[3]));
    if (!(fabs(length - 1) < 0.01))
        return (dw_pose){0};
    dw_pose pose = dw_pose_from_quaternion(position, quaternion);
    return dw_pose_check(&pose, NULL) == DW_OK ? pose : (dw_pose){0};
}

static dw_status read_matrix_file(char *text, dw_pose *pose, dw_error *error) {
    dw_number_row row;
    if (!dw_number_rows_join(&(dw_lines){text}, &row))
        return dw_fail(error, DW_ERROR_DATA, "it has more numbers than one pose");
    return dw_pose_from_numbers(&row, pose, error);
}

dw_status dw_frame_pose_parse(char *text, void *result, dw_error *error) {
    dw_metadata *metadata = result;
    dw_pose pose;
    DW_TRY(read_matrix_file(text, &pose, error));
    size_t frame = dw_metadata_find_frame(metadata, dw_name_number(metadata->file));
    return frame == DW_NO_FRAME ? DW_OK : dw_metadata_set_pose(metadata, frame, pose, error);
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
    size_t count;
} trajectory;

/* Reads the waypoint that starts with `row`. */
typedef dw_status waypoint_reader(dw_lines *lines, dw_number_row *row, waypoint *point,
                                  dw_error *error);
typedef dw_status trajectory_user(dw_metadata *metadata, trajectory *path, dw_error *error);

static dw_status read_waypoints(char *text, waypoint_reader *read, trajectory *path,
                                dw_error *error) {
    dw_lines lines = {text};
    for (dw_number_row row = {0}; dw_number_row_next(&lines, &row); path->count++) {
        DW_TRY(DW_ARRAY_GROW(path->points, path->count, error));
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
        status = use(metadata, &path, error);
    free(path.points);
    return status;
}

/* A matrix is on one line or on four. In Open3D's logs, a line of three numbers comes before it. */
static dw_status read_matrix_waypoint(dw_lines *lines, dw_number_row *row, waypoint *point,
                                      dw_error *error) {
    dw_number_row matrix = row->count == 3 ? (dw_number_row){0} : *row;
    while (matrix.count % 4 == 0 && matrix.count < 16 && row->count <= 4 &&
           dw_number_row_next(lines, row) && row->count == 4) {
        memcpy(matrix.numbers + matrix.count, row->numbers, 4 * sizeof row->numbers[0]);
        matrix.count += 4;
    }
    return dw_pose_from_numbers(&matrix, &point->pose, error);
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
        const waypoint *point = &path->points[one_each ? frame : (size_t)frames[i].number];
        DW_TRY(dw_metadata_set_pose(metadata, frame, point->pose, error));
    }
    return DW_OK;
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
        return dw_pose_interpolate(&before->pose, &after->pose,
                                   (time - before->time) / (after->time - before->time));
    const waypoint *nearest = time - before->time < after->time - time ? before : after;
    return fabs(nearest->time - time) <= MAX_OFFSET_SECONDS ? nearest->pose : (dw_pose){0};
}

static int by_time(const void *left, const void *right) {
    return DW_COMPARE(((const waypoint *)left)->time, ((const waypoint *)right)->time);
}

/* Where the images have no times, the first column can only be their numbers. */
static dw_status use_by_number(dw_metadata *metadata, trajectory *path, dw_error *error) {
    for (const waypoint *point = path->points; point < path->points + path->count; point++)
        if (point->time != floor(point->time))
            return dw_fail(error, DW_ERROR_DATA,
                           "its poses go by time, and the images have no times");
    for (const waypoint *point = path->points; point < path->points + path->count; point++) {
        size_t frame = dw_metadata_find_frame(metadata, point->time);
        if (frame != DW_NO_FRAME)
            DW_TRY(dw_metadata_set_pose(metadata, frame, point->pose, error));
    }
    return DW_OK;
}

static dw_status use_by_time(dw_metadata *metadata, trajectory *path, dw_error *error) {
    const dw_listing *listing = metadata->listing;
    if (listing->undated)
        return use_by_number(metadata, path, error);
    qsort(path->points, path->count, sizeof *path->points, by_time);
    for (size_t i = 0; i < listing->frame_count; i++) {
        double time = (double)dw_listed_frame_time_ns(&listing->frames[i]) / DW_NS_PER_SECOND;
        DW_TRY(dw_metadata_set_pose(metadata, i, pose_at(path, time), error));
    }
    return DW_OK;
}

static dw_status read_tum_waypoint(dw_lines *lines, dw_number_row *row, waypoint *point,
                                   dw_error *error) {
    (void)lines;
    if (row->count != TUM_COLUMNS || !isfinite(row->numbers[0]))
        return dw_fail(error, DW_ERROR_DATA, "it is not a time, a position and a quaternion");
    *point = (waypoint){row->numbers[0], dw_pose_from_position(row->numbers + 1, row->numbers + 4)};
    return DW_OK;
}

/* Matrices or TUM's lines, by the length of the first line. Lines are trimmed in place, so that one
 * is read from a copy. */
dw_status dw_trajectory_parse(char *text, void *metadata, dw_error *error) {
    char *start = strndup(text, MAX_HEAD_SIZE);
    dw_number_row first;
    if (!start)
        return dw_fail_memory(error);
    bool timed = dw_number_row_next(&(dw_lines){start}, &first) && first.count == TUM_COLUMNS;
    free(start);
    return timed ? use_trajectory(text, read_tum_waypoint, use_by_time, metadata, error)
                 : use_trajectory(text, read_matrix_waypoint, use_in_order, metadata, error);
}

/* ICL-NUIM's camera and world are left-handed, with y up. Mirroring y in both mends that. */
static dw_status read_icl_waypoint(dw_lines *lines, dw_number_row *row, waypoint *point,
                                   dw_error *error) {
    enum { Y = 2, QX = 4, QZ = 6 };
    row->numbers[Y] *= -1;
    row->numbers[QX] *= -1;
    row->numbers[QZ] *= -1;
    return read_tum_waypoint(lines, row, point, error);
}

dw_status dw_icl_trajectory_parse(char *text, void *metadata, dw_error *error) {
    return use_trajectory(text, read_icl_waypoint, use_by_number, metadata, error);
}

/* A time, a rotation vector and a translation, which take the world to the camera. */
static dw_status read_arkit_waypoint(dw_lines *lines, dw_number_row *row, waypoint *point,
                                     dw_error *error) {
    (void)lines;
    const double *n = row->numbers;
    if (row->count != 7 || !all_finite(n, 7))
        return dw_fail(error, DW_ERROR_DATA, "it is not a time, a rotation and a translation");
    double angle = hypot(hypot(n[1], n[2]), n[3]), scale = angle > 0 ? sin(angle / 2) / angle : 0;
    dw_pose world = dw_pose_from_position(
        n + 4, (double[]){scale * n[1], scale * n[2], scale * n[3], cos(angle / 2)});
    *point = (waypoint){n[0], dw_pose_invert(&world)};
    return DW_OK;
}

dw_status dw_arkit_trajectory_parse(char *text, void *metadata, dw_error *error) {
    return use_trajectory(text, read_arkit_waypoint, use_by_time, metadata, error);
}
