/* An accepted socket: finds out what it speaks, and carries a session or a tunnel for HTTP. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "server/server_state.h"
#include "server/transport/liveness.h"
#include "server/transport/tunnel.h"

#define TLS_FIRST_BYTE 0x16

/* So that a client with a long queue leaves the loop time for the others. */
#define BYTES_PER_TURN ((size_t)1 << 20)

/* More than a browser or a few programs open at once. */
#define FLOOD_STRANGERS 16

/* How long a peer has to read our last words and hang up. */
#define LINGER_NS (2 * DW_NS_PER_SECOND)

typedef struct dw_connection {
    dw_watcher watcher;
    TAILQ_ENTRY(dw_connection) link;
    dw_server *server;
    uint64_t number;
    dw_channel channel;
    char peer[DW_PEER_CAPACITY];
    bool loopback;

    enum { SILENT, SECURING, SECURED, IN_SESSION, TUNNELLING, LINGERING } stage;
    bool stranger;
    int64_t deadline_ns; /* of a stranger, or of one that is on its way out; otherwise 0 */

    dw_session *session;
    dw_outgoing sending;
    size_t sent;
    dw_tunnel *tunnel;
} dw_connection;

static void free_connection(uv_handle_t *handle) {
    free(handle);
}

static void drop_cargo(dw_connection *connection) {
    dw_session_close(connection->session);
    dw_outgoing_release(&connection->sending);
    dw_tunnel_close(connection->tunnel);
    connection->session = NULL;
    connection->tunnel = NULL;
}

static void close_connection(dw_connection *connection) {
    dw_server *server = connection->server;
    drop_cargo(connection);
    server->connection_count--;
    server->strangers -= connection->stranger;
    TAILQ_REMOVE(&server->connections, connection, link);
    uv_close((uv_handle_t *)&connection->watcher.poll, free_connection);
    dw_channel_close(&connection->channel);
    dw_listener_resume(&server->listener);
    uv_async_send(&server->wake); /* the server may be waiting for the last to go */
}

/* ---- The steps below give false when the connection should be closed ---- */

static bool await(dw_connection *connection, int events) {
    dw_watcher_set(&connection->watcher,
                   events | (connection->channel.must_write ? UV_WRITABLE : 0));
    return true;
}

/* Closing with bytes unread would reset the connection, and the peer might miss our last words. */
static bool linger(dw_connection *connection) {
    drop_cargo(connection);
    dw_channel_finish(&connection->channel);
    connection->stage = LINGERING;
    connection->deadline_ns = dw_clock_monotonic_ns() + LINGER_NS;
    return await(connection, UV_READABLE);
}

static bool discard_input(dw_connection *connection) {
    uint8_t bytes[DW_READ_SIZE];
    dw_channel plain = {.socket = connection->channel.socket};
    return dw_channel_read(&plain, bytes, sizeof bytes) != DW_CHANNEL_CLOSED;
}

static bool send_messages(dw_connection *connection) {
    dw_outgoing *sending = &connection->sending;
    for (size_t total = 0; total < BYTES_PER_TURN;) {
        if (!sending->buffer && !dw_session_next(connection->session, sending))
            return dw_session_is_over(connection->session) ? linger(connection)
                                                           : await(connection, UV_READABLE);
        const uint8_t *bytes = dw_buffer_data(sending->buffer);
        ssize_t count = dw_channel_write(&connection->channel, bytes + connection->sent,
                                         sending->size - connection->sent);
        if (count == DW_CHANNEL_CLOSED)
            return false;
        if (count == 0)
            break;
        total += count;
        connection->sent += count;
        if (connection->sent == sending->size) {
            dw_outgoing_release(sending);
            connection->sent = 0;
        }
    }
    return await(connection, UV_READABLE | UV_WRITABLE);
}

/* Gives the number of bytes, or DW_CHANNEL_CLOSED. */
static ssize_t receive(dw_connection *connection) {
    uint8_t bytes[DW_READ_SIZE];
    ssize_t count = dw_channel_read(&connection->channel, bytes, sizeof bytes);
    if (count > 0)
        dw_session_receive(connection->session, bytes, count);
    return count;
}

