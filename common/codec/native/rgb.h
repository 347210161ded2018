/* RGB as planes of bytes: either its three channels, or the mosaic that a driver made it from. */
#pragma once

#include "common/simd/cpu.h"

/* How drivers fill in a mosaic. The two of OpenNI and ROS differ from libfreenect's in averaging
 * four diagonal neighbours at once, and in favouring the smoother direction for green. */
typedef enum dw_rule { DW_RULE_FREENECT, DW_RULE_EDGE, DW_RULE_WEIGHTED, DW_RULE_COUNT } dw_rule;

/* A picture that was mirrored or cropped may start one column or row into the mosaic's pattern. */
typedef struct dw_recipe {
    dw_rule rule;
    bool shift_x, shift_y;
} dw_recipe;

/* A recipe as the four bits of a band's variant. Check the rule of one that was read. */
static inline unsigned dw_recipe_variant(dw_recipe recipe) {
    return recipe.rule | recipe.shift_x << 2 | recipe.shift_y << 3;
}

static inline dw_recipe dw_recipe_of(unsigned variant) {
    return (dw_recipe){variant & 3, variant >> 2 & 1, variant >> 3 & 1};
}

/* The planes' order in memory and in the stream. */
enum { DW_GREEN_PLANE, DW_RED_PLANE, DW_BLUE_PLANE, DW_RGB_PLANES };

typedef struct dw_rgb_kernels {
    /* The planes are `count` bytes each, back to back. */
    void (*split)(const uint8_t *rgb, size_t count, uint8_t *planes);
    void (*merge)(const uint8_t *planes, size_t count, uint8_t *rgb);
    /* One row of planes from three rows of a mosaic, by one of OpenNI's rules. The rows
     * need DW_BUFFER_SLACK. */
    void (*interpolate)(dw_rule rule, const uint8_t *const rows[3], uint32_t width, bool odd,
                        uint8_t *planes);
    /* Sets a bit for each byte that differs, 64 to a word, and returns their number. Both rows
     * need DW_BUFFER_SLACK. */
    size_t (*compare)(const uint8_t *a, const uint8_t *b, size_t size, uint64_t *different);
} dw_rgb_kernels;

DW_DECLARE_KERNELS(dw_rgb);
