/* Lenses as JSON or YAML, as NAME = NUMBER lines, and as bare numbers. */
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "io/camera_file.h"
#include "io/yaml_tree.h"
#include "source/folder/metadata.h"
#include "source/folder/names.h"
#include "source/folder/numbers.h"

#define MAX_NESTING 3
#define MAX_FRAME_RATE 1000

/* ---- Numbers ---- */

/* A camera matrix by rows, 3 or 4 wide, or 3 wide by columns. */
static bool read_matrix(const dw_number_row *matrix, dw_intrinsics *lens) {
    const double *m = matrix->numbers;
    size_t width = matrix->count == 9 ? 3 : 4;
    if ((matrix->count != 9 && matrix->count != 12 && matrix->count != 16) ||
        fabs(m[2 * width + 2] - 1) > 1e-6)
        return false;
    bool by_rows = m[width] == 0 && m[2 * width] == 0 && m[2 * width + 1] == 0;
    bool by_columns = width == 3 && m[1] == 0 && m[2] == 0 && m[5] == 0;
    if (by_rows)
        *lens = (dw_intrinsics){m[0], m[width + 1], m[2], m[width + 2]};
    else if (by_columns)
        *lens = (dw_intrinsics){m[0], m[4], m[6], m[7]};
    return by_rows || by_columns;
}

/* OpenCV's 4, 5 or 8 coefficients. */
static bool read_distortion(const double *numbers, size_t count, dw_distortion *distortion) {
    if (count != 0 && count != 4 && count != 5 && count != 8)
        return false;
    memcpy(distortion->coefficients, numbers, count * sizeof *numbers);
    distortion->model = DW_DISTORTION_BROWN_CONRADY;
    if (!dw_distorts(distortion))
        distortion->model = DW_DISTORTION_NONE;
    return true;
}

/* Four numbers that do not start with two like focal lengths are something else. */
static bool read_pinhole(const double numbers[4], dw_intrinsics *lens) {
    *lens = (dw_intrinsics){numbers[0], numbers[1], numbers[2], numbers[3]};
    return fabs(lens->fy / lens->fx - 1) <= 0.5;
}

/* A matrix, or fx, fy, cx, cy and any distortion. */
static bool read_numbers(const dw_number_row *row, dw_lens *lens) {
    const double *n = row->numbers;
    if (read_matrix(row, &lens->intrinsics))
        return true;
    if (row->count < 4 || !read_pinhole(n, &lens->intrinsics))
        return false;
    for (size_t i = 4; i < row->count; i++)
        if (fabs(n[i]) > 100)
            return false;
    return read_distortion(n + 4, row->count - 4, &lens->distortion);
}

static unsigned stream_named(const char *name, unsigned otherwise) {
    dw_stream label = dw_name_label(name);
    return label <= DW_COLOR ? label : otherwise;
}

static unsigned stream_of_file(const dw_metadata *metadata) {
    const char *slash = strrchr(metadata->file, '/');
    return stream_named(slash ? slash + 1 : metadata->file, DW_EITHER_STREAM);
}

/* ---- JSON ---- */

/* ORB-SLAM writes Camera.fx, where others write fx. */
static const char *without_section(const char *key) {
    const char *dot = strchr(key, '.');
    return dot && dw_name_matches("@(camera?(1)|rgbd).*", key) ? dot + 1 : key;
}

/* `names` are parted by blanks. */
static const json_t *member(const json_t *object, const char *names) {
    const char *key;
    json_t *value;
    for (size_t length; (length = strcspn(names, " ")); names += length + (names[length] == ' '))
        json_object_foreach((json_t *)object, key, value) {
            if (dw_text_is_word(names, length, without_section(key)))
                return value;
        }
    return NULL;
}

static double number(const json_t *object, const char *names) {
    return json_number_value(member(object, names));
}

