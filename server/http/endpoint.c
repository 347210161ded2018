#include "server/http/endpoint.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/error.h"
#include "server/http/routes.h"

/* libwebsockets sizes its tables by this, and would otherwise use the process's limit. */
#define MAX_WEB_CLIENTS 4096

/* Browsers send the cookies of every other program on the same host. */
#define MAX_HEADER_BYTES 16384

/* Enough for a slow link to fetch the page. */
#define REQUEST_SECONDS DW_HTTP_TOKEN_SECONDS

#define INPUT_CHECK_US 100000

struct dw_http_endpoint {
    struct lws_context *context; /* cleared by libwebsockets once it is gone */
    struct lws_vhost *host;
    uv_loop_t *loop;
    dw_origins origins;
};

static int send_message(dw_web_client *client) {
    if (!dw_session_next(client->session, &client->outgoing))
        return dw_session_is_over(client->session) ? DW_WEB_HANG_UP : DW_WEB_GO_ON;
    dw_web_client_queue(client, dw_buffer_data(client->outgoing.buffer), client->outgoing.size);
    return dw_web_client_on_writable(client);
}

/* A WebSocket carries the same bytes as TCP, to and from the same kind of session. */
static int begin_websocket(dw_web_client *client) {
    dw_session_setup setup = dw_web_client_session_setup(client);
    client->session = dw_session_open(&setup);
    client->framing = LWS_WRITE_BINARY;
    client->refill = send_message;
    return client->session ? DW_WEB_GO_ON : DW_WEB_HANG_UP;
}

/* While it answers a request, libwebsockets before 4.3 polls for input but reads none. A hang-up or
 * further bytes would keep it spinning for as long as the answer waits for a picture. */
static int check_input(dw_web_client *client) {
    if (!client->refill || client->framing != LWS_WRITE_HTTP)
        return DW_WEB_GO_ON;
    lws_set_timer_usecs(client->socket, INPUT_CHECK_US);
    struct pollfd input = {lws_get_socket_fd(client->socket), POLLIN, 0};
    return poll(&input, 1, 0) == 1 ? DW_WEB_HANG_UP : DW_WEB_GO_ON;
}

static int end_stream(dw_web_client *client, bool *found) {
    if (client->feed) {
        dw_session_refuse(client->session, &(dw_error){DW_END, "the server has stopped"});
        lws_callback_on_writable(client->socket);
        *found = true;
    }
    return DW_WEB_GO_ON;
}

static int on_event(struct lws *socket, enum lws_callback_reasons event, void *user, void *data,
                    size_t size) {
    (void)user;
    dw_web_client *client = socket ? lws_get_opaque_user_data(socket) : NULL;
    if (!client)
        return DW_WEB_GO_ON;
    switch (event) {
    case LWS_CALLBACK_HTTP:
        dw_web_client_reset(client);
        lws_set_timer_usecs(socket, INPUT_CHECK_US);
        return dw_web_route_request(client, data);
    case LWS_CALLBACK_TIMER:
        return check_input(client);
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        dw_web_client_reset(client);
        return dw_web_route_upgrade(client, data);
    case LWS_CALLBACK_ESTABLISHED:
        return begin_websocket(client);
    case LWS_CALLBACK_RECEIVE:
        if (!client->session)
            return DW_WEB_HANG_UP;
        dw_session_receive(client->session, data, size);
        lws_callback_on_writable(socket);
        return DW_WEB_GO_ON;
    case LWS_CALLBACK_HTTP_WRITEABLE:
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return dw_web_client_on_writable(client);
    case LWS_CALLBACK_USER:
        return end_stream(client, data);
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_CLOSED_HTTP:
        dw_web_client_reset(client);
        return DW_WEB_GO_ON;
    case LWS_CALLBACK_WSI_DESTROY:
        dw_web_client_reset(client);
        lws_set_opaque_user_data(socket, NULL);
        dw_peer_release(client->peer);
        free(client);
        return DW_WEB_GO_ON;
    default:
        return DW_WEB_GO_ON;
    }
}

void dw_http_endpoint_adopt(dw_http_endpoint *endpoint, int socket, dw_peer *peer, bool secure) {
    dw_web_client *client = malloc(sizeof *client);
    if (!client) {
        close(socket);
        return;
    }
    /* lws_adopt_socket_vhost would allow TLS, for which version 4.0 then waits for ever. */
    *client = (dw_web_client){
        .socket = lws_adopt_descriptor_vhost(endpoint->host, LWS_ADOPT_SOCKET | LWS_ADOPT_HTTP,
                                             (lws_sock_file_fd_type){.sockfd = socket}, NULL, NULL),
        .secure = secure,
        .loop = endpoint->loop,
        .origins = &endpoint->origins,
    };
    if (!client->socket) {
        free(client);
        return;
    }
    client->peer = dw_peer_retain(peer);
    lws_set_opaque_user_data(client->socket, client);
}

bool dw_http_endpoint_end_streams(dw_http_endpoint *endpoint) {
    bool found = false;
    if (endpoint && endpoint->host)
        lws_callback_all_protocol_vhost_args(endpoint->host, NULL, LWS_CALLBACK_USER, &found, 0);
    return found;
}

/* On a loop that is not its own, the first call only begins to close the context's handles. */
void dw_http_endpoint_stop(dw_http_endpoint *endpoint) {
    if (endpoint && endpoint->context)
        lws_context_destroy(endpoint->context);
}

void dw_http_endpoint_destroy(dw_http_endpoint *endpoint) {
    dw_http_endpoint_stop(endpoint);
    free(endpoint);
}

dw_status dw_http_endpoint_start(uv_loop_t *loop, const dw_origins *origins,
                                 dw_http_endpoint **started, dw_error *error) {
    static const struct lws_protocols protocols[] = {
        {DW_WEB_SUBPROTOCOL, on_event, .tx_packet_size = LWS_PRE + DW_WEB_CHUNK_SIZE},
        {0},
    };
    /* Sessions notice dead peers themselves, and let a hidden tab be. */
    static const lws_retry_bo_t no_pings = {0};

    dw_http_endpoint *endpoint = *started = calloc(1, sizeof *endpoint);
    if (!endpoint)
        return dw_fail_memory(error);
    endpoint->loop = loop;
    endpoint->origins = *origins;
    lws_set_log_level(0, NULL);
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        .options = LWS_SERVER_OPTION_LIBUV,
        .foreign_loops = (void *[]){loop},
        .pcontext = &endpoint->context,
        .fd_limit_per_thread = MAX_WEB_CLIENTS,
        .max_http_header_data = MAX_HEADER_BYTES,
        .timeout_secs = REQUEST_SECONDS,
        .retry_and_idle_policy = &no_pings,
        .uid = -1,
        .gid = -1,
    };
    endpoint->context = lws_create_context(&info);
    /* From version 4.3, one that has failed may be given back, to be closed on the loop. */
    endpoint->host = endpoint->context ? lws_get_vhost_by_name(endpoint->context, "default") : NULL;
    if (!endpoint->host)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "libwebsockets cannot run on libuv; install libwebsockets-evlib-uv");
    return DW_OK;
}
