/* What the writer and the reader of MCAP files (mcap.dev/spec) share. */
#pragma once

#define MCAP_MAGIC "\x89MCAP0\r\n"
#define MCAP_MAGIC_SIZE (sizeof MCAP_MAGIC - 1)

/* A record is an opcode, a length of 8 bytes, and that much content. */
#define MCAP_RECORD_HEAD_SIZE 9
/* With a message's channel, sequence number and two times. */
#define MCAP_MESSAGE_HEAD_SIZE (MCAP_RECORD_HEAD_SIZE + 22)

typedef enum mcap_opcode {
    MCAP_HEADER = 0x01,
    MCAP_FOOTER = 0x02,
    MCAP_SCHEMA = 0x03,
    MCAP_CHANNEL = 0x04,
    MCAP_MESSAGE = 0x05,
    MCAP_CHUNK = 0x06,
    MCAP_MESSAGE_INDEX = 0x07,
    MCAP_CHUNK_INDEX = 0x08,
    MCAP_STATISTICS = 0x0b,
    MCAP_METADATA = 0x0c,
    MCAP_METADATA_INDEX = 0x0d,
    MCAP_SUMMARY_OFFSET = 0x0e,
    MCAP_DATA_END = 0x0f
} mcap_opcode;

/* The library that our exports name in their header, and the name of their metadata records. Such
 * a record maps the start of a camera's topics, as in "/camera", to its camera.json, and replaces
 * any earlier one. A chunk holds one frame of one camera, and a gap in the messages' sequence
 * numbers, which count from 0, is loss. */
#define MCAP_OUR_NAME "depthwire"
