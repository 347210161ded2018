#include "io/camera_file.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "common/filter/bound.h"
#include "common/geometry/kinect.h"

#define CAMERA_FILE_VERSION 1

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

static json_t *numbers_to_json(const double *numbers, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_real(numbers[i]));
    return array;
}

/* These three give NULL where there is nothing to say. */
static json_t *distortion_to_json(const dw_distortion *distortion) {
    if (distortion->model == DW_DISTORTION_NONE)
        return NULL;
    unsigned count = dw_distortion_coefficient_count(distortion->model);
    return json_pack("{ssso}", "model", dw_distortion_name(distortion->model), "coefficients",
                     numbers_to_json(distortion->coefficients, count));
}

static json_t *pose_to_json(const dw_pose *pose) {
    double matrix[16];
    dw_pose_matrix(pose, matrix);
    return pose->known ? numbers_to_json(matrix, DW_COUNT(matrix)) : NULL;
}

static json_t *frame_id_to_json(const char *frame_id) {
    return *frame_id ? text_to_json(frame_id) : NULL;
}

static json_t *camera_to_json(const dw_calibration *calibration, dw_stream stream) {
    const dw_intrinsics *lens = &calibration->intrinsics[stream];
    return json_pack("{sfsfsfsfso*ssso*so*}", "fx", lens->fx, "fy", lens->fy, "cx", lens->cx, "cy",
                     lens->cy, "distortion", distortion_to_json(&calibration->distortions[stream]),
                     "origin", dw_origin_name(calibration->origins[stream]), "pose",
                     pose_to_json(&calibration->poses[stream]), "frame_id",
                     frame_id_to_json(calibration->frame_ids[stream]));
}

static json_t *stream_to_json(const dw_description *description, dw_stream stream) {
    const dw_stream_info *info = &description->streams[stream];
    const dw_format *format = &info->format;
    if (format->pixel == DW_PIXEL_NONE)
        return stream <= DW_COLOR ? json_null() : NULL;
    json_t *units = format->pixel == DW_PIXEL_METRIC ? json_integer(format->units_per_metre) : NULL;
    json_t *unit = format->metres_per_unit != 0 ? json_real(format->metres_per_unit) : NULL;
    json_t *hole = stream == DW_DEPTH ? json_integer(format->hole) : NULL;
    json_t *max_error = info->max_error == DW_LOSSY ? json_null() : json_integer(info->max_error);
    json_t *object = json_pack("{sssisiso*so*so*soso*}", "pixel", dw_pixel_name(format->pixel),
                               "width", format->width, "height", format->height, "units_per_metre",
                               units, "metres_per_unit", unit, "hole", hole, "max_error", max_error,
                               "bound", bound_to_json(info));
    json_object_update_new(object, camera_to_json(&description->calibration, stream));
    return object;
}

static json_t *calibration_to_json(const dw_calibration *calibration) {
    bool from_kinect = dw_kinect_is_plausible(&calibration->kinect);
    return json_pack("{sssssssbso*so*so*}", "origin", dw_origin_name(calibration->origin),
                     "scale_origin", dw_origin_name(calibration->scale_origin), "pose_origin",
                     dw_origin_name(calibration->pose_origin), "registered",
                     calibration->registered, "device_frame_id",
                     frame_id_to_json(calibration->device_frame_id), "world_frame_id",
                     frame_id_to_json(calibration->world_frame_id), "kinect",
                     from_kinect ? dw_device_to_json(&calibration->kinect) : NULL);
}

