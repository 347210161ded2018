/* Lenses as JSON or YAML, as NAME = NUMBER lines, and as bare numbers. */
#include <string.h>

#include "common/base/error.h"
#include "io/camera_file.h"
#include "io/yaml_tree.h"
#include "source/folder/lens_fields.h"
#include "source/folder/metadata.h"
#include "source/folder/names.h"

#define MAX_NESTING 3

/* ---- JSON and YAML ---- */

static unsigned stream_named(const char *name, unsigned otherwise) {
    dw_stream label = dw_name_label(name);
    return label <= DW_COLOR ? label : otherwise;
}

static unsigned stream_of_file(const dw_metadata *metadata) {
    return stream_named(basename(metadata->file), DW_EITHER_STREAM);
}

/* What an object's members inherit from it. */
typedef struct scope {
    unsigned stream, nesting;
    double width, height;
} scope;

static dw_status read_object(dw_metadata *metadata, const json_t *object, scope within,
                             size_t *lens_count, dw_error *error) {
    dw_metadata_read_scales(metadata, object);
    dw_number_row size = dw_json_numbers(dw_json_member(object, "resolution"));
    if (size.count == 2) {
        within.width = size.numbers[0];
        within.height = size.numbers[1];
    } else if (dw_json_member(object, "width w image_width")) {
        within.width = dw_json_number(object, "width w image_width");
        within.height = dw_json_number(object, "height h image_height");
    }
    dw_lens lens = {0};
    if (dw_pinhole_from_json(object, &lens.intrinsics)) {
        DW_TRY(dw_distortion_from_json(object, &lens.distortion, error));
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

dw_status dw_lens_json_parse(char *text, void *metadata, dw_error *error) {
    json_t *document;
    /* Our own camera.json is read later, since it outranks these. */
    if (dw_camera_text_is_ours(text))
        return DW_END;
    DW_TRY(dw_json_load(text, &document, error));
    if (json_is_array(document))
        document = json_pack("{so}", "K", document);
    return read_document(metadata, document, error);
}

dw_status dw_lens_yaml_parse(char *text, void *metadata, dw_error *error) {
    json_t *document;
    DW_TRY(dw_yaml_load(text, &document, error));
    return read_document(metadata, document, error);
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
    if (!dw_lens_from_numbers(&bare, &lens))
        return dw_fail(error, DW_ERROR_DATA,
                       "its %zu numbers are neither a camera matrix nor fx, fy, cx and cy",
                       bare.count);
    return dw_metadata_add_lens(metadata, stream_of_file(metadata), &lens, 0, 0, error);
}

static json_t *sens_camera(const json_t *named, const char *matrix, const char *width,
                           const char *height) {
    return json_pack("{sO*sO*sO*}", "K", dw_json_member(named, matrix), "width",
                     dw_json_member(named, width), "height", dw_json_member(named, height));
}

/* The header of a .sens file, as ScanNet, 3RScan and BundleFusion unpack it. */
dw_status dw_sens_info_parse(char *text, void *metadata, dw_error *error) {
    /* Other files of this name are somebody's notes. */
    if (!strcasestr(text, "m_calibration"))
        return DW_END;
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

dw_status dw_focal_length_parse(char *text, void *result, dw_error *error) {
    dw_metadata *metadata = result;
    dw_number_row row;
    if (!dw_number_rows_join(&(dw_lines){text}, &row) || row.count != 1)
        return dw_fail(error, DW_ERROR_DATA, "it is not one focal length");
    double focal = row.numbers[0], width = metadata->width, height = metadata->height;
    dw_lens lens = {{focal, focal, (width - 1) / 2, (height - 1) / 2}};
    return dw_metadata_add_lens(metadata, DW_EITHER_STREAM, &lens, width, height, error);
}