/* A client may have asked for a tilt just before it went. */
static void close_after_last_words(dw_connection *connection) {
    for (int reads = 0; connection->session && reads < 8 && receive(connection) > 0;)
        reads++;
    close_connection(connection);
}

static void on_session_ready(void *user) {
    if (!send_messages(user))
        close_after_last_words(user);
}

static bool open_session(dw_connection *connection) {
    dw_server *server = connection->server;
    dw_session_setup setup = {
        .connection = connection->number,
        .fingerprint = connection->channel.tls ? server->identity.fingerprint : NULL,
        .on_ready = on_session_ready,
        .user = connection,
    };
    connection->stage = IN_SESSION;
    connection->session = dw_session_open(server, &setup);
    return connection->session;
}

static bool refuse(dw_connection *connection, dw_status status, const char *text) {
    if (!connection->session && !open_session(connection))
        return false;
    dw_error reason;
    dw_error_set(&reason, status, "%s", text);
    dw_session_refuse(connection->session, &reason);
    return send_messages(connection);
}

static bool refuse_http(dw_connection *connection, const char *text) {
    char reply[256];
    int size = snprintf(reply, sizeof reply,
                        "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\n"
                        "Content-Length: %zu\r\nConnection: close\r\n\r\n%s\n",
                        strlen(text) + 1, text);
    dw_channel_write(&connection->channel, reply, size);
    return linger(connection);
}

static bool pump_tunnel(dw_connection *connection) {
    int events;
    return dw_tunnel_pump(connection->tunnel, &connection->channel, &events)
               ? await(connection, events)
               : linger(connection);
}

static void on_event(void *user);

static bool is_private(const dw_connection *connection) {
    return connection->channel.tls || connection->loopback;
}

static bool begin_http(dw_connection *connection, const uint8_t *bytes, size_t size) {
    dw_server *server = connection->server;
    if (!server->options.http)
        return refuse_http(connection, "This depthwire server has no browser viewer.");
    if (!is_private(connection))
        return refuse_http(connection, "Use the https:// link that the server printed.");
    int far_end;
    connection->tunnel = dw_tunnel_open(&server->loop, bytes, size, on_event, connection, &far_end);
    if (!connection->tunnel)
        return false;
    connection->stage = TUNNELLING;
    connection->deadline_ns = dw_clock_monotonic_ns() + DW_HTTP_STRANGER_SECONDS * DW_NS_PER_SECOND;
    server->options.http->adopt(server->http_state, far_end, connection->number,
                                connection->channel.tls != NULL);
    return pump_tunnel(connection);
}

/* Our messages start with "DW", and the HTTP methods that we answer with another capital. */
static bool take_first_bytes(dw_connection *connection) {
    uint8_t bytes[DW_READ_SIZE];
    ssize_t count = dw_channel_read(&connection->channel, bytes, sizeof bytes);
    if (count <= 0)
        return count == 0 && await(connection, UV_READABLE);
    if (isupper(bytes[0]) && bytes[0] != 'D')
        return begin_http(connection, bytes, count);
    if (!is_private(connection))
        return refuse(connection, DW_ERROR_DENIED,
                      "other machines must use TLS; use the link that the server printed");
    if (!open_session(connection))
        return false;
    dw_session_receive(connection->session, bytes, count);
    return send_messages(connection);
}

static bool secure(dw_connection *connection) {
    int outcome = dw_channel_handshake(&connection->channel);
    if (outcome > 0)
        connection->stage = SECURED;
    return outcome != DW_CHANNEL_CLOSED && await(connection, UV_READABLE);
}

static bool break_silence(dw_connection *connection) {
    SSL_CTX *tls = connection->server->identity.context;
    uint8_t first = 0;
    recv(connection->channel.socket, &first, 1, MSG_PEEK);
    if (!tls || first != TLS_FIRST_BYTE)
        return take_first_bytes(connection);
    connection->stage = SECURING;
    return dw_channel_secure(&connection->channel, tls) && secure(connection);
}

