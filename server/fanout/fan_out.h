#pragma once

#include "server/fanout/roster.h"

/* Encodes the frame that was read last in each lane that a ready client is in, and posts it to
 * those clients. It needs the hub's lock, and lets go of it while it encodes. */
void dw_fan_out(dw_roster *roster, const dw_frame *frame);
