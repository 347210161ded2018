/* Which token a client shows to a server, and which certificate it expects. docs/security.md gives
 * the rules. */
#pragma once

#include "io/net/link.h"

typedef struct dw_credentials {
    dw_link link;                  /* as the caller gave it */
    char token[DW_TOKEN_CAPACITY]; /* from the options; it is never stored */

    /* For the connection under way. */
    dw_link known;
    bool used_remembered; /* a remembered token, or remembered TLS on this machine, is in use */
    bool second_try;      /* that was refused, so this connection does without */
    bool secure;
    uint8_t fingerprint[DW_FINGERPRINT_SIZE];
} dw_credentials;

/* `token` may be NULL. */
dw_status dw_credentials_init(dw_credentials *credentials, const char *name, const char *token,
                              dw_error *error);

/* Starts on a new connection, and sets `secure` if that must use TLS. */
dw_status dw_credentials_begin(dw_credentials *credentials, bool loopback, dw_error *error);

/* Refuses a `fingerprint` that is not the expected one. */
dw_status dw_credentials_check_server(dw_credentials *credentials, dw_error *error);

dw_status dw_credentials_sign(dw_credentials *credentials, const dw_transcript *transcript,
                              uint8_t mac[DW_MAC_SIZE], dw_error *error);

/* The server has proved itself: remembers its link for next time. */
dw_status dw_credentials_accept(dw_credentials *credentials, dw_error *error);

/* The connection has failed: says whether another, made at once, could do better. */
bool dw_credentials_retry(dw_credentials *credentials, bool turned_away);
