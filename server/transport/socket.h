/* A libuv stream that may carry TLS. Every call belongs to the loop's thread, which takes no
 * signals and so no SIGPIPE. No event comes from inside a call, or after dw_socket_close. */
#pragma once

#include <openssl/types.h>
#include <uv.h>

#include "server/fanout/outgoing.h"

#define DW_SOCKET_CHUNK ((size_t)64 << 10)

/* A frame's messages leave in one system call, and wake their reader once. */
#define DW_SOCKET_BATCH 6

/* What the sockets of one loop share, so that an idle socket holds no buffer. */
typedef struct dw_socket_context {
    uv_loop_t *loop;
    dw_pool *pool;
    SSL_CTX *tls; /* NULL if it is not offered */
    uint8_t input[DW_SOCKET_CHUNK];
    uint8_t output[DW_SOCKET_CHUNK + 1024]; /* a chunk's TLS records */
    size_t output_size;
} dw_socket_context;

typedef struct dw_socket_events {
    void (*on_data)(void *user, const uint8_t *bytes, size_t size);
    void (*on_end)(void *user);   /* of the input; writing may still work */
    void (*on_drain)(void *user); /* it is no longer busy, and may be broken */
} dw_socket_events;

typedef struct dw_socket dw_socket;

/* Both give NULL if the system refuses, and the second takes over `descriptor` either way. An
 * accepted socket speaks TLS if that is offered and the peer's first byte asks for it. */
dw_socket *dw_socket_accept(dw_socket_context *context, uv_stream_t *listener);
dw_socket *dw_socket_adopt(dw_socket_context *context, int descriptor);
/* Drops whatever is unsent. Accepts NULL. */
void dw_socket_close(dw_socket *socket);

/* Sets who gets the events, and reads until it is paused. */
void dw_socket_start(dw_socket *socket, const dw_socket_events *events, void *user);
void dw_socket_pause(dw_socket *socket, bool paused);

/* Copies what cannot be written at once. */
void dw_socket_write(dw_socket *socket, const void *bytes, size_t size);
/* Takes over up to DW_SOCKET_BATCH messages, and copies none of them but for TLS. The socket must
 * not be busy. */
void dw_socket_send(dw_socket *socket, dw_outgoing *messages, unsigned count);
/* Makes the socket busy until the loop's next turn. */
void dw_socket_yield(dw_socket *socket);
/* Tells the peer that no more will be written. */
void dw_socket_shut_down(dw_socket *socket);

/* Whether bytes are waiting for room. */
bool dw_socket_is_busy(const dw_socket *socket);
/* Whether a write has failed. Later ones are dropped, but there may still be input to read. */
bool dw_socket_is_broken(const dw_socket *socket);
bool dw_socket_has_ended(const dw_socket *socket);
bool dw_socket_is_secure(const dw_socket *socket);

/* For socket options. */
int dw_socket_descriptor(const dw_socket *socket);
