/* Options as named values. A source, a sink or a command declares each of its options once, in a
 * table, and the command line, its help, Python and the stand-in for libfreenect all work from that
 * table. */
#pragma once

#include "depthwire.h"

/* The type of the field that an option sets. */
typedef enum dw_field_type {
    DW_FIELD_FLAG,   /* bool; the value is true, false, or left out */
    DW_FIELD_TEXT,   /* const char *, which points into the given value */
    DW_FIELD_U32,    /* uint32_t, from min to max */
    DW_FIELD_U64,    /* uint64_t, from min to max */
    DW_FIELD_DOUBLE, /* from min to max */
    DW_FIELD_CHOICE, /* int: the index of one of the words of `value`, which is "a|b|c" */
    DW_FIELD_PARSED  /* whatever `parse` writes */
} dw_field_type;

/* A table ends with a row that has no name. */
typedef struct dw_named_option {
    const char *name;  /* without dashes before it */
    const char *value; /* what --help calls the value; NULL for a flag */
    const char *help;  /* NULL keeps the option off the command line */
    size_t offset;     /* of the field, in the struct that the table fills */
    dw_field_type type;
    double min, max;
    dw_status (*parse)(const char *text, void *field, dw_error *error);
    void *variable; /* if set, this is the field, and the table fills no struct */
} dw_named_option;

/* An int is a choice. */
#define DW_FIELD_TYPE_OF(field)                                                                    \
    _Generic(field, bool: DW_FIELD_FLAG, const char *: DW_FIELD_TEXT, uint32_t: DW_FIELD_U32, \
             uint64_t: DW_FIELD_U64, double: DW_FIELD_DOUBLE, int: DW_FIELD_CHOICE)

/* The rest of a row, for a member of a struct or for a variable. */
#define DW_OPTION_FIELD(owner, member)                                                             \
    offsetof(owner, member), DW_FIELD_TYPE_OF(((owner *)0)->member)
#define DW_OPTION_VARIABLE(name) .type = DW_FIELD_TYPE_OF(name), .variable = &(name)
#define DW_OPTION_PARSED_VARIABLE(name, parser)                                                    \
    .type = DW_FIELD_PARSED, .parse = (parser), .variable = &(name)
#define DW_OPTION_PARSED(owner, member, parser)                                                    \
    offsetof(owner, member), DW_FIELD_PARSED, .parse = (parser)

/* A named value is "name=value", or a flag's "name". Letter case is ignored, and '_' is '-'. */
const dw_named_option *dw_named_option_find(const dw_named_option *table, const char *named);

/* Sets the option's field of `fields` from `text`, which is NULL if no value was given. */
dw_status dw_named_option_set(const dw_named_option *option, const char *text, void *fields,
                              dw_error *error);

/* Sets `fields` from those of the named values that the table has, and passes over the rest. The
 * list ends with NULL; it and the table may be NULL. */
dw_status dw_named_options_apply(const dw_named_option *table, const char *const *named,
                                 void *fields, dw_error *error);

/* strtod, with a decimal point in any locale. */
double dw_read_number(const char *text, char **end);

/* False unless all of `text` is a number from min to max. The locale plays no part. */
bool dw_parse_number(const char *text, double min, double max, double *number);

typedef struct dw_size {
    uint32_t width, height;
} dw_size;

/* A `parse` for WIDTHxHEIGHT, into a dw_size. */
dw_status dw_parse_size(const char *text, void *size, dw_error *error);
