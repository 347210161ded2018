#include "source/rig/file.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/geometry/pose.h"
#include "io/output_file.h"
#include "io/whole_file.h"
#include "source/source.h"

#define VERSION 1
#define MAX_FILE_BYTES ((size_t)1 << 20)
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

#define fail(error, ...) dw_fail(error, DW_ERROR_DATA, __VA_ARGS__)

/* ---- One camera ---- */

static bool is_name(const char *text) {
    size_t length = strlen(text);
    return length && length < DW_CAMERA_NAME_CAPACITY && strspn(text, NAME_CHARACTERS) == length;
}

/* A misspelt "pose" that was passed over would put a camera in the wrong place. `known` is a list
 * of names in quotes. */
static dw_status check_fields(json_t *object, const char *known, dw_error *error) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        char quoted[80];
        snprintf(quoted, sizeof quoted, "\"%.64s\"", key);
        if (!is_name(key) || (!strstr(known, quoted) && strcmp(key, "comment") != 0))
            return fail(error, "there is no field %s; there are %s and \"comment\"", quoted, known);
    }
    return DW_OK;
}

/* Names become file names, on disks that may ignore letter case, and ROS's names, which have no
 * '-'. */
static bool are_alike(const char *a, const char *b) {
    for (; *a && *b; a++, b++)
        if (tolower(*a) != tolower(*b) && !(strchr("_-", *a) && strchr("_-", *b)))
            return false;
    return *a == *b;
}

static dw_status check_name(const dw_rig_file *rig, const char *name, dw_error *error) {
    if (!is_name(name))
        return fail(error, "a name is 1 to %d letters, digits, '_' and '-'",
                    DW_CAMERA_NAME_CAPACITY - 1);
    for (unsigned i = 0; i < rig->count; i++)
        if (are_alike(name, rig->cameras[i].name))
            return fail(error, "the name is too like that of \"%s\"", rig->cameras[i].name);
    if (rig->count == DW_MAX_CAMERAS)
        return dw_fail(error, DW_ERROR_LIMIT, "a rig has up to %d cameras", DW_MAX_CAMERAS);
    return DW_OK;
}

static dw_status read_source(dw_rig_entry *camera, const json_t *value, const char *folder,
                             dw_error *error) {
    const char *name = json_string_value(value);
    if (json_is_null(value))
        return DW_OK;
    if (dw_text_is_empty(name))
        return fail(error, "\"source\" must name a source, as \"kinect:0\" or \"tcp://HOST\"");
    if (dw_rig_file_is_named(name))
        return fail(error, "\"source\" must be one camera, and not another rig");
    bool relative = name[0] != '/' && dw_source_name_is_path(name);
    if (asprintf(&camera->source, "%s%s", relative ? folder : "", name) >= 0)
        return DW_OK;
    camera->source = NULL;
    return dw_fail_memory(error);
}

/* Four rows of four, as NumPy's tolist() gives them, are as good as sixteen in a row. */
static bool read_matrix(const json_t *value, double matrix[16]) {
    bool nested = json_array_size(value) == 4;
    for (size_t i = 0; i < 16; i++) {
        const json_t *row = nested ? json_array_get(value, i / 4) : value;
        const json_t *number = json_array_get(row, nested ? i % 4 : i);
        if (json_array_size(row) != (nested ? 4 : 16) || !json_is_number(number))
            return false;
        matrix[i] = json_number_value(number);
    }
    return true;
}

static dw_status read_pose(dw_rig_entry *camera, const json_t *value, dw_error *error) {
    double matrix[16];
    dw_error fault;
    if (!value || json_is_null(value))
        return DW_OK;
    if (!read_matrix(value, matrix))
        return fail(error, "\"pose\" must be 16 numbers: a 4x4 matrix by rows, in metres");
    if (dw_pose_from_matrix(matrix, &camera->pose, &fault) != DW_OK)
        return fail(error, "\"pose\": %s", fault.message);
    return DW_OK;
}

