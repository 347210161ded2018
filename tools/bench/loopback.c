#include "tools/bench/loopback.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/error.h"
#include "proto/parser.h"
#include "proto/stream_messages.h"

struct bench_loopback {
    int socket; /* connected to itself, so no other program can take the far end */
    dw_pool *pool;
    dw_parser parser;
};

static dw_status fail_socket(dw_error *error) {
    return dw_fail_errno(error, errno, "use", "a loopback socket");
}

dw_status bench_loopback_open(bench_loopback **loopback, dw_error *error) {
    bench_loopback *made = *loopback = calloc(1, sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    made->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *name = (struct sockaddr *)&address;
    socklen_t size = sizeof address;
    if (made->socket < 0 || bind(made->socket, name, size) ||
        getsockname(made->socket, name, &size) || connect(made->socket, name, size) ||
        setsockopt(made->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)))
        return fail_socket(error);
    if (!(made->pool = dw_pool_create()))
        return dw_fail_memory(error);
    dw_parser_init(&made->parser, made->pool, DW_MAX_IMAGE_PAYLOAD);
    return DW_OK;
}

void bench_loopback_close(bench_loopback *loopback) {
    if (!loopback)
        return;
    if (loopback->pool)
        dw_parser_reset(&loopback->parser);
    dw_pool_destroy(loopback->pool);
    if (loopback->socket >= 0)
        close(loopback->socket);
    free(loopback);
}

/* Sends what the socket will take now, and moves `rest` past it. */
static dw_status send_some(int socket, struct iovec *rest, dw_error *error) {
    if (rest->iov_len == 0)
        return DW_OK;
    ssize_t sent = send(socket, rest->iov_base, rest->iov_len, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0)
        return errno == EAGAIN ? DW_OK : fail_socket(error);
    *rest = (struct iovec){(uint8_t *)rest->iov_base + sent, rest->iov_len - sent};
    return DW_OK;
}

static dw_status receive_some(bench_loopback *loopback, dw_message *message, dw_error *error) {
    size_t wanted;
    uint8_t *space = dw_parser_space(&loopback->parser, &wanted);
    ssize_t count = recv(loopback->socket, space, wanted, MSG_DONTWAIT);
    if (count < 0)
        return errno == EAGAIN ? DW_OK : fail_socket(error);
    return dw_parser_advance(&loopback->parser, count, message, error);
}

dw_status bench_loopback_carry(bench_loopback *loopback, dw_stream stream, const dw_packet *packet,
                               dw_packet *received, dw_error *error) {
    uint8_t head[DW_MAX_IMAGE_HEAD_SIZE];
    dw_frame frame = {0};
    frame.images[stream].pixels = packet->data;
    dw_image_head_write(&frame, stream, packet, head);

    struct iovec parts[] = {{head, dw_image_head_size(&frame)},
                            {(void *)packet->data, packet->size}};
    dw_message message = {0};
    while (!message.buffer) {
        DW_TRY(send_some(loopback->socket, &parts[parts[0].iov_len == 0], error));
        DW_TRY(receive_some(loopback, &message, error));
    }
    dw_image_fields image;
    dw_status status = dw_image_fields_read(&message, &image, error);
    if (status == DW_OK)
        *received = dw_packet_share(&image.packet);
    dw_buffer_release(message.buffer);
    return status;
}
