#include "io/input_image.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/image/image.h"
#include "common/image/import_kernels.h"

typedef struct layout {
    size_t sample_size, channels;
    ptrdiff_t row_stride, pixel_stride, channel_stride;
} layout;

static dw_status find_layout(const dw_input_image *image, const dw_format *format, layout *found,
                             dw_error *error) {
    size_t channels = dw_pixel_channels(format->pixel);
    ptrdiff_t sample =
        image->float_metres ? sizeof(float) : dw_pixel_size(format->pixel) / channels;
    ptrdiff_t pixel = image->pixel_stride ? image->pixel_stride : sample * (ptrdiff_t)channels;
    const ptrdiff_t most = PTRDIFF_MAX / 4 / DW_MAX_SIDE;
    if (pixel < -most || pixel > most || labs(pixel) < sample)
        return dw_fail(error, DW_ERROR_USAGE, "its pixels cannot be %td bytes apart", pixel);
    ptrdiff_t row = image->row_stride ? image->row_stride : pixel * (ptrdiff_t)format->width;
    /* Rows lie apart, or else columns do. */
    bool fits =
        row > PTRDIFF_MIN && (format->height == 1 ||
                              labs(row) >= labs(pixel) * (ptrdiff_t)(format->width - 1) + sample ||
                              labs(pixel) >= labs(row) * (ptrdiff_t)(format->height - 1) + sample);
    if (!fits)
        return dw_fail(error, DW_ERROR_USAGE,
                       "rows that are %td bytes apart overlap; give the stride in bytes", row);
    *found = (layout){sample, channels, row, pixel,
                      image->channel_stride ? image->channel_stride : sample};
    return DW_OK;
}

static bool is_packed(const layout *from) {
    return from->pixel_stride == (ptrdiff_t)(from->sample_size * from->channels) &&
           (from->channels == 1 || from->channel_stride == (ptrdiff_t)from->sample_size);
}

/* BGR, RGBA and BGRA. */
static bool is_interleaved(const layout *from) {
    return from->channels == 3 && labs(from->channel_stride) == 1 &&
           (from->pixel_stride == 3 || from->pixel_stride == 4);
}

/* Inlined for each constant size, so that every copy is one move. */
static inline void gather(const uint8_t *restrict row, layout from, size_t width,
                          size_t sample_size, size_t channels, uint8_t *restrict out) {
    for (size_t x = 0; x < width; x++, row += from.pixel_stride)
        for (size_t channel = 0; channel < channels; channel++, out += sample_size)
            memcpy(out, row + (ptrdiff_t)channel * from.channel_stride, sample_size);
}

static void copy_row(const uint8_t *row, layout from, size_t width, uint8_t *out) {
    if (is_packed(&from))
        memcpy(out, row, width * from.pixel_stride);
    else if (is_interleaved(&from))
        DW_KERNELS(dw_import)->pack_rgb(from.channel_stride < 0 ? row - 2 : row, width,
                                        from.pixel_stride, from.channel_stride < 0, out);
    else if (from.channels == 3 && from.pixel_stride == 1)
        DW_KERNELS(dw_import)->merge_rgb(row, from.channel_stride, width, out);
    else if (from.channels == 3)
        gather(row, from, width, 1, 3, out);
    else if (from.sample_size == 1)
        gather(row, from, width, 1, from.channels, out);
    else if (from.sample_size == 2)
        gather(row, from, width, 2, 1, out);
    else
        gather(row, from, width, sizeof(float), 1, out);
}

static dw_status copy_floats(const uint8_t *row, layout from, size_t width, const dw_format *format,
                             uint16_t *out, dw_error *error) {
    uint8_t gathered[DW_MAX_SIDE * sizeof(float)];
    double unit = dw_format_unit(format);
    bool packed = is_packed(&from);
    if (!packed)
        copy_row(row, from, width, gathered);
    if (DW_KERNELS(dw_import)->round_metres(packed ? row : gathered, width, (float)(1 / unit),
                                            format->hole, out))
        return DW_OK;
    return dw_fail(error, DW_ERROR_USAGE,
                   "a distance is past %.4g m, the most at %.6g units a metre; give metres, and "
                   "fewer units or NaN for what is further",
                   DW_MAX_IMPORTED_UNITS * unit, 1 / unit);
}

static dw_status check_disparities(const uint16_t *row, size_t width, dw_error *error) {
    uint16_t bits = 0;
    for (size_t x = 0; x < width; x++)
        bits |= row[x];
    return bits <= DW_DISPARITY_HOLE
               ? DW_OK
               : dw_fail(error, DW_ERROR_USAGE, "raw disparity goes up to %d", DW_DISPARITY_HOLE);
}

dw_status dw_input_image_copy(const dw_input_image *image, const dw_format *format, void *pixels,
                              dw_error *error) {
    layout from;
    DW_TRY(find_layout(image, format, &from, error));
    /* Rows with nothing between them are taken as one. */
    bool joined = is_packed(&from) && from.row_stride == from.pixel_stride * format->width;
    size_t rows = joined ? 1 : format->height,
           width = (size_t)format->width * format->height / rows;
    size_t row_size = width * dw_pixel_size(format->pixel);
    for (size_t y = 0; y < rows; y++) {
        const uint8_t *row = (const uint8_t *)image->pixels + (ptrdiff_t)y * from.row_stride;
        void *out = (uint8_t *)pixels + y * row_size;
        if (image->float_metres)
            DW_TRY(copy_floats(row, from, width, format, out, error));
        else
            copy_row(row, from, width, out);
        if (format->pixel == DW_PIXEL_DISPARITY)
            DW_TRY(check_disparities(out, width, error));
    }
    return DW_OK;
}
