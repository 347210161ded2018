#include "io/camera_file.h"

#include <limits.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/filter/bound.h"
#include "common/geometry/kinect.h"

#define CAMERA_FILE_VERSION 1

static const char *const ORIGINS[] = {"nominal", "device", "convention",
                                      "options", "file",   "generated"};

/* In the order of dw_kinect_parameters.registration. libfreenect neither uses nor saves those that
 * are not required. */
static const struct {
    const char *name;
    bool required;
} REGISTRATION[] = {
    {"dx_center", false},
    {"ax", true},
    {"bx", true},
    {"cx", true},
    {"dx", true},
    {"dx_start", true},
    {"ay", true},
    {"by", true},
    {"cy", true},
    {"dy", true},
    {"dy_start", true},
    {"dx_beta_start", true},
    {"dy_beta_start", true},
    {"rollout_blank", false},
    {"rollout_size", false},
    {"dx_beta_inc", true},
    {"dy_beta_inc", true},
    {"dxdx_start", true},
    {"dxdy_start", true},
    {"dydx_start", true},
    {"dydy_start", true},
    {"dxdxdx_start", true},
    {"dydxdx_start", true},
    {"dxdxdy_start", true},
    {"dydxdy_start", true},
    {"back_comp1", false},
    {"dydydx_start", true},
    {"back_comp2", false},
    {"dydydy_start", true},
};

/* ---- Writing ---- */

json_t *dw_device_to_json(const dw_kinect_parameters *kinect) {
    json_t *info =
        json_pack("{s{sisisi}s{sfsfsfsf}}", "pad_info", "start_lines", kinect->start_lines,
                  "end_lines", kinect->end_lines, "cropping_lines", kinect->cropping_lines,
                  "zero_plane_info", "dcmos_emitter_distance", kinect->emitter_distance,
                  "dcmos_rcmos_distance", kinect->color_distance, "reference_distance",
                  kinect->reference_distance, "reference_pixel_size", kinect->reference_pixel_size);
    for (size_t i = 0; i < DW_COUNT(REGISTRATION); i++)
        json_object_set_new(info, REGISTRATION[i].name, json_integer(kinect->registration[i]));
    return json_pack("{sosf}", "reg_info", info, "const_shift", kinect->const_shift);
}

/* Text from a file or a peer need not be UTF-8. */
static json_t *text_to_json(const char *text) {
    json_t *string = json_string(text);
    return string ? string : json_string("?");
}

static json_t *bound_to_json(const dw_stream_info *info) {
    dw_error_bound bound = dw_bound_of(info);
    if (dw_bound_is_zero(bound))
        return NULL;
    return json_pack("{sfsfsf}", "steps", bound.steps, "mm", bound.mm, "percent", bound.percent);
}

static json_t *stream_to_json(const dw_description *description, dw_stream stream) {
    const dw_stream_info *info = &description->streams[stream];
    const dw_format *format = &info->format;
    const dw_intrinsics *lens = &description->calibration.intrinsics[stream];
    if (format->pixel == DW_PIXEL_NONE)
        return json_null();
    json_t *units = format->pixel == DW_PIXEL_METRIC ? json_integer(format->units_per_metre) : NULL;
    json_t *hole = stream == DW_DEPTH ? json_integer(format->hole) : NULL;
    json_t *max_error = info->max_error == DW_LOSSY ? json_null() : json_integer(info->max_error);
    return json_pack("{sssisiso*so*sfsfsfsfsoso*}", "pixel", dw_pixel_name(format->pixel), "width",
                     format->width, "height", format->height, "units_per_metre", units, "hole",
                     hole, "fx", lens->fx, "fy", lens->fy, "cx", lens->cx, "cy", lens->cy,
                     "max_error", max_error, "bound", bound_to_json(info));
}

json_t *dw_camera_to_json(const dw_description *description) {
    const dw_calibration *calibration = &description->calibration;
    bool from_kinect = dw_kinect_is_plausible(&calibration->kinect);
    return json_pack("{sisosfsosos{sssssbso*}}", "depthwire", CAMERA_FILE_VERSION, "name",
                     text_to_json(description->name), "frame_rate", description->frame_rate,
                     "depth", stream_to_json(description, DW_DEPTH), "color",
                     stream_to_json(description, DW_COLOR), "calibration", "origin",
                     ORIGINS[calibration->origin], "scale_origin",
                     ORIGINS[calibration->scale_origin], "registered", calibration->registered,
                     "kinect", from_kinect ? dw_device_to_json(&calibration->kinect) : NULL);
}

