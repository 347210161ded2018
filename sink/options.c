#include "sink/options.h"

#include <string.h>

#include "common/base/error.h"
#include "source/options.h"

#define FIELD(member) DW_OPTION_FIELD(dw_sink_options, member)

const dw_named_option dw_sink_file_options[] = {
    {"force", NULL, "replace the file, or the files of an earlier export", FIELD(force)},
    {0},
};

const dw_named_option dw_sink_export_options[] = {
    {"format", "raw|png|tum|fakenect|ply|mcap", "what to write; OUT.ply and OUT.mcap need none",
     FIELD(format)},
    {"registered", NULL, "warp depth into the colour camera's view", FIELD(registered)},
    {0},
};

static const dw_named_option fields[] = {
    {"lan", NULL, NULL, FIELD(lan)},
    {0},
};

dw_status dw_sink_options_resolve(dw_sink_options *options, dw_error *error) {
    dw_source_options shared = {
        .threads = options->threads, .choice = options->choice, .intrinsics = options->intrinsics};
    for (const char *const *named = options->named; named && *named; named++)
        if (dw_source_option_suits_sinks(*named))
            DW_TRY(dw_named_options_apply(dw_source_common_options, (const char *[]){*named, NULL},
                                          &shared, error));
    options->threads = shared.threads;
    options->choice = shared.choice;
    options->intrinsics = shared.intrinsics;
    if (shared.metres_per_unit != 0)
        options->units_per_metre = 1 / shared.metres_per_unit;
    DW_TRY(dw_named_options_apply(dw_sink_file_options, options->named, options, error));
    DW_TRY(dw_named_options_apply(dw_sink_export_options, options->named, options, error));
    return dw_named_options_apply(fields, options->named, options, error);
}

dw_status dw_sink_options_check(const dw_sink_options *options, const dw_sink_type *type,
                                dw_error *error) {
    for (const char *const *named = options->named; named && *named; named++)
        if (!dw_named_option_find(fields, *named) &&
            !dw_named_option_find(dw_sink_file_options, *named) &&
            !dw_named_option_find(dw_sink_export_options, *named) &&
            !dw_source_option_suits_sinks(*named) &&
            !(type->options && dw_named_option_find(type->options, *named)))
            return dw_fail(error, DW_ERROR_USAGE, "%s has no option '%.*s'", type->name,
                           (int)strcspn(*named, "="), *named);
    return DW_OK;
}
