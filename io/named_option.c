#include "io/named_option.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"

#define BLANKS " \t\r\n"

static locale_t plain_locale;

/* The C library has this one built in, so it cannot fail. */
static void find_plain_locale(void) {
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

double dw_read_number(const char *text, char **end) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_plain_locale);
    return strtod_l(text, end, plain_locale);
}

bool dw_parse_number(const char *text, double min, double max, double *number) {
    char *end;
    *number = dw_read_number(text, &end);
    return end != text && !end[strspn(end, BLANKS)] && *number >= min && *number <= max;
}

dw_status dw_parse_size(const char *text, void *size, dw_error *error) {
    char *end;
    long width = strtol(text, &end, 10);
    end += strspn(end, BLANKS);
    long height = *end && strchr("xX,", *end) ? strtol(end + 1, &end, 10) : 0;
    if (end[strspn(end, BLANKS)] || DW_MIN(width, height) < 1 ||
        DW_MAX(width, height) > DW_MAX_SIDE)
        return dw_fail(error, DW_ERROR_USAGE,
                       "'%s' is no size; write WIDTHxHEIGHT, each from 1 to %d", text, DW_MAX_SIDE);
    *(dw_size *)size = (dw_size){width, height};
    return DW_OK;
}

static dw_status set_number(const dw_named_option *option, const char *text, void *field,
                            dw_error *error) {
    bool whole = option->type != DW_FIELD_DOUBLE;
    double number;
    if (!dw_parse_number(text, option->min, option->max, &number) ||
        (whole && (number >= 0x1p64 || number != (double)(uint64_t)number)))
        return dw_fail(error, DW_ERROR_USAGE, "--%s takes a %snumber from %.15g to %.15g, not '%s'",
                       option->name, whole ? "whole " : "", option->min, option->max, text);
    if (option->type == DW_FIELD_U64)
        *(uint64_t *)field = (uint64_t)number;
    else if (option->type == DW_FIELD_U32)
        *(uint32_t *)field = (uint32_t)number;
    else
        *(double *)field = number;
    return DW_OK;
}

static dw_status set_choice(const char *name, const char *words, const char *text, int *choice,
                            dw_error *error) {
    const char *word = words;
    for (int index = 0; *word; index++) {
        size_t length = strcspn(word, "|");
        if (dw_text_is_word(word, length, text)) {
            *choice = index;
            return DW_OK;
        }
        word += length + (word[length] == '|');
    }
    return dw_fail(error, DW_ERROR_USAGE, "--%s takes %s, not '%s'", name, words, text);
}

static dw_status set_flag(const char *name, const char *text, bool *flag, dw_error *error) {
    int choice = 1;
    if (text)
        DW_TRY(set_choice(name, "false|true|0|1", text, &choice, error));
    *flag = choice % 2;
    return DW_OK;
}

dw_status dw_named_option_set(const dw_named_option *option, const char *text, void *fields,
                              dw_error *error) {
    void *field = option->variable ? option->variable : (char *)fields + option->offset;
    if (option->type == DW_FIELD_FLAG)
        return set_flag(option->name, text, field, error);
    if (dw_text_is_empty(text))
        return dw_fail(error, DW_ERROR_USAGE, "--%s is empty; give it %s", option->name,
                       option->value);
    switch (option->type) {
    case DW_FIELD_TEXT:
        *(const char **)field = text;
        return DW_OK;
    case DW_FIELD_CHOICE:
        return set_choice(option->name, option->value, text, field, error);
    case DW_FIELD_PARSED:
        return option->parse(text, field, error);
    default:
        return set_number(option, text, field, error);
    }
}

static bool has_name(const char *named, const char *name) {
    for (; *name; name++, named++)
        if (*name != (*named == '_' ? '-' : tolower((unsigned char)*named)))
            return false;
    return *named == '\0' || *named == '=';
}

const dw_named_option *dw_named_option_find(const dw_named_option *table, const char *named) {
    for (; table && table->name; table++)
        if (has_name(named, table->name))
            return table;
    return NULL;
}

dw_status dw_named_options_apply(const dw_named_option *table, const char *const *named,
                                 void *fields, dw_error *error) {
    for (; named && *named; named++) {
        const dw_named_option *option = dw_named_option_find(table, *named);
        const char *equals = strchr(*named, '=');
        if (option)
            DW_TRY(dw_named_option_set(option, equals ? equals + 1 : NULL, fields, error));
    }
    return DW_OK;
}
