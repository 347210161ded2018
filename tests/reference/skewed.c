/* Skewed planes. */
#include "tests/reference/parts.h"

enum { MARGIN = 8 /* columns on either side */ };

static size_t size_of(skewed of) {
    return (size_t)(of.columns + 2 * MARGIN) * (of.lanes + 1);
}

skewed new_skewed(int columns, int rows) {
    skewed made = {columns, rows, max((rows + 2 + GROUP - 1) / GROUP * GROUP, 128)};
    made.samples = temporary(size_of(made), sizeof(int));
    return made;
}

static int *place(skewed of, int column, int lane) {
    return &of.samples[(size_t)(column + MARGIN) * (of.lanes + 1) + lane];
}

int *neighbour(skewed of, position at, int dx, int dy) {
    return place(of, at.column + dx + 3 * dy, at.lane + dy);
}

/* The two lanes before the first row repeat it. */
skewed skew_past(plane past) {
    skewed made = new_skewed(past.width, past.rows);
    for (int column = -MARGIN; column < past.width + MARGIN; column++)
        for (int y = -2; y < past.rows; y++)
            *place(made, column, y + 2) =
                *sample_at(past, mod(column - 3 * y, past.width), max(y, 0));
    return made;
}

skewed start_from(skewed past) {
    skewed made = new_skewed(past.columns, past.rows);
    memcpy(made.samples, past.samples, size_of(past) * sizeof(int));
    return made;
}

plane unskew(skewed from) {
    plane made = new_plane(from.columns, from.rows);
    for (int y = 0; y < made.rows; y++)
        for (int x = 0; x < made.width; x++)
            *sample_at(made, x, y) = *place(from, (x + 3 * y) % made.width, y + 2);
    return made;
}
