#include "common/geometry/geometry.h"

#include <math.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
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
    uint16_t *registered;          /* on its way to metres or points */

    uint16_t units[DW_DEPTH_VALUES]; /* for each depth value */
    uint16_t row[DW_MAX_SIDE];
};

/* ---- What the description allows ---- */

static dw_status check_camera(const dw_description *description, dw_stream stream,
                              dw_error *error) {
    const char *word = dw_stream_word(stream);
    if (!dw_camera_pose(description, stream).known)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "the source does not say where its %s camera is, so depth cannot be "
                       "registered to it",
                       word);
    if (!dw_intrinsics_are_plausible(&description->calibration.intrinsics[stream]))
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "the source does not state its %s lens", word);
    return DW_OK;
}

static dw_status check_color_view(const dw_description *description, dw_error *error) {
    if (description->calibration.registered || dw_registers_as_kinect(description))
        return DW_OK;
    DW_TRY(check_camera(description, DW_COLOR, error));
    DW_TRY(check_camera(description, DW_DEPTH, error));
    const dw_format *color = &description->streams[DW_COLOR].format;
    if (!color->width || !color->height)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "registration needs the size of the colour images; read that stream too");
    return DW_OK;
}

bool dw_geometry_can_register(const dw_description *description) {
    return check_color_view(description, NULL) == DW_OK;
}

dw_status dw_geometry_check_view(const dw_geometry *geometry, dw_view view, dw_error *error) {
    return view == DW_VIEW_COLOR ? check_color_view(&geometry->description, error) : DW_OK;
}

static dw_status check(const dw_description *description, dw_error *error) {
    const dw_format *depth = &description->streams[DW_DEPTH].format;
    const dw_calibration *calibration = &description->calibration;
    if (!dw_pixel_is_depth(depth->pixel))
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "the source has no depth stream");
    DW_TRY(dw_format_check(depth, error));
    if (depth->pixel == DW_PIXEL_DISPARITY && !dw_kinect_is_plausible(&calibration->kinect))
        return dw_fail(error, DW_ERROR_DATA, "the source's Kinect calibration is not a camera's");
    if (dw_calibration_check(calibration, error) != DW_OK) {
        if (error)
            error->status = DW_ERROR_DATA;
        return DW_ERROR_DATA;
    }
    return DW_OK;
}

/* Depth that is registered already has just the one view. */
static dw_view own_view(const dw_geometry *geometry, dw_view view) {
    return geometry->description.calibration.registered ? DW_VIEW_DEPTH : view;
}

void dw_geometry_color_scale(const dw_geometry *geometry, double scale[2]) {
    const dw_format *depth = &geometry->depth;
    const dw_format *color = &geometry->description.streams[DW_COLOR].format;
    color = color->width && color->height ? color : depth;
    scale[0] = (double)color->width / depth->width;
    /* A Kinect's 1280x1024 and 640x488 pictures have extra rows at the bottom. */
    bool kinect = dw_format_has_kinect_size(depth) &&
                  dw_kinect_is_plausible(&geometry->description.calibration.kinect);
    scale[1] = kinect ? scale[0] : (double)color->height / depth->height;
}

dw_lens dw_geometry_lens(const dw_geometry *geometry, dw_view view) {
    const dw_calibration *calibration = &geometry->description.calibration;
    if (own_view(geometry, view) == DW_VIEW_DEPTH)
        return dw_lens_of(calibration, DW_DEPTH);
    dw_lens lens = dw_lens_of(calibration, DW_COLOR);
    if (!geometry->description.streams[DW_COLOR].format.width ||
        !dw_intrinsics_are_plausible(&lens.intrinsics))
        return (dw_lens){dw_kinect_calibration(&calibration->kinect, NULL).intrinsics[DW_COLOR]};
    double scale[2];
    dw_geometry_color_scale(geometry, scale);
    lens.intrinsics = dw_intrinsics_scale(&lens.intrinsics, 1 / scale[0], 1 / scale[1]);
    return lens;
}

