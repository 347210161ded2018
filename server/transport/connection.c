#include "server/transport/connection.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "server/session.h"
#include "server/transport/listener.h"
#include "server/transport/liveness.h"
#include "server/transport/tunnel.h"

/* Connections that have yet to show the token, and how long they may take. */
#define MAX_UNAUTHENTICATED 256
#define HANDSHAKE_NS (5 * DW_NS_PER_SECOND)

/* More than a browser or a few programs open at once. */
#define FLOOD_CONNECTIONS 16

/* So that a client with a long queue leaves the loop time for the others. */
#define BYTES_PER_TURN ((size_t)1 << 20)

/* How long a peer has to read the last message and hang up. */
#define LINGER_NS (2 * DW_NS_PER_SECOND)

typedef struct dw_connection {
    TAILQ_ENTRY(dw_connection) link;
    dw_connections *all;
    dw_socket *socket;
    dw_peer *peer;
    bool loopback;

    enum { DETECTING, IN_SESSION, TUNNELLING, LINGERING } state;
    int64_t deadline_ns; /* to show the token or, once it is ending, to hang up */
    dw_session *session;
    dw_tunnel *tunnel;
} dw_connection;

/* A function that may call this one must not touch the connection afterwards. */
static void close_connection(void *user) {
    dw_connection *connection = user;
    dw_connections *all = connection->all;
    dw_session_close(connection->session);
    dw_tunnel_close(connection->tunnel);
    dw_socket_close(connection->socket);
    dw_peer_disconnect(connection->peer);
    TAILQ_REMOVE(&all->list, connection, link);
    all->count--;
    free(connection);
    uv_async_send(all->closed);
}

/* ---- Lingering ---- */

static void discard(void *user, const uint8_t *bytes, size_t size) {
    (void)user, (void)bytes, (void)size;
}

static void close_if_done(void *user) {
    const dw_socket *socket = ((dw_connection *)user)->socket;
    if (dw_socket_is_broken(socket) || (dw_socket_has_ended(socket) && !dw_socket_is_busy(socket)))
        close_connection(user);
}

/* Closing with bytes unread would reset the connection, and the peer might miss what was sent. */
static void linger(void *user) {
    static const dw_socket_events events = {discard, close_if_done, close_if_done};
    dw_connection *connection = user;
    dw_session_close(connection->session);
    dw_tunnel_close(connection->tunnel);
    connection->session = NULL;
    connection->tunnel = NULL;
    connection->state = LINGERING;
    connection->deadline_ns = dw_clock_monotonic_ns() + LINGER_NS;
    dw_socket_start(connection->socket, &events, connection);
    dw_socket_shut_down(connection->socket);
    close_if_done(connection);
}

/* ---- A session ---- */

/* After a failed write the input is still read to its end: it may hold a last tilt. */
static bool can_send(const dw_connection *connection) {
    return connection->session && !dw_socket_is_busy(connection->socket) &&
           !dw_socket_is_broken(connection->socket);
}

/* Gives the number of bytes. */
static size_t send_batch(dw_connection *connection) {
    dw_outgoing messages[DW_SOCKET_BATCH];
    unsigned count = 0;
    size_t size = 0;
    while (count < DW_SOCKET_BATCH && dw_session_next(connection->session, &messages[count]))
        size += messages[count++].size;
    if (count)
        dw_socket_send(connection->socket, messages, count);
    return size;
}

static void send_messages(void *user) {
    dw_connection *connection = user;
    for (size_t total = 0, size; can_send(connection) && (size = send_batch(connection));) {
        total += size;
        if (total >= BYTES_PER_TURN && can_send(connection))
            dw_socket_yield(connection->socket);
    }
    if (can_send(connection) && dw_session_is_over(connection->session))
        linger(connection);
}

static bool open_session(dw_connection *connection) {
    bool secure = dw_socket_is_secure(connection->socket);
    connection->state = IN_SESSION;
    connection->session = dw_session_open(&(dw_session_setup){
        connection->peer, secure ? connection->all->fingerprint : NULL, send_messages, connection});
    return connection->session;
}

/* ---- HTTP ---- */

static bool is_private(const dw_connection *connection) {
    return dw_socket_is_secure(connection->socket) || connection->loopback;
}

static void refuse_http(dw_connection *connection, const char *text) {
    char reply[256];
    int size = snprintf(reply, sizeof reply,
                        "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\n"
                        "Content-Length: %zu\r\nConnection: close\r\n\r\n%s\n",
                        strlen(text) + 1, text);
    dw_socket_write(connection->socket, reply, size);
    linger(connection);
}

static void open_tunnel(dw_connection *connection, const uint8_t *bytes, size_t size) {
    dw_connections *all = connection->all;
    int far_end;
    connection->tunnel = dw_tunnel_open(&all->sockets, connection->socket, bytes, size, linger,
                                        connection, &far_end);
    if (!connection->tunnel) {
        close_connection(connection);
        return;
    }
    connection->state = TUNNELLING;
    connection->deadline_ns = dw_clock_monotonic_ns() + DW_HTTP_TOKEN_SECONDS * DW_NS_PER_SECOND;
    dw_http_endpoint_adopt(all->http, far_end, connection->peer,
                           dw_socket_is_secure(connection->socket));
}

