#include "proto/conversation.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"

/* Two clocks are taken to drift apart by at most one part in this many. */
#define DRIFT_DIVISOR 10000

static void say(dw_conversation *conversation, uint8_t type, dw_layout *layout,
                const void *record) {
    dw_small_message message;
    dw_message_write(type, layout, record, &message);
    conversation->send(conversation->user, message.bytes, message.size);
}

static void say_if_welcome(dw_conversation *conversation, uint8_t type, dw_layout *layout,
                           const void *record) {
    if (conversation->phase == DW_PHASE_WELCOMED)
        say(conversation, type, layout, record);
}

/* A new connection has a new timeline, which is sent to where the old one was. */
static dw_playhead resumed(const dw_playhead *place) {
    dw_play play = place->play;
    if (place->seekable && place->position.seeks == play.seeks) {
        play.index = place->position.index;
        play.seeks++;
    }
    return (dw_playhead){.play = play, .steered = place->steered};
}

void dw_conversation_begin(dw_conversation *conversation, const uint8_t nonce[DW_NONCE_SIZE],
                           const uint8_t *fingerprint) {
    *conversation = (dw_conversation){.send = conversation->send,
                                      .user = conversation->user,
                                      .request = conversation->request,
                                      .completeness = conversation->completeness,
                                      .place = resumed(&conversation->place),
                                      .phase = DW_PHASE_GREETED,
                                      .round_trip_ns = DW_MAX_TIME_NS};
    dw_transcript_init(&conversation->transcript, fingerprint);
    memcpy(conversation->transcript.client_nonce, nonce, DW_NONCE_SIZE);
    say(conversation, DW_MESSAGE_HELLO, dw_nonce_layout, nonce);
}

void dw_conversation_prove(dw_conversation *conversation, const uint8_t mac[DW_MAC_SIZE],
                           int64_t now_ns) {
    if (conversation->phase != DW_PHASE_CHALLENGED)
        return;
    memcpy(conversation->request.proof, mac, DW_PROOF_SIZE);
    memcpy(conversation->server_proof, mac + DW_PROOF_SIZE, DW_PROOF_SIZE);
    conversation->phase = DW_PHASE_REQUESTED;
    conversation->asked_ns = now_ns;
    say(conversation, DW_MESSAGE_REQUEST, dw_request_layout, &conversation->request);
}

/* The server read its clock between our question and its answer, which bounds the offset. An answer
 * that was held up gives wide bounds, and so does no harm. */
static void compare_clocks(dw_conversation *conversation, int64_t asked_ns, int64_t server_ns,
                           int64_t now_ns) {
    if (asked_ns < 0 || asked_ns > now_ns || server_ns < 0 || server_ns > DW_MAX_TIME_NS)
        return;
    int64_t drift = DW_MAX(now_ns - conversation->offset_time_ns, 0) / DRIFT_DIVISOR;
    int64_t low = DW_MAX(asked_ns - server_ns, conversation->offset_low_ns - drift);
    int64_t high = DW_MIN(now_ns - server_ns, conversation->offset_high_ns + drift);
    bool afresh = !conversation->offset_time_ns || low > high; /* one of the clocks was set */
    conversation->offset_low_ns = afresh ? asked_ns - server_ns : low;
    conversation->offset_high_ns = afresh ? now_ns - server_ns : high;
    conversation->offset_time_ns = now_ns;
    conversation->round_trip_ns = DW_MIN(conversation->round_trip_ns, now_ns - asked_ns);
}

int64_t dw_conversation_local_time(const dw_conversation *conversation, int64_t server_time_ns) {
    int64_t low = conversation->offset_low_ns, high = conversation->offset_high_ns;
    /* Clocks that may be equal most likely are: one machine, or two that are kept in step. */
    int64_t offset = low <= 0 && high >= 0 ? 0 : low + (high - low) / 2;
    return DW_CLAMP(server_time_ns, 0, DW_MAX_TIME_NS) + offset;
}

static dw_status take_welcome(dw_conversation *conversation, const dw_message *message,
                              int64_t now_ns, dw_error *error) {
    dw_welcome welcome;
    DW_TRY(dw_message_read(message, dw_welcome_layout, &welcome, error));
    if (!dw_secrets_equal(welcome.proof, conversation->server_proof, DW_PROOF_SIZE))
        return dw_fail(error, DW_ERROR_DENIED,
                       "the server does not hold the token, so it may be an impostor; check the "
                       "address");
    conversation->phase = DW_PHASE_WELCOMED;
    conversation->complete = welcome.complete;
    conversation->server_id = welcome.server_id;
    compare_clocks(conversation, conversation->asked_ns, welcome.server_time_ns, now_ns);
    return DW_OK;
}

