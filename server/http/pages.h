/* What the endpoint serves behind the token. Each answers the client's request. */
#pragma once

#include "server/http/query.h"

int dw_web_status(dw_web_client *client, const dw_web_query *query);
int dw_web_metrics(dw_web_client *client, const dw_web_query *query);
int dw_web_snapshot(dw_web_client *client, const dw_web_query *query);
int dw_web_mjpeg(dw_web_client *client, const dw_web_query *query);
int dw_web_depth_png(dw_web_client *client, const dw_web_query *query);
int dw_web_depth_mjpeg(dw_web_client *client, const dw_web_query *query);
