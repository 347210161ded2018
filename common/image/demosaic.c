#include "common/image/demosaic.h"

#include "common/image/yuyv.h"

void dw_demosaic_rows(const uint8_t *bayer, uint32_t width, uint32_t height, uint32_t first,
                      uint32_t count, uint8_t *rgb) {
    const dw_demosaic_kernels *kernels = DW_KERNELS(dw_demosaic);
    size_t stride = width;
    for (uint32_t y = first; y < first + count; y++, rgb += 3 * stride)
        kernels->expand_row(bayer + dw_mirrored_before(y, height) * stride, bayer + y * stride,
                            bayer + dw_mirrored_after(y, height) * stride, width, y & 1, rgb);
}

void dw_mosaic_rows(const uint8_t *rgb, uint32_t width, uint32_t first, uint32_t count,
                    uint8_t *bayer) {
    const dw_demosaic_kernels *kernels = DW_KERNELS(dw_demosaic);
    size_t stride = width;
    for (uint32_t y = first; y < first + count; y++, bayer += stride)
        kernels->sample_row(rgb + 3 * stride * y, width, y & 1, bayer);
}

void dw_image_to_rgb(const dw_image *image, uint8_t *rgb) {
    uint32_t width = image->format.width, height = image->format.height;
    size_t count = (size_t)width * height;
    if (image->format.pixel == DW_PIXEL_BAYER)
        dw_demosaic_rows(image->pixels, width, height, 0, height, rgb);
    else if (image->format.pixel == DW_PIXEL_GRAY)
        DW_KERNELS(dw_demosaic)->triple(image->pixels, count, rgb);
    else if (image->format.pixel == DW_PIXEL_YUYV)
        DW_KERNELS(dw_yuyv)->to_rgb((dw_yuv_conversion){DW_YUV_REALSENSE}, image->pixels, count,
                                    rgb);
    else if (image->format.pixel == DW_PIXEL_RGB)
        __builtin_memcpy(rgb, image->pixels, 3 * count);
}
