#include "server/server.h"

#include <openssl/crypto.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/thread.h"
#include "server/discovery/discovery.h"
#include "server/transport/connection.h"
#include "server/transport/identity.h"
#include "server/transport/listener.h"

#define TICK_MS 1000

/* How long viewers get to take the last frames of a source that has ended. */
#define VIEWER_DRAIN_SECONDS 3

/* How long MJPEG readers get to take their closing boundary when the server is stopped. */
#define STOP_GRACE_MS 100

struct dw_server {
    dw_server_address address;
    dw_identity identity; /* all zero without TLS */
    dw_service service;
    dw_listener listener;
    dw_connections connections;
    dw_announcement *announcement;

    uv_loop_t loop;
    uv_async_t wake;
    uv_timer_t ticker;
    pthread_t thread;
    bool has_loop, running, stopping;
    atomic_bool stop_wanted;

    /* Once every camera has finished. */
    unsigned drain_seconds, frames_owed, stalled_seconds;
};

#define FIELD(member) DW_OPTION_FIELD(dw_server_options, member)

const dw_named_option dw_server_option_table[] = {
    {"listen", "HOST:PORT", "where to listen; port 0 picks a free one", FIELD(listen)},
    {"lan", NULL, "let other machines in, over TLS", FIELD(lan)},
    {"certificate", "FILE", "a TLS certificate of your own, in PEM form", FIELD(certificate)},
    {"key", "FILE", "its private key, if that is in another file", FIELD(key)},
    {"allow-origin", "ORIGIN", "let this site's pages connect, with the token; may be repeated",
     DW_OPTION_PARSED(dw_server_options, origins, dw_origins_add)},
    {"max-clients", "N", "the most clients at one time", FIELD(max_clients), 1, 4096},
    /* Other users could read it in a command line. */
    {"token", "TOKEN", NULL, FIELD(token)},
    {0},
};

/* ---- The loop thread ---- */

/* The fan-outs are told first, so that clients' leaving is not taken for the end of the play. */
static void stop_serving(dw_server *server) {
    if (uv_is_closing((uv_handle_t *)&server->listener.tcp))
        return;
    for (unsigned i = 0; i < server->service.camera_count; i++)
        dw_fanout_stop(server->service.cameras[i].fanout);
    uv_close((uv_handle_t *)&server->listener.tcp, NULL);
    uv_close((uv_handle_t *)&server->ticker, NULL);
    dw_connections_close(&server->connections);
    dw_http_endpoint_stop(server->connections.http);
    /* Workers and signal handlers may send it until the server is destroyed. */
    uv_unref((uv_handle_t *)&server->wake);
}

static void on_grace_over(uv_timer_t *ticker) {
    stop_serving(ticker->data);
}

static void begin_stopping(dw_server *server) {
    if (server->stopping)
        return;
    server->stopping = true;
    if (dw_http_endpoint_end_streams(server->connections.http))
        uv_timer_start(&server->ticker, on_grace_over, STOP_GRACE_MS, 0);
    else
        stop_serving(server);
}

static bool has_finished(const dw_service *service, unsigned *frames_owed) {
    dw_fanout_status status = {.finished = true};
    *frames_owed = 0;
    for (unsigned i = 0; status.finished && i < service->camera_count; i++) {
        dw_fanout_get_status(service->cameras[i].fanout, &status);
        *frames_owed += status.frames_owed;
    }
    return status.finished;
}

static void on_wake(uv_async_t *wake) {
    dw_server *server = wake->data;
    dw_service *service = &server->service;
    if (uv_is_closing((uv_handle_t *)&server->listener.tcp))
        return;
    for (unsigned i = 0; i < service->camera_count; i++)
        dw_fanout_poll(service->cameras[i].fanout);
    dw_timelines_poll(&service->timelines);
    unsigned frames_owed;
    bool deserted = server->connections.count == service->unauthenticated;
    if (atomic_load(&server->stop_wanted))
        begin_stopping(server);
    else if (deserted && has_finished(service, &frames_owed))
        stop_serving(server);
}

