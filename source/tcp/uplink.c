#include "source/tcp/uplink.h"

#include <openssl/ssl.h>
#include <poll.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "source/driver.h"

/* How often a wait is broken to ping, and to look for silence. */
#define TICK_NS (500 * DW_NS_PER_MS)

static bool is_welcome(const dw_uplink *uplink) {
    return uplink->conversation.phase == DW_PHASE_WELCOMED;
}

/* A failure is left for a read to find, since the server's last words may still be unread. */
static void flush(dw_uplink *uplink) {
    while (uplink->unsent_size) {
        ssize_t count =
            dw_channel_write(&uplink->dialer.channel, uplink->unsent, uplink->unsent_size);
        if (count == 0)
            return;
        size_t gone = count == DW_CHANNEL_CLOSED ? uplink->unsent_size : (size_t)count;
        uplink->unsent_size -= gone;
        memmove(uplink->unsent, uplink->unsent + gone, uplink->unsent_size);
    }
}

static void send_message(void *user, const uint8_t *bytes, size_t size) {
    dw_uplink *uplink = user;
    if (size > sizeof uplink->unsent - uplink->unsent_size) {
        uplink->overflowed = true;
        return;
    }
    memcpy(uplink->unsent + uplink->unsent_size, bytes, size);
    uplink->unsent_size += size;
    flush(uplink);
}

