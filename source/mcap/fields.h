/* Takes the fields of an MCAP record from bytes that are not trusted. */
#pragma once

#include <string.h>

#include "common/base/util.h"
#include "io/mcap.h"
#include "io/ros/cdr.h"

/* Once the bytes run out it is `failed`, and every field is zero or empty. */
typedef struct mcap_fields {
    ros_bytes rest;
    bool failed;
} mcap_fields;

static inline ros_bytes mcap_take(mcap_fields *from, uint64_t size) {
    from->failed |= size > from->rest.size;
    ros_bytes taken = {from->rest.data, from->failed ? 0 : size};
    from->rest = (ros_bytes){taken.data + taken.size, from->rest.size - taken.size};
    return taken;
}

/* An unsigned number of up to 8 bytes. */
static inline uint64_t mcap_number(mcap_fields *from, size_t size) {
    uint64_t number = 0;
    ros_bytes bytes = mcap_take(from, size);
    memcpy(&number, bytes.data, bytes.size);
    return number;
}

/* A string, an array or a map: whatever has its length in 4 bytes before it. */
static inline ros_bytes mcap_sized(mcap_fields *from) {
    return mcap_take(from, mcap_number(from, 4));
}

static inline bool mcap_text_is(ros_bytes text, const char *word) {
    return text.size == strlen(word) && memcmp(text.data, word, text.size) == 0;
}

typedef struct mcap_record {
    unsigned opcode;
    mcap_fields content;
} mcap_record;

static inline mcap_record mcap_take_record(mcap_fields *from) {
    unsigned opcode = mcap_number(from, 1);
    ros_bytes content = mcap_take(from, mcap_number(from, 8));
    return (mcap_record){opcode, {content, from->failed}};
}

typedef struct mcap_message {
    uint16_t channel;
    uint32_t sequence;
    uint64_t log_time_ns;
    ros_bytes data;
} mcap_message;

static inline mcap_message mcap_take_message(mcap_fields *from) {
    mcap_message message;
    message.channel = mcap_number(from, 2);
    message.sequence = mcap_number(from, 4);
    message.log_time_ns = mcap_number(from, 8);
    mcap_take(from, 8); /* the time of publishing */
    message.data = from->rest;
    return message;
}
