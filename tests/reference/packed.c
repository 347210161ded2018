#include "tests/reference/packed.h"

#include <stdlib.h>

typedef struct decoding {
    const packed_layer *layer;
    uint8_t *samples, *residuals;
    size_t escapes_used;
} decoding;

typedef struct position {
    int column, lane, component;
} position;

typedef struct prediction {
    int nearest, side, distance;
} prediction;

static int divide(int number, int divisor) {
    return number / divisor - (number % divisor < 0);
}

static int modulo(int number, int divisor) {
    return number - divisor * divide(number, divisor);
}

static uint8_t clamp(int value) {
    return value < 0 ? 0 : value > 255 ? 255 : value;
}

int packed_taps(int components, int component) {
    return components == 3 ? 12 + 4 * component : 12;
}

static bool is_busy(const packed_layer *layer, position at) {
    return at.lane >= 2 && at.lane < layer->rows + 2;
}

/* Lanes 0 and 1 repeat the first row. */
static size_t index_of(const packed_layer *layer, position at) {
    int y = at.lane - 2, x = modulo(at.column - 3 * y, layer->columns);
    return ((size_t)(y < 0 ? 0 : y) * layer->columns + x) * layer->components + at.component;
}

static position neighbour(const packed_layer *layer, position at, int dx, int dy) {
    if (layer->components == 4 && at.component % 2 == 0) {
        int luma = at.component / 2 + dx;
        at.component = 2 * modulo(luma, 2);
        dx = divide(luma, 2);
    }
    return (position){at.column + dx + 3 * dy, at.lane + dy, at.component};
}

static int past(const decoding *work, position at, int dx, int dy) {
    return work->layer->past[index_of(work->layer, neighbour(work->layer, at, dx, dy))];
}

static int now(const decoding *work, position at, int dx, int dy) {
    position other = neighbour(work->layer, at, dx, dy);
    if (other.column < 0 || !is_busy(work->layer, other))
        return past(work, at, dx, dy);
    return work->samples[index_of(work->layer, other)];
}

static int residual(const decoding *work, position at, int dx, int dy) {
    position other = neighbour(work->layer, at, dx, dy);
    if (other.column < 0 || !is_busy(work->layer, other))
        return 0;
    return work->residuals[index_of(work->layer, other)];
}

static int tap_value(const decoding *work, position at, int tap) {
    static const int own[8][2] = {{0, -1}, {-1, -1}, {1, -1},  {-2, 0},
                                  {0, -2}, {-2, -1}, {-1, -2}, {1, -2}};
    static const int corner[4][2] = {{0, 0}, {-1, 0}, {0, -1}, {-1, -1}};
    if (tap < 8)
        return now(work, at, own[tap][0], own[tap][1]);
    if (tap < 12)
        return past(work, at, corner[tap % 4][0], corner[tap % 4][1]);
    at.component -= tap < 16 ? 1 : 2;
    return now(work, at, corner[tap % 4][0], corner[tap % 4][1]);
}

static prediction predict(const decoding *work, position at) {
    int base = now(work, at, -1, 0), sum = 64 * base + 32;
    for (int tap = 0; tap < packed_taps(work->layer->components, at.component); tap++)
        sum += work->layer->weights[at.component][tap] * (tap_value(work, at, tap) - base);
    sum = (int16_t)sum;
    int eighth = modulo(divide(sum, 8), 8);
    return (prediction){clamp(divide(sum, 64)), eighth >= 4 ? 1 : -1,
                        eighth >= 4 ? eighth - 4 : 3 - eighth};
}

static int context_of(const decoding *work, position at) {
    static const int limits[13] = {1, 3, 6, 10, 15, 24, 32, 40, 48, 64, 80, 96, 120};
    if (!is_busy(work->layer, at))
        return 32 * at.component;
    int size = 2 * residual(work, at, -1, 0) + 2 * residual(work, at, 0, -1) +
               residual(work, at, -1, -1) + residual(work, at, 1, -1) + residual(work, at, -2, 0) +
               residual(work, at, 0, -2) + residual(work, at, -2, -1) + residual(work, at, 2, -1);
    int grade = 0;
    while (grade < 13 && size >= limits[grade])
        grade++;
    return 32 * at.component + (grade < 6 ? 4 * grade + predict(work, at).distance : 18 + grade);
}

