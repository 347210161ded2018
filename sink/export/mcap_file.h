/* The MCAP container (mcap.dev/spec) with the ROS 2 profile: uncompressed chunks, and an index.
 * Nothing is written out of order, so it can go to a pipe. Errors are left on the streams. */
#pragma once

#include <stdio.h>

#include "io/ros/messages.h"

#define MCAP_MAX_CHANNELS (2 * DW_STREAM_COUNT + 2)

typedef struct mcap_channel {
    const char *topic; /* NULL for a channel that the file does not have */
    ros_type type;
    const char *qos; /* as rosbag2 states it; "" leaves a player its defaults */
} mcap_channel;

typedef struct mcap_span {
    uint64_t first_ns, last_ns;
} mcap_span;

typedef struct mcap_file {
    /* The caller sets these, and zeroes the rest. */
    FILE *stream;
    FILE *chunk_indexes; /* an empty file that can be read back, so that memory does not grow */
    mcap_channel channels[MCAP_MAX_CHANNELS];

    uint64_t offset;
    uint32_t checksum; /* of the summary */
    mcap_span times;
    uint32_t chunk_count;
    uint64_t message_counts[MCAP_MAX_CHANNELS];
} mcap_file;

#define MCAP_MESSAGE_HEAD_SIZE 31

typedef struct mcap_entry {
    unsigned channel;
    uint64_t time_ns;
    uint8_t head[MCAP_MESSAGE_HEAD_SIZE];
    ros_message message;
} mcap_entry;

/* At most one message for each channel. All zero is an empty chunk. */
typedef struct mcap_chunk {
    mcap_entry entries[MCAP_MAX_CHANNELS];
    unsigned count;
    mcap_span times;
    uint64_t size; /* of the records */
    uint32_t checksum;
} mcap_chunk;

/* The message's pixels are borrowed until the chunk is written. */
void mcap_chunk_add(mcap_chunk *chunk, unsigned channel, uint32_t sequence, uint64_t time_ns,
                    const ros_message *message);

void mcap_file_start(mcap_file *file);
/* Adds a channel after the start, unless the file has it. */
void mcap_file_add_channel(mcap_file *file, unsigned number, const mcap_channel *channel);
void mcap_file_add(mcap_file *file, const mcap_chunk *chunk);
void mcap_file_finish(mcap_file *file);
