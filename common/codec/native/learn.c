#include "common/codec/native/learn.h"

#include <math.h>

/* What is left of a memory after each image. None may fade into slow, subnormal floats. */
#define DECAY 0.875F

/* Unless every symbol was counted, the gain that is estimated for a patch entry is partly noise. */
#define PATCH_BITS 48.0F
#define WORTH_A_PATCH 100.0F

/* A learner with no memory samples more of the image. */
static bool is_young(const dw_learner *learner) {
    return learner->age == 0;
}

/* ---- Weights ---- */

/* The number of samples. With several phases, `phase` picks the parity of columns and of lanes. */
static size_t sample(const dw_learner *learner, dw_weight_model model, const dw_layer *layer,
                     unsigned phase, dw_samples *samples) {
    unsigned step = model.phases > 1 ? 2 : 1, first = phase / 2;
    uint32_t columns = (layer->shape.columns + step - 1 - first) / step;
    uint32_t most = DW_MAX_SAMPLES / (DW_SKEWED_LANES / 2);
    uint32_t wanted = DW_MIN(model.hurried && !is_young(learner) ? most / 4 : most, columns);
    uint32_t shift = (learner->age * 3 + 4) % 8 * columns / 8; /* so that images take turns */
    size_t count = 0;
    for (uint32_t i = 0; i < wanted; i++) {
        uint32_t column = (i * columns + shift) / wanted;
        unsigned half = (model.phases > 1 ? phase : i) % 2;
        model.observe(layer, first + column * step, half, samples, count);
        count += dw_skewed_lanes(layer->shape) / 2;
    }
    return count;
}

void dw_moments_fade(dw_moments *moments, unsigned taps, float share) {
    for (unsigned row = 0; row <= taps; row++)
        for (unsigned column = row; column <= taps; column++)
            moments->sums[row][column] = (int64_t)(moments->sums[row][column] * share);
}

/* Gaussian elimination. Each weight is rounded before it is substituted, so that the rest make up
 * for the rounding. Returns the tap whose weight was furthest past the limit, or `taps`. */
static unsigned eliminate(dw_moments system, dw_weight_model model, int8_t *weights) {
    const double ridge = 4;
    const unsigned taps = model.taps;
    for (unsigned i = 0; i < taps; i++) {
        system.sums[i][i] = DW_MAX(system.sums[i][i], 0) + ridge;
        for (unsigned row = i + 1; row < taps; row++) {
            double factor = system.sums[i][row] / system.sums[i][i];
            for (unsigned column = row; column <= taps; column++)
                system.sums[row][column] -= factor * system.sums[i][column];
        }
    }
    unsigned worst = taps;
    double largest = model.limit + 1;
    for (unsigned i = taps; i-- > 0;) {
        double rest = system.sums[i][taps] * model.unit;
        for (unsigned j = i + 1; j < taps; j++)
            rest -= system.sums[i][j] * weights[j];
        double weight = rest / system.sums[i][i];
        if (fabs(weight) > largest) {
            largest = fabs(weight);
            worst = i;
        }
        weight = DW_CLAMP(weight, -model.limit, model.limit);
        weights[i] = (int)(weight + model.limit + 0.5) - model.limit;
    }
    return worst;
}

/* A weight that was clamped is held at the limit, so that all the others can make up for it. */
void dw_moments_solve(const dw_moments *moments, dw_weight_model model, int8_t *weights) {
    enum { MOST_ROUNDS = 6 };
    const double hold = 1e15;
    dw_moments held = *moments;
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        const unsigned tap = eliminate(held, model, weights);
        if (tap == model.taps)
            return;
        held.sums[tap][tap] += hold;
        held.sums[tap][model.taps] += hold * weights[tap] / model.unit;
    }
}

void dw_learn_weights(dw_learner *learner, const dw_learn_kernels *kernels, dw_weight_model model,
                      dw_samples *samples, dw_layer *layer, dw_byte_writer *writer) {
    for (unsigned phase = 0; phase < model.phases; phase++) {
        dw_moments *moments = &learner->moments[layer->component + phase];
        int8_t *weights = layer->weights[layer->component + phase];
        dw_moments_fade(moments, model.taps, DECAY);
        size_t count = sample(learner, model, layer, phase, samples);
        kernels->correlate(samples, model.taps + 1, count, moments);
        dw_moments_solve(moments, model, weights);
        dw_put_bytes(writer, weights, model.taps);
    }
}

/* ---- Probabilities ---- */

dw_columns dw_learn_columns(const dw_learner *learner, const dw_layer *layer) {
    /* Odd, so that the columns of a mosaic take turns. */
    uint32_t stride = is_young(learner) ? 5 : layer->steady ? 13 : 23;
    stride = DW_MIN(stride, layer->shape.columns / 24 | 1);
    return (dw_columns){(learner->age % stride * 8 + stride / 2) % stride, stride};
}

