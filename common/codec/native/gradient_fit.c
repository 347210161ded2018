#include "common/codec/native/gradient_fit.h"

enum {
    TAPS = DW_GRADIENT_TAPS,
    ROOM = DW_MAX_SAMPLES / DW_GRADIENT_SETS, /* each set has its own part of the waiting samples */
};

static void flush_set(dw_gradient_sampler *sampler, unsigned set) {
    size_t first = set * (size_t)ROOM, count = sampler->waiting[set];
    size_t padded = DW_ROUND_UP(count, DW_GROUP);
    __builtin_memset(sampler->samples->waiting + first + count, 0,
                     (padded - count) * DW_SAMPLE_BYTES);
    sampler->kernels->unpack(sampler->samples, TAPS + 1, first, padded);
    sampler->kernels->correlate(sampler->samples, TAPS + 1, padded, &sampler->fit->moments[set]);
    sampler->fit->counts[set] += count;
    sampler->waiting[set] = 0;
}

void dw_gradient_observe(void *context, const dw_gradient_samples *samples) {
    dw_gradient_sampler *sampler = context;
    dw_samples *sorted = sampler->samples;
    for (uint64_t lanes = samples->lanes; lanes; lanes &= lanes - 1) {
        const size_t lane = __builtin_ctzll(lanes);
        const unsigned set = samples->sets[lane];
        size_t at = set * ROOM + sampler->waiting[set]++;
        __builtin_memcpy(sorted->waiting[at], samples->each[lane], DW_SAMPLE_BYTES);
        if (sampler->waiting[set] == ROOM)
            flush_set(sampler, set);
    }
}

void dw_gradient_flush(dw_gradient_sampler *sampler) {
    for (unsigned set = 0; set < DW_GRADIENT_SETS; set++)
        if (sampler->waiting[set] > 0)
            flush_set(sampler, set);
}

void dw_gradient_fade(dw_gradient_fit *fit, float share) {
    for (unsigned set = 0; set < DW_GRADIENT_SETS; set++) {
        fit->counts[set] = (int32_t)(fit->counts[set] * share);
        dw_moments_fade(&fit->moments[set], TAPS, share);
    }
}

/* The weighted sum of the squared errors that these weights leave in the samples. */
static double error_with(const dw_moments *moments, const int8_t *weights) {
    double error = moments->sums[TAPS][TAPS] * DW_GRADIENT_UNIT * DW_GRADIENT_UNIT;
    for (unsigned i = 0; i < TAPS; i++) {
        double others = -DW_GRADIENT_UNIT * moments->sums[i][TAPS];
        for (unsigned j = i + 1; j < TAPS; j++)
            others += moments->sums[i][j] * weights[j];
        error += weights[i] * (2 * others + moments->sums[i][i] * weights[i]);
    }
    return error / (DW_GRADIENT_UNIT * DW_GRADIENT_UNIT);
}

/* About the bits that a pixel saves. Rounding leaves each sample some error whatever the weights,
 * and a fit always looks better on its own samples than it is. */
static double saving(const dw_moments *moments, float count, unsigned taps, const int8_t *old,
                     const int8_t *fitted) {
    double before = error_with(moments, old) + count, after = error_with(moments, fitted) + count;
    return 1.44 * (before - after) / (before + after) - 0.72 * taps / count;
}

/* The samples of a plain scene leave many weights free, and those had best stay as they start. The
 * pull is that of one sample. */
static void solve(const dw_gradient_fit *fit, unsigned set, bool with_past, int8_t *weights) {
    const dw_weight_model model = {
        .taps = TAPS, .unit = DW_GRADIENT_UNIT, .limit = DW_GRADIENT_UNIT};
    const double pull = 64;
    dw_moments pulled = fit->moments[set];
    for (unsigned tap = 0; tap < TAPS; tap++)
        pulled.sums[tap][tap] += with_past || tap < DW_SPATIAL_TAPS ? pull : 0x1p60;
    pulled.sums[dw_gradient_first_tap(set)][TAPS] += pull;
    dw_moments_solve(&pulled, model, weights);
}

static float total_count(const dw_gradient_fit *fit) {
    float total = 0;
    for (unsigned set = 0; set < DW_GRADIENT_SETS; set++)
        total += fit->counts[set];
    return total;
}

bool dw_gradient_past_pays(const dw_gradient_fit *fit) {
    const double least_bits = fit->with_past ? 0.01 : 0.02;
    double bits = 0;
    for (unsigned set = 0; set < DW_GRADIENT_SETS; set++) {
        const float count = fit->counts[set];
        if (count < 2 * TAPS)
            continue;
        int8_t without[TAPS], with[TAPS];
        solve(fit, set, false, without);
        solve(fit, set, true, with);
        bits += count * saving(&fit->moments[set], count, TAPS - DW_SPATIAL_TAPS, without, with);
    }
    return bits > least_bits * total_count(fit);
}

uint8_t dw_gradient_refit(const dw_gradient_fit *fit, uint8_t sets, float pixels,
                          dw_gradient_weights *weights) {
    const float total = total_count(fit);
    uint8_t changed = 0;
    for (unsigned set = 0; set < DW_GRADIENT_SETS; set++) {
        const float count = fit->counts[set];
        const bool outdated = !fit->with_past && dw_gradient_set_uses_past(weights->sets[set]);
        if (!outdated && (!(sets >> set & 1) || count < TAPS))
            continue;
        int8_t fitted[TAPS];
        solve(fit, set, fit->with_past, fitted);
        if (outdated || saving(&fit->moments[set], count, TAPS, weights->sets[set], fitted) *
                                pixels * count / total >
                            8 * sizeof fitted) {
            __builtin_memcpy(weights->sets[set], fitted, sizeof fitted);
            changed |= 1 << set;
        }
    }
    return changed;
}
