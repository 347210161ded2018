#include "io/json_reader.h"

#include <string.h>

const json_t *dw_json_field(const json_t *object, const char *key) {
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

double dw_take_number(dw_json_reader *from, const json_t *object, const char *key, double min,
                      double max) {
    const json_t *field = dw_json_field(object, key);
    double value = json_number_value(field);
    if (json_is_number(field) && value >= min && value <= max)
        return value;
    dw_complain(from, "\"%s\" must be a number from %.10g to %.10g", key, min, max);
    return min;
}

double dw_take_number_or(dw_json_reader *from, const json_t *object, const char *key, double min,
                         double max, double fallback) {
    return dw_json_field(object, key) ? dw_take_number(from, object, key, min, max) : fallback;
}

int dw_take_word_or(dw_json_reader *from, const json_t *object, const char *key,
                    const char *const *words, int count, int fallback) {
    const json_t *field = dw_json_field(object, key);
    for (int i = 0; json_is_string(field) && i < count; i++)
        if (strcasecmp(json_string_value(field), words[i]) == 0)
            return i;
    if (field)
        dw_complain(from, "\"%s\" must be a word such as \"%s\"", key, words[1]);
    return fallback;
}

dw_status dw_parse_json(const char *text, json_t **root, dw_error *error) {
    json_error_t fault;
    *root = json_loads(text, 0, &fault);
    return *root ? DW_OK
                 : dw_fail(error, DW_ERROR_DATA,
                           "line %d is not JSON (%s); fix it, or remove the file", fault.line,
                           fault.text);
}
