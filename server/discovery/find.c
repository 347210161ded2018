#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "server/discovery/avahi.h"
#include "server/discovery/discovery.h"

typedef struct search {
    AvahiSimplePoll *poll;
    AvahiClient *client;
    dw_found_server *servers;
    size_t capacity, count;
} search;

static void copy_printable(char *to, size_t capacity, const char *text) {
    snprintf(to, capacity, "%s", text ? text : "");
    dw_text_make_printable(to, strlen(to));
}

static bool is_link_local(const char *address) {
    return strncmp(address, "fe80:", 5) == 0;
}

/* A link-local address leads nowhere without its interface. */
static void write_address(const AvahiAddress *address, AvahiIfIndex interface, dw_link *link) {
    char name[IF_NAMESIZE];
    dw_avahi.avahi_address_snprint(link->host, sizeof link->host, address);
    if (is_link_local(link->host) && if_indextoname(interface, name))
        dw_text_append(link->host, sizeof link->host, "%%%s", name);
}

/* A server answers once for each interface and protocol. */
static int preference(const dw_found_server *server) {
    const char *address = server->link.host;
    bool loopback = strncmp(address, "127.", 4) == 0 || strcmp(address, "::1") == 0;
    return loopback ? 0 : is_link_local(address) ? 1 : strchr(address, ':') ? 2 : 3;
}

static void remember(search *self, const dw_found_server *found) {
    size_t i = 0;
    while (i < self->count && strcmp(self->servers[i].name, found->name) != 0)
        i++;
    if (i == self->count && i < self->capacity)
        self->servers[self->count++] = *found;
    else if (i < self->count && preference(found) > preference(&self->servers[i]))
        self->servers[i] = *found;
}

static void on_resolved(AvahiServiceResolver *resolver, AvahiIfIndex interface,
                        AvahiProtocol protocol, AvahiResolverEvent event, const char *name,
                        const char *type, const char *domain, const char *host,
                        const AvahiAddress *address, uint16_t port, AvahiStringList *records,
                        AvahiLookupResultFlags flags, void *user) {
    (void)protocol, (void)type, (void)domain, (void)flags;
    if (event == AVAHI_RESOLVER_FOUND) {
        dw_found_server found = {.link.port = port};
        AvahiStringList *record = dw_avahi.avahi_string_list_find(records, DW_SERVICE_SOURCE_KEY);
        char *source = NULL;
        if (record)
            dw_avahi.avahi_string_list_get_pair(record, NULL, &source, NULL);
        copy_printable(found.name, sizeof found.name, name);
        copy_printable(found.host, sizeof found.host, host);
        copy_printable(found.source, sizeof found.source, source);
        write_address(address, interface, &found.link);
        dw_avahi.avahi_free(source);
        remember(user, &found);
    }
    dw_avahi.avahi_service_resolver_free(resolver);
}

static void on_service(AvahiServiceBrowser *browser, AvahiIfIndex interface, AvahiProtocol protocol,
                       AvahiBrowserEvent event, const char *name, const char *type,
                       const char *domain, AvahiLookupResultFlags flags, void *user) {
    (void)browser, (void)flags;
    search *self = user;
    if (event == AVAHI_BROWSER_NEW)
        dw_avahi.avahi_service_resolver_new(self->client, interface, protocol, name, type, domain,
                                            protocol, 0, on_resolved, self);
}

static void on_time_up(AvahiTimeout *timeout, void *user) {
    (void)timeout;
    dw_avahi.avahi_simple_poll_quit(user);
}

static dw_status browse(search *self, double seconds, dw_error *error) {
    const AvahiPoll *poll = dw_avahi.avahi_simple_poll_get(self->poll);
    int code = AVAHI_ERR_FAILURE;
    self->client = dw_avahi.avahi_client_new(poll, 0, NULL, NULL, &code);
    if (!self->client ||
        !dw_avahi.avahi_service_browser_new(self->client, AVAHI_IF_UNSPEC, AVAHI_PROTO_UNSPEC,
                                            DW_SERVICE_TYPE, NULL, 0, on_service, self))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "cannot look for servers without avahi-daemon (%s); start it, or use the "
                       "link that the server prints",
                       dw_avahi.avahi_strerror(
                           self->client ? dw_avahi.avahi_client_errno(self->client) : code));
    struct timeval end;
    dw_avahi.avahi_elapse_time(&end, (unsigned)(seconds * 1000), 0);
    if (!poll->timeout_new(poll, &end, on_time_up, self->poll))
        return dw_fail_memory(error);
    dw_avahi.avahi_simple_poll_loop(self->poll);
    return DW_OK;
}

static int by_name(const void *left, const void *right) {
    return strverscmp(((const dw_found_server *)left)->name,
                      ((const dw_found_server *)right)->name);
}

dw_status dw_discover(double seconds, dw_found_server *servers, size_t capacity, size_t *count,
                      dw_error *error) {
    *count = 0;
    if (!dw_avahi_load())
        return dw_fail(
            error, DW_ERROR_UNSUPPORTED,
            "cannot look for servers without avahi; install libavahi-client3, or use the "
            "link that the server prints");
    search self = {dw_avahi.avahi_simple_poll_new(), .servers = servers, .capacity = capacity};
    if (!self.poll)
        return dw_fail_memory(error);
    dw_status status = browse(&self, seconds, error);
    if (self.client)
        dw_avahi.avahi_client_free(self.client);
    dw_avahi.avahi_simple_poll_free(self.poll);
    qsort(servers, self.count, sizeof *servers, by_name);
    *count = self.count;
    return status;
}
