#include "source/overrides.h"

#include "common/base/error.h"
#include "common/filter/bound.h"
#include "common/geometry/calibration.h"
#include "io/lens.h"

static bool overrides_lens(const dw_source_options *options) {
    const dw_intrinsics *lens = &options->intrinsics;
    return lens->fx != 0 || lens->fy != 0 || lens->cx != 0 || lens->cy != 0;
}

static dw_status set_unit(const dw_source_options *options, dw_format *format, dw_error *error) {
    double metres = options->metres_per_unit;
    return dw_format_set_unit(format, metres != 0 ? metres : 1.0 / options->units_per_metre, error);
}

dw_status dw_overrides_check(const dw_source_options *options, const dw_description *description,
                             dw_error *error) {
    if (overrides_lens(options) && !dw_intrinsics_are_plausible(&options->intrinsics))
        return dw_fail(error, DW_ERROR_USAGE,
                       "the intrinsics are fx, fy, cx and cy in pixels, with fx and fy above 0");
    if (!dw_overrides_unit(options))
        return DW_OK;
    if (description->streams[DW_DEPTH].format.pixel == DW_PIXEL_DISPARITY)
        return dw_fail(
            error, DW_ERROR_USAGE,
            "this depth is a Kinect's raw values, which have no unit; drop --depth-scale");
    return set_unit(options, &(dw_format){0}, error);
}

static void replace_unit(const dw_source_options *options, dw_description *description) {
    dw_stream_info *depth = &description->streams[DW_DEPTH];
    dw_format rescaled = depth->format;
    if (rescaled.pixel != DW_PIXEL_METRIC || set_unit(options, &rescaled, NULL) != DW_OK)
        return;
    description->calibration.scale_origin = DW_CALIBRATION_OPTIONS;
    if (dw_format_equal(&rescaled, &depth->format))
        return;
    dw_error_bound bound = dw_bound_of(depth);
    bound.mm *= dw_format_unit(&rescaled) / dw_format_unit(&depth->format);
    depth->format = rescaled;
    /* Steps were measured at the old distances, and say nothing at the new. */
    if (bound.steps > 0)
        *depth = (dw_stream_info){rescaled, depth->pipeline, DW_LOSSY};
    else if (!dw_bound_is_zero(bound))
        dw_bound_set(depth, bound);
}

/* Registered depth and colour are seen through one lens. */
static void replace_lens(const dw_intrinsics *lens, dw_description *description) {
    dw_calibration *calibration = &description->calibration;
    dw_stream first = dw_first_stream(dw_description_streams(description));
    const dw_format *own = &description->streams[first].format;
    const dw_format *color = &description->streams[DW_COLOR].format;
    calibration->intrinsics[first] = *lens;
    calibration->origins[first] = DW_CALIBRATION_OPTIONS;
    if (first != DW_DEPTH || !color->pixel || !calibration->registered)
        return;
    calibration->intrinsics[DW_COLOR] = dw_intrinsics_fit(lens, own, color);
    calibration->origins[DW_COLOR] = DW_CALIBRATION_OPTIONS;
}

void dw_overrides_apply(const dw_source_options *options, dw_description *description) {
    if (dw_overrides_unit(options))
        replace_unit(options, description);
    if (overrides_lens(options) && dw_description_streams(description))
        replace_lens(&options->intrinsics, description);
}
