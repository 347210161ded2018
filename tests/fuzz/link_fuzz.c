/* Whatever parses as a link must be the same link once it is written and read again. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "io/net/link.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const starts[] = {
        "", "tcp://", "tcp://[::1]:1/#token=",
        "tcp://pi/#fingerprint=0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcd"};
    char text[2 * DW_LINK_CAPACITY];
    dw_link link, again;
    dw_error error;
    if (size == 0)
        return 0;
    dw_address_parse((const char *)data, size, &link, &error);
    snprintf(text, sizeof text, "%s%.*s", starts[data[0] % 4], (int)size - 1, data + 1);
    if (dw_link_parse(text, &link, &error) != DW_OK)
        return 0;
    dw_link_format(&link, "tcp", text);
    assert(dw_link_parse(text, &again, &error) == DW_OK);
    assert(strcmp(link.host, again.host) == 0 && link.port == again.port);
    assert(strcmp(link.token, again.token) == 0 && link.pinned == again.pinned);
    assert(memcmp(link.fingerprint, again.fingerprint, DW_FINGERPRINT_SIZE) == 0);
    return 0;
}
