#include "common/codec/native/learn.h"

#include <math.h>

/* What is left of a memory after each image. */
#define DECAY 0.875F

/* A patch entry takes 48 bits, and the gain that is estimated for it is partly sampling noise. */
#define WORTH_A_PATCH 100.0F

/* A learner with few images behind it samples more of the next. */
static bool is_young(const dw_learner *learner) {
    return learner->age == 0;
}

/* ---- Weights ---- */

/* The number of samples. With several phases, `phase` picks the parity of columns and of lanes. */
static size_t sample(const dw_learner *learner, dw_weight_model model, const dw_layer *layer,
                     unsigned phase, dw_samples *samples) {
    unsigned step = model.phases > 1 ? 2 : 1, first = phase / 2;
    uint32_t columns = (layer->shape.columns + step - 1 - first) / step;
    uint32_t most = DW_MAX_SAMPLES / (DW_SHEET_LANES / 2);
    uint32_t wanted = DW_MIN(is_young(learner) ? most : most / 4, columns);
    size_t count = 0;
    for (uint32_t i = 0; i < wanted; i++) {
        uint32_t column = (i * columns + (learner->age % 8 * 3 + 4) % 8 * columns / 8) / wanted;
        unsigned half = (model.phases > 1 ? phase : i) % 2;
        model.observe(layer, first + column * step, half, samples, count);
        count += dw_sheet_lanes(layer->shape) / 2;
    }
    return count;
}

/* Gaussian elimination. Each weight is rounded before it is substituted, so that the rest make up
 * for the rounding. */
static void solve(const dw_moments *moments, dw_weight_model model, int8_t *weights) {
    const double ridge = 4;
    const unsigned taps = model.taps;
    dw_moments system = *moments;
    for (unsigned i = 0; i < taps; i++) {
        system.sums[i][i] = DW_MAX(system.sums[i][i], 0) + ridge;
        for (unsigned row = i + 1; row < taps; row++) {
            double factor = system.sums[i][row] / system.sums[i][i];
            for (unsigned column = row; column <= taps; column++)
                system.sums[row][column] -= factor * system.sums[i][column];
        }
    }
    for (unsigned i = taps; i-- > 0;) {
        double rest = system.sums[i][taps] * model.unit;
        for (unsigned j = i + 1; j < taps; j++)
            rest -= system.sums[i][j] * weights[j];
        double weight = DW_CLAMP(rest / system.sums[i][i], -model.limit, model.limit);
        weights[i] = (int)(weight + model.limit + 0.5) - model.limit;
    }
}

void dw_learn_weights(dw_learner *learner, const dw_learn_kernels *kernels, dw_weight_model model,
                      dw_samples *samples, dw_layer *layer, dw_byte_writer *writer) {
    for (unsigned phase = 0; phase < model.phases; phase++) {
        dw_moments *moments = &learner->moments[phase];
        for (unsigned row = 0; row <= model.taps; row++)
            for (unsigned column = row; column <= model.taps; column++)
                moments->sums[row][column] *= DECAY;
        size_t count = sample(learner, model, layer, phase, samples);
        kernels->correlate(samples, model.taps + 1, count, moments);
        solve(moments, model, layer->weights[phase]);
        dw_put_bytes(writer, layer->weights[phase], model.taps);
    }
}

/* ---- Odds ---- */

dw_columns dw_learn_columns(const dw_learner *learner, dw_sheet_shape shape) {
    /* Odd, so that the columns of a mosaic take turns. */
    uint32_t stride = DW_MIN(is_young(learner) ? 3 : 17, shape.columns / 32 | 1);
    return (dw_columns){learner->age % stride * 7 % stride, stride};
}

/* The square root of each symbol's share of 65536. One that was never seen may yet come. */
static float find_ideal_roots(const float *seen, unsigned stride, float *roots) {
    float unseen = 0.1F * stride, total = 0;
    for (unsigned symbol = 0; symbol < DW_SYMBOLS; symbol++)
        total += seen[symbol] + unseen;
    float scale = 65536 / total;
    for (unsigned symbol = 0; symbol < DW_SYMBOLS; symbol++)
        roots[symbol] = sqrtf((seen[symbol] + unseen) * scale);
    return total;
}

/* About how many bits a symbol wastes: the Hellinger distance, which needs no logarithm. */
static float waste(const float *ideal, const dw_odds *odds, unsigned context) {
    float rest = 65536, sum = 0;
    for (unsigned symbol = 1; symbol < DW_SYMBOLS; symbol++) {
        float root = odds->roots[symbol - 1][context];
        rest -= root * root;
        sum += (root - ideal[symbol]) * (root - ideal[symbol]);
    }
    float gap = sqrtf(rest) - ideal[0];
    return (sum + gap * gap) * (2 * 1.4427F / 65536);
}

static void set_roots(const float *ideal, dw_odds *odds, unsigned context) {
    unsigned sum = 0;
    uint8_t *largest = &odds->roots[0][context];
    for (unsigned symbol = 1; symbol < DW_SYMBOLS; symbol++) {
        uint8_t *root = &odds->roots[symbol - 1][context];
        *root = DW_CLAMP((int)(ideal[symbol] + 0.5F), DW_LEAST_ROOT, UINT8_MAX);
        sum += *root * *root;
        largest = *root > *largest ? root : largest;
    }
    /* Rounding must leave symbol 0 at least half of its share. */
    unsigned most = DW_MIN(65536 - (unsigned)(ideal[0] * ideal[0] / 2), DW_MOST_RARE);
    for (; sum > most; --*largest)
        sum -= 2 * *largest - 1;
}

void dw_learn_odds(dw_learner *learner, const dw_tally *tally, unsigned stride, dw_odds *odds,
                   dw_byte_writer *writer) {
    const dw_odds before = *odds;
    for (unsigned context = 0; context < DW_CONTEXTS; context++) {
        const uint32_t *counts = tally->counts[context];
        float *seen = learner->seen[context], ideal[DW_SYMBOLS];
        uint32_t any = 0;
        for (unsigned symbol = 0; symbol < DW_SYMBOLS; symbol++)
            any |= counts[symbol];
        if (!any)
            continue;
        for (unsigned symbol = 0; symbol < DW_SYMBOLS; symbol++)
            seen[symbol] = seen[symbol] * DECAY + (float)(int32_t)(counts[symbol] * stride);
        float total = find_ideal_roots(seen, stride, ideal);
        if (total * waste(ideal, odds, context) > WORTH_A_PATCH)
            set_roots(ideal, odds, context);
    }
    dw_odds_put_patch(&before, odds, writer);
    learner->age++;
}
