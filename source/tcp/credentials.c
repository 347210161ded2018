#include "source/tcp/credentials.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "source/tcp/known_servers.h"

dw_status dw_credentials_init(dw_credentials *credentials, const char *name, const char *token,
                              dw_error *error) {
    *credentials = (dw_credentials){0};
    DW_TRY(dw_link_parse(name, &credentials->link, error));
    return dw_token_set(credentials->token, token, error);
}

dw_status dw_credentials_begin(dw_credentials *credentials, bool loopback, dw_error *error) {
    const dw_link *link = &credentials->link;
    dw_link *known = &credentials->known;
    *known = (dw_link){0};
    if (!link->pinned || !*link->token)
        DW_TRY(dw_known_server_find(link, known, error));
    if (credentials->second_try) {
        known->token[0] = '\0';
        known->pinned &= !loopback;
    }
    credentials->secure = !loopback || link->pinned || known->pinned;
    credentials->used_remembered = loopback && !link->pinned && known->pinned;
    return DW_OK;
}

dw_status dw_credentials_check_server(dw_credentials *credentials, dw_error *error) {
    const dw_link *expected = credentials->link.pinned ? &credentials->link : &credentials->known;
    credentials->used_remembered = false;
    if (!expected->pinned ||
        dw_secrets_equal(expected->fingerprint, credentials->fingerprint, DW_FINGERPRINT_SIZE))
        return DW_OK;
    return dw_fail(error, DW_ERROR_DENIED,
                   "the server's certificate does not have the fingerprint %s, so it may be an "
                   "impostor; if it was changed on purpose, use the link that it prints now",
                   credentials->link.pinned ? "in the link" : "that it had before");
}

static dw_status find_token(dw_credentials *credentials, char token[DW_TOKEN_CAPACITY],
                            dw_error *error) {
    const char *given = *credentials->token        ? credentials->token
                        : *credentials->link.token ? credentials->link.token
                                                   : getenv(DW_TOKEN_VARIABLE);
    DW_TRY(dw_token_set(token, given, error));
    if (*token)
        return DW_OK;
    if (*credentials->known.token) {
        credentials->used_remembered = true;
        return dw_token_set(token, credentials->known.token, error);
    }
    dw_status status = dw_token_load(token, false, error);
    if (status != DW_ERROR_NOT_FOUND)
        return status;
    return dw_fail(error, DW_ERROR_DENIED,
                   "%s; use the link that the server printed, or set " DW_TOKEN_VARIABLE
                   " to what `depthwire token` prints there",
                   credentials->second_try ? "the remembered token is no longer right"
                                           : "the server needs a token");
}

dw_status dw_credentials_sign(dw_credentials *credentials, const dw_transcript *transcript,
                              uint8_t mac[DW_MAC_SIZE], dw_error *error) {
    char token[DW_TOKEN_CAPACITY];
    DW_TRY(find_token(credentials, token, error));
    return dw_token_sign(token, transcript, mac, error);
}

dw_status dw_credentials_accept(dw_credentials *credentials, dw_error *error) {
    credentials->second_try = credentials->used_remembered = false;
    if (!credentials->secure)
        return DW_OK;
    dw_link link = credentials->link;
    if (!*link.token || *credentials->token)
        memcpy(link.token, credentials->known.token, sizeof link.token);
    link.pinned = true;
    memcpy(link.fingerprint, credentials->fingerprint, DW_FINGERPRINT_SIZE);
    return dw_known_server_remember(&link, error);
}

bool dw_credentials_retry(dw_credentials *credentials, bool turned_away) {
    credentials->second_try =
        turned_away && credentials->used_remembered && !credentials->second_try;
    return credentials->second_try;
}
