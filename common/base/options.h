/* The "name:option=value:option=value" syntax of filter stages and codecs. */
#pragma once

#include "depthwire.h"

#define DW_MAX_OPTIONS 8

typedef struct dw_option {
    const char *name;
    const char *help;
    double fallback, min, max; /* none negative; the fallback is within the range */
    bool fractional;           /* up to three decimals; otherwise a whole number */
    const char *const
        *choices; /* NULL-terminated words in place of a number: the value is an index */
} dw_option;

/* What the parser and --help know of a stage or a codec. It is the first member of both types. */
typedef struct dw_syntax {
    const char *name;
    const char *summary;
    dw_option options[DW_MAX_OPTIONS]; /* those in use come first */
    bool takes_one; /* exactly one option must be given; the others are 0, and are not spelt */
} dw_syntax;

/* A parsed item: its row in the table, and a value for each of that row's options. */
typedef struct dw_setting {
    const dw_syntax *syntax;
    double values[DW_MAX_OPTIONS];
} dw_setting;

unsigned dw_syntax_option_count(const dw_syntax *syntax);

/* Appends a number that is not negative, with up to three decimals and a point in any locale. */
bool dw_decimal_append(double value, char *text, size_t capacity);

/* Append one value, or all that are allowed ("0 to 255", "haar, cdf53"), to the string in `text`.
 */
bool dw_option_append_value(const dw_option *option, double value, char *text, size_t capacity);
void dw_option_append_allowed(const dw_option *option, char *text, size_t capacity);

/* Parses the `length` bytes at `text` against a NULL-terminated table, ignoring letter case and
 * blanks around words. The message quotes the wrong word, and calls the rows `kind`. */
dw_status dw_setting_parse(const char *text, size_t length, const dw_syntax *const *table,
                           const char *kind, dw_setting *setting, dw_error *error);

/* Appends the setting, with every option spelt out, to the string in `text`. False if it is cut. */
bool dw_setting_append(const dw_setting *setting, char *text, size_t capacity);