json_t *dw_camera_to_json(const dw_description *description) {
    json_t *root =
        json_pack("{sisosf}", "depthwire", CAMERA_FILE_VERSION, "name",
                  text_to_json(description->name), "frame_rate", description->frame_rate);
    if (description->rate_assumed)
        json_object_set_new(root, "rate_assumed", json_true());
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        json_t *object = stream_to_json(description, stream);
        if (object)
            json_object_set_new(root, dw_stream_name(stream), object);
    }
    json_object_set_new(root, "calibration", calibration_to_json(&description->calibration));
    return root;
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
                           : strcmp(key, "metres_per_unit") == 0 ? "meters_per_unit"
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
    const char *names[DW_LAST_PIXEL + 1];
    for (int pixel = 0; pixel <= DW_LAST_PIXEL; pixel++)
        names[pixel] = dw_pixel_name(pixel);
    format->pixel = word_or(from, object, "pixel", names, DW_COUNT(names), format->pixel);
    if (format->pixel != DW_PIXEL_NONE && !dw_stream_takes(stream, format->pixel))
        complain(from, "\"pixel\" of %s cannot be %s", dw_stream_name(stream),
                 names[format->pixel]);
    format->width = number_or(from, object, "width", 1, DW_MAX_SIDE, format->width);
    format->height = number_or(from, object, "height", 1, DW_MAX_SIDE, format->height);
    if (stream == DW_DEPTH)
        format->hole = number_or(from, object, "hole", 0, UINT16_MAX, format->hole);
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

static bool read_unit(reader *from, const json_t *object, dw_format *format) {
    double metres = 1 / number_or(from, object, "units_per_metre", 1, 1e6, INFINITY);
    double precise = number_or(from, object, "metres_per_unit", 1e-6, 1, metres);
    if (metres != 0 && fabs(1 / metres - 1 / precise) > 0.5)
        complain(from, "\"units_per_metre\" and \"metres_per_unit\" disagree; keep one");
    return precise != 0 && dw_format_set_unit(format, precise, NULL) == DW_OK;
}

static void read_origin(reader *from, const json_t *object, const char *key,
                        dw_calibration_origin *origin) {
    const char *names[DW_LAST_ORIGIN + 1];
    for (int i = 0; i <= DW_LAST_ORIGIN; i++)
        names[i] = dw_origin_name(i);
    *origin = word_or(from, object, key, names, DW_COUNT(names), *origin);
}

/* Takes a list, or a list of rows. Returns how many numbers it holds; more than `capacity` if it
 * is anything else. */
static size_t read_numbers(const json_t *list, double *numbers, size_t capacity) {
    if (!json_is_array(list))
        return capacity + 1;
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *row = json_array_get(list, i);
        size_t length = json_is_array(row) ? json_array_size(row) : 1;
        for (size_t j = 0; j < length; j++) {
            const json_t *item = json_is_array(row) ? json_array_get(row, j) : row;
            if (count == capacity || !json_is_number(item))
                return capacity + 1;
            numbers[count++] = json_number_value(item);
        }
    }
    return count;
}

static void read_distortion(reader *from, const json_t *object, dw_distortion *distortion) {
    if (!object || json_is_null(object))
        return;
    const char *names[DW_LAST_DISTORTION + 1];
    for (int i = 0; i <= DW_LAST_DISTORTION; i++)
        names[i] = dw_distortion_name(i);
    *distortion = (dw_distortion){
        word_or(from, object, "model", names, DW_COUNT(names), DW_DISTORTION_BROWN_CONRADY)};
    const json_t *list = json_is_array(object) ? object : field_of(object, "coefficients");
    size_t capacity = DW_COUNT(distortion->coefficients);
    if (distortion->model != DW_DISTORTION_NONE &&
        read_numbers(list, distortion->coefficients, capacity) > capacity)
        complain(from, "\"distortion\" needs \"coefficients\", a list of up to %zu numbers",
                 capacity);
}

static bool read_pose(reader *from, const json_t *list, dw_pose *pose) {
    double matrix[16];
    dw_error fault;
    if (!list || json_is_null(list))
        return false;
    if (read_numbers(list, matrix, DW_COUNT(matrix)) != DW_COUNT(matrix))
        complain(from, "\"pose\" must be 16 numbers: a 4x4 matrix by rows");
    else if (dw_pose_from_matrix(matrix, pose, &fault) != DW_OK)
        complain(from, "%s", fault.message);
    return true;
}

static void read_frame_id(reader *from, const json_t *object, const char *key, char *frame_id) {
    const json_t *field = field_of(object, key);
    size_t length = json_string_length(field);
    if (json_is_string(field) && length < DW_FRAME_ID_CAPACITY) {
        memcpy(frame_id, json_string_value(field), length + 1);
        dw_text_make_printable(frame_id, length);
    } else if (field) {
        complain(from, "\"%s\" must be text of up to %d bytes", key, DW_FRAME_ID_CAPACITY - 1);
    }
}

