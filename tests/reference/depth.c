/* Depth as levels: the palette, and layouts 3, 4, 6 and 7. */
#include "tests/reference/parts.h"

plane read_depth(const band *self, const uint8_t *image) {
    plane samples = new_plane(self->width, self->rows);
    const size_t start = 2 * (size_t)self->first_row * self->width;
    for (size_t i = 0; image && i < (size_t)self->rows * self->width; i++)
        samples.samples[i] = image[start + 2 * i] + 256 * image[start + 2 * i + 1];
    return samples;
}

void write_depth(band *self, plane samples) {
    uint8_t *bytes = self->image + 2 * (size_t)self->first_row * self->width;
    for (size_t i = 0; i < (size_t)self->rows * self->width; i++) {
        bytes[2 * i] = samples.samples[i] % 256;
        bytes[2 * i + 1] = samples.samples[i] / 256;
    }
}

static bool has_palette(const band *self) {
    return self->layout == PALETTE || self->layout == WIDE_PALETTE;
}

static int hole_level(const band *self) {
    if (!has_palette(self))
        return self->format.hole;
    return self->layout == PALETTE ? 2047 : 32767;
}

void take_palette_additions(band *self, input *in) {
    const bool wide = self->layout == WIDE_PALETTE;
    const int additions = take_count(in);
    extra_bits bits = wide && additions > 0 ? take_extra_bits(in) : (extra_bits){{in->at, in->at}};
    for (int i = 0, value = -1, gap = 0; i < additions; i++) {
        if (wide) {
            int number = take_gamma(&bits) - 1;
            MUST(number < 65536);
            gap = mod(gap + unfold(number), 65536);
        } else {
            gap = take_count(in);
        }
        value += 1 + gap;
        MUST(value < 65536 && !self->in_palette[value] && value != (int)self->format.hole);
        self->in_palette[value] = true;
    }
    finish_extra_bits(&bits);
    int size = 0;
    for (int value = 0; value < 65536; value++)
        size += self->in_palette[value];
    MUST(size <= (wide ? 32766 : 1791));
}

/* The level of each value. */
static const int *list_levels(const band *self) {
    int *levels = temporary(65536, sizeof *levels);
    for (int value = 0, level = 0; value < 65536; value++)
        if (self->in_palette[value])
            levels[value] = ++level;
    levels[self->format.hole] = hole_level(self);
    return levels;
}

/* The previous image by the palette as it is now; or `in_key` everywhere, in a key packet. */
static plane past_levels(const band *self, int in_key) {
    plane past = read_depth(self, self->previous);
    const int *levels = has_palette(self) ? list_levels(self) : NULL;
    for (int i = 0; i < past.width * past.rows; i++)
        if (!self->previous)
            past.samples[i] = in_key;
        else if (levels)
            past.samples[i] = levels[past.samples[i]];
    return past;
}

static void write_levels(band *self, plane now) {
    if (has_palette(self)) {
        const int *levels = list_levels(self);
        int *values = temporary(65536, sizeof *values);
        for (int value = 0; value < 65536; value++)
            values[levels[value]] = value;
        for (int i = 0; i < now.width * now.rows; i++) {
            int level = now.samples[i];
            MUST(level != 0 && levels[values[level]] == level);
            now.samples[i] = values[level];
        }
    }
    write_depth(self, now);
}

void decode_contours(band *self, input *in, int radius) {
    if (has_palette(self))
        take_palette_additions(self, in);
    write_levels(self, take_contour_layer(self, in, past_levels(self, 0), radius));
}

void decode_surface(band *self, input *in, int mode) {
    MUST(mode <= RENDERED);
    plane past = past_levels(self, hole_level(self));
    if (has_palette(self))
        take_palette_additions(self, in);
    if (mode == STEADY)
        past = past_levels(self, hole_level(self));
    write_levels(self, take_gradient_layer(self, in, past, hole_level(self), mode));
}
