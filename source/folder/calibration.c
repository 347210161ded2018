#include "source/folder/calibration.h"

#include <math.h>
#include <string.h>

#include "common/base/error.h"
#include "common/geometry/kinect.h"
#include "io/camera_file.h"
#include "io/device_file.h"
#include "io/lens.h"
#include "source/folder/stated_lens.h"

#define TUM_UNITS_PER_METRE 5000

/* What the TUM benchmark advises for depth that is registered to a Kinect's colour. */
static const dw_intrinsics REGISTERED_KINECT = {525, 525, 319.5, 239.5};
/* What 7-Scenes advises for its depth. */
static const dw_intrinsics SEVEN_SCENES_KINECT = {585, 585, 320, 240};
static const dw_intrinsics ICL_RENDERER = {481.2, 480, 319.5, 239.5};

static dw_status parse_device(char *text, void *kinect, dw_error *error) {
    return dw_device_parse(text, kinect, error);
}

static dw_status parse_camera(char *text, void *description, dw_error *error) {
    /* An empty one is what a full disk left of ours. */
    return !*text || dw_camera_text_is_ours(text) ? dw_camera_parse(text, description, error)
                                                  : DW_OK;
}

static dw_status describe_dump(const dw_folder_reader *reader, dw_description *description,
                               dw_error *error) {
    dw_kinect_parameters kinect = {0};
    const dw_format *color = &description->streams[DW_COLOR].format;
    DW_TRY(dw_folder_parse(reader, DW_DEVICE_FILE, parse_device, &kinect, error));
    description->calibration = dw_kinect_calibration(&kinect, color->pixel ? color : NULL);
    return DW_OK;
}

/* Registered images have one view, so the other of depth and colour gets this one's lens. */
static void share_lens(dw_description *description, dw_stream from, dw_stream to) {
    const dw_format *own = &description->streams[from].format;
    dw_calibration *calibration = &description->calibration;
    if (!calibration->registered || !own->pixel)
        return;
    calibration->intrinsics[to] =
        dw_intrinsics_fit(&calibration->intrinsics[from], own, &description->streams[to].format);
    calibration->distortions[to] = calibration->distortions[from];
    calibration->origins[to] = calibration->origins[from];
}

/* Whether one image is the other, resized. 3RScan's depth is 224x172, beside colour of 960x540. */
static bool see_alike(const dw_lens lenses[2], const dw_format formats[2]) {
    dw_intrinsics depth = dw_intrinsics_scale(
        &lenses[DW_DEPTH].intrinsics, (double)formats[DW_COLOR].width / formats[DW_DEPTH].width,
        (double)formats[DW_COLOR].height / formats[DW_DEPTH].height);
    const dw_intrinsics *color = &lenses[DW_COLOR].intrinsics;
    double zoom = fmax(fabs(depth.fx - color->fx), fabs(depth.fy - color->fy));
    double shift = fmax(fabs(depth.cx - color->cx), fabs(depth.cy - color->cy));
    return fmax(zoom, shift) <= 0.005 * formats[DW_COLOR].width + 1;
}

/* 848x480 beside 1280x720 is a RealSense's two cameras, so only a layout excuses any difference. */
static bool is_registered(bool by_layout, const dw_format formats[2], const dw_lens stated[2]) {
    if (!formats[DW_DEPTH].width || !formats[DW_COLOR].width)
        return by_layout || formats[DW_COLOR].pixel;
    bool same_shape =
        dw_same_shape(&formats[DW_DEPTH], &formats[DW_COLOR], by_layout ? DW_SHAPE_TOLERANCE : 0);
    if (stated[DW_DEPTH].intrinsics.fx > 0 && stated[DW_COLOR].intrinsics.fx > 0)
        return see_alike(stated, formats) && (by_layout || same_shape);
    return same_shape;
}

/* 7-Scenes, as it is or in 3DMatch's copy. Sets that only borrow its names state other lenses. */
static bool is_raw_kinect(unsigned traits, const dw_format *depth, const dw_intrinsics *stated) {
    return traits & DW_TRAIT_RAW_KINECT && !(traits & DW_TRAIT_REGISTERED) &&
           dw_format_has_kinect_size(depth) &&
           (stated->fx == 0 || stated->fx == SEVEN_SCENES_KINECT.fx);
}

static void assume_raw_kinect(dw_calibration *calibration) {
    calibration->registered = false;
    calibration->intrinsics[DW_DEPTH] = SEVEN_SCENES_KINECT;
    calibration->origins[DW_DEPTH] = DW_CALIBRATION_CONVENTION;
    calibration->poses[DW_COLOR] = dw_kinect_color_pose(&dw_kinect_nominal);
    calibration->pose_origin = DW_CALIBRATION_NOMINAL;
}

static void assume_lenses(bool tum, unsigned traits, dw_description *description) {
    dw_calibration *calibration = &description->calibration;
    dw_intrinsics lens = dw_kinect_calibration(NULL, NULL).intrinsics[DW_DEPTH];
    if (calibration->registered)
        lens = traits & DW_TRAIT_ICL_LENS ? ICL_RENDERER : REGISTERED_KINECT;
    for (dw_stream stream = DW_DEPTH; stream <= DW_COLOR; stream++) {
        calibration->intrinsics[stream] = dw_intrinsics_fit(
            &lens, &(dw_format){.width = DW_KINECT_WIDTH, .height = DW_KINECT_HEIGHT},
            &description->streams[stream].format);
        if (tum && dw_format_has_kinect_size(&description->streams[DW_DEPTH].format))
            calibration->origins[stream] = DW_CALIBRATION_CONVENTION;
    }
}