static void append(const json_t *value, dw_number_row *row) {
    if (json_is_number(value) && row->count < DW_MAX_ROW_NUMBERS)
        row->numbers[row->count++] = json_number_value(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        append(json_array_get(value, i), row);
}

/* OpenCV and ROS keep a matrix's numbers under "data". */
static dw_number_row flatten(const json_t *value) {
    dw_number_row row = {0};
    append(json_is_object(value) ? member(value, "data") : value, &row);
    return row;
}

static bool find_pinhole(const json_t *object, dw_intrinsics *lens) {
    dw_number_row matrix = flatten(member(
        object, "intrinsic_matrix camera_matrix cam_K K intrinsics intrinsic camera_intrinsics"));
    if (read_matrix(&matrix, lens) || (matrix.count == 4 && read_pinhole(matrix.numbers, lens)))
        return true;
    *lens = (dw_intrinsics){number(object, "fx fl_x"), number(object, "fy fl_y"),
                            number(object, "cx ppx"), number(object, "cy ppy")};
    return lens->fx != 0 && member(object, "cx ppx") && member(object, "cy ppy");
}

static dw_distortion_model model_named(const char *name) {
    if (strcasestr(name, "inverse"))
        return DW_DISTORTION_INVERSE_BROWN_CONRADY;
    if (strcasestr(name, "modified"))
        return DW_DISTORTION_MODIFIED_BROWN_CONRADY;
    if (strcasestr(name, "fisheye") || strcasestr(name, "equidistant") ||
        strcasestr(name, "kannala"))
        return DW_DISTORTION_FISHEYE;
    return DW_DISTORTION_BROWN_CONRADY;
}

static bool find_distortion(const json_t *object, dw_distortion *distortion) {
    const char *name =
        json_string_value(member(object, "distortion_model camera_model model type"));
    dw_distortion_model model = model_named(name ? name : "");
    dw_number_row row = flatten(member(
        object, "coeffs distortion_coefficients dist_coeffs distortion_coeffs distortion dist D"));
    if (row.count == 0 && model == DW_DISTORTION_FISHEYE)
        row = (dw_number_row){{number(object, "k1"), number(object, "k2"), number(object, "k3"),
                               number(object, "k4")},
                              4};
    else if (row.count == 0)
        row = (dw_number_row){{number(object, "k1"), number(object, "k2"), number(object, "p1"),
                               number(object, "p2"), number(object, "k3"), number(object, "k4"),
                               number(object, "k5"), number(object, "k6")},
                              8};
    if (!read_distortion(row.numbers, row.count, distortion))
        return false;
    if (distortion->model != DW_DISTORTION_NONE)
        distortion->model = model;
    return true;
}

/* Open3D and Replica count the units in a metre, and RealSense gives one unit in metres. A scale in
 * between may be in metres or, as in BOP, in millimetres. */
static void read_unit(dw_metadata *metadata, const json_t *object) {
    double scale = number(object, "depth_scale depth_units png_depth_scale depth_unit_scale_factor "
                                  "integer_depth_scale units_per_metre units_per_meter "
                                  "DepthMapFactor m_depthShift");
    if (scale == 0 && number(object, "scale") >= 100)
        scale = number(object, "scale");
    if (scale >= 100 && scale <= 1e6)
        metadata->unit = 1 / scale;
    else if (scale >= 1e-6 && scale <= 0.01)
        metadata->unit = scale;
    else if (scale != 0)
        metadata->unclear_scale = scale;
}

/* What an object's members inherit from it. */
typedef struct scope {
    unsigned stream, nesting;
    double width, height;
} scope;

static dw_status read_object(dw_metadata *metadata, const json_t *object, scope within,
                             size_t *lens_count, dw_error *error) {
    read_unit(metadata, object);
    double rate = number(object, "fps frame_rate");
    if (rate >= 0.001 && rate <= MAX_FRAME_RATE)
        metadata->frame_rate = rate;
    dw_number_row size = flatten(member(object, "resolution"));
    if (size.count == 2) {
        within.width = size.numbers[0];
        within.height = size.numbers[1];
    } else if (member(object, "width w image_width")) {
        within.width = number(object, "width w image_width");
        within.height = number(object, "height h image_height");
    }
    dw_lens lens = {0};
    if (find_pinhole(object, &lens.intrinsics)) {
        if (!find_distortion(object, &lens.distortion))
            return dw_fail(error, DW_ERROR_DATA, "it has not 4, 5 or 8 coefficients of distortion");
        *lens_count += 1;
        return dw_metadata_add_lens(metadata, within.stream, &lens, within.width, within.height,
                                    error);
    }
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value) {
        scope inner = {stream_named(key, within.stream), within.nesting + 1, within.width,
                       within.height};
        if (json_is_object(value) && within.nesting < MAX_NESTING)
            DW_TRY(read_object(metadata, value, inner, lens_count, error));
    }
    return DW_OK;
}

