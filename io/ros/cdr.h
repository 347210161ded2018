/* CDR, as ROS 2 uses it. One function lists a message's fields, and serves both directions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ros_bytes {
    const uint8_t *data;
    size_t size;
} ros_bytes;

typedef struct ros_cdr {
    const uint8_t *input; /* set when reading */
    uint8_t *output;      /* set when writing */
    size_t size, position;
    bool big_endian;
    bool failed; /* out of room or of bytes; from then on nothing is read or written */
} ros_cdr;

/* Both pass the four bytes that name the encoding. */
ros_cdr ros_cdr_reader(ros_bytes message);
ros_cdr ros_cdr_writer(uint8_t *bytes, size_t capacity);

/* `count` numbers of `size` bytes each. */
void ros_cdr_numbers(ros_cdr *cdr, void *numbers, size_t size, size_t count);
#define ROS_CDR_NUMBER(cdr, number) ros_cdr_numbers(cdr, &(number), sizeof(number), 1)
#define ROS_CDR_ARRAY(cdr, array)                                                                  \
    ros_cdr_numbers(cdr, array, sizeof *(array), sizeof(array) / sizeof *(array))

/* When read, the text lies in the message, and is "" after a failure. */
void ros_cdr_string(ros_cdr *cdr, const char **text);

/* When read, the bytes lie in the message. Only their number is written: they follow uncopied. */
void ros_cdr_bulk(ros_cdr *cdr, ros_bytes *bytes);
