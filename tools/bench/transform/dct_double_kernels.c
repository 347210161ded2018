/* Large images in doubles go at the speed of memory, so that is what these kernels are made for. */
#include "common/transform/lanes.h"
#include "tools/bench/transform/dct_double.h"

typedef double real;
typedef vf64 reals;
#include "common/transform/dct_butterflies.h"

#define CACHE_LINE (64 / sizeof(double))

/* Exchanges the odd runs of `length` lanes of one vector with the even runs of another. The
 * remainders only keep indices in range for lengths that a narrow vector never uses. */
#define EVEN_RUNS(length, i, n) ((i) & (length) ? (i) + (n) - (length) : (i))
#define EVEN_1(i, n) EVEN_RUNS(1, i, n)
#define EVEN_2(i, n) EVEN_RUNS(2, i, n)
#define EVEN_4(i, n) EVEN_RUNS(4, i, n)
#define ODD_1(i, n) (EVEN_1(i, n) + 1)
#define ODD_2(i, n) ((EVEN_2(i, n) + 2) % (2 * (n)))
#define ODD_4(i, n) ((EVEN_4(i, n) + 4) % (2 * (n)))
#define EXCHANGE(length, a, b)                                                                     \
    do {                                                                                           \
        vf64 even_runs = DW_SHUFFLE(64, a, b, EVEN_##length);                                      \
        (b) = DW_SHUFFLE(64, a, b, ODD_##length);                                                  \
        (a) = even_runs;                                                                           \
    } while (0)

/* Transposes each square of vectors that follow one another. */
DW_INLINE eight transpose_squares(eight rows) {
    DW_UNROLLED
    for (size_t i = 0; i < 4; i++)
        EXCHANGE(1, rows.at[2 * i], rows.at[2 * i + 1]);
    DW_UNROLLED
    for (size_t i = 0; LANES > 2 && i < 4; i++)
        EXCHANGE(2, rows.at[i + i / 2 * 2], rows.at[i + i / 2 * 2 + 2]);
    DW_UNROLLED
    for (size_t i = 0; LANES > 4 && i < 4; i++)
        EXCHANGE(4, rows.at[i], rows.at[i + 4]);
    return rows;
}

/* Where vector i of a row's blocks lies, so that each square is the same columns of all of them. */
DW_INLINE size_t place_of(size_t i) {
    return i % LANES * 8 + i / LANES * LANES;
}

DW_INLINE eight load_row(const double *from) {
    eight row;
    DW_UNROLLED
    for (size_t i = 0; i < 8; i++)
        row.at[i] = vf64_load(from + place_of(i));
    return transpose_squares(row);
}

/* Whole cache lines that go straight to memory need not be read from it first. */
DW_INLINE void store_row(double *to, eight row, bool past_cache) {
    eight squares = transpose_squares(row);
    DW_UNROLLED
    for (size_t i = 0; i < 8; i++)
        row.at[place_of(i) / LANES] = squares.at[i];
#if defined(DW_X86)
    if (past_cache) {
        DW_UNROLLED
        for (size_t i = 0; i < 8; i++)
            DW_X86(stream_pd)(to + i * LANES, row.at[i]);
        return;
    }
#endif
    (void)past_cache;
    eight_store(to, LANES, row);
}

DW_INLINE void transform(const dw_dct_strip *shared, bool inverse) {
    const dw_dct_strip strip = *shared;
    const double *ahead = strip.next;
    _Alignas(DW_VECTOR_BYTES) double tile[8 * TILE];
    for (size_t x = 0; x < strip.width; x += TILE) {
        transform_columns(strip.from + x, strip.from_stride, tile, TILE, inverse);
        for (size_t y = 0; y < 8; y++) {
            /* Eight rows at once defeat the processor's own prefetching. */
            DW_UNROLLED
            for (size_t i = 0; i < TILE; i += CACHE_LINE, ahead += CACHE_LINE)
                __builtin_prefetch(ahead);
            eight row = load_row(tile + y * TILE);
            row = inverse ? eight_inverse(row) : eight_forward(row);
            store_row(strip.to + y * strip.to_stride + x, row, strip.past_cache);
        }
    }
#if defined(DW_X86)
    _mm_sfence();
#endif
}

static void forward(const dw_dct_strip *strip) {
    transform(strip, false);
}

static void inverse(const dw_dct_strip *strip) {
    transform(strip, true);
}

const dw_dct_double_kernels DW_KERNEL_TABLE(dw_dct_double) = {forward, inverse};
