/* Decides what each request gets. */
#pragma once

#include "server/http/client.h"

#define DW_WEB_SUBPROTOCOL "depthwire"

int dw_web_route_request(dw_web_client *client, const char *path);

/* Whether the request may become a connection of this protocol. */
int dw_web_route_upgrade(dw_web_client *client, const char *protocol);