static void use_stated_lenses(const dw_lens stated[2], const dw_format formats[2],
                              dw_calibration *calibration) {
    for (dw_stream stream = DW_DEPTH; stream <= DW_COLOR; stream++) {
        bool has_own = stated[stream].intrinsics.fx > 0;
        dw_stream from = has_own ? stream : stream == DW_DEPTH ? DW_COLOR : DW_DEPTH;
        if (!has_own && !(calibration->registered && stated[from].intrinsics.fx > 0))
            continue;
        calibration->intrinsics[stream] =
            dw_intrinsics_fit(&stated[from].intrinsics, &formats[from], &formats[stream]);
        calibration->distortions[stream] = stated[from].distortion;
        calibration->origins[stream] = DW_CALIBRATION_FILE;
    }
}

static void describe_metric(const dw_folder_reader *reader, dw_folder_layout layout,
                            const dw_metadata *metadata, const dw_format *color,
                            dw_description *description) {
    dw_format *depth = &description->streams[DW_DEPTH].format, formats[] = {*depth, *color};
    dw_calibration *calibration = &description->calibration;
    bool tum = layout == DW_LAYOUT_TUM || metadata->traits & DW_TRAIT_ICL_LENS;
    dw_lens stated[2] = {0};
    dw_stated_lenses_fit(metadata, formats, reader->options, stated);
    *calibration = (dw_calibration){
        .scale_origin = DW_CALIBRATION_CONVENTION,
        .pose_origin = DW_CALIBRATION_CONVENTION,
        .registered = is_registered(tum || metadata->traits & DW_TRAIT_REGISTERED, formats, stated),
    };
    assume_lenses(tum, metadata->traits, description);
    if (is_raw_kinect(metadata->traits, depth, &stated[DW_DEPTH].intrinsics))
        assume_raw_kinect(calibration);
    use_stated_lenses(stated, formats, calibration);
    if (tum && depth->pixel)
        depth->units_per_metre = TUM_UNITS_PER_METRE;
    if (depth->pixel && metadata->unit && dw_format_set_unit(depth, metadata->unit, NULL) == DW_OK)
        calibration->scale_origin = DW_CALIBRATION_FILE;
}

/* Confidence is of depth's own pixels. */
static void describe_confidence(dw_description *description) {
    const dw_format *depth = &description->streams[DW_DEPTH].format;
    const dw_format *confidence = &description->streams[DW_CONFIDENCE].format;
    dw_calibration *calibration = &description->calibration;
    if (!depth->pixel || !confidence->pixel || calibration->intrinsics[DW_CONFIDENCE].fx > 0)
        return;
    calibration->intrinsics[DW_CONFIDENCE] =
        dw_intrinsics_fit(&calibration->intrinsics[DW_DEPTH], depth, confidence);
    calibration->distortions[DW_CONFIDENCE] = calibration->distortions[DW_DEPTH];
    calibration->origins[DW_CONFIDENCE] = calibration->origins[DW_DEPTH];
    calibration->poses[DW_CONFIDENCE] =
        calibration->poses[DW_DEPTH].known ? calibration->poses[DW_DEPTH] : DW_POSE_IDENTITY;
}

/* The first frame's lens was scaled to each stream's images, and the others go the same way. */
void dw_folder_follow_lens(const dw_metadata *metadata, size_t frame, const dw_calibration *opened,
                           dw_calibration *calibration) {
    const dw_intrinsics *first = metadata->intrinsics, *own = &metadata->intrinsics[frame];
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_intrinsics *fitted = &opened->intrinsics[stream];
        double across = fitted->fx / first->fx, down = fitted->fy / first->fy;
        if (opened->origins[stream] == DW_CALIBRATION_FILE)
            calibration->intrinsics[stream] = (dw_intrinsics){
                own->fx * across, own->fy * down, fitted->cx + (own->cx - first->cx) * across,
                fitted->cy + (own->cy - first->cy) * down};
    }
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

dw_status dw_folder_calibrate(const dw_folder_reader *reader, dw_folder_layout layout,
                              const dw_metadata *metadata, const dw_format *color,
                              dw_description *description, dw_error *error) {
    static const char *const NAMES[] = {"image folder", "TUM folder", "fakenect dump"};
    if (metadata->layout)
        snprintf(description->name, sizeof description->name, "%s folder", metadata->layout);
    else
        snprintf(description->name, sizeof description->name, "%s", NAMES[layout]);
    if (layout == DW_LAYOUT_DUMP)
        DW_TRY(describe_dump(reader, description, error));
    else
        describe_metric(reader, layout, metadata, color, description);
    DW_TRY(read_camera_file(reader, description, error));
    describe_confidence(description);

    dw_format *depth = &description->streams[DW_DEPTH].format;
    return depth->pixel ? dw_format_check(depth, error) : DW_OK;
}
