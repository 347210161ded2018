/* Gradient layers. */
#include "tests/reference/parts.h"

/* What later pixels may know of one. */
typedef struct pixel {
    int level, past, base;
    bool hole;
    int error, scale, rounding;
    int gradient_x, gradient_y, past_x, past_y;
    int row_run, column_run, step_x, step_y;
} pixel;

typedef struct layer {
    const band *owner;
    enum mode mode;
    plane past;
    pixel *pixels, outside;
    list escapes[CLASSES];
} layer;

/* A pixel on its way: all but `own` is worked out before its symbol. */
typedef struct guess {
    pixel *own;
    const pixel *left, *left_2, *above[5]; /* above[2] is straight above */
    int grade, limit, repeats;
    bool copies_left, copies_above, expects_hole;
    int nearest, side, distance;
} guess;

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
    return abs(s8(difference)) <= made->limit ? s8(difference) : 0;
}

/* ---- Predictions ---- */

static void find_scale(guess *made) {
    static const int scales[] = {2, 4, 8, 10, 12, 16, 20, 26, 32, 48, 64, 80, 96, 112, 144};
    static const int margins[] = {4, 4, 4, 4, 4, 4, 4, 4, 4, 6, 8, 12, 16, 24, 48, 127};
    const pixel *left = made->left, *above = made->ABOVE(0), *right = made->ABOVE(1);
    made->own->scale = mean(mean(mean(left->error, above->error), mean(left->error, right->error)),
                            mean(left->scale, right->scale));
    made->grade = reached(made->own->scale, scales, COUNT(scales));
    made->limit = min(
        slope(left) + slope(above) + mean(slope(left), slope(above)) + margins[made->grade], 127);
}

static void find_base(const layer *self, guess *made) {
    const pixel *left = made->left, *above = made->ABOVE(0), *right = made->ABOVE(1);
    const int row = left->row_run, column = above->column_run;
    made->repeats = 2 * (row > 0) + (column > 0);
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
    enum { AROUND = 7 };
    const pixel *const around[AROUND] = {made->ABOVE(-2), made->ABOVE(-1), made->ABOVE(0),
                                         made->ABOVE(1),  made->ABOVE(2),  made->left_2,
                                         made->left};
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
    guess made = {&self->pixels[y * self->past.width + x], pixel_at(self, x - 1, y),
                  pixel_at(self, x - 2, y)};
    for (int dx = -2; dx <= 2; dx++)
        made.ABOVE(dx) = pixel_at(self, x + dx, y - 1);
    find_scale(&made);
    find_base(self, &made);
    made.own->past = *sample_at(self->past, x, y);
    made.own->past_x = gate(&made, made.own->past - made.left->past);
    made.own->past_y = gate(&made, made.own->past - made.ABOVE(0)->past);
    const bool copies = (made.copies_left || made.copies_above) && !made.expects_hole;
    const int sum = copies ? 0 : weighted_sum(self, &made), fraction = mod(sum, 64);
    made.nearest = made.own->base + clamp(floor_div(sum, 64) + 1, -128, 127) - (fraction < 32);
    made.side = fraction < 32 ? 1 : -1;
    made.distance = min(fraction, 63 - fraction);
    return made;
}

static int rank_of(const guess *made, int level) {
    return fold(s16(made->side * (made->nearest - level)));
}

/* ---- Contexts ---- */

static int surface_context(const layer *self, const guess *made) {
    static const int on_terrace[] = {2, 8, 18};
    if (made->grade >= 9)
        return 51 + made->grade;
    if (made->repeats == 0)
        return 32 + 4 * max(made->grade - 2, 0) + made->distance / 8;
    const int first = 47 + 20 * made->repeats + 4 * ((made->grade + 1) / 2);
    if (made->repeats < 3)
        return first + made->distance / 8;
    return (follows_repeats(self) ? min(first, 111) : first) +
           reached(made->distance, on_terrace, COUNT(on_terrace));
}

static int steady_context(const guess *made, int holes, bool past_is_hole) {
    const pixel *left = made->left, *above = made->ABOVE(0), *right = made->ABOVE(1);
    const int unchanged = left->row_run + above->column_run + right->column_run,
              past = made->own->past;
    if (holes)
        return holes + 8 * (unchanged >= 2) + 16 * past_is_hole;
    int unlike = (s8(left->level - past) != 0) + (s8(above->level - past) != 0) +
                 (s8(right->level - past) != 0);
    return 32 + 24 * unchanged + 6 * min(rank_of(made, past), 3) + 2 * min(unlike, 2) +
           (made->distance >= 12);
}

