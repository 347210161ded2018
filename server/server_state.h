/* The inside of a server, for the files that make it up. All but the hub and the producer belongs
 * to the loop thread. */
#pragma once

#include <sys/queue.h>

#include "io/net/token.h"
#include "server/fanout/producer.h"
#include "server/transport/identity.h"
#include "server/transport/listener.h"

/* Connections that have yet to show the token, and how long they may take. */
#define DW_MAX_STRANGERS 256
#define DW_HANDSHAKE_SECONDS 5

struct dw_server {
    dw_server_options options;
    dw_server_address address;
    dw_identity identity; /* all zero without TLS */
    char token[DW_TOKEN_CAPACITY];
    bool token_from_file; /* then a new one there takes effect */

    dw_hub hub;
    dw_producer producer;

    uv_loop_t loop;
    uv_async_t wake;
    uv_timer_t sweeper;
    dw_listener listener;
    void *http_state;
    TAILQ_HEAD(, dw_connection) connections; /* oldest first */
    TAILQ_HEAD(, dw_session) sessions;
    uint64_t last_connection_number;
    unsigned connection_count, strangers, clients;
    unsigned complaints;  /* logged in this second */
    unsigned idle_sweeps; /* since the source ended and nothing was owed to a complete client */
    int64_t started_ns;

    pthread_t thread;
    bool has_loop, running;
    atomic_bool stop_wanted;
};

void dw_server_log(const dw_server *server, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Logs why a peer was turned away, unless that has just been done many times. */
void dw_server_complain(dw_server *server, const char *peer, const char *reason);

/* Takes up a token that has been replaced, and turns away those who came with the old one. */
void dw_server_refresh_token(dw_server *server);

/* ---- session.c ---- */

/* Calls on_ready for each session with news. */
void dw_sessions_wake(dw_server *server);
void dw_sessions_refuse_clients(dw_server *server, const dw_error *reason);
void dw_session_refuse(dw_session *session, const dw_error *reason);
bool dw_session_is_refused(dw_session *session);

/* ---- connection.c ---- */

/* Takes over a new socket. `user` is the server. */
void dw_connection_accept(void *user, int socket, const dw_socket_address *peer);
/* Makes the connection no longer a stranger. */
void dw_connection_admit(dw_server *server, uint64_t number);
/* The peer's address, for the log. */
const char *dw_connection_peer(const dw_server *server, uint64_t number);
/* Once a second: drops the overdue and the dead. */
void dw_connections_sweep(dw_server *server);
void dw_connections_close(dw_server *server);
