#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/filter/bound.h"
#include "common/geometry/calibration.h"
#include "io/camera_file.h"
#include "source/source.h"
#include "tools/cli/console.h"
#include "tools/cli/rig.h"
#include "tools/cli/source_options.h"

static bool as_json;

static void print_length(const dw_description *description, bool counted) {
    double seconds = (double)description->duration_ns / DW_NS_PER_SECOND;
    printf("frames       ");
    if (description->frame_count || counted)
        printf("%" PRIu64 " in %.3f s", description->frame_count, seconds);
    else if (description->duration_ns)
        printf("%.3f s", seconds);
    else
        printf("%s", description->seekable ? "endless" : "live");
    if (description->frame_rate > 0)
        printf(", at %.4g fps%s", description->frame_rate,
               description->rate_assumed ? " (assumed)" : "");
    printf("\n");
}

static void print_format(const dw_format *format) {
    static const char *const PIXELS[] = {
        [DW_PIXEL_DISPARITY] = "raw 11-bit disparity",
        [DW_PIXEL_METRIC] = "16-bit distance",
        [DW_PIXEL_RGB] = "RGB",
        [DW_PIXEL_BAYER] = "Bayer mosaic",
        [DW_PIXEL_GRAY] = "8-bit grey",
        [DW_PIXEL_YUYV] = "YUYV",
    };
    printf("%ux%u %s", format->width, format->height, PIXELS[format->pixel]);
    if (dw_pixel_is_depth(format->pixel))
        printf(", holes are %u", format->hole);
    putchar('\n');
}

static void print_fidelity(const dw_stream_info *info) {
    if (info->max_error == DW_EXACT || info->max_error == DW_LOSSY)
        printf("  samples    %s", info->max_error == DW_EXACT ? "exact" : "lossy");
    else
        printf("  samples    within %s", dw_bound_to_text(info).text);
    if (info->pipeline.codec[0])
        printf(" (filter %s, codec %s)", info->pipeline.filter, info->pipeline.codec);
    putchar('\n');
}

static void print_lens(const dw_calibration *calibration, dw_stream stream) {
    const dw_intrinsics *lens = &calibration->intrinsics[stream];
    const dw_distortion *distortion = &calibration->distortions[stream];
    if (lens->fx == 0)
        puts("  camera     not known");
    else
        printf("  camera     fx %.2f, fy %.2f, cx %.2f, cy %.2f (%s)\n", lens->fx, lens->fy,
               lens->cx, lens->cy, dw_origin_text(calibration->origins[stream]));
    if (!dw_distorts(distortion))
        return;
    printf("  distortion %s:", dw_distortion_name(distortion->model));
    for (unsigned i = 0; i < dw_distortion_coefficient_count(distortion->model); i++)
        printf(" %.6g", distortion->coefficients[i]);
    putchar('\n');
}

static double degrees_of(const dw_pose *pose) {
    double quaternion[4];
    dw_pose_quaternion(pose, quaternion);
    return 360 / M_PI * acos(fmin(quaternion[3], 1));
}

static void print_place(const dw_description *description, dw_stream stream) {
    const dw_calibration *calibration = &description->calibration;
    const char *origin = dw_origin_text(calibration->pose_origin);
    if (stream == DW_DEPTH && calibration->registered)
        printf("  view       registered to colour (%s)\n", origin);
    else if (stream == DW_DEPTH)
        puts("  view       the depth camera's own");
    bool implied = stream == DW_DEPTH || (stream == DW_COLOR && calibration->registered);
    if (implied && !calibration->poses[stream].known)
        return;
    dw_pose pose = dw_camera_pose(description, stream);
    const double *at = pose.translation;
    if (pose.known)
        printf("  pose       at %.1f, %.1f, %.1f mm, turned by %.2f degrees (%s)\n", 1000 * at[0],
               1000 * at[1], 1000 * at[2], degrees_of(&pose), origin);
    else
        puts("  pose       not known");
}

