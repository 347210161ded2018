#include "common/pipeline/decoder.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "common/image/image.h"
#include "common/pipeline/coder.h"

/* Enough for the second that lies between a recording's keys, at up to 60 frames a second. */
#define BACKLOG_PACKETS 64
#define BACKLOG_BYTES ((size_t)64 << 20)

struct dw_decoder {
    dw_coder coder;
    dw_pool *picture_pool;
    uint64_t serial;
    dw_image image; /* of the last packet, once somebody has asked */

    /* The packets that are taken and not yet decoded. */
    unsigned waiting;
    size_t waiting_bytes;
    dw_packet backlog[BACKLOG_PACKETS];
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
    dw_decoder_reset(decoder);
    dw_coder_close(&decoder->coder);
    dw_pool_destroy(decoder->picture_pool);
    free(decoder);
}

static void clear_backlog(dw_decoder *decoder) {
    while (decoder->waiting)
        dw_packet_release(&decoder->backlog[--decoder->waiting]);
    decoder->waiting_bytes = 0;
}

void dw_decoder_reset(dw_decoder *decoder) {
    clear_backlog(decoder);
    dw_image_release(&decoder->image);
    dw_coder_forget(&decoder->coder);
}

static dw_status decode_packet(dw_decoder *decoder, const dw_packet *packet, dw_error *error) {
    dw_coder *coder = &decoder->coder;
    dw_image picture;
    DW_TRY(dw_chain_take_carried(coder->chain, decoder->picture_pool, &picture, error));
    void *pixels = (void *)picture.pixels;
    const void *previous = packet->key ? NULL : coder->picture.pixels;
    dw_status status =
        coder->codec->decode(coder->state, packet->data, packet->size, previous, pixels, error);
    dw_coder_remember(coder, picture, packet);
    return status;
}

static dw_status fail_no_past(dw_error *error) {
    return dw_fail(error, DW_ERROR_DATA, "an image needs the one before it, which is missing");
}

/* Leaves the coder with the picture of the last packet. */
static dw_status catch_up(dw_decoder *decoder, dw_error *error) {
    dw_status status = dw_decoder_packet(decoder)->data ? DW_OK : fail_no_past(error);
    for (unsigned i = 0; status == DW_OK && i < decoder->waiting; i++)
        status = decode_packet(decoder, &decoder->backlog[i], error);
    clear_backlog(decoder);
    if (status != DW_OK)
        dw_decoder_reset(decoder);
    return status;
}

bool dw_decoder_can_follow(const dw_decoder *decoder, const dw_packet *packet) {
    const dw_packet *last = dw_decoder_packet(decoder);
    return packet->key ||
           (last->data && !decoder->coder.codec->independent && packet->index == last->index + 1);
}

dw_status dw_decoder_take(dw_decoder *decoder, const dw_packet *packet, dw_error *error) {
    bool follows = dw_decoder_can_follow(decoder, packet);
    if (packet->key || !follows)
        dw_decoder_reset(decoder);
    if (!follows)
        return fail_no_past(error);
    if (decoder->waiting == BACKLOG_PACKETS || decoder->waiting_bytes > BACKLOG_BYTES)
        DW_TRY(catch_up(decoder, error));
    dw_image_release(&decoder->image);
    decoder->backlog[decoder->waiting++] = dw_packet_share(packet);
    decoder->waiting_bytes += packet->size;
    decoder->serial++;
    return DW_OK;
}

dw_status dw_decoder_image(dw_decoder *decoder, dw_image *image, dw_error *error) {
    dw_coder *coder = &decoder->coder;
    *image = (dw_image){0};
    DW_TRY(catch_up(decoder, error));
    if (!decoder->image.pixels)
        DW_TRY(dw_chain_invert(coder->chain, &coder->picture, &decoder->image, error));
    *image = dw_image_share(&decoder->image);
    return DW_OK;
}

dw_status dw_decoder_decode(dw_decoder *decoder, const dw_packet *packet, dw_image *image,
                            dw_error *error) {
    *image = (dw_image){0};
    DW_TRY(dw_decoder_take(decoder, packet, error));
    return dw_decoder_image(decoder, image, error);
}

const dw_packet *dw_decoder_packet(const dw_decoder *decoder) {
    return decoder->waiting ? &decoder->backlog[decoder->waiting - 1] : &decoder->coder.packet;
}

uint64_t dw_decoder_serial(const dw_decoder *decoder) {
    return decoder->serial;
}

dw_status dw_decoder_rekey(dw_decoder *decoder, dw_packet *packet, dw_error *error) {
    if (dw_decoder_packet(decoder)->key) {
        *packet = dw_packet_share(dw_decoder_packet(decoder));
        return DW_OK;
    }
    DW_TRY(catch_up(decoder, error));
    return dw_coder_rekey(&decoder->coder, packet, error);
}
