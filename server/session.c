#include "server/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/pipeline/profile.h"
#include "proto/parser.h"
#include "proto/stream_messages.h"
#include "server/server_state.h"

struct dw_session {
    TAILQ_ENTRY(dw_session) link;
    dw_server *server;
    dw_hub *hub;
    dw_session_setup setup;
    dw_subscriber *subscriber;
    char peer[DW_PEER_CAPACITY];

    enum { AWAITING_HELLO, AWAITING_REQUEST, SUBSCRIBED } phase;
    bool trusted;
    bool deaf; /* it has been refused, and the rest of its bytes are ignored */
    dw_parser parser;
    dw_transcript transcript;
    int64_t challenged_ns;
    dw_request request; /* as amended since */
};

static void post(dw_session *session, uint8_t type, dw_layout *layout, const void *record) {
    dw_small_message message;
    dw_message_write(type, layout, record, &message);
    dw_hub_lock(session->hub);
    dw_hub_post_small(session->hub, session->subscriber, &message);
    dw_hub_unlock(session->hub);
}

void dw_session_refuse(dw_session *session, const dw_error *reason) {
    if (session->deaf)
        return;
    session->deaf = true;
    dw_hub_lock(session->hub);
    dw_hub_close(session->hub, session->subscriber, reason);
    dw_hub_unlock(session->hub);
    dw_server_complain(session->server, session->peer, reason->message);
}

bool dw_session_is_refused(dw_session *session) {
    dw_hub_lock(session->hub);
    bool refused = session->subscriber->closed && !session->subscriber->ended;
    dw_hub_unlock(session->hub);
    return refused;
}

/* ---- Joining ---- */

static dw_status resolve(const dw_session *session, const dw_request *request,
                         dw_subscription *wanted, dw_error *error) {
    dw_choice choice = dw_wish_choice(&request->wish);
    wanted->streams = request->streams & DW_ALL_STREAMS;
    if (!wanted->streams)
        return dw_fail(error, DW_ERROR_USAGE, "ask for depth, colour or both");
    return dw_pipelines_resolve(request->default_profile, &session->server->options.choice, &choice,
                                wanted->pipelines, error);
}

static dw_status check_request(const dw_session *session, dw_error *error) {
    const dw_server *server = session->server;
    if (server->clients >= server->options.max_clients)
        return dw_fail(error, DW_ERROR_LIMIT,
                       "the server has %u clients, which is its limit; close one, or start it with "
                       "a higher --max-clients",
                       server->clients);
    return resolve(session, &session->request, &session->subscriber->wanted, error);
}

static bool is_complete(const dw_session *session) {
    return session->request.complete || session->server->options.once;
}

static void subscribe(dw_session *session) {
    dw_hub *hub = session->hub;
    dw_subscriber *subscriber = session->subscriber;
    session->phase = SUBSCRIBED;
    session->server->clients++;
    subscriber->changed = true;
    subscriber->complete = is_complete(session);
    subscriber->started = session->trusted;

    dw_hub_lock(hub);
    dw_subscriber **end = &hub->subscribers;
    while (*end)
        end = &(*end)->next;
    *end = subscriber;
    hub->has_had_readers |= subscriber->started;
    if (hub->finished)
        dw_hub_close(hub, subscriber, &hub->outcome);
    pthread_cond_signal(&hub->attention);
    dw_hub_unlock(hub);
    dw_server_log(session->server, "%s joined (%u connected)", session->peer,
                  session->server->clients);
}

static dw_status take_hello(dw_session *session, const dw_message *message, dw_error *error) {
    dw_transcript *transcript = &session->transcript;
    DW_TRY(dw_message_read(message, dw_nonce_layout, transcript->client_nonce, error));
    DW_TRY(dw_random_bytes(transcript->server_nonce, DW_NONCE_SIZE, error));
    session->phase = AWAITING_REQUEST;
    session->challenged_ns = dw_clock_monotonic_ns();
    post(session, DW_MESSAGE_CHALLENGE, dw_nonce_layout, transcript->server_nonce);
    return DW_OK;
}

