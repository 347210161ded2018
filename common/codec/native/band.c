#include "common/codec/native/band.h"

#include "common/codec/native/color.h"
#include "common/codec/native/surface.h"

dw_skewed_shape dw_band_shape(const dw_band *band, dw_band_layout layout) {
    dw_skewed_shape shape = {band->format.width, band->rows,
                             dw_pixel_is_depth(band->format.pixel) ? 2 : 1};
    bool yuyv = band->format.pixel == DW_PIXEL_YUYV;
    if (layout == DW_LAYOUT_YUYV || (layout == DW_LAYOUT_PACKED && yuyv))
        return (dw_skewed_shape){shape.columns / 2, shape.rows, DW_YUYV_COMPONENTS};
    if (dw_layout_is_packed(layout))
        shape.bytes = DW_RGB_PLANES;
    if (yuyv)
        shape.columns *= 2;
    if (layout == DW_LAYOUT_MOSAIC)
        shape.rows += (band->first_row > 0) + (band->first_row + band->rows < band->format.height);
    return shape;
}

unsigned dw_band_planes(const dw_band *band) {
    if (band->layout == DW_LAYOUT_SPARSE)
        return 0;
    bool rgb = band->format.pixel == DW_PIXEL_RGB;
    return band->layout == DW_LAYOUT_PLANES && rgb ? DW_RGB_PLANES : 1;
}

static unsigned skewed_of(const dw_band *band, unsigned plane) {
    return dw_layout_is_packed(band->layout) ? DW_PACKED_SKEWED : plane;
}

static void reset_cdfs(dw_band *band) {
    for (unsigned slot = 0; slot < DW_SLOTS; slot++)
        dw_cdfs_reset(&band->cdfs[slot]);
}

void dw_band_forget(dw_band *band) {
    dw_band_set_layout(band, DW_LAYOUT_STORED);
    reset_cdfs(band);
}

static bool can_have(const dw_band *band, unsigned layout) {
    switch (layout) {
    case DW_LAYOUT_STORED:
    case DW_LAYOUT_PLANES:
        return true;
    case DW_LAYOUT_MOSAIC:
    case DW_LAYOUT_YUV:
        return band->format.pixel == DW_PIXEL_RGB;
    case DW_LAYOUT_PACKED:
        return dw_band_can_pack(band);
    case DW_LAYOUT_YUYV:
        return band->format.pixel == DW_PIXEL_RGB && band->format.width % 2 == 0;
    case DW_LAYOUT_DISPARITY:
    case DW_LAYOUT_PALETTE:
    case DW_LAYOUT_SPARSE:
    case DW_LAYOUT_SURFACE:
    case DW_LAYOUT_WIDE_PALETTE:
        return dw_pixel_is_depth(band->format.pixel);
    default:
        return false;
    }
}

bool dw_band_set_layout(dw_band *band, unsigned layout) {
    if (!can_have(band, layout))
        return false;
    if (layout == band->layout)
        return true;
    band->layout = layout;
    band->stale = true;
    band->age = 0;
    if (layout == DW_LAYOUT_STORED)
        return true;
    if (dw_layout_has_palette(layout))
        dw_palette_reset(band->palette, band->format.hole, layout == DW_LAYOUT_WIDE_PALETTE);
    if (band->learners)
        __builtin_memset(band->learners, 0, DW_SLOTS * sizeof *band->learners);
    if (dw_layout_is_surface(layout)) {
        band->weights = (dw_gradient_weights){0};
        for (unsigned set = 0; set < DW_GRADIENT_SETS; set++)
            band->weights.sets[set][dw_gradient_first_tap(set)] = DW_GRADIENT_UNIT;
        return true;
    }
    for (unsigned plane = 0; plane < dw_band_planes(band); plane++) {
        dw_skewed_clear(dw_band_shape(band, layout), band->skewed_planes[skewed_of(band, plane)]);
        dw_skewed_clear(dw_band_shape(band, layout), band->past[skewed_of(band, plane)]);
    }
    return true;
}

void dw_band_set_recipe(dw_band *band, dw_recipe recipe) {
    band->stale |= recipe.shift_x != band->recipe.shift_x || recipe.shift_y != band->recipe.shift_y;
    band->recipe = recipe;
}

void dw_band_sample_row(const dw_band *band, dw_recipe recipe, const uint8_t *image, uint32_t y,
                        uint8_t *row) {
    const uint8_t *rgb = image + y * dw_band_row_size(band);
    bool odd = (y + recipe.shift_y) % 2;
    size_t first = recipe.shift_x;
    row[0] = rgb[odd]; /* red or green, if the mosaic is shifted */
    band->kernels.demosaic->sample_row(rgb + 3 * first, band->format.width - first, odd,
                                       row + first);
}

