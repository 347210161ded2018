/* Snapshots and MJPEG, of colour and of depth. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/base/error.h"
#include "common/image/image.h"
#include "server/http/pages.h"
#include "server/http/picture_feed.h"

#define BOUNDARY "depthwire-frame"

static int refuse(dw_web_client *client, const dw_error *reason) {
    unsigned status = reason->status == DW_ERROR_UNSUPPORTED ? HTTP_STATUS_NOT_FOUND
                                                             : HTTP_STATUS_SERVICE_UNAVAILABLE;
    return dw_web_client_refuse(client, status, reason->message);
}

static int send_file(dw_web_client *client, const char *type) {
    dw_packet file;
    dw_error error;
    if (dw_picture_feed_next(client->feed, &file, &error) != DW_OK)
        return refuse(client, &error);
    return file.data ? dw_web_client_respond(client, type, file.data, file.size) : DW_WEB_GO_ON;
}

static int send_jpeg(dw_web_client *client) {
    return send_file(client, "image/jpeg");
}

static int send_png(dw_web_client *client) {
    return send_file(client, "image/png");
}

/* Each part is one chunk. Without chunks, ffmpeg takes the end of the response for a failure. */
static int begin_parts(dw_web_client *client) {
    char version[16] = "";
    lws_hdr_copy(client->socket, version, sizeof version, WSI_TOKEN_HTTP);
    client->chunked = strcasecmp(version, "HTTP/1.1") == 0;
    if (dw_web_client_begin(client, HTTP_STATUS_OK, "multipart/x-mixed-replace; boundary=" BOUNDARY,
                            LWS_ILLEGAL_HTTP_CONTENT_LEN) != DW_WEB_GO_ON ||
        !dw_web_client_wants_body(client))
        return DW_WEB_HANG_UP;
    /* An endless response: libwebsockets limits both a request's time and its headers' life. */
    lws_http_mark_sse(client->socket);
    return DW_WEB_GO_ON;
}

static int write_text(dw_web_client *client, const char *text) {
    return dw_web_client_write(client, text, strlen(text));
}

/* `size` counts the chunk's bytes after `text`. */
static int begin_chunk(dw_web_client *client, const char *text, size_t size, const char *after) {
    char chunk[192];
    snprintf(chunk, sizeof chunk, "%zx\r\n%s%s", strlen(text) + size, text, after);
    return write_text(client, client->chunked ? chunk : text);
}

/* With a line end after the last boundary, ffmpeg would look for another part. */
static int end_parts(dw_web_client *client) {
    begin_chunk(client, "--" BOUNDARY "--", 0, "\r\n0\r\n\r\n");
    return DW_WEB_HANG_UP;
}

static int send_part(dw_web_client *client);

static int end_part(dw_web_client *client) {
    client->refill = send_part;
    dw_web_client_queue(client, NULL, 0);
    return write_text(client, client->chunked ? "\r\n\r\n" : "\r\n");
}

static int send_part(dw_web_client *client) {
    dw_packet jpeg;
    dw_error error;
    if (dw_picture_feed_next(client->feed, &jpeg, &error) != DW_OK)
        return client->responded ? end_parts(client) : refuse(client, &error);
    if (!jpeg.data)
        return DW_WEB_GO_ON;
    if (!client->responded && begin_parts(client) != DW_WEB_GO_ON)
        return DW_WEB_HANG_UP;
    char head[128];
    snprintf(head, sizeof head,
             "--" BOUNDARY "\r\nContent-Type: image/jpeg\r\nContent-Length: %zu\r\n\r\n",
             jpeg.size);
    client->refill = end_part;
    dw_web_client_queue(client, jpeg.data, jpeg.size);
    return begin_chunk(client, head, jpeg.size + strlen("\r\n"), "");
}

static dw_status check_camera(const dw_web_query *query, dw_stream stream, dw_error *error) {
    dw_fanout_status status;
    dw_fanout_get_status(query->camera->fanout, &status);
    if (!status.streaming || !dw_description_streams(&status.description))
        return dw_fail(error, DW_ERROR_DEVICE, "there is no camera at the moment");
    if (status.description.streams[stream].format.pixel == DW_PIXEL_NONE)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "this source has no %s stream to make a picture of", dw_stream_word(stream));
    return DW_OK;
}

static int watch(dw_web_client *client, const dw_web_query *query, dw_picture_kind kind,
                 int (*send)(dw_web_client *client)) {
    dw_error error;
    if (check_camera(query, kind == DW_COLOR_JPEG ? DW_COLOR : DW_DEPTH, &error) != DW_OK ||
        dw_picture_feed_open(client, query, kind, &client->feed, &error) != DW_OK)
        return refuse(client, &error);
    client->refill = send;
    return send(client);
}

int dw_web_snapshot(dw_web_client *client, const dw_web_query *query) {
    return watch(client, query, DW_COLOR_JPEG, send_jpeg);
}

int dw_web_mjpeg(dw_web_client *client, const dw_web_query *query) {
    return watch(client, query, DW_COLOR_JPEG, send_part);
}

int dw_web_depth_png(dw_web_client *client, const dw_web_query *query) {
    return watch(client, query, DW_DEPTH_PNG, send_png);
}

int dw_web_depth_mjpeg(dw_web_client *client, const dw_web_query *query) {
    return watch(client, query, DW_DEPTH_JPEG, send_part);
}
