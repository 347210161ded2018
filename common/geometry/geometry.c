#include "common/geometry/geometry.h"

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/geometry/geometry_kernels.h"
#include "common/geometry/kinect.h"

#define DEPTH_VALUES 65536
#define MILLIMETRES_PER_METRE 1000

/* The tables of a Kinect whose depth has yet to be registered. */
typedef struct registration {
    uint32_t places[DW_KINECT_PIXELS];
    uint32_t readings[DEPTH_VALUES];
    uint16_t warped[DW_KINECT_PIXELS];
} registration;

struct dw_geometry {
    const dw_geometry_kernels *kernels;
    dw_format depth, color;
    dw_kinect_parameters kinect;
    uint32_t units_per_metre;
    dw_intrinsics cameras[2];   /* by dw_view */
    registration *registration; /* NULL when the two views are one */

    uint16_t units[DEPTH_VALUES];   /* for each depth value */
    float rays[2][3 * DW_MAX_SIDE]; /* by dw_view */
    uint16_t row[DW_MAX_SIDE];
};

dw_intrinsics dw_intrinsics_scale(const dw_intrinsics *camera, double across, double down) {
    /* Whole coordinates are the middles of pixels. */
    return (dw_intrinsics){camera->fx * across, camera->fy * down,
                           camera->cx * across + (across - 1) / 2,
                           camera->cy * down + (down - 1) / 2};
}

bool dw_geometry_can_register(const dw_description *description) {
    const dw_calibration *calibration = &description->calibration;
    return calibration->registered ||
           (dw_kinect_is_plausible(&calibration->kinect) &&
            dw_format_has_kinect_size(&description->streams[DW_DEPTH].format));
}

static bool has_two_views(const dw_description *description) {
    return !description->calibration.registered && dw_geometry_can_register(description);
}

dw_color_pose dw_geometry_color_pose(const dw_description *description) {
    if (!has_two_views(description))
        return (dw_color_pose){0};
    return dw_kinect_color_pose(&description->calibration.kinect);
}

/* ---- Setting up ---- */

static bool is_camera(const dw_intrinsics *camera) {
    const double most = 1e7; /* the comparisons also refuse NaN */
    return camera->fx > 1 / most && camera->fx < most && __builtin_fabs(camera->cx) < most &&
           __builtin_fabs(camera->fy) > 1 / most && __builtin_fabs(camera->fy) < most &&
           __builtin_fabs(camera->cy) < most;
}

static dw_status check(const dw_description *description, dw_error *error) {
    const dw_format *depth = &description->streams[DW_DEPTH].format;
    const dw_calibration *calibration = &description->calibration;
    if (!dw_pixel_is_depth(depth->pixel))
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "the source has no depth stream");
    DW_TRY(dw_format_check(depth, error));
    if (depth->pixel == DW_PIXEL_DISPARITY && !dw_kinect_is_plausible(&calibration->kinect))
        return dw_fail(error, DW_ERROR_DATA, "the source's Kinect calibration is not a camera's");
    if (!is_camera(&calibration->intrinsics[DW_DEPTH]))
        return dw_fail(error, DW_ERROR_DATA, "the source's intrinsics are not a camera's");
    return DW_OK;
}

static bool is_metric(const dw_geometry *geometry) {
    return geometry->depth.pixel == DW_PIXEL_METRIC;
}

static void rescale(const dw_geometry *geometry, const uint16_t *depth, size_t count,
                    uint16_t *units) {
    float ratio = (float)geometry->units_per_metre / (float)geometry->depth.units_per_metre;
    geometry->kernels->rescale(depth, count, geometry->depth.hole, ratio, units);
}

static void fill_units(dw_geometry *geometry) {
    uint16_t *units = geometry->units;
    if (is_metric(geometry)) {
        for (unsigned value = 0; value < DEPTH_VALUES; value++)
            units[value] = value;
        rescale(geometry, units, DEPTH_VALUES, units);
        return;
    }
    for (unsigned value = 0; value < DW_DISPARITY_HOLE; value++)
        units[value] = dw_kinect_millimetres(&geometry->kinect, value);
    units[geometry->depth.hole] = 0;
    geometry->kernels->rescale(units, DW_DISPARITY_HOLE, 0,
                               (float)geometry->units_per_metre / MILLIMETRES_PER_METRE, units);
}

static void fill_readings(dw_geometry *geometry) {
    for (unsigned value = 0; value < DEPTH_VALUES; value++) {
        unsigned millimetres =
            geometry->units[value] * MILLIMETRES_PER_METRE / geometry->units_per_metre;
        if (millimetres == 0 || millimetres >= DW_KINECT_MAX_MILLIMETRES)
            continue;
        int32_t shift = dw_kinect_shift(&geometry->kinect, millimetres);
        if (shift > INT16_MIN && shift <= INT16_MAX)
            geometry->registration->readings[value] =
                (uint32_t)shift << DW_READING_VALUE_BITS | geometry->units[value];
    }
}

static void fill_places(dw_geometry *geometry) {
    uint32_t *place = geometry->registration->places;
    for (unsigned y = 0; y < DW_KINECT_HEIGHT; y++) {
        int32_t row[DW_KINECT_WIDTH][2];
        dw_kinect_warp_row(&geometry->kinect, y, row);
        for (unsigned x = 0; x < DW_KINECT_WIDTH; x++) {
            uint32_t down = (uint32_t)row[x][1] - geometry->kinect.start_lines;
            *place++ = down < DW_KINECT_HEIGHT ? down << DW_PLACE_COLUMN_BITS | row[x][0]
                                               : DW_KINECT_OUTSIDE;
        }
    }
}