static dw_status take_close(dw_conversation *conversation, const dw_message *message,
                            dw_error *error) {
    dw_closing closing;
    DW_TRY(dw_message_read(message, dw_closing_layout, &closing, error));
    if (conversation->phase == DW_PHASE_WELCOMED)
        conversation->missing = closing.missing;
    dw_status status = closing.reason.code;
    bool known = status > DW_TIMEOUT && status <= DW_ERROR_MEMORY;
    bool ended =
        (status == DW_END || status == DW_ERROR_RIG) && conversation->phase == DW_PHASE_WELCOMED;
    return dw_fail(error, known || ended ? status : DW_ERROR_NETWORK, "%s", closing.reason.text);
}

static dw_status take_position(dw_playhead *place, const dw_message *message, dw_error *error) {
    uint32_t seeks = place->position.seeks;
    DW_TRY(dw_message_read(message, dw_position_layout, &place->position, error));
    place->jumped = place->position.seeks != seeks;
    place->seekable = true;
    return DW_OK;
}

static dw_event take_notice(dw_conversation *conversation) {
    dw_playhead *place = &conversation->place;
    dw_remark *notice = &conversation->notice;
    if (notice->code == DW_NOTICE_AT_END && place->steered) {
        bool still_there = place->position.seeks == place->play.seeks;
        place->play.paused |= still_there;
        return still_there ? DW_EVENT_NOTICE : DW_EVENT_NONE;
    }
    notice->code = DW_MIN(notice->code, DW_NOTICE_REMARK);
    if (notice->code <= DW_NOTICE_NO_CAMERA)
        conversation->camera_away = notice->code == DW_NOTICE_NO_CAMERA;
    return DW_EVENT_NOTICE;
}

static bool wants_complete(const dw_conversation *conversation) {
    return conversation->completeness % 2;
}

static dw_status take_when_welcome(dw_conversation *conversation, const dw_message *message,
                                   int64_t now_ns, dw_event *event, dw_error *error) {
    if (message->type == DW_MESSAGE_DESCRIPTION || message->type == DW_MESSAGE_IMAGE) {
        *event = DW_EVENT_STREAM;
    } else if (message->type == DW_MESSAGE_PONG) {
        dw_pong pong;
        DW_TRY(dw_message_read(message, dw_pong_layout, &pong, error));
        compare_clocks(conversation, pong.client_time_ns, pong.server_time_ns, now_ns);
    } else if (message->type == DW_MESSAGE_CAMERA) {
        DW_TRY(dw_message_read(message, dw_listed_camera_layout, &conversation->camera, error));
        *event = DW_EVENT_CAMERA;
    } else if (message->type == DW_MESSAGE_PROBE) {
        int64_t number;
        DW_TRY(dw_message_read(message, dw_number_layout, &number, error));
        say(conversation, DW_MESSAGE_ECHO, dw_number_layout, &number);
    } else if (message->type == DW_MESSAGE_QUEUEING) {
        int64_t number;
        DW_TRY(dw_message_read(message, dw_number_layout, &number, error));
        conversation->queueing =
            wants_complete(conversation) && number == conversation->completeness;
        *event = conversation->queueing ? DW_EVENT_QUEUEING : DW_EVENT_NONE;
    } else if (message->type == DW_MESSAGE_NOTICE) {
        DW_TRY(dw_message_read(message, dw_remark_layout, &conversation->notice, error));
        *event = take_notice(conversation);
    } else if (message->type == DW_MESSAGE_POSITION) {
        return take_position(&conversation->place, message, error);
    }
    return DW_OK;
}