static bool put_value(FILE *text, const json_t *value) {
    if (!value || json_is_object(value) || json_is_array(value) || json_is_null(value))
        return false;
    if (json_is_string(value))
        fputs(json_string_value(value), text);
    else
        json_dumpf(value, text, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    return true;
}

/* A list becomes its items with commas between, as on the command line. */
static dw_status read_option(char **named, const char *name, const json_t *value, dw_error *error) {
    size_t size;
    FILE *text = open_memstream(named, &size);
    if (!text)
        return dw_fail_memory(error);
    fprintf(text, "%s=", name);
    bool plain = put_value(text, json_is_array(value) ? json_array_get(value, 0) : value);
    for (size_t i = 1; plain && i < json_array_size(value); i++) {
        fputc(',', text);
        plain = put_value(text, json_array_get(value, i));
    }
    if (fclose(text) != 0 || !*named)
        return dw_fail_memory(error);
    return plain ? DW_OK
                 : fail(error,
                        "\"options\": \"%.64s\" must be text, a number, true, false or a list of "
                        "those",
                        name);
}

static dw_status read_options(dw_rig_entry *camera, json_t *options, dw_error *error) {
    if (options && (!json_is_object(options) || json_object_size(options) > DW_MAX_RIG_OPTIONS))
        return fail(error, "\"options\" must hold up to %d options, as {\"streams\": \"depth\"}",
                    DW_MAX_RIG_OPTIONS);
    char **named = camera->named;
    const char *name;
    json_t *value;
    json_object_foreach(options, name, value) {
        DW_TRY(read_option(named++, name, value, error));
    }
    return DW_OK;
}

static dw_status read_fields(dw_rig_file *rig, const char *name, json_t *fields, const char *folder,
                             dw_error *error) {
    DW_TRY(check_name(rig, name, error));
    if (!json_is_object(fields))
        return fail(error, "it must be an object, as {\"source\": \"kinect:0\"}");
    DW_TRY(check_fields(fields, "\"source\", \"pose\", \"options\"", error));
    dw_rig_entry *camera = &rig->cameras[rig->count++];
    dw_text_append(camera->name, sizeof camera->name, "%s", name);
    DW_TRY(read_source(camera, json_object_get(fields, "source"), folder, error));
    DW_TRY(read_pose(camera, json_object_get(fields, "pose"), error));
    return read_options(camera, json_object_get(fields, "options"), error);
}

static dw_status read_camera(dw_rig_file *rig, const char *name, json_t *fields, const char *folder,
                             dw_error *error) {
    dw_status status = read_fields(rig, name, fields, folder, error);
    if (status != DW_OK)
        dw_error_prefix(error, "camera \"%.64s\"", name);
    return status;
}

/* ---- The file ---- */

static dw_status check_top(json_t *root, dw_error *error) {
    const json_t *version = json_object_get(root, "depthwire");
    if (!json_is_number(version))
        return fail(error, "it is not a rig, which begins {\"depthwire\": %d, \"cameras\": {",
                    VERSION);
    if (json_number_value(version) != VERSION)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "\"depthwire\" is %g, and this program reads only rigs of version %d",
                       json_number_value(version), VERSION);
    DW_TRY(check_fields(root, "\"depthwire\", \"cameras\"", error));
    if (!json_object_size(json_object_get(root, "cameras")))
        return fail(error, "\"cameras\" must name at least one, as {\"left\": {\"source\": "
                           "\"kinect:0\"}}");
    return DW_OK;
}

dw_status dw_rig_file_parse(dw_rig_file *rig, const char *text, size_t size, const char *folder,
                            dw_error *error) {
    size_t mark = size >= 3 && memcmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    json_error_t fault;
    *rig = (dw_rig_file){0};
    rig->root = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &fault);
    if (!rig->root)
        return fail(error, "line %d is not JSON in UTF-8: %s", fault.line, fault.text);
    DW_TRY(check_top(rig->root, error));
    const char *name;
    json_t *fields, *cameras = json_object_get(rig->root, "cameras");
    json_object_foreach(cameras, name, fields) {
        DW_TRY(read_camera(rig, name, fields, folder, error));
    }
    for (unsigned i = 0; i < rig->count; i++)
        if (rig->cameras[i].source)
            return DW_OK;
    return fail(error, "no camera has a source");
}