dw_pose dw_geometry_pose(const dw_geometry *geometry, dw_view view) {
    return dw_camera_pose(&geometry->description, view == DW_VIEW_COLOR ? DW_COLOR : DW_DEPTH);
}

static dw_pose pose_from_depth(const dw_geometry *geometry, dw_stream stream) {
    dw_pose depth = dw_camera_pose(&geometry->description, DW_DEPTH);
    dw_pose other = dw_camera_pose(&geometry->description, stream);
    dw_pose from_device = dw_pose_invert(&other);
    return dw_pose_compose(&from_device, &depth);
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

static void fill_units(dw_geometry *geometry) {
    uint16_t *units = geometry->units;
    if (is_metric(geometry)) {
        for (unsigned value = 0; value < DW_DEPTH_VALUES; value++)
            units[value] = value;
        rescale(geometry, units, DW_DEPTH_VALUES, units);
        return;
    }
    for (unsigned value = 0; value < DW_DISPARITY_HOLE; value++)
        units[value] = dw_kinect_millimetres(&geometry->description.calibration.kinect, value);
    units[geometry->depth.hole] = 0;
    geometry->kernels->rescale(units, DW_DISPARITY_HOLE, 0,
                               (float)geometry->units_per_metre / MILLIMETRES_PER_METRE, units);
}

static dw_status prepare_rays(dw_geometry *geometry, dw_view view, dw_error *error) {
    if (geometry->rays[view].table)
        return DW_OK;
    dw_lens lens = dw_geometry_lens(geometry, view);
    if (!dw_intrinsics_are_plausible(&lens.intrinsics))
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "the source does not state its depth lens");
    return dw_rays_create(&geometry->rays[view], &lens, geometry->depth.width,
                          geometry->depth.height, error);
}

