/* How the gradient kernels go over a column, in both directions. */
#pragma once

#include "common/codec/native/gradient_features_lanes.h"

enum { PREFETCH_DISTANCE = 8 * DW_COLUMN_BYTES };

/* A column is worked on in batches: each half alone, unless a vector holds both. */
enum {
    BATCH = LANES > DW_HALF ? LANES : DW_HALF,
    BATCHES = DW_GROUP / BATCH,
    BATCH_PARTS = BATCH / LANES,
    BATCH_HALVES = BATCH / DW_HALF,
    WHOLE_BATCH = (1 << BATCH_HALVES) - 1 /* as a mask of halves */
};

#define EACH_BATCH_PART(part) ROLLED for (size_t part = 0; part < BATCH_PARTS; part++)

/* What a loop is compiled for. */
typedef struct variant {
    dw_gradient_mode mode; /* never DW_GRADIENT_RENDERED, which differs only in a number */
    bool with_past;
} variant;

DW_INLINE variant variant_of(const dw_gradient_layer *layer) {
    variant found = {layer->mode == DW_GRADIENT_RENDERED ? DW_GRADIENT_WARPED : layer->mode};
    for (unsigned set = 0; set < DW_GRADIENT_SETS; set++)
        found.with_past |= dw_gradient_set_uses_past(layer->weights->sets[set]);
    return found;
}

/* Calls `loop` with the common variants as constants. Narrow vectors make long code, so there one
 * copy serves them all. */
#define SPECIALISED(loop, kind, ...)                                                               \
    (LANES == 16 || (kind).mode == DW_GRADIENT_STEADY                                              \
         ? loop(LANES == 16 ? (kind) : (variant){DW_GRADIENT_STEADY, (kind).with_past},            \
                __VA_ARGS__)                                                                       \
     : (kind).mode == DW_GRADIENT_WARPED                                                           \
         ? loop((variant){DW_GRADIENT_WARPED, (kind).with_past}, __VA_ARGS__)                      \
     : (kind).with_past ? loop((variant){DW_GRADIENT_PLAIN, true}, __VA_ARGS__)                    \
                        : loop((variant){DW_GRADIENT_PLAIN, false}, __VA_ARGS__))

/* How many features the row below reads. */
DW_INLINE unsigned border_features(variant kind) {
    return kind.mode != DW_GRADIENT_PLAIN ? SEEN_FROM_BELOW : kind.with_past ? LOW : PLAIN_FEATURES;
}

/* The ranks below this have a symbol each. */
DW_INLINE unsigned first_escape(dw_gradient_mode mode) {
    return mode == DW_GRADIENT_STEADY ? 3 : 4;
}

/* The coder's first symbol is the cheapest by far, so a hole takes it where one is expected. The
 * exchange is its own reverse. */
DW_INLINE vu8 favour_holes(const guess *guessed, vu8 symbols, dw_gradient_mode mode) {
    static const uint8_t exchanges[16] = {[0] = HOLE_SYMBOL, [HOLE_SYMBOL] = HOLE_SYMBOL};
    if (mode == DW_GRADIENT_STEADY)
        return symbols;
    return symbols ^ only_where(guessed->expects_hole, look_up(exchanges, 16, symbols));
}

DW_INLINE void prefetch_columns(const dw_gradient_layer *layer, size_t column) {
    EACH (half, 2) {
        const size_t offset = column * DW_COLUMN_BYTES + PREFETCH_DISTANCE + half * DW_GROUP;
        __builtin_prefetch(layer->columns + offset);
        __builtin_prefetch((layer->past ? layer->past : layer->columns) + offset);
    }
}

/* The halves that are skipped in the batch that starts at this lane. */
DW_INLINE unsigned skips_in(const dw_gradient_layer *layer, size_t column, size_t first) {
    return layer->skips[column] >> first / DW_HALF & WHOLE_BATCH;
}

