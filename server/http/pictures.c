/* Snapshots and MJPEG. A jpeg packet is a whole JPEG file, so these share the live viewers' work.
 */
#include <stdio.h>
#include <string.h>

#include "common/image/image.h"
#include "proto/control.h"
#include "proto/stream_messages.h"
#include "server/http/pages.h"

#define BOUNDARY "depthwire-frame"

/* `jpeg` stays empty if there is none for now. Its bytes last until the client's next refill. */
static int next_jpeg(dw_web_client *client, dw_packet *jpeg) {
    while (dw_session_next(client->session, &client->outgoing)) {
        dw_message message = dw_outgoing_message(&client->outgoing);
        dw_image_fields image;
        dw_remark remark;
        if (message.type == DW_MESSAGE_IMAGE &&
            dw_image_fields_read(&message, &image, NULL) == DW_OK) {
            *jpeg = image.packet;
            return DW_WEB_GO_ON;
        }
        if (message.type == DW_MESSAGE_CLOSE &&
            dw_message_read(&message, dw_remark_layout, &remark, NULL) == DW_OK)
            return dw_web_client_refuse(client, HTTP_STATUS_SERVICE_UNAVAILABLE, remark.text);
        dw_outgoing_release(&client->outgoing);
    }
    return dw_session_is_over(client->session) ? DW_WEB_HANG_UP : DW_WEB_GO_ON;
}

static int send_snapshot(dw_web_client *client) {
    dw_packet jpeg = {0};
    int result = next_jpeg(client, &jpeg);
    return jpeg.data ? dw_web_client_respond(client, "image/jpeg", jpeg.data, jpeg.size) : result;
}

static int send_part(dw_web_client *client) {
    dw_packet jpeg = {0};
    int result = next_jpeg(client, &jpeg);
    if (!jpeg.data)
        return result;
    const char *part_end = client->responded ? "\r\n" : "";
    if (!client->responded) {
        if (dw_web_client_begin(client, HTTP_STATUS_OK,
                                "multipart/x-mixed-replace; boundary=" BOUNDARY,
                                LWS_ILLEGAL_HTTP_CONTENT_LEN) != DW_WEB_GO_ON ||
            !dw_web_client_wants_body(client))
            return DW_WEB_HANG_UP;
        /* An endless response: libwebsockets limits both a request's time and its headers' life. */
        lws_http_mark_sse(client->socket);
    }
    char head[128];
    snprintf(head, sizeof head,
             "%s--" BOUNDARY "\r\nContent-Type: image/jpeg\r\nContent-Length: %zu\r\n\r\n",
             part_end, jpeg.size);
    dw_web_client_queue(client, jpeg.data, jpeg.size);
    return dw_web_client_write(client, head, strlen(head));
}

static int watch(dw_web_client *client, int (*send)(dw_web_client *client)) {
    dw_fanout_status status;
    dw_fanout_get_status(client->peer->service->cameras[0].fanout, &status);
    if (!status.streaming || !dw_description_streams(&status.description))
        return dw_web_client_refuse(client, HTTP_STATUS_SERVICE_UNAVAILABLE,
                                    "there is no camera at the moment");
    if (status.description.streams[DW_COLOR].format.pixel == DW_PIXEL_NONE)
        return dw_web_client_refuse(client, HTTP_STATUS_NOT_FOUND,
                                    "this source has no colour stream to make a picture of");

    dw_request request = {
        .streams = DW_STREAM_BIT(DW_COLOR),
        .choice = {.profile = "live", .pipelines[DW_COLOR].codec = "jpeg"},
    };
    dw_session_setup setup = dw_web_client_session_setup(client);
    client->session = dw_session_open_passive(&setup, &request);
    client->refill = send;
    return client->session ? send(client) : DW_WEB_HANG_UP;
}

int dw_web_snapshot(dw_web_client *client) {
    return watch(client, send_snapshot);
}

int dw_web_mjpeg(dw_web_client *client) {
    return watch(client, send_part);
}
