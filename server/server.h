/* One port, token and loop thread that serve the fan-outs of one or more cameras.
 *
 *     dw_server_create(&(dw_server_options){.listen = "127.0.0.1:0"}, &server, error);
 *     dw_server_add_camera(server, "", &(dw_fanout_options){0}, &fanout, error);
 *     dw_server_start(server, error);
 *     ... write to the fan-out, and finish it; clients open dw_server_address_of(server)->link ...
 *     dw_server_wait(server);
 *     dw_server_destroy(server);
 *
 * The sink in server_sink.h does that for one camera. */
#pragma once

#include "io/named_option.h"
#include "io/net/link.h"
#include "server/http/origins.h"
#include "server/timeline.h"

#define DW_DEFAULT_MAX_CLIENTS 256

typedef struct dw_server dw_server;

/* All zero is the default for every field. Strings are used during the create call. */
typedef struct dw_server_options {
    const char *listen; /* "HOST:PORT", "HOST" or "PORT"; port 0 picks a free one */
    bool lan;           /* use TLS, and listen on every address unless `listen` names one */
    const char *token;  /* NULL: DEPTHWIRE_TOKEN, or else the one in the configuration folder */
    const char *certificate, *key; /* PEM files; NULL: the pair in the configuration folder */
    dw_origins origins;            /* other sites whose pages may connect */
    unsigned max_clients;

    /* After the end, how long complete clients may take no frame before they are dropped; 0 for as
     * long as they like. */
    unsigned drain_seconds;

    /* Gets a line about each client that comes, goes or is refused, on the loop's thread. */
    void (*on_log)(void *user, const char *line);
    void *user;
} dw_server_options;

/* Those fields by name, for the command and for programs alike. */
extern const dw_named_option dw_server_option_table[];

typedef struct dw_server_address {
    uint16_t port;
    bool secure;                 /* TLS is offered, and required of other machines */
    bool loopback;               /* only this machine can connect */
    char link[DW_LINK_CAPACITY]; /* tcp://HOST:PORT, with the token and fingerprint if `secure` */
    char web_link[DW_LINK_CAPACITY]; /* http(s)://HOST:PORT/#token=TOKEN; empty without HTTP */
} dw_server_address;

/* Listens; those who connect wait until the start. */
dw_status dw_server_create(const dw_server_options *options, dw_server **server, dw_error *error);
/* Stops and waits first, if need be. Nobody may be writing to a fan-out. Accepts NULL. */
void dw_server_destroy(dw_server *server);

/* Before the start, and at least once. Clients ask for the camera as tcp://HOST/NAME, and get the
 * first if they name none. The server owns the fan-out, and sets its `wake_loop`. */
dw_status dw_server_add_camera(dw_server *server, const char *name,
                               const dw_fanout_options *options, dw_fanout **fanout,
                               dw_error *error);

/* The same for a recording that each client plays on a timeline of its own. It never finishes. The
 * recording is opened once here, so that a wrong one is refused at once. */
dw_status dw_server_add_replay(dw_server *server, const char *name, const dw_replay *replay,
                               dw_error *error);

/* Makes the server a rig, with this pose for the camera added last. A client that names no camera
 * then gets their list. */
void dw_server_place_camera(dw_server *server, const dw_pose *pose);

const dw_server_address *dw_server_address_of(const dw_server *server);

dw_status dw_server_start(dw_server *server, dw_error *error);

/* Announces it by mDNS, with this name for its source, if other machines can reach it. Once. */
void dw_server_announce(dw_server *server, const char *source_name);

/* Hangs up on the clients, and stops the fan-outs. Safe on any thread and in a signal handler. */
void dw_server_stop(dw_server *server);

/* Returns when the server is stopped, or every fan-out has finished and its clients have had all.
 */
void dw_server_wait(dw_server *server);
