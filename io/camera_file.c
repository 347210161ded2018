#include "io/camera_file.h"

#include <math.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "common/filter/bound.h"
#include "common/geometry/kinect.h"
#include "io/device_file.h"

#define CAMERA_FILE_VERSION 1

/* ---- Writing ---- */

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
    if (description->calibration.poses_assumed)
        json_object_set_new(root, "poses_assumed", json_true());
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        json_t *object = stream_to_json(description, stream);
        if (object)
            json_object_set_new(root, dw_stream_name(stream), object);
    }
    json_object_set_new(root, "calibration", calibration_to_json(&description->calibration));
    return root;
}

/* ---- Reading ---- */

static void read_format(dw_json_reader *from, const json_t *object, dw_stream stream,
                        dw_format *format) {
    const char *names[DW_LAST_PIXEL + 1];
    for (int pixel = 0; pixel <= DW_LAST_PIXEL; pixel++)
        names[pixel] = dw_pixel_name(pixel);
    format->pixel = dw_take_word_or(from, object, "pixel", names, DW_COUNT(names), format->pixel);
    if (format->pixel != DW_PIXEL_NONE && !dw_stream_takes(stream, format->pixel))
        dw_complain(from, "\"pixel\" of %s cannot be %s", dw_stream_name(stream),
                    names[format->pixel]);
    format->width = dw_take_number_or(from, object, "width", 1, DW_MAX_SIDE, format->width);
    format->height = dw_take_number_or(from, object, "height", 1, DW_MAX_SIDE, format->height);
    if (stream == DW_DEPTH)
        format->hole = dw_take_number_or(from, object, "hole", 0, UINT16_MAX, format->hole);
}

static void read_bound(dw_json_reader *from, const json_t *object, dw_stream_info *info) {
    const json_t *max_error = dw_json_field(object, "max_error"),
                 *bound = dw_json_field(object, "bound");
    if (json_is_null(max_error)) {
        info->max_error = DW_LOSSY;
    } else if (json_is_object(bound)) {
        info->bound = (dw_error_bound){dw_take_number_or(from, bound, "steps", 0, INT32_MAX, 0),
                                       dw_take_number_or(from, bound, "mm", 0, INT32_MAX, 0),
                                       dw_take_number_or(from, bound, "percent", 0, INT32_MAX, 0)};
        info->max_error = dw_take_number(from, object, "max_error", 1, INT32_MAX);
    } else if (max_error) {
        info->max_error = dw_take_number(from, object, "max_error", 0, INT32_MAX);
        dw_bound_from_uncapped_steps(info);
    }
}

static bool read_unit(dw_json_reader *from, const json_t *object, dw_format *format) {
    double metres = 1 / dw_take_number_or(from, object, "units_per_metre", 1, 1e6, INFINITY);
    double precise = dw_take_number_or(from, object, "metres_per_unit", 1e-6, 1, metres);
    if (metres != 0 && fabs(1 / metres - 1 / precise) > 0.5)
        dw_complain(from, "\"units_per_metre\" and \"metres_per_unit\" disagree; keep one");
    return precise != 0 && dw_format_set_unit(format, precise, NULL) == DW_OK;
}

