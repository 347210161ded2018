#include "proto/fields.h"

#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"

void dw_field_bytes(dw_fields *fields, void *value, size_t size) {
    fields->failed |= size > fields->size - fields->position;
    if (fields->failed) {
        if (fields->input)
            memset(value, 0, size);
        return;
    }
    if (fields->input)
        memcpy(value, fields->input + fields->position, size);
    else
        memcpy(fields->output + fields->position, value, size);
    fields->position += size;
}

unsigned dw_field_small(dw_fields *fields, unsigned value, unsigned last) {
    uint8_t byte = value;
    DW_FIELD(fields, byte);
    fields->failed |= byte > last;
    return fields->failed ? 0 : byte;
}

void dw_field_bool(dw_fields *fields, bool *value) {
    bool set = dw_field_small(fields, !fields->input && *value, 1);
    if (fields->input)
        *value = set;
}

void dw_field_text(dw_fields *fields, char *text, size_t capacity) {
    uint16_t length = fields->input ? 0 : strnlen(text, capacity - 1);
    DW_FIELD(fields, length);
    fields->failed |= length >= capacity;
    if (fields->failed)
        length = 0;
    dw_field_bytes(fields, text, length);
    if (fields->input) {
        dw_text_make_printable(text, length);
        memset(text + length, 0, capacity - length);
    }
}

static void write_entry(dw_fields *fields, dw_stream stream, dw_stream_layout *entry,
                        void *record) {
    uint16_t size = 0;
    dw_field_small(fields, stream, DW_MAX_STREAMS - 1);
    DW_FIELD(fields, size);
    size_t start = fields->position;
    entry(fields, record, stream);
    if (!fields->failed)
        dw_store16(fields->output + start - sizeof size, fields->position - start);
}

/* Returns the first kind that may follow, since the list is in rising order. */
static unsigned read_entry(dw_fields *fields, unsigned first, dw_stream_layout *entry,
                           void *record) {
    uint16_t size = 0;
    unsigned stream = dw_field_small(fields, 0, DW_MAX_STREAMS - 1);
    DW_FIELD(fields, size);
    fields->failed |= stream < first || size > fields->size - fields->position;
    if (fields->failed)
        return first;
    dw_fields inner = {.input = fields->input + fields->position, .size = size};
    if (stream < DW_STREAM_COUNT)
        entry(&inner, record, stream);
    fields->failed = inner.failed;
    fields->position += size;
    return stream + 1;
}

void dw_field_streams(dw_fields *fields, unsigned streams, dw_stream_layout *entry, void *record) {
    unsigned count = dw_field_small(fields, __builtin_popcount(streams), DW_MAX_STREAMS);
    if (fields->input) {
        for (unsigned i = 0, first = 0; i < count; i++)
            first = read_entry(fields, first, entry, record);
        return;
    }
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (streams & DW_STREAM_BIT(stream))
            write_entry(fields, stream, entry, record);
}

void dw_message_write(uint8_t type, dw_layout *layout, const void *record,
                      dw_small_message *message) {
    dw_fields fields = {.output = message->bytes + DW_HEADER_SIZE, .size = DW_MAX_CONTROL_PAYLOAD};
    if (layout)
        layout(&fields, (void *)record);
    dw_header header = {type, fields.position, dw_crc32(0, fields.output, fields.position)};
    dw_header_write(&header, message->bytes);
    message->size = DW_HEADER_SIZE + fields.position;
}

dw_status dw_message_read(const dw_message *message, dw_layout *layout, void *record,
                          dw_error *error) {
    dw_fields fields = {
        .input = message->payload, .size = message->size, .version1 = message->version1};
    layout(&fields, record);
    if (fields.failed)
        return dw_fail(error, DW_ERROR_DATA,
                       "a message of type %d is cut short or holds an impossible value",
                       message->type);
    return DW_OK;
}
