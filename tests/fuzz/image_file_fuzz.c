/* PGM and PPM headers, and damaged PNG. The first byte chooses a good file, whose bytes from the
 * second byte's place on are then overwritten by the rest. */
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "io/image_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const dw_pixel PIXELS[] = {DW_PIXEL_DISPARITY, DW_PIXEL_RGB, DW_PIXEL_GRAY};
    static const uint16_t pixels[16] = {1, 2047, 3000, 65535};
    uint8_t *good;
    size_t good_size;
    if (size < 2 || dw_image_file_encode(data[0] % 3, &(dw_format){PIXELS[data[0] / 3 % 3], 3, 2},
                                         pixels, &good, &good_size, NULL) != DW_OK)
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
