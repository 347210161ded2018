/* The server's side of the conversation with one client, whatever carries it: bytes go in, and
 * messages come out. Every call belongs to the server's loop thread. */
#pragma once

#include "server/fanout/outgoing.h"
#include "server/server.h"

typedef struct dw_session dw_session;

typedef struct dw_session_setup {
    uint64_t connection;        /* the number that the server gave the connection */
    const uint8_t *fingerprint; /* of the certificate that the client can see; NULL for a browser */

    /* There may be something for dw_session_next, or the session is over. It is never called from
     * inside a dw_session function. It may close this session, but no other. */
    void (*on_ready)(void *user);
    void *user;
} dw_session_setup;

/* Waits for a hello. NULL when out of memory. */
dw_session *dw_session_open(dw_server *server, const dw_session_setup *setup);

/* A session for a caller that has checked the token itself, and that takes messages but sends none.
 * It starts at once, and taking a frame's last image acknowledges it. Of the options it uses
 * `streams`, `default_profile` and `choice`. A refusal comes as a CLOSE message. */
dw_session *dw_session_open_trusted(dw_server *server, const dw_session_setup *setup,
                                    const dw_source_options *options);

void dw_session_close(dw_session *session);

/* Takes bytes from the client, cut anywhere. Look for an answer with dw_session_next afterwards. */
void dw_session_receive(dw_session *session, const uint8_t *bytes, size_t size);

/* The next message to send, which the caller releases; false if there is none for now. Take one
 * only when the transport has room. */
bool dw_session_next(dw_session *session, dw_outgoing *outgoing);

/* True when nothing more will come: finish sending, and close the session and its transport. */
bool dw_session_is_over(dw_session *session);
