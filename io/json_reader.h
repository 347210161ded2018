/* Takes the fields of our own JSON files one after another, and keeps the first complaint. */
#pragma once

#include <jansson.h>

#include "common/base/error.h"

typedef struct dw_json_reader {
    dw_status status;
    dw_error *error;
} dw_json_reader;

#define dw_complain(from, ...)                                                                     \
    ((from)->status =                                                                              \
         (from)->status ? (from)->status : dw_fail((from)->error, DW_ERROR_DATA, __VA_ARGS__))

/* The caller releases the tree. */
dw_status dw_parse_json(const char *text, json_t **root, dw_error *error);

/* As people type it: in any letter case, and in either spelling. */
const json_t *dw_json_field(const json_t *object, const char *key);

double dw_take_number(dw_json_reader *from, const json_t *object, const char *key, double min,
                      double max);
double dw_take_number_or(dw_json_reader *from, const json_t *object, const char *key, double min,
                         double max, double fallback);
/* The index of one of the words. */
int dw_take_word_or(dw_json_reader *from, const json_t *object, const char *key,
                    const char *const *words, int count, int fallback);
