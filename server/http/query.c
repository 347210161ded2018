#include "server/http/query.h"

#include <string.h>

#include "common/base/error.h"
#include "io/named_option.h"

#define MAX_METRES 65.535
#define MAX_ARGUMENT 256

typedef struct arguments {
    char camera[MAX_ARGUMENT];
    double near, far;
    int map;
    bool registered;
} arguments;

static dw_status copy_name(const char *text, void *name, dw_error *error) {
    (void)error;
    memcpy(name, text, strlen(text) + 1);
    return DW_OK;
}

/* Each map has two spellings, and so its index is that of a word modulo 2. */
static const dw_named_option options[] = {
    {"camera", "NAME", NULL, DW_OPTION_PARSED(arguments, camera, copy_name)},
    {"near", "METRES", NULL, DW_OPTION_FIELD(arguments, near), .max = MAX_METRES},
    {"far", "METRES", NULL, DW_OPTION_FIELD(arguments, far), .max = MAX_METRES},
    {"map", "grey|color|gray|colour", NULL, DW_OPTION_FIELD(arguments, map)},
    {"registered", NULL, NULL, DW_OPTION_FIELD(arguments, registered)},
    {0},
};

static dw_status read_arguments(struct lws *socket, arguments *given, dw_error *error) {
    for (int i = 0; lws_hdr_fragment_length(socket, WSI_TOKEN_HTTP_URI_ARGS, i) > 0; i++) {
        char named[MAX_ARGUMENT];
        if (lws_hdr_copy_fragment(socket, named, sizeof named, WSI_TOKEN_HTTP_URI_ARGS, i) < 0)
            return dw_fail(error, DW_ERROR_USAGE, "a value in the query is too long");
        DW_TRY(dw_named_options_apply(options, (const char *[]){named, NULL}, given, error));
    }
    if (given->near >= given->far)
        return dw_fail(error, DW_ERROR_USAGE, "near (%g m) must be less than far (%g m)",
                       given->near, given->far);
    return DW_OK;
}

int dw_web_query_read(dw_web_client *client, dw_web_query *query) {
    arguments given = {.near = 0.5, .far = 4.5};
    dw_error error;
    /* The messages name an option as the command would, after dashes. */
    if (read_arguments(client->socket, &given, &error) != DW_OK)
        return dw_web_client_refuse(client, HTTP_STATUS_BAD_REQUEST,
                                    error.message + strspn(error.message, "-"));
    *query = (dw_web_query){NULL, given.near, given.far, given.map % 2, given.registered};
    if (dw_service_find_camera(client->peer->service, given.camera, &query->camera, &error) !=
        DW_OK)
        return dw_web_client_refuse(client, HTTP_STATUS_NOT_FOUND, error.message);
    return DW_WEB_GO_ON;
}