static void print_stream(const dw_description *description, dw_stream stream) {
    const dw_stream_info *info = &description->streams[stream];
    const dw_calibration *calibration = &description->calibration;
    printf("%-13s", dw_stream_word(stream));
    if (info->format.pixel == DW_PIXEL_NONE) {
        puts("none");
        return;
    }
    print_format(&info->format);
    print_fidelity(info);
    if (info->format.pixel == DW_PIXEL_METRIC)
        printf("  scale      %.9g units a metre (%s)\n", 1 / dw_format_unit(&info->format),
               dw_origin_text(calibration->scale_origin));
    print_lens(calibration, stream);
    print_place(description, stream);
    if (*calibration->frame_ids[stream])
        printf("  frame id   %s\n", calibration->frame_ids[stream]);
}

static void print_text(const dw_description *description, bool counted) {
    printf("source       %s\n", description->name);
    print_length(description, counted);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (stream <= DW_COLOR || description->streams[stream].format.pixel != DW_PIXEL_NONE)
            print_stream(description, stream);
}

/* The content of camera.json, and what only a source has. */
static json_t *to_json(const dw_description *description, bool live) {
    json_t *object = dw_camera_to_json(description);
    bool finite = description->frame_count > 0;
    json_object_update_new(
        object,
        json_pack(
            "{sososbsbsb}", "frames",
            finite ? json_integer((json_int_t)description->frame_count) : json_null(), "seconds",
            finite ? json_real((double)description->duration_ns / DW_NS_PER_SECOND) : json_null(),
            "live", live, "seekable", description->seekable, "motor", description->has_motor));
    for (int stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_pipeline *pipeline = &description->streams[stream].pipeline;
        if (pipeline->codec[0])
            json_object_update_new(
                json_object_get(object, dw_stream_name(stream)),
                json_pack("{ssss}", "filter", pipeline->filter, "codec", pipeline->codec));
    }
    return object;
}

typedef struct date {
    char text[40];
} date;

static date date_of(int64_t time_ns, char separator) {
    date made = {""};
    struct tm fields;
    if (gmtime_r(&(time_t){time_ns / DW_NS_PER_SECOND}, &fields) &&
        strftime(made.text, sizeof made.text, "%F %T", &fields))
        *strchr(made.text, ' ') = separator;
    return made;
}

static json_t *date_to_json(int64_t time_ns) {
    if (!time_ns)
        return json_null();
    return json_sprintf("%s.%03dZ", date_of(time_ns, 'T').text,
                        (int)(time_ns / DW_NS_PER_MS % 1000));
}

static void print_dates(const dw_survey *survey) {
    if (survey->first_time_ns)
        printf("date         %s to %s UTC\n", date_of(survey->first_time_ns, ' ').text,
               date_of(survey->last_time_ns, ' ').text);
    if (survey->part_count)
        printf("files        %zu\n", survey->part_count);
}

/* A stored source whose driver does not count its poses is judged by its first frame. */
static bool has_poses(dw_source *source, const dw_survey *survey) {
    dw_frame frame;
    if (survey->counts_poses || dw_source_is_live(source) || !survey->description.seekable)
        return survey->posed;
    dw_source_want_packets(source, DW_ALL_STREAMS);
    bool known = dw_source_read(source, &frame, DW_FOREVER, NULL) == DW_OK && frame.pose.known;
    dw_frame_release(&frame);
    return known;
}

static void print_poses(dw_source *source, const dw_survey *survey) {
    const char *assumed = survey->description.calibration.poses_assumed ? " (axes assumed)" : "";
    if (survey->posed)
        printf("poses        for %" PRIu64 " of the frames%s\n", survey->posed, assumed);
    else if (survey->counts_poses)
        puts("poses        none");
    else if (survey->description.seekable)
        printf("poses        the first frame has %s%s\n",
               has_poses(source, survey) ? "one" : "none", assumed);
}

