#include "io/net/link.h"

#include <ctype.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/base/error.h"
#include "io/net/config_folder.h"

#define SCHEME "tcp://"

static dw_status parse_port(const char *text, const char *end, uint16_t *port, dw_error *error) {
    unsigned number = 0;
    const char *at = text;
    for (; at < end && isdigit((unsigned char)*at) && number <= UINT16_MAX; at++)
        number = number * 10 + (*at - '0');
    if (at == text || at < end || number > UINT16_MAX)
        return dw_fail(error, DW_ERROR_USAGE,
                       "what follows the colon is not a port: give a number up to 65535");
    *port = number;
    return DW_OK;
}

static dw_status set_host(const char *text, const char *end, dw_link *link, dw_error *error) {
    size_t length = end - text;
    bool valid = length < sizeof link->host;
    for (size_t i = 0; valid && i < length; i++) {
        valid = isalnum((unsigned char)text[i]) || strchr(".-_:%", text[i]);
        link->host[i] = text[i];
    }
    if (!valid)
        return dw_fail(error, DW_ERROR_USAGE,
                       "the host is neither a name nor an address; write HOST:PORT or [IPV6]:PORT");
    return DW_OK;
}

dw_status dw_address_parse(const char *text, size_t length, dw_link *link, dw_error *error) {
    *link = (dw_link){.port = DW_DEFAULT_PORT};
    const char *end = text + length;
    const char *colon = memrchr(text, ':', length);
    const char *bracket = length && *text == '[' ? memchr(text, ']', length) : NULL;
    if (bracket && bracket + 1 == end)
        return set_host(text + 1, bracket, link, error);
    if (bracket && bracket + 1 == colon)
        DW_TRY(set_host(text + 1, bracket, link, error));
    else if (colon && colon == memchr(text, ':', length))
        DW_TRY(set_host(text, colon, link, error));
    else
        return set_host(text, end, link, error);
    return parse_port(colon + 1, end, &link->port, error);
}

void dw_address_format(const dw_link *link, char text[DW_ADDRESS_CAPACITY]) {
    bool ipv6 = strchr(link->host, ':');
    snprintf(text, DW_ADDRESS_CAPACITY, ipv6 ? "[%s]:%u" : "%s:%u", link->host, link->port);
}

/* The byte that two hexadecimal digits spell, or -1. */
static int hex_byte(const char *text, const char *end) {
    if (end - text < 2)
        return -1;
    int high = OPENSSL_hexchar2int(text[0]), low = OPENSSL_hexchar2int(text[1]);
    return high < 0 || low < 0 ? -1 : high * 16 + low;
}

static bool parse_token(const char *text, const char *end, dw_link *link) {
    size_t length = 0;
    while (text < end) {
        int byte = *text == '%' ? hex_byte(text + 1, end) : (unsigned char)*text;
        if (byte <= 0 || length + 1 == sizeof link->token)
            return false;
        text += *text == '%' ? 3 : 1;
        link->token[length++] = (char)byte;
    }
    link->token[length] = '\0';
    return true;
}

/* Colons may part the bytes, as other tools print them. */
static bool parse_fingerprint(const char *text, const char *end, dw_link *link) {
    for (size_t i = 0; i < DW_FINGERPRINT_SIZE; i++, text += 2) {
        text += text < end && *text == ':';
        int byte = hex_byte(text, end);
        if (byte < 0)
            return false;
        link->fingerprint[i] = byte;
    }
    link->pinned = true;
    return text == end;
}

static bool skip_prefix(const char **text, const char *prefix) {
    bool found = strncasecmp(*text, prefix, strlen(prefix)) == 0;
    *text += found ? strlen(prefix) : 0;
    return found;
}

static dw_status parse_fields(const char *text, const char *end, dw_link *link, dw_error *error) {
    while ((text += strspn(text, "/#?,&")) < end) {
        const char *stop = text + strcspn(text, ",& \t\r\n");
        bool valid = skip_prefix(&text, "token=")         ? parse_token(text, stop, link)
                     : skip_prefix(&text, "fingerprint=") ? parse_fingerprint(text, stop, link)
                                                          : false;
        if (!valid)
            return dw_fail(error, DW_ERROR_USAGE,
                           "the link is damaged after its address; copy the whole line that "
                           "`depthwire serve` printed");
        text = stop;
    }
    return DW_OK;
}

/* Takes "/NAME" from the start of the text, if that is there. */
static const char *parse_camera(const char *text, dw_link *link) {
    size_t length = *text == '/' ? strcspn(text + 1, "/#?=, \t\r\n") : 0;
    if (length == 0 || length >= sizeof link->camera || text[1 + length] == '=')
        return text;
    memcpy(link->camera, text + 1, length);
    return text + 1 + length;
}

dw_status dw_link_parse(const char *text, dw_link *link, dw_error *error) {
    size_t length = dw_trim(&text, strlen(text));
    const char *end = text + length;
    bool has_scheme = skip_prefix(&text, SCHEME);
    size_t address_length = strcspn(text, "/#? \t\r\n");
    if (has_scheme)
        DW_TRY(dw_address_parse(text, address_length, link, error));
    if (!has_scheme && strncasecmp(text, "http", strlen("http")) == 0)
        return dw_fail(error, DW_ERROR_USAGE,
                       "that link is for browsers; use the server's other one, tcp://HOST...");
    if (!has_scheme || !*link->host)
        return dw_fail(error, DW_ERROR_USAGE, "a server is named as tcp://HOST or tcp://HOST:PORT");
    return parse_fields(parse_camera(text + address_length, link), end, link, error);
}

void dw_link_format(const dw_link *link, const char *scheme, char text[DW_LINK_CAPACITY]) {
    char address[DW_ADDRESS_CAPACITY];
    dw_address_format(link, address);
    text += sprintf(text, "%.5s://%s", scheme, address);
    if (*link->token)
        text += sprintf(text, "/#token=");
    for (const unsigned char *at = (const unsigned char *)link->token; *at; at++) {
        bool plain = *at < 128 && (isalnum(*at) || strchr("-._", *at));
        text += sprintf(text, plain ? "%c" : "%%%02X", *at);
    }
    if (link->pinned)
        text += sprintf(text, "%sfingerprint=", *link->token ? "," : "/#");
    for (size_t i = 0; link->pinned && i < DW_FINGERPRINT_SIZE; i++)
        text += sprintf(text, "%02x", link->fingerprint[i]);
}
