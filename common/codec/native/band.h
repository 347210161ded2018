/* The native codec cuts an image into bands of rows, and codes each with no regard to the others.
 * proto/native-codec.md specifies the bytes.
 *
 *     native.c, bands.c    the dw_codec_type: threads, memory and errors
 *     encode.c, decode.c   one band to bytes and back; survey.h picks its layout
 *     skewed.h             how a plane is laid out for vectors
 *     contour.h, dense.h   two models for skewed planes; learn.h fits them to the stream
 *     surface.h            depth of many levels: gradient.h is its model, and wavefront.h its order
 *     packed.h, color.h    the model for RGB and YUYV; yuv_fit.h finds YUV inside RGB
 *     changes.h, sparse.h  the model for a transform's coefficients
 *     list.h, tokens.h     numbers of any size, as symbols; sections.h sorts them by class
 *     rans.h, cdfs.h       the entropy coder
 *
 * A *_lanes.h header is inline vector code for the kernels. Below the first line, decoding
 * allocates nothing, and needs of libc only the memcpy, memmove and memset that any compiled code
 * does. */
#pragma once

#include "common/codec/native/changes.h"
#include "common/codec/native/contour.h"
#include "common/codec/native/dense.h"
#include "common/codec/native/gradient_fit.h"
#include "common/codec/native/list.h"
#include "common/codec/native/packed.h"
#include "common/codec/native/palette.h"
#include "common/codec/native/rgb.h"
#include "common/image/demosaic.h"
#include "common/image/image.h"
#include "common/image/yuyv.h"

/* A mosaic's skewed plane also holds the row above the band and the one below. */
enum { DW_BAND_ROWS = DW_SKEWED_ROWS - 2 };

enum { DW_VARIANTS = 16, DW_ROW_BUFFERS = 5 };

/* What a band's skewed planes hold. It is the low half of the band's first byte. */
typedef enum dw_band_layout {
    DW_LAYOUT_STORED,       /* nothing: the pixels are as they are */
    DW_LAYOUT_PLANES,       /* the samples, in one plane or three */
    DW_LAYOUT_MOSAIC,       /* the mosaic inside RGB */
    DW_LAYOUT_DISPARITY,    /* the samples, as levels */
    DW_LAYOUT_PALETTE,      /* each sample's level in the palette */
    DW_LAYOUT_SPARSE,       /* nothing: only the changes are coded */
    DW_LAYOUT_SURFACE,      /* the samples, as levels in a wavefront */
    DW_LAYOUT_WIDE_PALETTE, /* likewise, each sample's level in a wide palette */
    DW_LAYOUT_PACKED,       /* the components of RGB or YUYV, side by side */
    DW_LAYOUT_YUYV,         /* the YUYV inside RGB, likewise */
    DW_LAYOUT_YUV,          /* the Y, U and V inside RGB, with chroma for every pixel */
    DW_LAYOUTS
} dw_band_layout;

static inline bool dw_layout_is_surface(unsigned layout) {
    return layout == DW_LAYOUT_SURFACE || layout == DW_LAYOUT_WIDE_PALETTE;
}

static inline bool dw_layout_has_palette(unsigned layout) {
    return layout == DW_LAYOUT_PALETTE || layout == DW_LAYOUT_WIDE_PALETTE;
}

static inline bool dw_layout_is_packed(unsigned layout) {
    return layout >= DW_LAYOUT_PACKED && layout <= DW_LAYOUT_YUV;
}

/* A band has a skewed plane for each plane, and then a wider one for those three layouts. */
enum { DW_PACKED_SKEWED = DW_RGB_PLANES, DW_SKEWED_PLANES };

/* Each kind of layer has its own probabilities and learner. The planes of colour come first. */
enum { DW_SLOT_FRESH = 1, DW_SLOT_STEADY = 2, DW_SLOT_LIST = 3, DW_SLOTS };

