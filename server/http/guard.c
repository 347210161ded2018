#include "server/http/guard.h"

#include <libwebsockets.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "io/net/address.h"

static bool is_loopback_host(const char *host) {
    dw_link link;
    dw_addresses found;
    if (dw_address_parse(host, strlen(host), &link, NULL) != DW_OK)
        return false;
    dw_addresses_find(&link, true, &found);
    return found.count ? dw_address_is_loopback(found.list)
                       : strcasecmp(link.host, "localhost") == 0;
}

const char *dw_web_guard_refusal(const dw_web_request *request, const dw_origins *allowed) {
    /* A site can point its own name at this machine. With TLS the certificate gives that away. */
    if (!request->secure && !is_loopback_host(request->host))
        return "without TLS, this server answers only to localhost and loopback addresses";

    char own_origin[sizeof request->origin];
    snprintf(own_origin, sizeof own_origin, "http%s://%s", request->secure ? "s" : "",
             request->host);
    if (*request->origin && strcasecmp(request->origin, own_origin) != 0 &&
        !dw_origins_include(allowed, request->origin))
        return "pages of other sites may not use this server, unless it is started with "
               "--allow-origin";
    return NULL;
}

static const char *after_scheme(const char *authorization, const char *scheme) {
    size_t length = strcspn(authorization, " ");
    if (!dw_text_is_word(authorization, length, scheme))
        return NULL;
    return authorization + length + strspn(authorization + length, " ");
}

const char *dw_web_guard_token(const dw_web_request *request,
                               char storage[sizeof request->authorization]) {
    const size_t capacity = sizeof request->authorization;
    const char *bearer = after_scheme(request->authorization, "Bearer");
    const char *basic = after_scheme(request->authorization, "Basic");
    memset(storage, 0, capacity);
    if (bearer)
        return memcpy(storage, bearer, strlen(bearer));
    if (!basic || lws_b64_decode_string(basic, storage, capacity - 1) < 0)
        return NULL;
    const char *colon = strchr(storage, ':');
    return colon ? colon + 1 : NULL;
}
