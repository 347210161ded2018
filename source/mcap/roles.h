/* What each topic of a bag is to one camera. */
#pragma once

#include "source/mcap/topics.h"

typedef struct mcap_role {
    uint8_t images, lenses; /* DW_STREAM_BIT of the streams that it has them for */
    bool transforms, is_static;
} mcap_role;

/* Gives every topic its role, drops the entries of those that have none, and puts the rest in the
 * order of logging. */
void mcap_keep_camera(mcap_bag *bag, const unsigned image_topics[DW_STREAM_COUNT],
                      mcap_role roles[MCAP_MAX_TOPICS]);
