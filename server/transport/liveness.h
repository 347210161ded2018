/* Tells a machine that has gone from a program that has paused, by whether its kernel answers. A
 * client may stop reading for as long as it likes. */
#pragma once

#include <stdbool.h>

/* Makes the socket fail if it is idle and its peer goes. */
void dw_liveness_watch(int socket);

/* Whether the peer has gone while bytes were on their way to it. */
bool dw_liveness_is_dead(int socket);
