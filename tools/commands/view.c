#include "tools/commands/view.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "config.h"
#include "tools/commands/view_browser.h"

#define PROGRAM "depthwire-view"
#define GREATEST_SIDE 16384

dw_window_options cli_view = {.width = 1280, .height = 800};

static dw_status parse_size(const char *value, void *window, dw_error *error) {
    char words[2][16], extra;
    double sides[2];
    bool valid = sscanf(value, "%15[0-9]%*1[xX]%15[0-9]%c", words[0], words[1], &extra) == 2;
    for (int i = 0; valid && i < 2; i++)
        valid = dw_parse_number(words[i], DW_WINDOW_LEAST_SIDE, GREATEST_SIDE, &sides[i]);
    if (!valid)
        return dw_fail(error, DW_ERROR_USAGE,
                       "--size takes two sides from %d to %d, as 1280x800, not '%s'",
                       DW_WINDOW_LEAST_SIDE, GREATEST_SIDE, value);
    dw_window_options *options = window;
    options->width = (int)sides[0];
    options->height = (int)sides[1];
    return DW_OK;
}

static bool in_browser;
static dw_server_options server;

static const dw_named_option options[] = {
    {"browser", NULL, "print a link, at which each viewer has a timeline of their own",
     DW_OPTION_VARIABLE(in_browser)},
    {"show", "3d|depth|color|both", "the first view (default: 3d)",
     DW_OPTION_VARIABLE(cli_view.display)},
    {"surface", NULL, "draw a surface in place of points", DW_OPTION_VARIABLE(cli_view.surface)},
    {"size", "WIDTHxHEIGHT", "the window's size (default: 1280x800)",
     DW_OPTION_PARSED_VARIABLE(cli_view, parse_size)},
    {"fullscreen", NULL, "fill the screen", DW_OPTION_VARIABLE(cli_view.fullscreen)},
    {"bare", NULL, "start with the controls hidden", DW_OPTION_VARIABLE(cli_view.controls_hidden)},
    {0},
};

static dw_status run_window(dw_error *error) {
    cli_arguments[0] = PROGRAM;
    char folder[PATH_MAX] = "";
    if (realpath("/proc/self/exe", folder))
        *strrchr(folder, '/') = '\0';
    /* Beside this program, in its build tree, and where it is installed. */
    const char *const places[][2] = {{folder, ""}, {folder, "/client/viewer"}, {DW_BINDIR, ""}};
    for (size_t i = 0; i < DW_COUNT(places); i++) {
        char path[PATH_MAX + 64];
        snprintf(path, sizeof path, "%s%s/" PROGRAM, places[i][0], places[i][1]);
        execv(path, cli_arguments);
        if (errno != ENOENT && errno != ENOTDIR)
            return dw_fail_errno(error, errno, "run", path);
    }
    return dw_fail(error, DW_ERROR_UNSUPPORTED,
                   PROGRAM " is missing; install libsdl2-dev, libsdl2-ttf-dev, libfontconfig-dev "
                           "and libgles-dev and build again, or add --browser");
}

static const char *server_option_given(void) {
    if (server.lan || server.listen)
        return server.lan ? "lan" : "listen";
    if (server.certificate || server.key)
        return server.key ? "key" : "certificate";
    if (server.max_clients)
        return "max-clients";
    return *server.origins.list ? "allow-origin" : NULL;
}

static dw_status run(char **operands, dw_error *error) {
    if (in_browser)
        return cli_view_in_browser(operands[0], server, error);
    if (server_option_given())
        return dw_fail(error, DW_ERROR_USAGE, "--%s needs --browser", server_option_given());
    return run_window(error);
}

const cli_command cli_command_view = {
    .name = "view",
    .operands = "SOURCE",
    .summary = "watch a source in 3D",
    .details =
        "Press ? in the window for its keys. The default profile is 'live'. With --frames or\n"
        "--seconds, the window closes at the end. A server's options need --browser, which by\n"
        "default takes a free port and at most 64 clients.",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .library_options = dw_server_option_table,
    .library_fields = &server,
    .reads_source = true,
    .run = run,
};
