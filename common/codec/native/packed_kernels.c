#include "common/codec/native/escapes_lanes.h"
#include "common/codec/native/packed_coder_lanes.h"
#include "common/codec/native/packed_lanes.h"

enum { RGB_COMPONENTS = 3 };

DW_INLINE context_range contexts_of(unsigned component) {
    return (context_range){component * CONTEXTS, CONTEXTS};
}

/* ---- Encoding ---- */

/* Least squares would spend the weights on edges. Most bits are in smooth places, so those samples
 * are scaled up. */
DW_INLINE vu8 emphasis_at(place now) {
    static const uint8_t scales[16] = {9, 7, 6, 5, 5, 4, 4, 4, 3, 3, 3, 3, 2, 2, 2, 1};
    static const int8_t path[][2] = {{-1, 0}, {-1, -1}, {0, -1}, {1, -1}};
    vu8 roughness = {0};
    EACH (i, DW_COUNT(path) - 1) {
        vu8 from = neighbour(now, path[i][0], path[i][1]);
        vu8 to = neighbour(now, path[i + 1][0], path[i + 1][1]);
        roughness = vu8_add_saturate(roughness, vu8_max(from, to) - vu8_min(from, to));
    }
    return look_up(scales, 16, vu8_min(roughness >> 1, vu8_splat(15)));
}

/* The limit keeps the sums of products within 32 bits. */
DW_INLINE vi16 scaled_difference(vu16 sample, vu16 origin, vu16 scale) {
    enum { LIMIT = 700 };
    _Static_assert(LIMIT * LIMIT <= INT32_MAX / DW_MAX_SAMPLES, "see above");
    return vi16_min(vi16_max((vi16)((sample - origin) * scale), vi16_splat(-LIMIT)),
                    vi16_splat(LIMIT));
}

static void observe(const dw_layer *layer, uint32_t column, unsigned half, dw_samples *samples,
                    size_t first) {
    const unsigned components = layer->shape.bytes, component = layer->component;
    const unsigned taps = dw_packed_taps(components, component);
    for (unsigned lane = 0; lane < dw_skewed_lanes(layer->shape); lane += LANES) {
        size_t offset = dw_skewed_pitch(column * components + component) + lane;
        size_t at = first + lane / 2;
        place now = place_in(layer->skewed, offset, stride_of(components, component), components);
        vu16 scale = widen(emphasis_at(now) & vu8_load(layer->busy + lane), half);
        /* A guide's taps count from the same origin, since the weights sum to 1. */
        vu16 origin = widen(neighbour(now, -1, 0), half);
        EACH (tap, MOST_TAPS)
            if (tap < taps) {
                vu16 sample = (vu16)tap_at(now, layer->past + offset, tap) >> 8 * half & 255;
                vi16_store(samples->rows[tap] + at, scaled_difference(sample, origin, scale));
            }
        vi16_store(samples->rows[taps] + at,
                   scaled_difference(widen(neighbour(now, 0, 0), half), origin, scale));
    }
}

/* Returns a bit for each lane that is an escape. */
DW_INLINE uint64_t describe_group(const model *prepared, const component_model *component,
                                  size_t offset, uint8_t *contexts, unsigned components) {
    flags escaped[PARTS];
    EACH_PART (part) {
        size_t at = offset + part * LANES;
        forecast made = forecast_at(prepared, component, at, components);
        vu8 residuals = residuals_of(&made, vu8_load(prepared->now + at)) &
                        vu8_load(prepared->busy + at % DW_SKEWED_LANES);
        vu8_store(prepared->residuals + at, residuals);
        vu8_store(contexts + at, made.contexts);
        escaped[part] = not_below(residuals, escape_of(made.contexts));
    }
    return group_bits(escaped);
}

/* Lists the places of a group's escapes. Most groups have at most a few, so that many are listed
 * with no branch to mispredict; the rubbish among them is then written over. */
DW_INLINE uint16_t *list_places(uint64_t lanes, unsigned first, uint16_t *places) {
    enum { AT_ONCE = 2 };
    uint16_t *end = places + __builtin_popcountll(lanes);
    do
        EACH (i, AT_ONCE) {
            unsigned found = first + __builtin_ctzll(lanes | UINT64_C(1) << 63);
            HIDE(found); /* a store for each is quicker than putting them together */
            *places++ = found;
            lanes &= lanes - 1;
        }
    while (lanes);
    return end;
}

DW_INLINE size_t describe_as(const dw_layer *layer, dw_packed_scratch scratch, uint16_t *escapes,
                             size_t limit, unsigned components) {
    model prepared;
    prepare_model(layer, scratch.residuals, &prepared);
    uint16_t *end = escapes;
    for (size_t column = 0; column < layer->shape.columns && end <= escapes + limit; column++) {
        const size_t start = column * dw_skewed_pitch(components);
        uint16_t *next = end;
        ROLLED
        for (size_t index = 0; index < components; index++)
            for (size_t lane = 0; lane < prepared.lanes; lane += DW_GROUP) {
                size_t at = index * DW_SKEWED_LANES + lane;
                uint64_t escaped = describe_group(&prepared, &prepared.components[index],
                                                  start + at, scratch.codes, components);
                end = list_places(escaped, at, end);
            }
        for (; next < end; next++)
            *next = scratch.residuals[start + *next] + 1 -
                    (DW_SYMBOLS << plain_bits_of(scratch.codes[start + *next]));
    }
    return end - escapes;
}

static size_t describe(const dw_layer *layer, dw_packed_scratch scratch, uint16_t *escapes,
                       size_t limit) {
    return layer->shape.bytes == DW_YUYV_COMPONENTS
               ? describe_as(layer, scratch, escapes, limit, DW_YUYV_COMPONENTS)
               : describe_as(layer, scratch, escapes, limit, RGB_COMPONENTS);
}

