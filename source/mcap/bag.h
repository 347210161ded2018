/* The messages about cameras in one MCAP file, or in the files of a rosbag2 folder. */
#pragma once

#include <jansson.h>

#include "common/base/workers.h"
#include "io/ros/messages.h"
#include "io/ros/topics.h"
#include "source/mcap/chunk.h"

#define MCAP_MAX_TOPICS 1024
#define MCAP_MAX_MESSAGES (1U << 24)
#define MCAP_CACHED_CHUNKS 16

typedef struct mcap_topic {
    char name[ROS_TOPIC_CAPACITY];
    ros_type type;
} mcap_topic;

/* Where a message lies. */
typedef struct mcap_entry {
    uint64_t log_time_ns;
    uint64_t place;  /* of its chunk, in the file */
    uint32_t offset; /* in the chunk's records */
    uint16_t file, topic;
} mcap_entry;

typedef struct mcap_cached_chunk {
    mcap_entry of; /* any of its messages */
    uint64_t last_use;
    mcap_records records;
    dw_error failure;
    bool told;
} mcap_cached_chunk;

typedef struct mcap_bag {
    /* The caller sets these, and zeroes the rest. */
    const dw_source_options *options; /* for notices */
    dw_workers *workers;

    char **paths;
    unsigned file_count;
    mcap_topic *topics; /* only those of images, lenses and transforms */
    unsigned topic_count;
    mcap_entry *entries; /* in the order of the files */
    size_t entry_count;

    bool exported;   /* by us */
    json_t *cameras; /* the text of each one's camera.json, by the start of its topics */

    /* The first fault that kept messages out of `entries`. */
    dw_error damage;
    bool cut;             /* the last file lacks its end */
    uint64_t cut_time_ns; /* it is known to have gone on until then */

    mcap_cached_chunk cache[MCAP_CACHED_CHUNKS];
    uint64_t uses;
} mcap_bag;

/* Whether it is a folder that rosbag2 has made. */
bool mcap_is_bag_folder(const char *path);

/* Close it even after a failure. */
dw_status mcap_bag_open(mcap_bag *bag, const char *path, dw_error *error);
void mcap_bag_close(mcap_bag *bag);

/* The message of an entry, which lasts until the next call. DW_ERROR_DATA is damage; with `tell`,
 * it is made a notice, once for each chunk. */
dw_status mcap_bag_message(mcap_bag *bag, size_t entry, bool tell, mcap_message *message,
                           dw_error *error);

static inline bool mcap_same_chunk(const mcap_entry *a, const mcap_entry *b) {
    return a->place == b->place && a->file == b->file;
}

/* Adds the topics and the entries of one of `paths`. */
dw_status mcap_bag_scan(mcap_bag *bag, unsigned file, dw_error *error);
