/* The packed model's predictions and contexts, for a vector of samples. `components` is a constant
 * wherever it is passed. */
#pragma once

#include "common/codec/native/packed.h"
#include "common/codec/native/table_lanes.h"
#include "common/codec/native/weighing_lanes.h"

enum { MOST_TAPS = DW_PACKED_OWN_TAPS + 2 * DW_PACKED_GUIDE_TAPS };

typedef struct component_model {
    weight_pair weights[MOST_TAPS / 2];
    vu16 left_weight; /* what the others leave of 1 */
    ptrdiff_t stride; /* bytes in the skewed plane from one sample to the next in its row */
    unsigned index;
} component_model;

typedef struct model {
    component_model components[DW_PHASES];
    uint8_t *now, *residuals;
    const uint8_t *past, *busy;
    unsigned lanes;
} model;

/* Both lumas of a pair are one component for this purpose. */
DW_INLINE ptrdiff_t stride_of(unsigned components, unsigned component) {
    bool luma = components == DW_YUYV_COMPONENTS && component % 2 == 0;
    return dw_skewed_pitch(luma ? 2 : components);
}

static void prepare_model(const dw_layer *layer, uint8_t *residuals, model *prepared) {
    const unsigned components = layer->shape.bytes;
    *prepared = (model){.now = layer->skewed,
                        .residuals = residuals,
                        .past = layer->past,
                        .busy = layer->busy,
                        .lanes = dw_skewed_lanes(layer->shape)};
    for (unsigned index = 0; index < components; index++) {
        component_model *component = &prepared->components[index];
        int rest = DW_PACKED_UNIT;
        for (unsigned tap = 0; tap < dw_packed_taps(components, index); tap += 2) {
            int8_t first = layer->weights[index][tap], second = layer->weights[index][tap + 1];
            component->weights[tap / 2] =
                weight_pair_of((int8_t[]){first, first}, (int8_t[]){second, second});
            rest -= first + second;
        }
        component->left_weight = vu16_splat(rest);
        component->stride = stride_of(components, index);
        component->index = index;
    }
    /* Residuals before the first column count as 0. */
    size_t margin = DW_SKEWED_MARGIN * dw_skewed_pitch(components);
    __builtin_memset(residuals - margin, 0, margin);
}

/* A vector's place in a skewed plane. */
typedef struct place {
    const uint8_t *at;
    ptrdiff_t stride;
    unsigned components;
} place;

DW_INLINE place place_in(const uint8_t *skewed, size_t offset, ptrdiff_t stride,
                         unsigned components) {
    bool uniform = components != DW_YUYV_COMPONENTS;
    return (place){skewed + offset, uniform ? dw_skewed_pitch(components) : stride, components};
}

DW_INLINE vu8 neighbour(place from, int dx, int dy) {
    return vu8_load(from.at + dx * from.stride + dw_skewed_offset(from.components, 0, dy));
}

/* After the skewed plane's own taps come four in the past plane, and the same four in each guide.
 */
DW_INLINE vu8 tap_at(place now, const uint8_t *past, unsigned tap) {
    static const int8_t own[][2] = {{0, -1}, {-1, -1}, {1, -1},  {-2, 0},
                                    {0, -2}, {-2, -1}, {-1, -2}, {1, -2}};
    if (tap < DW_COUNT(own))
        return neighbour(now, own[tap][0], own[tap][1]);
    int other = (tap - DW_COUNT(own)) / DW_PACKED_GUIDE_TAPS, corner = tap % DW_PACKED_GUIDE_TAPS;
    now.at = other == 0 ? past : now.at - other * (ptrdiff_t)DW_SKEWED_LANES;
    return neighbour(now, -(corner % 2), -(corner / 2));
}

DW_INLINE void weigh_taps(const component_model *component, place now, const uint8_t *past,
                          unsigned first, unsigned count, vu16 sums[2]) {
    EACH (pair, count / 2) {
        vu8 terms[2];
        EACH (i, 2)
            terms[i] =
                opaque(tap_at(now, past, first + 2 * pair + i)); /* or each is loaded twice */
        weigh(sums, terms, &component->weights[first / 2 + pair]);
    }
}

