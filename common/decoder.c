#include "common/decoder.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "common/coder.h"
#include "common/error.h"
#include "common/image.h"

struct dw_decoder {
    dw_coder coder;
    dw_pool *picture_pool;
    uint64_t serial;
};

/* Each decoder counts in a range of its own, which lasts a thousand years at 30 fps. */
static uint64_t first_serial(void) {
    static atomic_uint decoders;
    return (uint64_t)(atomic_fetch_add(&decoders, 1) + 1) << 40;
}

dw_status dw_decoder_create(const dw_stream_info *info, dw_workers *workers, dw_decoder **decoder,
                            dw_error *error) {
    DW_TRY(dw_format_check(&info->format, error));
    dw_decoder *made = calloc(1, sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    made->serial = first_serial();
    made->picture_pool = dw_pool_create();
    dw_codec_setup setup = {.format = info->format, .workers = workers, .decoding = true};
    dw_status status = made->picture_pool
                           ? dw_coder_open(&made->coder, &info->pipeline, setup, error)
                           : dw_fail_memory(error);
    if (status == DW_OK) {
        *decoder = made;
        return DW_OK;
    }
    dw_decoder_destroy(made);
    if (status != DW_ERROR_USAGE)
        return status;
    /* The words are the sender's, so this is not the caller's mistake. */
    return dw_fail(error, DW_ERROR_UNSUPPORTED, "this build cannot decode the stream: %s",
                   error ? error->message : "");
}

void dw_decoder_destroy(dw_decoder *decoder) {
    if (!decoder)
        return;
    dw_coder_close(&decoder->coder);
    dw_pool_destroy(decoder->picture_pool);
    free(decoder);
}

bool dw_decoder_can_follow(const dw_decoder *decoder, const dw_packet *packet) {
    const dw_coder *coder = &decoder->coder;
    return packet->key || (coder->picture.pixels && !coder->codec->independent &&
                           packet->index == coder->packet.index + 1);
}

static dw_status decode_picture(dw_decoder *decoder, const dw_packet *packet, dw_image *picture,
                                dw_error *error) {
    dw_coder *coder = &decoder->coder;
    if (!dw_decoder_can_follow(decoder, packet))
        return dw_fail(error, DW_ERROR_DATA, "an image needs the one before it, which is missing");
    void *pixels = dw_image_take(picture, decoder->picture_pool, &coder->format);
    if (!pixels)
        return dw_fail_memory(error);
    const void *previous = packet->key ? NULL : coder->picture.pixels;
    return coder->codec->decode(coder->state, packet->data, packet->size, previous, pixels, error);
}

dw_status dw_decoder_decode(dw_decoder *decoder, const dw_packet *packet, dw_image *image,
                            dw_error *error) {
    dw_image picture = {0};
    *image = (dw_image){0};
    dw_status status = decode_picture(decoder, packet, &picture, error);
    if (status != DW_OK) {
        dw_image_release(&picture);
        dw_decoder_reset(decoder);
        return status;
    }
    dw_coder_remember(&decoder->coder, picture, packet);
    decoder->serial++;
    return dw_chain_invert(decoder->coder.chain, &picture, image, error);
}

void dw_decoder_reset(dw_decoder *decoder) {
    dw_coder_forget(&decoder->coder);
}

const dw_packet *dw_decoder_packet(const dw_decoder *decoder) {
    return &decoder->coder.packet;
}

const dw_image *dw_decoder_picture(const dw_decoder *decoder) {
    return &decoder->coder.picture;
}

uint64_t dw_decoder_serial(const dw_decoder *decoder) {
    return decoder->serial;
}

dw_status dw_decoder_rekey(dw_decoder *decoder, dw_packet *packet, dw_error *error) {
    return dw_coder_rekey(&decoder->coder, packet, error);
}
