/* Announcing and finding servers on the local network by mDNS, through avahi-daemon. */
#pragma once

#include "io/net/link.h"

#define DW_SERVICE_TYPE "_depthwire._tcp"
#define DW_SERVICE_SOURCE_KEY "source" /* in the TXT record */

typedef struct dw_announcement dw_announcement;

/* Announces a server from a thread of its own, and again whenever the daemon starts anew. `source`
 * is the description's name. Neither token nor fingerprint is ever announced. Returns NULL, which
 * is no reason to stop serving, on a machine without avahi or D-Bus. */
dw_announcement *dw_announcement_start(uint16_t port, const char *source);
/* Accepts NULL. */
void dw_announcement_stop(dw_announcement *announcement);

/* Whatever another machine chose to say, with control characters replaced. */
typedef struct dw_found_server {
    char name[64];
    char host[256]; /* "pi.local" */
    dw_link link;   /* a numeric address, IPv4 where the server has both, and a port */
    char source[128];
} dw_found_server;

/* Listens for `seconds`, and fills in up to `capacity` servers, sorted by name. */
dw_status dw_discover(double seconds, dw_found_server *servers, size_t capacity, size_t *count,
                      dw_error *error);
