/* A server as a source: rebuilds frames, keeps them fresh, and rides out lost connections. */
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "proto/receiver.h"
#include "source/driver.h"
#include "source/tcp/uplink.h"

#define OPEN_PATIENCE_SECONDS 30

/* A frame that has waited for its reader for longer than this many frame periods is not the
 * newest. It gives way to the next, if that comes within the grace. */
#define STALE_PERIODS 1.2
#define GRACE_NS (250 * DW_NS_PER_MS)

/* A link may grow longer, but one frame that was held up must not make stale ones look fresh. */
#define TRAVEL_RISE_NS (5 * DW_NS_PER_MS)

typedef struct tcp_driver {
    dw_driver base;
    const dw_source_options *options;
    dw_waiter *waiter;
    dw_uplink uplink;
    dw_receiver *receiver;
    dw_error failure; /* waits for the next read, or stays if it is final */

    int64_t retry_ns; /* when to connect again; 0 for no wait */

    int64_t left_ns;   /* when the last read returned */
    int64_t travel_ns; /* the least latency of late; -1 until that is known of this connection */

    bool has_given_frame;
    uint64_t server_id; /* that sent the last frame */
} tcp_driver;

/* ---- Losing and finding the server ---- */

static void retry_later(tcp_driver *tcp) {
    tcp->travel_ns = -1;
    tcp->retry_ns = dw_clock_monotonic_ns() + dw_reconnect_back_off(&tcp->uplink.reconnect);
}

static void lose_connection(tcp_driver *tcp, const dw_error *reason) {
    if (!tcp->uplink.reconnect.retrying)
        dw_notify(tcp->options, DW_NOTICE_RECONNECTING, "%s: %s; reconnecting", tcp->uplink.address,
                  reason->message);
    tcp->base.outage = dw_description_streams(&tcp->base.description) != 0;
    retry_later(tcp);
}

/* The server's count covers an outage of its own camera too. */
static void count_last_frames(tcp_driver *tcp) {
    const dw_conversation *conversation = &tcp->uplink.conversation;
    tcp->base.unnumbered_loss += conversation->missing;
    if (conversation->missing && conversation->server_id == tcp->server_id)
        tcp->base.outage = false;
}

static void fail(tcp_driver *tcp, dw_error reason) {
    dw_uplink *uplink = &tcp->uplink;
    dw_uplink_hang_up(uplink);
    bool waiting = !dw_description_streams(&tcp->base.description);
    if ((waiting || !tcp->options->no_reconnect) &&
        dw_reconnect_should_retry(&uplink->reconnect, &uplink->conversation, reason.status)) {
        lose_connection(tcp, &reason);
        return;
    }
    count_last_frames(tcp);
    dw_error_prefix(&reason, "%s", tcp->uplink.address);
    tcp->failure = reason;
}

/* ---- Messages into frames ---- */

static dw_status take_description(tcp_driver *tcp, const dw_message *message, dw_error *error) {
    dw_frame none;
    bool *retrying = &tcp->uplink.reconnect.retrying;
    bool first = !dw_description_streams(&tcp->base.description);
    if (*retrying)
        dw_receiver_reset(tcp->receiver);
    DW_TRY(dw_receiver_take(tcp->receiver, message, &none, error));
    tcp->base.description = *dw_receiver_description(tcp->receiver);
    tcp->base.choosing = false;
    tcp->uplink.parser.limit = dw_receiver_payload_limit(tcp->receiver);
    if (*retrying)
        dw_notify(tcp->options, DW_NOTICE_STREAMING, "%s: connected%s", tcp->uplink.address,
                  first ? "" : " again");
    *retrying = false;
    return DW_OK;
}

