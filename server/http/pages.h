/* What the endpoint serves behind the token. Each answers the visitor's request. */
#pragma once

#include "server/http/visitor.h"

int dw_web_status(dw_visitor *visitor);
int dw_web_metrics(dw_visitor *visitor);
int dw_web_snapshot(dw_visitor *visitor);
int dw_web_mjpeg(dw_visitor *visitor);
