#include "tools/cli/sink_options.h"

#include <string.h>

#include "sink/options.h"

cli_named_values cli_sink_values;

const char *cli_sink_value(const char *name) {
    const dw_named_option same[] = {{name}, {0}};
    for (char *const *item = cli_sink_values.items; *item; item++) {
        const char *end = strchrnul(*item, '=');
        if (dw_named_option_find(same, *item))
            return *end ? end + 1 : end;
    }
    return NULL;
}

static bool writes(const cli_command *command, const dw_sink_type *type) {
    if (command->sink == CLI_SINK_RECORDING)
        return strcmp(type->name, "dwr") == 0;
    return strstr(dw_named_option_find(dw_sink_export_options, "format")->value, type->name);
}

cli_sink_tables cli_sink_tables_of(const cli_command *command) {
    cli_sink_tables tables = {0};
    const dw_named_option **next = tables.list;
    if (command->sink == CLI_SINK_NONE)
        return tables;
    if (command->sink == CLI_SINK_EXPORT)
        *next++ = dw_sink_export_options;
    *next++ = dw_sink_file_options;
    for (const dw_sink_type *const *type = dw_sink_types; *type; type++)
        if ((*type)->options && writes(command, *type))
            *next++ = (*type)->options;
    return tables;
}