typedef struct dw_band_kernels {
    const dw_skewed_kernels *skewed;
    const dw_contour_kernels *contour;
    const dw_dense_kernels *dense;
    const dw_list_kernels *list;
    const dw_changes_kernels *changes;
    const dw_learn_kernels *learn;
    const dw_rgb_kernels *rgb;
    const dw_demosaic_kernels *demosaic;
    const dw_packed_kernels *packed;
    const dw_yuyv_kernels *yuyv;
    const dw_wavefront_kernels *wavefront;
    const dw_gradient_kernels *gradient;
} dw_band_kernels;

/* What lasts from one image to the next. */
typedef struct dw_band {
    dw_format format; /* of the whole image */
    uint32_t first_row, rows;
    dw_band_kernels kernels;

    dw_band_layout layout;
    dw_cdfs cdfs[DW_SLOTS];
    dw_palette *palette; /* depth only */
    dw_gradient_weights weights;

    /* The past planes save loading the previous image, unless they are stale. */
    uint8_t *skewed_planes[DW_SKEWED_PLANES], *past[DW_SKEWED_PLANES];
    bool stale;
    dw_recipe recipe;             /* of the last mosaic */
    dw_yuv_conversion conversion; /* of the last YUV inside RGB */

    dw_learner *learners; /* encoding only: one for each slot */

    /* Encoding only. */
    unsigned radius;       /* the last that was found */
    unsigned palette_rest; /* images to go before a palette is tried again */
    unsigned packed_rest;  /* likewise for a packed layer */
    unsigned yuv_rest;     /* and for YUV inside RGB */
    unsigned wide_palette_rest;
    bool after_key;
    unsigned age;            /* images since the layout changed */
    uint32_t steps, returns; /* of the last few images, as dw_survey_has_contours counts them */
    dw_gradient_fit *fit;    /* depth only */
} dw_band;

/* Working memory, which holds nothing between calls. */
typedef struct dw_band_scratch {
    uint8_t *staging;
    uint8_t *tokens;          /* a skewed plane of bytes */
    uint16_t *numbers;        /* a list */
    dw_escapes escapes;       /* depth only */
    uint8_t *classes;         /* depth only: those of a sparse band's list */
    uint16_t *sections;       /* encoding depth only: dw_band_section_size numbers for each class */
    uint8_t *planes;          /* RGB and YUYV only: the band's planes, its mosaic or its YUV */
    uint8_t *rows;            /* RGB only: DW_ROW_BUFFERS rows, each a pixel longer */
    uint8_t *missing;         /* encoding depth only: a flag for each value */
    uint8_t *skips;           /* depth only: as in dw_gradient_layer */
    uint8_t *steps;           /* encoding depth only: as in dw_gradient_run */
    dw_samples *samples;      /* encoding only */
    dw_packed_scratch packed; /* RGB and YUYV only */
} dw_band_scratch;

/* One image's work. Pointers to pixels are to the whole image. */
typedef struct dw_band_job {
    dw_band *band;
    const dw_band_scratch *scratch;
    const uint8_t *previous; /* NULL for a key packet */
    uint32_t sparse_rows;    /* encoding only: as in dw_codec_setup */
} dw_band_job;

/* The writer must have dw_band_bound bytes, of which at most dw_band_size + 1 are used. */
void dw_band_encode(dw_band_job job, const uint8_t *pixels, bool steady, dw_byte_writer *writer);
void dw_band_decode(dw_band_job job, dw_byte_reader *reader, uint8_t *pixels);

/* The state, for a decoder that joins by a key packet from another encoder. `key` is the band that
 * coded that packet. */
void dw_band_put_state(const dw_band *band, dw_band_job key, dw_byte_writer *writer);
void dw_band_take_state(dw_band_job job, dw_byte_reader *reader);

/* Whether the encoder learns nothing for this table from this image. As depth settles, every other
 * image teaches enough, and then every fourth for a surface. */
