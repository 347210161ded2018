/* Contour layers. */
#include "tests/reference/parts.h"

enum { TAPS = 10, HOLE = 2047 };

typedef struct layer {
    skewed now, past;
    int weights[TAPS], radius;
    list escapes;
} layer;

typedef struct prediction {
    int nearest, side, distance, grade, holes;
} prediction;

static int now(const layer *self, position at, int dx, int dy) {
    return *neighbour(self->now, at, dx, dy);
}

static int past(const layer *self, position at, int dx, int dy) {
    return *neighbour(self->past, at, dx, dy);
}

static void take_seeds(input *in, skewed into) {
    extra_bits bits = take_extra_bits(in);
    int seed = 0, reading = 0;
    for (int lane = 2; is_busy(into, lane); lane++) {
        int code = take_gamma(&bits);
        MUST(code <= 65538);
        if (code > 2)
            reading = mod(reading + unfold(code - 3), 65536);
        if (code > 1)
            seed = code == 2 ? HOLE : reading;
        for (int dx = -8; dx < 0; dx++)
            *neighbour(into, (position){0, lane}, dx, 0) = seed;
    }
    finish_extra_bits(&bits);
}

static int weighted_sum(const layer *self, position at, int base) {
    const int taps[TAPS] = {now(self, at, 0, -1),  now(self, at, 1, -1), now(self, at, -2, 0),
                            now(self, at, -2, -2), now(self, at, 2, -1), now(self, at, -1, -2),
                            past(self, at, 0, 0),  past(self, at, 0, 1), past(self, at, -1, -1),
                            past(self, at, 1, -1)};
    int sum = 0;
    for (int i = 0; i < TAPS; i++) {
        int difference = s8(taps[i] - base);
        if (abs(difference) <= 7)
            sum += self->weights[i] * clamp(difference, -3, 3);
    }
    return s8(sum);
}

static prediction predict(const layer *self, position at) {
    static const int grades[] = {0, 1, 2, 3, 4, 4, 5, 5, 5, 5};
    const int candidates[] = {now(self, at, -1, 0), now(self, at, 0, -1), now(self, at, 1, -1),
                              past(self, at, 0, 0)};
    prediction made = {0};
    int base = candidates[3];
    for (int i = 3; i >= 0; i--)
        if (candidates[i] / 256 == 7)
            made.holes += 1 << i;
        else
            base = candidates[i];
    const int sum = weighted_sum(self, at, base), fraction = mod(sum, 32);
    made.nearest = base + floor_div(sum + 16, 32);
    made.side = fraction < 16 ? 1 : -1;
    made.distance = fraction < 16 ? fraction : 31 - fraction;
    int rough = 0;
    for (int i = 0; i < 3; i++)
        rough += min(abs(s8(candidates[i] - made.nearest)), 3);
    made.grade = grades[rough];
    return made;
}

static int is_unchanged(const layer *self, position at, int dx, int dy) {
    return now(self, at, dx, dy) % 256 == past(self, at, dx, dy) % 256;
}

static int context_of(const layer *self, position at, prediction made) {
    const int away = s8(made.nearest - past(self, at, 0, 0));
    if (self->radius == 0)
        return made.holes ? made.holes : 16 + 8 * made.grade + 4 * (away == 0) + made.distance / 4;
    if (made.holes)
        return made.holes + 16 * (abs(away) <= 1);
    const int left = is_unchanged(self, at, -1, 0), above = is_unchanged(self, at, 0, -1);
    int halves = 2 * away - (made.side == -1);
    if (halves < 0)
        halves = -1 - halves;
    if (abs(away) <= self->radius + 1)
        return 32 + 30 * left * above * is_unchanged(self, at, 1, -1) + 5 * made.grade +
               max(halves + 2 - 2 * self->radius, 0);
    return 92 + 6 * made.grade + (left + above > 0 ? 4 + left * above : made.distance / 4);
}

static int take_escape(layer *self, position at, prediction made) {
    const int step = unfold(take_number(&self->escapes)), other = now(self, at, 1, -1);
    if (abs(step) <= 1)
        return other / 256 * 256 + mod(other + step, 256);
    return mod(made.nearest - made.side * step, 65536);
}

static int level_of(layer *self, position at, prediction made, int symbol) {
    static const int steps[] = {0, 1, -1};
    const bool steady = self->radius > 0;
    if (symbol == 5)
        return take_escape(self, at, made);
    if (steady)
        symbol = mod(symbol - 1, 5);
    if (symbol >= 3)
        return symbol == 3 ? HOLE : past(self, at, 0, 0);
    int level = mod(made.nearest + steps[symbol] * made.side, 65536);
    return steady && level == past(self, at, 0, 0) ? mod(made.nearest + 2 * made.side, 65536)
                                                   : level;
}

static void decode_group(layer *self, position first, coder *rans, const table *cdfs) {
    prediction made[GROUP] = {0};
    int contexts[GROUP] = {0}, symbols[GROUP];
    for (int i = 0; i < GROUP; i++) {
        const position at = {first.column, first.lane + i};
        if (!is_busy(self->now, at.lane))
            continue;
        made[i] = predict(self, at);
        contexts[i] = context_of(self, at, made[i]);
    }
    take_step(rans, cdfs, contexts, symbols);
    for (int i = 0; i < GROUP; i++) {
        const position at = {first.column, first.lane + i};
        if (is_busy(self->now, at.lane))
            *neighbour(self->now, at, 0, 0) = level_of(self, at, made[i], symbols[i]);
        else if (symbols[i] == 5)
            take_number(&self->escapes);
    }
}

plane take_contour_layer(band *self, input *in, plane past_levels, int radius) {
    layer contours = {.past = skew_past(past_levels), .radius = radius};
    contours.now = start_from(contours.past);
    const int seeded = take_count(in);
    MUST(seeded <= 1);
    if (seeded)
        take_seeds(in, contours.now);
    for (int i = 0; i < TAPS; i++)
        contours.weights[i] = s8(take_u8(in));
    table *cdfs = &self->tables[radius == 0 ? 1 : 2];
    take_patch(in, cdfs);
    coder rans;
    contours.escapes = take_list(self, in, 3, 1, &rans);
    for (int column = 0; column < contours.now.columns; column++)
        for (int lane = 0; lane < contours.now.lanes; lane += GROUP)
            decode_group(&contours, (position){column, lane}, &rans, cdfs);
    MUST(contours.escapes.next == contours.escapes.end);
    finish_coder(&rans);
    return unskew(contours.now);
}