static void read_origin(dw_json_reader *from, const json_t *object, const char *key,
                        dw_calibration_origin *origin) {
    const char *names[DW_LAST_ORIGIN + 1];
    for (int i = 0; i <= DW_LAST_ORIGIN; i++)
        names[i] = dw_origin_name(i);
    *origin = dw_take_word_or(from, object, key, names, DW_COUNT(names), *origin);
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

static void read_distortion(dw_json_reader *from, const json_t *object, dw_distortion *distortion) {
    if (!object || json_is_null(object))
        return;
    const char *names[DW_LAST_DISTORTION + 1];
    for (int i = 0; i <= DW_LAST_DISTORTION; i++)
        names[i] = dw_distortion_name(i);
    *distortion = (dw_distortion){dw_take_word_or(from, object, "model", names, DW_COUNT(names),
                                                  DW_DISTORTION_BROWN_CONRADY)};
    const json_t *list = json_is_array(object) ? object : dw_json_field(object, "coefficients");
    size_t capacity = DW_COUNT(distortion->coefficients);
    if (distortion->model != DW_DISTORTION_NONE &&
        read_numbers(list, distortion->coefficients, capacity) > capacity)
        dw_complain(from, "\"distortion\" needs \"coefficients\", a list of up to %zu numbers",
                    capacity);
}

static bool read_pose(dw_json_reader *from, const json_t *list, dw_pose *pose) {
    double matrix[16];
    dw_error fault;
    if (!list || json_is_null(list))
        return false;
    if (read_numbers(list, matrix, DW_COUNT(matrix)) != DW_COUNT(matrix))
        dw_complain(from, "\"pose\" must be 16 numbers: a 4x4 matrix by rows");
    else if (dw_pose_from_matrix(matrix, pose, &fault) != DW_OK)
        dw_complain(from, "%s", fault.message);
    return true;
}

static void read_frame_id(dw_json_reader *from, const json_t *object, const char *key,
                          char *frame_id) {
    const json_t *field = dw_json_field(object, key);
    size_t length = json_string_length(field);
    if (json_is_string(field) && length < DW_FRAME_ID_CAPACITY) {
        memcpy(frame_id, json_string_value(field), length + 1);
        dw_text_make_printable(frame_id, length);
    } else if (field) {
        dw_complain(from, "\"%s\" must be text of up to %d bytes", key, DW_FRAME_ID_CAPACITY - 1);
    }
}

static bool read_intrinsics(dw_json_reader *from, const json_t *object, dw_intrinsics *lens) {
    if (!dw_json_field(object, "fx") && !dw_json_field(object, "fy") &&
        !dw_json_field(object, "cx") && !dw_json_field(object, "cy"))
        return false;
    lens->fx = dw_take_number(from, object, "fx", 0, 1e6);
    lens->fy = dw_take_number(from, object, "fy", -1e6, 1e6);
    lens->cx = dw_take_number(from, object, "cx", -1e6, 1e6);
    lens->cy = dw_take_number(from, object, "cy", -1e6, 1e6);
    return true;
}

static void read_stream(dw_json_reader *from, const json_t *root, dw_stream stream,
                        dw_description *description) {
    const json_t *object = dw_json_field(root, dw_stream_name(stream));
    dw_stream_info *info = &description->streams[stream];
    dw_calibration *calibration = &description->calibration;
    read_format(from, object, stream, &info->format);
    if (stream == DW_DEPTH && read_unit(from, object, &info->format))
        calibration->scale_origin = DW_CALIBRATION_FILE;
    read_bound(from, object, info);

    if (read_intrinsics(from, object, &calibration->intrinsics[stream]))
        calibration->origins[stream] = DW_CALIBRATION_FILE;
    if (stream == DW_DEPTH || calibration->intrinsics[stream].fx != 0)
        read_origin(from, dw_json_field(root, "calibration"), "origin",
                    &calibration->origins[stream]);
    read_origin(from, object, "origin", &calibration->origins[stream]);
    read_distortion(from, dw_json_field(object, "distortion"), &calibration->distortions[stream]);
    read_frame_id(from, object, "frame_id", calibration->frame_ids[stream]);
    if (read_pose(from, dw_json_field(object, "pose"), &calibration->poses[stream])) {
        calibration->pose_origin = DW_CALIBRATION_FILE;
        calibration->registered &= stream != DW_COLOR;
    }
}

static void read_calibration(dw_json_reader *from, const json_t *object,
                             dw_calibration *calibration) {
    const json_t *registered = dw_json_field(object, "registered");
    if (json_is_boolean(registered)) {
        calibration->registered = json_is_true(registered);
        calibration->pose_origin = DW_CALIBRATION_FILE;
        read_origin(from, object, "origin", &calibration->pose_origin);
    } else if (registered) {
        dw_complain(from, "\"registered\" must be true or false");
    }
    read_origin(from, object, "scale_origin", &calibration->scale_origin);
    read_origin(from, object, "pose_origin", &calibration->pose_origin);
    read_frame_id(from, object, "device_frame_id", calibration->device_frame_id);
    read_frame_id(from, object, "world_frame_id", calibration->world_frame_id);
    if (dw_json_field(object, "kinect"))
        dw_take_kinect(from, dw_json_field(object, "kinect"), &calibration->kinect);
    dw_error fault;
    if (dw_calibration_check(calibration, &fault) != DW_OK)
        dw_complain(from, "%s", fault.message);
}

static dw_status read_camera(const json_t *root, dw_description *description, dw_error *error) {
    dw_json_reader from = {DW_OK, error};
    if (!dw_json_field(root, "depthwire"))
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "it has no \"depthwire\" field");
    if (dw_take_number(&from, root, "depthwire", 1, INT32_MAX) > CAMERA_FILE_VERSION)
        return dw_fail(error, DW_ERROR_DATA, "a newer depthwire wrote it");
    description->calibration.poses_assumed = json_is_true(dw_json_field(root, "poses_assumed"));
    /* A source that does not know its rate says 0. */
    double rate = dw_take_number_or(&from, root, "frame_rate", 0, 1e6, 0);
    if (rate >= 0.001) {
        description->frame_rate = rate;
        description->rate_assumed = json_is_true(dw_json_field(root, "rate_assumed"));
    }
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        read_stream(&from, root, stream, description);
    read_calibration(&from, dw_json_field(root, "calibration"), &description->calibration);
    return from.status;
}

dw_status dw_camera_parse(const char *text, dw_description *description, dw_error *error) {
    json_t *root;
    DW_TRY(dw_parse_json(text, &root, error));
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

void dw_camera_set_placement(json_t *camera, const dw_pose *pose) {
    if (pose->known)
        json_object_set_new(camera, "placement", pose_to_json(pose));
}

dw_pose dw_camera_placement(const char *text) {
    json_t *camera = json_loads(text, 0, NULL);
    dw_json_reader from = {DW_OK};
    dw_pose pose = {0};
    read_pose(&from, json_object_get(camera, "placement"), &pose);
    json_decref(camera);
    return from.status == DW_OK ? pose : (dw_pose){0};
}