dw_status dw_rig_file_read(dw_rig_file *rig, const char *path, dw_error *error) {
    char *text;
    size_t size;
    *rig = (dw_rig_file){0};
    DW_TRY(dw_whole_file_read(path, MAX_FILE_BYTES, &text, &size, error));
    const char *slash = strrchr(path, '/');
    char *folder = strndup(path, slash ? (size_t)(slash - path) + 1 : 0);
    dw_status status =
        folder ? dw_rig_file_parse(rig, text, size, folder, error) : dw_fail_memory(error);
    if (status != DW_OK)
        dw_error_prefix(error, "%s", path);
    snprintf(rig->path, sizeof rig->path, "%s", path);
    free(folder);
    free(text);
    return status;
}

dw_status dw_rig_file_add(dw_rig_file *rig, const char *name, const char *source,
                          const dw_pose *pose, dw_error *error) {
    if (!rig->root)
        rig->root = json_pack("{s:i, s:{}}", "depthwire", VERSION, "cameras");
    json_t *fields = json_pack("{s:s?}", "source", source);
    dw_status status = read_camera(rig, name, fields, "", error);
    if (status == DW_OK && json_object_set(json_object_get(rig->root, "cameras"), name, fields))
        status = dw_fail_memory(error);
    json_decref(fields);
    DW_TRY(status);
    rig->cameras[rig->count - 1].pose = *pose;
    return dw_pose_check(pose, error);
}

const dw_rig_entry *dw_rig_file_find(const dw_rig_file *rig, const char *name) {
    for (unsigned i = 0; i < rig->count; i++)
        if (strcmp(rig->cameras[i].name, name) == 0)
            return &rig->cameras[i];
    return NULL;
}

static void destroy_entry(dw_rig_entry *camera) {
    free(camera->source);
    for (char **named = camera->named; *named; named++)
        free(*named);
}

void dw_rig_file_hide_sourceless(dw_rig_file *rig) {
    unsigned kept = 0;
    for (unsigned i = 0; i < rig->count; i++)
        if (rig->cameras[i].source)
            rig->cameras[kept++] = rig->cameras[i];
        else
            destroy_entry(&rig->cameras[i]);
    rig->count = kept;
}

/* ---- Writing ---- */

json_t *dw_rig_pose_to_json(const dw_pose *pose) {
    double m[16];
    dw_pose_matrix(pose, m);
    return pose->known ? json_pack("[ffff ffff ffff ffff]", m[0], m[1], m[2], m[3], m[4], m[5],
                                   m[6], m[7], m[8], m[9], m[10], m[11], m[12], m[13], m[14], m[15])
                       : json_null();
}

static bool store_pose(json_t *fields, const dw_pose *pose) {
    json_object_del(fields, "pose");
    return !pose->known || json_object_set_new(fields, "pose", dw_rig_pose_to_json(pose)) == 0;
}

/* Jansson gives each number a line. Only white space changes, since no string holds a line end. */
static void put_poses_in_rows(char *text) {
    static const char opening[] = "\n      \"pose\": [\n";
    while ((text = strstr(text, opening))) {
        text += strlen(opening);
        for (int i = 1; i < 16 && (text = strchr(text, '\n')); i++) {
            char *next = text + strspn(text, "\n ");
            if (i % 4)
                memmove(text, next - 1, strlen(next) + 2);
            text++;
        }
        if (!text)
            return;
    }
}

dw_status dw_rig_file_write(dw_rig_file *rig, const char *path, dw_error *error) {
    const json_t *cameras = json_object_get(rig->root, "cameras");
    for (const dw_rig_entry *camera = rig->cameras; camera < rig->cameras + rig->count; camera++)
        if (!store_pose(json_object_get(cameras, camera->name), &camera->pose))
            return dw_fail_memory(error);
    char *text = json_dumps(rig->root, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    if (!text)
        return dw_fail_memory(error);
    put_poses_in_rows(text);
    dw_status status = dw_output_replace_text(path, text, error);
    free(text);
    return status;
}

void dw_rig_file_destroy(dw_rig_file *rig) {
    for (unsigned i = 0; i < rig->count; i++)
        destroy_entry(&rig->cameras[i]);
    json_decref(rig->root);
    *rig = (dw_rig_file){0};
}
