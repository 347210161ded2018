#include <stdio.h>
#include <stdlib.h>

#include "server/discovery/avahi.h"
#include "server/discovery/discovery.h"

#define MAX_RENAMES 32

struct dw_announcement {
    AvahiThreadedPoll *poll;
    AvahiClient *client;
    AvahiEntryGroup *group; /* the client owns it */
    char *name;
    uint16_t port;
    char record[160];
};

static void rename_service(dw_announcement *self) {
    char *next = dw_avahi.avahi_alternative_service_name(self->name);
    if (next) {
        dw_avahi.avahi_free(self->name);
        self->name = next;
    }
}

static void publish(dw_announcement *self) {
    dw_avahi.avahi_entry_group_reset(self->group);
    for (int i = 0; i < MAX_RENAMES; i++, rename_service(self)) {
        int code = dw_avahi.avahi_entry_group_add_service(
            self->group, AVAHI_IF_UNSPEC, AVAHI_PROTO_UNSPEC, 0, self->name, DW_SERVICE_TYPE, NULL,
            NULL, self->port, self->record, NULL);
        if (code == AVAHI_OK)
            dw_avahi.avahi_entry_group_commit(self->group);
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
    const char *host = dw_avahi.avahi_client_get_host_name(client);
    dw_avahi.avahi_free(self->name);
    self->name = dw_avahi.avahi_strdup_printf("depthwire on %.40s", host ? host : "a host");
    if (!self->group)
        self->group = dw_avahi.avahi_entry_group_new(client, on_group, self);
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
            dw_avahi.avahi_entry_group_reset(self->group);
    } else if (client == self->client &&
               dw_avahi.avahi_client_errno(client) == AVAHI_ERR_DISCONNECTED) {
        dw_avahi.avahi_client_free(client);
        connect_client(self);
    }
}

/* The client waits for a daemon that is not running yet. */
static void connect_client(dw_announcement *self) {
    self->client = NULL;
    self->group = NULL;
    self->client = dw_avahi.avahi_client_new(dw_avahi.avahi_threaded_poll_get(self->poll),
                                             AVAHI_CLIENT_NO_FAIL, on_client, self, NULL);
}

dw_announcement *dw_announcement_start(uint16_t port, const char *source) {
    dw_announcement *self = dw_avahi_load() ? calloc(1, sizeof *self) : NULL;
    if (!self)
        return NULL;
    self->port = port;
    snprintf(self->record, sizeof self->record, DW_SERVICE_SOURCE_KEY "=%s", source);
    if ((self->poll = dw_avahi.avahi_threaded_poll_new()))
        connect_client(self);
    if (self->client && dw_avahi.avahi_threaded_poll_start(self->poll) == 0)
        return self;
    dw_announcement_stop(self);
    return NULL;
}

void dw_announcement_stop(dw_announcement *announcement) {
    if (!announcement)
        return;
    if (announcement->poll)
        dw_avahi.avahi_threaded_poll_stop(announcement->poll);
    if (announcement->client)
        dw_avahi.avahi_client_free(announcement->client);
    if (announcement->poll)
        dw_avahi.avahi_threaded_poll_free(announcement->poll);
    dw_avahi.avahi_free(announcement->name);
    free(announcement);
}
