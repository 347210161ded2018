/* The MCAP container (mcap.dev/spec) with the ROS 2 profile: zstd chunks, and an index.
 * Nothing is written out of order, so it can go to a pipe. Errors are left on the streams. */
#pragma once

#include <stdio.h>

#include "io/ros/messages.h"

#define MCAP_CAMERA_CHANNELS (2 * DW_STREAM_COUNT + 2)
#define MCAP_MAX_CHANNELS (DW_MAX_CAMERAS * MCAP_CAMERA_CHANNELS)
#define MCAP_TOPIC_CAPACITY 128

typedef struct mcap_channel {
    char topic[MCAP_TOPIC_CAPACITY]; /* empty for a channel that the file does not have */
    ros_type type;
    const char *qos; /* as rosbag2 states it; "" leaves a player its defaults */
} mcap_channel;

typedef struct mcap_span {
    uint64_t first_ns, last_ns;
} mcap_span;

typedef struct mcap_file {
    /* The caller sets these, and zeroes the rest. */
    FILE *stream;
    /* Empty files that can be read back, so that memory does not grow. */
    FILE *chunk_indexes, *metadata_indexes;

    mcap_channel channels[MCAP_MAX_CHANNELS];
    uint64_t offset;
    uint32_t checksum; /* of the summary */
    mcap_span times;
    uint32_t chunk_count, metadata_count;
    uint64_t message_counts[MCAP_MAX_CHANNELS];
} mcap_file;

typedef struct mcap_entry {
    unsigned channel;
    uint64_t time_ns, offset;
} mcap_entry;

/* At most one message for each channel of one camera. All zero is an empty chunk. */
typedef struct mcap_chunk {
    mcap_entry entries[MCAP_CAMERA_CHANNELS];
    unsigned count;
    mcap_span times;
    uint64_t size, compressed_size; /* of the records */
    uint32_t checksum;
    uint8_t bytes[]; /* the records, and then the same compressed */
} mcap_chunk;

/* The memory for a chunk whose messages have this many bytes of pixels in all. */
size_t mcap_chunk_room(size_t pixels_size);
void mcap_chunk_add(mcap_chunk *chunk, unsigned channel, uint32_t sequence, uint64_t time_ns,
                    const ros_message *message);
/* Due after the last message, and before mcap_file_add. */
dw_status mcap_chunk_compress(mcap_chunk *chunk, dw_error *error);

void mcap_file_start(mcap_file *file);
/* Adds a channel, unless the file has it. */
void mcap_file_add_channel(mcap_file *file, unsigned number, const mcap_channel *channel);
void mcap_file_add(mcap_file *file, const mcap_chunk *chunk);
/* A record named MCAP_OUR_NAME, with one pair. */
void mcap_file_add_metadata(mcap_file *file, const char *key, const char *value);
void mcap_file_finish(mcap_file *file);
