/* The client's side of the conversation, with no I/O, clock or cryptography of its own, so that it
 * serves the library and the browser alike. Every `now_ns` is Unix time.
 *
 * Set `send`, `user` and `request` (dw_request_set) in a zeroed struct. Then, for each connection,
 * call dw_conversation_begin, and pass every received message to dw_conversation_take. */
#pragma once

#include "proto/control.h"

typedef enum dw_conversation_phase {
    DW_PHASE_IDLE,
    DW_PHASE_GREETED,
    DW_PHASE_CHALLENGED,
    DW_PHASE_REQUESTED,
    DW_PHASE_WELCOMED
} dw_conversation_phase;

/* A client's place in a recording that the server plays for it alone. It outlasts a connection. */
typedef struct dw_playhead {
    dw_play play;
    dw_position position; /* of the last frame */
    bool steered;         /* `play` has been set */
    bool seekable;        /* the server gives positions */
    bool jumped;          /* the last frame was the first after a seek */
} dw_playhead;

typedef struct dw_conversation {
    /* Gets whole messages, in order. The bytes last only for the call. */
    void (*send)(void *user, const uint8_t *bytes, size_t size);
    void *user;
    dw_request request;

    /* For the caller to read. */
    dw_conversation_phase phase;
    dw_transcript transcript;
    bool complete;         /* as in dw_welcome */
    uint64_t server_id;    /* likewise */
    bool queueing;         /* the server has answered dw_conversation_want_complete */
    bool camera_away;      /* as the last notices said */
    uint64_t missing;      /* after a CLOSE: as in dw_closing */
    int64_t round_trip_ns; /* the shortest seen */
    dw_playhead place;
    dw_remark notice; /* after DW_EVENT_NOTICE; its code is a dw_notice */

    dw_listed_camera camera; /* after DW_EVENT_CAMERA */

    int64_t completeness; /* calls of dw_conversation_want_complete that changed it; odd is on */
    uint8_t server_proof[DW_PROOF_SIZE];
    bool started;
    int64_t asked_ns;                      /* when the request or the last ping was sent */
    int64_t offset_low_ns, offset_high_ns; /* bounds on our clock minus the server's */
    int64_t offset_time_ns;                /* when they were last narrowed */
} dw_conversation;

typedef enum dw_event {
    DW_EVENT_NONE,
    DW_EVENT_CHALLENGE, /* sign `transcript`, and call dw_conversation_prove now or later */
    DW_EVENT_WELCOME,   /* the server holds the token too; a description follows */
    DW_EVENT_STREAM,    /* the message is for dw_receiver_take */
    DW_EVENT_NOTICE,
    DW_EVENT_QUEUEING, /* `queueing` has become true */
    DW_EVENT_CAMERA    /* the server is a rig: it lists its cameras, and closes with DW_ERROR_RIG */
} dw_event;

/* Says hello on a new connection. `nonce` is random; `fingerprint` is as for dw_transcript_init. */
void dw_conversation_begin(dw_conversation *conversation, const uint8_t nonce[DW_NONCE_SIZE],
                           const uint8_t *fingerprint);

/* Anything but DW_OK ends the connection: DW_END when the source has no more frames, and otherwise
 * the server's refusal or a breach of the protocol. reconnect.h says which are worth another try.
 */
dw_status dw_conversation_take(dw_conversation *conversation, const dw_message *message,
                               int64_t now_ns, dw_event *event, dw_error *error);

/* `mac` is the HMAC-SHA256 of the bytes of `transcript`, keyed with the token's text. */
void dw_conversation_prove(dw_conversation *conversation, const uint8_t mac[DW_MAC_SIZE],
                           int64_t now_ns);

/* The calls below send nothing unless the phase is DW_PHASE_WELCOMED. */

/* Asks for frames. The call is needed on each connection, and may be repeated. */
void dw_conversation_start(dw_conversation *conversation);

/* Says that the frame with this sequence number, and all before it, are decoded. The server sends
 * frames only as fast as they are acknowledged. */
void dw_conversation_acknowledge(dw_conversation *conversation, uint64_t sequence);

/* Sends a ping if one is due, which is once a second, and says whether it did. */
bool dw_conversation_ping(dw_conversation *conversation, int64_t now_ns);

/* After each of these two a new description follows, or a notice that says why not. Later
 * connections ask for the same. */
void dw_conversation_select(dw_conversation *conversation, unsigned streams);
dw_status dw_conversation_choose(dw_conversation *conversation, const dw_choice *choice,
                                 dw_error *error);

/* A server that gives no timeline ignores these two. After either, one that does stays at the end
 * of its recording, with DW_NOTICE_AT_END, and later connections go on from the same place. The
 * frame that is sought comes even while paused. */
void dw_conversation_seek(dw_conversation *conversation, uint64_t index);
void dw_conversation_pause(dw_conversation *conversation, bool paused);

/* Whether the last frame was on its way before a seek. Acknowledge such a frame, but do not show
 * it. The answers to earlier seeks are not outdated while paused, so that scrubbing shows
 * something. */
bool dw_conversation_is_outdated(const dw_conversation *conversation);

/* Makes a viewer a complete client, on later connections too, or a viewer again. */
void dw_conversation_want_complete(dw_conversation *conversation, bool complete);

void dw_conversation_want_key(dw_conversation *conversation);
void dw_conversation_tilt(dw_conversation *conversation, double degrees);
void dw_conversation_led(dw_conversation *conversation, dw_led led);

/* A time on the server's clock, such as a frame's issued_time_ns, on ours. */
int64_t dw_conversation_local_time(const dw_conversation *conversation, int64_t server_time_ns);