bool dw_band_rests(const dw_band *band, unsigned slot);

/* Codes the numbers in the scratch list, to be decoded before what the coder holds already. */
void dw_band_put_list(dw_band_job job, unsigned slot, size_t count, unsigned kinds,
                      dw_rans_encoder *coder);
/* Starts the coder, fills the scratch list and returns its length. */
size_t dw_band_take_list(dw_band_job job, unsigned slot, unsigned kinds, dw_byte_reader *reader,
                         dw_rans_decoder *coder);

/* ---- Sizes ---- */

static inline size_t dw_band_row_size(const dw_band *band) {
    return (size_t)band->format.width * dw_pixel_size(band->format.pixel);
}

/* Where the band's pixels start, and how many bytes they take. */
static inline size_t dw_band_offset(const dw_band *band) {
    return band->first_row * dw_band_row_size(band);
}

static inline size_t dw_band_size(const dw_band *band) {
    return band->rows * dw_band_row_size(band);
}

static inline size_t dw_band_bound(const dw_band *band) {
    return 1 + dw_band_size(band) + DW_RANS_OVERRUN;
}

static inline bool dw_band_can_pack(const dw_band *band) {
    return band->format.pixel == DW_PIXEL_RGB || band->format.pixel == DW_PIXEL_YUYV;
}

static inline size_t dw_band_state_bound(const dw_band *band) {
    const size_t common = 1 + DW_SLOTS * DW_CDFS_MAX_BYTES;
    if (dw_pixel_is_depth(band->format.pixel))
        return common + DW_PALETTE_MAX_BYTES + 1 + sizeof band->weights;
    return common + (dw_band_can_pack(band) ? dw_band_size(band) : 0);
}

/* The most numbers in a list. */
static inline size_t dw_band_list_limit(const dw_band *band) {
    return (size_t)band->rows * band->format.width;
}

/* The room for one class of them. */
static inline size_t dw_band_section_size(uint32_t width) {
    return (size_t)width * DW_BAND_ROWS + dw_changes_row_bound(width);
}

/* ---- What encoding and decoding share ---- */

dw_skewed_shape dw_band_shape(const dw_band *band, dw_band_layout layout);
unsigned dw_band_planes(const dw_band *band);

/* Goes back to the state before any packet. */
void dw_band_forget(dw_band *band);

/* False if the format cannot have that layout. */
bool dw_band_set_layout(dw_band *band, unsigned layout);

void dw_band_set_recipe(dw_band *band, dw_recipe recipe);

static inline uint32_t dw_band_first_mosaic_row(const dw_band *band) {
    return band->first_row - (band->first_row > 0);
}

/* Row `y` of the mosaic inside an RGB image. */
void dw_band_sample_row(const dw_band *band, dw_recipe recipe, const uint8_t *image, uint32_t y,
                        uint8_t *row);

/* The band's part of `image` as packed planes, in place or in scratch memory. */
const uint8_t *dw_band_gather(dw_band_job job, dw_band_layout layout, const uint8_t *image);

/* `gaps` is NULL, or gets a flag for each row: whether a value is missing from the palette. */
void dw_band_load(dw_band_job job, const uint8_t *planes, bool *gaps,
                  uint8_t *const *skewed_planes);

/* Brings a skewed plane into line with the palette's last additions. False, with nothing done, when
 * they are so many that loading it again is quicker. */
bool dw_band_renumber(const dw_band *band, uint8_t *skewed);

/* Readies the past planes, once the layout and the palette are settled. */
void dw_band_recall(dw_band_job job);

dw_layer dw_band_layer(dw_band *band, unsigned plane);
/* A radius of 0 is for a picture that was not filtered. */
dw_layer dw_band_contour_layer(dw_band *band, unsigned radius);

/* Makes the skewed planes the past ones. */
void dw_band_advance(dw_band *band);
