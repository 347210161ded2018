#include "io/image_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/error.h"
#include "io/image_file/formats.h"
#include "io/whole_file.h"

dw_status dw_image_file_take(dw_image *image, dw_pool *pool, dw_pixel pixel, uint32_t width,
                             uint32_t height, dw_error *error) {
    dw_format format = {pixel, width, height, pixel == DW_PIXEL_METRIC ? 1000 : 0};
    DW_TRY(dw_format_check(&format, error));
    if (!pool) {
        image->format = format;
        return DW_END;
    }
    return dw_image_take(image, pool, &format) ? DW_OK : dw_fail_memory(error);
}

static bool starts_with(const uint8_t *bytes, size_t size, const char *signature) {
    return size >= strlen(signature) && memcmp(bytes, signature, strlen(signature)) == 0;
}

static dw_status decode_any(const uint8_t *bytes, size_t size, dw_pool *pool,
                            dw_float_depth *floats, dw_image *image, dw_error *error) {
    if (size == 0)
        return dw_fail(error, DW_ERROR_DATA, "the file is empty; copy it again");
    if (starts_with(bytes, size, "\x89P"))
        return dw_png_decode(bytes, size, pool, image, error);
    if (starts_with(bytes, size, "P5") || starts_with(bytes, size, "P6"))
        return dw_pnm_decode(bytes, size, pool, image, error);
    if (starts_with(bytes, size, "\xff\xd8"))
        return dw_jpeg_file_decode(bytes, size, pool, image, error);
    if (starts_with(bytes, size, DW_NPY_SIGNATURE))
        return dw_npy_decode(bytes, size, pool, floats, image, error);
    if (starts_with(bytes, size, "PK"))
        return dw_npz_decode(bytes, size, pool, floats, image, error);
    if (starts_with(bytes, size, "v/1\1"))
        return dw_exr_decode(bytes, size, pool, floats, image, error);
    if (starts_with(bytes, size, "II") || starts_with(bytes, size, "MM"))
        return dw_tiff_decode(bytes, size, pool, floats, image, error);
    return dw_fail(error, DW_ERROR_DATA,
                   "not a PNG, JPEG, TIFF, EXR, NumPy or binary PGM/PPM image; convert it to PNG");
}

static dw_status decode(const uint8_t *bytes, size_t size, dw_pool *pool, dw_float_depth *floats,
                        dw_image *image, dw_error *error) {
    *image = (dw_image){0};
    dw_status status = decode_any(bytes, size, pool, floats, image, error);
    if (status != DW_OK && status != DW_END)
        dw_image_release(image);
    return status;
}

dw_status dw_image_file_decode(const uint8_t *bytes, size_t size, dw_pool *pool, dw_image *image,
                               dw_error *error) {
    return decode(bytes, size, pool, &DW_FLOAT_METRES, image, error);
}

dw_status dw_image_file_read_with(const char *path, dw_pool *pool, dw_float_depth *floats,
                                  dw_image *image, dw_error *error) {
    char *bytes;
    size_t size;
    *image = (dw_image){0};
    DW_TRY(dw_whole_file_read(path, DW_MAX_IMAGE_FILE_SIZE, &bytes, &size, error));
    dw_status status = decode((const uint8_t *)bytes, size, pool, floats, image, error);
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

dw_status dw_image_file_read(const char *path, dw_pool *pool, dw_image *image, dw_error *error) {
    return dw_image_file_read_with(path, pool, &DW_FLOAT_METRES, image, error);
}

dw_format dw_image_file_format(const char *path) {
    dw_image image;
    return dw_image_file_read(path, NULL, &image, NULL) == DW_END ? image.format : (dw_format){0};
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
