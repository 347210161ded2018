#version 450
#extension GL_GOOGLE_include_directive : require
// Lifting, in the order of proto/carried-forms.md: analysis takes columns first, and synthesis rows.
// The weights are a weight and a bias for each turn.
#include "common/gpu/shaders/wavelet_pass.glsl"

Row above[DW_WAVELET_REACH]; // for each turn, the upper neighbour of the next row that it changes

bool changes_odd(int turn) {
    return ((turn & 1) != 0) == UNDO;
}

float lift(int turn, float target, float before, float after) {
    float partner = changes_odd(turn) ? before : after;
    float neighbours = PAIRED ? sum(partner, partner) : sum(before, after);
    float change = product(neighbours, given.weights[2 * turn]);
    if (ROUNDED)
        change = round_even(sum(change, given.weights[2 * turn + 1]));
    return sum(target, UNDO ? -change : change);
}

// Only the strip's own columns come out right. The compiler drops the work on the others.
Row lift_along(Row row) {
    [[unroll]] for (int turn = 0; turn < STEPS; turn++)
        [[unroll]] for (int i = 1; i < SPAN - 1; i++)
            if (((i & 1) != 0) == changes_odd(turn))
                row.at[i] = lift(turn, row.at[i], row.at[i - 1], row.at[i + 1]);
    return row;
}

vec4 finish(Row lifted) {
    Row row = UNDO ? lifted : lift_along(lifted);
    return vec4(row.at[OWN], row.at[OWN + 1], row.at[OWN + 2], row.at[OWN + 3]);
}

void start(Row row) {
    [[unroll]] for (int turn = 0; turn < STEPS; turn++)
        above[turn] = UNDO ? lift_along(row) : row;
}

void advance(Row upper, Row lower, out vec4 upper_result, out vec4 lower_result) {
    Row target = UNDO ? lift_along(upper) : upper;
    Row below = UNDO ? lift_along(lower) : lower;
    [[unroll]] for (int turn = 0; turn < STEPS; turn++) {
        Row before = above[turn];
        above[turn] = below;
        [[unroll]] for (int i = 0; i < SPAN; i++)
            below.at[i] = lift(turn, target.at[i], before.at[i], below.at[i]);
        target = before;
    }
    upper_result = finish(below);
    lower_result = finish(above[STEPS - 1]);
}
