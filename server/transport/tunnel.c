#include "server/transport/tunnel.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"

#define READS_PER_TURN 64
#define ANSWER_PATIENCE_NS (2 * DW_NS_PER_SECOND)

typedef struct direction {
    size_t start, end;
    uint8_t bytes[DW_READ_SIZE];
} direction;

struct dw_tunnel {
    dw_watcher watcher;
    dw_channel inner;
    int64_t half_closed_ns; /* when it was last pumped with no more to come in; or 0 */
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

static void move(direction *way, dw_channel *from, dw_channel *to) {
    for (int reads = 0; reads < READS_PER_TURN;) {
        bool reading = is_empty(way);
        ssize_t count = reading
                            ? dw_channel_read(from, way->bytes, sizeof way->bytes)
                            : dw_channel_write(to, way->bytes + way->start, way->end - way->start);
        if (count <= 0)
            return;
        way->start = reading ? 0 : way->start + count;
        way->end = reading ? (size_t)count : way->end;
        reads += reading;
    }
}

static int awaited_events(const dw_channel *channel, const direction *from_it,
                          const direction *to_it) {
    return (is_empty(from_it) && !channel->read_ended ? UV_READABLE : 0) |
           (is_empty(to_it) ? 0 : UV_WRITABLE);
}

/* The end of the input is not passed on, since libwebsockets would drop the answer. */
bool dw_tunnel_pump(dw_tunnel *tunnel, dw_channel *outer, int *events) {
    move(&tunnel->inward, outer, &tunnel->inner);
    /* An endpoint that has stopped listening may have left an answer to pass on. */
    if (tunnel->inner.write_ended)
        tunnel->inward.start = tunnel->inward.end;
    move(&tunnel->outward, &tunnel->inner, outer);
    if (tunnel->inner.read_ended || outer->write_ended)
        return false;
    if (outer->read_ended)
        tunnel->half_closed_ns = dw_clock_monotonic_ns();
    dw_watcher_set(&tunnel->watcher,
                   awaited_events(&tunnel->inner, &tunnel->outward, &tunnel->inward));
    *events = awaited_events(outer, &tunnel->inward, &tunnel->outward);
    return true;
}

bool dw_tunnel_is_deserted(const dw_tunnel *tunnel, int64_t now_ns) {
    return tunnel->half_closed_ns && is_empty(&tunnel->outward) &&
           now_ns - tunnel->half_closed_ns >= ANSWER_PATIENCE_NS;
}
