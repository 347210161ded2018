/* The input damages a sound key packet or the packet after it. Decoding gives an error or an image,
 * and a sound key packet decodes afterwards. */
#include "tests/fuzz/simple_codecs.h"

static dw_packet encode(fuzzed_stream *stream, unsigned frame, bool key) {
    dw_image image;
    uint8_t *pixels = dw_image_take(&image, stream->pool, &stream->format);
    for (size_t i = 0; i < dw_format_size(&stream->format); i++)
        pixels[i] = i / 37 + (i % 50 < 6 ? frame : 0);
    dw_packet packet;
    require(dw_encoder_encode(stream->encoder, &image, key, &packet, NULL) == DW_OK);
    dw_image_release(&image);
    return packet;
}

/* Each three bytes are a place and its new value; a last byte or two cut the packet. */
static void damage(dw_packet *packet, const uint8_t *data, size_t size) {
    for (; size >= 3; data += 3, size -= 3)
        ((uint8_t *)packet->data)[dw_load16(data) % packet->size] = data[2];
    if (size > 0)
        packet->size = packet->size * data[0] / 256;
}

static dw_status decode(fuzzed_stream *stream, dw_packet packet) {
    dw_image image;
    dw_status status = dw_decoder_decode(stream->decoder, &packet, &image, NULL);
    if (status == DW_OK)
        dw_image_release(&image);
    dw_packet_release(&packet);
    return status;
}

void make_seeds(void) {
    seed_streams((uint8_t[]){1, 9, 0, 7});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzzed_stream stream;
    if (size <= STREAM_CHOICE_BYTES || !open_stream(&stream, data, "none"))
        return 0;
    for (unsigned frame = 0; frame < 2; frame++) {
        dw_packet packet = encode(&stream, frame, false);
        if (frame == data[STREAM_CHOICE_BYTES] % 2U)
            damage(&packet, data + STREAM_CHOICE_BYTES + 1, size - STREAM_CHOICE_BYTES - 1);
        dw_status status = decode(&stream, packet);
        require(status == DW_OK || status == DW_ERROR_DATA);
    }
    require(decode(&stream, encode(&stream, 2, true)) == DW_OK);
    close_stream(&stream);
    return 0;
}
