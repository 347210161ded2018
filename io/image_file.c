#include "io/image_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/error.h"
#include "io/image_file/formats.h"
#include "io/whole_file.h"

/* Above the largest frame as uncompressed 16-bit RGBA. */
#define MAX_FILE_SIZE ((size_t)160 << 20)

dw_status dw_image_file_take(dw_image *image, dw_pool *pool, dw_pixel pixel, uint32_t width,
                             uint32_t height, dw_error *error) {
    dw_format format = {pixel, width, height, pixel == DW_PIXEL_METRIC ? 1000 : 0};
    DW_TRY(dw_format_check(&format, error));
    return dw_image_take(image, pool, &format) ? DW_OK : dw_fail_memory(error);
}

static dw_image_decoder *decoder_for(const uint8_t *bytes, size_t size) {
    if (size < 2)
        return NULL;
    if (bytes[0] == 0x89 && bytes[1] == 'P')
        return dw_png_decode;
    if (bytes[0] == 'P' && (bytes[1] == '5' || bytes[1] == '6'))
        return dw_pnm_decode;
    if (bytes[0] == 0xff && bytes[1] == 0xd8)
        return dw_jpeg_file_decode;
    return NULL;
}

dw_status dw_image_file_decode(const uint8_t *bytes, size_t size, dw_pool *pool, dw_image *image,
                               dw_error *error) {
    *image = (dw_image){0};
    if (size == 0)
        return dw_fail(error, DW_ERROR_DATA, "the file is empty; copy it again");
    dw_image_decoder *decode = decoder_for(bytes, size);
    if (!decode)
        return dw_fail(error, DW_ERROR_DATA,
                       "not a PNG, JPEG or binary PGM/PPM image; convert it to PNG");
    dw_status status = decode(bytes, size, pool, image, error);
    if (status != DW_OK)
        dw_image_release(image);
    return status;
}

dw_status dw_image_file_read(const char *path, dw_pool *pool, dw_image *image, dw_error *error) {
    char *bytes;
    size_t size;
    *image = (dw_image){0};
    DW_TRY(dw_whole_file_read(path, MAX_FILE_SIZE, &bytes, &size, error));
    dw_status status = dw_image_file_decode((const uint8_t *)bytes, size, pool, image, error);
    free(bytes);
    if (status != DW_OK)
        dw_error_prefix(error, "%s", path);
    return status;
}

bool dw_image_file_put(FILE *stream, dw_image_file_type type, const dw_format *format,
                       const void *pixels) {
    return type == DW_IMAGE_FILE_PNG
               ? dw_png_put(stream, format, pixels)
               : dw_pnm_put(stream, format, pixels, type == DW_IMAGE_FILE_FAKENECT);
}

/* Returns 0, or the errno of the first failure. */
static int put_and_close(FILE *stream, dw_image_file_type type, const dw_format *format,
                         const void *pixels) {
    errno = EIO;
    bool written = dw_image_file_put(stream, type, format, pixels);
    int code = written ? 0 : errno;
    return fclose(stream) != 0 && written ? errno : code;
}

dw_status dw_image_file_write(const char *path, dw_image_file_type type, const dw_format *format,
                              const void *pixels, dw_error *error) {
    FILE *stream = fopen(path, "wbe");
    if (!stream)
        return dw_fail_errno(error, errno, "write", path);
    int code = put_and_close(stream, type, format, pixels);
    if (code == 0)
        return DW_OK;
    struct stat facts;
    if (lstat(path, &facts) == 0 && S_ISREG(facts.st_mode))
        remove(path);
    return dw_fail_errno(error, code, "write", path);
}

dw_status dw_image_file_encode(dw_image_file_type type, const dw_format *format, const void *pixels,
                               uint8_t **bytes, size_t *size, dw_error *error) {
    char *memory = NULL;
    FILE *stream = open_memstream(&memory, size);
    if (!stream || put_and_close(stream, type, format, pixels) != 0) {
        free(memory);
        return dw_fail_memory(error);
    }
    *bytes = (uint8_t *)memory;
    return DW_OK;
}
