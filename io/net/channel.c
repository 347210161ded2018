#include "io/net/channel.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <unistd.h>

static int socket_outcome(ssize_t count, bool *ended) {
    *ended |= count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
    return count > 0 ? (int)count : 0;
}

static int socket_read(dw_channel *channel, void *bytes, size_t capacity) {
    return socket_outcome(recv(channel->socket, bytes, capacity, 0), &channel->read_ended);
}

static int socket_write(dw_channel *channel, const void *bytes, size_t size) {
    return socket_outcome(send(channel->socket, bytes, size, MSG_NOSIGNAL), &channel->write_ended);
}

/* OpenSSL's own socket BIO raises SIGPIPE, which would kill a program that uses this library. Ours
 * also passes off an ended direction as a wait: OpenSSL allows no call after a socket's failure,
 * and the other direction may still hold an answer. */

int dw_bio_outcome(BIO *bio, int count, int direction) {
    BIO_clear_retry_flags(bio);
    if (count == 0)
        BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    return count ? count : -1;
}

static int bio_read(BIO *bio, char *bytes, int capacity) {
    return dw_bio_outcome(bio, socket_read(BIO_get_data(bio), bytes, capacity), BIO_FLAGS_READ);
}

static int bio_write(BIO *bio, const char *bytes, int size) {
    return dw_bio_outcome(bio, socket_write(BIO_get_data(bio), bytes, size), BIO_FLAGS_WRITE);
}

static long bio_control(BIO *bio, int command, long number, void *pointer) {
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static BIO_METHOD *bio_method;

BIO_METHOD *dw_bio_method_create(int (*reader)(BIO *, char *, int),
                                 int (*writer)(BIO *, const char *, int)) {
    BIO_METHOD *method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "depthwire");
    if (!method)
        return NULL;
    BIO_meth_set_read(method, reader);
    BIO_meth_set_write(method, writer);
    BIO_meth_set_ctrl(method, bio_control);
    return method;
}

static void create_bio_method(void) {
    bio_method = dw_bio_method_create(bio_read, bio_write);
}

/* Gives the number of bytes. The thread's error queue must be empty before the call that gave
 * `result`, or what another user of OpenSSL left there would be taken for ours. */
static int tls_outcome(dw_channel *channel, int result) {
    if (result > 0)
        return result;
    int reason = SSL_get_error(channel->tls, result);
    if (reason != SSL_ERROR_WANT_READ && reason != SSL_ERROR_WANT_WRITE) {
        channel->read_ended = true;
        channel->write_ended |= reason != SSL_ERROR_ZERO_RETURN;
        ERR_clear_error();
    }
    return 0;
}

/* TLS may have to write before it can read on. */
static int tls_read_outcome(dw_channel *channel, int result) {
    int count = tls_outcome(channel, result);
    channel->must_write = !count && SSL_want_write(channel->tls);
    channel->read_ended |= channel->must_write && channel->write_ended;
    return count;
}

static int tls_read(dw_channel *channel, void *bytes, size_t capacity) {
    ERR_clear_error();
    return tls_read_outcome(channel, SSL_read(channel->tls, bytes, (int)capacity));
}

/* OpenSSL wants a write that had to wait repeated with the same length, though more may be ready.
 */
static int tls_write(dw_channel *channel, const void *bytes, size_t size) {
    if (channel->waiting_size && channel->waiting_size < size)
        size = channel->waiting_size;
    ERR_clear_error();
    int count = tls_outcome(channel, SSL_write(channel->tls, bytes, (int)size));
    channel->waiting_size = count ? 0 : size;
    return count;
}

static int unless_ended(int count, bool ended) {
    return !count && ended ? DW_CHANNEL_CLOSED : count;
}

ssize_t dw_channel_read(dw_channel *channel, void *bytes, size_t capacity) {
    if (channel->read_ended)
        return DW_CHANNEL_CLOSED;
    int count =
        channel->tls ? tls_read(channel, bytes, capacity) : socket_read(channel, bytes, capacity);
    return unless_ended(count, channel->read_ended);
}

ssize_t dw_channel_write(dw_channel *channel, const void *bytes, size_t size) {
    if (channel->write_ended)
        return DW_CHANNEL_CLOSED;
    int count = channel->tls ? tls_write(channel, bytes, size) : socket_write(channel, bytes, size);
    return unless_ended(count, channel->write_ended);
}

int dw_channel_handshake(dw_channel *channel) {
    ERR_clear_error();
    int done = tls_read_outcome(channel, SSL_do_handshake(channel->tls));
    return unless_ended(done, channel->read_ended);
}

void dw_channel_close(dw_channel *channel) {
    SSL_free(channel->tls);
    if (channel->socket >= 0)
        close(channel->socket);
    *channel = (dw_channel){.socket = -1};
}

/* A Raspberry Pi 3 or 4 has no AES instructions, and is far quicker with ChaCha20. */
static bool has_fast_aes(void) {
#if defined(__x86_64__)
    return __builtin_cpu_supports("aes");
#elif defined(__aarch64__)
    return getauxval(AT_HWCAP) & HWCAP_AES;
#else
    return false;
#endif
}

SSL_CTX *dw_tls_context_create(bool server) {
    SSL_CTX *context = SSL_CTX_new(server ? TLS_server_method() : TLS_client_method());
    if (!context)
        return NULL;
    SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
    SSL_CTX_set_ciphersuites(context, has_fast_aes()
                                          ? "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256"
                                          : "TLS_CHACHA20_POLY1305_SHA256:TLS_AES_128_GCM_SHA256");
    /* ChaCha20 is chosen if either end prefers it. */
    SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    if (server) /* 34 KB less for each client */
        SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_read_ahead(context, 1);
    return context;
}

SSL *dw_tls_create(SSL_CTX *context, const BIO_METHOD *method, void *data) {
    SSL *tls = method ? SSL_new(context) : NULL;
    BIO *bio = tls ? BIO_new(method) : NULL;
    if (!bio) {
        SSL_free(tls);
        return NULL;
    }
    BIO_set_data(bio, data);
    BIO_set_init(bio, 1);
    SSL_set_bio(tls, bio, bio);
    if (SSL_is_server(tls))
        SSL_set_accept_state(tls);
    else
        SSL_set_connect_state(tls);
    return tls;
}

bool dw_channel_secure(dw_channel *channel, SSL_CTX *context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_bio_method);
    channel->tls = dw_tls_create(context, bio_method, channel);
    return channel->tls;
}

bool dw_certificate_fingerprint(const X509 *certificate, uint8_t fingerprint[DW_FINGERPRINT_SIZE]) {
    return certificate && X509_digest(certificate, EVP_sha256(), fingerprint, NULL);
}
