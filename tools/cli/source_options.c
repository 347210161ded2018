#include "tools/cli/source_options.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "source/options.h"
#include "source/source.h"
#include "tools/cli/console.h"

dw_source_options cli_source = {.on_notice = cli_say_notice};

cli_named_values cli_common_values, cli_driver_values;

static bool rate_given, rate_has_default;
static const char *suggestion;

dw_status cli_keep_value(cli_named_values *kept, const char *name, const char *value,
                         dw_error *error) {
    const dw_named_option same[] = {{name}, {0}};
    char **slot = kept->items;
    while (*slot && !dw_named_option_find(same, *slot))
        slot++;
    free(*slot);
    if (asprintf(slot, "%s%s%s", name, value ? "=" : "", value ? value : "") >= 0)
        return DW_OK;
    *slot = NULL;
    return dw_fail_memory(error);
}

dw_status cli_source_set(const char *name, const char *value, dw_error *error) {
    const dw_named_option *common = dw_named_option_find(dw_source_common_options, name);
    if (!common)
        return cli_keep_value(&cli_driver_values, name, value, error);
    rate_given |= strcmp(name, "rate") == 0;
    DW_TRY(dw_named_option_set(common, value, &cli_source, error));
    return cli_keep_value(&cli_common_values, name, value, error);
}

void cli_source_suggest(const char *flag) {
    suggestion = flag;
}

dw_status cli_source_allow_lan(const char *name, dw_error *error) {
    bool can = dw_named_option_find(dw_source_type_of(name)->options, "lan");
    return can ? cli_source_set("lan", NULL, error) : DW_OK;
}

void cli_default_rate(double rate) {
    if (!rate_given)
        cli_source.rate = rate;
    rate_has_default = true;
}

const char *cli_source_title(const char *name) {
    static char path[PATH_MAX];
    if (!name || !dw_source_name_is_path(name))
        return NULL;
    snprintf(path, sizeof path, "%s", name);
    const char *title = basename(path);
    return strspn(title, "./") == strlen(title) ? NULL : title;
}

bool cli_source_paces_endless(void) {
    return !rate_given && !rate_has_default && !cli_source.frames && cli_source.seconds == 0;
}

dw_status cli_source_open(const char *name, dw_source **source, dw_error *error) {
    const char *named[CLI_MAX_OPTIONS + 2] = {suggestion};
    bool suits = suggestion && dw_named_option_find(dw_source_type_of(name)->options, suggestion);
    memcpy(named + 1, cli_driver_values.items, sizeof cli_driver_values.items);
    dw_source_options options = cli_source;
    options.named = suits ? named : named + 1;
    dw_status status =
        dw_source_open_watching(name, &options, cli_interrupt_descriptor(), source, error);
    if (cli_interrupted()) {
        dw_source_close(*source);
        *source = NULL;
        return dw_fail(error, DW_INTERRUPTED, "interrupted before the source was open");
    }
    DW_TRY(status);
    dw_source_watch(*source, -1);

    /* Unpaced, an endless source would fill a disk before anyone could stop it. */
    const dw_description *description = dw_source_describe(*source);
    bool endless = cli_source.loop || (description->seekable && !description->frame_count &&
                                       !description->duration_ns);
    if (endless && cli_source_paces_endless())
        dw_source_set_rate(*source, DW_RATE_RECORDED);
    return DW_OK;
}

dw_status cli_source_read(dw_source *source, dw_frame *frame, dw_error *error) {
    *frame = (dw_frame){0};
    dw_source_watch(source, cli_interrupt_descriptor());
    while (!cli_interrupted()) {
        dw_status status = dw_source_read(source, frame, DW_FOREVER, error);
        if (status != DW_INTERRUPTED)
            return status;
    }
    return dw_fail(error, DW_END, "interrupted");
}
