/* The input is a PGM, PPM, PNG, JPEG, NumPy or TIFF file. */
#include <stdio.h>

#include "io/image_file.h"
#include "tests/fuzz/fuzz.h"

/* The width, height, bits a sample, strip offset, strip size and sample format of 2x1 floats. */
static const char TIFF[] = "II*\0\x10\0\0\0\0\0\x80\x3f\0\0\0\x40\6\0"
                           "\x00\1\3\0\1\0\0\0\2\0\0\0\x01\1\3\0\1\0\0\0\1\0\0\0"
                           "\x02\1\3\0\1\0\0\0\x20\0\0\0\x11\1\3\0\1\0\0\0\x08\0\0\0"
                           "\x17\1\3\0\1\0\0\0\x08\0\0\0\x53\1\3\0\1\0\0\0\3\0\0\0\0\0\0\0";

/* The same numbers as an array, stored in a ZIP archive. */
static const char NPZ[] =
    "\120\113\3\4\24\0\0\0\0\0\0\0\41\0\360\112\106\367\113\0\0\0\113\0\0\0\1\0\0\0\141"
    "\x93NUMPY\1\0\x39\0{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2)}"
    "\0\0\x80\x3f\0\0\0\x40"
    "\120\113\1\2\24\3\24\0\0\0\0\0\0\0\41\0\360\112\106\367\113\0\0\0\113\0\0\0\1\0\0\0"
    "\0\0\0\0\0\0\0\0\200\1\0\0\0\0\141\120\113\5\6\0\0\0\0\1\0\1\0\57\0\0\0\152"
    "\0\0\0\0\0";

static void seed_array(const char *type, const char *fortran_order, const char *shape) {
    char file[256] = "\x93NUMPY\1", *header = file + 10;
    int length = sprintf(header, "{'descr': '%s', 'fortran_order': %s, 'shape': (%s)}", type,
                         fortran_order, shape);
    file[8] = (char)length;
    memset(header + length, 0x40, 48);
    seed(file, 10 + length + 48);
}

static void seed_written(dw_image_file_type type, dw_pixel pixel) {
    static const uint16_t pixels[16] = {1, 2047, 3000, 65535};
    uint8_t *file;
    size_t size;
    require(dw_image_file_encode(type, &(dw_format){pixel, 3, 2}, pixels, &file, &size, NULL) ==
            DW_OK);
    seed(file, size);
    free(file);
}

void make_seeds(void) {
    static const char *const types[] = {"<f2", "<f4", ">f4", "<f8", "<u2", ">u2", "<i4", "|u1"};
    for (dw_image_file_type type = 0; type <= DW_IMAGE_FILE_FAKENECT; type++)
        for (dw_pixel pixel = DW_PIXEL_METRIC; pixel <= DW_PIXEL_BAYER; pixel++)
            seed_written(type, pixel);
    for (size_t i = 0; i < DW_COUNT(types); i++)
        seed_array(types[i], i % 2 ? "False" : "True", i % 3 ? "2, 3" : "2, 3, 1");
    seed_text("P2\n# plain\n2 1\n65535\n7 9\n");
    seed(TIFF, sizeof TIFF - 1);
    seed(NPZ, sizeof NPZ - 1);
    seed_jpeg("jpeg");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dw_pool *pool = dw_pool_create();
    dw_image image;
    dw_status status = dw_image_file_decode(data, size, pool, &image, NULL);
    require(status == DW_OK ? dw_format_check(&image.format, NULL) == DW_OK : !image.pixels);
    dw_image_release(&image);
    dw_pool_destroy(pool);
    char *text;
    if (dw_npy_to_text(data, size, &text, NULL) == DW_OK)
        free(text);
    return 0;
}
