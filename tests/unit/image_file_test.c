/* Image files, and a folder of them read in any order. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/util.h"
#include "io/image_file.h"

enum { WIDTH = 9, HEIGHT = 5 };

static const dw_format FORMATS[] = {{DW_PIXEL_METRIC, WIDTH, HEIGHT, 1000},
                                    {DW_PIXEL_RGB, WIDTH, HEIGHT},
                                    {DW_PIXEL_GRAY, WIDTH, HEIGHT}};

static void check_round_trip(dw_image_file_type type, const dw_format *format, dw_pool *pool) {
    uint16_t pixels[WIDTH * HEIGHT * 2];
    uint64_t random = type;
    for (size_t i = 0; i < DW_COUNT(pixels); i++)
        pixels[i] = dw_random(&random) & (type == DW_IMAGE_FILE_FAKENECT ? 2047 : 65535);
    uint8_t *bytes;
    size_t size;
    dw_image image;
    cr_assert_eq(dw_image_file_encode(type, format, pixels, &bytes, &size, NULL), DW_OK);
    cr_assert_eq(dw_image_file_decode(bytes, size, pool, &image, NULL), DW_OK);
    cr_assert(dw_format_equal(&image.format, format));
    cr_assert_eq(memcmp(image.pixels, pixels, dw_format_size(format)), 0);
    dw_image_release(&image);

    for (size_t cut = 0; cut < size; cut++) {
        cr_assert_eq(dw_image_file_decode(bytes, cut, pool, &image, NULL), DW_ERROR_DATA);
        cr_assert_null(image.pixels);
    }
    /* A newer libpng does not mind the checksum of the last chunk, which holds nothing. */
    for (size_t at = 0; type == DW_IMAGE_FILE_PNG && at < size - 4; at++) {
        bytes[at] ^= 0x10;
        cr_assert_neq(dw_image_file_decode(bytes, size, pool, &image, NULL), DW_OK, "byte %zu", at);
        bytes[at] ^= 0x10;
    }
    free(bytes);
}

Test(image_file, comes_back_exactly_and_is_refused_when_cut_or_damaged) {
    dw_pool *pool = dw_pool_create();
    for (dw_image_file_type type = 0; type <= DW_IMAGE_FILE_FAKENECT; type++)
        for (size_t i = 0; i < DW_COUNT(FORMATS); i++)
            check_round_trip(type, &FORMATS[i], pool);
    dw_pool_destroy(pool);
}

Test(image_file, a_full_disk_is_an_error) {
    uint16_t pixels[WIDTH * HEIGHT] = {0};
    dw_error error;
    for (dw_image_file_type type = 0; type <= DW_IMAGE_FILE_FAKENECT; type++) {
        cr_assert_eq(dw_image_file_write("/dev/full", type, FORMATS, pixels, &error), DW_ERROR_IO);
        cr_assert(strstr(error.message, "space"), "%s", error.message);
    }
}

static void check_random_seeks(const char *folder, unsigned threads, unsigned count) {
    dw_source *source;
    cr_assert_eq(dw_source_open(folder, &(dw_source_options){.threads = threads}, &source, NULL),
                 DW_OK);
    uint64_t random = threads, expected = 0;
    for (int i = 0; i < 300; i++) {
        dw_frame frame;
        if (dw_random(&random) % 4 == 0) {
            expected = dw_random(&random) % (count + 1);
            cr_assert_eq(dw_source_seek(source, expected, NULL), DW_OK);
        }
        cr_assert_eq(dw_source_read(source, &frame, DW_FOREVER, NULL),
                     expected < count ? DW_OK : DW_END);
        if (expected < count)
            cr_assert_eq(*(const uint16_t *)frame.images[DW_DEPTH].pixels, expected++);
        dw_frame_release(&frame);
    }
    dw_source_close(source);
}

Test(image_file, a_folder_gives_the_right_frame_after_any_seek) {
    enum { COUNT = 25 };
    char folder[] = "/tmp/depthwire-test-XXXXXX", paths[COUNT][64];
    cr_assert(mkdtemp(folder));
    for (int i = 0; i < COUNT; i++) {
        uint16_t pixels[WIDTH * HEIGHT] = {i};
        snprintf(paths[i], sizeof paths[i], "%s/%d.png", folder, i);
        cr_assert_eq(dw_image_file_write(paths[i], DW_IMAGE_FILE_PNG, FORMATS, pixels, NULL),
                     DW_OK);
    }
    for (unsigned threads = 1; threads <= 8; threads *= 2)
        check_random_seeks(folder, threads, COUNT);
    for (int i = 0; i < COUNT; i++)
        unlink(paths[i]);
    rmdir(folder);
}
