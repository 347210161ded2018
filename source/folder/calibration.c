/* The units and calibration of a folder's images. */
#include <math.h>
#include <string.h>

#include "common/base/error.h"
#include "common/geometry/geometry.h"
#include "common/geometry/kinect.h"
#include "io/camera_file.h"
#include "source/folder/layout.h"

#define TUM_UNITS_PER_METRE 5000

/* What the TUM benchmark advises for depth that is registered to a Kinect's colour. */
static const dw_intrinsics REGISTERED_KINECT = {525, 525, 319.5, 239.5};

static dw_status parse_device(char *text, void *kinect, dw_error *error) {
    return dw_device_parse(text, kinect, error);
}

static dw_status parse_camera(char *text, void *description, dw_error *error) {
    return dw_camera_parse(text, description, error);
}

static dw_status describe_dump(const dw_folder_reader *reader, dw_description *description,
                               dw_error *error) {
    dw_kinect_parameters kinect = {0};
    const dw_format *color = &description->streams[DW_COLOR].format;
    DW_TRY(dw_folder_parse(reader, DW_DEVICE_FILE, parse_device, &kinect, error));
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

/* Registered images have one view, so the other of depth and colour gets this one's lens. */
static void share_lens(dw_description *description, dw_stream from, dw_stream to) {
    const dw_format *own = &description->streams[from].format;
    dw_calibration *calibration = &description->calibration;
    if (!calibration->registered || !own->pixel)
        return;
    calibration->intrinsics[to] = fit(&calibration->intrinsics[from], own->width, own->height,
                                      &description->streams[to].format);
    calibration->distortions[to] = calibration->distortions[from];
    calibration->origins[to] = calibration->origins[from];
}

/* Images of different shapes cannot show the same view. */
static bool may_be_registered(const dw_format *depth, const dw_format *color) {
    double stretch = (double)depth->width * color->height / ((double)depth->height * color->width);
    return !depth->pixel || !color->width || fabs(stretch - 1) < 0.01;
}

static void describe_metric(dw_folder_layout layout, const dw_format *color,
                            dw_description *description) {
    dw_format *depth = &description->streams[DW_DEPTH].format;
    dw_calibration *calibration = &description->calibration;
    bool tum = layout == DW_LAYOUT_TUM;
    bool registered = (tum || color->pixel) && may_be_registered(depth, color);
    dw_intrinsics lens =
        registered ? REGISTERED_KINECT : dw_kinect_calibration(NULL, NULL).intrinsics[DW_DEPTH];
    *calibration = (dw_calibration){.scale_origin = DW_CALIBRATION_CONVENTION,
                                    .pose_origin = DW_CALIBRATION_CONVENTION,
                                    .registered = registered};
    for (dw_stream stream = DW_DEPTH; stream <= DW_COLOR; stream++) {
        calibration->intrinsics[stream] =
            fit(&lens, DW_KINECT_WIDTH, DW_KINECT_HEIGHT, &description->streams[stream].format);
        if (tum && dw_format_has_kinect_size(depth))
            calibration->origins[stream] = DW_CALIBRATION_CONVENTION;
    }
    if (tum && depth->pixel)
        depth->units_per_metre = TUM_UNITS_PER_METRE;
}

/* Of a registered pair, one camera's lens is enough. */
static void fill_in_lenses(dw_description *given, const dw_intrinsics *usual) {
    dw_intrinsics *lenses = given->calibration.intrinsics;
    if (lenses[DW_DEPTH].fx == 0 && lenses[DW_COLOR].fx > 0)
        share_lens(given, DW_COLOR, DW_DEPTH);
    if (lenses[DW_COLOR].fx == 0 && lenses[DW_DEPTH].fx > 0)
        share_lens(given, DW_DEPTH, DW_COLOR);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (lenses[stream].fx == 0)
            lenses[stream] = usual[stream];
}

/* camera.json says what the values mean, but the images must be those that it speaks of. */
static dw_status read_camera_file(const dw_folder_reader *reader, dw_description *description,
                                  dw_error *error) {
    dw_description given = *description;
    memset(given.calibration.intrinsics, 0, sizeof given.calibration.intrinsics);
    DW_TRY(dw_folder_parse(reader, DW_CAMERA_FILE, parse_camera, &given, error));
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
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
            said->metres_per_unit = said->units_per_metre = 0;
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
        depth->metres_per_unit = 0;
        calibration->scale_origin = DW_CALIBRATION_OPTIONS;
    }
    if (!(options->intrinsics.fx > 0))
        return;
    dw_stream first = dw_first_stream(dw_description_streams(description));
    calibration->origin = calibration->origins[first] = DW_CALIBRATION_OPTIONS;
    calibration->intrinsics[first] = options->intrinsics;
    share_lens(description, DW_DEPTH, DW_COLOR);
}

dw_status dw_layout_describe(const dw_directory *folder, const dw_source_options *options,
                             dw_folder_layout layout, const dw_format *color,
                             dw_description *description, dw_error *error) {
    static const char *const NAMES[] = {"image folder", "TUM folder", "fakenect dump"};
    dw_folder_reader reader = {folder, options};
    DW_TRY(check_intrinsics(&options->intrinsics, error));
    snprintf(description->name, sizeof description->name, "%s", NAMES[layout]);
    if (layout == DW_LAYOUT_DUMP)
        DW_TRY(describe_dump(&reader, description, error));
    else
        describe_metric(layout, color, description);
    DW_TRY(read_camera_file(&reader, description, error));
    apply_options(options, description);

    dw_format *depth = &description->streams[DW_DEPTH].format;
    return depth->pixel ? dw_format_check(depth, error) : DW_OK;
}
