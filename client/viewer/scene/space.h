/* Points in the camera's space, and places in the window. */
#pragma once

#include <stdbool.h>

#include "common/geometry/vec3.h" /* here in metres: x right, y down, z forward */
#include "depthwire.h"

/* Window units (CSS pixels in a browser), from the top left corner. */
typedef struct dw_spot {
    float x, y;
} dw_spot;

typedef struct dw_rect {
    float x, y, width, height;
} dw_rect;

/* Distances along the camera's axis, in metres. */
typedef struct dw_span {
    float near, far;
} dw_span;

static inline bool dw_rect_holds(dw_rect rect, dw_spot spot) {
    return spot.x >= rect.x && spot.x < rect.x + rect.width && spot.y >= rect.y &&
           spot.y < rect.y + rect.height;
}

static inline bool dw_rect_meets(dw_rect a, dw_rect b) {
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height &&
           b.y < a.y + a.height;
}

static inline dw_spot dw_rect_centre(dw_rect rect) {
    return (dw_spot){rect.x + rect.width / 2, rect.y + rect.height / 2};
}

/* Larger on every side; a negative margin shrinks it. */
static inline dw_rect dw_rect_grow(dw_rect rect, float margin) {
    return (dw_rect){rect.x - margin, rect.y - margin, rect.width + 2 * margin,
                     rect.height + 2 * margin};
}
