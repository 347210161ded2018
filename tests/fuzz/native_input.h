/* Turns a fuzzer's bytes into choices for the native codec. Past their end, every choice is 0. */
#pragma once

#include "common/simd/cpu.h"
#include "tests/fuzz/fuzz.h"
#include "tests/kernels/native_rig.h"
#include "tests/kernels/native_scenes.h"

typedef struct fuzz_input {
    const uint8_t *data;
    size_t size;
} fuzz_input;

static inline uint8_t take_byte(fuzz_input *input) {
    if (input->size == 0)
        return 0;
    input->size--;
    return *input->data++;
}

static inline uint16_t take_word(fuzz_input *input) {
    uint8_t low = take_byte(input);
    return low | take_byte(input) << 8;
}

/* One that can be drawn in this format. */
static inline scene take_scene(fuzz_input *input, const dw_format *format) {
    return dw_pixel_is_depth(format->pixel)
               ? take_byte(input) % SCENE_BAYER
               : SCENE_BAYER + take_byte(input) % (SCENE_COUNT - SCENE_BAYER);
}

/* This also picks the CPU level. Images are narrow, since the time goes by columns. */
static inline dw_codec_setup take_setup(fuzz_input *input, scene *kind) {
    dw_cpu level = take_byte(input) % DW_CPU_COUNT;
    dw_cpu_use(dw_cpu_supports(level) ? level : DW_CPU_SCALAR);
    *kind = take_byte(input) % SCENE_COUNT;
    uint32_t width = 1 + (take_byte(input) + 11) % 20, height = 1 + (take_word(input) + 99) % 300;
    dw_codec_setup setup = {scene_format(*kind, width, height)};
    uint8_t choices = take_byte(input);
    setup.steady = scene_is_steady(*kind) ^ (choices & 1);
    if (choices & 2 && dw_pixel_is_depth(setup.format.pixel))
        setup.format.hole = take_word(input);
    if (choices & 4 && dw_pixel_is_depth(setup.format.pixel))
        setup.sparse_rows = 1 + take_byte(input);
    return setup;
}
