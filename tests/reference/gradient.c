/* Gradient layers. */
#include "tests/reference/parts.h"

/* What later pixels may know of one. */
typedef struct pixel {
    int level, past, base;
    bool hole;
    int scale, rounding;
    int gradient_x, gradient_y, past_x, past_y;
    int row_run, column_run, step_x, step_y;
} pixel;

typedef struct layer {
    const band *owner;
    enum mode mode;
    plane past;
    pixel *pixels, outside;
    bool (*skipped)[2]; /* for each column and half */
    list escapes[CLASSES];
} layer;

/* A pixel on its way: all but `own` is worked out before its symbol. */
typedef struct guess {
    pixel *own;
    const pixel *left, *above[5]; /* above[2] is straight above */
    int scale, grade, limit, repeats, error;
    bool copies_left, copies_above, expects_hole;
    int nearest, side, distance;
} guess;

enum { HALF = GROUP / 2 };

#define ABOVE(dx) above[2 + (dx)]

static bool follows_repeats(const layer *self) {
    return self->mode == WARPED || self->mode == RENDERED;
}

static const pixel *pixel_at(const layer *self, int x, int y) {
    bool inside = x >= 0 && x < self->past.width && y >= 0;
    return inside ? &self->pixels[y * self->past.width + x] : &self->outside;
}

static int mean(int a, int b) {
    return (a + b + 1) / 2;
}

static int slope(const pixel *of) {
    return max(abs(of->gradient_x), abs(of->gradient_y));
}

static int gate(const guess *made, int difference) {
    return abs(s8(difference)) < made->limit ? s8(difference) : 0;
}

/* ---- Predictions ---- */

static void find_scale(guess *made) {
    static const int scales[] = {3, 5, 9, 11, 13, 17, 21, 27, 32, 48, 64, 80, 96, 112, 144};
    static const int margins[] = {5, 5, 5, 5, 5, 5, 5, 5, 5, 7, 9, 13, 17, 25, 49, 127};
    const pixel *left = made->left, *above = made->ABOVE(0), *right = made->ABOVE(1);
    made->scale = mean(left->scale, mean(above->scale, right->scale));
    made->grade = reached(made->scale, scales, COUNT(scales));
    made->limit = min(
        slope(left) + slope(above) + mean(slope(left), slope(above)) + margins[made->grade], 127);
}

static void find_base(const layer *self, guess *made) {
    const pixel *left = made->left, *above = made->ABOVE(0), *right = made->ABOVE(1);
    const int row = left->row_run, column = above->column_run;
    made->repeats = follows_repeats(self) ? 2 * (row > 0) + (column > 0)
                                          : 2 * (left->gradient_y == 0) + (above->gradient_x == 0);
    made->copies_left = follows_repeats(self) && column >= 5 && column >= row;
    made->copies_above = follows_repeats(self) && row >= 5 && row > column;
    made->expects_hole = (left->hole || made->copies_above) && (above->hole || made->copies_left);
    if ((left->hole || made->copies_above) && !above->hole)
        made->own->base = above->level;
    else
        made->own->base = left->hole && !right->hole ? right->level : left->base;
}

static int set_of(const guess *made) {
    if (made->left->hole || made->ABOVE(0)->hole)
        return made->left->hole ? 7 : 6;
    return made->grade < 7 ? made->repeats : made->grade < 10 ? 4 : 5;
}

static int weighted_sum(const layer *self, const guess *made) {
    const int *weight = self->owner->weights[set_of(made)];
    enum { AROUND = 6 };
    const pixel *const around[AROUND] = {made->ABOVE(-2), made->ABOVE(-1), made->ABOVE(0),
                                         made->ABOVE(1),  made->ABOVE(2),  made->left};
    const int others[] = {made->ABOVE(0)->rounding, made->left->rounding, made->ABOVE(0)->past_x,
                          made->left->past_x,       made->own->past_x,    made->own->past_y};
    int sum = 0;
    for (int i = 0; i < AROUND; i++, weight += 2)
        sum += weight[0] * around[i]->gradient_x + weight[1] * around[i]->gradient_y;
    for (int i = 0; i < COUNT(others); i++)
        sum += weight[i] * others[i];
    return s16(sum);
}

static guess predict(const layer *self, int x, int y) {
    guess made = {&self->pixels[y * self->past.width + x], pixel_at(self, x - 1, y)};
    for (int dx = -2; dx <= 2; dx++)
        made.ABOVE(dx) = pixel_at(self, x + dx, y - 1);
    find_scale(&made);
    find_base(self, &made);
    made.own->past = *sample_at(self->past, x, y);
    made.own->past_x = gate(&made, made.own->past - made.left->past);
    made.own->past_y = gate(&made, made.own->past - made.ABOVE(0)->past);
    const bool copies = (made.copies_left || made.copies_above) && !made.expects_hole;
    const int sum = copies ? 0 : weighted_sum(self, &made), fraction = mod(sum, 64);
    made.nearest = made.own->base + clamp(floor_div(sum, 64), -128, 127) + (fraction >= 32);
    made.side = fraction < 32 ? 1 : -1;
    made.distance = min(fraction, 63 - fraction) / 2;
    return made;
}

