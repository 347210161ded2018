#include "io/yaml_tree.h"

#include <float.h>
#include <string.h>
#include <yaml.h>

#include "common/base/error.h"
#include "io/named_option.h"

#define MAX_NESTING 16
#define MAX_BYTES (1 << 20)
/* OpenCV starts its files with this, which YAML does not allow. */
#define OPENCV_DIRECTIVE "%YAML:"

typedef struct reader {
    yaml_parser_t parser;
    const char *problem;
} reader;

static json_t *read_scalar(const char *text) {
    double number;
    return dw_parse_number(text, -DBL_MAX, DBL_MAX, &number) ? json_real(number)
                                                             : json_string(text);
}

static json_t *read_node(reader *self, unsigned nesting);

static json_t *read_sequence(reader *self, unsigned nesting) {
    json_t *items = json_array();
    for (json_t *item; (item = read_node(self, nesting + 1));)
        json_array_append_new(items, item);
    return items;
}

/* Members whose keys are not words are left out. */
static json_t *read_mapping(reader *self, unsigned nesting) {
    json_t *members = json_object(), *items = read_sequence(self, nesting);
    for (size_t i = 0; i + 1 < json_array_size(items); i += 2) {
        const char *key = json_string_value(json_array_get(items, i));
        json_t *value = json_array_get(items, i + 1);
        const json_t *earlier = key ? json_object_get(members, key) : NULL;
        if (earlier && !json_equal(earlier, value))
            self->problem = "a name is given twice";
        else if (key)
            json_object_set(members, key, value);
    }
    json_decref(items);
    return members;
}

/* NULL at the end of a collection or document, and after a problem. */
static json_t *read_node(reader *self, unsigned nesting) {
    yaml_event_t event;
    if (nesting > MAX_NESTING)
        self->problem = "it is nested too deeply";
    if (self->problem)
        return NULL;
    if (!yaml_parser_parse(&self->parser, &event)) {
        self->problem = self->parser.problem ? self->parser.problem : "out of memory";
        return NULL;
    }
    json_t *node = NULL;
    if (event.type == YAML_STREAM_START_EVENT || event.type == YAML_DOCUMENT_START_EVENT)
        node = read_node(self, nesting);
    else if (event.type == YAML_MAPPING_START_EVENT)
        node = read_mapping(self, nesting);
    else if (event.type == YAML_SEQUENCE_START_EVENT)
        node = read_sequence(self, nesting);
    else if (event.type == YAML_SCALAR_EVENT)
        node = read_scalar((const char *)event.data.scalar.value);
    else if (event.type == YAML_ALIAS_EVENT)
        node = json_null();
    yaml_event_delete(&event);
    return node;
}

dw_status dw_yaml_load(const char *text, json_t **tree, dw_error *error) {
    if (strlen(text) > MAX_BYTES)
        return dw_fail(error, DW_ERROR_LIMIT, "it is larger than 1 MiB");
    if (strncmp(text, OPENCV_DIRECTIVE, strlen(OPENCV_DIRECTIVE)) == 0)
        text += strcspn(text, "\r\n");
    reader self = {0};
    if (!yaml_parser_initialize(&self.parser))
        return dw_fail_memory(error);
    yaml_parser_set_input_string(&self.parser, (const unsigned char *)text, strlen(text));
    *tree = read_node(&self, 0);
    size_t line = self.parser.mark.line + 1;
    yaml_parser_delete(&self.parser);
    if (!self.problem)
        return DW_OK;
    json_decref(*tree);
    return dw_fail(error, DW_ERROR_DATA, "line %zu: %s", line, self.problem);
}