/* ---- Reading ---- */

/* Takes fields one after another, and keeps the first complaint. */
typedef struct reader {
    dw_status status;
    dw_error *error;
} reader;

#define complain(from, ...)                                                                        \
    ((from)->status =                                                                              \
         (from)->status ? (from)->status : dw_fail((from)->error, DW_ERROR_DATA, __VA_ARGS__))

/* As people type it: in any letter case, and in either spelling. */
static const json_t *field_of(const json_t *object, const char *key) {
    const char *spelling = strcmp(key, "color") == 0             ? "colour"
                           : strcmp(key, "units_per_metre") == 0 ? "units_per_meter"
                                                                 : key;
    const char *name;
    json_t *field;
    json_object_foreach((json_t *)object, name, field) {
        if (strcasecmp(name, key) == 0 || strcasecmp(name, spelling) == 0)
            return field;
    }
    return NULL;
}

static double number(reader *from, const json_t *object, const char *key, double min, double max) {
    const json_t *field = field_of(object, key);
    double value = json_number_value(field);
    if (json_is_number(field) && value >= min && value <= max)
        return value;
    complain(from, "\"%s\" must be a number from %.10g to %.10g", key, min, max);
    return min;
}

static double number_or(reader *from, const json_t *object, const char *key, double min, double max,
                        double fallback) {
    return field_of(object, key) ? number(from, object, key, min, max) : fallback;
}

static int word_or(reader *from, const json_t *object, const char *key, const char *const *words,
                   int count, int fallback) {
    const json_t *field = field_of(object, key);
    for (int i = 0; json_is_string(field) && i < count; i++)
        if (strcasecmp(json_string_value(field), words[i]) == 0)
            return i;
    if (field)
        complain(from, "\"%s\" must be a word such as \"%s\"", key, words[1]);
    return fallback;
}

static void read_kinect(reader *from, const json_t *object, dw_kinect_parameters *kinect) {
    const json_t *info = field_of(object, "reg_info");
    for (size_t i = 0; i < DW_COUNT(REGISTRATION); i++) {
        const char *name = REGISTRATION[i].name;
        bool given = REGISTRATION[i].required || field_of(info, name);
        kinect->registration[i] = given ? number(from, info, name, INT32_MIN, INT32_MAX) : 0;
    }
    const json_t *pad = field_of(info, "pad_info");
    kinect->start_lines = number(from, pad, "start_lines", 0, UINT16_MAX);
    kinect->end_lines = number(from, pad, "end_lines", 0, UINT16_MAX);
    kinect->cropping_lines = number(from, pad, "cropping_lines", 0, UINT16_MAX);
    const json_t *plane = field_of(info, "zero_plane_info");
    kinect->emitter_distance = number(from, plane, "dcmos_emitter_distance", 1e-3, 1e4);
    kinect->color_distance = number(from, plane, "dcmos_rcmos_distance", -1e4, 1e4);
    kinect->reference_distance = number(from, plane, "reference_distance", 1e-3, 1e4);
    kinect->reference_pixel_size = number(from, plane, "reference_pixel_size", 1e-3, 1e4);
    kinect->const_shift = number(from, object, "const_shift", -1e4, 1e4);
}

static void read_format(reader *from, const json_t *object, dw_stream stream, dw_format *format) {
    const char *names[DW_PIXEL_GRAY + 1];
    for (int pixel = 0; pixel <= DW_PIXEL_GRAY; pixel++)
        names[pixel] = dw_pixel_name(pixel);
    format->pixel = word_or(from, object, "pixel", names, DW_COUNT(names), format->pixel);
    if (format->pixel != DW_PIXEL_NONE && dw_pixel_stream(format->pixel) != stream)
        complain(from, "\"pixel\" of %s cannot be %s", dw_stream_name(stream),
                 names[format->pixel]);
    format->width = number_or(from, object, "width", 1, DW_MAX_SIDE, format->width);
    format->height = number_or(from, object, "height", 1, DW_MAX_SIDE, format->height);
    if (stream == DW_DEPTH) {
        format->units_per_metre =
            number_or(from, object, "units_per_metre", 1, 1e6, format->units_per_metre);
        format->hole = number_or(from, object, "hole", 0, UINT16_MAX, format->hole);
    }
}

