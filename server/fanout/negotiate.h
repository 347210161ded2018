/* Which streams and pipelines a request gets. proto/protocol.md states the rule. */
#pragma once

#include "proto/control.h"

/* `streams` gets DW_STREAM_BIT of each stream that is both wanted and there. */
dw_status dw_negotiate(const dw_request *request, const dw_choice *operators,
                       const dw_description *source, unsigned *streams,
                       dw_pipeline pipelines[DW_STREAM_COUNT], dw_error *error);
