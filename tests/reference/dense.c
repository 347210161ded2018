/* Dense layers. */
#include "tests/reference/parts.h"

enum { SAME = 34, HOLE = 35, NOW_TAPS = 12, OWN_TAPS = 19, GUIDED_TAPS = 25 };

typedef struct layer {
    skewed now, past, tokens;
    const skewed *guide;
    bool depth;
    int hole, taps, weights[4][GUIDED_TAPS];
    extra_bits bits;
} layer;

static int token(const layer *self, position at, int dx, int dy) {
    return *neighbour(self->tokens, at, dx, dy);
}

static int class_of(const layer *self, position at) {
    static const int sizes[] = {1, 2, 3, 5, 7, 10, 13, 17, 22, 29, 38};
    const int left = token(self, at, -1, 0), above = token(self, at, 0, -1);
    if (left == HOLE || above == HOLE)
        return 14 + (left == above);
    if (left == SAME || above == SAME)
        return 12 + (left == above);
    int near =
        left + above + token(self, at, -2, 0) + token(self, at, -1, -1) + token(self, at, 1, -1);
    int far = token(self, at, -3, 0) + token(self, at, -4, 0) + token(self, at, -2, -1) +
              token(self, at, 2, -1) + token(self, at, 0, -2);
    for (int dx = -2; dx <= 2; dx++)
        far += token(self, at, dx, -2);
    return reached(min(near + (far + 1) / 2, 255) / 4, sizes, COUNT(sizes));
}

static int base_of(const layer *self, position at) {
    static const int candidates[][2] = {{-1, 0}, {0, -1}, {1, -1}};
    for (int i = 0; i < COUNT(candidates); i++) {
        int candidate = *neighbour(self->now, at, candidates[i][0], candidates[i][1]);
        if (!self->depth || candidate != self->hole)
            return candidate;
    }
    return *neighbour(self->past, at, 0, 0);
}

static int predict(const layer *self, position at) {
    static const int taps[GUIDED_TAPS][2] = {
        {-2, 0}, {-3, 0}, {-2, -1}, {-1, -1}, {0, -1},  {1, -1}, {2, -1}, {-2, -2}, {-1, -2},
        {0, -2}, {1, -2}, {2, -2},  {0, 0},   {-1, 0},  {-2, 0}, {0, -1}, {0, -2},  {-1, -1},
        {1, -1}, {0, 0},  {-1, 0},  {-2, 0},  {-1, -1}, {0, -1}, {1, -1}};
    const int base = base_of(self, at), *weights = self->weights[2 * (at.column % 2) + at.lane % 2];
    int sum = 32;
    for (int i = 0; i < self->taps; i++) {
        const skewed from = i < NOW_TAPS ? self->now : i < OWN_TAPS ? self->past : *self->guide;
        int difference = s16(*neighbour(from, at, taps[i][0], taps[i][1]) - base);
        if (!self->depth || abs(difference) <= 127)
            sum += weights[i] * difference;
    }
    int prediction = base + floor_div(s16(sum), 64);
    return self->depth ? prediction : clamp(prediction, 0, 255);
}

static int sample_of(layer *self, position at) {
    const int own = token(self, at, 0, 0);
    if (own >= SAME)
        return own == SAME ? *neighbour(self->past, at, 0, 0) : self->hole;
    return mod(predict(self, at) + unfold(number_of(own, &self->bits)), self->depth ? 65536 : 256);
}

static void decode_group(layer *self, position first, coder *rans, const table *cdfs) {
    int classes[GROUP] = {0}, tokens[GROUP];
    for (int i = 0; i < GROUP; i++)
        if (is_busy(self->now, first.lane + i))
            classes[i] = class_of(self, (position){first.column, first.lane + i});
    take_tokens(rans, cdfs, classes, tokens);
    for (int i = 0; i < GROUP; i++) {
        const position at = {first.column, first.lane + i};
        if (!is_busy(self->now, at.lane))
            continue;
        *neighbour(self->tokens, at, 0, 0) = tokens[i];
        *neighbour(self->now, at, 0, 0) = sample_of(self, at);
    }
}

skewed take_dense_layer(band *self, input *in, plane past, int table_number, const skewed *guide) {
    layer dense = {.past = skew_past(past),
                   .tokens = new_skewed(past.width, past.rows),
                   .guide = guide,
                   .taps = guide ? GUIDED_TAPS : OWN_TAPS};
    dense.now = start_from(dense.past);
    dense.depth = is_depth(&self->format);
    dense.hole = dense.depth ? self->format.hole : 0;
    for (int phase = 0; phase < 4; phase++)
        for (int i = 0; i < dense.taps; i++)
            dense.weights[phase][i] = s8(take_u8(in));
    dense.bits = take_extra_bits(in);
    take_patch(in, &self->tables[table_number]);
    coder rans = take_coder(in);
    for (int column = 0; column < dense.now.columns; column++)
        for (int lane = 0; lane < dense.now.lanes; lane += GROUP)
            decode_group(&dense, (position){column, lane}, &rans, &self->tables[table_number]);
    finish_extra_bits(&dense.bits);
    finish_coder(&rans);
    return dense.now;
}
