#include "server/http/endpoint.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/error.h"
#include "server/http/routes.h"

/* libwebsockets sizes its tables by this, and would otherwise use the process's limit. */
#define MAX_VISITORS 4096

/* Browsers send the cookies of every other program on the same host. */
#define MAX_HEADER_BYTES 16384

/* Enough for a slow link to fetch the page. */
#define REQUEST_SECONDS DW_HTTP_STRANGER_SECONDS

#define INPUT_CHECK_US 100000

typedef struct web_state {
    dw_server *server;
    struct lws_context *context; /* cleared by libwebsockets once it is gone */
    struct lws_vhost *host;
} web_state;

static int send_message(dw_visitor *visitor) {
    if (!dw_session_next(visitor->session, &visitor->outgoing))
        return dw_session_is_over(visitor->session) ? DW_WEB_HANG_UP : DW_WEB_GO_ON;
    dw_visitor_queue(visitor, dw_buffer_data(visitor->outgoing.buffer), visitor->outgoing.size);
    return dw_visitor_on_writable(visitor);
}

/* A WebSocket carries the same bytes as TCP, to and from the same kind of session. */
static int begin_websocket(dw_visitor *visitor) {
    dw_session_setup setup = dw_visitor_session_setup(visitor);
    visitor->session = dw_session_open(visitor->server, &setup);
    visitor->framing = LWS_WRITE_BINARY;
    visitor->refill = send_message;
    return visitor->session ? DW_WEB_GO_ON : DW_WEB_HANG_UP;
}

/* While it answers a request, libwebsockets before 4.3 polls for input but reads none. A hang-up or
 * further bytes would keep it spinning for as long as the answer waits for a picture. */
static int check_input(dw_visitor *visitor) {
    if (!visitor->refill || visitor->framing != LWS_WRITE_HTTP)
        return DW_WEB_GO_ON;
    lws_set_timer_usecs(visitor->socket, INPUT_CHECK_US);
    struct pollfd input = {lws_get_socket_fd(visitor->socket), POLLIN, 0};
    return poll(&input, 1, 0) == 1 ? DW_WEB_HANG_UP : DW_WEB_GO_ON;
}

static int on_event(struct lws *socket, enum lws_callback_reasons event, void *user, void *data,
                    size_t size) {
    (void)user;
    dw_visitor *visitor = socket ? lws_get_opaque_user_data(socket) : NULL;
    if (!visitor)
        return DW_WEB_GO_ON;
    switch (event) {
    case LWS_CALLBACK_HTTP:
        dw_visitor_reset(visitor);
        lws_set_timer_usecs(socket, INPUT_CHECK_US);
        return dw_web_route_request(visitor, data);
    case LWS_CALLBACK_TIMER:
        return check_input(visitor);
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        dw_visitor_reset(visitor);
        return dw_web_route_upgrade(visitor, data);
    case LWS_CALLBACK_ESTABLISHED:
        return begin_websocket(visitor);
    case LWS_CALLBACK_RECEIVE:
        if (!visitor->session)
            return DW_WEB_HANG_UP;
        dw_session_receive(visitor->session, data, size);
        lws_callback_on_writable(socket);
        return DW_WEB_GO_ON;
    case LWS_CALLBACK_HTTP_WRITEABLE:
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return dw_visitor_on_writable(visitor);
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_CLOSED_HTTP:
        dw_visitor_reset(visitor);
        return DW_WEB_GO_ON;
    case LWS_CALLBACK_WSI_DESTROY:
        dw_visitor_reset(visitor);
        lws_set_opaque_user_data(socket, NULL);
        free(visitor);
        return DW_WEB_GO_ON;
    default:
        return DW_WEB_GO_ON;
    }
}

static void adopt(void *state, int socket, uint64_t connection, bool secure) {
    web_state *web = state;
    dw_visitor *visitor = malloc(sizeof *visitor);
    if (!visitor) {
        close(socket);
        return;
    }
    /* lws_adopt_socket_vhost would allow TLS, for which version 4.0 then waits for ever. */
    *visitor = (dw_visitor){
        .socket = lws_adopt_descriptor_vhost(web->host, LWS_ADOPT_SOCKET | LWS_ADOPT_HTTP,
                                             (lws_sock_file_fd_type){.sockfd = socket}, NULL, NULL),
        .server = web->server,
        .connection = connection,
        .secure = secure,
    };
    if (visitor->socket)
        lws_set_opaque_user_data(visitor->socket, visitor);
    else
        free(visitor);
}

/* On a loop that is not its own, the first call only begins to close the context's handles. */
static void stop(void *state) {
    web_state *web = state;
    if (web->context)
        lws_context_destroy(web->context);
}

static void destroy(void *state) {
    stop(state);
    free(state);
}

static dw_status start(dw_server *server, uv_loop_t *loop, void **state, dw_error *error) {
    static const struct lws_protocols protocols[] = {
        {DW_WEB_SUBPROTOCOL, on_event, .tx_packet_size = LWS_PRE + DW_WEB_CHUNK_SIZE},
        {0},
    };
    /* Sessions notice dead peers themselves, and let a hidden tab be. */
    static const lws_retry_bo_t no_pings = {0};

    web_state *web = *state = calloc(1, sizeof *web);
    if (!web)
        return dw_fail_memory(error);
    lws_set_log_level(0, NULL);
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        .options = LWS_SERVER_OPTION_LIBUV,
        .foreign_loops = (void *[]){loop},
        .pcontext = &web->context,
        .fd_limit_per_thread = MAX_VISITORS,
        .max_http_header_data = MAX_HEADER_BYTES,
        .timeout_secs = REQUEST_SECONDS,
        .retry_and_idle_policy = &no_pings,
        .uid = -1,
        .gid = -1,
    };
    web->server = server;
    web->context = lws_create_context(&info);
    /* From version 4.3, one that has failed may be given back, to be closed on the loop. */
    web->host = web->context ? lws_get_vhost_by_name(web->context, "default") : NULL;
    if (!web->host)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "libwebsockets cannot run on libuv; install libwebsockets-evlib-uv");
    return DW_OK;
}

const dw_http_endpoint dw_web_endpoint = {start, adopt, stop, destroy};
