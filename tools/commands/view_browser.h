/* `depthwire view RECORDING --browser`. */
#pragma once

#include "server/server.h"

/* Prints the link, and serves until it is interrupted. */
dw_status cli_view_in_browser(const char *name, dw_server_options options, dw_error *error);
