#include "server/transport/socket.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/util.h"
#include "io/net/channel.h"

#define TLS_FIRST_BYTE 0x16

struct dw_socket {
    union {
        uv_handle_t handle;
        uv_stream_t stream;
        uv_tcp_t tcp;
        uv_pipe_t pipe;
    };
    uv_shutdown_t shutdown;
    dw_socket_context *context;
    const dw_socket_events *events;
    void *user;
    unsigned writes; /* that libuv has yet to finish */
    bool broken, ended;

    bool may_start_tls; /* until the first byte */
    SSL *tls;
    const uint8_t *cipher_text; /* read, and yet to be taken by OpenSSL */
    size_t cipher_size;
    dw_outgoing plain_text[DW_SOCKET_BATCH]; /* messages that are encrypted as room comes */
    unsigned plain_first, plain_end;
    size_t encrypted_size; /* of the first */
};

typedef struct write_request {
    uv_write_t request;
    dw_buffer *buffer;
} write_request;

static bool is_closing(const dw_socket *socket) {
    return uv_is_closing(&socket->handle);
}

/* ---- Writing to the stream ---- */

static void encrypt_messages(dw_socket *socket);

static void on_written(uv_write_t *request, int status) {
    dw_socket *socket = (dw_socket *)request->handle;
    dw_buffer_release(((write_request *)request)->buffer);
    free(request);
    socket->writes--;
    socket->broken |= status < 0;
    if (is_closing(socket))
        return;
    encrypt_messages(socket);
    if (!dw_socket_is_busy(socket))
        socket->events->on_drain(socket->user);
}

/* Both ends then find the connection lost. */
static void abort_stream(dw_socket *socket) {
    socket->broken = true;
    shutdown(dw_socket_descriptor(socket), SHUT_RDWR);
}

/* Takes over `buffer`, which holds the bytes. */
static void queue_write(dw_socket *socket, dw_buffer *buffer, const uint8_t *bytes, size_t size) {
    write_request *write = malloc(sizeof *write);
    uv_buf_t part = {(char *)bytes, size};
    if (write && uv_write(&write->request, &socket->stream, &part, 1, on_written) == 0) {
        write->buffer = buffer;
        socket->writes++;
        return;
    }
    free(write);
    dw_buffer_release(buffer);
    abort_stream(socket);
}

/* Gives the bytes that were written at once. An error is left for the queued write to report. */
static size_t try_write(dw_socket *socket, const uv_buf_t *parts, unsigned count) {
    int written = uv_try_write(&socket->stream, parts, count);
    return DW_MAX(written, 0);
}

static void write_copying(dw_socket *socket, const uint8_t *bytes, size_t size) {
    if (socket->broken || !size)
        return;
    size_t written = try_write(socket, &(uv_buf_t){(char *)bytes, size}, 1);
    if (written == size)
        return;
    dw_outgoing rest = dw_outgoing_copy(socket->context->pool, bytes + written, size - written);
    if (rest.buffer)
        queue_write(socket, rest.buffer, dw_buffer_data(rest.buffer), rest.size);
    else
        abort_stream(socket);
}

static void write_sharing(dw_socket *socket, dw_outgoing *messages, unsigned count) {
    uv_buf_t parts[DW_SOCKET_BATCH] = {0};
    for (unsigned i = 0; i < count; i++)
        parts[i] = (uv_buf_t){dw_buffer_data(messages[i].buffer), messages[i].size};
    size_t written = try_write(socket, parts, count);
    for (unsigned i = 0; i < count; i++) {
        size_t done = DW_MIN(written, parts[i].len);
        written -= done;
        if (done < parts[i].len)
            queue_write(socket, messages[i].buffer, (uint8_t *)parts[i].base + done,
                        parts[i].len - done);
        else
            dw_outgoing_release(&messages[i]);
    }
}

/* ---- TLS, which reads and writes memory ---- */

static void flush_records(dw_socket *socket) {
    write_copying(socket, socket->context->output, socket->context->output_size);
    socket->context->output_size = 0;
}

static int bio_write(BIO *bio, const char *bytes, int size) {
    dw_socket *socket = BIO_get_data(bio);
    dw_socket_context *context = socket->context;
    if ((size_t)size > sizeof context->output - context->output_size)
        flush_records(socket);
    size = (int)DW_MIN((size_t)size, sizeof context->output);
    memcpy(context->output + context->output_size, bytes, size);
    context->output_size += size;
    return size;
}

static int bio_read(BIO *bio, char *bytes, int capacity) {
    dw_socket *socket = BIO_get_data(bio);
    size_t size = DW_MIN((size_t)capacity, socket->cipher_size);
    if (size)
        memcpy(bytes, socket->cipher_text, size);
    socket->cipher_text += size;
    socket->cipher_size -= size;
    return dw_bio_outcome(bio, (int)size, BIO_FLAGS_READ);
}

static BIO_METHOD *bio_method;

static void create_bio_method(void) {
    bio_method = dw_bio_method_create(bio_read, bio_write);
}

static void encrypt(dw_socket *socket, const uint8_t *bytes, size_t size) {
    ERR_clear_error();
    for (size_t count = 0; size && !socket->broken; bytes += count, size -= count)
        if (!SSL_write_ex(socket->tls, bytes, size, &count))
            abort_stream(socket);
}

static void encrypt_messages(dw_socket *socket) {
    while (socket->plain_first < socket->plain_end && !socket->writes) {
        dw_outgoing *message = &socket->plain_text[socket->plain_first];
        size_t size = DW_MIN(message->size - socket->encrypted_size, DW_SOCKET_CHUNK);
        encrypt(socket, (uint8_t *)dw_buffer_data(message->buffer) + socket->encrypted_size, size);
        socket->encrypted_size += size;
        if (socket->encrypted_size == message->size) {
            dw_outgoing_release(message);
            socket->plain_first++;
            socket->encrypted_size = 0;
        }
    }
    flush_records(socket);
}

