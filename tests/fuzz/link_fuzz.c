/* Whatever parses as a link must be the same link once it is written and read again. */
#include "io/net/link.h"
#include "tests/fuzz/fuzz.h"

void make_seeds(void) {
    seed_text("[::]:7440");
    seed_text("tcp://[fe80::1%eth0]:1/left#token=secret");
    seed_text("https://pi.local:7440/#token=a,fingerprint="
              "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef");
}

static void check_round_trip(const dw_link *link) {
    char text[DW_LINK_CAPACITY];
    dw_link again;
    dw_link_format(link, "tcp", text);
    require(dw_link_parse(text, &again, NULL) == DW_OK);
    require(strcmp(link->host, again.host) == 0 && link->port == again.port);
    require(strcmp(link->token, again.token) == 0 && link->pinned == again.pinned);
    require(memcmp(link->fingerprint, again.fingerprint, DW_FINGERPRINT_SIZE) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    dw_link link;
    dw_error error;
    dw_address_parse((const char *)data, size, &link, &error);
    if (dw_link_parse(text, &link, &error) == DW_OK)
        check_round_trip(&link);
    free(text);
    return 0;
}