static void read_bound(reader *from, const json_t *object, dw_stream_info *info) {
    const json_t *max_error = field_of(object, "max_error"), *bound = field_of(object, "bound");
    if (json_is_null(max_error)) {
        info->max_error = DW_LOSSY;
    } else if (json_is_object(bound)) {
        info->bound = (dw_error_bound){number_or(from, bound, "steps", 0, INT32_MAX, 0),
                                       number_or(from, bound, "mm", 0, INT32_MAX, 0),
                                       number_or(from, bound, "percent", 0, INT32_MAX, 0)};
        info->max_error = number(from, object, "max_error", 1, INT32_MAX);
    } else if (max_error) {
        info->max_error = number(from, object, "max_error", 0, INT32_MAX);
        dw_bound_from_uncapped_steps(info);
    }
}

static void read_stream(reader *from, const json_t *root, dw_stream stream,
                        dw_description *description) {
    const json_t *object = field_of(root, dw_stream_name(stream));
    dw_stream_info *info = &description->streams[stream];
    dw_calibration *calibration = &description->calibration;
    read_format(from, object, stream, &info->format);
    if (field_of(object, "units_per_metre"))
        calibration->scale_origin = DW_CALIBRATION_DEVICE;
    if (field_of(object, "fx") || field_of(object, "fy") || field_of(object, "cx") ||
        field_of(object, "cy")) {
        calibration->origin = DW_CALIBRATION_DEVICE;
        dw_intrinsics *lens = &calibration->intrinsics[stream];
        lens->fx = number(from, object, "fx", 0, 1e6);
        lens->fy = number(from, object, "fy", 0, 1e6);
        lens->cx = number(from, object, "cx", -1e6, 1e6);
        lens->cy = number(from, object, "cy", -1e6, 1e6);
    }
    read_bound(from, object, info);
}

static void read_calibration(reader *from, const json_t *object, dw_calibration *calibration) {
    calibration->origin =
        word_or(from, object, "origin", ORIGINS, DW_COUNT(ORIGINS), calibration->origin);
    calibration->scale_origin = word_or(from, object, "scale_origin", ORIGINS, DW_COUNT(ORIGINS),
                                        calibration->scale_origin);
    const json_t *registered = field_of(object, "registered");
    if (json_is_boolean(registered))
        calibration->registered = json_is_true(registered);
    else if (registered)
        complain(from, "\"registered\" must be true or false");
    if (field_of(object, "kinect"))
        read_kinect(from, field_of(object, "kinect"), &calibration->kinect);
}

static dw_status read_camera(const json_t *root, dw_description *description, dw_error *error) {
    reader from = {DW_OK, error};
    if (!field_of(root, "depthwire"))
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "it has no \"depthwire\" field");
    if (number(&from, root, "depthwire", 1, INT32_MAX) > CAMERA_FILE_VERSION)
        return dw_fail(error, DW_ERROR_DATA, "a newer depthwire wrote it");
    /* A source that does not know its rate says 0. */
    double rate = number_or(&from, root, "frame_rate", 0, 1e6, 0);
    description->frame_rate = rate >= 0.001 ? rate : description->frame_rate;
    read_stream(&from, root, DW_DEPTH, description);
    read_stream(&from, root, DW_COLOR, description);
    read_calibration(&from, field_of(root, "calibration"), &description->calibration);
    return from.status;
}

static dw_status parse_json(const char *text, json_t **root, dw_error *error) {
    json_error_t fault;
    *root = json_loads(text, 0, &fault);
    return *root ? DW_OK
                 : dw_fail(error, DW_ERROR_DATA,
                           "line %d is not JSON (%s); fix it, or remove the file", fault.line,
                           fault.text);
}

dw_status dw_camera_parse(const char *text, dw_description *description, dw_error *error) {
    json_t *root;
    DW_TRY(parse_json(text, &root, error));
    dw_status status = read_camera(root, description, error);
    json_decref(root);
    return status;
}

dw_status dw_device_parse(const char *text, dw_kinect_parameters *kinect, dw_error *error) {
    json_t *root;
    DW_TRY(parse_json(text, &root, error));
    reader from = {DW_OK, error};
    read_kinect(&from, root, kinect);
    json_decref(root);
    return from.status;
}