/* A group's values, and how many plain bits each has. */
DW_INLINE step values_at(dw_packed_scratch scratch, size_t line, size_t lane, vu8 bits[PARTS]) {
    step group;
    EACH (part, PARTS) {
        const size_t at = line * DW_SKEWED_LANES + lane + part * LANES;
        const vu8 contexts = group.contexts[part] = vu8_load(scratch.codes + at);
        group.symbols[part] = vu8_min(vu8_load(scratch.residuals + at), escape_of(contexts));
        bits[part] = by_context(plain_bits, contexts);
    }
    return group;
}

static void tally(const dw_layer *layer, dw_packed_scratch scratch, dw_columns columns,
                  dw_tally *counts) {
    const size_t components = layer->shape.bytes;
    for (size_t column = columns.first; column < layer->shape.columns; column += columns.stride)
        for (size_t index = 0; index < components; index++)
            for (unsigned lane = 0; lane < dw_skewed_lanes(layer->shape); lane += DW_GROUP) {
                vu8 bits[PARTS];
                step group = values_at(scratch, column * components + index, lane, bits);
                EACH (part, PARTS)
                    take_plain_bits(&group.symbols[part], bits[part]);
                tally_step(counts, contexts_of(index), &group);
            }
}

static void encode(const dw_layer *layer, dw_packed_scratch scratch, dw_rans_encoder *saved) {
    backlog memory;
    encoder coder;
    if (!open_packed_encoder(saved, layer->cdfs, &memory, &coder))
        return;
    const size_t components = layer->shape.bytes, lanes = dw_skewed_lanes(layer->shape);
    for (size_t column = layer->shape.columns; column-- > 0;)
        for (size_t index = components; index-- > 0;)
            for (size_t after = lanes; after > 0; after -= DW_GROUP) {
                vu8 bits[PARTS];
                step group =
                    values_at(scratch, column * components + index, after - DW_GROUP, bits);
                EACH (part, PARTS)
                    group.contexts[part] += (uint8_t)contexts_of(index).first;
                encode_values(&coder, group, bits);
            }
    close_encoder(&coder, saved);
}

/* ---- Decoding ---- */

/* A group on its way through the decoder. */
typedef struct group_forecast {
    forecast parts[PARTS];
    size_t offset;
    unsigned component;
} group_forecast;

DW_INLINE void rebuild(const model *prepared, const group_forecast *group, const vu8 *values,
                       dw_escapes *escapes) {
    EACH_PART (part) {
        size_t at = group->offset + part * LANES;
        const vu8 busy = vu8_load(prepared->busy + at % DW_SKEWED_LANES);
        vu8 residuals = values[part] & busy;
        residuals +=
            take_escapes(escapes, equal(residuals, escape_of(group->parts[part].contexts))).low;
        vu8_store(prepared->residuals + at, residuals);
        vu8_store(prepared->now + at, pick(equal_to(busy, 0), vu8_load(prepared->past + at),
                                           samples_of(&group->parts[part], residuals)));
    }
}

/* As in a contour layer, three groups are under way at once: one being forecast, one decoded and
 * one rebuilt. The last two forecasts are of the margin, and go unused. */
DW_INLINE size_t decode_as(const dw_layer *layer, dw_packed_scratch scratch, dw_rans_decoder *saved,
                           unsigned components) {
    decoder coder = open_decoder(saved);
    model prepared;
    prepare_model(layer, scratch.residuals, &prepared);
    padded_cdfs table;
    scale_cdfs(layer->cdfs, &table);
    dw_escapes escapes = {scratch.codes, scratch.codes};
    const size_t groups = (size_t)layer->shape.columns * components * (prepared.lanes / DW_GROUP);
    group_forecast slots[2] = {0};
    half_decoded_values pending = {0};
    vu8 values[PARTS] = {0};
    for (size_t turn = 0, offset = 0; turn < groups + 2; turn++) {
        group_forecast *oldest = &slots[turn % 2], *middle = &slots[1 - turn % 2];
        bool decoding = turn >= 1 && turn <= groups;
        if (turn >= 2)
            rebuild(&prepared, oldest, values, &escapes);
        vu8 contexts[PARTS];
        EACH (part, PARTS)
            contexts[part] = middle->parts[part].contexts;
        if (decoding)
            decode_even_values(&coder, &table.cdfs, contexts_of(middle->component), contexts,
                               &pending);
        oldest->offset = offset;
        oldest->component = offset / DW_SKEWED_LANES % components;
        EACH_PART (part)
            oldest->parts[part] = forecast_at(&prepared, &prepared.components[oldest->component],
                                              offset + part * LANES, components);
        if (decoding)
            decode_odd_values(&coder, &pending, values);
        offset += DW_GROUP;
        offset += offset % DW_SKEWED_LANES == prepared.lanes ? DW_SKEWED_LANES - prepared.lanes : 0;
    }
    close_decoder(&coder, saved);
    return escapes.low - scratch.codes;
}

static size_t decode(const dw_layer *layer, dw_packed_scratch scratch, dw_rans_decoder *coder) {
    return layer->shape.bytes == DW_YUYV_COMPONENTS
               ? decode_as(layer, scratch, coder, DW_YUYV_COMPONENTS)
               : decode_as(layer, scratch, coder, RGB_COMPONENTS);
}

const dw_packed_kernels DW_KERNEL_TABLE(dw_packed) = {
    DW_IF_ENCODING(observe), DW_IF_ENCODING(describe), DW_IF_ENCODING(tally),
    DW_IF_ENCODING(encode), decode};
