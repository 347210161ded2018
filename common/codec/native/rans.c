#include "common/codec/native/rans.h"

#define FIRST_STATE 0x10000U

void dw_rans_encoder_start(dw_rans_encoder *encoder, dw_byte_writer *writer) {
    for (unsigned i = 0; i < DW_RANS_STATES; i++)
        encoder->states[i % 2][i / 2] = FIRST_STATE;
    encoder->writer = writer;
    encoder->end = writer->end;
}

void dw_rans_encoder_finish(dw_rans_encoder *encoder) {
    dw_byte_writer *writer = encoder->writer;
    for (unsigned i = 0; i < DW_RANS_STATES; i++)
        dw_put_bytes(writer, &encoder->states[i % 2][i / 2], sizeof(uint32_t));
    const uint8_t *words = writer->end;
    writer->end = encoder->end;
    dw_put_bytes(writer, words, encoder->end - words);
}

void dw_rans_decoder_start(dw_rans_decoder *decoder, dw_byte_reader *reader) {
    const uint8_t *states = dw_take_bytes(reader, DW_RANS_STATES * sizeof(uint32_t));
    *decoder = (dw_rans_decoder){.reader = reader};
    for (unsigned i = 0; states && i < DW_RANS_STATES; i++) {
        decoder->low[i] = dw_load16(states + 4 * i);
        decoder->high[i] = dw_load16(states + 4 * i + 2);
    }
}

void dw_rans_decoder_finish(const dw_rans_decoder *decoder) {
    for (unsigned i = 0; i < DW_RANS_STATES; i++)
        if (((uint32_t)decoder->high[i] << 16 | decoder->low[i]) != FIRST_STATE)
            decoder->reader->failed = true;
}
