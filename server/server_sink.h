/* The sink that has clients. Its format is "server" and its name is the address to listen on.
 *
 * By itself it starts a server of one camera. A command that sets up its own, for more options or
 * more cameras, passes one of these as the `extra` of dw_sink_open_with. */
#pragma once

#include "server/server.h"

typedef struct dw_server_sink_setup {
    dw_fanout *fanout; /* outlives the sink, whose closing finishes it */
    dw_pace pace;      /* a live source is always read, but at DW_PACE_SLOWEST */
    bool unpaced;      /* the source plays at DW_RATE_MAX */
} dw_server_sink_setup;
