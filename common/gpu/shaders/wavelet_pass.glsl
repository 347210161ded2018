// One level of a wavelet transform, either way, in one pass over memory.
//
// Each invocation walks down a strip four columns wide, and keeps the rows that it still needs in
// registers. It also reads the four columns on either side, which the cache has from its
// neighbours. So it shares nothing with them, and never waits for them.
#include "common/gpu/shaders/prelude.glsl"
#include "common/transform/wavelet_edges.h"

layout(local_size_x = DW_GPU_STRIPS_ACROSS, local_size_y = DW_GPU_STRIPS_DOWN) in;

layout(constant_id = 0) const int STEPS = 4; // also how far a result reaches
layout(constant_id = 1) const bool PAIRED = false;
layout(constant_id = 2) const bool ROUNDED = false;
layout(constant_id = 3) const bool UNDO = false;
layout(constant_id = 4) const bool ALIGNED = false; // rows are whole vectors, and not tiny

PARAMETERS(dw_wavelet_parameters);

// No pass both reads and writes one buffer, so loads may move ahead of stores.
layout(binding = 0) restrict buffer Samples { float samples[]; };
layout(binding = 1) restrict buffer Details { float details[]; };
layout(binding = 2) restrict buffer Lows { float lows[]; };
layout(binding = 0) restrict buffer SampleQuads { vec4 sample_quads[]; };
layout(binding = 1) restrict buffer DetailPairs { vec2 detail_pairs[]; };
layout(binding = 2) restrict buffer LowPairs { vec2 low_pairs[]; };

// The strip's own columns are 4 to 7. Coefficients stand where their samples do: low-pass ones at
// the even places, and high-pass ones at the odd.
const int SPAN = 12, OWN = 4;
struct Row {
    float at[SPAN];
};

// The shader that includes this one defines these. It gets the strip's rows from the top: one, and
// then two at a time. Its results trail the last of them by STEPS and STEPS - 1 rows.
void start(Row row);
void advance(Row upper, Row lower, out vec4 upper_result, out vec4 lower_result);

int left;          // the strip's first column
int columns[SPAN]; // where each of a row's values comes from

// ---- Where coefficients lie ----

int band_row(int y, bool odd_row) {
    return (y >> 1) + (odd_row ? (given.height + 1) >> 1 : 0);
}

int detail_at(int x, int y, bool odd_column, bool odd_row) {
    return band_row(y, odd_row) * given.stride + (odd_column ? (given.width + 1) >> 1 : 0) + (x >> 1);
}

int low_at(int x, int y) {
    return (y >> 1) * given.low_stride + (x >> 1);
}

float gain_of(int column, bool odd_row) {
    return given.gains[(odd_row ? 2 : 0) + (column & 1)];
}

// ---- Reading ----

vec4 fetch_quad(int x, int y, bool odd_row) {
    if (!UNDO)
        return sample_quads[(y * given.width + x) >> 2];
    vec2 even = odd_row ? detail_pairs[detail_at(x, y, false, true) >> 1] : low_pairs[low_at(x, y) >> 1];
    vec2 odd = detail_pairs[detail_at(x, y, true, odd_row) >> 1];
    return vec4(even.x, odd.x, even.y, odd.y);
}

float fetch_one(int x, int y, bool odd_column, bool odd_row) {
    if (!UNDO)
        return samples[y * given.width + x];
    if (x < 0 || y < 0)
        return 0;
    return odd_column || odd_row ? details[detail_at(x, y, odd_column, odd_row)] : lows[low_at(x, y)];
}

Row fetch_row(int y, bool odd_row) {
    Row row;
    if (ALIGNED) {
        int twin = min(abs(y), 2 * (given.height - 1) - y);
        [[unroll]] for (int i = 0; i < SPAN; i += 4) {
            vec4 quad = fetch_quad(clamp(left - OWN + i, 0, given.width - 4), twin, odd_row);
            [[unroll]] for (int j = 0; j < 4; j++)
                row.at[i + j] = quad[j];
        }
    } else {
        int twin = dw_wavelet_extend(PAIRED, UNDO, y, given.height);
        [[unroll]] for (int i = 0; i < SPAN; i++)
            row.at[i] = fetch_one(columns[i], twin, (i & 1) != 0, odd_row);
    }
    return row;
}

// Haar needs nothing beyond an even side, so any values will do for it.
Row finish_row(Row fetched, bool odd_row) {
    Row row = fetched;
    [[unroll]] for (int i = 1; ALIGNED && i <= OWN; i++) {
        row.at[OWN - i] = left == 0 ? fetched.at[OWN + i] : fetched.at[OWN - i];
        row.at[7 + i] = left + 4 == given.width ? fetched.at[7 - i] : fetched.at[7 + i];
    }
    [[unroll]] for (int i = 0; UNDO && i < SPAN; i++)
        row.at[i] = product(row.at[i], gain_of(i, odd_row));
    return row;
}

// ---- Writing ----

void store_samples(int y, vec4 values) {
    if (ALIGNED)
        sample_quads[(y * given.width + left) >> 2] = values;
    [[unroll]] for (int i = 0; !ALIGNED && i < 4; i++)
        if (left + i < given.width)
            samples[y * given.width + left + i] = values[i];
}

void store_bands(int y, bool odd_row, vec4 values) {
    [[unroll]] for (int i = 0; i < 4; i++)
        values[i] = product(values[i], gain_of(i, odd_row));
    if (ALIGNED) {
        if (odd_row)
            detail_pairs[detail_at(left, y, false, true) >> 1] = values.xz;
        else
            low_pairs[low_at(left, y) >> 1] = values.xz;
        detail_pairs[detail_at(left, y, true, odd_row) >> 1] = values.yw;
        return;
    }
    [[unroll]] for (int i = 0; i < 4; i++) {
        bool odd_column = (i & 1) != 0;
        if (left + i < given.width && (odd_column || odd_row))
            details[detail_at(left + i, y, odd_column, odd_row)] = values[i];
        else if (left + i < given.width)
            lows[low_at(left + i, y)] = values[i];
    }
}

void store_row(int y, bool odd_row, vec4 values) {
    if (UNDO)
        store_samples(y, values);
    else
        store_bands(y, odd_row, values);
}

// Synthesis finishes an odd row and then an even one, so its strips start a row early.
void main() {
    left = 4 * int(gl_GlobalInvocationID.x);
    int top = given.rows * int(gl_GlobalInvocationID.y) - (UNDO ? 1 : 0);
    int end = min(top + given.rows, given.height);
    if (left >= given.width || top >= end)
        return;
    [[unroll]] for (int i = 0; !ALIGNED && i < SPAN; i++)
        columns[i] = dw_wavelet_extend(PAIRED, UNDO, left - OWN + i, given.width);

    start(finish_row(fetch_row(top - STEPS, UNDO), UNDO));
    for (int y = top - 2 * STEPS + 2; y < end; y += 2) {
        Row upper = finish_row(fetch_row(y + STEPS - 1, !UNDO), !UNDO);
        Row lower = finish_row(fetch_row(y + STEPS, UNDO), UNDO);
        vec4 upper_result, lower_result;
        advance(upper, lower, upper_result, lower_result);
        if (y >= max(top, 0))
            store_row(y, UNDO, upper_result);
        if (y >= top && y + 1 < end)
            store_row(y + 1, !UNDO, lower_result);
    }
}