static dw_status take_request(dw_session *session, const dw_message *message, dw_error *error) {
    dw_server *server = session->server;
    uint8_t mac[DW_MAC_SIZE];
    int64_t now_ns = dw_clock_monotonic_ns();
    DW_TRY(dw_message_read(message, dw_request_layout, &session->request, error));
    dw_server_refresh_token(server);
    DW_TRY(dw_token_sign(server->token, &session->transcript, mac, error));
    if (!dw_secrets_equal(mac, session->request.proof, DW_PROOF_SIZE))
        return dw_fail(error, DW_ERROR_DENIED,
                       "the token is wrong; use the link that the server printed, or "
                       "set " DW_TOKEN_VARIABLE " to what `depthwire token` prints there");
    DW_TRY(check_request(session, error));

    dw_flow_begin(&session->subscriber->flow, now_ns - session->challenged_ns,
                  !is_complete(session), now_ns);
    dw_welcome welcome = {.server_time_ns = dw_clock_unix_ns(), .complete = is_complete(session)};
    memcpy(welcome.proof, mac + DW_PROOF_SIZE, DW_PROOF_SIZE);
    post(session, DW_MESSAGE_WELCOME, dw_welcome_layout, &welcome);
    dw_connection_admit(server, session->setup.connection);
    subscribe(session);
    return DW_OK;
}

/* ---- What a client says later; these are called with the lock ---- */

static void amend(dw_session *session, const dw_request *request) {
    dw_subscription wanted;
    dw_error error;
    if (resolve(session, request, &wanted, &error) != DW_OK) {
        dw_hub_post_notice(session->hub, session->subscriber, DW_NOTICE_REMARK, error.message);
        return;
    }
    session->request = *request;
    session->subscriber->wanted = wanted;
    session->subscriber->changed = true;
}

static dw_status take_choice(dw_session *session, const dw_message *message, dw_error *error) {
    dw_request request = session->request;
    DW_TRY(dw_message_read(message, dw_wish_layout, &request.wish, error));
    amend(session, &request);
    return DW_OK;
}

static void select_streams(dw_session *session, int64_t streams) {
    dw_request request = session->request;
    request.streams = streams & DW_ALL_STREAMS;
    amend(session, &request);
}

static void answer_ping(dw_session *session, int64_t client_time_ns) {
    dw_small_message message;
    dw_message_write(DW_MESSAGE_PONG, dw_pong_layout,
                     &(dw_pong){client_time_ns, dw_clock_unix_ns()}, &message);
    dw_hub_post_small(session->hub, session->subscriber, &message);
}

static dw_status take_number(dw_session *session, const dw_message *message, dw_error *error) {
    dw_hub *hub = session->hub;
    int64_t number;
    DW_TRY(dw_message_read(message, dw_number_layout, &number, error));
    if (message->type == DW_MESSAGE_ACK) {
        dw_flow_acknowledge(&session->subscriber->flow, number, dw_clock_monotonic_ns());
    } else if (message->type == DW_MESSAGE_ECHO) {
        dw_flow_take_echo(&session->subscriber->flow, number, dw_clock_monotonic_ns());
    } else if (message->type == DW_MESSAGE_PING) {
        answer_ping(session, number);
    } else if (message->type == DW_MESSAGE_SELECT) {
        select_streams(session, number);
    } else if (message->type == DW_MESSAGE_TILT) {
        hub->tilt_wanted = true;
        hub->tilt = (double)number / 1000;
    } else {
        hub->led_wanted = true;
        hub->led = (uint8_t)number;
    }
    return DW_OK;
}

static dw_status take_from_client(dw_session *session, const dw_message *message, dw_error *error) {
    switch (message->type) {
    case DW_MESSAGE_START:
        session->subscriber->started = session->hub->has_had_readers = true;
        return DW_OK;
    case DW_MESSAGE_WANT_KEY:
        session->subscriber->wants_key = true;
        return DW_OK;
    case DW_MESSAGE_CHOOSE:
        return take_choice(session, message, error);
    case DW_MESSAGE_ACK:
    case DW_MESSAGE_ECHO:
    case DW_MESSAGE_PING:
    case DW_MESSAGE_SELECT:
    case DW_MESSAGE_TILT:
    case DW_MESSAGE_LED:
        return take_number(session, message, error);
    default:
        return DW_OK; /* from a later version */
    }
}

static dw_status take(dw_session *session, const dw_message *message, dw_error *error) {
    if (session->phase == AWAITING_HELLO && message->type == DW_MESSAGE_HELLO)
        return take_hello(session, message, error);
    if (session->phase == AWAITING_REQUEST && message->type == DW_MESSAGE_REQUEST)
        return take_request(session, message, error);
    if (session->phase != SUBSCRIBED)
        return dw_fail(error, DW_ERROR_DENIED, "a message of type %u came before the token",
                       message->type);
    dw_hub_lock(session->hub);
    dw_status status = take_from_client(session, message, error);
    pthread_cond_signal(&session->hub->attention);
    dw_hub_unlock(session->hub);
    return status;
}