static dw_status take(tcp_driver *tcp, const dw_message *message, dw_frame *frame,
                      dw_error *error) {
    dw_conversation *conversation = &tcp->uplink.conversation;
    if (message->type == DW_MESSAGE_DESCRIPTION)
        return take_description(tcp, message, error);
    DW_TRY(dw_receiver_take(tcp->receiver, message, frame, error));
    if (!dw_frame_streams(frame))
        return DW_OK;
    dw_conversation_acknowledge(conversation, frame->sequence);
    tcp->base.clock_offset_ns = dw_conversation_local_time(conversation, 0);
    frame->issued_time_ns = dw_conversation_local_time(conversation, frame->issued_time_ns);
    tcp->base.renumbered |= tcp->has_given_frame && conversation->server_id != tcp->server_id;
    tcp->server_id = conversation->server_id;
    tcp->has_given_frame = true;
    dw_reconnect_note_frame(&tcp->uplink.reconnect);
    return DW_OK;
}

/* Takes one message, and says whether one came. That empties `frame` first, since the description
 * may no longer match it. */
static bool advance(tcp_driver *tcp, int64_t deadline_ns, dw_frame *frame) {
    dw_message message;
    dw_error reason;
    dw_status status = dw_uplink_next(&tcp->uplink, deadline_ns, &message, &reason);
    tcp->base.outage |= tcp->uplink.conversation.camera_away;
    if (status == DW_OK) {
        dw_frame_release(frame);
        status = take(tcp, &message, frame, &reason);
        dw_buffer_release(message.buffer);
    }
    if (status != DW_OK && status != DW_TIMEOUT)
        fail(tcp, reason);
    return status == DW_OK;
}

static dw_status finish_frame(tcp_driver *tcp, int64_t deadline_ns, dw_frame *frame) {
    while (!dw_frame_streams(frame)) {
        if (tcp->failure.status != DW_OK)
            return tcp->failure.status;
        if (tcp->retry_ns) {
            if (!dw_waiter_sleep_until(tcp->waiter, DW_MIN(tcp->retry_ns, deadline_ns)) ||
                tcp->retry_ns > deadline_ns)
                return DW_TIMEOUT;
            tcp->retry_ns = 0;
        }
        dw_conversation_start(&tcp->uplink.conversation);
        if (!advance(tcp, deadline_ns, frame) && tcp->uplink.state != DW_UPLINK_DOWN)
            return DW_TIMEOUT;
    }
    return DW_OK;
}

/* ---- Reading ---- */

/* A frame that was there before it was asked for only bounds the time that frames travel. */
static void learn_travel_time(tcp_driver *tcp, int64_t latency_ns, int64_t reading_ns) {
    int64_t rise_ns = tcp->uplink.has_waited ? TRAVEL_RISE_NS : 0;
    tcp->uplink.has_waited = false;
    if (tcp->travel_ns >= 0)
        tcp->travel_ns = DW_MIN(tcp->travel_ns + rise_ns, latency_ns);
    else if (latency_ns <= reading_ns)
        tcp->travel_ns = latency_ns;
}

/* How long the frame waited because its reader was away, as opposed to being on its way. */
static int64_t time_waiting(tcp_driver *tcp, const dw_frame *frame, int64_t entered_ns) {
    int64_t latency_ns = DW_MAX(dw_clock_unix_ns() - DW_MAX(frame->issued_time_ns, 0), 0);
    int64_t reading_ns = dw_clock_monotonic_ns() - entered_ns;
    learn_travel_time(tcp, latency_ns, reading_ns);
    return DW_MIN(entered_ns - tcp->left_ns, latency_ns - reading_ns - DW_MAX(tcp->travel_ns, 0));
}

static bool is_stale(tcp_driver *tcp, const dw_frame *frame, int64_t entered_ns) {
    double rate = tcp->base.description.frame_rate;
    rate = rate > 0 ? DW_MIN(rate, DW_KINECT_FRAME_RATE) : DW_KINECT_FRAME_RATE;
    return (double)time_waiting(tcp, frame, entered_ns) * rate > STALE_PERIODS * DW_NS_PER_SECOND;
}

