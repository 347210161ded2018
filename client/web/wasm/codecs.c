/* The filters and lossy codecs of the page's profiles. The browser decodes a lossy packet, in its
 * own time and into its own memory, so these leave their pixels unwritten. */
#include <string.h>

#include "client/web/wasm/bridge.h"
#include "common/codec/codec.h"
#include "common/codec/lossy_syntax.h"
#include "common/filter/stage.h"

extern const dw_stage_type dw_stage_within, dw_stage_median;

const dw_syntax *const dw_stage_table[] = {&dw_stage_within.syntax, &dw_stage_median.syntax, NULL};

static dw_status create(const dw_codec_setup *setup, void **state, dw_error *error) {
    (void)setup, (void)state, (void)error;
    return DW_OK;
}

static dw_status decode_jpeg(void *state, const uint8_t *packet, size_t size, const void *previous,
                             void *pixels, dw_error *error) {
    (void)state, (void)previous, (void)pixels, (void)error;
    js_decode_jpeg(packet, size);
    return DW_OK;
}

static dw_status decode_vp8(void *state, const uint8_t *packet, size_t size, const void *previous,
                            void *pixels, dw_error *error) {
    (void)state, (void)pixels, (void)error;
    js_decode_vp8(packet, size, !previous);
    return DW_OK;
}

const dw_codec_type dw_codec_jpeg = {
    .syntax = DW_JPEG_SYNTAX,
    .lossy = true,
    .independent = true,
    .create = create,
    .decode = decode_jpeg,
};

const dw_codec_type dw_codec_vp8 = {
    .syntax = DW_VP8_SYNTAX,
    .lossy = true,
    .create = create,
    .decode = decode_vp8,
};

static bool has_jpeg, has_vp8;

void stream_set_codecs(bool jpeg, bool vp8) {
    has_jpeg = jpeg;
    has_vp8 = vp8;
}

const char *codecs_substitute(const char *codec) {
    if (!codec || strcmp(codec, "native") == 0)
        return NULL;
    if (strcmp(codec, "vp8") == 0)
        return has_vp8 ? NULL : has_jpeg ? "jpeg" : "native";
    return strcmp(codec, "jpeg") == 0 && has_jpeg ? NULL : "native";
}
