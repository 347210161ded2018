/* Packets, bands and their state. */
#include <setjmp.h>

#include "tests/reference/parts.h"

struct reference {
    dw_format format;
    uint8_t *images[2]; /* the last one, and the one before */
    band *bands;
    int band_count;
};

/* ---- A packet's way out, and its memory ---- */

typedef struct block {
    struct block *next;
    max_align_t bytes[];
} block;

static jmp_buf rejection;
static block *blocks;

_Noreturn void reject_packet(void) {
    longjmp(rejection, 1);
}

static void *zeroed(size_t size) {
    void *memory = calloc(1, size);
    if (!memory)
        abort();
    return memory;
}

void *temporary(size_t count, size_t size) {
    block *added = zeroed(sizeof *added + count * size);
    added->next = blocks;
    blocks = added;
    return added->bytes;
}

static void free_temporaries(void) {
    while (blocks) {
        block *next = blocks->next;
        free(blocks);
        blocks = next;
    }
}

plane new_plane(int width, int rows) {
    return (plane){width, rows, temporary((size_t)width * rows, sizeof(int))};
}

/* ---- Bands ---- */

static size_t row_size(const dw_format *format) {
    size_t bytes = is_depth(format) || format->pixel == DW_PIXEL_YUYV ? 2 : 1;
    return format->width * (format->pixel == DW_PIXEL_RGB ? 3 : bytes);
}

static bool suits(const dw_format *format, int layout) {
    bool rgb = format->pixel == DW_PIXEL_RGB;
    if (layout == MOSAIC || layout == YUV_IN_RGB)
        return rgb;
    if (layout == YUYV_IN_RGB)
        return rgb && format->width % 2 == 0;
    if (layout == PACKED)
        return rgb || format->pixel == DW_PIXEL_YUYV;
    return layout <= PLANES || (layout <= WIDE_PALETTE && is_depth(format));
}

static void set_layout(band *self, int layout) {
    MUST(suits(&self->format, layout));
    if (layout == self->layout)
        return;
    self->layout = layout;
    memset(self->in_palette, false, sizeof self->in_palette);
    reset_gradient_weights(self);
}

static void reset(band *self) {
    set_layout(self, STORED);
    for (int i = 0; i < TABLES; i++)
        make_even(&self->tables[i]);
}

/* One byte in `stride` of the band's rows. */
static skewed decode_byte_plane(band *self, input *in, int first, int stride, int table_number,
                                const skewed *guide) {
    const size_t size = row_size(&self->format), start = self->first_row * size + first;
    plane past = new_plane(size / stride, self->rows);
    for (size_t i = 0; self->previous && i < size / stride * self->rows; i++)
        past.samples[i] = self->previous[start + i * stride];
    skewed decoded = take_dense_layer(self, in, past, table_number, guide);
    const plane now = unskew(decoded);
    for (size_t i = 0; i < size / stride * self->rows; i++)
        self->image[start + i * stride] = now.samples[i];
    return decoded;
}

static void decode_planes(band *self, input *in) {
    if (is_depth(&self->format)) {
        write_depth(self,
                    unskew(take_dense_layer(self, in, read_depth(self, self->previous), 0, NULL)));
    } else if (self->format.pixel == DW_PIXEL_RGB) {
        const skewed green = decode_byte_plane(self, in, 1, 3, 0, NULL);
        decode_byte_plane(self, in, 0, 3, 1, &green);
        decode_byte_plane(self, in, 2, 3, 2, &green);
    } else {
        decode_byte_plane(self, in, 0, 1, 0, NULL);
    }
}

static void decode_stored(band *self, input *in) {
    const size_t size = row_size(&self->format);
    reset(self);
    memcpy(self->image + self->first_row * size, take_bytes(in, self->rows * size).at,
           self->rows * size);
}

static void decode_band(band *self, input in) {
    const int mode = take_u8(&in), layout = mode % 16, variant = mode / 16;
    if (!self->previous)
        reset(self);
    if (layout != self->layout)
        memset(self->packed_past, 0, self->rows * row_size(&self->format));
    set_layout(self, layout);
    MUST(variant == 0 ||
         (layout != STORED && layout != PLANES && layout != SPARSE && layout != PACKED));
    if (layout == STORED)
        decode_stored(self, &in);
    else if (layout == PLANES)
        decode_planes(self, &in);
    else if (layout == MOSAIC)
        decode_mosaic(self, &in, variant);
    else if (layout == DISPARITY || layout == PALETTE)
        decode_contours(self, &in, variant);
    else if (layout == SPARSE)
        decode_sparse(self, &in);
    else if (layout == SURFACE || layout == WIDE_PALETTE)
        decode_surface(self, &in, variant);
    else
        decode_packed(self, &in, variant);
    MUST(in.at == in.end);
}

static void take_state(band *self, input *in) {
    const int key_layout = self->layout, layout = take_u8(in);
    reset(self);
    set_layout(self, layout);
    if (layout == PALETTE || layout == WIDE_PALETTE)
        take_palette_additions(self, in);
    if (layout == SURFACE || layout == WIDE_PALETTE)
        take_gradient_weights(self, in);
    if (layout >= PACKED)
        take_packed_state(self, in, key_layout);
    for (int i = 0; i < TABLES; i++)
        take_patch(in, &self->tables[i]);
}

/* ---- Packets ---- */

static int fewest_bands(const dw_format *format) {
    return (format->height + 249) / 250;
}

static void decode_packet(reference *decoder, input in, bool key) {
    const uint32_t first_field = take_u32(&in), extra = first_field >> 24;
    const int height = decoder->format.height, count = fewest_bands(&decoder->format) + extra;
    MUST(extra == 0 || (extra == 1 && count > 2 && count % 2 == 0));
    MUST(key || count == decoder->band_count);
    decoder->band_count = count;
    for (int i = 0; i < count; i++) {
        band *self = &decoder->bands[i];
        self->first_row = i * height / count;
        self->rows = (i + 1) * height / count - self->first_row;
        self->image = decoder->images[0];
        self->previous = key ? NULL : decoder->images[1];
        decode_band(self, take_bytes(&in, i == 0 ? first_field % (1 << 24) : take_u32(&in)));
    }
    if (key && in.at < in.end)
        for (int i = 0; i < count; i++)
            take_state(&decoder->bands[i], &in);
    MUST(in.at == in.end);
}

const uint8_t *reference_decode(reference *decoder, const uint8_t *packet, size_t size, bool key) {
    uint8_t *spare = decoder->images[1];
    decoder->images[1] = decoder->images[0];
    decoder->images[0] = spare;
    if (setjmp(rejection)) {
        free_temporaries();
        return NULL;
    }
    decode_packet(decoder, (input){packet, packet + size}, key);
    free_temporaries();
    return decoder->images[0];
}

reference *reference_create(const dw_format *format) {
    reference *decoder = zeroed(sizeof *decoder);
    decoder->format = *format;
    for (int i = 0; i < 2; i++)
        decoder->images[i] = zeroed(format->height * row_size(format));
    decoder->bands = zeroed((fewest_bands(format) + 1) * sizeof *decoder->bands);
    for (int i = 0; i <= fewest_bands(format); i++) {
        decoder->bands[i].format = *format;
        decoder->bands[i].width = format->width;
        decoder->bands[i].packed_past = zeroed(250 * row_size(format));
    }
    return decoder;
}

void reference_destroy(reference *decoder) {
    for (int i = 0; i <= fewest_bands(&decoder->format); i++)
        free(decoder->bands[i].packed_past);
    free(decoder->bands);
    free(decoder->images[0]);
    free(decoder->images[1]);
    free(decoder);
}