dw_status dw_uplink_init(dw_uplink *uplink, const char *name, const dw_source_options *options,
                         dw_error *error) {
    /* A program may read from, or close, a source while it exits. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    *uplink = (dw_uplink){.conversation = {.send = send_message, .user = uplink},
                          .dialer.channel.socket = -1,
                          .options = options};
    DW_TRY(dw_credentials_init(&uplink->credentials, name, options->token, error));
    DW_TRY(dw_request_set(&uplink->conversation.request, options, error));
    memcpy(uplink->conversation.request.camera, uplink->credentials.link.camera,
           DW_CAMERA_NAME_CAPACITY);
    dw_address_format(&uplink->credentials.link, uplink->address);
    uplink->pool = dw_pool_create();
    if (!uplink->pool)
        return dw_fail_memory(error);
    dw_parser_init(&uplink->parser, uplink->pool, DW_MAX_CONTROL_PAYLOAD);
    return DW_OK;
}

void dw_uplink_destroy(dw_uplink *uplink) {
    dw_uplink_hang_up(uplink);
    dw_pool_destroy(uplink->pool);
    SSL_CTX_free(uplink->tls);
}

void dw_uplink_hang_up(dw_uplink *uplink) {
    dw_dialer_hang_up(&uplink->dialer);
    dw_parser_reset(&uplink->parser);
    uplink->parser.limit = DW_MAX_CONTROL_PAYLOAD;
    uplink->conversation.phase = DW_PHASE_IDLE;
    uplink->state = DW_UPLINK_DOWN;
    uplink->reconnect.unanswered_ns = 0;
    uplink->unsent_size = 0;
    uplink->overflowed = false;
}

/* ---- Each step gives DW_OK if it got on, and DW_TIMEOUT if it has to wait ---- */

static dw_status greet(dw_uplink *uplink, dw_error *error) {
    const dw_credentials *credentials = &uplink->credentials;
    uint8_t nonce[DW_NONCE_SIZE];
    DW_TRY(dw_random_bytes(nonce, sizeof nonce, error));
    uplink->state = DW_UPLINK_TALKING;
    dw_reconnect_await_answer(&uplink->reconnect);
    dw_conversation_begin(&uplink->conversation, nonce,
                          credentials->secure ? credentials->fingerprint : NULL);
    return DW_OK;
}

static dw_status dial(dw_uplink *uplink, dw_error *error) {
    DW_TRY(dw_dialer_advance(&uplink->dialer, error));
    DW_TRY(dw_credentials_begin(&uplink->credentials, uplink->dialer.loopback, error));
    if (!uplink->credentials.secure)
        return greet(uplink, error);
    if (!uplink->tls)
        uplink->tls = dw_tls_context_create(false);
    if (!uplink->tls || !dw_channel_secure(&uplink->dialer.channel, uplink->tls))
        return dw_fail_memory(error);
    uplink->state = DW_UPLINK_SECURING;
    dw_reconnect_await_answer(&uplink->reconnect);
    return DW_OK;
}

static dw_status secure(dw_uplink *uplink, dw_error *error) {
    dw_channel *channel = &uplink->dialer.channel;
    int outcome = dw_channel_handshake(channel);
    if (outcome == 0)
        return DW_TIMEOUT;
    if (outcome == DW_CHANNEL_CLOSED ||
        !dw_certificate_fingerprint(SSL_get0_peer_certificate(channel->tls),
                                    uplink->credentials.fingerprint))
        return dw_fail(error, DW_ERROR_NETWORK,
                       "the peer does not speak TLS 1.3; check the port, and that the server was "
                       "started with --lan");
    DW_TRY(dw_credentials_check_server(&uplink->credentials, error));
    return greet(uplink, error);
}

static dw_status answer_challenge(dw_uplink *uplink, dw_error *error) {
    uint8_t mac[DW_MAC_SIZE];
    DW_TRY(dw_credentials_sign(&uplink->credentials, &uplink->conversation.transcript, mac, error));
    dw_conversation_prove(&uplink->conversation, mac, dw_clock_unix_ns());
    dw_reconnect_await_answer(&uplink->reconnect);
    return DW_OK;
}

static void take_welcome(dw_uplink *uplink) {
    dw_error failure;
    dw_reconnect_note_input(&uplink->reconnect, &uplink->conversation);
    if (dw_credentials_accept(&uplink->credentials, &failure) != DW_OK)
        dw_notify(uplink->options, DW_NOTICE_REMARK, "this server will not be remembered: %s",
                  failure.message);
}

/* Keeps the message only if it belongs to the stream. */
static dw_status take(dw_uplink *uplink, dw_message *message, dw_error *error) {
    dw_conversation *conversation = &uplink->conversation;
    dw_event event;
    dw_status status =
        dw_conversation_take(conversation, message, dw_clock_unix_ns(), &event, error);
    if (event == DW_EVENT_STREAM)
        return DW_OK;
    dw_buffer_release(message->buffer);
    message->buffer = NULL;
    if (event == DW_EVENT_CHALLENGE)
        return answer_challenge(uplink, error);
    if (event == DW_EVENT_WELCOME)
        take_welcome(uplink);
    if (event == DW_EVENT_CAMERA && uplink->listed && uplink->listed_count < DW_MAX_CAMERAS)
        uplink->listed[uplink->listed_count++] = conversation->camera;
    if (event == DW_EVENT_QUEUEING)
        dw_waiter_interrupt(uplink->waiter);
    if (event == DW_EVENT_NOTICE)
        dw_notify(uplink->options, conversation->notice.code, "%s", conversation->notice.text);
    return status;
}

static dw_status talk(dw_uplink *uplink, dw_message *message, dw_error *error) {
    flush(uplink);
    size_t wanted;
    uint8_t *space = dw_parser_space(&uplink->parser, &wanted);
    ssize_t count = dw_channel_read(&uplink->dialer.channel, space, wanted);
    if (count == 0)
        return DW_TIMEOUT;
    if (count == DW_CHANNEL_CLOSED)
        return dw_fail(error, DW_ERROR_NETWORK, "%s",
                       is_welcome(uplink) ? "the server closed the connection"
                                          : "the peer hung up without a word; check that this is "
                                            "the port of a depthwire server");
    dw_reconnect_note_input(&uplink->reconnect, &uplink->conversation);

    dw_status status = dw_parser_advance(&uplink->parser, count, message, error);
    if (status != DW_OK && status != DW_ERROR_UNSUPPORTED && !is_welcome(uplink))
        return dw_fail(error, DW_ERROR_DATA,
                       "the peer is not a depthwire server: it speaks something else; check the "
                       "address and port");
    return status == DW_OK && message->buffer ? take(uplink, message, error) : status;
}

static dw_status step(dw_uplink *uplink, dw_message *message, dw_error *error) {
    switch (uplink->state) {
    case DW_UPLINK_DOWN:
        dw_dialer_begin(&uplink->dialer, &uplink->credentials.link);
        uplink->state = DW_UPLINK_DIALING;
        return DW_OK;
    case DW_UPLINK_DIALING:
        return dial(uplink, error);
    case DW_UPLINK_SECURING:
        return secure(uplink, error);
    default:
        return talk(uplink, message, error);
    }
}

static dw_status check_liveness(dw_uplink *uplink, dw_error *error) {
    if (uplink->overflowed)
        return dw_fail(error, DW_ERROR_NETWORK, "the server has stopped reading");
    return dw_reconnect_check_liveness(&uplink->reconnect, &uplink->conversation, error);
}

static void await(dw_uplink *uplink, int64_t deadline_ns) {
    const dw_channel *channel = &uplink->dialer.channel;
    struct pollfd awaited = {channel->socket, POLLIN};
    if (uplink->state == DW_UPLINK_DIALING)
        awaited.events = dw_dialer_events(&uplink->dialer);
    else if (uplink->unsent_size || channel->must_write)
        awaited.events |= POLLOUT;
    dw_waiter_wait(uplink->waiter, &awaited, deadline_ns);
    uplink->has_waited = true;
}

static bool worth_another_try(dw_uplink *uplink, dw_status failure) {
    bool turned_away = failure == DW_ERROR_DENIED ||
                       (failure == DW_ERROR_NETWORK && uplink->state == DW_UPLINK_SECURING);
    return dw_credentials_retry(&uplink->credentials, turned_away);
}

dw_status dw_uplink_next(dw_uplink *uplink, int64_t deadline_ns, dw_message *message,
                         dw_error *error) {
    *message = (dw_message){0};
    while (!message->buffer) {
        dw_status status = step(uplink, message, error);
        if (status == DW_TIMEOUT) {
            int64_t now_ns = dw_clock_monotonic_ns();
            DW_TRY(check_liveness(uplink, error));
            if (now_ns >= deadline_ns || dw_waiter_is_interrupted(uplink->waiter))
                return DW_TIMEOUT;
            await(uplink, DW_MIN(deadline_ns, now_ns + TICK_NS));
        } else if (status != DW_OK) {
            if (!worth_another_try(uplink, status))
                return status;
            dw_uplink_hang_up(uplink);
        }
    }
    return DW_OK;
}