static void begin_http(dw_connection *connection, const uint8_t *bytes, size_t size) {
    if (!connection->all->http)
        refuse_http(connection, "This depthwire server has no browser viewer.");
    else if (!is_private(connection))
        refuse_http(connection, "Use the https:// link that the server printed.");
    else
        open_tunnel(connection, bytes, size);
}

/* ---- Input ---- */

static void on_data(void *user, const uint8_t *bytes, size_t size) {
    static const dw_error needs_tls = {
        DW_ERROR_DENIED, "other machines must use TLS; use the link that the server printed"};
    dw_connection *connection = user;
    /* Our messages start with "DW", and the HTTP methods that we answer with another capital. */
    if (connection->state == DETECTING && isupper(bytes[0]) && bytes[0] != 'D') {
        begin_http(connection, bytes, size);
    } else if (connection->state == DETECTING && !open_session(connection)) {
        close_connection(connection);
    } else {
        if (!is_private(connection))
            dw_session_refuse(connection->session, &needs_tls);
        dw_session_receive(connection->session, bytes, size);
        send_messages(connection);
    }
}

/* ---- All the connections ---- */

/* Gives the reason if that can be done at once. */
static void evict(dw_connection *connection, dw_error reason) {
    if (connection->state == DETECTING)
        open_session(connection);
    if (connection->session)
        dw_session_refuse(connection->session, &reason);
    if (can_send(connection))
        send_batch(connection);
    close_connection(connection);
}

/* A flood from one address pushes out its own connections, and nobody else's. */
static void make_room(dw_connections *all, const char *address) {
    dw_connection *oldest = NULL, *oldest_of_address = NULL, *each;
    unsigned of_address = 0;
    TAILQ_FOREACH(each, &all->list, link) {
        if (each->peer->token_generation)
            continue;
        oldest = oldest ? oldest : each;
        if (strcmp(each->peer->address, address) == 0 && of_address++ == 0)
            oldest_of_address = each;
    }
    if (oldest)
        evict(of_address >= FLOOD_CONNECTIONS ? oldest_of_address : oldest,
              (dw_error){DW_ERROR_LIMIT,
                         "too many connections are waiting to show a token; try again"});
}

void dw_connections_accept(dw_connections *all, uv_stream_t *listener) {
    static const dw_socket_events events = {on_data, close_connection, send_messages};
    dw_socket *socket = dw_socket_accept(&all->sockets, listener);
    if (!socket)
        return;
    dw_socket_address from = {.six = {0}};
    char address[DW_PEER_CAPACITY] = "";
    getpeername(dw_socket_descriptor(socket), &from.any, &(socklen_t){sizeof from});
    dw_peer_format(&from, address);
    if (all->service->unauthenticated >= MAX_UNAUTHENTICATED)
        make_room(all, address);

    dw_connection *connection = malloc(sizeof *connection);
    dw_peer *peer = connection ? dw_peer_connect(all->service, address) : NULL;
    if (!peer) {
        free(connection);
        dw_socket_close(socket);
        return;
    }
    *connection = (dw_connection){.all = all,
                                  .socket = socket,
                                  .peer = peer,
                                  .loopback = dw_address_is_loopback(&from),
                                  .deadline_ns = dw_clock_monotonic_ns() + HANDSHAKE_NS};
    TAILQ_INSERT_TAIL(&all->list, connection, link);
    all->count++;
    dw_liveness_watch(dw_socket_descriptor(socket));
    dw_socket_start(socket, &events, connection);
}

/* A session that is over and still here is not reading its refusal. */
static bool is_overdue(const dw_connection *connection, int64_t now_ns) {
    bool timed = !connection->peer->token_generation || connection->state == LINGERING ||
                 (connection->session && dw_session_is_over(connection->session));
    return timed && now_ns >= connection->deadline_ns;
}

static void sweep(dw_connection *connection, int64_t now_ns) {
    const dw_peer *peer = connection->peer;
    if (is_overdue(connection, now_ns)) {
        evict(connection,
              (dw_error){DW_ERROR_LIMIT, "the handshake took too long; the limit is 5 s"});
    } else if (peer->token_generation &&
               peer->token_generation != peer->service->token_generation) {
        /* As a lost connection, so that those who can read the new token come straight back. */
        evict(connection, (dw_error){DW_ERROR_NETWORK, "the token was replaced"});
    } else if (dw_liveness_is_dead(dw_socket_descriptor(connection->socket))) {
        dw_service_log(peer->service, "%s no longer answers", peer->address);
        close_connection(connection);
    } else if (connection->tunnel && dw_tunnel_has_timed_out(connection->tunnel, now_ns)) {
        linger(connection);
    }
}

void dw_connections_sweep(dw_connections *all) {
    int64_t now_ns = dw_clock_monotonic_ns();
    for (dw_connection *each = TAILQ_FIRST(&all->list), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        sweep(each, now_ns);
    }
}

void dw_connections_close(dw_connections *all) {
    for (dw_connection *each = TAILQ_FIRST(&all->list), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        close_connection(each);
    }
}
