#include "common/geometry/geometry.h"

#include <math.h>
#include <string.h>

#include "common/base/error.h"
#include "common/geometry/geometry_kernels.h"
#include "common/geometry/kinect_registration.h"
#include "common/geometry/registration.h"

#define MILLIMETRES_PER_METRE 1000

/* The tables of a view are built when it is first used. */
struct dw_geometry {
    const dw_geometry_kernels *kernels;
    const dw_lens_kernels *lens_kernels;
    dw_description description;
    dw_format depth;
    uint32_t units_per_metre;
    dw_rays rays[2]; /* by dw_view */

    dw_kinect_registration *kinect;
    dw_registration *registration; /* of any other camera */
    uint16_t *looked_up;           /* disparities as distances */
    uint16_t *registered;          /* on its way to metres or points */

    uint16_t units[DW_DEPTH_VALUES]; /* for each depth value, once they are needed */
};

dw_status dw_geometry_check_view(const dw_geometry *geometry, dw_view view, dw_error *error) {
    return view == DW_VIEW_COLOR ? dw_color_view_check(&geometry->description, error) : DW_OK;
}

/* Depth that is registered already has just the one view. */
static dw_view own_view(const dw_geometry *geometry, dw_view view) {
    return geometry->description.calibration.registered ? DW_VIEW_DEPTH : view;
}

/* ---- Tables ---- */

static bool is_metric(const dw_geometry *geometry) {
    return geometry->depth.pixel == DW_PIXEL_METRIC;
}

static size_t pixel_count(const dw_geometry *geometry) {
    return (size_t)geometry->depth.width * geometry->depth.height;
}

static void rescale(const dw_geometry *geometry, const uint16_t *depth, size_t count,
                    uint16_t *units) {
    float ratio = (float)(geometry->units_per_metre * dw_format_unit(&geometry->depth));
    geometry->kernels->rescale(depth, count, geometry->depth.hole, ratio, units);
}

static void fill_metric_units(dw_geometry *geometry) {
    for (unsigned value = 0; value < DW_DEPTH_VALUES; value++)
        geometry->units[value] = value;
    rescale(geometry, geometry->units, DW_DEPTH_VALUES, geometry->units);
}

static void fill_disparity_units(dw_geometry *geometry) {
    uint16_t *units = geometry->units;
    for (unsigned value = 0; value < DW_DISPARITY_HOLE; value++)
        units[value] = dw_kinect_millimetres(&geometry->description.calibration.kinect, value);
    units[geometry->depth.hole] = 0;
    geometry->kernels->rescale(units, DW_DISPARITY_HOLE, 0,
                               (float)geometry->units_per_metre / MILLIMETRES_PER_METRE, units);
}

static dw_status prepare_rays(dw_geometry *geometry, dw_view view, dw_error *error) {
    if (geometry->rays[view].table)
        return DW_OK;
    dw_lens lens = dw_view_lens(&geometry->description, view);
    if (!dw_intrinsics_are_plausible(&lens.intrinsics))
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "the source does not state its depth lens");
    return dw_rays_create(&geometry->rays[view], &lens, geometry->depth.width,
                          geometry->depth.height, error);
}

static dw_status prepare_registration(dw_geometry *geometry, dw_error *error) {
    if (geometry->kinect || geometry->registration)
        return DW_OK;
    DW_TRY(dw_color_view_check(&geometry->description, error));
    if (dw_registers_as_kinect(&geometry->description)) {
        if (!(geometry->kinect = dw_scratch_create(sizeof *geometry->kinect)))
            return dw_fail_memory(error);
        if (is_metric(geometry))
            fill_metric_units(geometry);
        dw_kinect_registration_init(geometry->kinect, &geometry->description.calibration.kinect,
                                    geometry->units, geometry->units_per_metre);
        return DW_OK;
    }
    DW_TRY(prepare_rays(geometry, DW_VIEW_DEPTH, error));
    dw_lens lens = dw_view_lens(&geometry->description, DW_VIEW_COLOR);
    dw_pose pose = dw_pose_from_depth(&geometry->description, DW_COLOR);
    return dw_registration_create(&geometry->rays[DW_VIEW_DEPTH], geometry->depth.height, &lens,
                                  &pose, &geometry->registration, error);
}