static bool has_drained(dw_server *server) {
    unsigned frames_owed;
    if (!has_finished(&server->service, &frames_owed))
        return false;
    server->stalled_seconds = frames_owed == server->frames_owed ? server->stalled_seconds + 1 : 0;
    server->frames_owed = frames_owed;
    unsigned patience = frames_owed ? server->drain_seconds : VIEWER_DRAIN_SECONDS;
    return patience && server->stalled_seconds > patience;
}

static void on_tick(uv_timer_t *ticker) {
    dw_server *server = ticker->data;
    dw_service_tick(&server->service);
    dw_connections_sweep(&server->connections);
    if (has_drained(server))
        stop_serving(server);
    else if (!server->connections.count)
        uv_timer_stop(ticker); /* an idle server never wakes */
}

static void on_connection(uv_stream_t *listener, int status) {
    dw_server *server = listener->data;
    if (status != 0)
        return;
    dw_connections_accept(&server->connections, listener);
    if (!uv_is_active((uv_handle_t *)&server->ticker))
        uv_timer_start(&server->ticker, on_tick, TICK_MS, TICK_MS);
}

static void *run_loop(void *argument) {
    dw_server *server = argument;
    /* OpenSSL sets itself up at its first use, which the first client need not wait for. */
    dw_token_matches(server->service.token, "");
    uv_run(&server->loop, UV_RUN_DEFAULT);
    return NULL;
}

/* ---- Setting up ---- */

static dw_status open_loop(dw_server *server, dw_error *error) {
    int code = uv_loop_init(&server->loop);
    if (code == 0 && (code = uv_async_init(&server->loop, &server->wake, on_wake)) != 0)
        uv_loop_close(&server->loop);
    if (code)
        return dw_fail(error, DW_ERROR_IO, "cannot start a server: %s", uv_strerror(code));
    uv_timer_init(&server->loop, &server->ticker);
    uv_tcp_init(&server->loop, &server->listener.tcp);
    server->wake.data = server->ticker.data = server->listener.tcp.data = server;
    server->has_loop = true;
    return DW_OK;
}

static dw_status prepare_connections(dw_server *server, const dw_origins *origins,
                                     dw_error *error) {
    dw_connections *connections = &server->connections;
    connections->service = &server->service;
    connections->fingerprint = server->identity.fingerprint;
    connections->closed = &server->wake;
    connections->sockets.loop = &server->loop;
    connections->sockets.tls = server->identity.context;
    connections->sockets.pool = dw_pool_create();
    if (!connections->sockets.pool)
        return dw_fail_memory(error);
    return dw_http_endpoint_start(&server->loop, origins, &connections->http, error);
}

static void write_links(dw_server *server) {
    dw_server_address *address = &server->address;
    dw_link link = server->listener.link;
    address->port = link.port;
    address->loopback = server->listener.loopback;
    address->secure = server->identity.context != NULL;

    dw_link_format(&link, "tcp", address->link);
    memcpy(link.token, server->service.token, sizeof link.token);
    if (server->connections.http)
        dw_link_format(&link, address->secure ? "https" : "http", address->web_link);
    link.pinned = true;
    memcpy(link.fingerprint, server->identity.fingerprint, sizeof link.fingerprint);
    if (address->secure)
        dw_link_format(&link, "tcp", address->link);
}

