// What every shader starts with. None uses subgroups, so their width cannot change a result.
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_spirv_intrinsics : require

// RoundingModeRTE for 32 bits. Without it a driver may round every sum and product towards zero.
spirv_execution_mode(capabilities = [4467], 4462, 32);

#include "common/filter/constants.h"
#include "common/gpu/shaders/parameters.h"

#define PARAMETERS(type) layout(push_constant, std430) uniform Parameters { type given; }

// `precise` forbids fusing and reordering, which would round otherwise than the CPU does.
float product(float a, float b) {
    precise float result = a * b;
    return result;
}

float sum(float a, float b) {
    precise float result = a + b;
    return result;
}

float round_even(float value) {
    return sum(sum(value, DW_ROUNDER), -DW_ROUNDER);
}

int divide_up(int value, int unit) {
    return (value + unit - 1) / unit;
}
