#include "proto/parser.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/util.h"

void dw_parser_init(dw_parser *parser, dw_pool *pool, size_t limit) {
    *parser = (dw_parser){.limit = limit, .pool = pool};
}

void dw_parser_reset(dw_parser *parser) {
    dw_buffer_release(parser->payload);
    dw_parser_init(parser, parser->pool, parser->limit);
}

uint8_t *dw_parser_space(dw_parser *parser, size_t *wanted) {
    uint8_t *start = parser->payload ? dw_buffer_data(parser->payload) : parser->header_bytes;
    *wanted = (parser->payload ? parser->header.size : DW_HEADER_SIZE) - parser->filled;
    return start + parser->filled;
}

static dw_status begin_payload(dw_parser *parser, dw_error *error) {
    dw_header *header = &parser->header;
    DW_TRY(dw_header_read(parser->header_bytes, header, error));
    if (header->size > parser->limit)
        return dw_fail(error, DW_ERROR_LIMIT,
                       "a message of %" PRIu32 " bytes is past the limit of %zu", header->size,
                       parser->limit);
    parser->payload = dw_pool_take(parser->pool, header->size);
    parser->filled = 0;
    return parser->payload ? DW_OK : dw_fail_memory(error);
}

dw_status dw_parser_advance(dw_parser *parser, size_t count, dw_message *message, dw_error *error) {
    *message = (dw_message){0};
    parser->filled += count;
    if (!parser->payload && parser->filled == DW_HEADER_SIZE)
        DW_TRY(begin_payload(parser, error));
    if (!parser->payload || parser->filled < parser->header.size)
        return DW_OK;

    const uint8_t *payload = dw_buffer_data(parser->payload);
    DW_TRY(dw_header_verify(&parser->header, payload, error));
    *message =
        (dw_message){parser->header.type, .payload = payload, parser->header.size, parser->payload};
    parser->payload = NULL;
    parser->filled = 0;
    return DW_OK;
}

dw_status dw_parser_feed(dw_parser *parser, const uint8_t **data, size_t *size, dw_message *message,
                         dw_error *error) {
    *message = (dw_message){0};
    while (*size > 0 && !message->buffer) {
        size_t wanted;
        uint8_t *space = dw_parser_space(parser, &wanted);
        size_t count = DW_MIN(wanted, *size);
        memcpy(space, *data, count);
        *data += count;
        *size -= count;
        DW_TRY(dw_parser_advance(parser, count, message, error));
    }
    return DW_OK;
}
