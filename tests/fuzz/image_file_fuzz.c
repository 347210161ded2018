/* Damaged PGM, PPM, PNG, NumPy and TIFF files. The first byte chooses a good file, whose bytes from
 * the second byte's place on are then overwritten by the rest. */
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "io/image_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char NPY[] =
    "\x93NUMPY\1\0\x39\0{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2)}"
    "\0\0\x80\x3f\0\0\0\x40";

/* The width, height, bits a sample, strip offset, strip size and sample format of 2x1 floats. */
static const char TIFF[] = "II*\0\x10\0\0\0\0\0\x80\x3f\0\0\0\x40\6\0"
                           "\x00\1\3\0\1\0\0\0\2\0\0\0\x01\1\3\0\1\0\0\0\1\0\0\0"
                           "\x02\1\3\0\1\0\0\0\x20\0\0\0\x11\1\3\0\1\0\0\0\x08\0\0\0"
                           "\x17\1\3\0\1\0\0\0\x08\0\0\0\x53\1\3\0\1\0\0\0\3\0\0\0\0\0\0\0";

static bool make_good(unsigned kind, uint8_t **good, size_t *size) {
    static const dw_pixel PIXELS[] = {DW_PIXEL_DISPARITY, DW_PIXEL_RGB, DW_PIXEL_GRAY};
    static const uint16_t pixels[16] = {1, 2047, 3000, 65535};
    if (kind < 128)
        return dw_image_file_encode(kind % 3, &(dw_format){PIXELS[kind / 3 % 3], 3, 2}, pixels,
                                    good, size, NULL) == DW_OK;
    *size = (kind % 2 ? sizeof NPY : sizeof TIFF) - 1;
    *good = memcpy(malloc(*size), kind % 2 ? NPY : TIFF, *size);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *good;
    size_t good_size;
    if (size < 2 || !make_good(data[0], &good, &good_size))
        return 0;
    size_t at = data[1] % good_size, total = DW_MAX(good_size, at + size - 2);
    uint8_t *file = malloc(total);
    memcpy(file, good, good_size);
    memcpy(file + at, data + 2, size - 2);

    dw_pool *pool = dw_pool_create();
    dw_image image;
    dw_status status = dw_image_file_decode(file, total, pool, &image, NULL);
    if (status == DW_OK ? dw_format_check(&image.format, NULL) != DW_OK : image.pixels != NULL)
        abort();
    dw_image_release(&image);
    dw_pool_destroy(pool);
    free(file);
    free(good);
    return 0;
}
