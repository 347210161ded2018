/* The packed layouts against the plain decoder of their model. Lists and patches, which they share
 * with other layouts, are read by the codec's own code. */
#include "common/codec/native/bands.h"
#include "common/codec/native/corrections.h"
#include "tests/kernels/check.h"
#include "tests/kernels/native_rig.h"
#include "tests/kernels/native_scenes.h"
#include "tests/reference/packed.h"

enum { WIDTH = 48, HEIGHT = 70, PIXELS = WIDTH * HEIGHT };

typedef struct plain_coder {
    dw_rans_decoder states;
    const dw_odds *odds;
} plain_coder;

static uint8_t pop_symbol(plain_coder *coder, unsigned state, unsigned context) {
    uint32_t slot = coder->states.low[state], start = 65536, end = 0;
    uint8_t passed = 0;
    for (; slot < start; passed++) {
        uint32_t root = passed < DW_SYMBOLS - 1 ? coder->odds->roots[passed][context] : 0;
        end = start;
        start = root * root;
    }
    uint32_t x = (end - start) * coder->states.high[state] + slot - start;
    if (x < 65536) {
        const uint8_t *word = dw_take_bytes(coder->states.reader, 2);
        CHECK(word);
        x = x << 16 | dw_load16(word);
    }
    coder->states.low[state] = x;
    coder->states.high[state] = x >> 16;
    return passed - 1;
}

static void plain_step(void *coder, const uint8_t *contexts, uint8_t *symbols) {
    for (unsigned odd = 0; odd < 2; odd++)
        for (unsigned lane = odd; lane < PACKED_GROUP; lane += 2)
            symbols[lane] = pop_symbol(coder, lane / 2, contexts[lane]);
}

static void take_layer(dw_band_job job, int components, const uint8_t *past, dw_byte_reader *reader,
                       uint8_t *samples) {
    plain_coder coder = {.odds = job.band->odds};
    packed_layer layer = {components == 4 ? WIDTH / 2 : WIDTH,
                          HEIGHT,
                          components,
                          .past = past,
                          .escapes = job.scratch->numbers,
                          .step = plain_step,
                          .coder = &coder};
    for (int component = 0; component < components; component++)
        for (int tap = 0; tap < packed_taps(components, component); tap++)
            layer.weights[component][tap] = (dw_take_byte(reader) ^ 128) - 128;
    dw_odds_take_patch(job.band->odds, reader);
    layer.escape_count = dw_band_take_list(job, 1, 1, reader, &coder.states);
    CHECK(packed_decode(&layer, samples));
    dw_rans_decoder_finish(&coder.states);
}

static void convert(dw_band_job job, unsigned mode, const uint8_t *samples, dw_byte_reader *reader,
                    uint8_t *rgb) {
    for (size_t i = 0; i < PIXELS; i++) {
        const uint8_t *pair = samples + i / 2 * 4, *pixel = samples + 3 * i;
        if (mode % 16 == DW_LAYOUT_YUYV)
            packed_convert(mode / 16, pair[i % 2 * 2], pair[1], pair[3], rgb + 3 * i);
        else
            packed_convert(mode / 16, pixel[0], pixel[1], pixel[2], rgb + 3 * i);
    }
    if (!dw_take_count(reader, 1))
        return;
    dw_rans_decoder coder;
    CHECK(dw_corrections_apply(job, dw_band_take_list(job, DW_SLOT_LIST, 2, reader, &coder), rgb));
}

static void check_scene(scene kind, unsigned frames) {
    native_end sender = native_open((dw_codec_setup){scene_format(kind, WIDTH, HEIGHT)});
    dw_bands bands;
    CHECK(dw_bands_init(&bands, &sender.format, 1, false, 1));
    const dw_band_job job = {bands.bands, bands.scratch};
    uint8_t past[3 * PIXELS] = {0}, samples[3 * PIXELS], rgb[3 * PIXELS];
    for (unsigned frame = 0; frame < frames; frame++) {
        scene_draw(kind, &sender.format, frame, native_next_image(&sender));
        CHECK(native_encode(&sender, frame == 0));
        dw_byte_reader reader = {sender.packet + sizeof(uint32_t), sender.packet + sender.size};
        unsigned mode = dw_take_byte(&reader);
        CHECK(dw_layout_is_packed(mode % 16));
        bool paired = kind == SCENE_YUYV || mode % 16 == DW_LAYOUT_YUYV;
        take_layer(job, paired ? 4 : 3, past, &reader, samples);
        if (mode != DW_LAYOUT_PACKED)
            convert(job, mode, samples, &reader, rgb);
        CHECK(!reader.failed && reader.at == reader.end);
        CHECK(memcmp(mode == DW_LAYOUT_PACKED ? samples : rgb, sender.image, sender.image_size) ==
              0);
        memcpy(past, samples, sizeof past);
    }
    dw_bands_destroy(&bands);
    native_close(&sender);
}

KERNEL_TEST(native_packed_layouts_are_as_specified) {
    check_scene(SCENE_YUYV, 2);
    check_scene(SCENE_SMOOTH_RGB, 2);
    check_scene(SCENE_YUV_IN_RGB, 2);
    check_scene(SCENE_YUYV_IN_RGB, DW_YUV_RULE_COUNT + 1);
}
