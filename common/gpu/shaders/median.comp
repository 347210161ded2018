#version 450
#extension GL_GOOGLE_include_directive : require
// The dead band of common/filter/median_kernels.c, 16 bytes to an invocation.
#include "common/gpu/shaders/prelude.glsl"

layout(local_size_x = DW_GPU_GROUP) in;

layout(constant_id = 0) const int SAMPLES = DW_SAMPLES_BYTES;
layout(constant_id = 1) const bool NOISE = false;

PARAMETERS(dw_median_parameters);

layout(binding = 0) readonly buffer Input { uvec4 inputs[]; };
layout(binding = 1) readonly buffer Held { uvec4 held[]; };
layout(binding = 2) writeonly buffer Output { uvec4 outputs[]; };
layout(binding = 3) readonly buffer Pattern { uint8_t pattern[]; };
layout(binding = 4) readonly buffer Offsets { int offsets[]; }; // for each block of each slice

const int BYTES = SAMPLES == DW_SAMPLES_BYTES ? 1 : 2;

int metric_band(int value) {
    float widest = min(sum(product(value, given.cap), DW_HALF_A_HUNDREDTH), DW_WIDEST_BAND);
    int growing = int(min(product(product(value, value), given.growth), widest)) + 1;
    return max(min(growing, int(widest)), given.radius);
}

bool is_hole(int value) {
    return SAMPLES != DW_SAMPLES_BYTES && value == given.hole ||
           SAMPLES == DW_SAMPLES_METRIC && (value == 0 || value == 65535);
}

bool keeps(int now, int old) {
    int band = SAMPLES == DW_SAMPLES_METRIC ? metric_band(now) : given.radius;
    return abs(now - old) <= band && !is_hole(now) && !is_hole(old);
}

void main() {
    int slice = int(gl_WorkGroupID.y), in_slice = 16 * int(gl_GlobalInvocationID.x);
    int at = slice * given.slice_size + in_slice;
    if (in_slice >= given.slice_size || at >= given.size)
        return;
    int block = slice * divide_up(given.slice_size, DW_NOISE_BLOCK_BYTES) + in_slice / DW_NOISE_BLOCK_BYTES;
    int noise = NOISE ? offsets[block] + in_slice % DW_NOISE_BLOCK_BYTES : 0;
    uvec4 now = inputs[at / 16], old = held[at / 16];
    [[unroll]] for (int byte = 0; byte < 16; byte += BYTES) {
        int word = byte / 4, bit = byte % 4 * 8;
        uint last = bitfieldExtract(old[word], bit, 8 * BYTES);
        bool let_through = NOISE && uint(pattern[noise + byte]) != 0;
        if (!let_through && keeps(int(bitfieldExtract(now[word], bit, 8 * BYTES)), int(last)))
            now[word] = bitfieldInsert(now[word], last, bit, 8 * BYTES);
    }
    outputs[at / 16] = now;
}
