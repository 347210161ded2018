/* A cumulative distribution function (CDF) over six symbols, for each context.
 *
 * The symbols share 65536 slots: symbol 5 has the lowest, and symbol 0 the highest. A symbol starts
 * at the square of its bound, which is one byte. One byte, because a vector can look bytes up
 * without a gather; a square, because that is finest at the low end, where the rare symbols are. */
#pragma once

#include "common/codec/native/bytes.h"

enum {
    DW_SYMBOLS = 6,
    DW_CONTEXTS = 128,
    DW_BINS = DW_SYMBOLS * DW_CONTEXTS, /* a bin is DW_CONTEXTS * symbol + context */
    DW_LEAST_BOUND = 2,                 /* the encoder's division needs a frequency of 4 or more */
    DW_CDFS_MAX_BYTES = 2 + DW_CONTEXTS * DW_SYMBOLS,
};

typedef struct dw_cdfs {
    uint8_t bounds[DW_SYMBOLS - 1][DW_CONTEXTS]; /* of symbols 0 to 4 */
} dw_cdfs;

/* A table whose contexts share so few CDFs that one shuffle looks a bound up. */
enum { DW_SHARED_CDFS = 16 };
typedef struct dw_shared_cdfs {
    unsigned count;
    uint8_t choices[DW_CONTEXTS];
    uint8_t bounds[DW_SYMBOLS - 1][DW_SHARED_CDFS];
} dw_shared_cdfs;

/* False if the table has too many different CDFs. */
bool dw_cdfs_share(const dw_cdfs *cdfs, dw_shared_cdfs *shared);

/* Makes all symbols equally likely. */
void dw_cdfs_reset(dw_cdfs *cdfs);

/* A patch lists the contexts whose probabilities change. */
void dw_cdfs_put_patch(const dw_cdfs *from, const dw_cdfs *to, dw_byte_writer *writer);
void dw_cdfs_take_patch(dw_cdfs *cdfs, dw_byte_reader *reader);

/* How often each symbol was seen in each context. Neighbours, which are often alike, count in
 * different ways so that one increment need not wait for another. */
enum { DW_TALLY_WAYS = 4 };
typedef struct dw_tally {
    uint32_t ways[DW_TALLY_WAYS][DW_BINS];
} dw_tally;

/* A patch with no entries. */
static inline void dw_cdfs_put_no_patch(dw_byte_writer *writer) {
    dw_put_count(writer, 0);
}
