/* What the two fuzzers of the simple codecs share: a stream whose shape the input picks. */
#pragma once

#include "common/pipeline/encoder.h"
#include "common/pipeline/profile.h"
#include "tests/fuzz/fuzz.h"

#define STREAM_CHOICE_BYTES 4

typedef struct fuzzed_stream {
    dw_format format;
    dw_pool *pool;
    dw_encoder *encoder;
    dw_decoder *decoder;
} fuzzed_stream;

static const char *const CODECS[] = {"rle", "none", "lz4", "zlib", "jpeg", "vp8"};

/* Each codec on each kind of pixel, with these bytes after the choices. */
static inline void seed_streams(const uint8_t rest[4]) {
    for (size_t codec = 0; codec < DW_COUNT(CODECS); codec++)
        for (int pixel = 0; pixel < DW_PIXEL_YUYV; pixel++)
            SEED_BYTES(codec, pixel, 47, 17, rest[0], rest[1], rest[2], rest[3]);
}

/* False if this build has no such codec for those pixels. */
static inline bool open_stream(fuzzed_stream *stream, const uint8_t choice[STREAM_CHOICE_BYTES],
                               const char *filter) {
    dw_pixel pixel = DW_PIXEL_DISPARITY + choice[1] % DW_PIXEL_YUYV;
    stream->format = (dw_format){pixel, 1 + choice[2] % 80, 1 + choice[3] % 24,
                                 pixel == DW_PIXEL_METRIC ? 1000 : 0};
    dw_pipeline pipeline;
    if (dw_format_check(&stream->format, NULL) != DW_OK ||
        dw_pipeline_make(dw_pixel_stream(pixel), filter, CODECS[choice[0] % DW_COUNT(CODECS)],
                         &pipeline, NULL) != DW_OK ||
        dw_encoder_create(&(dw_stream_info){stream->format}, &pipeline, 30, NULL, &stream->encoder,
                          NULL) != DW_OK)
        return false;
    require(dw_decoder_create(dw_encoder_output(stream->encoder), NULL, &stream->decoder, NULL) ==
            DW_OK);
    stream->pool = dw_pool_create();
    return true;
}

static inline void close_stream(fuzzed_stream *stream) {
    dw_encoder_destroy(stream->encoder);
    dw_decoder_destroy(stream->decoder);
    dw_pool_destroy(stream->pool);
}
