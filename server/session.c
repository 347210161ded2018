#include "server/session.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/pipeline/profile.h"
#include "proto/parser.h"
#include "server/fanout/subscriber.h"

struct dw_session {
    dw_session_setup setup;
    dw_service *service;
    enum { AWAITING_HELLO, AWAITING_REQUEST, LISTING, SUBSCRIBED, DRAINING, CLOSED } state;
    dw_subscriber *subscriber; /* while subscribed or draining */
    dw_timeline *timeline;     /* likewise, if the camera is a replay */
    unsigned listed;           /* how many of a rig's cameras have been sent */

    dw_parser parser;
    dw_transcript transcript;
    int64_t challenged_ns;

    /* These go ahead of the subscriber's messages. A newer one replaces one that is unsent, so a
     * client that asks without listening costs no memory. */
    dw_outgoing reply;
    bool owes_pong;
    int64_t ping_time_ns;
};

static void unsubscribe(dw_session *session) {
    dw_service *service = session->service;
    session->state = CLOSED;
    dw_subscriber_destroy(session->subscriber);
    dw_timeline_close(session->timeline);
    session->timeline = NULL;
    if (!session->subscriber)
        return;
    session->subscriber = NULL;
    service->clients--;
    dw_service_log(service, "%s left (%u connected)", session->setup.peer->address,
                   service->clients);
}

static void reply(dw_session *session, uint8_t type, dw_layout *layout, const void *record) {
    dw_outgoing_release(&session->reply);
    session->reply = dw_outgoing_make(session->service->pool, type, layout, record);
    if (!session->reply.buffer)
        unsubscribe(session);
}

static void refuse(dw_session *session, const dw_closing *closing) {
    dw_peer_count_refusal(session->setup.peer, closing->reason.text);
    unsubscribe(session);
    reply(session, DW_MESSAGE_CLOSE, dw_closing_layout, closing);
}

void dw_session_refuse(dw_session *session, const dw_error *reason) {
    dw_closing closing = dw_closing_make(reason, 0);
    if (session->state == DRAINING)
        unsubscribe(session); /* it has had its CLOSE */
    if (session->state != CLOSED)
        refuse(session, &closing);
}

/* ---- Joining ---- */

static dw_status subscribe(dw_session *session, const dw_request *request,
                           dw_subscriber_setup setup, dw_error *error) {
    dw_service *service = session->service;
    if (service->clients >= service->max_clients)
        return dw_fail(error, DW_ERROR_LIMIT,
                       "the server has %u clients, which is its limit; close one, or start it with "
                       "a higher --max-clients",
                       service->clients);
    dw_choice choice = dw_choice_borrow(&request->choice);
    const struct dw_camera_entry *camera;
    DW_TRY(dw_choice_check(request->default_profile, &choice, error));
    DW_TRY(dw_service_find_camera(service, request->camera, &camera, error));
    if (camera->replay.name)
        DW_TRY(dw_timeline_open(&service->timelines, &camera->replay, request->complete,
                                &session->timeline, error));
    dw_fanout *fanout = session->timeline ? dw_timeline_fanout(session->timeline) : camera->fanout;

    setup.on_ready = session->setup.on_ready;
    setup.user = session->setup.user;
    session->subscriber = dw_subscriber_create(fanout, request, &setup);
    if (!session->subscriber)
        return dw_fail_memory(error);
    session->state = SUBSCRIBED;
    service->clients++;
    dw_service_log(service, "%s joined (%u connected)", session->setup.peer->address,
                   service->clients);
    return DW_OK;
}

static dw_status take_hello(dw_session *session, const dw_message *message, dw_error *error) {
    dw_transcript *transcript = &session->transcript;
    DW_TRY(dw_message_read(message, dw_nonce_layout, transcript->client_nonce, error));
    DW_TRY(dw_random_bytes(transcript->server_nonce, DW_NONCE_SIZE, error));
    session->state = AWAITING_REQUEST;
    session->challenged_ns = dw_clock_monotonic_ns();
    reply(session, DW_MESSAGE_CHALLENGE, dw_nonce_layout, transcript->server_nonce);
    return DW_OK;
}

