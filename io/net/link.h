/* All that a client needs to reach a server, as one word that is safe in a shell:
 * tcp://HOST[:PORT][/CAMERA][/#token=TOKEN,fingerprint=SHA256] */
#pragma once

#include "io/net/token.h"

#define DW_DEFAULT_PORT 7440
#define DW_HOST_CAPACITY 256
#define DW_ADDRESS_CAPACITY (DW_HOST_CAPACITY + 8)
#define DW_LINK_CAPACITY 1280

typedef struct dw_link {
    char host[DW_HOST_CAPACITY]; /* an IPv6 address has no brackets here */
    uint16_t port;
    char camera[DW_CAMERA_NAME_CAPACITY]; /* empty if none is named; never formatted */
    char token[DW_TOKEN_CAPACITY];        /* empty if there is none */
    bool pinned;                          /* there is a fingerprint */
    uint8_t fingerprint[DW_FINGERPRINT_SIZE];
} dw_link;

/* Parses "HOST", "HOST:PORT", ":PORT", "[IPV6]:PORT" or a bare IPv6 address. The host may be left
 * empty, and the port may be 0. */
dw_status dw_address_parse(const char *text, size_t length, dw_link *link, dw_error *error);
/* "HOST:PORT", which is what messages call a server, since they must not show its token. */
void dw_address_format(const dw_link *link, char text[DW_ADDRESS_CAPACITY]);

dw_status dw_link_parse(const char *text, dw_link *link, dw_error *error);
void dw_link_format(const dw_link *link, const char *scheme, char text[DW_LINK_CAPACITY]);
