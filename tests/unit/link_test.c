#include <criterion/criterion.h>
#include <string.h>

#include "common/base/util.h"
#include "io/net/link.h"

Test(link, addresses_are_read_as_people_write_them) {
    static const struct {
        const char *text, *host;
        uint16_t port;
    } cases[] = {
        {"tcp://pi.local", "pi.local", 7440},          {"tcp://10.0.0.2:1/", "10.0.0.2", 1},
        {" TCP://Pi:65535\r\n", "Pi", 65535},          {"tcp://[::1]", "::1", 7440},
        {"tcp://[fe80::1%eth0]:9", "fe80::1%eth0", 9}, {"tcp://::1", "::1", 7440},
    };
    for (size_t i = 0; i < DW_COUNT(cases); i++) {
        dw_link link;
        cr_assert_eq(dw_link_parse(cases[i].text, &link, NULL), DW_OK, "%s", cases[i].text);
        cr_expect_str_eq(link.host, cases[i].host);
        cr_expect(link.port == cases[i].port && !link.pinned && !*link.token);
    }
}

Test(link, a_wrong_link_is_refused_without_showing_its_token) {
    static const char *const cases[] = {
        "tcp://",
        "tcp://:7440",
        "udp://host",
        "tcp://host:",
        "tcp://host:65536",
        "tcp://host:99999999999",
        "tcp://[::1",
        "tcp://[]",
        "tcp://../../token",
        "tcp://secret@host",
        "tcp://host:1,token=secret",
        "tcp://host/#token=secret,fingerprint=12",
        "tcp://host/#token=secret%0",
        "tcp://host/#token=secret%00",
        "tcp://host/#token=secret more",
        "tcp://host/#tokn=secret",
    };
    for (size_t i = 0; i < DW_COUNT(cases); i++) {
        dw_link link;
        dw_error error;
        cr_assert_eq(dw_link_parse(cases[i], &link, &error), DW_ERROR_USAGE, "%s", cases[i]);
        cr_expect_null(strstr(error.message, "secret"), "%s", error.message);
    }
}

Test(link, any_token_and_fingerprint_survive_as_one_shell_word) {
    uint64_t seed = 7;
    for (unsigned length = 0; length < DW_TOKEN_CAPACITY; length++) {
        dw_link link = {.host = "fd00::2", .port = 7441, .pinned = length % 2}, parsed;
        for (unsigned i = 0; i < length; i++)
            link.token[i] = (char)(1 + dw_random(&seed) % 255);
        for (unsigned i = 0; link.pinned && i < DW_FINGERPRINT_SIZE; i++)
            link.fingerprint[i] = dw_random(&seed);

        char text[DW_LINK_CAPACITY];
        dw_link_format(&link, "tcp", text);
        cr_assert_null(strpbrk(text, " &;|<>()$`\\\"'*?!~"), "%s", text);
        cr_assert_eq(dw_link_parse(text, &parsed, NULL), DW_OK, "%s", text);
        cr_expect_str_eq(parsed.token, link.token);
        cr_expect_eq(parsed.pinned, link.pinned);
        cr_expect_arr_eq(parsed.fingerprint, link.fingerprint, DW_FINGERPRINT_SIZE);
    }
}
