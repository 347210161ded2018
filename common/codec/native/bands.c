#include "common/codec/native/bands.h"

#include <stdlib.h>

/* Each piece is allocated alone, so that sanitizers see an overrun. Much of this memory is for the
 * worst case, and is never touched. */
typedef struct dw_allocation {
    struct dw_allocation *next;
    void *memory;
} dw_allocation;

static void *take(dw_bands *bands, size_t size) {
    dw_allocation *allocation = malloc(sizeof *allocation);
    void *memory = allocation ? dw_scratch_create(size) : NULL;
    if (!memory) {
        free(allocation);
        bands->out_of_memory = true;
        return NULL;
    }
    *allocation = (dw_allocation){bands->allocations, memory};
    bands->allocations = allocation;
    return memory;
}

static uint8_t *skewed_in(uint8_t *memory, dw_skewed_shape shape) {
    return memory ? memory + DW_SKEWED_MARGIN * dw_skewed_pitch(shape.bytes) : NULL;
}

static uint8_t *take_skewed(dw_bands *bands, dw_skewed_shape shape) {
    return skewed_in(take(bands, dw_skewed_size(shape)), shape);
}

/* It suits every packed layout. */
static uint8_t *take_packed_skewed(dw_bands *bands) {
    uint32_t columns = DW_DIVIDE_UP(dw_band_row_size(bands->bands), DW_YUYV_COMPONENTS);
    return take_skewed(bands, (dw_skewed_shape){columns, bands->bands->rows, DW_YUYV_COMPONENTS});
}

/* The first plane's skewed planes are written all over, and faulting them in is most of a large
 * first frame's time. So they share a block, if that can have huge pages. */
static void equip_skewed_planes(dw_bands *bands) {
    const dw_skewed_shape shape = dw_band_shape(bands->bands, DW_LAYOUT_PLANES);
    size_t size = dw_skewed_size(shape);
    if (dw_pixel_is_depth(bands->bands->format.pixel))
        size = DW_MAX(size, DW_SKEWED_MARGIN * dw_skewed_pitch(shape.bytes) +
                                dw_wavefront_size(shape.columns));
    const size_t total = 2 * size * bands->count;
    uint8_t *block = total >= DW_HUGE_PAGE ? take(bands, total) : NULL;
    for (size_t i = 0; i < 2 * bands->count; i++) {
        dw_band *band = &bands->bands[i / 2];
        uint8_t **skewed_planes = i % 2 ? band->past : band->skewed_planes;
        if (dw_band_can_pack(band))
            skewed_planes[DW_PACKED_SKEWED] = take_packed_skewed(bands);
        skewed_planes[0] = skewed_in(block ? block + i * size : take(bands, size), shape);
        for (unsigned plane = 1; band->format.pixel == DW_PIXEL_RGB && plane < DW_RGB_PLANES;
             plane++)
            skewed_planes[plane] = take_skewed(bands, shape);
    }
}

dw_band dw_band_outline(const dw_format *format, unsigned count, unsigned index) {
    uint32_t first = index * format->height / count;
    uint32_t after = (index + 1) * format->height / count;
    return (dw_band){.format = *format, .first_row = first, .rows = after - first};
}

static void equip_band(dw_bands *bands, dw_band *band, bool encoding) {
    band->kernels = (dw_band_kernels){
        DW_KERNELS(dw_skewed), DW_KERNELS(dw_contour),   DW_KERNELS(dw_dense),
        DW_KERNELS(dw_list),   DW_KERNELS(dw_changes),   DW_KERNELS(dw_learn),
        DW_KERNELS(dw_rgb),    DW_KERNELS(dw_demosaic),  DW_KERNELS(dw_packed),
        DW_KERNELS(dw_yuyv),   DW_KERNELS(dw_wavefront), DW_KERNELS(dw_gradient),
    };
    if (dw_pixel_is_depth(band->format.pixel))
        band->palette = take(bands, sizeof *band->palette);
    if (encoding)
        band->learners = take(bands, DW_SLOTS * sizeof *band->learners);
    if (encoding && band->palette)
        band->fit = take(bands, sizeof *band->fit);
    dw_band_forget(band);
}

static void equip_depth_scratch(dw_bands *bands, dw_band_scratch *scratch, bool encoding) {
    const uint32_t width = bands->bands->format.width;
    const size_t lanes = (size_t)width * DW_SKEWED_LANES;
    scratch->staging = take(bands, DW_GROUP * dw_wavefront_staging_pitch(width));
    /* A damaged gradient layer may take a number for each lane, past the end of its list. */
    scratch->numbers = take(bands, lanes * sizeof *scratch->numbers + dw_wavefront_size(width));
    scratch->escapes = (dw_escapes){take(bands, lanes), take(bands, lanes)};
    scratch->classes = take(bands, lanes);
    scratch->skips = take(bands, dw_wavefront_size(width) / DW_COLUMN_BYTES);
    if (!encoding)
        return;
    scratch->sections =
        take(bands, DW_TOKEN_CLASSES * dw_band_section_size(width) * sizeof *scratch->sections);
    scratch->missing = take(bands, UINT16_MAX + 1);
    scratch->steps = take(bands, dw_wavefront_size(width));
}

static void equip_scratch(dw_bands *bands, dw_band_scratch *scratch, bool encoding) {
    const dw_band *band = bands->bands;
    dw_skewed_shape shape = dw_band_shape(band, DW_LAYOUT_PLANES);
    size_t lanes = (size_t)shape.columns * DW_SKEWED_LANES;
    scratch->tokens = take_skewed(bands, (dw_skewed_shape){shape.columns, shape.rows, 1});
    scratch->samples = encoding ? take(bands, sizeof *scratch->samples) : NULL;
    if (dw_pixel_is_depth(band->format.pixel)) {
        equip_depth_scratch(bands, scratch, encoding);
        return;
    }
    scratch->staging =
        take(bands, DW_GROUP * dw_staging_pitch((dw_skewed_shape){dw_band_row_size(band), 1, 1}));
    scratch->numbers = take(bands, (lanes + dw_skewed_pitch(DW_YUYV_COMPONENTS) + DW_GROUP) *
                                       sizeof *scratch->numbers);
    if (dw_band_can_pack(band)) {
        scratch->packed = (dw_packed_scratch){take_packed_skewed(bands), take_packed_skewed(bands)};
        scratch->planes = take(bands, DW_RGB_PLANES * lanes);
        scratch->rows = take(bands, DW_ROW_BUFFERS * (dw_band_row_size(band) + 3));
    }
}

bool dw_bands_init(dw_bands *bands, const dw_format *format, unsigned count, bool encoding,
                   unsigned threads) {
    *bands = (dw_bands){.count = count, .threads = threads};
    bands->bands = take(bands, bands->count * sizeof *bands->bands);
    bands->scratch = take(bands, threads * sizeof *bands->scratch);
    for (unsigned i = 0; i < bands->count && !bands->out_of_memory; i++) {
        bands->bands[i] = dw_band_outline(format, count, i);
        equip_band(bands, &bands->bands[i], encoding);
    }
    if (!bands->out_of_memory)
        equip_skewed_planes(bands);
    for (unsigned i = 0; i < threads && !bands->out_of_memory; i++)
        equip_scratch(bands, &bands->scratch[i], encoding);
    return !bands->out_of_memory;
}

void dw_bands_destroy(dw_bands *bands) {
    while (bands->allocations) {
        dw_allocation *allocation = bands->allocations;
        bands->allocations = allocation->next;
        dw_scratch_destroy(allocation->memory);
        free(allocation);
    }
}
