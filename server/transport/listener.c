#include "server/transport/listener.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"

void dw_peer_format(const dw_socket_address *address, char text[DW_PEER_CAPACITY]) {
    const struct in6_addr *six = &address->six.sin6_addr;
    if (address->any.sa_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(six))
        uv_inet_ntop(AF_INET, six->s6_addr + 12, text, DW_PEER_CAPACITY);
    else
        uv_ip_name(&address->any, text, DW_PEER_CAPACITY);
}

/* How likely other machines are to reach us at this address; 0 if they cannot. */
static int rank_interface(const uv_interface_address_t *interface) {
    static const char *const virtual_names[] = {"docker", "br-", "veth", "virbr",    "lxc",
                                                "vmnet",  "tun", "wg",   "tailscale"};
    const struct sockaddr_in6 *six = &interface->address.address6;
    bool ipv6 = six->sin6_family == AF_INET6;
    if (interface->is_internal || (ipv6 && IN6_IS_ADDR_LINKLOCAL(&six->sin6_addr)))
        return 0;
    for (size_t i = 0; i < DW_COUNT(virtual_names); i++)
        if (strncmp(interface->name, virtual_names[i], strlen(virtual_names[i])) == 0)
            return ipv6 ? 1 : 2;
    return ipv6 ? 3 : 4;
}

static void pick_own_address(bool with_ipv6, char host[DW_HOST_CAPACITY]) {
    uv_interface_address_t *interfaces = NULL;
    int count = 0, best = 0;
    snprintf(host, DW_HOST_CAPACITY, "127.0.0.1");
    uv_interface_addresses(&interfaces, &count);
    for (int i = 0; i < count; i++) {
        const dw_socket_address address = {.six = interfaces[i].address.address6};
        int rank = rank_interface(&interfaces[i]);
        if (rank > best && (with_ipv6 || address.any.sa_family == AF_INET)) {
            best = rank;
            dw_peer_format(&address, host);
        }
    }
    uv_free_interface_addresses(interfaces, count);
}

static void learn_address(dw_listener *listener) {
    dw_socket_address bound = {.six = {0}};
    uv_tcp_getsockname(&listener->tcp, &bound.any, &(int){sizeof bound});
    bool ipv6 = bound.any.sa_family == AF_INET6;
    listener->loopback = dw_address_is_loopback(&bound);
    listener->link.port = ntohs(ipv6 ? bound.six.sin6_port : bound.four.sin_port);
    if (ipv6 ? IN6_IS_ADDR_UNSPECIFIED(&bound.six.sin6_addr) : !bound.four.sin_addr.s_addr)
        pick_own_address(ipv6, listener->link.host);
}

static dw_status explain_failure(const dw_listener *listener, int code, dw_error *error) {
    char address[DW_ADDRESS_CAPACITY];
    dw_address_format(&listener->link, address);
    if (code == EADDRINUSE)
        return dw_fail(error, DW_ERROR_NETWORK,
                       "cannot listen on %s: the port is in use; stop the server that has it, or "
                       "choose another with --listen",
                       address);
    return dw_fail(error, code == EACCES ? DW_ERROR_DENIED : DW_ERROR_NETWORK,
                   "cannot listen on %s: %s; give --listen %s", address, strerror(code),
                   code == EACCES ? "a port above 1023" : "an address of this machine");
}

static dw_status listen_on_host(dw_listener *listener, uv_connection_cb on_connection,
                                dw_error *error) {
    dw_addresses found;
    dw_addresses_find(&listener->link, false, &found);
    if (!found.count)
        return dw_fail(error, DW_ERROR_NETWORK,
                       "cannot listen on %s: %s; give --listen an address of this machine",
                       listener->link.host, found.failure);
    unsigned chosen = 0;
    while (chosen + 1 < found.count && found.list[chosen].any.sa_family != AF_INET)
        chosen++;
    int code = uv_tcp_bind(&listener->tcp, &found.list[chosen].any, 0);
    if (code == 0)
        code = uv_listen((uv_stream_t *)&listener->tcp, SOMAXCONN, on_connection);
    return code ? explain_failure(listener, -code, error) : DW_OK;
}

static bool system_has_ipv6(void) {
    int fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return fd >= 0 && close(fd) == 0;
}

static dw_status parse_address(const char *address, bool lan, dw_link *link, dw_error *error) {
    char text[DW_ADDRESS_CAPACITY] = "";
    if (!dw_text_is_empty(address)) {
        bool port_alone = address[strspn(address, "0123456789")] == '\0';
        if (!dw_text_append(text, sizeof text, "%s%s", port_alone ? ":" : "", address))
            return dw_fail(error, DW_ERROR_USAGE, "the address is too long; write HOST:PORT");
    }
    DW_TRY(dw_address_parse(text, strlen(text), link, error));
    if (!*link->host)
        dw_text_append(link->host, sizeof link->host, "%s",
                       !lan                ? "127.0.0.1"
                       : system_has_ipv6() ? "::"
                                           : "0.0.0.0");
    return DW_OK;
}

dw_status dw_listener_open(dw_listener *listener, const char *address, bool lan,
                           uv_connection_cb on_connection, dw_error *error) {
    DW_TRY(parse_address(address, lan, &listener->link, error));
    DW_TRY(listen_on_host(listener, on_connection, error));
    learn_address(listener);
    return DW_OK;
}