static json_t *survey_to_json(dw_source *source) {
    dw_survey survey;
    dw_source_survey(source, &survey);
    json_t *object = to_json(&survey.description, dw_source_is_live(source));
    json_object_set_new(object, DW_CAMERA_MISSING_FRAMES, json_integer((json_int_t)survey.missing));
    json_object_set_new(object, "poses", json_boolean(has_poses(source, &survey)));
    json_object_set_new(object, "first_date", date_to_json(survey.first_time_ns));
    json_object_set_new(object, "last_date", date_to_json(survey.last_time_ns));
    return object;
}

static void print_survey(dw_source *source) {
    dw_survey survey;
    dw_source_survey(source, &survey);
    print_text(&survey.description, survey.counted);
    print_poses(source, &survey);
    print_dates(&survey);
    if (survey.varies)
        puts("parts        some are more exact than this; the least exact is shown");
    if (survey.missing)
        printf("missing      %" PRIu64 " frame%s lost before saving\n", survey.missing,
               cli_plural(survey.missing));
}

static dw_status run(char **operands, dw_error *error) {
    dw_source *source;
    DW_TRY(cli_source_open(operands[0], &source, error));
    dw_status status = DW_OK;
    bool is_silent = !dw_description_streams(dw_source_describe(source));
    if (is_silent && dw_source_type_of(operands[0])->kind == DW_SOURCE_OTHER)
        status = dw_fail(error, DW_ERROR_NOT_FOUND, "no image has come from %s", operands[0]);
    else if (as_json)
        status = cli_print_json(survey_to_json(source), error);
    else
        print_survey(source);
    dw_source_close(source);
    return status;
}

/* ---- Rigs ---- */

static json_t *camera_to_json(const dw_rig_camera *camera) {
    bool there = dw_rig_camera_is_there(camera);
    json_t *object = there ? survey_to_json(camera->source) : json_object();
    json_object_set_new(object, "present", json_boolean(there));
    json_object_set_new(object, "pose", dw_rig_pose_to_json(&camera->entry->pose));
    return object;
}

static json_t *rig_to_json(const dw_rig_cameras *rig) {
    json_t *cameras = json_object();
    for (const dw_rig_camera *each = rig->cameras; each < rig->cameras + rig->count; each++)
        json_object_set_new(cameras, each->entry->name, camera_to_json(each));
    return json_pack("{so}", "cameras", cameras);
}

static void print_camera(const dw_rig_camera *camera) {
    const dw_pose *pose = &camera->entry->pose;
    printf("\ncamera       %s\n", camera->entry->name);
    if (pose->known)
        printf("place        at %.3f, %.3f, %.3f m, turned by %.2f degrees\n", pose->translation[0],
               pose->translation[1], pose->translation[2], degrees_of(pose));
    else
        puts("place        not known; 'depthwire align' finds it");
    if (dw_rig_camera_is_there(camera))
        print_survey(camera->source);
    else
        puts("source       not there");
}

static dw_status run_rig(char **operands, dw_error *error) {
    dw_rig_cameras *rig;
    DW_TRY(cli_rig_open(operands[0], (dw_rig_setup){0}, &rig, error));
    dw_status status = as_json ? cli_print_json(rig_to_json(rig), error) : DW_OK;
    if (!as_json)
        printf("rig          %u camera%s\n", rig->count, cli_plural(rig->count));
    for (unsigned i = 0; !as_json && i < rig->count; i++)
        print_camera(&rig->cameras[i]);
    dw_rig_cameras_close(rig);
    return status;
}

static const dw_named_option options[] = {
    {"json", NULL, "print one JSON object", DW_OPTION_VARIABLE(as_json)},
    {0},
};

const cli_command cli_command_info = {
    .name = "info",
    .operands = "SOURCE",
    .summary = "show a source's streams, units and calibration, and where those come from",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .reads_source = true,
    .run = run,
    .run_rig = run_rig,
};
