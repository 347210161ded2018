/* What a server offers and to whom: its cameras, its token and its limit on clients. Sessions,
 * connections and HTTP all use it, and it calls none of them. It belongs to the loop's thread. */
#pragma once

#include "io/net/token.h"
#include "server/timeline.h"

#define DW_PEER_CAPACITY 64

typedef struct dw_service {
    /* For the server to set. */
    unsigned max_clients;
    void (*on_log)(void *user, const char *line);
    void *user;
    unsigned camera_count;
    struct dw_camera_entry {
        char name[DW_CAMERA_NAME_CAPACITY];
        dw_fanout *fanout;
        dw_replay replay; /* if it has a name, `fanout` only describes it */
        dw_pose pose;
    } cameras[DW_MAX_CAMERAS];
    bool is_rig; /* a client that names no camera is sent their list */

    char token[DW_TOKEN_CAPACITY];
    bool token_from_file;      /* then a new one there takes effect */
    unsigned token_generation; /* from 1; it rises when the token is replaced */

    dw_timelines timelines;
    dw_pool *pool; /* for messages that are not images */
    uint64_t id;   /* random, so that a client can tell that the server has restarted */
    int64_t started_ns;
    unsigned clients, unauthenticated;
    uint64_t refusals;
    unsigned recent_refusals; /* since the last tick */
} dw_service;

/* `token` is as in dw_server_options. Destroy the service even if this fails. */
dw_status dw_service_init(dw_service *service, const char *token, dw_error *error);
/* Destroys the cameras' fan-outs too. */
void dw_service_destroy(dw_service *service);

/* Once a second: takes up a replaced token, and sums up the refusals that were not logged. */
void dw_service_tick(dw_service *service);

/* The token as it is now. */
const char *dw_service_token(dw_service *service);

/* An empty name is the first camera. */
dw_status dw_service_find_camera(const dw_service *service, const char *name,
                                 const struct dw_camera_entry **found, dw_error *error);

/* What ends the list of a rig's cameras. */
void dw_service_explain_rig(const dw_service *service, dw_error *error);

void dw_service_log(const dw_service *service, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The far end of a connection. HTTP may hold on to it for a moment after the connection's end. */
typedef struct dw_peer {
    dw_service *service;
    unsigned references;
    char address[DW_PEER_CAPACITY];
    bool connected;
    unsigned token_generation; /* of the token that it has shown; 0 until it has */
} dw_peer;

/* NULL when out of memory. */
dw_peer *dw_peer_connect(dw_service *service, const char *address);
/* Releases the reference that connecting gave. */
void dw_peer_disconnect(dw_peer *peer);
dw_peer *dw_peer_retain(dw_peer *peer);
void dw_peer_release(dw_peer *peer);

/* It has shown the token. */
void dw_peer_authenticate(dw_peer *peer);
/* Counts a refusal, and logs it unless there have just been many. */
void dw_peer_count_refusal(const dw_peer *peer, const char *reason);
