#include "server/transport/tunnel.h"

#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"

#define ANSWER_PATIENCE_NS (2 * DW_NS_PER_SECOND)

/* An MJPEG reader sends no acknowledgements, so whatever the kernel holds for one that has paused
 * becomes old pictures. Bytes that are in flight do not count, and a long link stays full. */
#define UNSENT_BYTES (32 << 10)

struct dw_tunnel {
    dw_socket *outer, *inner;
    void (*on_end)(void *user);
    void *user;
    int64_t active_ns;
};

static void forward(dw_socket *from, dw_socket *to, const uint8_t *bytes, size_t size) {
    dw_socket_write(to, bytes, size);
    dw_socket_pause(from, dw_socket_is_busy(to));
}

/* The end of the input is not passed on, since libwebsockets would drop the answer. */
static void on_outer_event(void *user) {
    dw_tunnel *tunnel = user;
    tunnel->active_ns = dw_clock_monotonic_ns();
    if (dw_socket_is_broken(tunnel->outer))
        tunnel->on_end(tunnel->user);
    else
        dw_socket_pause(tunnel->inner, dw_socket_is_busy(tunnel->outer));
}

static void on_outer_data(void *user, const uint8_t *bytes, size_t size) {
    dw_tunnel *tunnel = user;
    forward(tunnel->outer, tunnel->inner, bytes, size);
}

static void on_inner_data(void *user, const uint8_t *bytes, size_t size) {
    dw_tunnel *tunnel = user;
    tunnel->active_ns = dw_clock_monotonic_ns();
    forward(tunnel->inner, tunnel->outer, bytes, size);
}

static void on_inner_end(void *user) {
    dw_tunnel *tunnel = user;
    tunnel->on_end(tunnel->user);
}

static void on_inner_drain(void *user) {
    dw_socket_pause(((dw_tunnel *)user)->outer, false);
}

static const dw_socket_events outer_events = {on_outer_data, on_outer_event, on_outer_event};
static const dw_socket_events inner_events = {on_inner_data, on_inner_end, on_inner_drain};

dw_tunnel *dw_tunnel_open(dw_socket_context *context, dw_socket *outer, const uint8_t *first,
                          size_t size, void (*on_end)(void *user), void *user, int *far_end) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0)
        return NULL;
    dw_socket *inner = dw_socket_adopt(context, ends[0]);
    dw_tunnel *tunnel = inner ? malloc(sizeof *tunnel) : NULL;
    if (!tunnel) {
        dw_socket_close(inner);
        close(ends[1]);
        return NULL;
    }
    *tunnel = (dw_tunnel){outer, inner, on_end, user};
    *far_end = ends[1];
    setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){2 * UNSENT_BYTES}, sizeof(int));
    setsockopt(dw_socket_descriptor(outer), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){UNSENT_BYTES},
               sizeof(int));
    dw_socket_start(outer, &outer_events, tunnel);
    dw_socket_start(inner, &inner_events, tunnel);
    on_outer_data(tunnel, first, size);
    return tunnel;
}

void dw_tunnel_close(dw_tunnel *tunnel) {
    if (tunnel)
        dw_socket_close(tunnel->inner);
    free(tunnel);
}

bool dw_tunnel_has_timed_out(const dw_tunnel *tunnel, int64_t now_ns) {
    return dw_socket_has_ended(tunnel->outer) && !dw_socket_is_busy(tunnel->outer) &&
           now_ns - tunnel->active_ns >= ANSWER_PATIENCE_NS;
}
