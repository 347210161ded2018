#include "common/base/options.h"

#include <ctype.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"

#define LIST_CAPACITY 200

typedef struct span {
    const char *text;
    int length;
} span;

static span trim(span word) {
    while (word.length > 0 && isspace((unsigned char)word.text[0]))
        word = (span){word.text + 1, word.length - 1};
    while (word.length > 0 && isspace((unsigned char)word.text[word.length - 1]))
        word.length--;
    return word;
}

/* Cuts off what comes before the separator. With no separator, `rest->text` becomes NULL. */
static span cut(span *rest, char separator) {
    span head = *rest;
    const char *found = memchr(head.text, separator, (unsigned)head.length);
    *rest = (span){0};
    if (found) {
        int length = (int)(found - head.text);
        *rest = (span){found + 1, head.length - length - 1};
        head.length = length;
    }
    return trim(head);
}

static bool is_word(span word, const char *name) {
    return dw_text_is_word(word.text, word.length, name);
}

static void list_word(char list[LIST_CAPACITY], const char *word) {
    dw_text_append(list, LIST_CAPACITY, "%s%s", *list ? ", " : "", word);
}

/* Not strtod, whose decimal point follows the locale of whatever program holds the library. */
static bool parse_decimal(span word, bool fractional, double *value) {
    double digits = 0, scale = 1;
    int digit_count = 0;
    bool after_point = false;
    for (int i = 0; i < word.length; i++) {
        if (word.text[i] == '.' && fractional && !after_point) {
            after_point = true;
        } else if (isdigit((unsigned char)word.text[i]) && scale < 1000) {
            digits = digits * 10 + (word.text[i] - '0');
            scale *= after_point ? 10 : 1;
            digit_count++;
        } else {
            return false;
        }
    }
    *value = digits / scale;
    return digit_count > 0;
}

bool dw_decimal_append(double value, char *text, size_t capacity) {
    long long thousandths = (long long)(value * 1000 + 0.5);
    int decimals = 3, fraction = (int)(thousandths % 1000);
    for (; decimals > 0 && fraction % 10 == 0; decimals--)
        fraction /= 10;
    return dw_text_append(text, capacity, "%lld%s%.*d", thousandths / 1000, decimals ? "." : "",
                          decimals, fraction);
}

static dw_status parse_value(const dw_option *option, span word, double *value, dw_error *error) {
    if (option->choices) {
        for (int i = 0; option->choices[i]; i++) {
            if (is_word(word, option->choices[i])) {
                *value = i;
                return DW_OK;
            }
        }
    } else if (parse_decimal(word, option->fractional, value) && *value >= option->min &&
               *value <= option->max) {
        return DW_OK;
    }
    char allowed[LIST_CAPACITY] = "";
    dw_option_append_allowed(option, allowed, sizeof allowed);
    const char *kind = option->choices      ? "one of "
                       : option->fractional ? "a number, with up to three decimals, from "
                                            : "a whole number from ";
    return dw_fail(error, DW_ERROR_USAGE, "'%.*s' is no value for %s; give %s%s", word.length,
                   word.text, option->name, kind, allowed);
}

static dw_status parse_option(span item, dw_setting *setting, unsigned *seen, dw_error *error) {
    const dw_syntax *syntax = setting->syntax;
    span name = cut(&item, '=');
    char names[LIST_CAPACITY] = "";
    for (unsigned i = 0; i < dw_syntax_option_count(syntax); i++) {
        const dw_option *option = &syntax->options[i];
        list_word(names, option->name);
        if (!is_word(name, option->name))
            continue;
        if (!item.text)
            return dw_fail(error, DW_ERROR_USAGE, "'%s' needs a value; write %s:%s=VALUE",
                           option->name, syntax->name, option->name);
        if (*seen & 1U << i)
            return dw_fail(error, DW_ERROR_USAGE, "'%s' is given twice to %s; keep one",
                           option->name, syntax->name);
        *seen |= 1U << i;
        return parse_value(option, trim(item), &setting->values[i], error);
    }
    return dw_fail(error, DW_ERROR_USAGE, "%s has no option '%.*s'; it takes %s", syntax->name,
                   name.length, name.text, *names ? names : "none");
}

static dw_status fail_needs_one_option(const dw_syntax *syntax, dw_error *error) {
    char names[LIST_CAPACITY] = "";
    for (unsigned i = 0; i < dw_syntax_option_count(syntax); i++)
        list_word(names, syntax->options[i].name);
    return dw_fail(error, DW_ERROR_USAGE, "%s takes exactly one of %s; write %s:%s=1", syntax->name,
                   names, syntax->name, syntax->options[0].name);
}

unsigned dw_syntax_option_count(const dw_syntax *syntax) {
    unsigned count = 0;
    while (count < DW_MAX_OPTIONS && syntax->options[count].name)
        count++;
    return count;
}

dw_status dw_setting_parse(const char *text, size_t length, const dw_syntax *const *table,
                           const char *kind, dw_setting *setting, dw_error *error) {
    span rest = {text, (int)length};
    span name = cut(&rest, ':');
    char names[LIST_CAPACITY] = "";
    for (; *table && !is_word(name, (*table)->name); table++)
        list_word(names, (*table)->name);
    if (!*table && memchr(name.text, '=', (unsigned)name.length))
        return dw_fail(error, DW_ERROR_USAGE,
                       "'%.*s' is not a %s; an option follows its %s after a colon", name.length,
                       name.text, kind, kind);
    if (!*table)
        return dw_fail(error, DW_ERROR_USAGE, "there is no %s '%.*s'; choose from %s", kind,
                       name.length, name.text, names);

    *setting = (dw_setting){.syntax = *table};
    for (unsigned i = 0; i < DW_MAX_OPTIONS; i++)
        setting->values[i] = setting->syntax->options[i].fallback;
    unsigned seen = 0;
    while (rest.text)
        DW_TRY(parse_option(cut(&rest, ':'), setting, &seen, error));
    if (setting->syntax->takes_one && __builtin_popcount(seen) != 1)
        return fail_needs_one_option(setting->syntax, error);
    return DW_OK;
}

bool dw_option_append_value(const dw_option *option, double value, char *text, size_t capacity) {
    return option->choices ? dw_text_append(text, capacity, "%s", option->choices[(int)value])
                           : dw_decimal_append(value, text, capacity);
}

void dw_option_append_allowed(const dw_option *option, char *text, size_t capacity) {
    if (option->choices) {
        for (int i = 0; option->choices[i]; i++)
            dw_text_append(text, capacity, "%s%s", i ? ", " : "", option->choices[i]);
    } else {
        dw_decimal_append(option->min, text, capacity);
        dw_text_append(text, capacity, " to ");
        dw_decimal_append(option->max, text, capacity);
    }
}

static bool is_spelt(const dw_setting *setting, unsigned option) {
    if (!setting->syntax->takes_one)
        return true;
    unsigned given = dw_syntax_option_count(setting->syntax) - 1;
    while (given > 0 && setting->values[given] == 0)
        given--;
    return option == given;
}

bool dw_setting_append(const dw_setting *setting, char *text, size_t capacity) {
    const dw_syntax *syntax = setting->syntax;
    bool whole = dw_text_append(text, capacity, "%s", syntax->name);
    for (unsigned i = 0; whole && i < dw_syntax_option_count(syntax); i++)
        if (is_spelt(setting, i))
            whole = dw_text_append(text, capacity, ":%s=", syntax->options[i].name) &&
                    dw_option_append_value(&syntax->options[i], setting->values[i], text, capacity);
    return whole;
}
