/* For a build without libwebsockets. */
#include <unistd.h>

#include "server/http/endpoint.h"

dw_status dw_http_endpoint_start(uv_loop_t *loop, const dw_origins *origins,
                                 dw_http_endpoint **started, dw_error *error) {
    (void)loop, (void)origins, (void)error;
    *started = NULL;
    return DW_OK;
}

void dw_http_endpoint_adopt(dw_http_endpoint *endpoint, int socket, dw_peer *peer, bool secure) {
    (void)endpoint, (void)peer, (void)secure;
    close(socket);
}

bool dw_http_endpoint_end_streams(dw_http_endpoint *endpoint) {
    (void)endpoint;
    return false;
}

void dw_http_endpoint_stop(dw_http_endpoint *endpoint) {
    (void)endpoint;
}

void dw_http_endpoint_destroy(dw_http_endpoint *endpoint) {
    (void)endpoint;
}
