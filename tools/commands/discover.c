#include <stdio.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "server/discovery/discovery.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"

static double seconds = 2;
static bool as_json;

static dw_status print_json(const dw_found_server *servers, size_t count, dw_error *error) {
    json_t *list = json_array();
    for (const dw_found_server *server = servers; server < servers + count; server++) {
        char link[DW_LINK_CAPACITY];
        dw_link_format(&server->link, "tcp", link);
        /* A name that is not UTF-8 becomes null. */
        json_array_append_new(
            list, json_pack("{ssso?so?sssiso?}", "link", link, "name", json_string(server->name),
                            "host", json_string(server->host), "address", server->link.host, "port",
                            server->link.port, "source", json_string(server->source)));
    }
    return cli_print_json(list, error);
}

static void print_text(const dw_found_server *servers, size_t count) {
    for (const dw_found_server *server = servers; server < servers + count; server++) {
        char link[DW_LINK_CAPACITY];
        dw_link_format(&server->link, "tcp", link);
        printf("%-28s %-24s %s\n", link, server->host, server->source);
    }
    if (count == 0)
        cli_say("no server answered; one is announced when it runs with 'depthwire serve --lan'");
}

static dw_status run(char **operands, dw_error *error) {
    (void)operands;
    static dw_found_server servers[256];
    size_t count = 0;
    dw_status status = dw_discover(seconds, servers, DW_COUNT(servers), &count, error);
    /* Discovery is a convenience: without avahi nothing is found, and nothing is wrong. */
    if (status == DW_ERROR_UNSUPPORTED)
        cli_say("%s", error->message);
    else if (status != DW_OK)
        return status;
    else if (!as_json)
        print_text(servers, count);
    return as_json ? print_json(servers, count, error) : DW_OK;
}

static const cli_option options[] = {
    {"seconds", "S", "how long to listen (default: 2)", .number = &seconds, .min = 0.1, .max = 600},
    {"json", NULL, "print a JSON array", .flag = &as_json},
    {0},
};

const cli_command cli_command_discover = {
    .name = "discover",
    .operands = "",
    .summary = "list the servers on the local network",
    .details =
        "Servers are found by mDNS, through avahi-daemon. The token and the fingerprint are\n"
        "not announced: the first time, connect with the link that the server prints.",
    .options = options,
    .run = run,
};
