#include <stdio.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "source/tcp/known_servers.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"

static bool replace;
static const char *forget;

static dw_status forget_server(dw_error *error) {
    dw_link server;
    DW_TRY(dw_link_parse(forget, &server, error));
    return dw_known_server_forget(&server, error);
}

static dw_status run(char **operands, dw_error *error) {
    (void)operands;
    if (forget && replace)
        return dw_fail(error, DW_ERROR_USAGE, "give --replace or --forget, not both");
    if (forget)
        return forget_server(error);

    char token[DW_TOKEN_CAPACITY];
    DW_TRY(dw_token_set(token, getenv(DW_TOKEN_VARIABLE), error));
    if (*token && replace)
        return dw_fail(error, DW_ERROR_USAGE,
                       DW_TOKEN_VARIABLE
                       " is set, and would still be the token; change or unset it");
    if (!*token)
        DW_TRY(replace ? dw_token_replace(token, error) : dw_token_load(token, true, error));
    puts(token);
    if (replace)
        cli_say("old links no longer work, even with a server that is running");
    return DW_OK;
}

static const dw_named_option options[] = {
    {"replace", NULL, "make a new token, and so shut out all who have the old one",
     DW_OPTION_VARIABLE(replace)},
    {"forget", "tcp://HOST[:PORT]", "forget the token and fingerprint of another machine's server",
     DW_OPTION_VARIABLE(forget)},
    {0},
};

const cli_command cli_command_token = {
    .name = "token",
    .operands = "",
    .summary = "show or replace the secret that clients need",
    .details = "The token is " DW_TOKEN_VARIABLE " if that is set, and is otherwise kept in\n"
               "~/.config/depthwire/token.",
    .options = options,
    .run = run,
};