static dw_status set_up(dw_server *server, const dw_server_options *options, dw_error *error) {
    /* A program may exit while its server runs. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    DW_TRY(open_loop(server, error));
    DW_TRY(
        dw_listener_open(&server->listener, options->listen, options->lan, on_connection, error));
    DW_TRY(dw_service_init(&server->service, options->token, error));
    if (options->lan || !server->listener.loopback || options->certificate || options->key)
        DW_TRY(dw_identity_open(&server->identity, options->certificate, options->key, error));
    DW_TRY(prepare_connections(server, &options->origins, error));
    write_links(server);
    return DW_OK;
}

dw_status dw_server_create(const dw_server_options *options, dw_server **server, dw_error *error) {
    dw_server *made = *server = calloc(1, sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    made->drain_seconds = options->drain_seconds;
    made->service.max_clients =
        options->max_clients ? options->max_clients : DW_DEFAULT_MAX_CLIENTS;
    made->service.on_log = options->on_log;
    made->service.user = options->user;
    TAILQ_INIT(&made->connections.list);
    dw_status status = set_up(made, options, error);
    if (status != DW_OK) {
        dw_server_destroy(made);
        *server = NULL;
    }
    return status;
}

static void wake_loop(void *server) {
    uv_async_send(&((dw_server *)server)->wake);
}

dw_status dw_server_add_camera(dw_server *server, const char *name,
                               const dw_fanout_options *options, dw_fanout **fanout,
                               dw_error *error) {
    dw_service *service = &server->service;
    struct dw_camera_entry camera = {0};
    if (service->camera_count == DW_MAX_CAMERAS ||
        !dw_text_append(camera.name, sizeof camera.name, "%s", name))
        return dw_fail(error, DW_ERROR_LIMIT,
                       "a server has up to %d cameras, with names of up to %zu characters",
                       DW_MAX_CAMERAS, sizeof camera.name - 1);
    dw_fanout_options wired = *options;
    wired.wake_loop = wake_loop;
    wired.user = server;
    DW_TRY(dw_fanout_create(&wired, &camera.fanout, error));
    service->cameras[service->camera_count++] = camera;
    *fanout = camera.fanout;
    return DW_OK;
}

dw_status dw_server_add_replay(dw_server *server, const char *name, const dw_replay *replay,
                               dw_error *error) {
    dw_fanout *fanout;
    dw_source *source;
    DW_TRY(dw_server_add_camera(server, name, &replay->fanout, &fanout, error));
    DW_TRY(dw_source_open(replay->name, &replay->source, &source, error));
    dw_fanout_describe(fanout, dw_source_describe(source));
    bool seekable = dw_source_describe(source)->seekable;
    dw_source_close(source);
    if (!seekable)
        return dw_fail(error, DW_ERROR_USAGE,
                       "a live source has no timeline; run 'depthwire serve' with it, and open the "
                       "link that it prints");

    dw_replay *kept = &server->service.cameras[server->service.camera_count - 1].replay;
    *kept = *replay;
    kept->fanout.wake_loop = wake_loop;
    kept->fanout.user = server;
    return DW_OK;
}

void dw_server_place_camera(dw_server *server, const dw_pose *pose) {
    dw_service *service = &server->service;
    service->cameras[service->camera_count - 1].pose = *pose;
    service->is_rig = true;
}

const dw_server_address *dw_server_address_of(const dw_server *server) {
    return &server->address;
}

/* ---- Running ---- */

dw_status dw_server_start(dw_server *server, dw_error *error) {
    DW_TRY(dw_thread_start(&server->thread, "dw-loop", run_loop, server, error));
    server->running = true;
    return DW_OK;
}

void dw_server_announce(dw_server *server, const char *source_name) {
    if (!server->address.loopback)
        server->announcement = dw_announcement_start(server->address.port, source_name);
}

void dw_server_stop(dw_server *server) {
    atomic_store(&server->stop_wanted, true);
    wake_loop(server);
}

void dw_server_wait(dw_server *server) {
    if (server->running)
        pthread_join(server->thread, NULL);
    server->running = false;
}

void dw_server_destroy(dw_server *server) {
    if (!server)
        return;
    dw_announcement_stop(server->announcement);
    if (server->has_loop) {
        dw_server_stop(server);
        dw_server_wait(server);
        stop_serving(server);
        uv_run(&server->loop, UV_RUN_DEFAULT);
        dw_http_endpoint_destroy(server->connections.http);
        dw_service_destroy(&server->service);
        uv_close((uv_handle_t *)&server->wake, NULL);
        while (uv_loop_close(&server->loop) == UV_EBUSY && uv_loop_alive(&server->loop))
            uv_run(&server->loop, UV_RUN_DEFAULT);
    }
    dw_pool_destroy(server->connections.sockets.pool);
    dw_identity_close(&server->identity);
    free(server);
}
