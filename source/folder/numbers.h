/* Rows of numbers in text, as NumPy, MATLAB, spreadsheets and people write them. */
#pragma once

#include "source/folder/lines.h"

#define DW_MAX_ROW_NUMBERS 32

typedef struct dw_number_row {
    double numbers[DW_MAX_ROW_NUMBERS];
    size_t count;
} dw_number_row;

/* Reads the numbers that the line starts with, NaN and infinity included, and changes the line.
 * Returns whether there is nothing else on it but a comment. */
bool dw_number_row_read(char *line, dw_number_row *row);

/* The next line that starts with a number, passing over titles and headers; false at the end. */
bool dw_number_row_next(dw_lines *lines, dw_number_row *row);

/* All the rows that are left, as one. False if there are too many numbers. */
bool dw_number_rows_join(dw_lines *lines, dw_number_row *all);
