/* The entropy coder: 32 interleaved rANS states that share one stream of 16-bit words. This is its
 * state between kernel calls; the rans_*lanes.h headers have the steps. */
#pragma once

#include "common/codec/native/cdfs.h"

enum {
    DW_RANS_STATES = 32,
    DW_GROUP = 2 * DW_RANS_STATES, /* symbols in one step: the even lanes, then the odd ones */
    DW_RANS_OVERRUN = 256,         /* more than a step can write below its place */
};

/* It takes symbols in reverse order, and writes from the writer's end towards its start. */
typedef struct dw_rans_encoder {
    uint32_t states[2][DW_RANS_STATES / 2]; /* the even ones, then the odd ones */
    dw_byte_writer *writer;
    uint8_t *end;
    bool terse; /* a state that fits three bytes takes only three */
} dw_rans_encoder;

void dw_rans_encoder_start(dw_rans_encoder *encoder, dw_byte_writer *writer);
/* Moves the words to just after all that has been put to the writer. */
void dw_rans_encoder_finish(dw_rans_encoder *encoder);

/* It may read DW_BUFFER_SLACK bytes past the reader's end. */
typedef struct dw_rans_decoder {
    uint16_t low[DW_RANS_STATES], high[DW_RANS_STATES];
    dw_byte_reader *reader;
} dw_rans_decoder;

void dw_rans_decoder_start(dw_rans_decoder *decoder, dw_byte_reader *reader);
void dw_rans_decoder_start_terse(dw_rans_decoder *decoder, dw_byte_reader *reader);
/* Fails the reader unless the states are back where the encoder began. */
void dw_rans_decoder_finish(const dw_rans_decoder *decoder);
