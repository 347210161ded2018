#include "source/folder/numbers.h"

#include <string.h>

#include "io/named_option.h"

#define SEPARATORS " \t,;[]()\"'"

/* Where something else parts the numbers, a comma between digits is a decimal point. */
static void mend_decimal_commas(char *line) {
    bool parted = false;
    for (const char *at = line; *at && *at != '#'; at++) {
        size_t gap = dw_is_digit(at[0]) ? strspn(at + 1, " \t;\"") : 0;
        parted |= gap && (dw_is_digit(at[1 + gap]) || at[1 + gap] == '-');
    }
    for (char *at = line; parted && *at; at++)
        if (dw_is_digit(at[0]) && at[1] == ',' && dw_is_digit(at[2]))
            at[1] = '.';
}

bool dw_number_row_read(char *line, dw_number_row *row) {
    mend_decimal_commas(line);
    for (row->count = 0;; row->count++) {
        char *end;
        line += strspn(line, SEPARATORS);
        if (!*line || *line == '#')
            return true;
        double number = dw_read_number(line, &end);
        if (end == line || !strchr(SEPARATORS "#", *end) || row->count == DW_MAX_ROW_NUMBERS)
            return false;
        row->numbers[row->count] = number;
        line = end;
    }
}

bool dw_number_row_next(dw_lines *lines, dw_number_row *row) {
    for (char *line; (line = dw_lines_next(lines));) {
        dw_number_row_read(line, row);
        if (row->count)
            return true;
    }
    return false;
}

bool dw_number_rows_join(dw_lines *lines, dw_number_row *all) {
    all->count = 0;
    for (dw_number_row row; dw_number_row_next(lines, &row); all->count += row.count) {
        if (all->count + row.count > DW_MAX_ROW_NUMBERS)
            return false;
        memcpy(all->numbers + all->count, row.numbers, row.count * sizeof row.numbers[0]);
    }
    return true;
}