typedef struct forecast {
    vu8 nearest;
    vu8 upwards; /* 255 if the second nearest value is the greater one, and otherwise 0 */
    vu8 contexts;
} forecast;

/* How large the residuals nearby were, with those of the last two components: 0 to 13. */
DW_INLINE vu8 grade_at(place residuals) {
    static const uint8_t small[16] = {0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4, 5};
    static const uint8_t by_eights[16] = {0, 0, 0, 1, 2, 3, 4, 4, 5, 5, 6, 6, 7, 7, 7, 8};
    vu8 beside = vu8_add_saturate(neighbour(residuals, -1, 0), neighbour(residuals, 0, -1));
    vu8 diagonal = vu8_add_saturate(neighbour(residuals, -1, -1), neighbour(residuals, 1, -1));
    vu8 second = vu8_add_saturate(neighbour(residuals, -2, 0), neighbour(residuals, 0, -2));
    vu8 before = vu8_add_saturate(vu8_load(residuals.at - DW_SKEWED_LANES),
                                  vu8_load(residuals.at - 2 * (ptrdiff_t)DW_SKEWED_LANES));
    vu8 sum =
        vu8_add_saturate(vu8_add_saturate(beside, diagonal), vu8_add_saturate(second, before));
    sum = vu8_min(vu8_add_saturate(sum, beside), vu8_splat(127));
    return look_up(small, 16, vu8_min(sum, vu8_splat(15))) + look_up(by_eights, 16, sum >> 3);
}

DW_INLINE forecast forecast_at(const model *prepared, const component_model *component,
                               size_t offset, unsigned components) {
    place now = place_in(prepared->now, offset, component->stride, components);
    const uint8_t *past = prepared->past + offset;
    vu16 sums[2];
    EACH (h, 2)
        sums[h] = (half_of(neighbour(now, -1, 0), h) - TERM_OFFSET) * component->left_weight +
                  (TERM_OFFSET * DW_PACKED_UNIT + DW_PACKED_UNIT / 2);
    weigh_taps(component, now, past, 0, DW_PACKED_OWN_TAPS, sums);
    EACH (guide, 2)
        if (components != DW_YUYV_COMPONENTS && guide < component->index)
            weigh_taps(component, now, past, DW_PACKED_OWN_TAPS + guide * DW_PACKED_GUIDE_TAPS,
                       DW_PACKED_GUIDE_TAPS, sums);

    _Static_assert(DW_PACKED_UNIT == 1 << 6, "the shifts below divide by the unit");
    static const uint8_t distances[16] = {3, 2, 1, 0, 0, 1, 2, 3};
    vi16 wholes[2] = {(vi16)sums[0] >> 6, (vi16)sums[1] >> 6};
    vi16 fractions[2] = {(vi16)sums[0] >> 3 & 7, (vi16)sums[1] >> 3 & 7};
    vu8 eighths = clamped_bytes(fractions);
    /* Only in the six lowest grades does the distance from a whole number matter. */
    vu8 grade = grade_at(place_in(prepared->residuals, offset, component->stride, components));
    vu8 contexts = vu8_min((vu8)((vu16)grade << 2) + look_up(distances, 16, eighths), grade + 18);
    return (forecast){clamped_bytes(wholes), (vu8)((vi8)eighths > 3),
                      contexts & vu8_load(prepared->busy + offset % DW_SKEWED_LANES)};
}

/* 0 for the nearest value, 1 for the second nearest, and so on. */
DW_INLINE vu8 residuals_of(const forecast *made, vu8 samples) {
    vu8 away = ((samples - made->nearest) ^ made->upwards) - made->upwards;
    return (away + away) ^ signs_of(away);
}

DW_INLINE vu8 samples_of(const forecast *made, vu8 residuals) {
    vu8 away = residuals >> 1 ^ -(residuals & 1);
    return made->nearest + ((away ^ made->upwards) - made->upwards);
}