static bool step(dw_connection *connection) {
    switch (connection->stage) {
    case SILENT:
        return break_silence(connection);
    case SECURING:
        return secure(connection);
    case SECURED:
        return take_first_bytes(connection);
    case IN_SESSION:
        return receive(connection) != DW_CHANNEL_CLOSED && send_messages(connection);
    case TUNNELLING:
        return pump_tunnel(connection);
    default:
        return discard_input(connection);
    }
}

static void on_event(void *user) {
    if (!step(user))
        close_after_last_words(user);
}

/* ---- All the connections ---- */

static void expel(dw_connection *connection, const char *reason) {
    bool could_hear = connection->stage == SILENT || connection->stage == SECURED ||
                      (connection->stage == IN_SESSION && connection->stranger);
    if (could_hear)
        refuse(connection, DW_ERROR_LIMIT, reason);
    close_connection(connection);
}

/* A flood from one address pushes out its own connections, and nobody else's. */
static void make_room_for_stranger(dw_server *server, const char *peer) {
    dw_connection *oldest = NULL, *oldest_of_peer = NULL, *each;
    unsigned of_peer = 0;
    TAILQ_FOREACH(each, &server->connections, link) {
        if (each->stranger && !oldest)
            oldest = each;
        if (each->stranger && strcmp(each->peer, peer) == 0 && of_peer++ == 0)
            oldest_of_peer = each;
    }
    if (oldest)
        expel(of_peer >= FLOOD_STRANGERS ? oldest_of_peer : oldest,
              "too many connections are waiting to show a token; try again");
}

void dw_connection_accept(void *user, int socket, const dw_socket_address *peer) {
    dw_server *server = user;
    dw_connection *connection = calloc(1, sizeof *connection);
    if (!connection ||
        dw_watcher_init(&connection->watcher, &server->loop, socket, on_event, connection) != 0) {
        free(connection);
        close(socket);
        return;
    }
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    dw_liveness_watch(socket);
    dw_peer_format(peer, connection->peer);
    if (server->strangers >= DW_MAX_STRANGERS)
        make_room_for_stranger(server, connection->peer);

    connection->server = server;
    connection->number = ++server->last_connection_number;
    connection->channel.socket = socket;
    connection->loopback = dw_address_is_loopback(peer);
    connection->stranger = true;
    connection->deadline_ns = dw_clock_monotonic_ns() + DW_HANDSHAKE_SECONDS * DW_NS_PER_SECOND;
    server->connection_count++;
    server->strangers++;
    TAILQ_INSERT_TAIL(&server->connections, connection, link);
    await(connection, UV_READABLE);
}

static dw_connection *find(const dw_server *server, uint64_t number) {
    dw_connection *connection = TAILQ_FIRST(&server->connections);
    while (connection && connection->number != number)
        connection = TAILQ_NEXT(connection, link);
    return connection;
}

void dw_connection_admit(dw_server *server, uint64_t number) {
    dw_connection *connection = find(server, number);
    if (!connection || !connection->stranger || connection->stage == LINGERING)
        return;
    connection->stranger = false;
    connection->deadline_ns = 0;
    server->strangers--;
}

const char *dw_connection_peer(const dw_server *server, uint64_t number) {
    const dw_connection *connection = find(server, number);
    return connection ? connection->peer : "a client";
}

void dw_connections_sweep(dw_server *server) {
    int64_t now_ns = dw_clock_monotonic_ns();
    for (dw_connection *each = TAILQ_FIRST(&server->connections), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        if (each->deadline_ns && now_ns >= each->deadline_ns) {
            expel(each, "the handshake took too long; the limit is 5 s");
        } else if (dw_liveness_is_dead(each->channel.socket)) {
            dw_server_log(server, "%s no longer answers", each->peer);
            close_connection(each);
        } else if (each->tunnel && dw_tunnel_is_deserted(each->tunnel, now_ns)) {
            linger(each);
        } else if (!each->deadline_ns && each->session && dw_session_is_refused(each->session)) {
            each->deadline_ns = now_ns; /* it is not reading its refusal */
        }
    }
}

void dw_connections_close(dw_server *server) {
    while (!TAILQ_EMPTY(&server->connections))
        close_connection(TAILQ_FIRST(&server->connections));
}
