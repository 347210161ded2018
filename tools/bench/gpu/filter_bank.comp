#version 450
#extension GL_GOOGLE_include_directive : require
// Lifting's rival, with the same strips, loads and stores. It need not equal the CPU to the bit, so
// it may fuse its arithmetic, and filters rows first, which leaves only four columns to keep.
// The weights are the taps around an even output, and then those around an odd one.
#include "common/gpu/shaders/wavelet_pass.glsl"

const int TAPS = 2 * DW_WAVELET_REACH + 1;

vec4 window[TAPS]; // the last 2 * STEPS + 1 rows, which is all that both results need

float tap(bool odd, int offset) {
    return given.weights[(odd ? TAPS : 0) + DW_WAVELET_REACH + offset];
}

// One of the two filters is shorter.
bool has_tap(bool odd, int offset) {
    return abs(offset) <= (odd == UNDO ? STEPS : STEPS - 1);
}

vec4 filter_along(Row row) {
    vec4 result = vec4(0);
    [[unroll]] for (int i = 0; i < 4; i++)
        [[unroll]] for (int offset = -STEPS; offset <= STEPS; offset++)
            if (has_tap(i % 2 == 1, offset))
                result[i] += tap(i % 2 == 1, offset) * row.at[OWN + i + offset];
    return result;
}

vec4 filter_down(bool odd, int middle) {
    vec4 result = vec4(0);
    [[unroll]] for (int offset = -STEPS; offset <= STEPS; offset++)
        if (has_tap(odd, offset))
            result += tap(odd, offset) * window[middle + offset];
    return result;
}

void start(Row row) {
    window[2 * STEPS] = filter_along(row);
}

void advance(Row upper, Row lower, out vec4 upper_result, out vec4 lower_result) {
    [[unroll]] for (int i = 0; i < 2 * STEPS - 1; i++)
        window[i] = window[i + 2];
    window[2 * STEPS - 1] = filter_along(upper);
    window[2 * STEPS] = filter_along(lower);
    upper_result = filter_down(UNDO, STEPS);
    lower_result = filter_down(!UNDO, STEPS + 1);
}
