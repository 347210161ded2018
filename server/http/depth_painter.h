/* Turns a depth stream's messages into image files. It belongs to one thread at a time. */
#pragma once

#include "server/http/query.h"

typedef struct dw_depth_painter dw_depth_painter;

/* It makes 16-bit PNG in millimetres, or else JPEG as the query says. `color` is the
 * format of the stream to register to, which the messages leave out. NULL when out of memory. */
dw_depth_painter *dw_depth_painter_create(const dw_web_query *query, const dw_format *color,
                                          bool png);
void dw_depth_painter_destroy(dw_depth_painter *painter);

/* Borrows a description or an image message. `file` is empty unless that completes a frame, and
 * lasts until the next call. */
dw_status dw_depth_painter_take(dw_depth_painter *painter, const dw_message *message,
                                dw_packet *file, dw_error *error);
