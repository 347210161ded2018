/* The certificate by which a server is known. */
#pragma once

#include "io/net/channel.h"

typedef struct dw_identity {
    SSL_CTX *context;
    uint8_t fingerprint[DW_FINGERPRINT_SIZE];
} dw_identity;

/* Reads PEM files. With no `key`, that is in the certificate's file. With neither, it uses the pair
 * in the configuration folder, which it makes the first time. Close it even if this fails. */
dw_status dw_identity_open(dw_identity *identity, const char *certificate, const char *key,
                           dw_error *error);
void dw_identity_close(dw_identity *identity);