/* A file that fails leaves no part of itself behind. Takes the reference. */
static dw_status read_document(dw_metadata *metadata, json_t *document, dw_error *error) {
    dw_metadata updated = *metadata;
    size_t lens_count = 0;
    dw_status status =
        read_object(&updated, document, (scope){stream_of_file(metadata)}, &lens_count, error);
    json_decref(document);
    if (status == DW_OK && lens_count == 0)
        return dw_fail(error, DW_ERROR_DATA, "it has no camera matrix, and no fx, fy, cx and cy");
    if (status == DW_OK)
        *metadata = updated;
    return status;
}

static dw_status load_json(const char *text, json_t **document, dw_error *error) {
    json_error_t problem;
    if (!(*document = json_loads(text, JSON_DECODE_INT_AS_REAL, &problem)))
        return dw_fail(error, DW_ERROR_DATA, "line %d: %s", problem.line, problem.text);
    return DW_OK;
}

dw_status dw_lens_json_parse(char *text, void *metadata, dw_error *error) {
    json_t *document;
    /* Our own camera.json is read later, since it outranks these. */
    if (dw_camera_text_is_ours(text))
        return DW_OK;
    DW_TRY(load_json(text, &document, error));
    if (json_is_array(document))
        document = json_pack("{so}", "K", document);
    return read_document(metadata, document, error);
}

dw_status dw_lens_yaml_parse(char *text, void *metadata, dw_error *error) {
    json_t *document;
    DW_TRY(dw_yaml_load(text, &document, error));
    return read_document(metadata, document, error);
}

/* ---- BOP ---- */

static dw_status read_bop_pose(dw_metadata *metadata, size_t frame, const json_t *image,
                               dw_error *error) {
    dw_number_row rotation = flatten(member(image, "cam_R_w2c"));
    dw_number_row millimetres = flatten(member(image, "cam_t_w2c"));
    if (rotation.count != 9 || millimetres.count != 3)
        return DW_OK;
    dw_pose world = {.known = true};
    memcpy(world.rotation, rotation.numbers, sizeof world.rotation);
    for (int axis = 0; axis < 3; axis++)
        world.translation[axis] = millimetres.numbers[axis] / 1000;
    DW_TRY(dw_metadata_need_poses(metadata, error));
    dw_pose camera = dw_pose_invert(&world);
    if (dw_pose_check(&camera, NULL) == DW_OK)
        metadata->poses[frame] = camera;
    return DW_OK;
}

static dw_status read_bop_images(dw_metadata *metadata, json_t *images, dw_intrinsics *lenses,
                                 double *unit, dw_error *error) {
    const char *key;
    json_t *image;
    json_object_foreach(images, key, image) {
        size_t frame = dw_metadata_find_frame(metadata, (double)strtoll(key, NULL, 10));
        double own_unit = number(image, "depth_scale") / 1000;
        if (frame == DW_NO_FRAME || !find_pinhole(image, &lenses[frame]))
            continue;
        if (own_unit != 0 && (!(own_unit >= 1e-6 && own_unit <= 1) || (*unit && own_unit != *unit)))
            return dw_fail(error, DW_ERROR_DATA, "image %.20s has a depth_scale of its own", key);
        *unit = own_unit;
        DW_TRY(read_bop_pose(metadata, frame, image, error));
    }
    for (size_t i = 0; i < metadata->listing->frame_count; i++)
        if (!dw_intrinsics_are_plausible(&lenses[i]))
            return dw_fail(error, DW_ERROR_DATA, "it has no cam_K for %s",
                           dw_shot_pair_lead(&metadata->listing->frames[i])->name);
    return dw_metadata_add_lens(metadata, DW_DEPTH, &(dw_lens){lenses[0]}, 0, 0, error);
}

/* Some of BOP's sets are cropped about the object, so that each image has a lens of its own. */
dw_status dw_bop_parse(char *text, void *result, dw_error *error) {
    dw_metadata *metadata = result;
    json_t *images;
    double unit = 0;
    DW_TRY(load_json(text, &images, error));
    dw_intrinsics *lenses = calloc(metadata->listing->frame_count + 1, sizeof *lenses);
    dw_status status =
        lenses ? read_bop_images(metadata, images, lenses, &unit, error) : dw_fail_memory(error);
    json_decref(images);
    if (status != DW_OK) {
        free(lenses);
        return status;
    }
    free(metadata->intrinsics);
    metadata->intrinsics = lenses;
    metadata->unit = unit;
    return DW_OK;
}

