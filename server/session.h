/* The server's side of the conversation with one client, whatever carries it: bytes go in, and
 * messages come out. The transport that opens a session owns it, and the session owns the client's
 * subscriber. Every call belongs to the server's loop thread.
 *
 *     awaiting hello -> awaiting request -> subscribed -> draining -> closed
 *
 * A client that asks a rig for no camera is listing in place of subscribed, and then closed.
 * A session drains when its source has ended, until the client has acknowledged every frame. A
 * refusal closes it from any state. */
#pragma once

#include "server/fanout/outgoing.h"
#include "server/service.h"

typedef struct dw_session dw_session;

typedef struct dw_session_setup {
    dw_peer *peer;              /* outlives the session */
    const uint8_t *fingerprint; /* of the certificate that the client can see; NULL for a browser */

    /* There may be something for dw_session_next. It is never called from inside a dw_session
     * function. It may close this session, but no other. */
    void (*on_ready)(void *user);
    void *user;
} dw_session_setup;

/* Waits for a hello. NULL when out of memory. */
dw_session *dw_session_open(const dw_session_setup *setup);

/* A session for a caller that has checked the token itself, and that takes messages but sends none.
 * It starts at once, and taking a frame's last image acknowledges it. A refusal comes as a CLOSE
 * message. */
dw_session *dw_session_open_passive(const dw_session_setup *setup, const dw_request *request);

/* Accepts NULL. */
void dw_session_close(dw_session *session);

/* Takes bytes from the client, cut anywhere. Look for an answer with dw_session_next afterwards. */
void dw_session_receive(dw_session *session, const uint8_t *bytes, size_t size);

/* Drops whatever was yet to be sent, and leaves a CLOSE with the reason for dw_session_next. */
void dw_session_refuse(dw_session *session, const dw_error *reason);

/* The next message to send, which the caller releases; false if there is none for now. Take one
 * only when the transport has room. */
bool dw_session_next(dw_session *session, dw_outgoing *message);

/* True when at most a CLOSE is left: send that, and close the session and its transport. */
bool dw_session_is_over(const dw_session *session);