static void set_camera(dw_geometry *geometry, dw_view view, dw_intrinsics camera) {
    geometry->cameras[view] = camera;
    for (unsigned x = 0; x < geometry->depth.width; x++) {
        geometry->rays[view][3 * x] = (float)((x - camera.cx) / camera.fx);
        geometry->rays[view][3 * x + 2] = 1;
    }
}

static dw_status set_registration(dw_geometry *geometry, dw_error *error) {
    geometry->registration = dw_scratch_create(sizeof *geometry->registration);
    if (!geometry->registration)
        return dw_fail_memory(error);
    fill_readings(geometry);
    fill_places(geometry);
    return DW_OK;
}

/* The colour camera at the depth image's size. */
static dw_intrinsics color_view(const dw_geometry *geometry, const dw_calibration *calibration) {
    const dw_intrinsics *stated = &calibration->intrinsics[DW_COLOR];
    if (!geometry->registration)
        return calibration->intrinsics[DW_DEPTH];
    if (!geometry->color.width || !is_camera(stated))
        return dw_kinect_calibration(&geometry->kinect, NULL).intrinsics[DW_COLOR];
    double scale[2];
    dw_geometry_color_scale(geometry, scale);
    return dw_intrinsics_scale(stated, 1 / scale[0], 1 / scale[1]);
}

dw_status dw_geometry_create_in(const dw_description *description, uint32_t units_per_metre,
                                dw_geometry **geometry, dw_error *error) {
    *geometry = NULL;
    DW_TRY(check(description, error));
    dw_geometry *made = dw_scratch_create(sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    const dw_calibration *calibration = &description->calibration;
    made->kernels = DW_KERNELS(dw_geometry);
    made->depth = description->streams[DW_DEPTH].format;
    made->color = description->streams[DW_COLOR].format;
    made->kinect = calibration->kinect;
    made->units_per_metre = units_per_metre;
    fill_units(made);

    if (has_two_views(description) && set_registration(made, error) != DW_OK) {
        dw_geometry_destroy(made);
        return DW_ERROR_MEMORY;
    }
    set_camera(made, DW_VIEW_DEPTH, calibration->intrinsics[DW_DEPTH]);
    set_camera(made, DW_VIEW_COLOR, color_view(made, calibration));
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
    dw_scratch_destroy(geometry->registration);
    dw_scratch_destroy(geometry);
}

/* ---- Converting ---- */

static bool needs_warp(const dw_geometry *geometry, dw_view view) {
    return view == DW_VIEW_COLOR && geometry->registration;
}

void dw_geometry_millimetres(dw_geometry *geometry, const uint16_t *depth, dw_view view,
                             uint16_t *millimetres) {
    const registration *tables = geometry->registration;
    size_t count = (size_t)geometry->depth.width * geometry->depth.height;
    if (needs_warp(geometry, view))
        geometry->kernels->warp(depth, tables->readings, tables->places, millimetres);
    else if (is_metric(geometry))
        rescale(geometry, depth, count, millimetres);
    else
        geometry->kernels->look_up(depth, count, geometry->units, millimetres);
}

void dw_geometry_points(dw_geometry *geometry, const uint16_t *depth, dw_view view, float *points) {
    bool warped = needs_warp(geometry, view);
    if (warped) {
        dw_geometry_millimetres(geometry, depth, view, geometry->registration->warped);
        depth = geometry->registration->warped;
    }
    /* Metric depth may be finer than a millimetre, so it is used as it is. */
    bool as_is = !warped && is_metric(geometry);
    uint16_t hole = as_is ? geometry->depth.hole : 0;
    float unit = 1.0F / (as_is ? geometry->depth.units_per_metre : geometry->units_per_metre);
    view = warped ? DW_VIEW_COLOR : DW_VIEW_DEPTH;

    const dw_intrinsics *camera = &geometry->cameras[view];
    size_t width = geometry->depth.width;
    for (unsigned y = 0; y < geometry->depth.height; y++, depth += width, points += 3 * width) {
        if (!warped && !as_is)
            geometry->kernels->look_up(depth, width, geometry->units, geometry->row);
        geometry->kernels->project_row(warped || as_is ? depth : geometry->row, width, hole, unit,
                                       geometry->rays[view], (float)((y - camera->cy) / camera->fy),
                                       points);
    }
}

/* ---- Describing ---- */

dw_intrinsics dw_geometry_intrinsics(const dw_geometry *geometry, dw_view view) {
    return geometry->cameras[view];
}

void dw_geometry_color_scale(const dw_geometry *geometry, double scale[2]) {
    const dw_format *depth = &geometry->depth;
    const dw_format *color =
        geometry->color.width && geometry->color.height ? &geometry->color : depth;
    scale[0] = (double)color->width / depth->width;
    /* A Kinect's 1280x1024 and 640x488 pictures have extra rows at the bottom. */
    bool kinect = dw_format_has_kinect_size(depth) && dw_kinect_is_plausible(&geometry->kinect);
    scale[1] = kinect ? scale[0] : (double)color->height / depth->height;
}
