/* What the files of the reference decoder share. Each name is the specification's. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "tests/reference/reference.h"

enum { GROUP = 64, CONTEXTS = 128, CLASSES = 16, TABLES = 4, SETS = 8, GRADIENT_TAPS = 18 };

/* ---- Conventions ---- */

/* Gives up on the packet unless the condition holds. */
#define MUST(condition) ((condition) ? (void)0 : reject_packet())
_Noreturn void reject_packet(void);

/* Zeroed memory that lasts until the packet is done. */
void *temporary(size_t count, size_t size);

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static inline int mod(int a, int b) {
    return (a % b + b) % b;
}

static inline int floor_div(int a, int b) {
    return (a - mod(a, b)) / b;
}

static inline int min(int a, int b) {
    return a < b ? a : b;
}

static inline int max(int a, int b) {
    return a > b ? a : b;
}

static inline int clamp(int value, int least, int most) {
    return min(max(value, least), most);
}

static inline int s8(int value) {
    return mod(value + 128, 256) - 128;
}

static inline int s16(int value) {
    return mod(value + 32768, 65536) - 32768;
}

static inline int unfold(int number) {
    return number % 2 ? -(number + 1) / 2 : number / 2;
}

static inline int fold(int value) {
    return value < 0 ? -2 * value - 1 : 2 * value;
}

/* How many of the thresholds the value reaches. */
static inline int reached(int value, const int *thresholds, int count) {
    int passed = 0;
    while (passed < count && value >= thresholds[passed])
        passed++;
    return passed;
}

/* ---- Bytes, bits, symbols and lists: entropy.c ---- */

typedef struct input {
    const uint8_t *at, *end;
} input;

input take_bytes(input *in, size_t size);
int take_u8(input *in);
uint32_t take_u32(input *in);
int take_count(input *in);

typedef struct extra_bits {
    input bytes;
    size_t taken;
} extra_bits;

extra_bits take_extra_bits(input *in);
int take_gamma(extra_bits *bits);
void finish_extra_bits(const extra_bits *bits);

typedef struct table {
    int bounds[CONTEXTS][5];
} table;

void make_even(table *cdfs);
void take_patch(input *in, table *cdfs);

typedef struct coder {
    uint32_t states[GROUP / 2];
    input *words;
} coder;

coder take_coder(input *in);
int take_symbol(uint32_t *state, const int bounds[5], int parts, input *words);
void take_step(coder *rans, const table *cdfs, const int contexts[GROUP], int symbols[GROUP]);
/* A step of a packed layer, whose lanes split their slots into so many parts. */
void take_values(coder *rans, const table *cdfs, const int contexts[GROUP], const int *parts,
                 int values[GROUP]);
void take_tokens(coder *rans, const table *cdfs, const int classes[GROUP], int tokens[GROUP]);
int number_of(int token, extra_bits *bits);
void finish_coder(const coder *rans);

typedef struct list {
    const int *next, *end;
} list;

int take_number(list *numbers);

/* ---- Bands ---- */

enum layout {
    STORED,
    PLANES,
    MOSAIC,
    DISPARITY,
    PALETTE,
    SPARSE,
    SURFACE,
    WIDE_PALETTE,
    PACKED,
    YUYV_IN_RGB,
    YUV_IN_RGB
};

static inline bool is_depth(const dw_format *format) {
    return format->pixel == DW_PIXEL_DISPARITY || format->pixel == DW_PIXEL_METRIC;
}

typedef struct band {
    dw_format format;
    int width, first_row, rows;
    const uint8_t *previous; /* the whole image, or NULL in a key packet */
    uint8_t *image;

    int layout;
    table tables[TABLES];
    bool in_palette[65536];
    int weights[SETS][GRADIENT_TAPS];
    uint8_t *packed_past; /* by rows, then columns, then components */
} band;

/* A list whose numbers take turns among the classes from 1 to `kinds`. It starts the coder. */
list take_list(band *self, input *in, int table_number, int kinds, coder *rans);

/* The sections' lengths; and then their list, which starts the coder. */
int take_section_lengths(const band *self, input *in, int lengths[CLASSES]);
void take_sections(band *self, input *in, const int lengths[CLASSES], coder *rans,
                   list sections[CLASSES]);
void finish_sections(const list sections[CLASSES]);

/* A rectangle of samples or of levels. */
typedef struct plane {
    int width, rows;
    int *samples;
} plane;

plane new_plane(int width, int rows);

static inline int *sample_at(plane of, int x, int y) {
    return &of.samples[(size_t)y * of.width + x];
}

/* ---- Depth: depth.c ---- */

/* The band's rows of an image, or zeros if that is NULL; and the reverse. */
plane read_depth(const band *self, const uint8_t *image);
void write_depth(band *self, plane samples);

void take_palette_additions(band *self, input *in);
void decode_contours(band *self, input *in, int radius);
void decode_surface(band *self, input *in, int mode);

/* ---- Skewed planes: skewed.c ---- */

typedef struct skewed {
    int columns, rows, lanes;
    int *samples;
} skewed;

/* The position being decoded. */
typedef struct position {
    int column, lane;
} position;

skewed new_skewed(int columns, int rows);
skewed skew_past(plane past);
/* Its idle lanes and the columns before 0 are the past's. */
skewed start_from(skewed past);
plane unskew(skewed from);
int *neighbour(skewed of, position at, int dx, int dy);

static inline bool is_busy(skewed of, int lane) {
    return lane >= 2 && lane < of.rows + 2;
}

/* ---- Layers and layouts, a file each ---- */

plane take_contour_layer(band *self, input *in, plane past, int radius);
/* `guide` is NULL, or green while red or blue is decoded. */
skewed take_dense_layer(band *self, input *in, plane past, int table_number, const skewed *guide);

enum mode { PLAIN, WARPED, STEADY, RENDERED };
void reset_gradient_weights(band *self);
void take_gradient_weights(band *self, input *in);
plane take_gradient_layer(band *self, input *in, plane past, int hole, enum mode mode);

void decode_sparse(band *self, input *in);
void decode_mosaic(band *self, input *in, int variant);
void take_corrections(band *self, input *in);

/* Layouts 8 to 10. */
void decode_packed(band *self, input *in, int variant);
void take_packed_state(band *self, input *in, int key_layout);
