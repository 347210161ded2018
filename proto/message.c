#include "proto/message.h"

#include "common/base/error.h"
#include "common/base/util.h"

enum { VERSION_AT = 2, TYPE_AT = 3, SIZE_AT = 4, CHECKSUM_AT = 8, HEADER_CHECKSUM_AT = 12 };

void dw_header_write(const dw_header *header, uint8_t bytes[DW_HEADER_SIZE]) {
    bytes[0] = 'D';
    bytes[1] = 'W';
    bytes[VERSION_AT] = DW_PROTOCOL_VERSION;
    bytes[TYPE_AT] = header->type;
    dw_store32(bytes + SIZE_AT, header->size);
    dw_store32(bytes + CHECKSUM_AT, header->checksum);
    dw_store32(bytes + HEADER_CHECKSUM_AT, dw_crc32(0, bytes, HEADER_CHECKSUM_AT));
}

static dw_status read_header(const uint8_t bytes[DW_HEADER_SIZE], unsigned oldest_version,
                             dw_header *header, dw_error *error) {
    if (bytes[0] != 'D' || bytes[1] != 'W')
        return dw_fail(error, DW_ERROR_DATA, "the bytes are not depthwire's");
    if (dw_load32(bytes + HEADER_CHECKSUM_AT) != dw_crc32(0, bytes, HEADER_CHECKSUM_AT))
        return dw_fail(error, DW_ERROR_DATA, "a message's header is damaged");
    unsigned version = bytes[VERSION_AT];
    if (version < oldest_version || version > DW_PROTOCOL_VERSION)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "the messages are of version %u, and this build reads version %d; upgrade "
                       "the older depthwire",
                       version, DW_PROTOCOL_VERSION);
    *header = (dw_header){bytes[TYPE_AT], dw_load32(bytes + SIZE_AT),
                          dw_load32(bytes + CHECKSUM_AT), version == 1};
    return DW_OK;
}

dw_status dw_header_read(const uint8_t bytes[DW_HEADER_SIZE], dw_header *header, dw_error *error) {
    return read_header(bytes, DW_PROTOCOL_VERSION, header, error);
}

dw_status dw_header_read_stored(const uint8_t bytes[DW_HEADER_SIZE], dw_header *header,
                                dw_error *error) {
    return read_header(bytes, 1, header, error);
}

dw_status dw_header_verify(const dw_header *header, const void *payload, dw_error *error) {
    if (dw_crc32(0, payload, header->size) != header->checksum)
        return dw_fail(error, DW_ERROR_DATA, "a message is damaged: its checksum is wrong");
    return DW_OK;
}
