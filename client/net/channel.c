#include "client/net/channel.h"

#include <errno.h>
#include <netinet/in.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

static ssize_t socket_outcome(ssize_t count) {
    if (count > 0)
        return count;
    return count < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : DW_CHANNEL_CLOSED;
}

static ssize_t socket_read(const dw_channel *channel, void *bytes, size_t capacity) {
    return socket_outcome(recv(channel->socket, bytes, capacity, 0));
}

static ssize_t socket_write(const dw_channel *channel, const void *bytes, size_t size) {
    return socket_outcome(send(channel->socket, bytes, size, MSG_NOSIGNAL));
}

/* OpenSSL's own socket BIO raises SIGPIPE, which would kill a program that uses this library. */

static int bio_outcome(BIO *bio, ssize_t count, int direction) {
    BIO_clear_retry_flags(bio);
    if (count == 0)
        BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    return count > 0 ? (int)count : -1;
}

static int bio_read(BIO *bio, char *bytes, int capacity) {
    return bio_outcome(bio, socket_read(BIO_get_data(bio), bytes, capacity), BIO_FLAGS_READ);
}

static int bio_write(BIO *bio, const char *bytes, int size) {
    return bio_outcome(bio, socket_write(BIO_get_data(bio), bytes, size), BIO_FLAGS_WRITE);
}

static long bio_control(BIO *bio, int command, long number, void *pointer) {
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static BIO_METHOD *bio_method;

static void create_bio_method(void) {
    bio_method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "depthwire socket");
    if (!bio_method)
        return;
    BIO_meth_set_read(bio_method, bio_read);
    BIO_meth_set_write(bio_method, bio_write);
    BIO_meth_set_ctrl(bio_method, bio_control);
}

static ssize_t tls_outcome(dw_channel *channel, int result, bool *must_write) {
    int reason = result > 0 ? SSL_ERROR_NONE : SSL_get_error(channel->tls, result);
    if (must_write)
        *must_write = reason == SSL_ERROR_WANT_WRITE;
    if (result > 0)
        return result;
    if (reason == SSL_ERROR_WANT_READ || reason == SSL_ERROR_WANT_WRITE)
        return 0;
    ERR_clear_error();
    return DW_CHANNEL_CLOSED;
}

/* Each call below first empties the thread's error queue, where another user of OpenSSL may have
 * left something that SSL_get_error would take for ours. */

ssize_t dw_channel_read(dw_channel *channel, void *bytes, size_t capacity) {
    if (!channel->tls)
        return socket_read(channel, bytes, capacity);
    ERR_clear_error();
    return tls_outcome(channel, SSL_read(channel->tls, bytes, (int)capacity), &channel->must_write);
}

ssize_t dw_channel_write(dw_channel *channel, const void *bytes, size_t size) {
    if (!channel->tls)
        return socket_write(channel, bytes, size);
    ERR_clear_error();
    return tls_outcome(channel, SSL_write(channel->tls, bytes, (int)size), NULL);
}

int dw_channel_handshake(dw_channel *channel) {
    ERR_clear_error();
    return (int)tls_outcome(channel, SSL_do_handshake(channel->tls), &channel->must_write);
}

void dw_channel_finish(dw_channel *channel) {
    if (channel->tls)
        SSL_shutdown(channel->tls);
    shutdown(channel->socket, SHUT_WR);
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
    SSL_CTX_set_num_tickets(context, 0);
    /* A client reads until it has to wait. A server takes turns, and must leave nothing hidden from
     * its loop. */
    SSL_CTX_set_read_ahead(context, !server);
    return context;
}

bool dw_channel_secure(dw_channel *channel, SSL_CTX *context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_bio_method);
    channel->tls = bio_method ? SSL_new(context) : NULL;
    BIO *bio = channel->tls ? BIO_new(bio_method) : NULL;
    if (!bio)
        return false;
    BIO_set_data(bio, channel);
    BIO_set_init(bio, 1);
    SSL_set_bio(channel->tls, bio, bio);
    if (SSL_is_server(channel->tls))
        SSL_set_accept_state(channel->tls);
    else
        SSL_set_connect_state(channel->tls);
    return true;
}

bool dw_certificate_fingerprint(const X509 *certificate, uint8_t fingerprint[DW_FINGERPRINT_SIZE]) {
    return certificate && X509_digest(certificate, EVP_sha256(), fingerprint, NULL);
}

bool dw_address_is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 ==
               IN_LOOPBACKNET;
    const struct in6_addr *six = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(six) ||
           (IN6_IS_ADDR_V4MAPPED(six) && six->s6_addr[12] == IN_LOOPBACKNET);
}
