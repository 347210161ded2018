/* What a request's query string asks for. */
#pragma once

#include "server/http/client.h"

typedef enum dw_depth_map { DW_MAP_GREY, DW_MAP_COLOR } dw_depth_map;

typedef struct dw_web_query {
    const struct dw_camera_entry *camera;

    /* For pictures of depth. */
    double near, far; /* metres */
    dw_depth_map map;
    bool registered;
} dw_web_query;

/* Names that it does not know are passed over, since players add their own to defeat caches. A
 * wrong value is answered with a refusal. */
int dw_web_query_read(dw_web_client *client, dw_web_query *query);
