#include "server/service.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/text.h"

#define REFUSALS_LOGGED_PER_TICK 5

static dw_status find_token(dw_service *service, const char *given, dw_error *error) {
    DW_TRY(dw_token_set(service->token, given ? given : getenv(DW_TOKEN_VARIABLE), error));
    service->token_from_file = !*service->token;
    if (!service->token_from_file)
        return DW_OK;
    dw_status status = dw_token_load(service->token, true, error);
    if (status != DW_OK)
        dw_error_prefix(error, "no token, since " DW_TOKEN_VARIABLE " is not set");
    return status;
}

dw_status dw_service_init(dw_service *service, const char *token, dw_error *error) {
    service->token_generation = 1;
    service->started_ns = dw_clock_monotonic_ns();
    service->pool = dw_pool_create();
    if (!service->pool)
        return dw_fail_memory(error);
    DW_TRY(dw_random_bytes((uint8_t *)&service->id, sizeof service->id, error));
    return find_token(service, token, error);
}

void dw_service_destroy(dw_service *service) {
    dw_timelines_destroy(&service->timelines);
    for (unsigned i = 0; i < service->camera_count; i++)
        dw_fanout_destroy(service->cameras[i].fanout);
    dw_pool_destroy(service->pool);
}

void dw_service_log(const dw_service *service, const char *format, ...) {
    if (!service->on_log)
        return;
    char line[sizeof(dw_error) + DW_PEER_CAPACITY + 16];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    service->on_log(service->user, line);
}

const char *dw_service_token(dw_service *service) {
    char token[DW_TOKEN_CAPACITY];
    if (service->token_from_file && dw_token_load(token, false, NULL) == DW_OK &&
        strcmp(token, service->token) != 0) {
        memcpy(service->token, token, sizeof token);
        service->token_generation++;
        dw_service_log(service, "the token has been replaced, so the links above no longer work");
    }
    return service->token;
}

void dw_service_tick(dw_service *service) {
    if (service->recent_refusals > REFUSALS_LOGGED_PER_TICK)
        dw_service_log(service, "%u more were turned away",
                       service->recent_refusals - REFUSALS_LOGGED_PER_TICK);
    service->recent_refusals = 0;
    dw_service_token(service);
}

dw_status dw_service_find_camera(const dw_service *service, const char *name,
                                 const struct dw_camera_entry **found, dw_error *error) {
    char names[256] = "";
    for (unsigned i = 0; i < service->camera_count; i++) {
        const struct dw_camera_entry *camera = &service->cameras[i];
        if (!*name || strcmp(name, camera->name) == 0) {
            *found = camera;
            return DW_OK;
        }
        dw_text_append(names, sizeof names, "%s%s", *names ? ", " : "", camera->name);
    }
    /* The name is not repeated, since it may be a token in the wrong place. */
    return dw_fail(error, DW_ERROR_NOT_FOUND, "the server has no camera of that name; %s%s",
                   *names ? "choose from " : "leave it out of the link", names);
}

void dw_service_explain_rig(const dw_service *service, dw_error *error) {
    dw_error_set(
        error, DW_ERROR_RIG,
        "the server has a rig of cameras; for one of them, put its name after the port, as "
        "tcp://HOST:PORT/%s",
        service->cameras[0].name);
}

/* ---- Peers ---- */

dw_peer *dw_peer_connect(dw_service *service, const char *address) {
    dw_peer *peer = malloc(sizeof *peer);
    if (!peer)
        return NULL;
    *peer = (dw_peer){.service = service, .references = 1, .connected = true};
    snprintf(peer->address, sizeof peer->address, "%s", address);
    service->unauthenticated++;
    return peer;
}

void dw_peer_disconnect(dw_peer *peer) {
    if (!peer->token_generation)
        peer->service->unauthenticated--;
    peer->connected = false;
    dw_peer_release(peer);
}

dw_peer *dw_peer_retain(dw_peer *peer) {
    peer->references++;
    return peer;
}

void dw_peer_release(dw_peer *peer) {
    if (--peer->references == 0)
        free(peer);
}

void dw_peer_authenticate(dw_peer *peer) {
    if (peer->connected && !peer->token_generation)
        peer->service->unauthenticated--;
    peer->token_generation = peer->service->token_generation;
}

void dw_peer_count_refusal(const dw_peer *peer, const char *reason) {
    dw_service *service = peer->service;
    service->refusals++;
    if (service->recent_refusals++ < REFUSALS_LOGGED_PER_TICK)
        dw_service_log(service, "%s turned away: %s", peer->address, reason);
}
