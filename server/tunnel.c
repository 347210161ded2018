#include "server/tunnel.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define READS_PER_TURN 64

typedef struct direction {
    size_t start, end;
    uint8_t bytes[DW_READ_SIZE];
} direction;

struct dw_tunnel {
    dw_watcher watcher;
    dw_channel inner;
    direction inward, outward;
};

dw_tunnel *dw_tunnel_open(uv_loop_t *loop, const uint8_t *first, size_t size,
                          void (*on_event)(void *user), void *user, int *far_end) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0)
        return NULL;
    dw_tunnel *tunnel = calloc(1, sizeof *tunnel);
    if (!tunnel || dw_watcher_init(&tunnel->watcher, loop, ends[0], on_event, user) != 0) {
        free(tunnel);
        close(ends[0]);
        close(ends[1]);
        return NULL;
    }
    tunnel->inner.socket = ends[0];
    *far_end = ends[1];
    memcpy(tunnel->inward.bytes, first, size);
    tunnel->inward.end = size;
    return tunnel;
}

static void free_tunnel(uv_handle_t *handle) {
    free(handle);
}

void dw_tunnel_close(dw_tunnel *tunnel) {
    if (!tunnel)
        return;
    uv_close((uv_handle_t *)&tunnel->watcher.poll, free_tunnel);
    dw_channel_close(&tunnel->inner);
}

static bool is_empty(const direction *way) {
    return way->start == way->end;
}

/* Gives the channel that has ended, or NULL. */
static const dw_channel *move(direction *way, dw_channel *from, dw_channel *to) {
    for (int reads = 0; reads < READS_PER_TURN;) {
        bool reading = is_empty(way);
        ssize_t count = reading
                            ? dw_channel_read(from, way->bytes, sizeof way->bytes)
                            : dw_channel_write(to, way->bytes + way->start, way->end - way->start);
        if (count == DW_CHANNEL_CLOSED)
            return reading ? from : to;
        if (count == 0)
            break;
        way->start = reading ? 0 : way->start + count;
        way->end = reading ? (size_t)count : way->end;
        reads += reading;
    }
    return NULL;
}

static int awaited_events(const direction *from_it, const direction *to_it) {
    return (is_empty(from_it) ? UV_READABLE : 0) | (is_empty(to_it) ? 0 : UV_WRITABLE);
}

bool dw_tunnel_pump(dw_tunnel *tunnel, dw_channel *outer, int *events) {
    const dw_channel *ended = move(&tunnel->inward, outer, &tunnel->inner);
    /* An endpoint that has stopped listening may have left an answer to pass on. */
    if (ended == &tunnel->inner)
        tunnel->inward.start = tunnel->inward.end;
    if (ended == outer || move(&tunnel->outward, &tunnel->inner, outer))
        return false;
    dw_watcher_set(&tunnel->watcher, awaited_events(&tunnel->outward, &tunnel->inward));
    *events = awaited_events(&tunnel->inward, &tunnel->outward);
    return true;
}
