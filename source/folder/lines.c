#include "source/folder/lines.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/base/util.h"

#define MAX_VALUE (INT64_C(1) << 62)

char *dw_lines_next(dw_lines *lines) {
    while (*lines->rest) {
        char *line = lines->rest, *end = line + strcspn(line, "\r\n");
        lines->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        lines->number++;
        while (end > line && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        *end = '\0';
        line += strspn(line, " \t");
        /* A spreadsheet saves an empty row as its separators. */
        char first = line[strspn(line, " \t,;\"")];
        if (first != '\0' && first != '#')
            return line;
    }
    return NULL;
}

const char *dw_decimal_read(const char *text, int places, int64_t *value) {
    long whole = (long)strspn(text, DW_DIGITS);
    const char *fraction = text + whole;
    long decimals = *fraction == '.' ? (long)strspn(++fraction, DW_DIGITS) : 0;
    char *end = (char *)(decimals ? fraction + decimals : text + whole);
    if (whole == 0)
        return NULL;
    long exponent = 0;
    if ((*end == 'e' || *end == 'E') &&
        strspn(end + 1 + (end[1] == '+' || end[1] == '-'), DW_DIGITS))
        exponent = strtol(end + 1, &end, 10);

    *value = 0;
    for (long i = 0; i < whole + places + DW_CLAMP(exponent, -99, 99); i++) {
        if (*value >= MAX_VALUE / 10)
            return NULL;
        int digit = i < whole ? text[i] : i - whole < decimals ? fraction[i - whole] : '0';
        *value = *value * 10 + (digit - '0');
    }
    return end;
}

size_t dw_image_extension_length(const char *text) {
    static const char *const EXTENSIONS[] = {".png", ".pgm",  ".ppm", ".pnm", ".jpg", ".jpeg",
                                             ".tif", ".tiff", ".npy", ".npz", ".exr"};
    size_t length = *text == '.' ? 1 + strcspn(text + 1, ". \t,;\"") : 0;
    for (size_t i = 0; length && text[length] != '.' && i < DW_COUNT(EXTENSIONS); i++)
        if (dw_text_is_word(text, length, EXTENSIONS[i]))
            return length;
    return 0;
}
