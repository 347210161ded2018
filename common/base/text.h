#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Appends to the string in `text`. False if the result was cut. */
bool dw_text_append(char *text, size_t capacity, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Turns control characters into '?', so that foreign text stays one harmless line. */
void dw_text_make_printable(char *text, size_t length);

/* Whether the `length` bytes at `text` are `word`, in any letter case. */
bool dw_text_is_word(const char *text, size_t length, const char *word);

static inline bool dw_text_is_empty(const char *text) {
    return !text || !*text;
}