static int context_of(const layer *self, const guess *made) {
    const int holes = made->left->hole + 2 * made->ABOVE(0)->hole + 4 * made->ABOVE(1)->hole;
    const bool past_is_hole = made->own->past == self->outside.level;
    if (self->mode == STEADY)
        return steady_context(made, holes, past_is_hole);
    if (made->copies_left || made->copies_above) {
        const int run = max(made->left->row_run, made->ABOVE(0)->column_run);
        if (holes)
            return 16 + holes + 8 * made->copies_left;
        return 115 + 4 * (run >= 7) + 4 * (run >= 11) + 2 * (made->grade >= 8) +
               (made->repeats == 3);
    }
    if (!holes)
        return surface_context(self, made);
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

static void measure(const guess *made) {
    static const int small[] = {0, 32, 32, 54, 58, 69, 71, 79, 81, 87, 88, 93, 95, 99, 100, 103};
    static const int large[] = {0,   118, 136, 147, 156, 163, 169, 174,
                                178, 182, 185, 189, 192, 194, 197, 199};
    pixel *own = made->own;
    const int rank = rank_of(made, own->level), direction = rank % 2 ? 1 : -1;
    own->base = own->level;
    own->error = rank < 16 ? small[rank] : large[min(rank / 16, 15)];
    if (rank <= 2)
        own->error -= direction * (made->distance / 2);
    own->rounding = direction * made->side * (rank == 0 ? (made->distance + 4) / 8 : 4);
    own->gradient_x = made->left->hole ? 0 : gate(made, own->level - made->left->level);
    own->gradient_y = made->ABOVE(0)->hole ? 0 : gate(made, own->level - made->ABOVE(0)->level);
}

static void follow_repeats(const layer *self, const guess *made) {
    pixel *own = made->own;
    const pixel *left = made->left, *above = made->ABOVE(0);
    own->step_x = self->mode == RENDERED ? 4 : min(abs(s8(own->level - left->level)), 3);
    own->step_y = self->mode == RENDERED ? 4 : min(abs(s8(own->level - above->level)), 3);
    if (own->column_run)
        own->column_run = min(max(above->column_run, 1) + left->step_x, 15);
    if (own->row_run)
        own->row_run = min(max(left->row_run, 1) + above->step_y, 15);
    if (!own->hole && own->column_run && above->column_run >= 5) {
        own->gradient_x = left->gradient_x;
        own->error = own->scale;
    }
    if (!own->hole && own->row_run && left->row_run >= 5) {
        own->gradient_y = above->gradient_y;
        own->error = own->scale;
    }
}

static void finish_pixel(layer *self, const guess *made, int symbol) {
    pixel *own = made->own;
    own->level = level_of(self, made, symbol);
    own->hole = own->level == self->outside.level;
    own->error = own->scale;
    if (!own->hole)
        measure(made);
    own->column_run = own->level == (self->mode == STEADY ? own->past : made->left->level);
    own->row_run = own->level == (self->mode == STEADY ? own->past : made->ABOVE(0)->level);
    if (follows_repeats(self))
        follow_repeats(self, made);
}

/* ---- The layer ---- */

static void decode_column(layer *self, int column, int period, coder *rans, const table *cdfs) {
    guess made[GROUP] = {0};
    int contexts[GROUP] = {0}, symbols[GROUP];
    for (int lane = 0; lane < GROUP && 3 * lane <= column; lane++) {
        const int x = (column - 3 * lane) % period, y = (column - 3 * lane) / period * GROUP + lane;
        if (x >= self->past.width || y >= self->past.rows)
            continue;
        made[lane] = predict(self, x, y);
        contexts[lane] = context_of(self, &made[lane]);
    }
    take_step(rans, cdfs, contexts, symbols);
    for (int lane = 0; lane < GROUP; lane++)
        if (made[lane].own)
            finish_pixel(self, &made[lane], symbols[lane]);
        else
            MUST(symbols[lane] == 0);
}

void reset_gradient_weights(band *self) {
    memset(self->weights, 0, sizeof self->weights);
    for (int set = 0; set < SETS; set++)
        self->weights[set][set < 6 ? 4 : set == 6 ? 12 : 5] = 64;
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
                     {.level = hole, .past = hole, .hole = true}};
    table *cdfs = &self->tables[mode == RENDERED ? WARPED : mode];
    take_gradient_weights(self, in);
    take_patch(in, cdfs);
    int lengths[CLASSES];
    take_section_lengths(self, in, lengths);
    coder rans;
    take_sections(self, in, lengths, &rans, surface.escapes);
    const int columns = last / GROUP * period + 3 * (last % GROUP) + past.width;
    for (int column = 0; column < columns; column++)
        decode_column(&surface, column, period, &rans, cdfs);
    finish_sections(surface.escapes);
    finish_coder(&rans);
    plane now = new_plane(past.width, past.rows);
    for (int i = 0; i < count; i++)
        now.samples[i] = surface.pixels[i].level;
    return now;
}
