#include "tools/align/refine.h"

#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "tools/align/linear.h"

/* Each camera's unknowns: a small turn about the world's origin, and a shift. */
#define MOTION ((size_t)6)

/* Patches this far apart, in metres, or turned by more than 25 degrees, are of different things. */
#define MAX_GAP 0.1F
#define MIN_NORMAL_COSINE 0.9F
/* A patch behind the other's surface may just be hidden. One in front should have been seen. */
#define MAX_GAP_IN_FRONT 0.3F

/* The tolerance starts wide, to draw in a poor first guess, and narrows to the depth error. */
#define ROUNDS 20
#define FIRST_TOLERANCE 10.0
#define NARROWING 0.8

/* A corner of the tag counts for less than a patch, as it has the errors of the picture and of
 * registration too. The tag only has to hold what the surfaces leave free. */
#define PATCH_WEIGHT 3

typedef struct match {
    dw_vec3 point, normal; /* in the world */
    float gap;             /* of the first camera's patch, above the second's */
    float error;           /* that is to be expected */
} match;

typedef struct pair {
    const align_camera *first, *second;
    dw_pose first_to_second;
} pair;

static pair pair_of(const align_camera *first, const align_camera *second) {
    dw_pose from_world = dw_pose_invert(&second->pose);
    return (pair){first, second, dw_pose_compose(&from_world, &first->pose)};
}

static bool find_match(const pair *both, const align_patch *own, match *found) {
    dw_vec3 point = dw_vec3_move(&both->first_to_second, own->point, 1);
    dw_vec3 normal = dw_vec3_move(&both->first_to_second, own->normal, 0);
    const align_patch *other = align_surface_towards(both->second->surface, point);
    if (!other || dw_vec3_dot(normal, other->normal) < MIN_NORMAL_COSINE)
        return false;
    /* Along the mean of the normals, two points of one curved surface have no gap. */
    normal = align_unit(dw_vec3_step(normal, other->normal, 1));
    *found = (match){dw_vec3_move(&both->second->pose, point, 1),
                     dw_vec3_move(&both->second->pose, normal, 0),
                     dw_vec3_dot(align_difference(point, other->point), normal),
                     hypotf(align_depth_error(own->point.z), align_depth_error(other->point.z))};
    return found->gap > -MAX_GAP && found->gap < MAX_GAP_IN_FRONT;
}

/* ---- One step of Gauss-Newton ---- */

/* How far a camera's motion takes one of its points along a direction. */
static void fill_terms(size_t camera, dw_vec3 point, dw_vec3 direction, size_t *columns,
                       double *factors) {
    dw_vec3 lever = align_cross(point, direction);
    const float terms[MOTION] = {lever.x, lever.y, lever.z, direction.x, direction.y, direction.z};
    for (size_t i = 0; i < MOTION; i++) {
        columns[i] = MOTION * camera + i;
        factors[i] = terms[i];
    }
}

static void add_surfaces(align_system *system, const align_camera *cameras, size_t first,
                         size_t second, double tolerance) {
    pair both = pair_of(&cameras[first], &cameras[second]);
    const align_surface *surface = both.first->surface;
    for (size_t i = 0; i < surface->count; i++) {
        match found;
        size_t columns[2 * MOTION];
        double factors[2 * MOTION];
        if (!find_match(&both, &surface->patches[i], &found))
            continue;
        fill_terms(first, found.point, found.normal, columns, factors);
        fill_terms(second, found.point, align_scaled(found.normal, -1), columns + MOTION,
                   factors + MOTION);
        /* Geman and McClure's weight, which all but ignores what has moved. */
        double excess = found.gap / (2 * tolerance * found.error), damping = 1 + excess * excess;
        align_system_add(system, 2 * MOTION, columns, factors, -found.gap,
                         PATCH_WEIGHT / pow(found.error * damping, 2));
    }
}

static dw_vec3 tag_corner(const align_camera *camera, int corner) {
    float half = (float)camera->tag->side / 2;
    return (dw_vec3){corner & 1 ? half : -half, corner & 2 ? half : -half, 0};
}

static dw_vec3 seen_tag_corner(const align_camera *camera, int corner) {
    dw_vec3 seen = dw_vec3_move(&camera->tag->pose, tag_corner(camera, corner), 1);
    return dw_vec3_move(&camera->pose, seen, 1);
}