enum { BOUNDS = DW_SYMBOLS - 1 };

/* The nearest valid bounds. A symbol that was never seen may yet come. */
static void fit_bounds(const float *seen, unsigned stride, uint8_t *bounds) {
    float below[DW_SYMBOLS + 1] = {0};
    for (unsigned symbol = DW_SYMBOLS; symbol-- > 0;)
        below[symbol] = below[symbol + 1] + seen[symbol] + 0.1F * stride;
    float scale = 65536 / below[0];
    for (int i = BOUNDS, least = DW_LEAST_BOUND; i-- > 0; least = bounds[i] + 1)
        bounds[i] = DW_CLAMP((int)(sqrtf(below[i + 1] * scale) + 0.5F), least, UINT8_MAX - i);
}

/* To base 2, within 0.0002. The C library's would differ between systems. */
static float log_of(unsigned number) {
    unsigned whole = 31 - __builtin_clz(number);
    float x = (float)(int32_t)(number << (16 - whole)) / 65536 - 1;
    return whole + x * (1.43807F + x * (-0.67476F + x * (0.31700F - x * 0.08031F)));
}

/* The bits that the symbols seen would take, give or take a constant. */
static float cost(const float *seen, const uint8_t *bounds) {
    float bits = 0;
    for (unsigned symbol = 0, end = 65536; symbol < DW_SYMBOLS; symbol++) {
        unsigned start = symbol < BOUNDS ? bounds[symbol] * bounds[symbol] : 0;
        bits -= seen[symbol] * log_of(end - start);
        end = start;
    }
    return bits;
}

/* False if the context did not come up. */
static bool remember(const dw_tally *tally, unsigned context, unsigned stride, float *seen) {
    uint32_t counts[DW_SYMBOLS] = {0}, any = 0;
    for (unsigned way = 0; way < DW_TALLY_WAYS; way++)
        for (unsigned symbol = 0; symbol < DW_SYMBOLS; symbol++)
            any |= counts[symbol] += tally->ways[way][DW_CONTEXTS * symbol + context];
    for (unsigned symbol = 0; any && symbol < DW_SYMBOLS; symbol++)
        seen[symbol] = DW_MAX(seen[symbol] * DECAY, 0.001F) + (float)(counts[symbol] * stride);
    return any;
}

static void refit(const float *seen, unsigned stride, float worth, dw_cdfs *cdfs,
                  unsigned context) {
    uint8_t old[BOUNDS], fitted[BOUNDS];
    for (unsigned i = 0; i < BOUNDS; i++)
        old[i] = cdfs->bounds[i][context];
    fit_bounds(seen, stride, fitted);
    if (cost(seen, old) - cost(seen, fitted) > worth)
        for (unsigned i = 0; i < BOUNDS; i++)
            cdfs->bounds[i][context] = fitted[i];
}

void dw_learn_cdfs(dw_learner *learner, const dw_tally *tally, unsigned stride, dw_cdfs *cdfs,
                   dw_byte_writer *writer) {
    const dw_cdfs before = *cdfs;
    const float worth = is_young(learner) && stride == 1 ? PATCH_BITS : WORTH_A_PATCH;
    for (unsigned context = 0; context < DW_CONTEXTS; context++) {
        /* Probabilities drift slowly, so each context is looked at in every other image. */
        bool due = learner->age < 4 || (context + learner->age) % 2 == 0;
        if (remember(tally, context, stride, learner->seen[context]) && due)
            refit(learner->seen[context], stride, worth, cdfs, context);
    }
    dw_cdfs_put_patch(&before, cdfs, writer);
    learner->age++;
}

/* ---- Probabilities that contexts share: k-means, with bits for distance ---- */

typedef struct clusters {
    dw_shared_cdfs table;
    float bits[DW_SYMBOLS][DW_SHARED_CDFS]; /* that a symbol takes, less 16 */
    float (*seen)[DW_SYMBOLS];
    unsigned stride;
    float worth; /* of a byte in the patch */
} clusters;

static void set_cdf(clusters *all, unsigned choice, const uint8_t *bounds) {
    for (unsigned symbol = 0, end = 65536; symbol < DW_SYMBOLS; symbol++) {
        unsigned start = symbol < BOUNDS ? bounds[symbol] * bounds[symbol] : 0;
        all->bits[symbol][choice] = -log_of(end - start);
        end = start;
    }
    for (unsigned i = 0; i < BOUNDS; i++)
        all->table.bounds[i][choice] = bounds[i];
}

