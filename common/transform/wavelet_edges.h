/* What lies beyond the ends of a line. This is both C and GLSL. */
#ifndef DW_WAVELET_EDGES_H
#define DW_WAVELET_EDGES_H

#ifdef VULKAN
#define DW_SHARED_FUNCTION
#else
#include <stdbool.h>
#define DW_SHARED_FUNCTION static inline
#endif

/* The furthest that a result depends on a sample. */
#define DW_WAVELET_REACH 4

/* The place whose value stands at `at`, outside a signal of `count` values; or -1 for a zero, which
 * is what a signal of coefficients has where that would mix the two bands. */
DW_SHARED_FUNCTION int dw_wavelet_extend(bool haar, bool coefficients, int at, int count) {
    int twin = at;
    if (haar || count == 1)
        twin = at < 0 ? 0 : at < count ? at : count - 1;
    while (twin < 0 || twin >= count)
        twin = twin < 0 ? -twin : 2 * (count - 1) - twin;
    return coefficients && ((twin ^ at) & 1) != 0 ? -1 : twin;
}

#endif
