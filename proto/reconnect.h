/* When a client takes its connection for lost, whether it tries again, and after how long. The
 * library and the browser both follow it; proto/protocol.md states it. */
#pragma once

#include "proto/conversation.h"

/* All zero is a client that has yet to connect. */
typedef struct dw_reconnect {
    bool retrying; /* since a failure that may pass, and until the next description */
    int64_t back_off_ns;
    int64_t unanswered_ns; /* since when a sign of life has been awaited; 0 if it is not */
} dw_reconnect;

/* A step of the handshake has begun, which the server must answer. */
void dw_reconnect_await_answer(dw_reconnect *reconnect);
/* Bytes have come. */
void dw_reconnect_note_input(dw_reconnect *reconnect, const dw_conversation *conversation);
/* A frame has come, so the next wait is a short one. */
void dw_reconnect_note_frame(dw_reconnect *reconnect);

/* Call it about twice a second while waiting. It pings, and gives DW_ERROR_NETWORK once the server
 * has been silent for too long. */
dw_status dw_reconnect_check_liveness(dw_reconnect *reconnect, dw_conversation *conversation,
                                      dw_error *error);

/* Whether a connection that ended with `failure` is worth another try. */
bool dw_reconnect_should_retry(const dw_reconnect *reconnect, const dw_conversation *conversation,
                               dw_status failure);
/* Sets `retrying`, and gives the wait before the next try. */
int64_t dw_reconnect_back_off(dw_reconnect *reconnect);