/* A skipped half is idle, if it shares a vector with one that is not skipped. */
DW_INLINE vu8 busy_at(place at, unsigned skips) {
    vu8 busy = vu8_load(at.recent->busy + at.lane);
    if (BATCH_HALVES == 1)
        return busy;
    return only_where(equal_to((vu8_lane_numbers() / DW_HALF + 1) & (uint8_t)skips, 0), busy);
}

DW_INLINE uint64_t batch_bits(const flags which[BATCH_PARTS]) {
    uint64_t bits = 0;
    EACH (part, BATCH_PARTS)
        bits |= flag_bits(which[part]) << part * LANES;
    return bits;
}

/* A column's residuals, where the escapes among them can be dealt with one by one. */
typedef struct column_residuals {
    _Alignas(LANES) uint8_t low[DW_GROUP];
    uint8_t high[DW_GROUP], classes[DW_GROUP];
} column_residuals;

DW_INLINE void store_residuals(column_residuals *all, place at, const guess *guessed,
                               pairs residual) {
    vu8_store(all->low + at.lane, residual.low);
    vu8_store(all->high + at.lane, residual.high);
    vu8_store(all->classes + at.lane, guessed->class);
}

typedef struct workspace {
    model prepared;
    window recent;
    dw_gradient_layer layer;
} workspace;

DW_INLINE void open_workspace(const dw_gradient_layer *layer, uint32_t column, workspace *work) {
    prepare_model(layer, &work->prepared);
    open_window(layer, column, &work->recent);
    work->layer = *layer;
}

/* A batch on its way through the stages. Each stage is a long chain of instructions, which a
 * processor overlaps only with a stage of another batch, so batches take turns. */
typedef struct batch {
    guess guesses[BATCH_PARTS];
    vu8 symbols[BATCH_PARTS];
    unsigned skips;
} batch;

DW_INLINE bool is_skipped(const batch *made) {
    return __builtin_expect(made->skips == WHOLE_BATCH, 0);
}

DW_INLINE void begin_batch(variant kind, const workspace *work, place at, batch *made) {
    const dw_gradient_layer *layer = &work->layer;
    const uint8_t *past =
        layer->past ? layer->past + at.column * DW_COLUMN_BYTES : work->recent.holes;
    made->skips = skips_in(layer, at.column, at.lane);
    EACH_BATCH_PART(part) {
        if (is_skipped(made))
            set_idle_features(&work->prepared, at, past, kind.with_past, kind.mode);
        else
            look_around(&work->prepared, at, past, busy_at(at, made->skips), kind.with_past,
                        kind.mode, &made->guesses[part]);
        at.lane += LANES;
    }
}

DW_INLINE void predict_batch(variant kind, const workspace *work, place at, batch *made) {
    if (is_skipped(made))
        return;
    EACH_BATCH_PART(part) {
        predict(&work->prepared, at, kind.with_past, kind.mode, &made->guesses[part]);
        at.lane += LANES;
    }
}

/* A half gives its even lanes to the first sixteen states, and its odd lanes to the others. As a
 * step, the first half is in the even lanes and the second in the odd ones. */
DW_INLINE vu8 lanes_in_step_order(void) {
    const vu8 lanes = vu8_lane_numbers();
    return (lanes & 30) | lanes >> 5 | (lanes & 1) << 5;
}

/* The exchange is its own reverse. */
DW_INLINE void exchange_order(const vu8 from[PARTS], vu8 to[PARTS]) {
#if defined(DW_ISA_AVX512)
    *to = (vu8)_mm512_permutexvar_epi8((__m512i)lanes_in_step_order(), (__m512i)*from);
#else
    EACH (part, PARTS) {
        const unsigned odd = part / BATCH_PARTS, first = part % BATCH_PARTS;
        to[part] = narrow(widen(from[first], odd), widen(from[first + BATCH_PARTS], odd));
    }
#endif
}
