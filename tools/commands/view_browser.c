#include "tools/commands/view_browser.h"

#include <poll.h>
#include <stdio.h>

#include "common/base/error.h"
#include "source/rig/file.h"
#include "tools/cli/console.h"
#include "tools/cli/file_limit.h"
#include "tools/cli/source_options.h"

/* Each has a decoder and encoders of their own. */
#define MAX_VIEWERS 64

/* Timelines read it for as long as the server runs. */
static dw_rig_file rig;

static dw_status add_replay(dw_server *server, const char *camera, const char *source,
                            char *const *named, dw_error *error) {
    dw_replay replay = {
        .name = source,
        .source = cli_source,
        .fanout = {cli_source.choice, .threads = cli_source.threads},
    };
    replay.fanout.title = *camera ? camera : cli_source_title(source);
    replay.source.choice = (dw_choice){0};
    replay.source.named = (const char *const *)named;
    return dw_server_add_replay(server, camera, &replay, error);
}

static dw_status add_rig(dw_server *server, const char *name, dw_error *error) {
    DW_TRY(dw_rig_file_load(&rig, name, NULL, error));
    dw_rig_file_hide_sourceless(&rig);
    for (const dw_rig_entry *entry = rig.cameras; entry < rig.cameras + rig.count; entry++) {
        dw_status status = add_replay(server, entry->name, entry->source, entry->named, error);
        if (status != DW_OK) {
            dw_error_prefix(error, "%s", entry->name);
            return status;
        }
        dw_server_place_camera(server, &entry->pose);
    }
    return DW_OK;
}

static dw_status serve(dw_server *server, const char *name, dw_error *error) {
    const dw_server_address *address = dw_server_address_of(server);
    if (!*address->web_link)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "this build has no browser viewer; install libwebsockets-dev, clang, lld "
                       "and wasi-libc, and build again");
    if (dw_rig_file_is_named(name))
        DW_TRY(add_rig(server, name, error));
    else
        DW_TRY(add_replay(server, "", name, cli_driver_values.items, error));
    cli_catch_interrupts();
    DW_TRY(dw_server_start(server, error));
    printf("%s\n", address->web_link);
    fflush(stdout);
    cli_say("open that link in a browser%s; Ctrl-C ends it",
            address->loopback ? " on this machine, or add --lan for a link to share"
                              : ", or share it: whoever has it can watch");
    while (!cli_interrupted())
        poll(&(struct pollfd){cli_interrupt_descriptor(), POLLIN, 0}, 1, -1);
    return DW_OK;
}

dw_status cli_view_in_browser(const char *name, dw_server_options options, dw_error *error) {
    cli_raise_file_limit();
    cli_default_rate(DW_RATE_RECORDED);
    options.max_clients = options.max_clients ? options.max_clients : MAX_VIEWERS;
    options.listen = options.listen ? options.listen : "0";
    dw_server *server;
    DW_TRY(dw_server_create(&options, &server, error));
    dw_status status = serve(server, name, error);
    dw_server_destroy(server);
    dw_rig_file_destroy(&rig);
    return status;
}
