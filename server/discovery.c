#include "server/discovery.h"

#include "common/error.h"
#include "config.h"

#if DW_HAVE_AVAHI

#include <avahi-client/lookup.h>
#include <avahi-client/publish.h>
#include <avahi-common/alternative.h>
#include <avahi-common/error.h>
#include <avahi-common/malloc.h>
#include <avahi-common/simple-watch.h>
#include <avahi-common/thread-watch.h>
#include <avahi-common/timeval.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

#define SERVICE_TYPE "_depthwire._tcp"
#define SOURCE_KEY "source"
#define MAX_RENAMES 32

/* ---- Announcing ---- */

struct dw_announcement {
    AvahiThreadedPoll *poll;
    AvahiClient *client;
    AvahiEntryGroup *group; /* the client owns it */
    char *name;
    uint16_t port;
    char record[160];
};

static void rename_service(dw_announcement *self) {
    char *next = avahi_alternative_service_name(self->name);
    if (next) {
        avahi_free(self->name);
        self->name = next;
    }
}

static void publish(dw_announcement *self) {
    avahi_entry_group_reset(self->group);
    for (int i = 0; i < MAX_RENAMES; i++, rename_service(self)) {
        int code = avahi_entry_group_add_service(self->group, AVAHI_IF_UNSPEC, AVAHI_PROTO_UNSPEC,
                                                 0, self->name, SERVICE_TYPE, NULL, NULL,
                                                 self->port, self->record, NULL);
        if (code == AVAHI_OK)
            avahi_entry_group_commit(self->group);
        if (code != AVAHI_ERR_COLLISION)
            return;
    }
}

static void on_group(AvahiEntryGroup *group, AvahiEntryGroupState state, void *user) {
    (void)group;
    if (state == AVAHI_ENTRY_GROUP_COLLISION) {
        rename_service(user);
        publish(user);
    }
}

static void on_daemon_running(dw_announcement *self, AvahiClient *client) {
    const char *host = avahi_client_get_host_name(client);
    avahi_free(self->name);
    self->name = avahi_strdup_printf("depthwire on %.40s", host ? host : "a host");
    if (!self->group)
        self->group = avahi_entry_group_new(client, on_group, self);
    if (self->name && self->group)
        publish(self);
}

static void connect_client(dw_announcement *self);

static void on_client(AvahiClient *client, AvahiClientState state, void *user) {
    dw_announcement *self = user;
    if (state == AVAHI_CLIENT_S_RUNNING) {
        on_daemon_running(self, client);
    } else if (state != AVAHI_CLIENT_FAILURE) {
        /* The host is changing its name. */
        if (self->group)
            avahi_entry_group_reset(self->group);
    } else if (client == self->client && avahi_client_errno(client) == AVAHI_ERR_DISCONNECTED) {
        avahi_client_free(client);
        connect_client(self);
    }
}

/* The client waits for a daemon that is not running yet. */
static void connect_client(dw_announcement *self) {
    self->client = NULL;
    self->group = NULL;
    self->client = avahi_client_new(avahi_threaded_poll_get(self->poll), AVAHI_CLIENT_NO_FAIL,
                                    on_client, self, NULL);
}

dw_announcement *dw_announcement_start(uint16_t port, const char *source) {
    dw_announcement *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->port = port;
    snprintf(self->record, sizeof self->record, SOURCE_KEY "=%s", source);
    if ((self->poll = avahi_threaded_poll_new()))
        connect_client(self);
    if (self->client && avahi_threaded_poll_start(self->poll) == 0)
        return self;
    dw_announcement_stop(self);
    return NULL;
}

void dw_announcement_stop(dw_announcement *announcement) {
    if (!announcement)
        return;
    if (announcement->poll)
        avahi_threaded_poll_stop(announcement->poll);
    if (announcement->client)
        avahi_client_free(announcement->client);
    if (announcement->poll)
        avahi_threaded_poll_free(announcement->poll);
    avahi_free(announcement->name);
    free(announcement);
}

/* ---- Finding ---- */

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

/* A server answers once for each interface and protocol. */
static int preference(const char *address) {
    bool loopback = strncmp(address, "127.", 4) == 0 || strcmp(address, "::1") == 0;
    return loopback ? 0 : strncmp(address, "fe80:", 5) == 0 ? 1 : strchr(address, ':') ? 2 : 3;
}