static bool is_complete(const tcp_driver *tcp) {
    return tcp->uplink.conversation.complete || tcp->options->complete;
}

static dw_status read_newest(tcp_driver *tcp, int64_t entered_ns, int64_t deadline_ns,
                             dw_frame *frame) {
    for (;;) {
        DW_TRY(finish_frame(tcp, deadline_ns, frame));
        if (is_complete(tcp) || !is_stale(tcp, frame, entered_ns))
            return DW_OK;
        int64_t grace_ns = GRACE_NS + DW_MIN(tcp->uplink.conversation.round_trip_ns, GRACE_NS);
        int64_t until_ns = DW_MIN(dw_clock_monotonic_ns() + grace_ns, deadline_ns);
        if (!advance(tcp, until_ns, frame) && dw_frame_streams(frame))
            return DW_OK;
    }
}

static void follow_reader(tcp_driver *tcp) {
    dw_conversation *conversation = &tcp->uplink.conversation;
    if (!conversation->request.complete)
        dw_conversation_want_complete(conversation, tcp->options->complete);
    /* Decoding that is put off comes in bursts, which would cost a viewer frames. */
    dw_image_needs needs = tcp->base.needs;
    needs.no_pixels = is_complete(tcp) ? needs.no_pixels : 0;
    dw_receiver_set_needs(tcp->receiver, needs);
}

static dw_status tcp_read(dw_driver *driver, dw_frame *frame, int timeout_ms, dw_error *error) {
    tcp_driver *tcp = (tcp_driver *)driver;
    int64_t entered_ns = dw_clock_monotonic_ns();
    int64_t deadline_ns = dw_clock_deadline_ns(timeout_ms);
    follow_reader(tcp);
    dw_status status = read_newest(tcp, entered_ns, deadline_ns, frame);
    tcp->left_ns = dw_clock_monotonic_ns();
    if (status != DW_OK && error)
        *error = tcp->failure;
    return status;
}

/* ---- The other calls ---- */

static dw_conversation *conversation_of(dw_driver *driver) {
    return &((tcp_driver *)driver)->uplink.conversation;
}

static dw_status tcp_choose(dw_driver *driver, const dw_choice *choice, dw_error *error) {
    return dw_conversation_choose(conversation_of(driver), choice, error);
}

static dw_status tcp_select(dw_driver *driver, unsigned streams, dw_error *error) {
    if (streams > DW_ALL_STREAMS)
        return dw_fail(error, DW_ERROR_USAGE, "the streams are not a set of DW_STREAM_BIT");
    dw_conversation_select(conversation_of(driver), streams);
    return DW_OK;
}

static bool tcp_may_skip(const dw_driver *driver) {
    const tcp_driver *tcp = (const tcp_driver *)driver;
    const dw_conversation *conversation = &tcp->uplink.conversation;
    return !conversation->request.complete && !conversation->complete &&
           !(tcp->options->complete && conversation->queueing);
}

static void tcp_request_key(dw_driver *driver, unsigned streams) {
    bool needs_server = false;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_decoder *decoder = dw_receiver_decoder(((tcp_driver *)driver)->receiver, stream);
        if (streams & DW_STREAM_BIT(stream) && decoder && !dw_decoder_can_rekey(decoder))
            needs_server = true;
    }
    if (needs_server)
        dw_conversation_want_key(conversation_of(driver));
}

static dw_status check_motor(dw_driver *driver, dw_error *error) {
    if (!driver->description.has_motor)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "the server's source has no tilt or LED; only a Kinect has them");
    if (conversation_of(driver)->phase != DW_PHASE_WELCOMED)
        return dw_fail(error, DW_ERROR_NETWORK, "the server is away; try again when it is back");
    return DW_OK;
}

static dw_status tcp_tilt(dw_driver *driver, double degrees, dw_error *error) {
    DW_TRY(check_motor(driver, error));
    dw_conversation_tilt(conversation_of(driver), degrees);
    return DW_OK;
}

