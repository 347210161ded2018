/* The envelope of everything on the wire and in a recording. proto/protocol.md is the spec. */
#pragma once

#include "common/base/buffer.h"
#include "depthwire.h"

#define DW_PROTOCOL_VERSION 2

/* "DW", version, type, payload size, payload CRC-32, and the CRC-32 of those twelve bytes. */
#define DW_HEADER_SIZE 16

/* The largest payload of an image message, and of any other. */
#define DW_MAX_IMAGE_PAYLOAD ((size_t)160 << 20)
#define DW_MAX_CONTROL_PAYLOAD ((size_t)8192)

/* Types from 16 belong to the conversation (control.h), and from 64 to recordings. */
enum { DW_MESSAGE_DESCRIPTION = 1, DW_MESSAGE_IMAGE = 2 };

typedef struct dw_header {
    uint8_t type;
    uint32_t size;
    uint32_t checksum;
    bool version1; /* only from a file */
} dw_header;

/* A received message, with both checksums verified. */
typedef struct dw_message {
    uint8_t type;
    bool version1; /* only from a file */
    const uint8_t *payload;
    size_t size;
    dw_buffer *buffer; /* holds the payload; retain it to keep that */
} dw_message;

/* A message to send that is not an image: header and payload. */
typedef struct dw_small_message {
    size_t size;
    uint8_t bytes[DW_HEADER_SIZE + DW_MAX_CONTROL_PAYLOAD];
} dw_small_message;

/* Continues the CRC-32 of zlib and PNG; start from 0. */
uint32_t dw_crc32(uint32_t crc, const void *data, size_t size);

void dw_header_write(const dw_header *header, uint8_t bytes[DW_HEADER_SIZE]);

/* DW_ERROR_DATA for foreign or damaged bytes, DW_ERROR_UNSUPPORTED for another version. */
dw_status dw_header_read(const uint8_t bytes[DW_HEADER_SIZE], dw_header *header, dw_error *error);

/* The same for a file, which may also be of version 1. */
dw_status dw_header_read_stored(const uint8_t bytes[DW_HEADER_SIZE], dw_header *header,
                                dw_error *error);

/* DW_ERROR_DATA unless the payload has the header's checksum. */
dw_status dw_header_verify(const dw_header *header, const void *payload, dw_error *error);