static int rank_of(const guess *made, int level) {
    return fold(s16(made->side * (made->nearest - level)));
}

/* ---- Contexts ---- */

static int surface_context(const guess *made) {
    static const int on_terrace[] = {1, 4, 9};
    if (made->grade >= 13)
        return 19 + made->grade;
    if (made->grade >= 9)
        return 39 + made->grade + 4 * made->repeats;
    const int part = made->repeats == 3 ? reached(made->distance, on_terrace, COUNT(on_terrace))
                                        : made->distance / 4;
    return 64 + 16 * (max(made->grade - 1, 0) / 2) + 4 * made->repeats + part;
}

static int steady_context(const guess *made, int holes, bool past_is_hole) {
    const pixel *left = made->left, *above = made->ABOVE(0), *right = made->ABOVE(1);
    const int unchanged = left->column_run + above->column_run + right->column_run,
              past = made->own->past;
    if (holes)
        return holes + 8 * (unchanged >= 2) + 16 * past_is_hole;
    int unlike = (s8(left->base - past) != 0) + (s8(above->base - past) != 0) +
                 (s8(right->base - past) != 0);
    return 32 + 24 * unchanged + 6 * min(rank_of(made, past), 3) + 2 * min(unlike, 2) +
           (made->distance >= 6);
}

static int context_of(const layer *self, const guess *made) {
    const int holes = made->left->hole + 2 * made->ABOVE(0)->hole + 4 * made->ABOVE(1)->hole;
    const bool past_is_hole = made->own->past / 256 == self->outside.level / 256;
    if (self->mode == STEADY)
        return steady_context(made, holes, past_is_hole);
    if (made->copies_left || made->copies_above) {
        const int run = max(made->left->row_run, made->ABOVE(0)->column_run);
        if (holes)
            return 16 + holes + 8 * made->copies_left;
        return 36 + 4 * (run >= 7) + 4 * (run >= 11) + 2 * (made->grade >= 8) +
               (made->repeats == 3);
    }
    if (!holes)
        return surface_context(made);
    if (self->mode == PLAIN)
        return holes + 8 * (made->grade >= 8) + 16 * past_is_hole;
    return holes + 8 * made->ABOVE(-1)->hole;
}

/* ---- Levels ---- */

static int class_of(const guess *made) {
    if (made->left->hole && made->ABOVE(0)->hole)
        return 14 + made->ABOVE(1)->hole;
    return max(made->grade - 2, 0);
}

static int level_of(layer *self, const guess *made, int symbol) {
    const bool steady = self->mode == STEADY;
    if (steady && symbol == 0)
        return made->own->past;
    if (!steady && made->expects_hole && symbol % 4 == 0)
        symbol = 4 - symbol;
    if (symbol == 4)
        return self->outside.level;
    int rank = (symbol == 5 ? 4 + take_number(&self->escapes[class_of(made)]) : symbol) - steady;
    return mod(made->nearest - made->side * unfold(rank % 65536), 65536);
}

static void measure(guess *made) {
    static const int small[] = {0,  -32, 32, -61,  51, -76,  64, -86,
                                74, -94, 81, -100, 88, -106, 93, -110};
    static const int large[] = {0,   118, 136, 147, 156, 163, 169, 174,
                                178, 182, 185, 189, 192, 194, 197, 199};
    pixel *own = made->own;
    const int rank = rank_of(made, own->level);
    const int offset = rank == 0 ? 0 : rank >= 15 ? -1 : rank % 2 ? -5 : 2;
    own->base = own->level;
    made->error = max(abs(small[min(rank, 15)] + made->distance), large[min(rank / 16, 15)]);
    own->rounding = made->side * (offset + made->distance / 4);
    own->gradient_x = made->left->hole ? 0 : gate(made, own->level - made->left->level);
    own->gradient_y = made->ABOVE(0)->hole ? 0 : gate(made, own->level - made->ABOVE(0)->level);
}

