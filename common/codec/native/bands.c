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

static uint8_t *sheet_in(uint8_t *memory, dw_sheet_shape shape) {
    return memory ? memory + DW_SHEET_MARGIN * dw_sheet_pitch(shape.bytes) : NULL;
}

static uint8_t *take_sheet(dw_bands *bands, dw_sheet_shape shape) {
    return sheet_in(take(bands, dw_sheet_size(shape)), shape);
}

/* It suits either packed layout. */
static uint8_t *take_packed_sheet(dw_bands *bands) {
    uint32_t columns = DW_DIVIDE_UP(dw_band_row_size(bands->bands), DW_YUYV_COMPONENTS);
    return take_sheet(bands, (dw_sheet_shape){columns, bands->bands->rows, DW_YUYV_COMPONENTS});
}

/* The first plane's sheets are written all over, and faulting them in is most of a large first
 * frame's time. So they share a block, if that can have huge pages. */
static void equip_sheets(dw_bands *bands) {
    const dw_sheet_shape shape = dw_band_shape(bands->bands, DW_LAYOUT_PLANES);
    const size_t size = dw_sheet_size(shape), total = 2 * size * bands->count;
    uint8_t *block = total >= DW_HUGE_PAGE ? take(bands, total) : NULL;
    for (size_t i = 0; i < 2 * bands->count; i++) {
        dw_band *band = &bands->bands[i / 2];
        uint8_t **sheets = i % 2 ? band->past : band->sheets;
        if (dw_band_can_pack(band))
            sheets[DW_PACKED_SHEET] = take_packed_sheet(bands);
        for (unsigned plane = 0; plane < (band->format.pixel == DW_PIXEL_RGB ? DW_RGB_PLANES : 1);
             plane++)
            sheets[plane] =
                block && plane == 0 ? sheet_in(block + i * size, shape) : take_sheet(bands, shape);
    }
}

dw_band dw_band_outline(const dw_format *format, unsigned index) {
    uint32_t first = index * format->height / dw_band_count(format);
    uint32_t after = (index + 1) * format->height / dw_band_count(format);
    return (dw_band){.format = *format, .first_row = first, .rows = after - first};
}

static void equip_band(dw_bands *bands, dw_band *band, bool encoding) {
    band->kernels = (dw_band_kernels){
        DW_KERNELS(dw_sheet), DW_KERNELS(dw_contour),  DW_KERNELS(dw_dense),
        DW_KERNELS(dw_list),  DW_KERNELS(dw_changes),  DW_KERNELS(dw_learn),
        DW_KERNELS(dw_rgb),   DW_KERNELS(dw_demosaic), DW_KERNELS(dw_packed),
        DW_KERNELS(dw_yuyv),
    };
    if (dw_pixel_is_depth(band->format.pixel))
        band->palette = take(bands, sizeof *band->palette);
    if (encoding)
        band->learners = take(bands, DW_SLOTS * sizeof *band->learners);
    dw_band_forget(band);
}

static void equip_scratch(dw_bands *bands, dw_band_scratch *scratch, bool encoding) {
    const dw_band *band = bands->bands;
    dw_sheet_shape shape = dw_band_shape(band, DW_LAYOUT_PLANES);
    size_t lanes = (size_t)shape.columns * DW_SHEET_LANES;
    scratch->stage =
        take(bands, DW_GROUP * dw_stage_pitch((dw_sheet_shape){dw_band_row_size(band), 1, 1}));
    scratch->tokens = take_sheet(bands, (dw_sheet_shape){shape.columns, shape.rows, 1});
    scratch->numbers =
        take(bands, (lanes + dw_sheet_pitch(DW_YUYV_COMPONENTS)) * sizeof *scratch->numbers);
    if (dw_pixel_is_depth(band->format.pixel)) {
        scratch->escapes = (dw_escapes){take(bands, lanes), take(bands, lanes)};
        scratch->classes = take(bands, lanes);
        size_t sections = DW_TOKEN_CLASSES * dw_band_section_size(shape.columns);
        scratch->sections = encoding ? take(bands, sections * sizeof *scratch->sections) : NULL;
        scratch->missing = encoding ? take(bands, UINT16_MAX + 1) : NULL;
    }
    if (dw_band_can_pack(band)) {
        scratch->packed = (dw_packed_scratch){take_packed_sheet(bands), take_packed_sheet(bands)};
        scratch->planes = take(bands, DW_RGB_PLANES * lanes);
        scratch->rows = take(bands, DW_ROW_BUFFERS * (dw_band_row_size(band) + 3));
    }
    scratch->samples = encoding ? take(bands, sizeof *scratch->samples) : NULL;
}

bool dw_bands_init(dw_bands *bands, const dw_format *format, bool encoding, unsigned threads) {
    *bands = (dw_bands){.count = dw_band_count(format), .threads = threads};
    bands->bands = take(bands, bands->count * sizeof *bands->bands);
    bands->scratch = take(bands, threads * sizeof *bands->scratch);
    for (unsigned i = 0; i < bands->count && !bands->out_of_memory; i++) {
        bands->bands[i] = dw_band_outline(format, i);
        equip_band(bands, &bands->bands[i], encoding);
    }
    if (!bands->out_of_memory)
        equip_sheets(bands);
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