static dw_status take_request(dw_session *session, const dw_message *message, dw_error *error) {
    dw_subscriber_setup setup = {.round_trip_ns = dw_clock_monotonic_ns() - session->challenged_ns};
    dw_request request = {0};
    uint8_t mac[DW_MAC_SIZE];
    DW_TRY(dw_message_read(message, dw_request_layout, &request, error));
    DW_TRY(dw_token_sign(dw_service_token(session->service), &session->transcript, mac, error));
    if (!dw_secrets_equal(mac, request.proof, DW_PROOF_SIZE))
        return dw_fail(error, DW_ERROR_DENIED,
                       "the token is wrong; use the link that the server printed, or "
                       "set " DW_TOKEN_VARIABLE " to what `depthwire token` prints there");
    if (session->service->is_rig && !*request.camera)
        session->state = LISTING;
    else
        DW_TRY(subscribe(session, &request, setup, error));
    dw_peer_authenticate(session->setup.peer);

    dw_welcome welcome = {.server_time_ns = dw_clock_unix_ns(),
                          .complete =
                              session->subscriber && dw_subscriber_is_complete(session->subscriber),
                          .server_id = session->service->id};
    memcpy(welcome.proof, mac + DW_PROOF_SIZE, DW_PROOF_SIZE);
    reply(session, DW_MESSAGE_WELCOME, dw_welcome_layout, &welcome);
    return DW_OK;
}

/* ---- Receiving ---- */

static dw_status take(dw_session *session, const dw_message *message, dw_error *error) {
    if (session->state == AWAITING_HELLO && message->type == DW_MESSAGE_HELLO)
        return take_hello(session, message, error);
    if (session->state == AWAITING_REQUEST && message->type == DW_MESSAGE_REQUEST)
        return take_request(session, message, error);
    if (session->state == LISTING)
        return DW_OK;
    if (!session->subscriber)
        return dw_fail(error, DW_ERROR_DENIED, "a message of type %u came before the token",
                       message->type);
    if (message->type != DW_MESSAGE_PING)
        return dw_subscriber_take(session->subscriber, message, error);
    session->owes_pong = true;
    return dw_message_read(message, dw_number_layout, &session->ping_time_ns, error);
}

void dw_session_receive(dw_session *session, const uint8_t *bytes, size_t size) {
    while (size && session->state != CLOSED) {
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

/* Gives a message of the stream, or else may leave a reply. */
static bool next_of_subscriber(dw_session *session, dw_outgoing *message) {
    if (session->owes_pong) {
        session->owes_pong = false;
        reply(session, DW_MESSAGE_PONG, dw_pong_layout,
              &(dw_pong){session->ping_time_ns, dw_clock_unix_ns()});
        return false;
    }
    dw_closing closing;
    dw_status status = dw_subscriber_next(session->subscriber, message, &closing);
    if (status == DW_END) {
        session->state = DRAINING;
        reply(session, DW_MESSAGE_CLOSE, dw_closing_layout, &closing);
    } else if (status != DW_OK && status != DW_TIMEOUT) {
        refuse(session, &closing);
    }
    return status == DW_OK;
}

static void list_next_camera(dw_session *session) {
    const dw_service *service = session->service;
    if (session->listed < service->camera_count) {
        const struct dw_camera_entry *entry = &service->cameras[session->listed++];
        dw_listed_camera camera = {.pose = entry->pose};
        memcpy(camera.name, entry->name, sizeof camera.name);
        reply(session, DW_MESSAGE_CAMERA, dw_listed_camera_layout, &camera);
        return;
    }
    dw_error reason;
    dw_service_explain_rig(service, &reason);
    dw_closing closing = dw_closing_make(&reason, 0);
    session->state = CLOSED;
    reply(session, DW_MESSAGE_CLOSE, dw_closing_layout, &closing);
}

bool dw_session_next(dw_session *session, dw_outgoing *message) {
    if (session->state == LISTING && !session->reply.buffer)
        list_next_camera(session);
    if (session->state == SUBSCRIBED && !session->reply.buffer &&
        next_of_subscriber(session, message))
        return true;
    /* Hanging up on a client that still acknowledges would reset the connection, and lose it the
     * frames that are on their way. */
    if (session->state == DRAINING && !dw_subscriber_has_frames_in_flight(session->subscriber))
        unsubscribe(session);
    *message = session->reply;
    session->reply = (dw_outgoing){0};
    return message->buffer;
}

bool dw_session_is_over(const dw_session *session) {
    return session->state == CLOSED;
}

/* ---- Opening and closing ---- */

dw_session *dw_session_open(const dw_session_setup *setup) {
    dw_session *session = malloc(sizeof *session);
    if (!session)
        return NULL;
    *session = (dw_session){.setup = *setup, .service = setup->peer->service};
    dw_parser_init(&session->parser, session->service->pool, DW_MAX_CONTROL_PAYLOAD);
    dw_transcript_init(&session->transcript, setup->fingerprint);
    return session;
}

dw_session *dw_session_open_passive(const dw_session_setup *setup, const dw_request *request) {
    dw_session *session = dw_session_open(setup);
    dw_error error;
    if (session &&
        subscribe(session, request, (dw_subscriber_setup){.passive = true}, &error) != DW_OK)
        dw_session_refuse(session, &error);
    return session;
}

void dw_session_close(dw_session *session) {
    if (!session)
        return;
    unsubscribe(session);
    dw_outgoing_release(&session->reply);
    dw_parser_reset(&session->parser);
    free(session);
}
