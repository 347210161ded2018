/* What we rely on OpenSSL for, over a real loopback connection. */
#include <criterion/criterion.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/net/address.h"
#include "io/net/config_folder.h"
#include "server/transport/identity.h"

static dw_channel client, server;

static void connect_sockets(void) {
    dw_socket_address address = {.four = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert(bind(listener, &address.any, sizeof address) == 0 && listen(listener, 1) == 0);
    getsockname(listener, &address.any, &(socklen_t){sizeof address});
    client.socket = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    cr_assert(connect(client.socket, &address.any, sizeof address) == 0 || errno == EINPROGRESS);
    server.socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
    close(listener);
}

static void make_identity(dw_identity *identity) {
    char folder[] = "/tmp/depthwire-test-XXXXXX", path[PATH_MAX];
    cr_assert(mkdtemp(folder) && setenv("XDG_CONFIG_HOME", folder, true) == 0);
    cr_assert_eq(dw_identity_open(identity, NULL, NULL, NULL), DW_OK);
    cr_assert(dw_config_path("server.pem", path, NULL) == DW_OK && remove(path) == 0);
    cr_assert(dw_config_path("", path, NULL) == DW_OK && remove(path) == 0 && remove(folder) == 0);
}

static void connect_securely(void) {
    dw_identity identity;
    make_identity(&identity);
    connect_sockets();
    SSL_CTX *context = dw_tls_context_create(false);
    cr_assert(dw_channel_secure(&client, context) && dw_channel_secure(&server, identity.context));
    SSL_CTX_free(context);
    dw_identity_close(&identity);
    for (int done = 0; done < 2;) {
        done = dw_channel_handshake(&client);
        done += dw_channel_handshake(&server);
        cr_assert_geq(done, 0);
    }
}

static void close_both(void) {
    dw_channel_close(&client);
    dw_channel_close(&server);
}

TestSuite(channel, .init = connect_securely, .fini = close_both, .timeout = 60);

static ssize_t read_some(dw_channel *channel) {
    char bytes[64];
    ssize_t count;
    while ((count = dw_channel_read(channel, bytes, sizeof bytes)) == 0)
        poll(&(struct pollfd){channel->socket, POLLIN}, 1, -1);
    return count;
}

Test(channel, last_words_can_be_read_after_writing_has_failed) {
    cr_assert_eq(dw_channel_write(&server, "goodbye", 7), 7);
    dw_channel_close(&server);
    while (dw_channel_write(&client, "are you there", 13) != DW_CHANNEL_CLOSED)
        continue;
    cr_expect_eq(dw_channel_write(&client, "no", 2), DW_CHANNEL_CLOSED);
    cr_expect_eq(read_some(&client), 7);
    cr_expect_eq(read_some(&client), DW_CHANNEL_CLOSED);
}

Test(channel, a_peer_that_has_finished_can_still_be_answered) {
    shutdown(client.socket, SHUT_WR);
    cr_expect_eq(read_some(&server), DW_CHANNEL_CLOSED);
    cr_expect_eq(dw_channel_write(&server, "answer", 6), 6);
    cr_expect_eq(read_some(&client), 6);
}

Test(channel, damage_ends_both_directions_and_leaves_no_error_for_others) {
    cr_assert_eq(write(client.socket, "not a TLS record", 16), 16);
    cr_expect_eq(read_some(&server), DW_CHANNEL_CLOSED);
    cr_expect_eq(dw_channel_write(&server, "answer", 6), DW_CHANNEL_CLOSED);
    cr_expect_eq(ERR_peek_error(), 0);
}

Test(channel, a_write_that_had_to_wait_is_repeated_with_its_length) {
    static char bytes[2000];
    while (dw_channel_write(&client, bytes, 1000) == 1000)
        continue;
    ssize_t count;
    while ((count = dw_channel_write(&client, bytes, 2000)) == 0)
        dw_channel_read(&server, (char[1000]){0}, 1000);
    cr_expect_eq(count, 1000);
}

Test(channel, an_error_that_others_left_is_not_taken_for_ours) {
    char byte;
    ERR_raise(ERR_LIB_USER, ERR_R_PASSED_NULL_PARAMETER);
    cr_expect_eq(dw_channel_read(&client, &byte, 1), 0);
}
