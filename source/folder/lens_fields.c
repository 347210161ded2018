#include "source/folder/lens_fields.h"

#include <math.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "source/folder/names.h"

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

bool dw_lens_from_numbers(const dw_number_row *row, dw_lens *lens) {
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

/* ---- JSON ---- */

dw_status dw_json_load(const char *text, json_t **document, dw_error *error) {
    json_error_t problem;
    if (!(*document = json_loads(text, JSON_DECODE_INT_AS_REAL, &problem)))
        return dw_fail(error, DW_ERROR_DATA, "line %d: %s", problem.line, problem.text);
    return DW_OK;
}

/* ORB-SLAM writes Camera.fx, where others write fx. */
static const char *without_section(const char *key) {
    const char *dot = strchr(key, '.');
    return dot && dw_name_matches("@(camera?(1)|rgbd).*", key) ? dot + 1 : key;
}

json_t *dw_json_member(const json_t *object, const char *names) {
    const char *key;
    json_t *value;
    for (size_t length; (length = strcspn(names, " ")); names += length + (names[length] == ' '))
        json_object_foreach((json_t *)object, key, value) {
            if (dw_text_is_word(names, length, without_section(key)))
                return value;
        }
    return NULL;
}

double dw_json_number(const json_t *object, const char *names) {
    const json_t *value = dw_json_member(object, names);
    return !value || json_is_number(value) ? json_number_value(value) : NAN;
}

static void append(const json_t *value, dw_number_row *row) {
    if (json_is_number(value) && row->count < DW_MAX_ROW_NUMBERS)
        row->numbers[row->count++] = json_number_value(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        append(json_array_get(value, i), row);
}

/* OpenCV and ROS keep a matrix's numbers under "data". */
dw_number_row dw_json_numbers(const json_t *value) {
    dw_number_row row = {0};
    append(json_is_object(value) ? dw_json_member(value, "data") : value, &row);
    return row;
}

bool dw_pinhole_from_json(const json_t *object, dw_intrinsics *pinhole) {
    dw_number_row matrix = dw_json_numbers(dw_json_member(
        object, "intrinsic_matrix camera_matrix cam_K K intrinsics intrinsic camera_intrinsics"));
    if (read_matrix(&matrix, pinhole) ||
        (matrix.count == 4 && read_pinhole(matrix.numbers, pinhole)))
        return true;
    *pinhole = (dw_intrinsics){dw_json_number(object, "fx fl_x"), dw_json_number(object, "fy fl_y"),
                               dw_json_number(object, "cx ppx"), dw_json_number(object, "cy ppy")};
    return pinhole->fx != 0 && dw_json_member(object, "cx ppx") && dw_json_member(object, "cy ppy");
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

dw_status dw_distortion_from_json(const json_t *object, dw_distortion *distortion,
                                  dw_error *error) {
    const char *name =
        json_string_value(dw_json_member(object, "distortion_model camera_model model type"));
    dw_distortion_model model = model_named(name ? name : "");
    dw_number_row row = dw_json_numbers(dw_json_member(
        object, "coeffs distortion_coefficients dist_coeffs distortion_coeffs distortion dist D"));
    if (row.count == 0 && model == DW_DISTORTION_FISHEYE)
        row = (dw_number_row){{dw_json_number(object, "k1"), dw_json_number(object, "k2"),
                               dw_json_number(object, "k3"), dw_json_number(object, "k4")},
                              4};
    else if (row.count == 0)
        row = (dw_number_row){{dw_json_number(object, "k1"), dw_json_number(object, "k2"),
                               dw_json_number(object, "p1"), dw_json_number(object, "p2"),
                               dw_json_number(object, "k3"), dw_json_number(object, "k4"),
                               dw_json_number(object, "k5"), dw_json_number(object, "k6")},
                              8};
    if (!read_distortion(row.numbers, row.count, distortion))
        return dw_fail(error, DW_ERROR_DATA, "it has not 4, 5 or 8 coefficients of distortion");
    if (distortion->model != DW_DISTORTION_NONE)
        distortion->model = model;
    return DW_OK;
}
