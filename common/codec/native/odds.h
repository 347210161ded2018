/* How likely each of six symbols is, in each context.
 *
 * The symbols share 65536 slots: symbol 5 has the lowest, and symbol 0 the highest. Each bound
 * between them is the square of one byte. One byte, because a vector can look bytes up without a
 * gather; a square, because that is finest at the low end, where the rare symbols are. */
#pragma once

#include "common/codec/native/bytes.h"

enum {
    DW_SYMBOLS = 6,
    DW_CONTEXTS = 128,
    DW_BINS = DW_SYMBOLS * DW_CONTEXTS, /* a bin is DW_CONTEXTS * symbol + context */
    DW_LEAST_ROOT = 2,                  /* the encoder's division needs a frequency of 4 or more */
    DW_ODDS_MAX_BYTES = 2 + DW_CONTEXTS * DW_SYMBOLS,
};

typedef struct dw_odds {
    uint8_t roots[DW_SYMBOLS - 1][DW_CONTEXTS]; /* of where symbols 0 to 4 start */
} dw_odds;

/* Makes all symbols equally likely. */
void dw_odds_reset(dw_odds *odds);

/* A patch lists the contexts whose odds change. */
void dw_odds_put_patch(const dw_odds *from, const dw_odds *to, dw_byte_writer *writer);
void dw_odds_take_patch(dw_odds *odds, dw_byte_reader *reader);

/* How often each symbol was seen in each context. Neighbours, which are often alike, count in
 * different ways so that one increment need not wait for another. */
enum { DW_TALLY_WAYS = 4 };
typedef struct dw_tally {
    uint32_t ways[DW_TALLY_WAYS][DW_BINS];
} dw_tally;
