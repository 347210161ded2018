/* Keeps other web sites away from the camera. Absent headers are empty strings. */
#pragma once

#include "server/http/origins.h"

typedef struct dw_web_request {
    bool secure; /* it came through TLS */
    char host[300], origin[DW_ORIGIN_CAPACITY], authorization[1600];
} dw_web_request;

/* NULL if the request may go on, or else the reason why not. */
const char *dw_web_guard_refusal(const dw_web_request *request, const dw_origins *allowed);

/* The token of "Bearer TOKEN", or the password of "Basic …"; NULL if there is neither. It lies in
 * `storage`. */
const char *dw_web_guard_token(const dw_web_request *request,
                               char storage[sizeof request->authorization]);