static bool read_intrinsics(reader *from, const json_t *object, dw_intrinsics *lens) {
    if (!field_of(object, "fx") && !field_of(object, "fy") && !field_of(object, "cx") &&
        !field_of(object, "cy"))
        return false;
    lens->fx = number(from, object, "fx", 0, 1e6);
    lens->fy = number(from, object, "fy", 0, 1e6);
    lens->cx = number(from, object, "cx", -1e6, 1e6);
    lens->cy = number(from, object, "cy", -1e6, 1e6);
    return true;
}

static void read_stream(reader *from, const json_t *root, dw_stream stream,
                        dw_description *description) {
    const json_t *object = field_of(root, dw_stream_name(stream));
    dw_stream_info *info = &description->streams[stream];
    dw_calibration *calibration = &description->calibration;
    read_format(from, object, stream, &info->format);
    if (stream == DW_DEPTH && read_unit(from, object, &info->format))
        calibration->scale_origin = DW_CALIBRATION_FILE;
    read_bound(from, object, info);

    if (read_intrinsics(from, object, &calibration->intrinsics[stream]))
        calibration->origins[stream] = DW_CALIBRATION_FILE;
    if (stream == DW_DEPTH || calibration->intrinsics[stream].fx != 0)
        read_origin(from, field_of(root, "calibration"), "origin", &calibration->origins[stream]);
    read_origin(from, object, "origin", &calibration->origins[stream]);
    read_distortion(from, field_of(object, "distortion"), &calibration->distortions[stream]);
    read_frame_id(from, object, "frame_id", calibration->frame_ids[stream]);
    if (read_pose(from, field_of(object, "pose"), &calibration->poses[stream])) {
        calibration->pose_origin = DW_CALIBRATION_FILE;
        calibration->registered &= stream != DW_COLOR;
    }
}

static void read_calibration(reader *from, const json_t *object, dw_calibration *calibration) {
    const json_t *registered = field_of(object, "registered");
    if (json_is_boolean(registered)) {
        calibration->registered = json_is_true(registered);
        calibration->pose_origin = DW_CALIBRATION_FILE;
        read_origin(from, object, "origin", &calibration->pose_origin);
    } else if (registered) {
        complain(from, "\"registered\" must be true or false");
    }
    read_origin(from, object, "scale_origin", &calibration->scale_origin);
    read_origin(from, object, "pose_origin", &calibration->pose_origin);
    read_frame_id(from, object, "device_frame_id", calibration->device_frame_id);
    read_frame_id(from, object, "world_frame_id", calibration->world_frame_id);
    if (field_of(object, "kinect"))
        read_kinect(from, field_of(object, "kinect"), &calibration->kinect);
    dw_error fault;
    if (dw_calibration_check(calibration, &fault) != DW_OK)
        complain(from, "%s", fault.message);
}

static dw_status read_camera(const json_t *root, dw_description *description, dw_error *error) {
    reader from = {DW_OK, error};
    if (!field_of(root, "depthwire"))
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "it has no \"depthwire\" field");
    if (number(&from, root, "depthwire", 1, INT32_MAX) > CAMERA_FILE_VERSION)
        return dw_fail(error, DW_ERROR_DATA, "a newer depthwire wrote it");
    /* A source that does not know its rate says 0. */
    double rate = number_or(&from, root, "frame_rate", 0, 1e6, 0);
    if (rate >= 0.001) {
        description->frame_rate = rate;
        description->rate_assumed = json_is_true(field_of(root, "rate_assumed"));
    }
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        read_stream(&from, root, stream, description);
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

uint64_t dw_camera_missing_frames(const char *text) {
    json_t *camera = json_loads(text, 0, NULL);
    json_int_t stated = json_integer_value(json_object_get(camera, DW_CAMERA_MISSING_FRAMES));
    json_decref(camera);
    return stated > 0 ? stated : 0;
}

dw_status dw_device_parse(const char *text, dw_kinect_parameters *kinect, dw_error *error) {
    json_t *root;
    DW_TRY(parse_json(text, &root, error));
    reader from = {DW_OK, error};
    read_kinect(&from, root, kinect);
    json_decref(root);
    return from.status;
}