static void follow_repeats(const layer *self, guess *made) {
    pixel *own = made->own;
    const pixel *left = made->left, *above = made->ABOVE(0);
    const int across = s8(own->level - left->level), down = s8(own->level - above->level);
    own->step_x = self->mode == RENDERED ? 4 : min(abs(across), 3);
    own->step_y = self->mode == RENDERED ? 4 : min(abs(down), 3);
    own->column_run = across ? 0 : min(max(above->column_run, 1) + left->step_x, 15);
    own->row_run = down ? 0 : min(max(left->row_run, 1) + above->step_y, 15);
    if (!own->hole && own->column_run && above->column_run >= 5) {
        own->gradient_x = left->gradient_x;
        made->error = made->scale;
    }
    if (!own->hole && own->row_run && left->row_run >= 5) {
        own->gradient_y = above->gradient_y;
        made->error = made->scale;
    }
}

static void finish_pixel(layer *self, guess *made, int symbol) {
    pixel *own = made->own;
    own->level = level_of(self, made, symbol);
    own->hole = own->level == self->outside.level;
    made->error = made->scale;
    if (!own->hole)
        measure(made);
    if (self->mode == STEADY)
        own->column_run = own->level == own->past;
    if (follows_repeats(self))
        follow_repeats(self, made);
    own->scale = mean(made->error, made->scale);
}

/* ---- The layer ---- */

static void decode_half(layer *self, int column, int half, int period, coder *rans,
                        const table *cdfs) {
    guess made[HALF] = {0};
    int contexts[HALF] = {0}, symbols[HALF];
    for (int i = 0, lane = half * HALF; i < HALF && 3 * lane <= column; i++, lane++) {
        const int x = (column - 3 * lane) % period, y = (column - 3 * lane) / period * GROUP + lane;
        if (x >= self->past.width || y >= self->past.rows)
            continue;
        made[i] = predict(self, x, y);
        contexts[i] = context_of(self, &made[i]);
        if (self->skipped[column][half]) {
            *made[i].own = self->outside;
            made[i].own->past = *sample_at(self->past, x, y);
        }
    }
    if (self->skipped[column][half])
        return;
    for (int state = 0; state < HALF; state++) {
        const int i = 2 * (state % 16) + state / 16;
        symbols[i] = take_symbol(&rans->states[state], cdfs->bounds[contexts[i]], 1, rans->words);
    }
    for (int i = 0; i < HALF; i++)
        if (made[i].own)
            finish_pixel(self, &made[i], symbols[i]);
        else
            MUST(symbols[i] == 0);
}

static void take_skips(layer *self, input *in, int columns) {
    self->skipped = temporary(columns, sizeof *self->skipped);
    for (int half = 0; half < 2; half++)
        for (int column = 0; column < columns;) {
            column += take_count(in);
            const int end = column == columns ? columns : column + 1 + take_count(in);
            MUST(end <= columns);
            for (; column < end; column++)
                self->skipped[column][half] = true;
        }
}

static int different_rows(const table *cdfs) {
    int count = 0;
    for (int context = 0; context < CONTEXTS; context++) {
        int first = 0;
        while (memcmp(cdfs->bounds[first], cdfs->bounds[context], sizeof *cdfs->bounds) != 0)
            first++;
        count += first == context;
    }
    return count;
}

void reset_gradient_weights(band *self) {
    memset(self->weights, 0, sizeof self->weights);
    for (int set = 0; set < SETS; set++)
        self->weights[set][set < 6 ? 4 : set == 6 ? 10 : 5] = 64;
}

void take_gradient_weights(band *self, input *in) {
    const int mask = take_u8(in);
    for (int set = 0; set < SETS; set++)
        for (int tap = 0; mask >> set & 1 && tap < GRADIENT_TAPS; tap++) {
            self->weights[set][tap] = s8(take_u8(in));
            MUST(abs(self->weights[set][tap]) <= 64);
        }
}

plane take_gradient_layer(band *self, input *in, plane past, int hole, enum mode mode) {
    const int count = past.width * past.rows, period = max(past.width + 2, 200),
              last = past.rows - 1;
    layer surface = {self,
                     mode,
                     past,
                     temporary(count, sizeof(pixel)),
                     {.level = hole, .past = hole, .base = hole, .hole = true}};
    table *cdfs = &self->tables[mode == RENDERED ? WARPED : mode];
    const int columns = last / GROUP * period + 3 * (last % GROUP) + past.width;
    take_skips(&surface, in, columns);
    take_gradient_weights(self, in);
    take_patch(in, cdfs);
    MUST(different_rows(cdfs) <= 16);
    int lengths[CLASSES];
    take_section_lengths(self, in, lengths);
    coder rans;
    take_sections(self, in, lengths, &rans, surface.escapes);
    for (int column = 0; column < columns; column++)
        for (int half = 0; half < 2; half++)
            decode_half(&surface, column, half, period, &rans, cdfs);
    finish_sections(surface.escapes);
    finish_coder(&rans);
    plane now = new_plane(past.width, past.rows);
    for (int i = 0; i < count; i++)
        now.samples[i] = surface.pixels[i].level;
    return now;
}
