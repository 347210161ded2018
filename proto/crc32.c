#include <libdeflate.h>

#include "proto/message.h"

uint32_t dw_crc32(uint32_t crc, const void *data, size_t size) {
    /* Given NULL, the library would start afresh. */
    return size ? libdeflate_crc32(crc, data, size) : crc;
}
