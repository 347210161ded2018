/* Carries a connection's bytes, without their TLS, to and from a local socket. */
#pragma once

#include "io/net/channel.h"
#include "server/transport/watcher.h"

/* One TLS record. Reading less would leave bytes where the loop cannot see them. */
#define DW_READ_SIZE 16384

typedef struct dw_tunnel dw_tunnel;

/* `first` holds the bytes that have been read already. `on_event` should call dw_tunnel_pump.
 * `*far_end` is the caller's. NULL if the system refuses. */
dw_tunnel *dw_tunnel_open(uv_loop_t *loop, const uint8_t *first, size_t size,
                          void (*on_event)(void *user), void *user, int *far_end);
void dw_tunnel_close(dw_tunnel *tunnel);

/* Moves what can be moved, and gives the libuv events to await on `outer`. False when no more
 * can go out to it. */
bool dw_tunnel_pump(dw_tunnel *tunnel, dw_channel *outer, int *events);

/* A peer that has stopped sending may have gone, or may still await its answer. It is taken to have
 * gone once there has been nothing for it for a while. */
bool dw_tunnel_is_deserted(const dw_tunnel *tunnel, int64_t now_ns);
