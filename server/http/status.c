/* The server's state, as JSON and as Prometheus metrics. */
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "io/camera_file.h"
#include "server/http/pages.h"

#define FIGURE_COUNT 13
#define METRICS_CAPACITY 4096

struct figure {
    const char *name, *help;
    bool is_total;
    uint64_t value;
};

struct report {
    dw_fanout_status status;
    struct figure figures[FIGURE_COUNT];
};

static struct report make_report(const dw_service *service, dw_fanout *fanout) {
    dw_fanout_status now;
    dw_fanout_get_status(fanout, &now);
    uint64_t uptime = (dw_clock_monotonic_ns() - service->started_ns) / DW_NS_PER_SECOND;
    return (struct report){
        now,
        {
            {"streaming", "1 while the camera delivers", false, now.streaming},
            {"uptime_seconds", "Time since the server started", false, uptime},
            {"clients", "Clients that have shown the token", false, service->clients},
            {"recorders", "Those for whom frames queue", false, now.recorders},
            {"unauthenticated", "Connections that have not shown it yet", false,
             service->unauthenticated},
            {"pipelines", "Encoders at work", false, now.pipelines},
            {"frames_read", "Frames read from the source", true, now.frames_read},
            {"frames_sent", "Frames sent, counted for each client", true, now.frames_sent},
            {"frames_skipped", "Frames that slow clients missed", true, now.frames_skipped},
            {"bytes_sent", "Bytes of messages sent", true, now.bytes_sent},
            {"images_encoded", "Images encoded or passed on", true, now.images_encoded},
            {"keys_made", "Key frames made for clients that joined or skipped", true,
             now.keys_made},
            {"refusals", "Connections refused", true, service->refusals},
        },
    };
}

static int respond_with_text(dw_web_client *client, const char *type, char *text) {
    if (!text)
        return dw_web_client_refuse(client, HTTP_STATUS_INTERNAL_SERVER_ERROR, "out of memory");
    client->text = text;
    return dw_web_client_respond(client, type, text, strlen(text));
}

static json_t *camera_names(const dw_service *service) {
    json_t *names = json_array();
    for (unsigned i = 0; i < service->camera_count; i++)
        json_array_append_new(names, json_string(service->cameras[i].name));
    return names;
}

int dw_web_status(dw_web_client *client, const dw_web_query *query) {
    struct report report = make_report(client->peer->service, query->camera->fanout);
    json_t *status = json_pack("{s:s, s:o}", "version", dw_version(), "source",
                               dw_camera_to_json(&report.status.description));
    for (const struct figure *figure = report.figures; figure < report.figures + FIGURE_COUNT;
         figure++)
        json_object_set_new(status, figure->name, json_integer((json_int_t)figure->value));
    json_object_set_new(status, "streaming", json_boolean(report.status.streaming));
    if (client->peer->service->is_rig)
        json_object_set_new(status, "cameras", camera_names(client->peer->service));
    char *text = json_dumps(status, JSON_INDENT(2));
    json_decref(status);
    return respond_with_text(client, "application/json", text);
}

int dw_web_metrics(dw_web_client *client, const dw_web_query *query) {
    struct report report = make_report(client->peer->service, query->camera->fanout);
    char *text = calloc(1, METRICS_CAPACITY);
    for (size_t i = 0; text && i < FIGURE_COUNT; i++) {
        const struct figure *figure = &report.figures[i];
        char name[64] = "";
        dw_text_append(name, sizeof name, "depthwire_%s%s", figure->name,
                       figure->is_total ? "_total" : "");
        dw_text_append(text, METRICS_CAPACITY, "# HELP %s %s.\n# TYPE %s %s\n%s %llu\n", name,
                       figure->help, name, figure->is_total ? "counter" : "gauge", name,
                       (unsigned long long)figure->value);
    }
    return respond_with_text(client, "text/plain; version=0.0.4; charset=utf-8", text);
}
