#include "common/pipeline/decoder.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "common/image/image.h"
#include "common/pipeline/coder.h"

/* The most that an image holds on to. A recording's keys lie a second, or 60 frames, apart. */
#define HISTORY_PACKETS 64
#define HISTORY_BYTES ((size_t)64 << 20)

struct dw_decoder {
    dw_stream_info info;
    dw_coder coder;
    uint64_t decoded; /* the serial of the coder's picture; 0 for none */
    dw_pool *picture_pool, *coded_pool;

    dw_coded_image *newest; /* that was taken */
    uint64_t serial;
    unsigned history_packets; /* back to a key; HISTORY_PACKETS where that is not kept */
    size_t history_bytes;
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
    made->info = *info;
    made->serial = first_serial();
    made->picture_pool = dw_pool_create();
    made->coded_pool = dw_pool_create();
    dw_codec_setup setup = {.format = info->format, .workers = workers, .decoding = true};
    dw_status status = made->picture_pool && made->coded_pool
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
    dw_pool_destroy(decoder->coded_pool);
    free(decoder);
}

void dw_decoder_reset(dw_decoder *decoder) {
    dw_coded_image_release(decoder->newest);
    decoder->newest = NULL;
    decoder->decoded = 0;
    dw_coder_forget(&decoder->coder);
}

bool dw_decoder_can_rekey(const dw_decoder *decoder) {
    return dw_coder_can_rekey(&decoder->coder);
}

/* ---- Decoding ---- */

static dw_status fail_no_past(dw_error *error) {
    return dw_fail(error, DW_ERROR_DATA, "an image needs the one before it, which is missing");
}

static bool is_next(const dw_decoder *decoder, const dw_coded_image *coded) {
    return coded->serial == decoder->decoded + 1;
}

static dw_status decode_one(dw_decoder *decoder, const dw_coded_image *coded, dw_error *error) {
    dw_coder *coder = &decoder->coder;
    const dw_packet *packet = is_next(decoder, coded) ? &coded->packet : &coded->key;
    dw_image picture;
    DW_TRY(dw_chain_take_carried(coder->chain, decoder->picture_pool, &picture, error));
    const void *previous = packet->key ? NULL : coder->picture.pixels;
    dw_status status = coder->codec->decode(coder->state, packet->data, packet->size, previous,
                                            (void *)picture.pixels, error);
    dw_coder_remember(coder, picture, packet);
    decoder->decoded = status == DW_OK ? coded->serial : 0;
    return status;
}

static dw_status decode_up_to(dw_decoder *decoder, const dw_coded_image *coded, dw_error *error) {
    if (coded->serial == decoder->decoded)
        return DW_OK;
    const dw_coded_image *due[HISTORY_PACKETS + 1] = {coded};
    unsigned count = 1;
    while (!is_next(decoder, coded) && !coded->key.data) {
        coded = coded->previous;
        if (!coded)
            return fail_no_past(error);
        due[count++] = coded;
    }
    while (count)
        DW_TRY(decode_one(decoder, due[--count], error));
    return DW_OK;
}

dw_status dw_decoder_pixels(dw_decoder *decoder, const dw_coded_image *coded, dw_image *image,
                            dw_error *error) {
    *image = (dw_image){0};
    DW_TRY(decode_up_to(decoder, coded, error));
    return dw_chain_invert(decoder->coder.chain, &decoder->coder.picture, image, error);
}

dw_status dw_decoder_rekey(dw_decoder *decoder, const dw_coded_image *coded, dw_packet *packet,
                           dw_error *error) {
    DW_TRY(decode_up_to(decoder, coded, error));
    return dw_coder_rekey(&decoder->coder, packet, error);
}

/* ---- Taking packets ---- */

bool dw_decoder_can_follow(const dw_decoder *decoder, const dw_packet *packet) {
    return packet->key || (decoder->newest && !decoder->coder.codec->independent &&
                           packet->index == decoder->newest->packet.index + 1);
}

static void cut_history(dw_decoder *decoder) {
    dw_coded_image *newest = decoder->newest;
    dw_coded_image_release(newest->previous);
    newest->previous = NULL;
    decoder->history_packets = newest->key.data ? 1 : HISTORY_PACKETS;
    decoder->history_bytes = newest->key.size;
}

static dw_status append(dw_decoder *decoder, const dw_packet *packet, dw_error *error) {
    if (!dw_decoder_can_follow(decoder, packet))
        return fail_no_past(error);
    dw_buffer *memory = dw_pool_take(decoder->coded_pool, sizeof(dw_coded_image));
    if (!memory)
        return dw_fail_memory(error);
    dw_coded_image *coded = dw_buffer_data(memory);
    *coded = (dw_coded_image){.info = decoder->info,
                              .serial = ++decoder->serial,
                              .packet = dw_packet_share(packet),
                              .previous = decoder->newest,
                              .memory = memory,
                              .references = 1};
    decoder->newest = coded;
    decoder->history_packets++;
    decoder->history_bytes += packet->size;
    if (packet->key) {
        coded->key = dw_packet_share(packet);
        cut_history(decoder);
    }
    return DW_OK;
}

/* A history that grows too long is ended with a key or, where none can be made, with pixels. */
static dw_status fill_image(dw_decoder *decoder, dw_image_needs needs, unsigned stream_bit,
                            dw_image *image, dw_error *error) {
    dw_coded_image *coded = decoder->newest;
    bool carries = needs.packet & stream_bit, needs_pixels = !(needs.no_pixels & stream_bit);
    bool too_long =
        decoder->history_packets > HISTORY_PACKETS || decoder->history_bytes > HISTORY_BYTES;
    bool rekeys = carries && (too_long || needs.key & stream_bit) && !coded->key.data &&
                  dw_decoder_can_rekey(decoder);
    if (rekeys)
        DW_TRY(dw_decoder_rekey(decoder, coded, &coded->key, error));
    if (needs_pixels || too_long)
        DW_TRY(dw_decoder_pixels(decoder, coded, image, error));
    if (rekeys || too_long || (needs_pixels && !carries))
        cut_history(decoder);
    image->format = decoder->info.format;
    if (carries || !needs_pixels)
        image->coded = dw_coded_image_retain(coded);
    return DW_OK;
}

dw_status dw_decoder_take(dw_decoder *decoder, const dw_packet *packet, dw_image_needs needs,
                          dw_stream stream, dw_image *image, dw_error *error) {
    *image = (dw_image){0};
    dw_status status = append(decoder, packet, error);
    if (status == DW_OK)
        status = fill_image(decoder, needs, DW_STREAM_BIT(stream), image, error);
    if (status != DW_OK)
        dw_decoder_reset(decoder);
    return status;
}

dw_status dw_decoder_decode(dw_decoder *decoder, const dw_packet *packet, dw_image *image,
                            dw_error *error) {
    return dw_decoder_take(decoder, packet, (dw_image_needs){0}, DW_DEPTH, image, error);
}
