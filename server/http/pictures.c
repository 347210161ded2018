/* Snapshots and MJPEG. A jpeg packet is a whole JPEG file, so these share the live viewers' work.
 */
#include <stdio.h>
#include <string.h>

#include "proto/control.h"
#include "proto/stream_messages.h"
#include "server/http/pages.h"

#define BOUNDARY "depthwire-frame"

/* `jpeg` stays empty if there is none for now. Its bytes last until the visitor's next refill. */
static int next_jpeg(dw_visitor *visitor, dw_packet *jpeg) {
    while (dw_session_next(visitor->session, &visitor->outgoing)) {
        dw_message message = dw_outgoing_message(&visitor->outgoing);
        dw_image_fields image;
        dw_remark remark;
        if (message.type == DW_MESSAGE_IMAGE &&
            dw_image_fields_read(&message, &image, NULL) == DW_OK) {
            *jpeg = image.packet;
            return DW_WEB_GO_ON;
        }
        if (message.type == DW_MESSAGE_CLOSE &&
            dw_message_read(&message, dw_remark_layout, &remark, NULL) == DW_OK)
            return dw_visitor_refuse(visitor, HTTP_STATUS_SERVICE_UNAVAILABLE, remark.text);
        dw_outgoing_release(&visitor->outgoing);
    }
    return dw_session_is_over(visitor->session) ? DW_WEB_HANG_UP : DW_WEB_GO_ON;
}

static int send_snapshot(dw_visitor *visitor) {
    dw_packet jpeg = {0};
    int result = next_jpeg(visitor, &jpeg);
    return jpeg.data ? dw_visitor_respond(visitor, "image/jpeg", jpeg.data, jpeg.size) : result;
}

static int send_part(dw_visitor *visitor) {
    dw_packet jpeg = {0};
    int result = next_jpeg(visitor, &jpeg);
    if (!jpeg.data)
        return result;
    const char *part_end = visitor->responded ? "\r\n" : "";
    if (!visitor->responded) {
        if (dw_visitor_begin(visitor, HTTP_STATUS_OK,
                             "multipart/x-mixed-replace; boundary=" BOUNDARY,
                             LWS_ILLEGAL_HTTP_CONTENT_LEN) != DW_WEB_GO_ON ||
            !dw_visitor_wants_body(visitor))
            return DW_WEB_HANG_UP;
        /* An endless response: libwebsockets limits both a request's time and its headers' life. */
        lws_http_mark_sse(visitor->socket);
    }
    char head[128];
    snprintf(head, sizeof head,
             "%s--" BOUNDARY "\r\nContent-Type: image/jpeg\r\nContent-Length: %zu\r\n\r\n",
             part_end, jpeg.size);
    dw_visitor_queue(visitor, jpeg.data, jpeg.size);
    return dw_visitor_write(visitor, head, strlen(head));
}

static int watch(dw_visitor *visitor, int (*send)(dw_visitor *visitor)) {
    dw_server_status status;
    dw_server_get_status(visitor->server, &status);
    if (!status.streaming)
        return dw_visitor_refuse(visitor, HTTP_STATUS_SERVICE_UNAVAILABLE,
                                 "there is no camera at the moment");
    if (status.description.streams[DW_COLOR].format.pixel == DW_PIXEL_NONE)
        return dw_visitor_refuse(visitor, HTTP_STATUS_NOT_FOUND,
                                 "this source has no colour stream to make a picture of");

    dw_source_options options = {
        .streams = DW_STREAM_BIT(DW_COLOR),
        .choice = {.profile = "live", .codecs[DW_COLOR] = "jpeg"},
    };
    dw_session_setup setup = dw_visitor_session_setup(visitor);
    visitor->session = dw_session_open_trusted(visitor->server, &setup, &options);
    visitor->refill = send;
    return visitor->session ? send(visitor) : DW_WEB_HANG_UP;
}

int dw_web_snapshot(dw_visitor *visitor) {
    return watch(visitor, send_snapshot);
}

int dw_web_mjpeg(dw_visitor *visitor) {
    return watch(visitor, send_part);
}