const uint8_t *dw_band_gather(dw_band_job job, dw_band_layout layout, const uint8_t *image) {
    const dw_band *band = job.band;
    if (band->format.pixel != DW_PIXEL_RGB)
        return image + dw_band_offset(band);
    uint8_t *planes = job.scratch->planes;
    dw_skewed_shape shape = dw_band_shape(band, layout);
    if (layout == DW_LAYOUT_PLANES) {
        band->kernels.rgb->split(image + dw_band_offset(band), (size_t)shape.columns * shape.rows,
                                 planes);
        return planes;
    }
    for (size_t i = 0; i < shape.rows; i++)
        dw_band_sample_row(band, band->recipe, image, dw_band_first_mosaic_row(band) + i,
                           planes + i * shape.columns);
    return planes;
}

void dw_band_load(dw_band_job job, const uint8_t *planes, bool *gaps,
                  uint8_t *const *skewed_planes) {
    const dw_band *band = job.band;
    dw_skewed_shape shape = dw_band_shape(band, band->layout);
    const dw_palette *palette = band->layout == DW_LAYOUT_PALETTE ? band->palette : NULL;
    for (size_t plane = 0; plane < dw_band_planes(band); plane++)
        band->kernels.skewed->load(shape, planes + plane * shape.columns * shape.rows, palette,
                                   gaps, job.scratch->staging, skewed_planes[plane]);
}

bool dw_band_renumber(const dw_band *band, uint8_t *skewed) {
    const dw_palette *palette = band->palette;
    if (palette->added > 0 && palette->added <= DW_FEW_ADDITIONS)
        band->kernels.skewed->renumber(dw_band_shape(band, band->layout), palette->additions,
                                       palette->added, skewed);
    return palette->added <= DW_FEW_ADDITIONS;
}

void dw_band_recall(dw_band_job job) {
    dw_band *band = job.band;
    if (band->layout == DW_LAYOUT_PALETTE && !band->stale)
        band->stale = !dw_band_renumber(band, band->past[0]);
    if (band->stale && job.previous)
        dw_band_load(job, dw_band_gather(job, band->layout, job.previous), NULL, band->past);
    band->stale = false;
    for (unsigned plane = 0; plane < dw_band_planes(band); plane++)
        dw_skewed_surround(dw_band_shape(band, band->layout), band->past[plane],
                           band->skewed_planes[plane]);
}

dw_layer dw_band_layer(dw_band *band, unsigned plane) {
    dw_layer layer = {
        .shape = dw_band_shape(band, band->layout),
        .skewed = band->skewed_planes[skewed_of(band, plane)],
        .past = band->past[skewed_of(band, plane)],
        .guide = plane == DW_GREEN_PLANE ? NULL : band->skewed_planes[DW_GREEN_PLANE],
        .hole = dw_pixel_is_depth(band->format.pixel) ? band->format.hole : 0,
        .cdfs = &band->cdfs[plane],
    };
    __builtin_memset(layer.busy + DW_SKEWED_BORDER, 255, layer.shape.rows);
    return layer;
}

dw_layer dw_band_contour_layer(dw_band *band, unsigned radius) {
    dw_layer layer = dw_band_layer(band, 0);
    layer.radius = radius;
    layer.steady = radius > 0;
    layer.cdfs = &band->cdfs[layer.steady ? DW_SLOT_STEADY : DW_SLOT_FRESH];
    return layer;
}

void dw_band_advance(dw_band *band) {
    for (unsigned plane = 0; plane < dw_band_planes(band); plane++) {
        unsigned skewed = skewed_of(band, plane);
        uint8_t *spare = band->past[skewed];
        band->past[skewed] = band->skewed_planes[skewed];
        band->skewed_planes[skewed] = spare;
    }
}

void dw_band_put_state(const dw_band *band, dw_band_job key, dw_byte_writer *writer) {
    dw_put_byte(writer, band->layout);
    if (dw_layout_has_palette(band->layout))
        dw_palette_put(band->palette, writer);
    if (dw_layout_is_surface(band->layout))
        dw_surface_put_weights(&band->weights, UINT8_MAX, writer);
    if (dw_layout_is_packed(band->layout))
        dw_color_put_past(band, key, writer);
    dw_cdfs even;
    dw_cdfs_reset(&even);
    for (unsigned slot = 0; slot < DW_SLOTS; slot++)
        dw_cdfs_put_patch(&even, &band->cdfs[slot], writer);
}

void dw_band_take_state(dw_band_job job, dw_byte_reader *reader) {
    dw_band *band = job.band;
    unsigned layout = dw_take_byte(reader);
    reset_cdfs(band);
    if (dw_layout_is_packed(layout)) {
        dw_color_take_past(job, layout, reader);
    } else {
        dw_band_set_layout(band, DW_LAYOUT_STORED);
        reader->failed |= !dw_band_set_layout(band, layout);
    }
    if (dw_layout_has_palette(band->layout))
        dw_palette_take_additions(band->palette, reader);
    if (dw_layout_is_surface(band->layout))
        dw_surface_take_weights(&band->weights, reader);
    for (unsigned slot = 0; slot < DW_SLOTS; slot++)
        dw_cdfs_take_patch(&band->cdfs[slot], reader);
}