static void rebuild(decoding *work, position at, int symbol) {
    const packed_layer *layer = work->layer;
    int number = symbol;
    if (symbol == 5 && work->escapes_used++ < layer->escape_count)
        number = (5 + layer->escapes[work->escapes_used - 1]) % 256;
    int unfolded = number % 2 == 0 ? number / 2 : -(number + 1) / 2;
    prediction made = predict(work, at);
    work->residuals[index_of(layer, at)] = number;
    work->samples[index_of(layer, at)] = modulo(made.nearest - made.side * unfolded, 256);
}

static void decode_group(decoding *work, position first) {
    uint8_t contexts[PACKED_GROUP], symbols[PACKED_GROUP];
    for (int i = 0; i < PACKED_GROUP; i++)
        contexts[i] = context_of(work, (position){first.column, first.lane + i, first.component});
    work->layer->step(work->layer->coder, contexts, symbols);
    for (int i = 0; i < PACKED_GROUP; i++) {
        position at = {first.column, first.lane + i, first.component};
        if (is_busy(work->layer, at))
            rebuild(work, at, symbols[i]);
    }
}

bool packed_decode(const packed_layer *layer, uint8_t *samples) {
    decoding work = {layer, samples,
                     calloc((size_t)layer->rows * layer->columns, layer->components)};
    if (!work.residuals)
        abort();
    for (int column = 0; column < layer->columns; column++)
        for (int component = 0; component < layer->components; component++)
            for (int lane = 0; lane < layer->rows + 2 || lane < 128; lane += PACKED_GROUP)
                decode_group(&work, (position){column, lane, component});
    free(work.residuals);
    return work.escapes_used == layer->escape_count;
}

typedef struct rule {
    int least, luma_gain, luma_bias, shift, step;
    int terms[4][2]; /* the gain and bias of red V, green U, green V and blue U */
} rule;

static int term(const rule *library, int which, int chroma) {
    int product = library->terms[which][0] * (chroma - 128) + library->terms[which][1];
    return divide(product, 1 << library->shift) * library->step;
}

void packed_convert(int variant, int y, int u, int v, uint8_t rgb[3]) {
    /* clang-format off */
    static const rule rules[7] = {
        {0, 1220608, -19005440, 0, 4096, {{409}, {-100}, {-208}, {516}}},
        {0, 1220608, -19529728, 8, 1048576, {{409}, {-100, 255}, {-208, 255}, {516}}},
        {16, 1220542, -19004384, 0, 1, {{1673527}, {-409993}, {-852492}, {2116026}}},
        {0, 1220557, -19005376, 0, 16384, {{102}, {-25}, {-52}, {128}}},
        {0, 1220944, -20878368, 16, 1220944,
         {{89830, 29440}, {-22049, 61312}, {-45756, 41472}, {113537, 49280}}},
        {0, 1220992, -19535872, 13, 1048576, {{13075}, {-3209}, {-6660}, {16525}}},
        {0, 1048576, 524288, 0, 16, {{91881}, {-22554}, {-46802}, {116130}}},
    };
    /* clang-format on */
    const rule *library = &rules[variant % 8];
    bool swapped = variant >= 8;
    int luma = (y > library->least ? y : library->least) * library->luma_gain + library->luma_bias;
    rgb[swapped ? 2 : 0] = clamp(divide(luma + term(library, 0, v), 1 << 20));
    rgb[1] = clamp(divide(luma + term(library, 1, u) + term(library, 2, v), 1 << 20));
    rgb[swapped ? 0 : 2] = clamp(divide(luma + term(library, 3, u), 1 << 20));
}