static void remember(search *self, const dw_found_server *found) {
    size_t i = 0;
    while (i < self->count && strcmp(self->servers[i].name, found->name) != 0)
        i++;
    if (i == self->count && i < self->capacity)
        self->servers[self->count++] = *found;
    else if (i < self->count && preference(found->address) > preference(self->servers[i].address))
        self->servers[i] = *found;
}

static void on_resolved(AvahiServiceResolver *resolver, AvahiIfIndex interface,
                        AvahiProtocol protocol, AvahiResolverEvent event, const char *name,
                        const char *type, const char *domain, const char *host,
                        const AvahiAddress *address, uint16_t port, AvahiStringList *records,
                        AvahiLookupResultFlags flags, void *user) {
    (void)interface, (void)protocol, (void)type, (void)domain, (void)flags;
    if (event == AVAHI_RESOLVER_FOUND) {
        dw_found_server found = {.port = port};
        AvahiStringList *record = avahi_string_list_find(records, SOURCE_KEY);
        char *source = NULL;
        if (record)
            avahi_string_list_get_pair(record, NULL, &source, NULL);
        copy_printable(found.name, sizeof found.name, name);
        copy_printable(found.host, sizeof found.host, host);
        copy_printable(found.source, sizeof found.source, source);
        avahi_address_snprint(found.address, sizeof found.address, address);
        avahi_free(source);
        remember(user, &found);
    }
    avahi_service_resolver_free(resolver);
}

static void on_service(AvahiServiceBrowser *browser, AvahiIfIndex interface, AvahiProtocol protocol,
                       AvahiBrowserEvent event, const char *name, const char *type,
                       const char *domain, AvahiLookupResultFlags flags, void *user) {
    (void)browser, (void)flags;
    search *self = user;
    if (event == AVAHI_BROWSER_NEW)
        avahi_service_resolver_new(self->client, interface, protocol, name, type, domain, protocol,
                                   0, on_resolved, self);
}

static void on_time_up(AvahiTimeout *timeout, void *user) {
    (void)timeout;
    avahi_simple_poll_quit(user);
}

static dw_status browse(search *self, double seconds, dw_error *error) {
    const AvahiPoll *poll = avahi_simple_poll_get(self->poll);
    int code = AVAHI_ERR_FAILURE;
    self->client = avahi_client_new(poll, 0, NULL, NULL, &code);
    if (!self->client ||
        !avahi_service_browser_new(self->client, AVAHI_IF_UNSPEC, AVAHI_PROTO_UNSPEC, SERVICE_TYPE,
                                   NULL, 0, on_service, self))
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "cannot look for servers without avahi-daemon (%s); start it, or use the "
                       "link that the server prints",
                       avahi_strerror(self->client ? avahi_client_errno(self->client) : code));
    struct timeval end;
    avahi_elapse_time(&end, (unsigned)(seconds * 1000), 0);
    if (!poll->timeout_new(poll, &end, on_time_up, self->poll))
        return dw_fail_memory(error);
    avahi_simple_poll_loop(self->poll);
    return DW_OK;
}

static int by_name(const void *left, const void *right) {
    return strverscmp(((const dw_found_server *)left)->name,
                      ((const dw_found_server *)right)->name);
}

dw_status dw_discover(double seconds, dw_found_server *servers, size_t capacity, size_t *count,
                      dw_error *error) {
    search self = {avahi_simple_poll_new(), .servers = servers, .capacity = capacity};
    if (!self.poll)
        return dw_fail_memory(error);
    dw_status status = browse(&self, seconds, error);
    if (self.client)
        avahi_client_free(self.client);
    avahi_simple_poll_free(self.poll);
    qsort(servers, self.count, sizeof *servers, by_name);
    *count = self.count;
    return status;
}

#else

dw_announcement *dw_announcement_start(uint16_t port, const char *source) {
    (void)port, (void)source;
    return NULL;
}

void dw_announcement_stop(dw_announcement *announcement) {
    (void)announcement;
}

dw_status dw_discover(double seconds, dw_found_server *servers, size_t capacity, size_t *count,
                      dw_error *error) {
    (void)seconds, (void)servers, (void)capacity;
    *count = 0;
    return dw_fail(error, DW_ERROR_UNSUPPORTED,
                   "this build cannot look for servers; install libavahi-client-dev and build "
                   "again, or use the link that the server prints");
}

#endif