/* ---- Reading ---- */

static void end_input(dw_socket *socket) {
    socket->ended = true;
    uv_read_stop(&socket->stream);
    socket->events->on_end(socket->user);
}

static void decrypt(dw_socket *socket, const uint8_t *bytes, size_t size) {
    uint8_t record[SSL3_RT_MAX_PLAIN_LENGTH];
    int reason = SSL_ERROR_NONE;
    socket->cipher_text = bytes;
    socket->cipher_size = size;
    while (reason == SSL_ERROR_NONE && !is_closing(socket)) {
        ERR_clear_error();
        int count = SSL_read(socket->tls, record, sizeof record);
        reason = SSL_get_error(socket->tls, count);
        flush_records(socket);
        if (count > 0)
            socket->events->on_data(socket->user, record, count);
    }
    if (reason == SSL_ERROR_WANT_READ || is_closing(socket))
        return;
    socket->broken |= reason != SSL_ERROR_ZERO_RETURN;
    end_input(socket);
}

static bool start_tls(dw_socket *socket) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_bio_method);
    socket->tls = dw_tls_create(socket->context->tls, bio_method, socket);
    return socket->tls;
}

static void on_read(uv_stream_t *stream, ssize_t count, const uv_buf_t *buffer) {
    dw_socket *socket = (dw_socket *)stream;
    const uint8_t *bytes = (const uint8_t *)buffer->base;
    if (count == 0)
        return;
    bool starts_tls = count > 0 && socket->may_start_tls && bytes[0] == TLS_FIRST_BYTE;
    socket->may_start_tls = false;
    if (count < 0 || (starts_tls && !start_tls(socket))) {
        socket->broken |= count != UV_EOF;
        end_input(socket);
    } else if (socket->tls) {
        decrypt(socket, bytes, count);
    } else {
        socket->events->on_data(socket->user, bytes, count);
    }
}

static void lend_input(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
    (void)suggested;
    dw_socket_context *context = ((dw_socket *)handle)->context;
    *buffer = (uv_buf_t){(char *)context->input, sizeof context->input};
}

void dw_socket_pause(dw_socket *socket, bool paused) {
    if (paused)
        uv_read_stop(&socket->stream);
    else if (!socket->ended)
        uv_read_start(&socket->stream, lend_input, on_read);
}

void dw_socket_start(dw_socket *socket, const dw_socket_events *events, void *user) {
    socket->events = events;
    socket->user = user;
    dw_socket_pause(socket, false);
}

/* ---- The other calls ---- */

dw_socket *dw_socket_accept(dw_socket_context *context, uv_stream_t *listener) {
    dw_socket *socket = calloc(1, sizeof *socket);
    if (!socket)
        return NULL;
    socket->context = context;
    socket->may_start_tls = context->tls != NULL;
    uv_tcp_init(context->loop, &socket->tcp);
    if (uv_accept(listener, &socket->stream) == 0 && uv_tcp_nodelay(&socket->tcp, 1) == 0)
        return socket;
    dw_socket_close(socket);
    return NULL;
}

dw_socket *dw_socket_adopt(dw_socket_context *context, int descriptor) {
    dw_socket *socket = calloc(1, sizeof *socket);
    if (socket) {
        socket->context = context;
        uv_pipe_init(context->loop, &socket->pipe, 0);
        if (uv_pipe_open(&socket->pipe, descriptor) == 0)
            return socket;
    }
    dw_socket_close(socket);
    close(descriptor);
    return NULL;
}

static void on_closed(uv_handle_t *handle) {
    dw_socket *socket = (dw_socket *)handle;
    while (socket->plain_first < socket->plain_end)
        dw_outgoing_release(&socket->plain_text[socket->plain_first++]);
    SSL_free(socket->tls);
    free(socket);
}

void dw_socket_close(dw_socket *socket) {
    if (socket)
        uv_close(&socket->handle, on_closed);
}

void dw_socket_write(dw_socket *socket, const void *bytes, size_t size) {
    if (!socket->tls) {
        write_copying(socket, bytes, size);
        return;
    }
    encrypt(socket, bytes, size);
    flush_records(socket);
}

void dw_socket_send(dw_socket *socket, dw_outgoing *messages, unsigned count) {
    if (!socket->tls) {
        write_sharing(socket, messages, count);
        return;
    }
    memcpy(socket->plain_text, messages, count * sizeof *messages);
    socket->plain_first = 0;
    socket->plain_end = count;
    encrypt_messages(socket);
}

void dw_socket_yield(dw_socket *socket) {
    queue_write(socket, NULL, (const uint8_t *)"", 0);
}

void dw_socket_shut_down(dw_socket *socket) {
    if (socket->tls && !socket->broken) {
        SSL_shutdown(socket->tls);
        flush_records(socket);
    }
    uv_shutdown(&socket->shutdown, &socket->stream, NULL);
}

bool dw_socket_is_busy(const dw_socket *socket) {
    return socket->writes > 0;
}

bool dw_socket_is_broken(const dw_socket *socket) {
    return socket->broken;
}

bool dw_socket_has_ended(const dw_socket *socket) {
    return socket->ended;
}

bool dw_socket_is_secure(const dw_socket *socket) {
    return socket->tls;
}

int dw_socket_descriptor(const dw_socket *socket) {
    uv_os_fd_t descriptor = -1;
    uv_fileno(&socket->handle, &descriptor);
    return descriptor;
}
