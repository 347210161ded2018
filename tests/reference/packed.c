/* Packed layers and conversions: layouts 8 to 10. */
#include "tests/reference/parts.h"

enum { MOST_COMPONENTS = 4, NOW_TAPS = 8, OWN_TAPS = 12, MOST_TAPS = 20 };

typedef struct layer {
    int components;
    skewed now[MOST_COMPONENTS], past[MOST_COMPONENTS], residuals[MOST_COMPONENTS];
    int weights[MOST_COMPONENTS][MOST_TAPS];
    list escapes;
} layer;

static int components_of(const band *self) {
    return self->layout == YUYV_IN_RGB || self->format.pixel == DW_PIXEL_YUYV ? 4 : 3;
}

static int columns_of(const band *self) {
    return components_of(self) == 4 ? self->width / 2 : self->width;
}

static size_t size_of(const band *self) {
    return (size_t)self->rows * columns_of(self) * components_of(self);
}

static int taps_of(const layer *self, int component) {
    return self->components == 3 ? OWN_TAPS + 4 * component : OWN_TAPS;
}

/* The two lumas of YUYV count as one row. */
static int near(const layer *self, const skewed *planes, int component, position at, int dx,
                int dy) {
    if (self->components == 3 || component % 2 == 1)
        return *neighbour(planes[component], at, dx, dy);
    const int luma = component / 2 + dx;
    return *neighbour(planes[2 * mod(luma, 2)], at, floor_div(luma, 2), dy);
}

static int tap_at(const layer *self, int component, position at, int tap) {
    static const int own[NOW_TAPS][2] = {{0, -1}, {-1, -1}, {1, -1},  {-2, 0},
                                         {0, -2}, {-2, -1}, {-1, -2}, {1, -2}};
    if (tap < NOW_TAPS)
        return near(self, self->now, component, at, own[tap][0], own[tap][1]);
    const int back = (tap - NOW_TAPS) / 4, dx = -(tap % 2), dy = -(tap % 4 / 2);
    return near(self, back == 0 ? self->past : self->now, component - back, at, dx, dy);
}

static int sum_at(const layer *self, int component, position at) {
    const int base = near(self, self->now, component, at, -1, 0);
    int sum = 64 * base + 32;
    for (int tap = 0; tap < taps_of(self, component); tap++)
        sum += self->weights[component][tap] * (tap_at(self, component, at, tap) - base);
    return s16(sum);
}

static int context_of(const layer *self, int component, position at, int sum) {
    static const int places[][2] = {{-1, 0},  {-1, 0}, {0, -1}, {0, -1},
                                    {-1, -1}, {1, -1}, {-2, 0}, {0, -2}};
    static const int sizes[] = {1, 3, 6, 10, 15, 24, 32, 40, 48, 64, 80, 96, 120};
    int size = 0;
    for (int i = 0; i < COUNT(places); i++)
        size += near(self, self->residuals, component, at, places[i][0], places[i][1]);
    for (int before = component - 2; before < component; before++)
        size +=
            *neighbour(self->residuals[mod(before, self->components)], at, before < 0 ? -1 : 0, 0);
    const int grade = reached(size, sizes, COUNT(sizes)), eighth = mod(sum, 64) / 8;
    return grade < 6 ? 4 * grade + (eighth >= 4 ? eighth - 4 : 3 - eighth) : 18 + grade;
}

static int parts_of(int context) {
    static const int firsts[] = {20, 26, 29};
    return 1 << reached(context % 32, firsts, COUNT(firsts));
}

static table scaled_table(const table *cdfs) {
    static const int factors[] = {[1] = 256, [2] = 181, [4] = 128, [8] = 90};
    table scaled;
    for (int context = 0; context < CONTEXTS; context++) {
        const int factor = factors[parts_of(context)];
        int *bounds = scaled.bounds[context];
        for (int i = 4; i >= 0; i--)
            bounds[i] = clamp(cdfs->bounds[context][i] * factor / 256,
                              i == 4 ? 2 : bounds[i + 1] + 1, factor - 1 - i);
    }
    return scaled;
}

static void decode_group(layer *self, int component, position first, coder *rans,
                         const table *cdfs) {
    int sums[GROUP] = {0}, contexts[GROUP], parts[GROUP], values[GROUP];
    for (int i = 0; i < GROUP; i++) {
        const position at = {first.column, first.lane + i};
        contexts[i] = 32 * component;
        if (!is_busy(self->now[0], at.lane))
            continue;
        sums[i] = sum_at(self, component, at);
        contexts[i] += context_of(self, component, at, sums[i]);
    }
    for (int i = 0; i < GROUP; i++)
        parts[i] = parts_of(contexts[i]);
    take_values(rans, cdfs, contexts, parts, values);
    for (int i = 0; i < GROUP; i++) {
        const position at = {first.column, first.lane + i};
        if (!is_busy(self->now[0], at.lane))
            continue;
        const bool escape = values[i] == 6 * parts[i] - 1;
        const int residual = (values[i] + (escape ? take_number(&self->escapes) : 0)) % 256;
        const int nearest = clamp(floor_div(sums[i], 64), 0, 255),
                  side = mod(sums[i], 64) >= 32 ? 1 : -1;
        *neighbour(self->residuals[component], at, 0, 0) = residual;
        *neighbour(self->now[component], at, 0, 0) = mod(nearest - side * unfold(residual), 256);
    }
}

