#include "tools/measure/load.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/thread.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "proto/stream_messages.h"
#include "source/tcp/uplink.h"
#include "tools/measure/tally.h"

#define JOIN_PATIENCE_NS (30 * DW_NS_PER_SECOND)
#define EVENTS_PER_TURN 64

typedef struct client {
    dw_uplink uplink;
    dw_error outcome;
    unsigned streams;
    dw_frame frame; /* with sizes and times, but no pixels */
    frame_tally tally;
} client;

struct load_clients {
    dw_source_options options;
    dw_waiter waiter; /* interrupting it stops the thread */
    int sockets;      /* an epoll set */
    pthread_t thread;
    bool started;
    unsigned size;
    client list[];
};

static dw_status take_image(client *self, const dw_message *message, dw_error *error) {
    dw_conversation *conversation = &self->uplink.conversation;
    dw_image_fields image;
    DW_TRY(dw_image_fields_read(message, &image, error));
    self->frame.images[image.stream].wire_bytes = DW_HEADER_SIZE + message->size;
    if (!dw_image_ends_frame(&image, self->streams))
        return DW_OK;
    dw_conversation_acknowledge(conversation, image.sequence);
    self->frame.skipped = self->tally.frames ? image.sequence - self->frame.sequence - 1 : 0;
    if (!dw_has_several_streams(self->streams))
        self->frame.skipped -= DW_MIN(self->frame.skipped, image.frames_without);
    self->frame.issued_time_ns = dw_conversation_local_time(conversation, image.issued_time_ns);
    tally_add(&self->tally, &self->frame);
    self->frame = (dw_frame){.sequence = image.sequence};
    return DW_OK;
}

static dw_status take_description(client *self, const dw_message *message, dw_error *error) {
    dw_description description;
    DW_TRY(dw_description_read(message, &description, error));
    self->streams = dw_description_streams(&description);
    self->uplink.parser.limit = DW_MAX_IMAGE_PAYLOAD;
    return DW_OK;
}

static dw_status take_message(client *self, int64_t patience_ns, dw_error *error) {
    dw_message message;
    DW_TRY(dw_uplink_next(&self->uplink, dw_clock_monotonic_ns() + patience_ns, &message, error));
    dw_status status = message.type == DW_MESSAGE_IMAGE ? take_image(self, &message, error)
                                                        : take_description(self, &message, error);
    dw_buffer_release(message.buffer);
    return status;
}

static void take_messages(client *self) {
    do
        self->outcome.status = take_message(self, 0, &self->outcome);
    while (self->outcome.status == DW_OK);
    if (self->outcome.status != DW_TIMEOUT)
        dw_uplink_hang_up(&self->uplink);
}

/* One thread reads for all. A thread for each would take more time than the server does. */
static void *take_frames(void *argument) {
    load_clients *clients = argument;
    for (unsigned i = 0; i < clients->size; i++)
        dw_conversation_start(&clients->list[i].uplink.conversation);
    struct pollfd sockets = {clients->sockets, POLLIN};
    while (dw_waiter_wait(&clients->waiter, &sockets, INT64_MAX)) {
        struct epoll_event events[EVENTS_PER_TURN];
        int count = epoll_wait(clients->sockets, events, EVENTS_PER_TURN, 0);
        for (int i = 0; i < count; i++)
            take_messages(events[i].data.ptr);
    }
    return NULL;
}

static dw_status add_client(load_clients *clients, const char *name, dw_error *error) {
    client *self = &clients->list[clients->size];
    DW_TRY(dw_uplink_init(&self->uplink, name, &clients->options, error));
    self->uplink.waiter = &clients->waiter;
    clients->size++;
    dw_status status = take_message(self, JOIN_PATIENCE_NS, error);
    if (status == DW_TIMEOUT)
        return dw_fail(error, DW_ERROR_NETWORK, "the server does not answer");
    DW_TRY(status);
    struct epoll_event event = {EPOLLIN, {.ptr = self}};
    if (epoll_ctl(clients->sockets, EPOLL_CTL_ADD, self->uplink.dialer.channel.socket, &event))
        return dw_fail_errno(error, errno, "watch", "a socket");
    return DW_OK;
}

dw_status load_connect(const char *name, const dw_source_options *options, unsigned size,
                       load_clients **clients, dw_error *error) {
    load_clients *made = calloc(1, sizeof *made + size * sizeof(client));
    if (!made)
        return dw_fail_memory(error);
    made->options = *options;
    made->options.on_notice = NULL;
    made->sockets = epoll_create1(EPOLL_CLOEXEC); /* a failure shows at its first use */
    dw_status status = dw_waiter_init(&made->waiter, error);
    for (unsigned i = 0; status == DW_OK && i < size; i++) {
        status = add_client(made, name, error);
        if (status != DW_OK)
            dw_error_prefix(error, "client %u", i + 2);
    }
    if (status == DW_OK)
        *clients = made;
    else
        load_stop(made, &(load_summary){0}, NULL);
    return status;
}

dw_status load_start(load_clients *clients, dw_error *error) {
    DW_TRY(dw_thread_start(&clients->thread, "dw-load", take_frames, clients, error));
    clients->started = true;
    return DW_OK;
}

static void add_to_summary(load_summary *summary, const frame_tally *tally) {
    double rate = tally_frame_rate(tally);
    summary->slowest_frame_rate =
        summary->clients++ ? fmin(summary->slowest_frame_rate, rate) : rate;
    summary->frames += tally->frames;
    summary->skipped += tally->skipped;
    summary->megabits_per_second += tally_megabits_per_second(tally, DW_ALL_STREAMS);
    summary->worst_latency_ms = fmax(summary->worst_latency_ms, tally_latency_ms(tally, 0.99));
}

dw_status load_stop(load_clients *clients, load_summary *summary, dw_error *error) {
    dw_status status = DW_OK;
    *summary = (load_summary){0};
    dw_waiter_interrupt(&clients->waiter);
    if (clients->started)
        pthread_join(clients->thread, NULL);
    close(clients->sockets);
    for (unsigned i = 0; i < clients->size; i++) {
        client *each = &clients->list[i];
        dw_uplink_destroy(&each->uplink);
        add_to_summary(summary, &each->tally);
        if (each->outcome.status > DW_TIMEOUT)
            status =
                dw_fail(error, each->outcome.status, "client %u: %s", i + 2, each->outcome.message);
    }
    dw_waiter_destroy(&clients->waiter);
    free(clients);
    return status;
}
