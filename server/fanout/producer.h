/* The thread that reads the source and encodes for the clients. */
#pragma once

#include "server/fanout/roster.h"

typedef struct dw_producer {
    const dw_server_options *options;
    dw_roster roster;
    pthread_t thread; /* for the caller to join, once the hub is `stopping` or `finished` */
} dw_producer;

dw_status dw_producer_start(dw_producer *producer, dw_hub *hub, dw_source *source,
                            const dw_server_options *options, dw_error *error);