dw_status dw_geometry_prepare(dw_geometry *geometry, dw_view view, dw_error *error) {
    return own_view(geometry, view) == DW_VIEW_COLOR ? prepare_registration(geometry, error)
                                                     : DW_OK;
}

dw_status dw_geometry_create_in(const dw_description *description, uint32_t units_per_metre,
                                dw_geometry **geometry, dw_error *error) {
    *geometry = NULL;
    DW_TRY(dw_depth_camera_check(description, error));
    dw_geometry *made = dw_scratch_create(sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    made->kernels = DW_KERNELS(dw_geometry);
    made->lens_kernels = DW_KERNELS(dw_lens);
    made->description = *description;
    made->depth = description->streams[DW_DEPTH].format;
    made->units_per_metre = units_per_metre;
    made->looked_up = dw_scratch_create(dw_format_size(&made->depth));
    made->registered = dw_scratch_create(dw_format_size(&made->depth));
    if (!made->looked_up || !made->registered) {
        dw_geometry_destroy(made);
        return dw_fail_memory(error);
    }
    if (!is_metric(made))
        fill_disparity_units(made);
    *geometry = made;
    return DW_OK;
}

dw_status dw_geometry_create(const dw_description *description, dw_geometry **geometry,
                             dw_error *error) {
    return dw_geometry_create_in(description, MILLIMETRES_PER_METRE, geometry, error);
}

void dw_geometry_destroy(dw_geometry *geometry) {
    if (!geometry)
        return;
    dw_rays_destroy(&geometry->rays[DW_VIEW_DEPTH]);
    dw_rays_destroy(&geometry->rays[DW_VIEW_COLOR]);
    dw_scratch_destroy(geometry->kinect);
    dw_registration_destroy(geometry->registration);
    dw_scratch_destroy(geometry->looked_up);
    dw_scratch_destroy(geometry->registered);
    dw_scratch_destroy(geometry);
}

/* ---- Converting ---- */

/* Metric depth may be finer than a millimetre, so it is used as it is. */
static dw_distances distances_of(dw_geometry *geometry, const uint16_t *depth) {
    if (is_metric(geometry))
        return (dw_distances){depth, geometry->depth.hole, dw_format_unit(&geometry->depth)};
    geometry->kernels->look_up(depth, pixel_count(geometry), geometry->units, geometry->looked_up);
    return (dw_distances){geometry->looked_up, 0, 1.0 / geometry->units_per_metre};
}

/* `rays` may be NULL. */
static dw_depth_row row_of(const dw_geometry *geometry, const dw_distances *image,
                           const dw_rays *rays, uint32_t y) {
    dw_depth_row row = {image->values + (size_t)y * geometry->depth.width, geometry->depth.width,
                        image->hole, (float)image->metres_per_unit};
    if (rays)
        dw_rays_select_with_offset(rays, y, &row);
    return row;
}

static void register_depth(dw_geometry *geometry, const uint16_t *depth, double units_per_metre,
                           uint16_t *registered) {
    const dw_kinect_registration *kinect = geometry->kinect;
    if (kinect) {
        geometry->kernels->warp(depth, kinect->readings, kinect->places, registered);
        return;
    }
    dw_distances image = distances_of(geometry, depth);
    dw_registration_apply(geometry->registration, &image, units_per_metre, registered);
}

static dw_status read_view(dw_geometry *geometry, const uint16_t *depth, dw_view view,
                           dw_distances *image, dw_error *error) {
    if (own_view(geometry, view) == DW_VIEW_DEPTH) {
        *image = distances_of(geometry, depth);
        return DW_OK;
    }
    DW_TRY(prepare_registration(geometry, error));
    double unit = is_metric(geometry) && !geometry->kinect ? dw_format_unit(&geometry->depth)
                                                           : 1.0 / geometry->units_per_metre;
    register_depth(geometry, depth, 1 / unit, geometry->registered);
    *image = (dw_distances){geometry->registered, 0, unit};
    return DW_OK;
}

/* A program that does not look at the status must not take what was there for readings. */
static dw_status fail_with_holes(const dw_geometry *geometry, dw_status status, float *results,
                                 size_t floats_per_pixel) {
    for (size_t i = 0; i < floats_per_pixel * pixel_count(geometry); i++)
        results[i] = NAN;
    return status;
}

dw_status dw_geometry_millimetres(dw_geometry *geometry, const uint16_t *depth, dw_view view,
                                  uint16_t *millimetres) {
    dw_status status = DW_OK;
    if (own_view(geometry, view) == DW_VIEW_COLOR) {
        if ((status = prepare_registration(geometry, NULL)) == DW_OK)
            register_depth(geometry, depth, geometry->units_per_metre, millimetres);
        else
            memset(millimetres, 0, dw_format_size(&geometry->depth));
    } else if (is_metric(geometry)) {
        rescale(geometry, depth, pixel_count(geometry), millimetres);
    } else {
        geometry->kernels->look_up(depth, pixel_count(geometry), geometry->units, millimetres);
    }
    return status;
}

dw_status dw_geometry_metres(dw_geometry *geometry, const uint16_t *depth, dw_view view,
                             float *metres) {
    dw_distances image;
    dw_status status = read_view(geometry, depth, view, &image, NULL);
    if (status != DW_OK)
        return fail_with_holes(geometry, status, metres, 1);
    for (uint32_t y = 0; y < geometry->depth.height; y++) {
        dw_depth_row row = row_of(geometry, &image, NULL, y);
        geometry->lens_kernels->distances(&row, metres + (size_t)y * row.width);
    }
    return DW_OK;
}

static dw_status make_points(dw_geometry *geometry, const uint16_t *depth, dw_view view,
                             const dw_float_pose *motion, float *points, dw_error *error) {
    dw_distances image;
    DW_TRY(read_view(geometry, depth, view, &image, error));
    view = own_view(geometry, view);
    DW_TRY(prepare_rays(geometry, view, error));
    for (uint32_t y = 0; y < geometry->depth.height; y++) {
        dw_depth_row row = row_of(geometry, &image, &geometry->rays[view], y);
        geometry->lens_kernels->points(&row, motion, points + (size_t)3 * y * row.width);
    }
    return DW_OK;
}

dw_status dw_geometry_points(dw_geometry *geometry, const uint16_t *depth, dw_view view,
                             float *points) {
    dw_status status = make_points(geometry, depth, view, NULL, points, NULL);
    return status == DW_OK ? DW_OK : fail_with_holes(geometry, status, points, 3);
}

dw_status dw_geometry_world_points(dw_geometry *geometry, const uint16_t *depth, dw_view view,
                                   const dw_pose *pose, float *points, dw_error *error) {
    if (!pose->known)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "the frame has no pose, so its points have no place in the world");
    DW_TRY(dw_pose_check(pose, error));
    dw_pose on_device = dw_view_pose(&geometry->description, view);
    dw_pose in_world = dw_pose_compose(pose, &on_device);
    dw_float_pose motion = dw_float_pose_of(&in_world);
    return make_points(geometry, depth, view, &motion, points, error);
}

