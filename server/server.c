#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/thread.h"
#include "common/pipeline/profile.h"
#include "server/server_state.h"

#define SWEEP_INTERVAL_MS 1000
#define COMPLAINTS_PER_SWEEP 5

/* How long viewers get to take the last frames of a source that has ended. */
#define FAREWELL_SWEEPS 3

/* ---- The log ---- */

void dw_server_log(const dw_server *server, const char *format, ...) {
    if (!server->options.on_log)
        return;
    char line[sizeof(dw_error) + DW_PEER_CAPACITY + 16];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    server->options.on_log(server->options.user, line);
}

void dw_server_complain(dw_server *server, const char *peer, const char *reason) {
    if (server->complaints++ < COMPLAINTS_PER_SWEEP)
        dw_server_log(server, "%s turned away: %s", peer, reason);
}

void dw_server_notice(void *user, dw_notice notice, const char *message) {
    dw_server *server = user;
    dw_hub *hub = &server->hub;
    dw_server_log(server, "%s", message);
    /* To a relay's clients, the server upstream is the camera. */
    if (notice == DW_NOTICE_RECONNECTING)
        notice = DW_NOTICE_NO_CAMERA;
    dw_hub_lock(hub);
    if (notice == DW_NOTICE_NO_CAMERA || notice == DW_NOTICE_STREAMING) {
        hub->status.streaming = notice == DW_NOTICE_STREAMING;
        hub->absence.code = notice;
        snprintf(hub->absence.text, sizeof hub->absence.text, "%s", message);
    }
    dw_hub_broadcast(hub, notice, message);
    dw_hub_unlock(hub);
}

void dw_server_get_status(dw_server *server, dw_server_status *status) {
    dw_hub_lock(&server->hub);
    *status = server->hub.status;
    dw_hub_unlock(&server->hub);
    status->clients = server->clients;
    status->strangers = server->strangers;
    status->uptime_seconds =
        (double)(dw_clock_monotonic_ns() - server->started_ns) / DW_NS_PER_SECOND;
}

/* ---- The token ---- */

static dw_status find_token(dw_server *server, dw_error *error) {
    const char *given = server->options.token;
    DW_TRY(dw_token_set(server->token, given ? given : getenv(DW_TOKEN_VARIABLE), error));
    server->token_from_file = !*server->token;
    if (!server->token_from_file)
        return DW_OK;
    dw_status status = dw_token_load(server->token, true, error);
    if (status != DW_OK)
        dw_error_prefix(error, "no token, since " DW_TOKEN_VARIABLE " is not set");
    return status;
}

void dw_server_refresh_token(dw_server *server) {
    char token[DW_TOKEN_CAPACITY];
    if (!server->token_from_file || dw_token_load(token, false, NULL) != DW_OK ||
        strcmp(token, server->token) == 0)
        return;
    memcpy(server->token, token, sizeof token);
    dw_server_log(server, "the token has been replaced, so the links above no longer work");
    /* As a lost connection, so that those who can read the new token come straight back. */
    dw_sessions_refuse_clients(server, &(dw_error){DW_ERROR_NETWORK, "the token was replaced"});
}

bool dw_server_admit(dw_server *server, uint64_t connection, const char *token) {
    dw_server_refresh_token(server);
    bool matches = dw_token_matches(server->token, token);
    if (matches)
        dw_connection_admit(server, connection);
    return matches;
}

/* ---- The loop thread ---- */

/* The producer is told first, so that it does not take clients' leaving for the end of the play. */
static void stop_serving(dw_server *server) {
    if (server->listener.socket < 0)
        return; /* the loop is running again only to close its handles */
    dw_hub_lock(&server->hub);
    server->hub.stopping = true;
    pthread_cond_signal(&server->hub.attention);
    dw_hub_unlock(&server->hub);
    dw_listener_close(&server->listener);
    dw_connections_close(server);
    uv_stop(&server->loop);
}

static bool owes_frames(const dw_hub *hub) {
    for (const dw_subscriber *each = hub->subscribers; each; each = each->next)
        if (each->complete && each->ended && !each->left && each->flow.count)
            return true;
    return false;
}

static bool only_strangers_remain(const dw_server *server) {
    return server->connection_count == server->strangers;
}

static void on_wake(uv_async_t *wake) {
    dw_server *server = wake->data;
    dw_sessions_wake(server);
    dw_hub_lock(&server->hub);
    bool finished = server->hub.finished;
    dw_hub_unlock(&server->hub);
    if (atomic_load(&server->stop_wanted) || (finished && only_strangers_remain(server)))
        stop_serving(server);
}

static void on_sweep(uv_timer_t *sweeper) {
    dw_server *server = sweeper->data;
    if (server->complaints > COMPLAINTS_PER_SWEEP)
        dw_server_log(server, "%u more were turned away",
                      server->complaints - COMPLAINTS_PER_SWEEP);
    server->complaints = 0;
    dw_server_refresh_token(server);
    dw_connections_sweep(server);
    dw_listener_resume(&server->listener);

    dw_hub_lock(&server->hub);
    bool idle = server->hub.finished && !owes_frames(&server->hub);
    dw_hub_unlock(&server->hub);
    if (idle && ++server->idle_sweeps > FAREWELL_SWEEPS)
        stop_serving(server);
}