dw_status dw_conversation_take(dw_conversation *conversation, const dw_message *message,
                               int64_t now_ns, dw_event *event, dw_error *error) {
    *event = DW_EVENT_NONE;
    if (message->type == DW_MESSAGE_CLOSE)
        return take_close(conversation, message, error);
    if (conversation->phase == DW_PHASE_WELCOMED)
        return take_when_welcome(conversation, message, now_ns, event, error);

    if (conversation->phase == DW_PHASE_GREETED && message->type == DW_MESSAGE_CHALLENGE) {
        uint8_t *nonce = conversation->transcript.server_nonce;
        DW_TRY(dw_message_read(message, dw_nonce_layout, nonce, error));
        conversation->phase = DW_PHASE_CHALLENGED;
        *event = DW_EVENT_CHALLENGE;
        return DW_OK;
    }
    if (conversation->phase == DW_PHASE_REQUESTED && message->type == DW_MESSAGE_WELCOME) {
        DW_TRY(take_welcome(conversation, message, now_ns, error));
        *event = DW_EVENT_WELCOME;
        return DW_OK;
    }
    return dw_fail(error, DW_ERROR_DATA, "a message of type %u came out of turn", message->type);
}

static void steer(dw_conversation *conversation) {
    conversation->place.steered = true;
    say_if_welcome(conversation, DW_MESSAGE_PLAY, dw_play_layout, &conversation->place.play);
}

void dw_conversation_seek(dw_conversation *conversation, uint64_t index) {
    conversation->place.play.seeks++;
    conversation->place.play.index = index;
    steer(conversation);
}

void dw_conversation_pause(dw_conversation *conversation, bool paused) {
    conversation->place.play.paused = paused;
    steer(conversation);
}

bool dw_conversation_is_outdated(const dw_conversation *conversation) {
    const dw_playhead *place = &conversation->place;
    return place->seekable && place->position.seeks != place->play.seeks &&
           !(place->jumped && place->play.paused);
}

static void say_completeness(dw_conversation *conversation) {
    int64_t number = wants_complete(conversation) ? conversation->completeness : 0;
    say(conversation, DW_MESSAGE_COMPLETE, dw_number_layout, &number);
}

void dw_conversation_want_complete(dw_conversation *conversation, bool complete) {
    if (complete == wants_complete(conversation))
        return;
    conversation->completeness++;
    conversation->queueing = false;
    if (conversation->started)
        say_completeness(conversation);
}

void dw_conversation_start(dw_conversation *conversation) {
    if (conversation->phase != DW_PHASE_WELCOMED || conversation->started)
        return;
    conversation->started = true;
    if (conversation->place.steered)
        steer(conversation);
    if (wants_complete(conversation))
        say_completeness(conversation);
    say(conversation, DW_MESSAGE_START, NULL, NULL);
}

void dw_conversation_acknowledge(dw_conversation *conversation, uint64_t sequence) {
    say_if_welcome(conversation, DW_MESSAGE_ACK, dw_number_layout, &sequence);
}

bool dw_conversation_ping(dw_conversation *conversation, int64_t now_ns) {
    int64_t since = now_ns - conversation->asked_ns;
    if (conversation->phase != DW_PHASE_WELCOMED || (since >= 0 && since < DW_NS_PER_SECOND))
        return false;
    conversation->asked_ns = now_ns;
    say(conversation, DW_MESSAGE_PING, dw_number_layout, &now_ns);
    return true;
}

/* A request that is yet to be sent will hold the change. One that is on its way does not. */
static void amend_request(dw_conversation *conversation, uint8_t type, dw_layout *layout,
                          const void *record) {
    if (conversation->phase >= DW_PHASE_REQUESTED)
        say(conversation, type, layout, record);
}

dw_status dw_conversation_choose(dw_conversation *conversation, const dw_choice *choice,
                                 dw_error *error) {
    DW_TRY(dw_choice_store(&conversation->request.choice, choice, error));
    amend_request(conversation, DW_MESSAGE_CHOOSE, dw_choice_layout, &conversation->request.choice);
    return DW_OK;
}

void dw_conversation_select(dw_conversation *conversation, unsigned streams) {
    int64_t number = conversation->request.streams = streams ? streams : DW_ALL_STREAMS;
    amend_request(conversation, DW_MESSAGE_SELECT, dw_number_layout, &number);
}

void dw_conversation_want_key(dw_conversation *conversation) {
    say_if_welcome(conversation, DW_MESSAGE_WANT_KEY, NULL, NULL);
}

void dw_conversation_tilt(dw_conversation *conversation, double degrees) {
    int64_t thousandths = (int64_t)(degrees * 1000);
    say_if_welcome(conversation, DW_MESSAGE_TILT, dw_number_layout, &thousandths);
}

void dw_conversation_led(dw_conversation *conversation, dw_led led) {
    int64_t number = led;
    say_if_welcome(conversation, DW_MESSAGE_LED, dw_number_layout, &number);
}