static dw_status prepare_registration(dw_geometry *geometry, dw_error *error) {
    if (geometry->kinect || geometry->registration)
        return DW_OK;
    DW_TRY(check_color_view(&geometry->description, error));
    if (dw_registers_as_kinect(&geometry->description)) {
        if (!(geometry->kinect = dw_scratch_create(sizeof *geometry->kinect)))
            return dw_fail_memory(error);
        dw_kinect_registration_init(geometry->kinect, &geometry->description.calibration.kinect,
                                    geometry->units, geometry->units_per_metre);
        return DW_OK;
    }
    DW_TRY(prepare_rays(geometry, DW_VIEW_DEPTH, error));
    dw_lens lens = dw_geometry_lens(geometry, DW_VIEW_COLOR);
    dw_pose pose = pose_from_depth(geometry, DW_COLOR);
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
    DW_TRY(check(description, error));
    dw_geometry *made = dw_scratch_create(sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    made->kernels = DW_KERNELS(dw_geometry);
    made->lens_kernels = DW_KERNELS(dw_lens);
    made->description = *description;
    made->depth = description->streams[DW_DEPTH].format;
    made->units_per_metre = units_per_metre;
    fill_units(made);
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
    dw_scratch_destroy(geometry->registered);
    dw_scratch_destroy(geometry);
}

/* ---- Converting ---- */

/* An image of distances, or of disparities that `units` turns into them. */
typedef struct readings {
    const uint16_t *values;
    dw_view view;
    bool disparities;
    uint16_t hole;
    double metres_per_unit;
} readings;

/* Metric depth may be finer than a millimetre, so it is used as it is. */
static readings own_readings(const dw_geometry *geometry, const uint16_t *depth) {
    if (is_metric(geometry))
        return (readings){depth, .hole = geometry->depth.hole,
                          .metres_per_unit = dw_format_unit(&geometry->depth)};
    return (readings){depth, .disparities = true,
                      .metres_per_unit = 1.0 / geometry->units_per_metre};
}

/* The row holds rays if they have been prepared. */
static dw_depth_row row_of(dw_geometry *geometry, const readings *image, uint32_t y) {
    dw_depth_row row = {image->values + (size_t)y * geometry->depth.width, geometry->depth.width,
                        image->hole, (float)image->metres_per_unit};
    if (image->disparities) {
        geometry->kernels->look_up(row.values, row.width, geometry->units, geometry->row);
        row.values = geometry->row;
    }
    if (geometry->rays[image->view].table)
        dw_rays_select(&geometry->rays[image->view], y, &row);
    return row;
}

static void register_depth(dw_geometry *geometry, const uint16_t *depth, double units_per_metre,
                           uint16_t *registered) {
    const dw_kinect_registration *kinect = geometry->kinect;
    if (kinect) {
        geometry->kernels->warp(depth, kinect->readings, kinect->places, registered);
        return;
    }
    readings image = own_readings(geometry, depth);
    image.metres_per_unit *= units_per_metre;
    for (uint32_t y = 0; y < geometry->depth.height; y++) {
        dw_depth_row row = row_of(geometry, &image, y);
        dw_registration_add(geometry->registration, y, &row, units_per_metre);
    }
    dw_registration_finish(geometry->registration, registered);
}

static dw_status read_view(dw_geometry *geometry, const uint16_t *depth, dw_view view,
                           readings *image, dw_error *error) {
    *image = own_readings(geometry, depth);
    if (own_view(geometry, view) == DW_VIEW_DEPTH)
        return DW_OK;
    DW_TRY(prepare_registration(geometry, error));
    if (!geometry->registered &&
        !(geometry->registered = dw_scratch_create(dw_format_size(&geometry->depth))))
        return dw_fail_memory(error);
    double unit = geometry->kinect ? 1.0 / geometry->units_per_metre : image->metres_per_unit;
    register_depth(geometry, depth, 1 / unit, geometry->registered);
    *image = (readings){geometry->registered, DW_VIEW_COLOR, .metres_per_unit = unit};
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
    readings image;
    dw_status status = read_view(geometry, depth, view, &image, NULL);
    if (status != DW_OK)
        return fail_with_holes(geometry, status, metres, 1);
    for (uint32_t y = 0; y < geometry->depth.height; y++) {
        dw_depth_row row = row_of(geometry, &image, y);
        geometry->lens_kernels->distances(&row, metres + (size_t)y * row.width);
    }
    return DW_OK;
}

static dw_status make_points(dw_geometry *geometry, const uint16_t *depth, dw_view view,
                             const dw_motion *motion, float *points, dw_error *error) {
    readings image;
    DW_TRY(read_view(geometry, depth, view, &image, error));
    DW_TRY(prepare_rays(geometry, image.view, error));
    for (uint32_t y = 0; y < geometry->depth.height; y++) {
        dw_depth_row row = row_of(geometry, &image, y);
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
    dw_pose on_device = dw_geometry_pose(geometry, view);
    dw_pose in_world = dw_pose_compose(pose, &on_device);
    dw_motion motion = dw_motion_of(&in_world, 1);
    return make_points(geometry, depth, view, &motion, points, error);
}

static dw_status project_as_kinect(dw_geometry *geometry, const uint16_t *depth, float *pixels,
                                   dw_error *error) {
    double scale[2];
    dw_geometry_color_scale(geometry, scale);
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
    DW_TRY(check_camera(&geometry->description, stream, error));
    DW_TRY(prepare_rays(geometry, DW_VIEW_DEPTH, error));
    dw_lens lens = dw_lens_of(&geometry->description.calibration, stream);
    dw_optics optics = dw_optics_of(&lens);
    dw_pose pose = pose_from_depth(geometry, stream);
    dw_motion motion = dw_motion_of(&pose, 1);
    readings image = own_readings(geometry, depth);
    for (uint32_t y = 0; y < geometry->depth.height; y++) {
        dw_depth_row row = row_of(geometry, &image, y);
        geometry->lens_kernels->project(&row, &motion, &optics, pixels + (size_t)2 * y * row.width);
    }
    return DW_OK;
}