static void *run_loop(void *argument) {
    dw_server *server = argument;
    /* OpenSSL sets itself up at its first use, which the first client need not wait for. */
    dw_token_matches(server->token, "");
    uv_run(&server->loop, UV_RUN_DEFAULT);
    return NULL;
}

/* ---- Life ---- */

static dw_status open_loop(dw_server *server, dw_error *error) {
    int code = uv_loop_init(&server->loop);
    if (code == 0 && (code = uv_async_init(&server->loop, &server->wake, on_wake)) != 0)
        uv_loop_close(&server->loop);
    if (code)
        return dw_fail(error, DW_ERROR_IO, "cannot start a server: %s", uv_strerror(code));
    uv_timer_init(&server->loop, &server->sweeper);
    server->wake.data = server->sweeper.data = server;
    server->has_loop = true;
    return DW_OK;
}

static void write_links(dw_server *server) {
    dw_server_address *address = &server->address;
    dw_link link = server->listener.link;
    address->port = link.port;
    address->loopback = server->listener.loopback;
    address->secure = server->identity.context != NULL;

    dw_link_format(&link, "tcp", address->link);
    memcpy(link.token, server->token, sizeof link.token);
    dw_link_format(&link, address->secure ? "https" : "http", address->web_link);
    link.pinned = true;
    memcpy(link.fingerprint, server->identity.fingerprint, sizeof link.fingerprint);
    if (address->secure)
        dw_link_format(&link, "tcp", address->link);
}

static dw_status set_up(dw_server *server, dw_error *error) {
    const dw_server_options *options = &server->options;
    dw_pipeline pipelines[DW_STREAM_COUNT];
    DW_TRY(dw_hub_init(&server->hub, &server->wake, error));
    DW_TRY(dw_pipelines_resolve(NULL, &options->choice, NULL, pipelines, error));
    DW_TRY(open_loop(server, error));
    DW_TRY(
        dw_listener_open(&server->listener, &server->loop, options->listen, options->lan, error));
    DW_TRY(find_token(server, error));
    if (options->lan || !server->listener.loopback || options->certificate || options->key)
        DW_TRY(dw_identity_open(&server->identity, options->certificate, options->key, error));
    write_links(server);
    return DW_OK;
}

dw_status dw_server_create(const dw_server_options *options, dw_server **server, dw_error *error) {
    dw_server *made = *server = calloc(1, sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    made->options = *options;
    if (!options->max_clients)
        made->options.max_clients = DW_DEFAULT_MAX_CLIENTS;
    made->listener = (dw_listener){.socket = -1, .on_accept = dw_connection_accept, .user = made};
    TAILQ_INIT(&made->connections);
    TAILQ_INIT(&made->sessions);
    dw_status status = set_up(made, error);
    if (status != DW_OK) {
        dw_server_destroy(made);
        *server = NULL;
    }
    return status;
}

const dw_server_address *dw_server_address_of(const dw_server *server) {
    return &server->address;
}

dw_status dw_server_start(dw_server *server, dw_source *source, dw_error *error) {
    const dw_http_endpoint *http = server->options.http;
    server->started_ns = dw_clock_monotonic_ns();
    if (http)
        DW_TRY(http->start(server, &server->loop, &server->http_state, error));
    dw_listener_resume(&server->listener);
    uv_update_time(&server->loop);
    uv_timer_start(&server->sweeper, on_sweep, SWEEP_INTERVAL_MS, SWEEP_INTERVAL_MS);

    DW_TRY(dw_producer_start(&server->producer, &server->hub, source, &server->options, error));
    dw_status status = dw_thread_start(&server->thread, "dw-loop", run_loop, server, error);
    server->running = status == DW_OK;
    if (!server->running) {
        stop_serving(server);
        pthread_join(server->producer.thread, NULL);
    }
    return status;
}

void dw_server_stop(dw_server *server) {
    atomic_store(&server->stop_wanted, true);
    uv_async_send(&server->wake);
}

dw_status dw_server_wait(dw_server *server, dw_error *error) {
    if (server->running) {
        pthread_join(server->thread, NULL);
        pthread_join(server->producer.thread, NULL);
        server->running = false;
    }
    const dw_error *outcome = &server->hub.outcome;
    if (outcome->status == DW_END || outcome->status == DW_OK)
        return DW_OK;
    return dw_fail(error, outcome->status, "%s", outcome->message);
}

static void close_loop(dw_server *server) {
    dw_listener_close(&server->listener);
    uv_close((uv_handle_t *)&server->sweeper, NULL);
    /* The endpoint's sessions may still wake the loop, which must not wait for that. */
    uv_unref((uv_handle_t *)&server->wake);
    if (server->http_state) {
        server->options.http->stop(server->http_state);
        uv_run(&server->loop, UV_RUN_DEFAULT);
        server->options.http->destroy(server->http_state);
    }
    uv_close((uv_handle_t *)&server->wake, NULL);
    while (uv_loop_close(&server->loop) == UV_EBUSY && uv_loop_alive(&server->loop))
        uv_run(&server->loop, UV_RUN_DEFAULT);
}

void dw_server_destroy(dw_server *server) {
    if (!server)
        return;
    if (server->running) {
        dw_server_stop(server);
        dw_server_wait(server, NULL);
    }
    if (server->has_loop)
        close_loop(server);
    dw_hub_destroy(&server->hub);
    dw_identity_close(&server->identity);
    free(server);
}
