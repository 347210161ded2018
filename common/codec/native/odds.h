/* How likely each of six symbols is, in each context.
 *
 * Symbols 1 to 5 have a frequency, out of 65536, that is the square of one byte, and symbol 0 has
 * the rest. One byte, because a vector can look bytes up without a gather; a square, because that
 * is fine for rare symbols and common ones alike. */
#pragma once

#include "common/codec/native/bytes.h"

enum {
    DW_SYMBOLS = 6,
    DW_CONTEXTS = 128,
    DW_LEAST_ROOT = 2, /* the encoder's division is exact for frequencies from its square up */
    DW_MOST_RARE = 65536 - DW_LEAST_ROOT * DW_LEAST_ROOT, /* of symbols 1 to 5 together */
    DW_ODDS_MAX_BYTES = 2 + DW_CONTEXTS * DW_SYMBOLS,
};

typedef struct dw_odds {
    uint8_t roots[DW_SYMBOLS - 1][DW_CONTEXTS]; /* roots[0] is for symbol 1 */
} dw_odds;

/* Makes all symbols equally likely. */
void dw_odds_reset(dw_odds *odds);

/* A patch lists the contexts whose odds change. */
void dw_odds_put_patch(const dw_odds *from, const dw_odds *to, dw_byte_writer *writer);
void dw_odds_take_patch(dw_odds *odds, dw_byte_reader *reader);

/* How often each symbol was seen in each context. */
typedef struct dw_tally {
    uint32_t counts[DW_CONTEXTS][8];
} dw_tally;
