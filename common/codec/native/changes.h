/* The model for a transform's carried form, in which few words are not 0 and fewer change. It takes
 * no skewed plane: only the changed words are coded, each as the run of words before it and its new
 * value.
 *
 * Each number goes to the *section* for its class, and the sections make one list. So a class may
 * depend on any earlier word, although the list is coded 64 numbers at a time. */
#pragma once

#include "common/codec/native/tokens.h"
#include "common/simd/cpu.h"

/* A band's words: rows of numbers, then rows that hold bit rows, back to back. */
typedef struct dw_word_rows {
    const uint16_t *past;  /* NULL in a key packet */
    const uint16_t *zeros; /* one row */
    uint32_t width, number_rows, rows;
} dw_word_rows;

typedef struct dw_sections {
    uint16_t *start[DW_TOKEN_CLASSES], *end[DW_TOKEN_CLASSES];
} dw_sections;

/* More numbers than a row of that width can add to a section. */
static inline size_t dw_changes_row_bound(uint32_t width) {
    return 4 * (size_t)width + 256;
}

typedef struct dw_changes_kernels {
    /* The share of words that changed in some of the rows, in 256ths. */
    unsigned (*survey)(const dw_word_rows *band, const uint16_t *words);
    /* Appends to the sections, and stops with false at the end of the row that takes their total
     * past `limit`. */
    bool (*find)(const dw_word_rows *band, const uint16_t *words, size_t limit,
                 dw_sections *sections);
    /* False unless the sections hold just the numbers that are needed. */
    bool (*apply)(const dw_word_rows *band, dw_sections sections, uint16_t *words);
} dw_changes_kernels;

DW_DECLARE_KERNELS(dw_changes);
