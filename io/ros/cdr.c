#include "io/ros/cdr.h"

#include <string.h>

#include "common/base/util.h"

#define PREAMBLE_SIZE 4
enum { BIG_ENDIAN_CDR = 0, LITTLE_ENDIAN_CDR = 1 };

ros_cdr ros_cdr_reader(ros_bytes message) {
    const uint8_t *bytes = message.data;
    if (message.size < PREAMBLE_SIZE || bytes[0] != 0 || bytes[1] > LITTLE_ENDIAN_CDR)
        return (ros_cdr){.failed = true};
    return (ros_cdr){bytes, NULL, message.size, PREAMBLE_SIZE, bytes[1] == BIG_ENDIAN_CDR};
}

ros_cdr ros_cdr_writer(uint8_t *bytes, size_t capacity) {
    memcpy(bytes, (uint8_t[PREAMBLE_SIZE]){0, LITTLE_ENDIAN_CDR}, PREAMBLE_SIZE);
    return (ros_cdr){NULL, bytes, capacity, PREAMBLE_SIZE};
}

/* Returns where the field starts. Alignment counts from the end of the preamble. */
static size_t advance(ros_cdr *cdr, size_t alignment, size_t size) {
    if (cdr->failed)
        return 0;
    size_t start = PREAMBLE_SIZE + DW_ROUND_UP(cdr->position - PREAMBLE_SIZE, alignment);
    cdr->failed = start > cdr->size || size > cdr->size - start;
    if (cdr->failed)
        return 0;
    if (cdr->output)
        memset(cdr->output + cdr->position, 0, start - cdr->position);
    cdr->position = start + size;
    return start;
}

void ros_cdr_numbers(ros_cdr *cdr, void *numbers, size_t size, size_t count) {
    size_t start = advance(cdr, count ? size : 1, size * count);
    if (cdr->failed)
        return;
    if (cdr->output) {
        memcpy(cdr->output + start, numbers, size * count);
        return;
    }
    size_t reversal = cdr->big_endian ? size - 1 : 0;
    for (size_t i = 0; i < size * count; i++)
        ((uint8_t *)numbers)[i] = cdr->input[start + (i ^ reversal)];
}

void ros_cdr_bulk(ros_cdr *cdr, ros_bytes *bytes) {
    uint32_t size = cdr->output ? bytes->size : 0;
    ROS_CDR_NUMBER(cdr, size);
    if (cdr->output)
        return;
    size_t start = advance(cdr, 1, size);
    *bytes = cdr->failed ? (ros_bytes){0} : (ros_bytes){cdr->input + start, size};
}

void ros_cdr_string(ros_cdr *cdr, const char **text) {
    ros_bytes bytes = {.size = cdr->output ? strlen(*text) + 1 : 0};
    ros_cdr_bulk(cdr, &bytes);
    if (cdr->output) {
        ros_cdr_numbers(cdr, (char *)*text, 1, bytes.size);
        return;
    }
    bool ends = bytes.data && bytes.size > 0 && bytes.data[bytes.size - 1] == '\0';
    cdr->failed |= bytes.size > 0 && !ends;
    *text = ends ? (const char *)bytes.data : "";
}
