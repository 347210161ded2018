/* What an encoder and a decoder have in common: a chain, a codec, and the last picture coded. */
#pragma once

#include "common/codec/codec.h"
#include "common/filter/chain.h"
#include "common/pipeline/packet.h"

typedef struct dw_coder {
    dw_chain *chain;
    const dw_codec_type *codec;
    void *state;
    dw_format format; /* what the codec sees: the chain's carried form */
    dw_pool *packet_pool;

    dw_image picture; /* empty when the next packet must be a key */
    dw_packet packet; /* the one that gave that picture */
    dw_packet key;    /* its rekeyed twin, once somebody has asked */
} dw_coder;

/* `setup` holds all but `values` and the hints. Close the coder even if this fails. */
dw_status dw_coder_open(dw_coder *coder, const dw_pipeline *pipeline, dw_codec_setup setup,
                        dw_error *error);
void dw_coder_close(dw_coder *coder);

/* Takes over the picture's reference, and shares the packet. */
void dw_coder_remember(dw_coder *coder, dw_image picture, const dw_packet *packet);
void dw_coder_forget(dw_coder *coder);

/* Sets up a packet with room for any image, and returns that room; NULL when out of memory. */
uint8_t *dw_coder_take_packet(dw_coder *coder, dw_packet *packet);

static inline bool dw_coder_can_rekey(const dw_coder *coder) {
    return coder->codec->independent || coder->codec->rekey;
}

/* As dw_encoder_rekey. */
dw_status dw_coder_rekey(dw_coder *coder, dw_packet *packet, dw_error *error);
