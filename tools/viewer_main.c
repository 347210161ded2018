/* depthwire-view, which `depthwire view` runs. It is a program apart, so that `depthwire` needs no
 * graphics library. */

#include <stdio.h>
#include <stdlib.h>

#include "tools/cli/source_options.h"
#include "tools/commands/view.h"

static dw_status run(char **operands, dw_error *error) {
    cli_view.name = operands[0];
    cli_view.title = cli_source_title(operands[0]);
    cli_view.closes_at_end = cli_source.frames || cli_source.seconds > 0;
    cli_source.default_profile = "live";
    cli_source.wait |= !cli_view.closes_at_end;
    cli_default_rate(DW_RATE_RECORDED);
    cli_view.source = cli_source;
    cli_view.source.named = (const char *const *)cli_driver_values.items;
    return dw_window_run(&cli_view, error);
}

int main(int argc, char **argv) {
    cli_command command = cli_command_view;
    command.run = run;
    int status = cli_command_main(&command, argc, argv);
    /* No exit handlers: a thread may still be waiting for a server, inside libraries. */
    fflush(stdout);
    _Exit(status);
}
