/* The links that this user has connected with: a file for each host and port, in the configuration
 * folder. */
#pragma once

#include "io/net/link.h"

/* What is remembered of `server`'s address: no token and no fingerprint, if nothing is. */
dw_status dw_known_server_find(const dw_link *server, dw_link *known, dw_error *error);

dw_status dw_known_server_remember(const dw_link *link, dw_error *error);
dw_status dw_known_server_forget(const dw_link *server, dw_error *error);
