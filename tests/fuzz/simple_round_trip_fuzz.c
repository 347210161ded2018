/* The input paints frames, which must come back as the median filter alone leaves them. */
#include "common/filter/chain.h"
#include "tests/fuzz/simple_codecs.h"

#define FRAMES 3

/* Each two bytes are a value and a length, and they repeat from a place that the frame picks. */
static dw_image paint(fuzzed_stream *stream, unsigned frame, const uint8_t *data, size_t pairs) {
    dw_image image;
    uint8_t *pixels = dw_image_take(&image, stream->pool, &stream->format);
    size_t size = dw_format_size(&stream->format);
    for (size_t at = 0, pair = frame; at < size; pair++) {
        const uint8_t *run = data + pair % pairs * 2;
        size_t length = DW_MIN(size - at, 1U + (run[1] < 128 ? 0 : run[1] - 128));
        memset(pixels + at, run[0], length);
        at += length;
    }
    return image;
}

static void check_frame(fuzzed_stream *stream, dw_chain *filter, dw_image image) {
    dw_packet packet;
    dw_image filtered, back;
    require(dw_chain_run(filter, &image, &filtered, NULL) == DW_OK);
    require(dw_encoder_encode(stream->encoder, &image, false, &packet, NULL) == DW_OK);
    require(dw_decoder_decode(stream->decoder, &packet, &back, NULL) == DW_OK);
    require(dw_encoder_output(stream->encoder)->max_error == DW_LOSSY ||
            memcmp(back.pixels, filtered.pixels, dw_format_size(&stream->format)) == 0);
    dw_packet_release(&packet);
    dw_image_release(&back);
    dw_image_release(&filtered);
    dw_image_release(&image);
}

void make_seeds(void) {
    seed_streams((uint8_t[]){1, 3, 200, 5});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { HEAD = STREAM_CHOICE_BYTES + 1 };
    if (size < HEAD + 2)
        return 0;
    const char *text = data[HEAD - 1] % 2 ? "median:radius=3" : "none";
    fuzzed_stream stream;
    dw_chain *filter;
    if (!open_stream(&stream, data, text))
        return 0;
    require(dw_chain_create(text, &stream.format, false, NULL, &filter, NULL) == DW_OK);
    for (unsigned frame = 0; frame < FRAMES; frame++)
        check_frame(&stream, filter, paint(&stream, frame, data + HEAD, (size - HEAD) / 2));
    dw_chain_destroy(filter);
    close_stream(&stream);
    return 0;
}
