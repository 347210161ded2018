#include "server/http/routes.h"

#include <string.h>
#include <strings.h>

#include "common/base/util.h"
#include "server/http/assets.h"
#include "server/http/guard.h"
#include "server/http/pages.h"

#define STREAM_PATH "/stream"

static const struct {
    const char *path;
    int (*answer)(dw_web_client *client, const dw_web_query *query);
} private_pages[] = {
    {"/status", dw_web_status},         {"/metrics", dw_web_metrics},
    {"/snapshot.jpg", dw_web_snapshot}, {"/stream.mjpg", dw_web_mjpeg},
    {"/depth.png", dw_web_depth_png},   {"/depth.mjpg", dw_web_depth_mjpeg},
};

static bool copy_header(dw_web_client *client, enum lws_token_indexes name, char *value,
                        size_t capacity) {
    return lws_hdr_copy(client->socket, value, (int)capacity, name) >= 0;
}

/* A browser asks so before it sends another site's request with a token. */
static bool is_preflight(dw_web_client *client) {
    return *client->site && lws_hdr_total_length(client->socket, WSI_TOKEN_OPTIONS_URI);
}

static int check_request(dw_web_client *client, dw_web_request *request) {
    *request = (dw_web_request){.secure = client->secure};
    if (!copy_header(client, WSI_TOKEN_HOST, request->host, sizeof request->host) ||
        !copy_header(client, WSI_TOKEN_ORIGIN, request->origin, sizeof request->origin) ||
        !copy_header(client, WSI_TOKEN_HTTP_AUTHORIZATION, request->authorization,
                     sizeof request->authorization))
        return dw_web_client_refuse(client, HTTP_STATUS_BAD_REQUEST, "a header is too long");
    if (dw_origins_include(client->origins, request->origin))
        memcpy(client->site, request->origin, sizeof client->site);
    if (!is_preflight(client) && !lws_hdr_total_length(client->socket, WSI_TOKEN_GET_URI) &&
        !lws_hdr_total_length(client->socket, WSI_TOKEN_HEAD_URI))
        return dw_web_client_refuse(client, HTTP_STATUS_METHOD_NOT_ALLOWED, "use GET");
    const char *refusal = dw_web_guard_refusal(request, client->origins);
    return refusal ? dw_web_client_refuse(client, HTTP_STATUS_FORBIDDEN, refusal) : DW_WEB_GO_ON;
}

static bool shows_token(dw_web_client *client, const dw_web_request *request) {
    char storage[sizeof request->authorization];
    const char *token = dw_web_guard_token(request, storage);
    if (!token || !dw_token_matches(dw_service_token(client->peer->service), token))
        return false;
    dw_peer_authenticate(client->peer);
    return true;
}

static int send_asset(dw_web_client *client, const dw_web_asset *asset) {
    char accepted[128];
    client->gzipped =
        copy_header(client, WSI_TOKEN_HTTP_ACCEPT_ENCODING, accepted, sizeof accepted) &&
        strstr(accepted, "gzip");
    dw_web_body body = client->gzipped ? asset->gzipped : asset->plain;
    return dw_web_client_respond(client, asset->content_type, body.bytes, body.size);
}

int dw_web_route_request(dw_web_client *client, const char *path) {
    dw_web_request request;
    if (check_request(client, &request) != DW_WEB_GO_ON)
        return DW_WEB_HANG_UP;
    if (is_preflight(client))
        return dw_web_client_respond(client, "text/plain", "", 0);

    for (const dw_web_asset *asset = dw_web_assets; asset->path; asset++)
        if (strcmp(path, asset->path) == 0)
            return send_asset(client, asset);

    for (size_t i = 0; i < DW_COUNT(private_pages); i++) {
        if (strcmp(path, private_pages[i].path) != 0)
            continue;
        dw_web_query query;
        if (shows_token(client, &request))
            return dw_web_query_read(client, &query) == DW_WEB_GO_ON
                       ? private_pages[i].answer(client, &query)
                       : DW_WEB_HANG_UP;
        return dw_web_client_refuse(client, HTTP_STATUS_UNAUTHORIZED,
                                    "send the token as 'Authorization: Bearer TOKEN', or as the "
                                    "password of any user; 'depthwire token' prints it");
    }
    return dw_web_client_refuse(client, HTTP_STATUS_NOT_FOUND,
                                "there are /, /status, /metrics, /snapshot.jpg, /stream.mjpg, "
                                "/depth.png and /depth.mjpg");
}

int dw_web_route_upgrade(dw_web_client *client, const char *protocol) {
    dw_web_request request;
    if (check_request(client, &request) != DW_WEB_GO_ON)
        return DW_WEB_HANG_UP;
    char path[sizeof STREAM_PATH + 1];
    if (strcasecmp(protocol, "websocket") != 0 ||
        !copy_header(client, WSI_TOKEN_GET_URI, path, sizeof path) ||
        strcmp(path, STREAM_PATH) != 0)
        return dw_web_client_refuse(
            client, HTTP_STATUS_BAD_REQUEST,
            "use HTTP/1.1; the only upgrade is to a WebSocket at " STREAM_PATH);
    return DW_WEB_GO_ON;
}
