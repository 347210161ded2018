/* Decides what each request gets. */
#pragma once

#include "server/http/visitor.h"

#define DW_WEB_SUBPROTOCOL "depthwire"

int dw_web_route_request(dw_visitor *visitor, const char *path);

/* Whether the request may become a connection of this protocol. */
int dw_web_route_upgrade(dw_visitor *visitor, const char *protocol);
