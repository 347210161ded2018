/* Mosaics, and corrections. */
#include "tests/reference/parts.h"

enum { RED, GREEN, BLUE };

typedef struct mosaic {
    plane samples;
    int first_row, height; /* of the plane in the image, and of the image */
    int rule, shift_x, shift_y;
} mosaic;

static int site_of(const mosaic *self, int x, int y) {
    if ((x + self->shift_x + y + self->shift_y) % 2 == 0)
        return GREEN;
    return (y + self->shift_y) % 2 == 0 ? RED : BLUE;
}

static int mirrored(int place, int size) {
    return max(place < 0 ? min(1, size - 1) : place == size ? size - 2 : place, 0);
}

static int sample(const mosaic *self, int x, int y) {
    return *sample_at(self->samples, mirrored(x, self->samples.width),
                      mirrored(y, self->height) - self->first_row);
}

static int green_between(int rule, int l, int r, int a, int b) {
    const int h = abs(l - r), v = abs(a - b);
    if (rule == 0)
        return ((l + r) / 2 + (a + b) / 2) / 2;
    if (h == v)
        return (l + r + a + b) / 4;
    if (rule == 1)
        return h > v ? (a + b) / 2 : (l + r) / 2;
    return ((a + b) * h + (l + r) * v) / (2 * h + 2 * v);
}

static void interpolate(const mosaic *self, int x, int y, uint8_t rgb[3]) {
    const int l = sample(self, x - 1, y), r = sample(self, x + 1, y), a = sample(self, x, y - 1),
              b = sample(self, x, y + 1);
    const int site = site_of(self, x, y);
    rgb[site] = sample(self, x, y);
    if (site == GREEN) {
        const int same_row = site_of(self, x + 1, y);
        rgb[same_row] = (l + r) / 2;
        rgb[BLUE - same_row] = (a + b) / 2;
        return;
    }
    const int left = sample(self, x - 1, y - 1) + sample(self, x - 1, y + 1);
    const int right = sample(self, x + 1, y - 1) + sample(self, x + 1, y + 1);
    rgb[GREEN] = green_between(self->rule, l, r, a, b);
    rgb[BLUE - site] = self->rule == 0 ? (left / 2 + right / 2) / 2 : (left + right) / 4;
}

void take_corrections(band *self, input *in) {
    coder rans;
    list numbers = take_list(self, in, 3, 2, &rans);
    finish_coder(&rans);
    uint8_t *bytes = self->image + 3 * (size_t)self->first_row * self->width;
    for (int at = 0; numbers.next < numbers.end; at++) {
        at += take_number(&numbers);
        MUST(at < 3 * self->rows * self->width);
        bytes[at] = mod(bytes[at] + unfold(take_number(&numbers)), 256);
    }
}

void decode_mosaic(band *self, input *in, int variant) {
    const int end = self->first_row + self->rows, width = self->width;
    mosaic found = {.first_row = max(self->first_row - 1, 0),
                    .height = self->format.height,
                    .rule = variant % 4,
                    .shift_x = variant / 4 % 2,
                    .shift_y = variant / 8};
    MUST(found.rule <= 2);
    plane past = new_plane(width, min(end + 1, found.height) - found.first_row);
    for (int y = found.first_row; self->previous && y < found.first_row + past.rows; y++)
        for (int x = 0; x < width; x++)
            *sample_at(past, x, y - found.first_row) =
                self->previous[3 * ((size_t)y * width + x) + site_of(&found, x, y)];
    found.samples = unskew(take_dense_layer(self, in, past, 0, NULL));
    for (int y = self->first_row; y < end; y++)
        for (int x = 0; x < width; x++)
            interpolate(&found, x, y, self->image + 3 * ((size_t)y * width + x));
    take_corrections(self, in);
    for (int y = self->first_row; y < end; y++)
        for (int x = 0; x < width; x++)
            MUST(self->image[3 * ((size_t)y * width + x) + site_of(&found, x, y)] ==
                 sample(&found, x, y));
}
