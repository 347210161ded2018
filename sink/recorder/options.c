#include "sink/recorder/options.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"

/* A smaller bare number was more likely meant as parts, days or gigabytes than as bytes. */
#define MIN_BARE_BYTES 100000

#define MAX_BYTES 1e18

/* The bytes in "", "B", "k", "MB", "GiB" and the like; 0 for anything else. */
static double unit_bytes(const char *unit) {
    static const char prefixes[] = "kmgtp";
    const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
    double bytes = 1;
    if (prefix) {
        bool binary = tolower((unsigned char)unit[1]) == 'i';
        bytes = pow(binary ? 1024 : 1000, (double)(prefix - prefixes + 1));
        unit += binary ? 2 : 1;
    }
    unit += tolower((unsigned char)*unit) == 'b';
    return unit[strspn(unit, " \t\r\n")] ? 0 : bytes;
}

static dw_status parse_bytes(const char *text, void *bytes, dw_error *error) {
    char digits[40] = "";
    size_t length = strspn(text, " \t0123456789.e+");
    double number, unit = unit_bytes(text + length);
    bool bare = !text[length + strspn(text + length, "\r\n")];
    if (!dw_text_append(digits, sizeof digits, "%.*s", (int)length, text) ||
        !dw_parse_number(digits, bare ? MIN_BARE_BYTES : 0, MAX_BYTES, &number) ||
        number * unit < 1 || number * unit > MAX_BYTES)
        return dw_fail(error, DW_ERROR_USAGE,
                       "--keep takes a size with its unit, such as 500MB or 1.5TB, not '%s'", text);
    *(uint64_t *)bytes = (uint64_t)(number * unit);
    return DW_OK;
}

const dw_named_option dw_recorder_option_table[] = {
    {"key-every", "FRAMES", "frames between keys (default: a second's); 1 seeks fastest",
     DW_OPTION_FIELD(dw_recorder_options, key_every), .min = 1, .max = DW_MAX_KEY_EVERY},
    {"split", "SECONDS", "record to a folder, in parts of this length that are named by their time",
     DW_OPTION_FIELD(dw_recorder_options, split), .min = 0.01, .max = DW_MAX_SECONDS},
    {"keep", "SIZE", "delete the oldest parts when they pass this size, such as 50GB",
     DW_OPTION_PARSED(dw_recorder_options, keep, parse_bytes)},
    {0},
};

dw_status dw_recorder_options_read(const dw_sink_options *given, dw_recorder_options *options,
                                   dw_error *error) {
    *options = (dw_recorder_options){given->key_every};
    DW_TRY(dw_named_options_apply(dw_recorder_option_table, given->named, options, error));
    if (options->key_every > DW_MAX_KEY_EVERY)
        return dw_fail(error, DW_ERROR_USAGE, "keys can be at most %d frames apart",
                       DW_MAX_KEY_EVERY);
    if (options->keep && options->split == 0)
        return dw_fail(error, DW_ERROR_USAGE, "--keep deletes whole parts, so it needs --split");
    return DW_OK;
}
