/* Socket addresses, and finding those of a host. */
#pragma once

#include <netinet/in.h>

#include "io/net/link.h"

typedef union dw_socket_address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
} dw_socket_address;

bool dw_address_is_loopback(const dw_socket_address *address);

typedef struct dw_addresses {
    const char *failure; /* why there are none; a constant */
    unsigned count;
    dw_socket_address list[16]; /* the likeliest first */
} dw_addresses;

/* A name may take many seconds. With `numbers_only`, it gives no addresses at once. */
void dw_addresses_find(const dw_link *link, bool numbers_only, dw_addresses *found);

/* Finds them on a thread, and gives a socket that will receive one dw_addresses; or -1, with errno.
 * Closing it abandons the search, which neither getaddrinfo nor libuv can cut short. */
int dw_addresses_find_later(const dw_link *link);
