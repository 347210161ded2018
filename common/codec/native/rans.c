#include "common/codec/native/rans.h"

#define FIRST_STATE 0x10000U

void dw_rans_encoder_start(dw_rans_encoder *encoder, dw_byte_writer *writer) {
    for (unsigned i = 0; i < DW_RANS_STATES; i++)
        encoder->states[i % 2][i / 2] = FIRST_STATE;
    encoder->writer = writer;
    encoder->end = writer->end;
    encoder->terse = false;
}

void dw_rans_encoder_finish(dw_rans_encoder *encoder) {
    dw_byte_writer *writer = encoder->writer;
    uint32_t shorter = 0;
    for (unsigned i = 0; encoder->terse && i < DW_RANS_STATES; i++)
        shorter |= (uint32_t)(encoder->states[i % 2][i / 2] < 1U << 24) << i;
    if (encoder->terse)
        dw_put_bytes(writer, &shorter, sizeof shorter);
    for (unsigned i = 0; i < DW_RANS_STATES; i++)
        dw_put_bytes(writer, &encoder->states[i % 2][i / 2], sizeof(uint32_t) - (shorter >> i & 1));
    const uint8_t *words = writer->end;
    writer->end = encoder->end;
    dw_put_bytes(writer, words, encoder->end - words);
}

static void take_states(dw_rans_decoder *decoder, uint32_t shorter, dw_byte_reader *reader) {
    *decoder = (dw_rans_decoder){.reader = reader};
    for (unsigned i = 0; i < DW_RANS_STATES; i++) {
        const bool is_short = shorter >> i & 1;
        const uint8_t *state = dw_take_bytes(reader, sizeof(uint32_t) - is_short);
        if (!state)
            return;
        decoder->low[i] = dw_load16(state);
        decoder->high[i] = is_short ? state[2] : dw_load16(state + 2);
    }
}

void dw_rans_decoder_start(dw_rans_decoder *decoder, dw_byte_reader *reader) {
    take_states(decoder, 0, reader);
}

void dw_rans_decoder_start_terse(dw_rans_decoder *decoder, dw_byte_reader *reader) {
    const uint8_t *shorter = dw_take_bytes(reader, sizeof(uint32_t));
    take_states(decoder, shorter ? dw_load32(shorter) : 0, reader);
}

void dw_rans_decoder_finish(const dw_rans_decoder *decoder) {
    for (unsigned i = 0; i < DW_RANS_STATES; i++)
        if (((uint32_t)decoder->high[i] << 16 | decoder->low[i]) != FIRST_STATE)
            decoder->reader->failed = true;
}
