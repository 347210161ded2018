#include "source/tcp/dialer.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"

/* Long enough for two lost packets. An address that is not the host's last gets half. */
#define CONNECT_PATIENCE_NS (4 * DW_NS_PER_SECOND)

void dw_dialer_begin(dw_dialer *dialer, const dw_link *server) {
    dw_addresses_find(server, true, &dialer->addresses);
    if (dialer->addresses.count)
        return;
    dialer->channel.socket = dw_addresses_find_later(server);
    dialer->looking_up = dialer->channel.socket >= 0;
    dialer->failure = dialer->looking_up ? 0 : errno;
}

void dw_dialer_hang_up(dw_dialer *dialer) {
    dw_channel_close(&dialer->channel);
    *dialer = (dw_dialer){.channel = dialer->channel};
}

short dw_dialer_events(const dw_dialer *dialer) {
    return dialer->looking_up ? POLLIN : POLLOUT;
}

/* 0 when connected, EINPROGRESS while under way, or another errno value. */
static int try_address(dw_dialer *dialer, const dw_socket_address *address) {
    dw_channel *channel = &dialer->channel;
    if (channel->socket < 0) {
        bool last = dialer->tried + 1 == dialer->addresses.count;
        dialer->give_up_ns = dw_clock_monotonic_ns() + CONNECT_PATIENCE_NS / (last ? 1 : 2);
        channel->socket =
            socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (channel->socket < 0)
            return errno;
        setsockopt(channel->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    }
    if (connect(channel->socket, &address->any, sizeof *address) == 0 || errno == EISCONN)
        return 0;
    if (errno != EINPROGRESS && errno != EALREADY && errno != EINTR)
        return errno;
    return dw_clock_monotonic_ns() < dialer->give_up_ns ? EINPROGRESS : ETIMEDOUT;
}

static dw_status explain_failure(const dw_dialer *dialer, dw_error *error) {
    if (!dialer->failure)
        return dw_fail(error, DW_ERROR_NETWORK,
                       "cannot find that host (%s); check its name, or give its address",
                       dialer->addresses.failure);
    if (dialer->failure == ECONNREFUSED)
        return dw_fail(error, DW_ERROR_NETWORK,
                       "connection refused; start `depthwire serve%s` there, or check the port",
                       dialer->loopback ? "" : " --lan");
    return dw_fail(error, DW_ERROR_NETWORK, "cannot connect (%s); %s", strerror(dialer->failure),
                   dialer->failure == EMFILE ? "close some, or raise `ulimit -n`"
                                             : "check the address, the network and any firewall");
}

dw_status dw_dialer_advance(dw_dialer *dialer, dw_error *error) {
    if (dialer->looking_up) {
        if (dw_channel_read(&dialer->channel, &dialer->addresses, sizeof dialer->addresses) == 0)
            return DW_TIMEOUT;
        dw_channel_close(&dialer->channel);
        dialer->looking_up = false;
    }
    for (; dialer->tried < dialer->addresses.count; dialer->tried++) {
        const dw_socket_address *address = &dialer->addresses.list[dialer->tried];
        dialer->loopback = dw_address_is_loopback(address);
        dialer->failure = try_address(dialer, address);
        if (dialer->failure == 0 || dialer->failure == EINPROGRESS)
            return dialer->failure ? DW_TIMEOUT : DW_OK;
        dw_channel_close(&dialer->channel);
    }
    return explain_failure(dialer, error);
}
