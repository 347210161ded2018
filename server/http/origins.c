#include "server/http/origins.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"

#define SEPARATORS ", \t\r\n"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"

static void cut_suffix(char *text, const char *suffix) {
    size_t length = strlen(text), cut = strlen(suffix);
    if (length > cut && strcmp(text + length - cut, suffix) == 0)
        text[length - cut] = '\0';
}

/* False unless it is SCHEME://HOST[:PORT]. */
static bool normalise(char *origin) {
    for (char *at = origin; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    cut_suffix(origin, "/");
    if (strncmp(origin, "http://", strlen("http://")) == 0)
        cut_suffix(origin, ":80");
    if (strncmp(origin, "https://", strlen("https://")) == 0)
        cut_suffix(origin, ":443");
    const char *scheme_end = origin + strspn(origin, LETTERS "-");
    if (scheme_end == origin || strncmp(scheme_end, "://", strlen("://")) != 0)
        return false;
    const char *host = scheme_end + strlen("://");
    return *host && !host[strspn(host, LETTERS "0123456789.-_:[]")];
}

dw_status dw_origins_add(const char *text, void *origins, dw_error *error) {
    dw_origins *all = origins;
    while (*(text += strspn(text, SEPARATORS))) {
        int length = (int)strcspn(text, SEPARATORS);
        char origin[DW_ORIGIN_CAPACITY] = "";
        if (!dw_text_append(origin, sizeof origin, "%.*s", length, text) || !normalise(origin))
            return dw_fail(error, DW_ERROR_USAGE,
                           "'%.*s' is not an origin; name one site, with no path, as in "
                           "https://example.org or http://localhost:5173",
                           length, text);
        if (!dw_text_append(all->list, sizeof all->list, " %s ", origin))
            return dw_fail(error, DW_ERROR_LIMIT, "the origins take more than %zu characters",
                           sizeof all->list);
        text += length;
    }
    return DW_OK;
}

bool dw_origins_include(const dw_origins *origins, const char *origin) {
    char word[DW_ORIGIN_CAPACITY + 2];
    snprintf(word, sizeof word, " %s ", origin);
    return *origin && !strchr(origin, ' ') && strstr(origins->list, word);
}
