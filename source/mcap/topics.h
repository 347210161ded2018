/* Chooses the image topics of one camera in a bag. */
#pragma once

#include "source/mcap/bag.h"

#define MCAP_NO_TOPIC MCAP_MAX_TOPICS

/* Gives each of `streams` the topic that is `named`, or else the one that fits, or MCAP_NO_TOPIC.
 * Refuses, with the list, where the user must choose. */
dw_status mcap_choose_topics(mcap_bag *bag, unsigned streams,
                             const char *const named[DW_STREAM_COUNT],
                             unsigned chosen[DW_STREAM_COUNT], dw_error *error);
