/* Takes the records of one file that say what its topics are and where their messages lie. */
#pragma once

#include "source/mcap/bag.h"

#define MCAP_ID_COUNT (UINT16_MAX + 1)

/* Starts out zeroed, but for the first two. */
typedef struct mcap_catalog {
    mcap_bag *bag;
    unsigned file;
    bool lacks_names; /* set when a record refers to a schema or a channel that is not known */
    uint8_t schemas[MCAP_ID_COUNT];   /* the ros_type plus 1; 0 until its record is seen */
    uint16_t channels[MCAP_ID_COUNT]; /* likewise the topic, or MCAP_MAX_TOPICS for none of ours */
} mcap_catalog;

/* Passes over a record that it has no use for, or that lacks fields. A message needs only its head;
 * it lies at `offset` in the chunk at `place`. */
dw_status mcap_catalog_take(mcap_catalog *self, mcap_record record, uint64_t place, uint32_t offset,
                            dw_error *error);

/* Adds the messages that an index lists for the chunk at `place`. DW_ERROR_DATA, with no message,
 * if the index is damaged or its channel is not known yet. */
dw_status mcap_catalog_take_index(mcap_catalog *self, mcap_fields index, uint64_t place,
                                  dw_error *error);
