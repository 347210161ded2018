#include "client/net/dialer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/util.h"

/* Long enough for two lost packets. An address that is not the host's last gets half. */
#define CONNECT_PATIENCE_NS (4 * DW_NS_PER_SECOND)

/* libuv aborts if one of its descriptors is a standard one, which a daemon may have closed. */
static int init_loop(uv_loop_t *loop) {
    int placeholders[3];
    for (size_t i = 0; i < DW_COUNT(placeholders); i++)
        placeholders[i] = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int code = uv_loop_init(loop);
    for (size_t i = 0; i < DW_COUNT(placeholders); i++)
        if (placeholders[i] >= 0)
            close(placeholders[i]);
    return code;
}

dw_status dw_dialer_init(dw_dialer *dialer, dw_error *error) {
    *dialer = (dw_dialer){.channel.socket = -1};
    int code = init_loop(&dialer->loop);
    if (code)
        return dw_fail(error, DW_ERROR_IO, "cannot make a connection: %s", uv_strerror(code));
    uv_timer_init(&dialer->loop, &dialer->timer);
    return DW_OK;
}

static void close_socket(dw_dialer *dialer) {
    if (dialer->channel.socket < 0)
        return;
    uv_close((uv_handle_t *)&dialer->watcher.poll, NULL);
    uv_run(&dialer->loop, UV_RUN_NOWAIT);
    dw_channel_close(&dialer->channel);
}

void dw_dialer_hang_up(dw_dialer *dialer) {
    close_socket(dialer);
    uv_freeaddrinfo(dialer->addresses);
    dialer->addresses = dialer->address = NULL;
}

void dw_dialer_destroy(dw_dialer *dialer) {
    if (dialer->looking_up)
        uv_cancel((uv_req_t *)&dialer->lookup);
    close_socket(dialer);
    uv_close((uv_handle_t *)&dialer->timer, NULL);
    uv_run(&dialer->loop, UV_RUN_DEFAULT);
    uv_loop_close(&dialer->loop);
    uv_freeaddrinfo(dialer->addresses);
}

static void on_lookup(uv_getaddrinfo_t *lookup, int status, struct addrinfo *addresses) {
    dw_dialer *dialer = lookup->data;
    dialer->looking_up = false;
    dialer->failure = status;
    dialer->addresses = dialer->address = addresses;
}

void dw_dialer_begin(dw_dialer *dialer, const dw_link *server) {
    char port[8];
    snprintf(port, sizeof port, "%u", server->port);
    dialer->lookup.data = dialer;

    /* An address needs no thread. A name may take seconds, and a read must keep its time-out. */
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST};
    if (uv_getaddrinfo(&dialer->loop, &dialer->lookup, NULL, server->host, port, &hints) == 0) {
        on_lookup(&dialer->lookup, 0, dialer->lookup.addrinfo);
        return;
    }
    hints.ai_flags = 0;
    dialer->failure =
        uv_getaddrinfo(&dialer->loop, &dialer->lookup, on_lookup, server->host, port, &hints);
    dialer->looking_up = dialer->failure == 0;
}

static int open_socket(dw_dialer *dialer) {
    int type = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
    dialer->channel.socket = socket(dialer->address->ai_family, type, 0);
    if (dialer->channel.socket < 0)
        return uv_translate_sys_error(errno);
    int code = dw_watcher_init(&dialer->watcher, &dialer->loop, dialer->channel.socket, NULL, NULL);
    if (code) {
        dw_channel_close(&dialer->channel);
        return code;
    }
    setsockopt(dialer->channel.socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    dialer->give_up_ns =
        dw_clock_monotonic_ns() + CONNECT_PATIENCE_NS / (dialer->address->ai_next ? 2 : 1);
    return 0;
}

/* 0 when connected, UV_EAGAIN while under way, or another libuv error code. */
static int try_address(dw_dialer *dialer) {
    int code = dialer->channel.socket < 0 ? open_socket(dialer) : 0;
    if (code)
        return code;
    const struct addrinfo *address = dialer->address;
    if (connect(dialer->channel.socket, address->ai_addr, address->ai_addrlen) == 0 ||
        errno == EISCONN)
        return 0;
    if (errno != EINPROGRESS && errno != EALREADY && errno != EINTR)
        return uv_translate_sys_error(errno);
    return dw_clock_monotonic_ns() < dialer->give_up_ns ? UV_EAGAIN : UV_ETIMEDOUT;
}

static dw_status explain_failure(const dw_dialer *dialer, dw_error *error) {
    if (!dialer->addresses)
        return dw_fail(error, DW_ERROR_NETWORK,
                       "cannot find that host (%s); check its name, or give its address",
                       uv_strerror(dialer->failure));
    if (dialer->failure == UV_ECONNREFUSED)
        return dw_fail(error, DW_ERROR_NETWORK,
                       "connection refused; start `depthwire serve%s` there, or check the port",
                       dialer->loopback ? "" : " --lan");
    return dw_fail(error, DW_ERROR_NETWORK,
                   "cannot connect (%s); check the address, the network and any firewall",
                   uv_strerror(dialer->failure));
}

dw_status dw_dialer_advance(dw_dialer *dialer, dw_error *error) {
    if (dialer->looking_up)
        uv_run(&dialer->loop, UV_RUN_NOWAIT);
    if (dialer->looking_up)
        return DW_TIMEOUT;
    for (; dialer->address; dialer->address = dialer->address->ai_next) {
        dialer->loopback = dw_address_is_loopback(dialer->address->ai_addr);
        dialer->failure = try_address(dialer);
        if (dialer->failure == 0 || dialer->failure == UV_EAGAIN)
            return dialer->failure ? DW_TIMEOUT : DW_OK;
        close_socket(dialer);
    }
    return explain_failure(dialer, error);
}

/* Without this, a timer that is due at once would leave the loop waiting for the socket. */
static void on_deadline(uv_timer_t *timer) {
    uv_stop(timer->loop);
}

void dw_dialer_wait(dw_dialer *dialer, int events, int64_t deadline_ns) {
    int64_t left_ns = DW_MAX(deadline_ns - dw_clock_monotonic_ns(), 0);
    if (dialer->channel.socket >= 0)
        dw_watcher_set(&dialer->watcher, events);
    uv_update_time(&dialer->loop);
    uv_timer_start(&dialer->timer, on_deadline, DW_DIVIDE_UP(left_ns, DW_NS_PER_MS), 0);
    uv_run(&dialer->loop, UV_RUN_ONCE);
    uv_timer_stop(&dialer->timer);
}