static dw_status project_as_kinect(dw_geometry *geometry, const uint16_t *depth, float *pixels,
                                   dw_error *error) {
    double scale[2];
    dw_color_view_scale(&geometry->description, scale);
    DW_TRY(prepare_registration(geometry, error));
    dw_kinect_project(geometry->kinect, depth, (float)scale[0], pixels);
    return DW_OK;
}

dw_status dw_geometry_project(dw_geometry *geometry, const uint16_t *depth, dw_stream stream,
                              float *pixels, dw_error *error) {
    if ((unsigned)stream >= DW_STREAM_COUNT)
        return dw_fail(error, DW_ERROR_USAGE, "there is no stream %d", (int)stream);
    if (stream == DW_COLOR && dw_registers_as_kinect(&geometry->description))
        return project_as_kinect(geometry, depth, pixels, error);
    DW_TRY(dw_target_camera_check(&geometry->description, stream, error));
    DW_TRY(prepare_rays(geometry, DW_VIEW_DEPTH, error));
    dw_lens lens = dw_lens_of(&geometry->description.calibration, stream);
    dw_optics optics = dw_optics_of(&lens);
    dw_pose pose = dw_pose_from_depth(&geometry->description, stream);
    dw_float_pose motion = dw_float_pose_of(&pose);
    dw_distances image = distances_of(geometry, depth);
    for (uint32_t y = 0; y < geometry->depth.height; y++) {
        dw_depth_row row = row_of(geometry, &image, &geometry->rays[DW_VIEW_DEPTH], y);
        geometry->lens_kernels->project(&row, &motion, &optics, pixels + (size_t)2 * y * row.width);
    }
    return DW_OK;
}
