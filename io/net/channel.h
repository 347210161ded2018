/* A socket that does not block, with or without TLS, and that never raises SIGPIPE. */
#pragma once

#include <openssl/bio.h>
#include <sys/types.h>

#include "proto/control.h"

typedef struct dw_channel {
    int socket;                   /* -1 when closed */
    SSL *tls;                     /* NULL for plain bytes */
    bool must_write;              /* the last read or handshake waits for room to write */
    bool read_ended, write_ended; /* each direction may go on without the other */
    size_t waiting_size;          /* of a TLS write that had to wait; or 0 */
} dw_channel;

/* The calls that move bytes give their number, 0 when they would have to wait, or this. */
#define DW_CHANNEL_CLOSED (-1)

ssize_t dw_channel_read(dw_channel *channel, void *bytes, size_t capacity);
/* After a wait, the next call must offer the same bytes, and may offer more. */
ssize_t dw_channel_write(dw_channel *channel, const void *bytes, size_t size);

void dw_channel_close(dw_channel *channel);

/* For TLS 1.3 alone. It checks no certificate: callers go by fingerprint and token. NULL when out
 * of memory. */
SSL_CTX *dw_tls_context_create(bool server);

/* For TLS over reads and writes of the caller's own. Both give NULL when out of memory, and the
 * second accepts a NULL method. `data` is for BIO_get_data. */
BIO_METHOD *dw_bio_method_create(int (*reader)(BIO *, char *, int),
                                 int (*writer)(BIO *, const char *, int));
SSL *dw_tls_create(SSL_CTX *context, const BIO_METHOD *method, void *data);
/* What such a read or write returns, when it has moved `count` bytes or, with 0, has to wait.
 * `direction` is BIO_FLAGS_READ or BIO_FLAGS_WRITE. */
int dw_bio_outcome(BIO *bio, int count, int direction);

/* Puts TLS on the channel, which must not move afterwards. False when out of memory. */
bool dw_channel_secure(dw_channel *channel, SSL_CTX *context);
/* 1 when the handshake is done, 0 when it has to wait, or DW_CHANNEL_CLOSED. */
int dw_channel_handshake(dw_channel *channel);

bool dw_certificate_fingerprint(const X509 *certificate, uint8_t fingerprint[DW_FINGERPRINT_SIZE]);
