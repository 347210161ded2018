/* Cuts a stream of untrusted bytes into messages. */
#pragma once

#include "proto/message.h"

typedef struct dw_parser {
    /* A longer payload is refused before memory is taken. May be changed between messages. */
    size_t limit;

    dw_pool *pool;
    uint8_t header_bytes[DW_HEADER_SIZE];
    dw_header header;
    dw_buffer *payload; /* NULL while the header is coming */
    size_t filled;
} dw_parser;

/* Payloads come from `pool`, which must outlive the parser and may be shared. */
void dw_parser_init(dw_parser *parser, dw_pool *pool, size_t limit);
/* Drops any half-read message. After an error, this is the only call allowed. */
void dw_parser_reset(dw_parser *parser);

/* Where the next bytes go, and how many are wanted: read straight into it, then advance. When a
 * message is complete, `message->buffer` is set and the caller releases it; else it is NULL. */
uint8_t *dw_parser_space(dw_parser *parser, size_t *wanted);
dw_status dw_parser_advance(dw_parser *parser, size_t count, dw_message *message, dw_error *error);

/* The same for bytes that lie elsewhere: uses them up to the end of one message, and moves `*data`
 * and `*size` past what it used. */
dw_status dw_parser_feed(dw_parser *parser, const uint8_t **data, size_t *size, dw_message *message,
                         dw_error *error);