static dw_status tcp_led(dw_driver *driver, dw_led led, dw_error *error) {
    DW_TRY(check_motor(driver, error));
    dw_conversation_led(conversation_of(driver), led);
    return DW_OK;
}

static void tcp_close(dw_driver *driver) {
    tcp_driver *tcp = (tcp_driver *)driver;
    dw_uplink_destroy(&tcp->uplink);
    dw_receiver_destroy(tcp->receiver);
    free(tcp);
}

static const dw_driver_ops tcp_ops = {
    .read = tcp_read,
    .close = tcp_close,
    .choose = tcp_choose,
    .select = tcp_select,
    .may_skip = tcp_may_skip,
    .request_key = tcp_request_key,
    .tilt = tcp_tilt,
    .led = tcp_led,
};

/* ---- Opening ---- */

static dw_status await_description(tcp_driver *tcp, dw_error *error) {
    int64_t deadline_ns = dw_clock_monotonic_ns() + OPEN_PATIENCE_SECONDS * DW_NS_PER_SECOND;
    dw_message message;
    dw_status status = dw_uplink_next(&tcp->uplink, deadline_ns, &message, error);
    if (status == DW_TIMEOUT)
        return dw_fail(error, DW_ERROR_NETWORK, "the server did not describe its source in %d s",
                       OPEN_PATIENCE_SECONDS);
    if (status == DW_END)
        return dw_fail(error, DW_ERROR_NETWORK, "the server's source has ended; start it again");
    DW_TRY(status);
    status = take_description(tcp, &message, error);
    dw_buffer_release(message.buffer);
    return status;
}

/* With `wait` the source opens with no streams, and its reads do the waiting. */
static dw_status connect_or_wait(tcp_driver *tcp, dw_error *error) {
    dw_error reason;
    dw_status status = await_description(tcp, &reason);
    if (status == DW_OK)
        return DW_OK;
    if (!tcp->options->wait || (status != DW_ERROR_NETWORK && status != DW_ERROR_LIMIT))
        return dw_fail(error, status, "%s", reason.message);
    dw_uplink_hang_up(&tcp->uplink);
    dw_notify(tcp->options, DW_NOTICE_RECONNECTING, "%s: %.*s; waiting for the server",
              tcp->uplink.address, (int)strcspn(reason.message, ";"), reason.message);
    retry_later(tcp);
    return DW_OK;
}

static dw_status tcp_open(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    tcp_driver *tcp = calloc(1, sizeof *tcp);
    if (!tcp)
        return dw_fail_memory(error);
    tcp->base = (dw_driver){.ops = &tcp_ops, .live = true};
    tcp->options = setup->options;
    tcp->travel_ns = -1;
    dw_status status = dw_uplink_init(&tcp->uplink, setup->name, setup->options, error);
    if (status != DW_OK) {
        free(tcp);
        return status;
    }
    tcp->waiter = tcp->uplink.waiter = setup->waiter;
    /* The server sends only the streams that are asked for, and those may change. */
    status = dw_receiver_create(DW_ALL_STREAMS, setup->workers, &tcp->receiver, error);
    if (status == DW_OK)
        status = connect_or_wait(tcp, error);
    if (status != DW_OK) {
        dw_error_prefix(error, "%s", tcp->uplink.address);
        tcp_close(&tcp->base);
        return status;
    }
    tcp->left_ns = dw_clock_monotonic_ns();
    *driver = &tcp->base;
    return DW_OK;
}

static bool is_link(const char *name) {
    return strstr(name, "://") != NULL;
}

const dw_source_type dw_tcp_source = {
    .usage = "tcp://HOST[:PORT]",
    .noun = "a server",
    .detail = "by its address, or by the link that it printed",
    .kind = DW_SOURCE_SERVER,
    .claims = is_link,
    .open = tcp_open,
};