void dw_session_receive(dw_session *session, const uint8_t *bytes, size_t size) {
    while (size && !session->deaf) {
        dw_message message;
        dw_error error;
        dw_status status = dw_parser_feed(&session->parser, &bytes, &size, &message, &error);
        if (status == DW_OK && message.buffer)
            status = take(session, &message, &error);
        dw_buffer_release(message.buffer);
        if (status != DW_OK)
            dw_session_refuse(session, &error);
    }
}

/* ---- Sending ---- */

static void acknowledge_if_last(dw_subscriber *subscriber, const dw_outgoing *outgoing) {
    dw_message message = dw_outgoing_message(outgoing);
    dw_image_fields image;
    if (message.type != DW_MESSAGE_IMAGE || dw_image_fields_read(&message, &image, NULL) != DW_OK)
        return;
    if (dw_image_ends_frame(&image, subscriber->granted.streams))
        dw_flow_acknowledge(&subscriber->flow, image.sequence, dw_clock_monotonic_ns());
}

bool dw_session_next(dw_session *session, dw_outgoing *outgoing) {
    dw_hub *hub = session->hub;
    dw_hub_lock(hub);
    bool found = dw_outbox_pop(&session->subscriber->outbox, outgoing);
    if (found)
        hub->status.bytes_sent += outgoing->size;
    if (found && session->trusted) {
        acknowledge_if_last(session->subscriber, outgoing);
        pthread_cond_signal(&hub->attention);
    }
    dw_hub_unlock(hub);
    return found;
}

bool dw_session_is_over(dw_session *session) {
    const dw_subscriber *subscriber = session->subscriber;
    dw_hub_lock(session->hub);
    /* Hanging up on a client that still acknowledges would reset the connection, and lose it the
     * frames that are on their way. */
    bool owed = subscriber->ended && subscriber->flow.count && !session->deaf;
    bool over = subscriber->closed && subscriber->outbox.count == 0 && !owed;
    dw_hub_unlock(session->hub);
    return over;
}

/* ---- Coming and going ---- */

dw_session *dw_session_open(dw_server *server, const dw_session_setup *setup) {
    dw_session *session = malloc(sizeof *session);
    dw_subscriber *subscriber = calloc(1, sizeof *subscriber);
    if (!session || !subscriber) {
        free(session);
        free(subscriber);
        return NULL;
    }
    *session = (dw_session){
        .server = server, .hub = &server->hub, .setup = *setup, .subscriber = subscriber};
    snprintf(session->peer, sizeof session->peer, "%s",
             dw_connection_peer(server, setup->connection));
    dw_parser_init(&session->parser, server->hub.pool, DW_MAX_CONTROL_PAYLOAD);
    dw_transcript_init(&session->transcript, setup->fingerprint);
    TAILQ_INSERT_TAIL(&server->sessions, session, link);
    return session;
}

dw_session *dw_session_open_trusted(dw_server *server, const dw_session_setup *setup,
                                    const dw_source_options *options) {
    dw_session *session = dw_session_open(server, setup);
    if (!session)
        return NULL;
    dw_error error;
    session->trusted = true;
    if (dw_request_set(&session->request, options, &error) == DW_OK &&
        check_request(session, &error) == DW_OK)
        subscribe(session);
    else
        dw_session_refuse(session, &error);
    return session;
}

void dw_session_close(dw_session *session) {
    if (!session)
        return;
    dw_server *server = session->server;
    bool listed = session->phase == SUBSCRIBED;
    dw_hub_lock(session->hub);
    dw_outbox_clear(&session->subscriber->outbox);
    session->subscriber->left = true;
    pthread_cond_signal(&session->hub->attention);
    dw_hub_unlock(session->hub);
    if (listed)
        dw_server_log(server, "%s left (%u connected)", session->peer, --server->clients);
    else
        free(session->subscriber);
    dw_parser_reset(&session->parser);
    TAILQ_REMOVE(&server->sessions, session, link);
    free(session);
}

void dw_sessions_wake(dw_server *server) {
    for (dw_session *session = TAILQ_FIRST(&server->sessions), *next; session; session = next) {
        next = TAILQ_NEXT(session, link);
        if (atomic_exchange(&session->subscriber->has_news, false))
            session->setup.on_ready(session->setup.user);
    }
}

void dw_sessions_refuse_clients(dw_server *server, const dw_error *reason) {
    for (dw_session *each = TAILQ_FIRST(&server->sessions); each; each = TAILQ_NEXT(each, link))
        if (each->phase == SUBSCRIBED)
            dw_session_refuse(each, reason);
}
