#include "io/net/address.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/thread.h"
#include "common/base/util.h"

bool dw_address_is_loopback(const dw_socket_address *address) {
    if (address->any.sa_family == AF_INET)
        return ntohl(address->four.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    const struct in6_addr *six = &address->six.sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(six) ||
           (IN6_IS_ADDR_V4MAPPED(six) && six->s6_addr[12] == IN_LOOPBACKNET);
}

void dw_addresses_find(const dw_link *link, bool numbers_only, dw_addresses *found) {
    char port[8];
    snprintf(port, sizeof port, "%u", link->port);
    struct addrinfo *first;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM,
                             .ai_flags = numbers_only ? AI_NUMERICHOST : 0};
    memset(found, 0, sizeof *found);
    int code = getaddrinfo(link->host, port, &hints, &first);
    if (code) {
        found->failure = code == EAI_SYSTEM ? strerror(errno) : gai_strerror(code);
        return;
    }
    for (const struct addrinfo *each = first; each && found->count < DW_COUNT(found->list);
         each = each->ai_next)
        memcpy(&found->list[found->count++], each->ai_addr, each->ai_addrlen);
    freeaddrinfo(first);
}

typedef struct search {
    dw_link link;
    int socket;
} search;

static void *run_search(void *argument) {
    search *self = argument;
    dw_addresses found;
    dw_addresses_find(&self->link, false, &found);
    send(self->socket, &found, sizeof found, MSG_NOSIGNAL);
    close(self->socket);
    free(self);
    return NULL;
}

int dw_addresses_find_later(const dw_link *link) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    search *self = malloc(sizeof *self);
    if (self)
        *self = (search){*link, ends[1]};
    pthread_t thread;
    if (self && dw_thread_start(&thread, "dw-lookup", run_search, self, NULL) == DW_OK) {
        pthread_detach(thread);
        return ends[0];
    }
    free(self);
    close(ends[0]);
    close(ends[1]);
    errno = ENOMEM;
    return -1;
}
