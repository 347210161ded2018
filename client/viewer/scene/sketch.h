/* The controls as lists of shapes and text. */
#pragma once

#include <stdint.h>

#include "client/viewer/scene/space.h"

#define DW_MAX_SHAPES 256 /* as in prelude.glsl */
#define DW_MAX_LABELS 160

/* The Shape of prelude.glsl. */
typedef struct dw_shape {
    dw_rect box;
    float color[4];
    float radius;
    float log_near, log_far; /* if they differ, the colour map between these log2 of metres */
    float padding;
} dw_shape;

/* Colours are 0xRRGGBBAA. */
typedef struct dw_style {
    float size;
    bool bold;
    uint32_t color;
} dw_style;

/* One line of text, `inset` from the left of its box and centred in its height. */
typedef struct dw_label {
    dw_rect box;
    float inset;
    dw_style style;
    int action;       /* the dw_action of a button */
    bool lit;         /* of a button */
    const char *name; /* what a button is called when its text is only a sign; else NULL */
    char text[128];
} dw_label;

/* Whatever does not fit in the lists is left out. */
typedef struct dw_sketch {
    dw_shape shapes[DW_MAX_SHAPES + 1];
    dw_label labels[DW_MAX_LABELS + 1];
    unsigned shape_count, label_count;
} dw_sketch;

#define DW_PANEL_COLOR 0x14171effU
#define DW_WELL_COLOR 0xffffff14U
#define DW_ACCENT_COLOR 0x5eb1ffffU
#define DW_WARM_COLOR 0xffb454ffU
#define DW_TEXT_COLOR 0xe9ecf2ffU
#define DW_DIM_COLOR 0x9aa3b4ffU

#define DW_STYLE_TITLE ((dw_style){15, true, DW_TEXT_COLOR})
#define DW_STYLE_TEXT ((dw_style){13, false, DW_TEXT_COLOR})
#define DW_STYLE_NOTE ((dw_style){12, false, DW_DIM_COLOR})

dw_shape dw_shape_of(dw_rect box, float radius, uint32_t color);
dw_shape *dw_sketch_shape(dw_sketch *sketch, dw_rect box, float radius, uint32_t color);

/* Text is drawn over all shapes. This drops the labels so far that a shape at `box` should hide. */
void dw_sketch_cover(dw_sketch *sketch, dw_rect box);

typedef enum dw_align { DW_ALIGN_LEFT, DW_ALIGN_CENTRE, DW_ALIGN_RIGHT } dw_align;

/* Text that is too wide for the box ends in an ellipsis. */
dw_label *dw_sketch_text(dw_sketch *sketch, dw_rect box, dw_align align, dw_style style,
                         const char *format, ...) __attribute__((format(printf, 5, 6)));

float dw_sketch_width(const char *text, dw_style style);

/* Copies as many words of `*text` as fit in `width` to `line`, and moves past them. */
void dw_sketch_wrap(const char **text, dw_style style, float width, char *line, unsigned capacity);
