/* The messages with which a client and a server talk around a stream. proto/protocol.md is the
 * spec; conversation.h is the client's side of it, and server/session.h the server's. */
#pragma once

#include "proto/stream_messages.h"

enum {
    /* From the client. */
    DW_MESSAGE_HELLO = 16,
    DW_MESSAGE_REQUEST = 17,
    DW_MESSAGE_START = 18,
    DW_MESSAGE_ACK = 19,
    DW_MESSAGE_PING = 20,
    DW_MESSAGE_CHOOSE = 21,
    DW_MESSAGE_WANT_KEY = 22,
    DW_MESSAGE_TILT = 23,
    DW_MESSAGE_LED = 24,
    DW_MESSAGE_SELECT = 25,
    DW_MESSAGE_ECHO = 26,
    DW_MESSAGE_COMPLETE = 27,
    DW_MESSAGE_PLAY = 30,

    /* From the server. */
    DW_MESSAGE_CHALLENGE = 40,
    DW_MESSAGE_WELCOME = 41,
    DW_MESSAGE_PONG = 42,
    DW_MESSAGE_NOTICE = 43,
    DW_MESSAGE_CLOSE = 44,
    DW_MESSAGE_PROBE = 45,
    DW_MESSAGE_QUEUEING = 46,
    DW_MESSAGE_CAMERA = 48,
    DW_MESSAGE_POSITION = 50
};

#define DW_NONCE_SIZE 16
#define DW_FINGERPRINT_SIZE 32
#define DW_MAC_SIZE 32
#define DW_PROOF_SIZE (DW_MAC_SIZE / 2)

/* What both ends put through HMAC-SHA256, with the token as the key. The first half of the result
 * is the client's proof, and the second half the server's. */
typedef struct dw_transcript {
    char label[16];
    uint8_t client_nonce[DW_NONCE_SIZE];
    uint8_t server_nonce[DW_NONCE_SIZE];
    uint8_t fingerprint[DW_FINGERPRINT_SIZE];
} dw_transcript;

/* `fingerprint` is the SHA-256 of the server's certificate; NULL without TLS, and in a browser. */
void dw_transcript_init(dw_transcript *transcript, const uint8_t *fingerprint);

/* Takes the same time wherever the difference lies. */
bool dw_secrets_equal(const uint8_t *a, const uint8_t *b, size_t size);

/* A dw_choice that owns its strings. An empty one names nothing. */
typedef struct dw_stored_choice {
    char profile[32];
    dw_pipeline pipelines[DW_STREAM_COUNT];
} dw_stored_choice;

/* `choice` may be NULL. DW_ERROR_USAGE, with `stored` unchanged, for a string that is too long. */
dw_status dw_choice_store(dw_stored_choice *stored, const dw_choice *choice, dw_error *error);
/* The result borrows the stored choice's strings. */
dw_choice dw_choice_borrow(const dw_stored_choice *stored);

#define DW_CAMERA_NAME_CAPACITY 64

/* The payload of CAMERA: one of a rig's. */
typedef struct dw_listed_camera {
    char name[DW_CAMERA_NAME_CAPACITY];
    dw_pose pose; /* from the device to the world */
} dw_listed_camera;

dw_layout dw_listed_camera_layout;

typedef struct dw_request {
    uint8_t proof[DW_PROOF_SIZE];
    uint8_t streams; /* DW_STREAM_BIT of each stream wanted */
    bool complete;
    char default_profile[32];
    dw_stored_choice choice;
    char camera[DW_CAMERA_NAME_CAPACITY]; /* empty for the only one, or for a rig's list */
} dw_request;

/* Takes `streams`, `complete`, `default_profile` and `choice` from the options. */
dw_status dw_request_set(dw_request *request, const dw_source_options *options, dw_error *error);

typedef struct dw_welcome {
    uint8_t proof[DW_PROOF_SIZE];
    int64_t server_time_ns;
    bool complete;      /* frames are queued: because it was asked for, or the server never skips */
    uint64_t server_id; /* differs each time that a server is started */
} dw_welcome;

typedef struct dw_pong {
    int64_t client_time_ns, server_time_ns;
} dw_pong;

/* What a client wants of its own timeline. */
typedef struct dw_play {
    uint32_t seeks; /* so far; a new count is a seek to `index` */
    uint64_t index;
    bool paused;
} dw_play;

/* Where on that timeline the frame that follows lies. */
typedef struct dw_position {
    uint32_t seeks; /* of the last dw_play that was obeyed */
    uint64_t index, frame_count;
} dw_position;

/* A timeline has paused itself after its last frame. Only a client that has sent PLAY is told. */
#define DW_NOTICE_AT_END ((dw_notice)5)

/* The payload of NOTICE, whose code is a dw_notice. */
typedef struct dw_remark {
    uint8_t code;
    char text[512];
} dw_remark;

/* The payload of CLOSE. */
typedef struct dw_closing {
    dw_remark reason; /* its code is a dw_status */
    uint64_t missing; /* frames that the source made after the last that was sent */
} dw_closing;

dw_closing dw_closing_make(const dw_error *reason, uint64_t missing);

dw_layout dw_choice_layout, dw_request_layout, dw_welcome_layout, dw_pong_layout, dw_remark_layout,
    dw_closing_layout, dw_play_layout, dw_position_layout;
/* The nonce of HELLO and CHALLENGE. */
dw_layout dw_nonce_layout;
/* The 64-bit integer of ACK, PING, TILT (thousandths of a degree), LED, SELECT, COMPLETE, QUEUEING,
 * PROBE and ECHO. */
dw_layout dw_number_layout;