static float cost_with(const clusters *all, const float *seen, unsigned choice) {
    float bits = 0;
    for (unsigned symbol = 0; symbol < DW_SYMBOLS; symbol++)
        bits += seen[symbol] * all->bits[symbol][choice];
    return bits;
}

/* Starts a CDF for the context that is served worst, for as long as there is room and that pays. */
static void add_cdfs(clusters *all) {
    if (all->table.count == DW_SHARED_CDFS)
        return;
    uint8_t own[DW_CONTEXTS][BOUNDS];
    float least[DW_CONTEXTS], excess[DW_CONTEXTS];
    for (unsigned context = 0; context < DW_CONTEXTS; context++) {
        const float *seen = all->seen[context];
        least[context] = excess[context] = 0;
        if (seen[0] == 0)
            continue;
        fit_bounds(seen, all->stride, own[context]);
        least[context] = cost(seen, own[context]);
        excess[context] = cost_with(all, seen, all->table.choices[context]) - least[context];
    }
    while (all->table.count < DW_SHARED_CDFS) {
        unsigned worst = 0;
        for (unsigned context = 1; context < DW_CONTEXTS; context++)
            worst = excess[context] > excess[worst] ? context : worst;
        if (excess[worst] <= all->worth * (1 + BOUNDS))
            return;
        const unsigned choice = all->table.count++;
        set_cdf(all, choice, own[worst]);
        for (unsigned context = 0; context < DW_CONTEXTS; context++)
            excess[context] = DW_MIN(excess[context],
                                     cost_with(all, all->seen[context], choice) - least[context]);
    }
}

static void move_contexts(clusters *all, unsigned bytes) {
    for (unsigned context = 0; context < DW_CONTEXTS; context++) {
        if (all->seen[context][0] == 0)
            continue;
        float costs[DW_SHARED_CDFS];
        for (unsigned choice = 0; choice < DW_SHARED_CDFS; choice++)
            costs[choice] = cost_with(all, all->seen[context], choice);
        unsigned best = all->table.choices[context];
        float least = costs[best] - all->worth * bytes;
        for (unsigned choice = 0; choice < all->table.count; choice++) {
            best = costs[choice] < least ? choice : best;
            least = DW_MIN(least, costs[choice]);
        }
        all->table.choices[context] = best;
    }
}

static void refit_cdfs(clusters *all, bool sent_anyway) {
    float sums[DW_SHARED_CDFS][DW_SYMBOLS] = {0};
    unsigned members[DW_SHARED_CDFS] = {0};
    for (unsigned context = 0; context < DW_CONTEXTS; context++) {
        const unsigned choice = all->table.choices[context];
        members[choice]++;
        for (unsigned symbol = 0; symbol < DW_SYMBOLS; symbol++)
            sums[choice][symbol] += all->seen[context][symbol];
    }
    for (unsigned choice = 0; choice < all->table.count; choice++) {
        uint8_t fitted[BOUNDS];
        fit_bounds(sums[choice], all->stride, fitted);
        const unsigned bytes = sent_anyway && choice > 0 ? 0 : BOUNDS + members[choice];
        if (cost_with(all, sums[choice], choice) - cost(sums[choice], fitted) > all->worth * bytes)
            set_cdf(all, choice, fitted);
    }
}

void dw_learn_shared_cdfs(dw_learner *learner, const dw_tally *tally, unsigned stride,
                          dw_cdfs *cdfs, dw_byte_writer *writer) {
    const dw_cdfs before = *cdfs;
    for (unsigned context = 0; context < DW_CONTEXTS; context++)
        remember(tally, context, stride, learner->seen[context]);
    clusters all = {.seen = learner->seen, .stride = stride};
    all.worth = is_young(learner) && stride == 1 ? 8 : 12;
    if (!dw_cdfs_share(cdfs, &all.table)) {
        dw_cdfs_reset(cdfs);
        dw_cdfs_share(cdfs, &all.table);
    }
    const bool afresh = all.table.count == 1;
    for (unsigned choice = 0; choice < all.table.count; choice++) {
        uint8_t bounds[BOUNDS];
        for (unsigned i = 0; i < BOUNDS; i++)
            bounds[i] = all.table.bounds[i][choice];
        set_cdf(&all, choice, bounds);
    }
    add_cdfs(&all);
    for (unsigned round = 0; round < (afresh ? 2 : 1); round++) {
        move_contexts(&all, afresh ? round == 0 : 1 + BOUNDS);
        refit_cdfs(&all, afresh);
    }
    for (unsigned i = 0; i < BOUNDS; i++)
        for (unsigned context = 0; context < DW_CONTEXTS; context++)
            cdfs->bounds[i][context] = all.table.bounds[i][all.table.choices[context]];
    dw_cdfs_put_patch(&before, cdfs, writer);
    learner->age++;
}
