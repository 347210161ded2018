/* Reads and writes payloads. One function lists a payload's fields, and serves both directions. */
#pragma once

#include "proto/message.h"

typedef struct dw_fields {
    const uint8_t *input; /* set when reading */
    uint8_t *output;      /* set when writing */
    size_t size, position;
    bool failed;   /* out of room or of bytes, or a value out of range; later reads give zero */
    bool version1; /* reading a file of that version */
} dw_fields;

/* Lists the fields of `record`, which it changes only when reading. */
typedef void dw_layout(dw_fields *fields, void *record);

/* Bytes as they are in memory: a fixed-width integer, an IEEE float, or an array of them. */
void dw_field_bytes(dw_fields *fields, void *value, size_t size);
#define DW_FIELD(fields, value) dw_field_bytes(fields, &(value), sizeof(value))

void dw_field_bool(dw_fields *fields, bool *value);

/* One byte, at most `last`. */
unsigned dw_field_small(dw_fields *fields, unsigned value, unsigned last);
#define DW_FIELD_ENUM(fields, value, last)                                                         \
    do {                                                                                           \
        unsigned number_ = dw_field_small(fields, value, last);                                    \
        if ((fields)->input)                                                                       \
            (value) = number_;                                                                     \
    } while (0)

/* A 16-bit length, then that many bytes. When read, control characters become '?'. */
void dw_field_text(dw_fields *fields, char *text, size_t capacity);
#define DW_FIELD_TEXT(fields, array) dw_field_text(fields, array, sizeof(array))

/* A counted list with an entry for each of `streams` (DW_STREAM_BIT of each), whose fields `entry`
 * lists. A reader ignores `streams`, and passes over kinds and fields that it does not know. */
typedef void dw_stream_layout(dw_fields *fields, void *record, dw_stream stream);
void dw_field_streams(dw_fields *fields, unsigned streams, dw_stream_layout *entry, void *record);

/* Makes a whole message of `record`, whose fields must fit. A NULL layout is an empty payload. */
void dw_message_write(uint8_t type, dw_layout *layout, const void *record,
                      dw_small_message *message);

/* DW_ERROR_DATA if the payload is short or out of range. Bytes past the last field are ignored. */
dw_status dw_message_read(const dw_message *message, dw_layout *layout, void *record,
                          dw_error *error);
