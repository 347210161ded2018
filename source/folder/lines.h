/* Lines, numbers and file names as people save and type them. */
#pragma once

#include "depthwire.h"

#define DW_DIGITS "0123456789"

static inline bool dw_is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

typedef struct dw_lines {
    char *rest;
    unsigned number; /* of the line last given, from 1 */
} dw_lines;

/* The next line that is neither blank nor a # comment, trimmed in place; NULL at the end. */
char *dw_lines_next(dw_lines *lines);

/* Reads an unsigned decimal, with any exponent, as a count of 10^-`places`, without the loss of
 * going through a double. Returns its end, or NULL if it is no number or is past 2^62. */
const char *dw_decimal_read(const char *text, int places, int64_t *value);

/* The length of the extension of an image file at `text`, dot included; 0 if there is none. */
size_t dw_image_extension_length(const char *text);
