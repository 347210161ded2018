/* One dynamic block of RFC 1951, in the wrapper of RFC 1950. */
#include "client/image_file/noisy_zlib.h"

#include <endian.h>
#include <libdeflate.h>

#include "common/util.h"

enum { END_OF_BLOCK = 256, SYMBOLS = 257, NODES = 2 * SYMBOLS - 1 };

/* Four codes and the bits left over from before fit in one word. */
#define MAX_LENGTH 14
#define LEAST_SIZE 65536
/* A prime, so that the bytes counted fall on every channel. */
#define SAMPLE_STRIDE 13

typedef struct code_table {
    uint16_t codes[SYMBOLS];
    uint8_t lengths[SYMBOLS];
} code_table;

/* ---- The code ---- */

static int take_lightest(uint32_t *weights, int count, uint32_t *sum) {
    int lightest = 0;
    for (int node = 1; node < count; node++)
        lightest = weights[node] < weights[lightest] ? node : lightest;
    *sum += weights[lightest];
    weights[lightest] = UINT32_MAX;
    return lightest;
}

/* Huffman's lengths, with `extra` added to every count. Returns the longest. */
static unsigned find_lengths(const uint32_t *counts, uint32_t extra, uint8_t *lengths) {
    uint32_t weights[NODES] = {0};
    int parents[NODES];
    for (int symbol = 0; symbol < SYMBOLS; symbol++)
        weights[symbol] = counts[symbol] + extra;
    for (int node = SYMBOLS; node < NODES; node++)
        for (int child = 0; child < 2; child++)
            parents[take_lightest(weights, node, &weights[node])] = node;
    unsigned longest = 0;
    for (int symbol = 0; symbol < SYMBOLS; symbol++) {
        lengths[symbol] = 0;
        for (int node = symbol; node != NODES - 1; node = parents[node])
            lengths[symbol]++;
        longest = DW_MAX(longest, lengths[symbol]);
    }
    return longest;
}

/* Deflate sends a code from its top bit, and everything else from the bottom one. */
static unsigned reversed(unsigned code, unsigned length) {
    unsigned result = 0;
    for (; length > 0; length--, code >>= 1)
        result = result << 1 | (code & 1);
    return result;
}

/* Every symbol gets a code, since the counts are only of a sample. */
static void make_table(const uint32_t *counts, size_t total, code_table *table) {
    for (uint32_t extra = 1 + (total >> (MAX_LENGTH - 1));
         find_lengths(counts, extra, table->lengths) > MAX_LENGTH;)
        extra *= 2;
    for (unsigned length = 1, code = 0; length <= MAX_LENGTH; length++, code <<= 1)
        for (int symbol = 0; symbol < SYMBOLS; symbol++)
            if (table->lengths[symbol] == length)
                table->codes[symbol] = reversed(code++, length);
}

/* ---- The stream ---- */

typedef struct bit_writer {
    uint8_t *next;
    uint64_t bits;
    unsigned count;
} bit_writer;

static inline void put_bits(bit_writer *out, uint64_t bits, unsigned count) {
    out->bits |= bits << out->count;
    out->count += count;
    dw_store64(out->next, out->bits);
    out->next += out->count / 8;
    out->bits >>= out->count & ~7U;
    out->count %= 8;
}

static void put_header(bit_writer *out, const code_table *table) {
    enum { RUN_CODES = 3, LENGTH_CODES = 19, LENGTH_BITS = 4, DISTANCES = 2 };
    put_bits(out, 0x0178, 16);
    put_bits(out, 1, 1); /* the last block */
    put_bits(out, 2, 2); /* with codes of its own */
    put_bits(out, SYMBOLS - 257, 5);
    put_bits(out, DISTANCES - 1, 5);
    put_bits(out, LENGTH_CODES - 4, 4);
    for (int i = 0; i < LENGTH_CODES; i++)
        put_bits(out, i < RUN_CODES ? 0 : LENGTH_BITS, 3);
    /* No distance is used, but some decoders want a whole code for them. */
    for (int i = 0; i < SYMBOLS + DISTANCES; i++)
        put_bits(out, reversed(i < SYMBOLS ? table->lengths[i] : 1, LENGTH_BITS), LENGTH_BITS);
}

static inline void put_symbols(bit_writer *out, const code_table *table, const uint8_t *bytes,
                               int count) {
    uint64_t bits = 0;
    unsigned length = 0;
    for (int i = 0; i < count; i++) {
        bits |= (uint64_t)table->codes[bytes[i]] << length;
        length += table->lengths[bytes[i]];
    }
    put_bits(out, bits, length);
}

size_t dw_noisy_zlib_compress(const uint8_t *bytes, size_t size, uint8_t *packed) {
    uint32_t counts[SYMBOLS] = {0};
    for (size_t at = 0; at < size; at += SAMPLE_STRIDE)
        counts[bytes[at]]++;
    if (size < LEAST_SIZE || 2 * counts[0] > size / SAMPLE_STRIDE)
        return 0;
    code_table table;
    make_table(counts, size / SAMPLE_STRIDE, &table);

    bit_writer out = {packed};
    put_header(&out, &table);
    size_t whole = size - size % 4;
    for (size_t at = 0; at < whole; at += 4)
        put_symbols(&out, &table, bytes + at, 4);
    put_symbols(&out, &table, bytes + whole, size % 4);
    put_bits(&out, table.codes[END_OF_BLOCK], table.lengths[END_OF_BLOCK]);
    put_bits(&out, 0, -out.count % 8);
    put_bits(&out, htobe32(libdeflate_adler32(1, bytes, size)), 32);
    return out.next - packed;
}
