#include "sink/options.h"

#include <string.h>

#include "common/base/error.h"
#include "source/options.h"

#define FIELD(member) DW_OPTION_FIELD(dw_sink_options, member)

static const dw_named_option fields[] = {
    {"format", "NAME", NULL, FIELD(format)},
    {"force", NULL, NULL, FIELD(force)},
    {"key-every", "FRAMES", NULL, FIELD(key_every), .min = 1, .max = DW_MAX_KEY_EVERY},
    {"registered", NULL, NULL, FIELD(registered)},
    {"lan", NULL, NULL, FIELD(lan)},
    {"depth-scale", "N", NULL, FIELD(units_per_metre), .min = 1, .max = 1e6},
    {0},
};

/* These mean what they do for a source, whose table reads them. */
static const dw_named_option as_for_sources[] = {
    {"threads"},     {"profile"},     {"depth-filter"}, {"color-filter"},
    {"depth-codec"}, {"color-codec"}, {"intrinsics"},   {0},
};

dw_status dw_sink_options_resolve(dw_sink_options *options, dw_error *error) {
    dw_source_options shared = {
        .threads = options->threads, .choice = options->choice, .intrinsics = options->intrinsics};
    for (const char *const *named = options->named; named && *named; named++)
        if (dw_named_option_find(as_for_sources, *named))
            DW_TRY(dw_named_options_apply(dw_source_common_options, (const char *[]){*named, NULL},
                                          &shared, error));
    options->threads = shared.threads;
    options->choice = shared.choice;
    options->intrinsics = shared.intrinsics;
    return dw_named_options_apply(fields, options->named, options, error);
}

dw_status dw_sink_options_check(const dw_sink_options *options, const dw_sink_type *type,
                                dw_error *error) {
    for (const char *const *named = options->named; named && *named; named++)
        if (!dw_named_option_find(fields, *named) &&
            !dw_named_option_find(as_for_sources, *named) &&
            !(type->options && dw_named_option_find(type->options, *named)))
            return dw_fail(error, DW_ERROR_USAGE, "%s has no option '%.*s'", type->name,
                           (int)strcspn(*named, "="), *named);
    return DW_OK;
}
