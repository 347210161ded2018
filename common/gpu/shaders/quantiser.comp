#version 450
#extension GL_GOOGLE_include_directive : require
// One plane's coefficients, counted in steps, to and from the words that are carried, as in
// common/filter/quantiser_kernels.c.
#include "common/gpu/shaders/prelude.glsl"

layout(local_size_x = DW_GPU_GROUP_WIDTH, local_size_y = DW_GPU_GROUP_HEIGHT) in;

layout(constant_id = 0) const bool RESTORE = false;

PARAMETERS(dw_quantiser_parameters);

layout(binding = 0) buffer Coefficients { float coefficients[]; };
layout(binding = 1) buffer Words { uint16_t words[]; };
layout(binding = 2) readonly buffer Previous { uint16_t previous[]; };

float unfold(int word) {
    return float(word >> 1 ^ -(word & 1));
}

float threshold_at(ivec2 place) {
    ivec2 low = ivec2(given.width, given.height);
    for (int level = 0; level < given.levels; level++) {
        low = (low + 1) >> 1;
        if (any(greaterThanEqual(place, low)))
            return given.thresholds[level];
    }
    return 0;
}

int quantise(float steps, float last, float threshold) {
    if (abs(steps) < (last == 0 ? threshold : threshold * 0.5))
        return 0;
    bool held = given.has_previous != 0 && abs(sum(steps, -last)) < DW_QUANTISER_HOLD;
    int whole = int(round_even(clamp(held ? last : steps, -DW_QUANTISER_MAX_STEPS, DW_QUANTISER_MAX_STEPS)));
    return whole << 1 ^ whole >> 31;
}

void main() {
    ivec2 place = ivec2(gl_GlobalInvocationID);
    bool carried = place.x < given.grid_width && place.y < given.grid_height;
    int at = place.y * given.width + place.x;
    int word = given.grid_start + place.y * given.grid_width + place.x;
    if (RESTORE && place.x < given.width && place.y < given.height)
        coefficients[at] = carried ? unfold(int(uint(words[word]))) : 0;
    if (!RESTORE && carried) {
        float last = given.has_previous != 0 ? unfold(int(uint(previous[word]))) : 0;
        words[word] = uint16_t(uint(quantise(coefficients[at], last, threshold_at(place))));
    }
}
