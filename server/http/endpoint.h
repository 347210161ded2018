/* HTTP and WebSocket on the server's own port and loop, through libwebsockets. */
#pragma once

#include "server/endpoint.h"

extern const dw_http_endpoint dw_web_endpoint;
