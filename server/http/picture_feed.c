#include "server/http/picture_feed.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "proto/control.h"
#include "server/http/depth_painter.h"

struct dw_picture_feed {
    dw_web_client *client;     /* NULL once it has closed the feed */
    dw_depth_painter *painter; /* NULL for colour */

    /* While `painting`, the painter and these belong to another thread. */
    bool painting;
    uv_work_t work;
    dw_outgoing message;
    dw_packet file;
    dw_error failure;
};

static void destroy(dw_picture_feed *feed) {
    dw_depth_painter_destroy(feed->painter);
    free(feed);
}

static void paint(uv_work_t *work) {
    dw_picture_feed *feed = work->data;
    dw_message message = dw_outgoing_message(&feed->message);
    feed->failure.status =
        dw_depth_painter_take(feed->painter, &message, &feed->file, &feed->failure);
}

static void on_painted(uv_work_t *work, int status) {
    (void)status;
    dw_picture_feed *feed = work->data;
    feed->painting = false;
    dw_outgoing_release(&feed->message);
    if (feed->client)
        lws_callback_on_writable(feed->client->socket);
    else
        destroy(feed);
}

static void start_painting(dw_picture_feed *feed) {
    feed->painting = true;
    feed->message = dw_outgoing_share(&feed->client->outgoing);
    feed->work.data = feed;
    uv_queue_work(feed->client->loop, &feed->work, paint, on_painted);
}

static dw_status take_message(dw_picture_feed *feed, dw_error *error) {
    dw_message message = dw_outgoing_message(&feed->client->outgoing);
    bool is_image = message.type == DW_MESSAGE_IMAGE;
    if (message.type == DW_MESSAGE_CLOSE) {
        dw_remark reason;
        DW_TRY(dw_message_read(&message, dw_remark_layout, &reason, error));
        return dw_fail(error, DW_END, "%s", reason.text);
    }
    if (feed->painter && (is_image || message.type == DW_MESSAGE_DESCRIPTION)) {
        start_painting(feed);
    } else if (is_image) {
        dw_image_fields image;
        DW_TRY(dw_image_fields_read(&message, &image, error));
        feed->file = image.packet;
    }
    return DW_OK;
}

dw_status dw_picture_feed_next(dw_picture_feed *feed, dw_packet *file, dw_error *error) {
    dw_web_client *client = feed->client;
    *file = (dw_packet){0};
    while (!feed->painting) {
        if (feed->failure.status != DW_OK)
            return dw_fail(error, feed->failure.status, "%s", feed->failure.message);
        if (feed->file.data) {
            *file = feed->file;
            feed->file = (dw_packet){0};
            return DW_OK;
        }
        dw_outgoing_release(&client->outgoing);
        if (!dw_session_next(client->session, &client->outgoing))
            return dw_session_is_over(client->session) ? dw_fail(error, DW_END, "no more frames")
                                                       : DW_OK;
        DW_TRY(take_message(feed, error));
    }
    return DW_OK;
}

static dw_request request_for(const dw_web_query *query, dw_picture_kind kind) {
    dw_request request = {
        .streams = DW_STREAM_BIT(kind == DW_COLOR_JPEG ? DW_COLOR : DW_DEPTH),
        .choice = {"live", {[DW_DEPTH] = {"none", "none"}, [DW_COLOR].codec = "jpeg"}},
    };
    memcpy(request.camera, query->camera->name, sizeof request.camera);
    return request;
}

dw_status dw_picture_feed_open(dw_web_client *client, const dw_web_query *query,
                               dw_picture_kind kind, dw_picture_feed **feed, dw_error *error) {
    dw_picture_feed *made = *feed = calloc(1, sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    made->client = client;
    dw_fanout_status status;
    dw_fanout_get_status(query->camera->fanout, &status);
    const dw_format *color = &status.description.streams[DW_COLOR].format;
    if (kind != DW_COLOR_JPEG &&
        !(made->painter = dw_depth_painter_create(query, color, kind == DW_DEPTH_PNG)))
        return dw_fail_memory(error);
    dw_request request = request_for(query, kind);
    dw_session_setup setup = dw_web_client_session_setup(client);
    client->session = dw_session_open_passive(&setup, &request);
    return client->session ? DW_OK : dw_fail_memory(error);
}

void dw_picture_feed_close(dw_picture_feed *feed) {
    if (feed && feed->painting)
        feed->client = NULL;
    else if (feed)
        destroy(feed);
}
