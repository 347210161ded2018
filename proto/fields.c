#include "proto/fields.h"

#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"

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
    dw_fields fields = {.input = message->payload, .size = message->size};
    layout(&fields, record);
    if (fields.failed)
        return dw_fail(error, DW_ERROR_DATA,
                       "a message of type %d is cut short or holds an impossible value",
                       message->type);
    return DW_OK;
}