/* ---- Text ---- */

static dw_status add_named(json_t *named, const char *name, size_t length, const dw_number_row *row,
                           dw_error *error) {
    json_t *value = row->count == 1 ? json_real(row->numbers[0]) : json_array();
    for (size_t i = 0; row->count > 1 && i < row->count; i++)
        json_array_append_new(value, json_real(row->numbers[i]));
    const json_t *earlier = json_object_getn(named, name, length);
    if (earlier && !json_equal(earlier, value)) {
        json_decref(value);
        return dw_fail(error, DW_ERROR_DATA, "it gives %.*s twice", (int)length, name);
    }
    json_object_setn_new(named, name, length, value);
    return DW_OK;
}

/* Lines such as "fx = 525" go into `named`, and lines of bare numbers into `bare`. */
static dw_status sort_lines(char *text, json_t *named, dw_number_row *bare, dw_error *error) {
    dw_lines lines = {text};
    dw_number_row row;
    for (char *line; (line = dw_lines_next(&lines));) {
        bool has_name = (line[0] | ' ') >= 'a' && (line[0] | ' ') <= 'z';
        size_t length = has_name ? strcspn(line, " \t=:,;") : 0;
        char *numbers = line + length + strspn(line + length, " \t=:");
        if (!dw_number_row_read(numbers, &row) && row.count && !has_name)
            return dw_fail(error, DW_ERROR_DATA, "line %u holds more than numbers", lines.number);
        if (has_name && row.count)
            DW_TRY(add_named(named, line, length, &row, error));
        for (size_t i = 0; !has_name && i < row.count && bare->count < DW_MAX_ROW_NUMBERS; i++)
            bare->numbers[bare->count++] = row.numbers[i];
    }
    return DW_OK;
}

dw_status dw_lens_text_parse(char *text, void *metadata, dw_error *error) {
    json_t *named = json_object();
    dw_number_row bare = {0};
    dw_lens lens = {0};
    dw_status status = named ? sort_lines(text, named, &bare, error) : dw_fail_memory(error);
    if (status == DW_OK && bare.count == 0)
        return read_document(metadata, named, error);
    json_decref(named);
    DW_TRY(status);
    if (!read_numbers(&bare, &lens))
        return dw_fail(error, DW_ERROR_DATA,
                       "its %zu numbers are neither a camera matrix nor fx, fy, cx and cy",
                       bare.count);
    return dw_metadata_add_lens(metadata, stream_of_file(metadata), &lens, 0, 0, error);
}

static json_t *sens_camera(const json_t *named, const char *matrix, const char *width,
                           const char *height) {
    return json_pack("{sO*sO*sO*}", "K", member(named, matrix), "width", member(named, width),
                     "height", member(named, height));
}

/* The header of a .sens file, as ScanNet, 3RScan and BundleFusion unpack it. */
dw_status dw_sens_info_parse(char *text, void *metadata, dw_error *error) {
    /* Other files of this name are somebody's notes. */
    if (!strcasestr(text, "m_calibration"))
        return DW_OK;
    json_t *named = json_object();
    dw_status status =
        named ? sort_lines(text, named, &(dw_number_row){0}, error) : dw_fail_memory(error);
    if (status != DW_OK) {
        json_decref(named);
        return status;
    }
    json_object_set_new(
        named, "depth",
        sens_camera(named, "m_calibrationDepthIntrinsic", "m_depthWidth", "m_depthHeight"));
    json_object_set_new(
        named, "color",
        sens_camera(named, "m_calibrationColorIntrinsic", "m_colorWidth", "m_colorHeight"));
    return read_document(metadata, named, error);
}

dw_status dw_pincam_parse(char *text, void *metadata, dw_error *error) {
    dw_number_row row;
    if (!dw_number_rows_join(&(dw_lines){text}, &row) || row.count != 6)
        return dw_fail(error, DW_ERROR_DATA, "it is not a width, a height, fx, fy, cx and cy");
    const double *n = row.numbers;
    return dw_metadata_add_lens(metadata, DW_EITHER_STREAM, &(dw_lens){{n[2], n[3], n[4], n[5]}},
                                n[0], n[1], error);
}
