#version 450
#extension GL_GOOGLE_include_directive : require
// 8-bit pixels to and from planes of floats, as in common/filter/color_kernels.c.
#include "common/gpu/shaders/prelude.glsl"

layout(local_size_x = DW_GPU_GROUP_WIDTH, local_size_y = DW_GPU_GROUP_HEIGHT) in;

layout(constant_id = 0) const int PASS = DW_PASS_TO_PLANES;
layout(constant_id = 1) const int PLANES = 1; // grey, 3 for RGB, or 4 for a mosaic

PARAMETERS(dw_color_parameters);

layout(binding = 0) buffer Pixels { uint8_t pixels[]; };
layout(binding = 1) buffer Plane0 { float plane0[]; };
layout(binding = 2) buffer Plane1 { float plane1[]; };
layout(binding = 3) buffer Plane2 { float plane2[]; };
layout(binding = 4) buffer Plane3 { float plane3[]; };

int byte_at(ivec2 place, int plane) {
    if (PLANES == 4)
        return ((2 * place.y + plane / 2) * given.width + place.x) * 2 + plane % 2;
    return (place.y * given.width + place.x) * PLANES + plane;
}

void to_planes(ivec2 place, int at) {
    vec4 values = vec4(0);
    [[unroll]] for (int plane = 0; plane < PLANES; plane++)
        values[plane] = float(uint(pixels[byte_at(place, plane)])) * DW_SAMPLE_UNIT;
    // These are small whole numbers, so nothing is rounded.
    float outer = (values.r + values.b) * 0.25, green = values.g * 0.5;
    if (PLANES == 3)
        values.rgb = vec3(green + outer, (values.r - values.b) * 0.5, green - outer);
    plane0[at] = values[0];
    if (PLANES > 1) {
        plane1[at] = values[1];
        plane2[at] = values[2];
    }
    if (PLANES > 3)
        plane3[at] = values[3];
}

void from_planes(ivec2 place, int at) {
    vec4 values = vec4(plane0[at], PLANES > 1 ? plane1[at] : 0, PLANES > 1 ? plane2[at] : 0,
                       PLANES > 3 ? plane3[at] : 0);
    float rest = sum(values[0], -values[2]);
    if (PLANES == 3)
        values.rgb = vec3(sum(rest, values[1]), sum(values[0], values[2]), sum(rest, -values[1]));
    [[unroll]] for (int plane = 0; plane < PLANES; plane++) {
        float level = clamp(product(values[plane], 1 / DW_SAMPLE_UNIT), 0, 255);
        pixels[byte_at(place, plane)] = uint8_t(uint(round_even(level)));
    }
}

void main() {
    ivec2 place = ivec2(gl_GlobalInvocationID);
    if (place.x >= given.width || place.y >= given.height)
        return;
    if (PASS == DW_PASS_TO_PLANES)
        to_planes(place, place.y * given.width + place.x);
    else
        from_planes(place, place.y * given.width + place.x);
}
