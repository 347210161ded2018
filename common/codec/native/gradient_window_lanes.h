/* What the gradient model remembers of the last few columns, for kernels. */
#pragma once

#include "common/codec/native/gradient.h"
#include "common/codec/native/table_lanes.h"

/* Each is a byte for every pixel. proto/native-codec.md defines them. */
enum feature {
    BASE_LOW,
    BASE_HIGH,
    HOLE,
    SCALE,
    SLOPE,
    GRADIENT_X,
    GRADIENT_Y,
    ROUNDING,
    PLAIN_FEATURES, /* a plain layer with no past needs no others */
    PAST_LOW = PLAIN_FEATURES,
    PAST_X,
    LOW,
    COLUMN_RUN,
    STEP_Y,
    SEEN_FROM_BELOW, /* the rest are read only along their own row */
    PAST_Y = SEEN_FROM_BELOW,
    ROW_RUN,
    STEP_X,
    FEATURES
};

/* A signed feature is stored with this added: x86 multiplies unsigned bytes by signed ones. */
#if defined(DW_ISA_AVX2) || defined(DW_ISA_AVX512)
enum { FEATURE_ZERO = 128 };
#else
enum { FEATURE_ZERO = 0 };
#endif

/* Before a column's first lane is the row above it, which the last lane coded earlier. */
typedef struct column_features {
    _Alignas(LANES) uint8_t each[FEATURES][LANES + DW_GROUP];
    vu8 above[PARTS][2]; /* the gradients of the lanes above, as x86 weighs them */
} column_features;

enum { REACH = 5 /* columns back to the furthest neighbour */, WINDOW_COLUMNS = 8 };

/* The next column at which a row starts, or the next at which one ends. */
typedef struct row_event {
    size_t column;
    uint32_t row;
} row_event;

typedef struct window {
    column_features ring[WINDOW_COLUMNS];
    _Alignas(LANES) uint8_t busy[DW_GROUP];     /* 255 for a lane that is not idle */
    uint8_t holes[DW_COLUMN_BYTES];             /* the past of a key packet */
    uint8_t *border, *next_border, *border_end; /* a ring, which delays the last lane */
    row_event start, end;
} window;

/* A vector of pixels. */
typedef struct place {
    window *recent;
    size_t column, lane;
} place;

DW_INLINE column_features *column_before(place at, size_t back) {
    return &at.recent->ring[(at.column - back) % WINDOW_COLUMNS];
}

DW_INLINE place part_of(place at, size_t part) {
    at.lane += part * LANES;
    return at;
}

DW_INLINE uint8_t *feature_place(place at, enum feature which, int dx, int dy) {
    uint8_t *lane = (uint8_t *)column_before(at, -dx - DW_SKEW * dy) + at.lane;
#if defined(DW_ISA_WASM)
    HIDE(lane); /* or Clang hoists the address of every feature, and spills them */
#endif
    return lane + offsetof(column_features, each) + which * (size_t)(LANES + DW_GROUP) + LANES + dy;
}

DW_INLINE vu8 feature_at(place at, enum feature which, int dx, int dy) {
    return vu8_load(feature_place(at, which, dx, dy));
}

DW_INLINE void set_feature(place at, enum feature which, vu8 value) {
    vu8_store(feature_place(at, which, 0, 0), value);
}

DW_INLINE pairs base_at(place at, int dx, int dy) {
    return (pairs){feature_at(at, BASE_LOW, dx, dy), feature_at(at, BASE_HIGH, dx, dy)};
}

static inline uint8_t idle_value(enum feature which, uint16_t hole) {
    switch (which) {
    case LOW:
    case BASE_LOW:
    case PAST_LOW:
        return hole;
    case BASE_HIGH:
        return hole >> 8;
    case HOLE:
        return UINT8_MAX;
    case GRADIENT_X:
    case GRADIENT_Y:
    case ROUNDING:
    case PAST_X:
    case PAST_Y:
        return FEATURE_ZERO;
    default:
        return 0;
    }
}

/* Marks the lane whose row starts or ends in this column, if there is one. */
DW_INLINE void mark_lane(const dw_wavefront *shape, size_t column, row_event *event, uint8_t mark,
                         uint8_t *busy) {
    if (column < event->column)
        return;
    busy[event->row % DW_GROUP] = mark;
    event->row++;
    event->column += event->row % DW_GROUP ? DW_SKEW : shape->period - DW_SKEW * (DW_GROUP - 1);
    if (event->row == shape->rows)
        event->column = SIZE_MAX;
}

/* Readies `busy` for a column. It is done early, so that the stores are over before the loads. */
DW_INLINE void update_busy(const dw_wavefront *shape, size_t column, window *recent) {
    mark_lane(shape, column, &recent->end, 0, recent->busy);
    mark_lane(shape, column, &recent->start, UINT8_MAX, recent->busy);
}

/* Starts at any column as if all before it were idle. */
static __attribute__((noinline)) void open_window(const dw_gradient_layer *layer, uint32_t column,
                                                  window *opened) {
    const dw_wavefront shape = layer->shape;
    uint8_t idle[DW_BORDER_BYTES] = {0};
    for (unsigned which = 0; which < FEATURES; which++) {
        uint8_t value = idle_value(which, shape.hole);
        idle[DW_MIN(which, SEEN_FROM_BELOW)] = value;
        for (unsigned i = 0; i < WINDOW_COLUMNS; i++)
            __builtin_memset(opened->ring[i].each[which], value, LANES + DW_GROUP);
    }
    for (unsigned i = 0; i < WINDOW_COLUMNS; i++)
        __builtin_memset(opened->ring[i].above, FEATURE_ZERO, sizeof opened->ring[i].above);
    for (unsigned lane = 0; lane < DW_GROUP; lane++) {
        opened->busy[lane] = 0;
        opened->holes[lane] = shape.hole;
        opened->holes[DW_GROUP + lane] = shape.hole >> 8;
    }
    opened->start = (row_event){0};
    opened->end = (row_event){shape.width};
    for (size_t next = 0; next <= column; next = DW_MIN(opened->start.column, opened->end.column))
        update_busy(&shape, next, opened);
    opened->border = opened->next_border = layer->border;
    opened->border_end = layer->border + (shape.period - DW_SKEW * DW_GROUP) * DW_BORDER_BYTES;
    for (uint8_t *at = opened->border; at < opened->border_end; at += DW_BORDER_BYTES)
        __builtin_memcpy(at, idle, DW_BORDER_BYTES);
}

/* Gives a column the row above its first lane: so many features of it. */
DW_INLINE void take_border(place at, unsigned features) {
    const uint8_t *border = at.recent->next_border;
    EACH (which, SEEN_FROM_BELOW)
        if (which < PLAIN_FEATURES || which < features)
            column_before(at, 0)->each[which][LANES - 1] = border[which];
}

/* Keeps the last lane of a complete column, for `take_border`. */
DW_INLINE void keep_border(place at, unsigned features) {
    window *recent = at.recent;
    uint8_t *border = recent->next_border;
    EACH (which, SEEN_FROM_BELOW)
        if (which < PLAIN_FEATURES || which < features) {
            uint8_t value = column_before(at, 0)->each[which][LANES + DW_GROUP - 1];
            HIDE(value); /* a store for each is quicker than putting them together */
            border[which] = value;
        }
    border += DW_BORDER_BYTES;
    recent->next_border = border == recent->border_end ? recent->border : border;
}