static void add_tag(align_system *system, const align_camera *cameras, size_t index) {
    static const dw_vec3 axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const align_camera *camera = &cameras[index];
    double error = align_depth_error((float)camera->tag->pose.translation[2]);
    for (int corner = 0; corner < 4; corner++) {
        dw_vec3 seen = seen_tag_corner(camera, corner);
        dw_vec3 miss = align_difference(tag_corner(camera, corner), seen);
        for (size_t axis = 0; axis < DW_COUNT(axes); axis++) {
            size_t columns[MOTION];
            double factors[MOTION];
            fill_terms(index, seen, axes[axis], columns, factors);
            align_system_add(system, MOTION, columns, factors, dw_vec3_dot(miss, axes[axis]),
                             1 / (error * error));
        }
    }
}

static void step(align_system *system, align_camera *cameras, size_t count, double tolerance,
                 double *motions) {
    for (size_t first = 0; first < count; first++) {
        add_tag(system, cameras, first);
        for (size_t second = 0; second < count; second++)
            if (second != first)
                add_surfaces(system, cameras, first, second, tolerance);
    }
    if (!align_system_solve(system, motions))
        return;
    for (size_t i = 0; i < count; i++) {
        const double *turn = motions + MOTION * i, *shift = turn + 3;
        dw_pose motion = dw_pose_from_quaternion(shift, (double[]){turn[0], turn[1], turn[2], 2});
        cameras[i].pose = dw_pose_compose(&motion, &cameras[i].pose);
    }
}

/* ---- Agreement ---- */

static bool find_closest(const pair *pairs, size_t count, const align_patch *own, match *closest) {
    *closest = (match){.gap = INFINITY};
    for (const pair *both = pairs; both < pairs + count; both++) {
        match found;
        if (both->second != both->first && find_match(both, own, &found) &&
            fabsf(found.gap) < fabsf(closest->gap))
            *closest = found;
    }
    return isfinite(closest->gap);
}

static void judge_surface(align_camera *camera, const pair *pairs, size_t count, float *gaps) {
    const align_surface *surface = camera->surface;
    float *in_errors = gaps + surface->count;
    size_t matched = 0;
    for (size_t i = 0; i < surface->count; i++) {
        match closest;
        if (!find_closest(pairs, count, &surface->patches[i], &closest))
            continue;
        gaps[matched] = fabsf(closest.gap);
        in_errors[matched++] = fabsf(closest.gap) / closest.error;
    }
    camera->shared = matched ? (double)matched / (double)surface->count : 0;
    camera->gap = matched ? align_median(gaps, matched) : NAN;
    camera->wide_gap_in_errors = matched ? align_quantile(in_errors, matched, 0.9) : NAN;
}

static dw_status judge(align_camera *camera, const align_camera *cameras, size_t count,
                       dw_error *error) {
    for (int corner = 0; corner < 4; corner++) {
        dw_vec3 miss =
            align_difference(tag_corner(camera, corner), seen_tag_corner(camera, corner));
        camera->tag_offset = fmax(camera->tag_offset, align_length(miss));
    }
    pair *pairs = calloc(count, sizeof *pairs);
    float *gaps = calloc(2 * camera->surface->count + 1, sizeof *gaps);
    bool ready = pairs && gaps;
    for (size_t i = 0; ready && i < count; i++)
        pairs[i] = pair_of(camera, &cameras[i]);
    if (ready)
        judge_surface(camera, pairs, count, gaps);
    free(pairs);
    free(gaps);
    return ready ? DW_OK : dw_fail_memory(error);
}

dw_status align_refine(align_camera *cameras, size_t count, dw_error *error) {
    align_system system;
    double *motions = calloc(MOTION * count, sizeof *motions);
    bool ready = align_system_create(&system, MOTION * count) && motions;
    for (size_t i = 0; i < count; i++)
        cameras[i].pose = dw_pose_invert(&cameras[i].tag->pose);
    for (int round = 0; ready && round < ROUNDS; round++)
        step(&system, cameras, count, fmax(FIRST_TOLERANCE * pow(NARROWING, round), 1), motions);
    free(system.matrix);
    free(motions);
    if (!ready)
        return dw_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        DW_TRY(judge(&cameras[i], cameras, count, error));
    return DW_OK;
}
