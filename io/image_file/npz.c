/* NumPy's .npz: a ZIP archive of .npy files, which are stored or deflated. */
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "io/image_file/formats.h"

/* The sizes of ZIP's records, without the names and extra fields that follow them. */
enum { LOCAL_HEADER_SIZE = 30, DIRECTORY_ENTRY_SIZE = 46, END_RECORD_SIZE = 22 };
enum { STORED = 0, DEFLATED = 8 };

typedef struct member {
    uint16_t method;
    uint32_t crc, packed_size, size, header_offset;
} member;

/* The only array, or the one that is called depth. NumPy writes no comment after the end record. */
static dw_status find_member(const uint8_t *bytes, size_t size, member *found, dw_error *error) {
    if (size < END_RECORD_SIZE || memcmp(bytes + size - END_RECORD_SIZE, "PK\5\6", 4) != 0)
        return dw_fail_image(error, "NumPy", "it ends early");
    size_t end = size - END_RECORD_SIZE;
    unsigned count = dw_load16(bytes + end + 10);
    uint64_t at = dw_load32(bytes + end + 16);
    for (unsigned i = 0; i < count; i++) {
        if (at + DIRECTORY_ENTRY_SIZE > end)
            return dw_fail_image(error, "NumPy", "its directory is wrong");
        const uint8_t *entry = bytes + at;
        size_t name_length = dw_load16(entry + 28);
        at += DIRECTORY_ENTRY_SIZE + name_length + dw_load16(entry + 30) + dw_load16(entry + 32);
        const char *name = (const char *)entry + DIRECTORY_ENTRY_SIZE;
        if (at <= end && (count == 1 || dw_text_is_word(name, name_length, "depth.npy"))) {
            *found = (member){dw_load16(entry + 10), dw_load32(entry + 16), dw_load32(entry + 20),
                              dw_load32(entry + 24), dw_load32(entry + 42)};
            return DW_OK;
        }
    }
    return dw_fail(error, DW_ERROR_DATA, "none of its %u arrays is called depth; rename that one",
                   count);
}

static dw_status unpack(const uint8_t *bytes, size_t size, const member *array, uint8_t *content,
                        dw_error *error) {
    uint64_t start = (uint64_t)array->header_offset + LOCAL_HEADER_SIZE;
    if (start <= size)
        start += dw_load16(bytes + start - 4) + dw_load16(bytes + start - 2);
    if (start + array->packed_size > size)
        return dw_fail_image(error, "NumPy", "it ends early");
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return dw_fail_memory(error);
    bool whole = array->method == STORED && array->packed_size == array->size;
    if (whole)
        memcpy(content, bytes + start, array->size);
    else if (array->method == DEFLATED)
        whole = libdeflate_deflate_decompress(inflater, bytes + start, array->packed_size, content,
                                              array->size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return whole && libdeflate_crc32(0, content, array->size) == array->crc
               ? DW_OK
               : dw_fail_image(error, "NumPy", "its array cannot be unpacked");
}

dw_status dw_npz_decode(const uint8_t *bytes, size_t size, dw_pool *pool, dw_float_depth *floats,
                        dw_image *image, dw_error *error) {
    member array;
    DW_TRY(find_member(bytes, size, &array, error));
    if (array.size > DW_MAX_IMAGE_FILE_SIZE)
        return dw_fail(error, DW_ERROR_LIMIT, "its array is past the limit of %zu MB",
                       DW_MAX_IMAGE_FILE_SIZE >> 20);
    uint8_t *content = malloc((size_t)array.size + 1);
    dw_status status =
        content ? unpack(bytes, size, &array, content, error) : dw_fail_memory(error);
    if (status == DW_OK)
        status = dw_npy_decode(content, array.size, pool, floats, image, error);
    free(content);
    return status;
}
