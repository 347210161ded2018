/* Carries a connection's bytes, without their TLS, to and from a local socket. libwebsockets takes
 * only sockets, and cannot share a port whose TLS is ended elsewhere. */
#pragma once

#include "server/transport/socket.h"

typedef struct dw_tunnel dw_tunnel;

/* Takes the events of `outer`, which stays the caller's. `first` holds the bytes that have been
 * read already. `on_end` is called when no more can go out. `*far_end` is the caller's. NULL if the
 * system refuses. */
dw_tunnel *dw_tunnel_open(dw_socket_context *context, dw_socket *outer, const uint8_t *first,
                          size_t size, void (*on_end)(void *user), void *user, int *far_end);
/* Close `outer` or give it other events too. Accepts NULL. */
void dw_tunnel_close(dw_tunnel *tunnel);

/* A peer that has stopped sending may have gone, or may still await its answer. It is taken to have
 * gone once there has been nothing for it for a while. */
bool dw_tunnel_has_timed_out(const dw_tunnel *tunnel, int64_t now_ns);
