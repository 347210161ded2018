/* The image files of one request, one after another. Colour's JPEG packets are whole files, and are
 * shared with the live viewers. Depth is painted on libuv's threads, so that the loop never
 * encodes. */
#pragma once

#include "server/http/query.h"

typedef enum dw_picture_kind { DW_COLOR_JPEG, DW_DEPTH_JPEG, DW_DEPTH_PNG } dw_picture_kind;

typedef struct dw_picture_feed dw_picture_feed;

/* Opens the client's session too, and wakes the client when there may be a file. Close the feed
 * even if this fails. */
dw_status dw_picture_feed_open(dw_web_client *client, const dw_web_query *query,
                               dw_picture_kind kind, dw_picture_feed **feed, dw_error *error);
/* Accepts NULL. */
void dw_picture_feed_close(dw_picture_feed *feed);

/* `file` stays empty if there is none for now. Its bytes last until the client's next refill.
 * Anything but DW_OK is the end. */
dw_status dw_picture_feed_next(dw_picture_feed *feed, dw_packet *file, dw_error *error);
