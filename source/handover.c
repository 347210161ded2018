#include "source/handover.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "io/named_option.h"

#define NAME_VARIABLE "DEPTHWIRE_SOURCE"
#define OPTIONS_VARIABLE "DEPTHWIRE_SOURCE_OPTIONS"
#define TIMEOUT_VARIABLE "DEPTHWIRE_TIMEOUT"
#define MAX_TIMEOUT_SECONDS 1e6
#define MAX_OPTIONS_SIZE 4096

static dw_status fail_too_long(dw_error *error) {
    return dw_fail(error, DW_ERROR_LIMIT, "the source's options take more than %d bytes",
                   MAX_OPTIONS_SIZE);
}

dw_status dw_handover_offer(const char *name, const char *const *named, dw_error *error) {
    char lines[MAX_OPTIONS_SIZE] = "";
    for (; *named; named++) {
        char *line = strchr(lines, '\0');
        if (!dw_text_append(lines, sizeof lines, "%s\n", *named))
            return fail_too_long(error);
        for (; line[1]; line++)
            *line = *line == '\n' ? ' ' : *line;
    }
    if (setenv(OPTIONS_VARIABLE, lines, 1) != 0 || setenv(NAME_VARIABLE, name, 1) != 0)
        return dw_fail_memory(error);
    return DW_OK;
}

static bool parse_timeout(const char *text, double *seconds) {
    return text && dw_parse_number(text, 0.001, MAX_TIMEOUT_SECONDS, seconds);
}

dw_status dw_handover_offer_timeout(const char *seconds, dw_error *error) {
    if (!parse_timeout(seconds, &(double){0}))
        return dw_fail(error, DW_ERROR_USAGE,
                       "--timeout takes seconds from 0.001 to %.0f, not '%s'", MAX_TIMEOUT_SECONDS,
                       seconds);
    return setenv(TIMEOUT_VARIABLE, seconds, 1) == 0 ? DW_OK : dw_fail_memory(error);
}

int dw_handover_timeout_ms(void) {
    double seconds;
    return parse_timeout(getenv(TIMEOUT_VARIABLE), &seconds) ? (int)ceil(seconds * 1000)
                                                             : DW_FOREVER;
}

const char *dw_handover_name(void) {
    const char *name = getenv(NAME_VARIABLE);
    return dw_text_is_empty(name) ? NULL : name;
}

dw_status dw_handover_open(const dw_source_options *defaults, dw_source **source, dw_error *error) {
    const char *name = dw_handover_name(), *given = getenv(OPTIONS_VARIABLE);
    if (!name)
        return dw_fail(error, DW_ERROR_USAGE,
                       "no source is named; start this program with 'depthwire run'");
    char lines[MAX_OPTIONS_SIZE] = "", *rest = lines;
    if (given && !dw_text_append(lines, sizeof lines, "%s", given))
        return fail_too_long(error);
    const char *named[MAX_OPTIONS_SIZE / 2 + 1];
    for (const char **next = named; (*next = strtok_r(rest, "\r\n", &rest));)
        next++;
    dw_source_options options = *defaults;
    options.named = named;
    return dw_source_open(name, &options, source, error);
}
