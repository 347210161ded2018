/* Serves one source to many clients, on two threads of its own: a loop for the sockets, and a
 * producer that reads and encodes.
 *
 *     dw_server_create(&(dw_server_options){.listen = "127.0.0.1:0"}, &server, error);
 *     source_options.on_notice = dw_server_notice;
 *     source_options.user = server;
 *     ... open the source, with no choice unless it is another server ...
 *     dw_server_start(server, source, error);
 *     ... clients open dw_server_address_of(server)->link ...
 *     dw_server_stop(server);
 *     dw_server_wait(server, error);
 *     dw_source_close(source);
 *     dw_server_destroy(server);
 */
#pragma once

#include "io/net/link.h"

#define DW_DEFAULT_MAX_CLIENTS 256

typedef struct dw_server dw_server;

/* All zero is the default for every field. Strings must outlive the server. */
typedef struct dw_server_options {
    const char *listen; /* "HOST:PORT", "HOST" or "PORT"; port 0 picks a free one */
    bool lan;           /* use TLS, and listen on every address unless `listen` names one */
    const char *token;  /* NULL: DEPTHWIRE_TOKEN, or else the one in the configuration folder */
    const char *certificate, *key; /* PEM files; NULL: the pair in the configuration folder */
    unsigned max_clients;
    const struct dw_http_endpoint *http; /* server/endpoint.h; NULL refuses HTTP */

    dw_choice choice; /* what clients get unless they name their own */
    bool unpaced;     /* the source plays at DW_RATE_MAX, so the quickest client sets the pace */
    bool always_play; /* a source that can wait does not wait for clients, unless `once` */
    bool once;        /* wait for a client, never skip, and end when the last one leaves */

    /* Borrows each frame on the producer thread, once it is on its way to the clients. A
     * recording's images may be deferred (dw_source_defer). */
    void (*on_frame)(void *user, dw_source *source, const dw_frame *frame);
    /* Gets a line about each client that comes, goes or is refused, and the source's notices. It is
     * called on either thread. */
    void (*on_log)(void *user, const char *line);
    void *user;
} dw_server_options;

typedef struct dw_server_address {
    uint16_t port;
    bool secure;                 /* TLS is offered, and required of other machines */
    bool loopback;               /* only this machine can connect */
    char link[DW_LINK_CAPACITY]; /* tcp://HOST:PORT, with the token and fingerprint if `secure` */
    char web_link[DW_LINK_CAPACITY]; /* http(s)://HOST:PORT/#token=TOKEN */
} dw_server_address;

/* Listens; those who connect wait until the start. */
dw_status dw_server_create(const dw_server_options *options, dw_server **server, dw_error *error);
/* Stops and waits first, if need be. */
void dw_server_destroy(dw_server *server);

const dw_server_address *dw_server_address_of(const dw_server *server);

/* The on_notice for the source, with the server as `user`: tells the log and the clients. */
void dw_server_notice(void *user, dw_notice notice, const char *message);

/* The source is the server's alone until dw_server_wait returns. */
dw_status dw_server_start(dw_server *server, dw_source *source, dw_error *error);

/* Asks the server to end. Safe on any thread and in a signal handler. */
void dw_server_stop(dw_server *server);

/* Returns when the server is stopped, or its source has ended and the clients have had it all. Both
 * give DW_OK; a source that fails gives its error. */
dw_status dw_server_wait(dw_server *server, dw_error *error);
