#include "tools/align/tag.h"

#include <stdlib.h>

#include "common/base/error.h"
#include "tools/align/linear.h"

/* The black square reaches from -1 to 1. Its white margin counts too, as black often has no depth.
 */
#define REACH 1.2F

#define MIN_SAMPLES 50
#define ROUNDS 6

/* A sample further from the fit than so many times the median is of something else. */
#define OUTLIER_FACTOR 4

/* How far the two measured sides may be from equal, and from a right angle. */
#define MAX_SKEW 0.15F

typedef struct sample {
    float right, up; /* on the tag */
    dw_vec3 point;
} sample;

/* The point of the tag at (right, up) is middle + right × `right` + up × `up`. */
typedef struct square {
    dw_vec3 right, up, middle;
} square;

typedef struct fit {
    align_system homography, plane;
    sample *samples;
    size_t count;
    float *misses, *sorted;
} fit;

/* From a place in the picture, counted from the first corner, to the tag. */
static bool find_homography(const align_detection *detection, align_system *system,
                            double homography[8]) {
    static const double on_tag[4][2] = {{-1, -1}, {1, -1}, {1, 1}, {-1, 1}};
    for (int corner = 0; corner < 4; corner++) {
        double x = detection->corners[corner][0] - detection->corners[0][0];
        double y = detection->corners[corner][1] - detection->corners[0][1];
        double right = on_tag[corner][0], up = on_tag[corner][1];
        align_system_add(system, 8, NULL, (double[]){x, y, 1, 0, 0, 0, -right * x, -right * y},
                         right, 1);
        align_system_add(system, 8, NULL, (double[]){0, 0, 0, x, y, 1, -up * x, -up * y}, up, 1);
    }
    return align_system_solve(system, homography);
}

static void gather_samples(fit *work, const align_detection *detection, const align_cloud *cloud) {
    double h[8];
    if (!find_homography(detection, &work->homography, h))
        return;
    for (size_t i = 0; i < cloud->count; i++) {
        double x = cloud->places[i][0] - detection->corners[0][0];
        double y = cloud->places[i][1] - detection->corners[0][1];
        double scale = h[6] * x + h[7] * y + 1;
        sample made = {(float)((h[0] * x + h[1] * y + h[2]) / scale),
                       (float)((h[3] * x + h[4] * y + h[5]) / scale), cloud->points[i]};
        if (fabsf(made.right) < REACH && fabsf(made.up) < REACH && made.point.z > 0)
            work->samples[work->count++] = made;
    }
}

static float miss_limit(fit *work, const square *guess) {
    for (size_t i = 0; i < work->count; i++) {
        const sample *at = &work->samples[i];
        dw_vec3 expected =
            dw_vec3_step(dw_vec3_step(guess->middle, guess->right, at->right), guess->up, at->up);
        work->misses[i] = work->sorted[i] = align_length(align_difference(at->point, expected));
    }
    return OUTLIER_FACTOR * align_median(work->sorted, work->count);
}

static float coordinate(dw_vec3 point, int axis) {
    return axis == 0 ? point.x : axis == 1 ? point.y : point.z;
}

static dw_vec3 median_point(fit *work) {
    float middle[3];
    for (int axis = 0; axis < 3; axis++) {
        for (size_t i = 0; i < work->count; i++)
            work->sorted[i] = coordinate(work->samples[i].point, axis);
        middle[axis] = align_median(work->sorted, work->count);
    }
    return (dw_vec3){middle[0], middle[1], middle[2]};
}

static bool fit_again(fit *work, square *guess) {
    float limit = miss_limit(work, guess);
    double solved[3][3];
    for (int axis = 0; axis < 3; axis++) {
        for (size_t i = 0; i < work->count; i++) {
            const sample *at = &work->samples[i];
            align_system_add(&work->plane, 3, NULL, (double[]){at->right, at->up, 1},
                             coordinate(at->point, axis), work->misses[i] <= limit);
        }
        if (!align_system_solve(&work->plane, solved[axis]))
            return false;
    }
    dw_vec3 terms[3];
    for (int i = 0; i < 3; i++)
        terms[i] = (dw_vec3){(float)solved[0][i], (float)solved[1][i], (float)solved[2][i]};
    *guess = (square){terms[0], terms[1], terms[2]};
    return true;
}

/* The two sides share the turn that makes them square. */
static dw_pose pose_of(const square *found) {
    dw_vec3 right = align_unit(found->right), up = align_unit(found->up);
    dw_vec3 z = align_unit(align_cross(right, up));
    dw_vec3 x = align_unit(dw_vec3_step(right, align_cross(up, z), 1)), y = align_cross(z, x);
    return (dw_pose){true,
                     {{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}},
                     {found->middle.x, found->middle.y, found->middle.z}};
}

static dw_status measure(fit *work, align_tag *tag, dw_error *error) {
    bool settled = work->count >= MIN_SAMPLES;
    square found = {.middle = settled ? median_point(work) : (dw_vec3){0}};
    for (int round = 0; settled && round < ROUNDS; round++)
        settled = fit_again(work, &found);
    if (!settled)
        return dw_fail(error, DW_ERROR_DATA,
                       "it sees tag %d but has almost no depth on it; put the tag within the "
                       "camera's range, on matt paper",
                       tag->id);
    float width = align_length(found.right), height = align_length(found.up);
    if (!(fabsf(width / height - 1) < MAX_SKEW &&
          fabsf(dw_vec3_dot(found.right, found.up)) < MAX_SKEW * width * height))
        return dw_fail(error, DW_ERROR_DATA,
                       "by its depth, tag %d is not square; lay the tag flat, and check the "
                       "camera's calibration",
                       tag->id);
    tag->pose = pose_of(&found);
    tag->side = width + height;
    return DW_OK;
}

dw_status align_tag_measure(const align_detection *detection, const align_cloud *cloud,
                            align_tag *tag, dw_error *error) {
    *tag = (align_tag){detection->id};
    fit work = {.samples = calloc(cloud->count, sizeof(sample)),
                .misses = calloc(cloud->count, sizeof(float)),
                .sorted = calloc(cloud->count, sizeof(float))};
    bool ready = work.samples && work.misses && work.sorted &&
                 align_system_create(&work.homography, 8) && align_system_create(&work.plane, 3);
    if (ready)
        gather_samples(&work, detection, cloud);
    dw_status status = ready ? measure(&work, tag, error) : dw_fail_memory(error);
    free(work.homography.matrix);
    free(work.plane.matrix);
    free(work.samples);
    free(work.misses);
    free(work.sorted);
    return status;
}