static void open_component(const band *self, input *in, layer *packed, int component) {
    plane past = new_plane(columns_of(self), self->rows);
    for (int i = 0; i < past.width * past.rows; i++)
        past.samples[i] = self->packed_past[i * packed->components + component];
    packed->past[component] = skew_past(past);
    packed->now[component] = start_from(packed->past[component]);
    packed->residuals[component] = new_skewed(past.width, past.rows);
    for (int tap = 0; tap < taps_of(packed, component); tap++) {
        packed->weights[component][tap] = s8(take_u8(in));
        MUST(abs(packed->weights[component][tap]) <= 64);
    }
}

/* Leaves the samples as the band's packed past. */
static void take_packed_layer(band *self, input *in) {
    layer packed = {components_of(self)};
    for (int component = 0; component < packed.components; component++)
        open_component(self, in, &packed, component);
    take_patch(in, &self->tables[0]);
    const table scaled = scaled_table(&self->tables[0]);
    coder rans;
    packed.escapes = take_list(self, in, 1, 1, &rans);
    for (int column = 0; column < columns_of(self); column++)
        for (int component = 0; component < packed.components; component++)
            for (int lane = 0; lane < packed.now[0].lanes; lane += GROUP)
                decode_group(&packed, component, (position){column, lane}, &rans, &scaled);
    MUST(packed.escapes.next == packed.escapes.end);
    finish_coder(&rans);
    for (int component = 0; component < packed.components; component++) {
        const plane now = unskew(packed.now[component]);
        for (int i = 0; i < now.width * now.rows; i++)
            self->packed_past[i * packed.components + component] = now.samples[i];
    }
}

/* ---- Conversions ---- */

static const struct rule {
    int least, luma_gain, luma_bias, shift, step;
    int red_v[2], green_u[2], green_v[2], blue_u[2]; /* a gain and a bias */
} rules[] = {
    {0, 1220608, -19005440, 0, 4096, {409}, {-100}, {-208}, {516}},
    {0, 1220608, -19529728, 8, 1048576, {409}, {-100, 255}, {-208, 255}, {516}},
    {16, 1220542, -19004384, 0, 1, {1673527}, {-409993}, {-852492}, {2116026}},
    {0, 1220557, -19005376, 0, 16384, {102}, {-25}, {-52}, {128}},
    {0,
     1220944,
     -20878368,
     16,
     1220944,
     {89830, 29440},
     {-22049, 61312},
     {-45756, 41472},
     {113537, 49280}},
    {0, 1220992, -19535872, 13, 1048576, {13075}, {-3209}, {-6660}, {16525}},
    {0, 1048576, 524288, 0, 16, {91881}, {-22554}, {-46802}, {116130}},
};

static int term(const struct rule *by, const int factors[2], int chroma) {
    return floor_div(factors[0] * (chroma - 128) + factors[1], 1 << by->shift) * by->step;
}

static void convert(int variant, int y, int u, int v, uint8_t rgb[3]) {
    const struct rule *by = &rules[variant % 8];
    const int luma = max(y, by->least) * by->luma_gain + by->luma_bias;
    const int sums[] = {luma + term(by, by->red_v, v),
                        luma + term(by, by->green_u, u) + term(by, by->green_v, v),
                        luma + term(by, by->blue_u, u)};
    for (int i = 0; i < 3; i++)
        rgb[variant / 8 ? 2 - i : i] = clamp(floor_div(sums[i], 1 << 20), 0, 255);
}

static uint8_t *pixels_of(const band *self) {
    return self->image +
           (size_t)self->first_row * self->width * (self->format.pixel == DW_PIXEL_RGB ? 3 : 2);
}

void decode_packed(band *self, input *in, int variant) {
    MUST(variant % 8 < COUNT(rules));
    take_packed_layer(self, in);
    if (self->layout == PACKED) {
        memcpy(pixels_of(self), self->packed_past, size_of(self));
        return;
    }
    for (size_t i = 0; i < (size_t)self->rows * self->width; i++) {
        const uint8_t *pair = self->packed_past + i / 2 * 4, *own = self->packed_past + 3 * i;
        if (self->layout == YUYV_IN_RGB)
            convert(variant, pair[i % 2 * 2], pair[1], pair[3], pixels_of(self) + 3 * i);
        else
            convert(variant, own[0], own[1], own[2], pixels_of(self) + 3 * i);
    }
    const int corrected = take_count(in);
    MUST(corrected <= 1);
    if (corrected)
        take_corrections(self, in);
}

void take_packed_state(band *self, input *in, int key_layout) {
    if (self->layout == PACKED) {
        memcpy(self->packed_past, pixels_of(self), size_of(self));
        return;
    }
    const int given = take_count(in);
    MUST(given == 1 || (given == 0 && key_layout == self->layout));
    if (given)
        memcpy(self->packed_past, take_bytes(in, size_of(self)).at, size_of(self));
}
