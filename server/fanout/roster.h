/* Keeps each subscriber in the lanes that it should be in, on the producer thread. */
#pragma once

#include "server/fanout/hub.h"
#include "server/fanout/lane.h"

typedef struct dw_roster {
    dw_hub *hub;
    dw_lanes lanes;
    dw_small_message described; /* the source's description, as the lanes know it */
} dw_roster;

/* Both need the hub's lock, and the first lets go of it while it makes an encoder. */

/* Frees those who have left, grants new wishes, and follows a change in the source. */
void dw_roster_update(dw_roster *roster);
/* Takes everybody out of their lanes. */
void dw_roster_clear(dw_roster *roster);
