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

#define WORD(index) (0x0100 + 0x0202 * ((index)&7))
#define SET_BELOW(mask, lane) __builtin_popcount((mask) & ((1 << (lane)) - 1))
#define UNPACK(mask, lane) WORD(SET_BELOW(mask, lane))

/* A lane takes the word that has as many masked words above it as the lane has lanes. */
#define ABOVE(mask, word, lane) (__builtin_popcount((mask) >> (word)) > 7 - (lane))
#define PACK(mask, lane)                                                                           \
    WORD(ABOVE(mask, 1, lane) + ABOVE(mask, 2, lane) + ABOVE(mask, 3, lane) +                      \
         ABOVE(mask, 4, lane) + ABOVE(mask, 5, lane) + ABOVE(mask, 6, lane) +                      \
         ABOVE(mask, 7, lane))

#define ROW(f, m)                                                                                  \
    { f(m, 0), f(m, 1), f(m, 2), f(m, 3), f(m, 4), f(m, 5), f(m, 6), f(m, 7) }
#define ROWS_4(f, m) ROW(f, m), ROW(f, m + 1), ROW(f, m + 2), ROW(f, m + 3)
#define ROWS_16(f, m) ROWS_4(f, m), ROWS_4(f, m + 4), ROWS_4(f, m + 8), ROWS_4(f, m + 12)
#define ROWS_64(f, m) ROWS_16(f, m), ROWS_16(f, m + 16), ROWS_16(f, m + 32), ROWS_16(f, m + 48)
#define ROWS_256(f) ROWS_64(f, 0), ROWS_64(f, 64), ROWS_64(f, 128), ROWS_64(f, 192)

_Alignas(16) const uint16_t dw_unpack_shuffles[256][8] = {ROWS_256(UNPACK)};
_Alignas(16) const uint16_t dw_pack_shuffles[256][8] = {ROWS_256(PACK)};
