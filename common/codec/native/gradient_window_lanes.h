/* What the gradient model remembers of the last few columns, for kernels. */
#pragma once

#include "common/codec/native/gradient.h"
#include "common/codec/native/table_lanes.h"

/* Each is a byte for every pixel. proto/native-codec.md defines them. */
enum feature {
    LOW,
    HIGH,
    HOLE,
    ERROR,
    SCALE,
    SLOPE,
    COLUMN_RUN,
    STEP_Y,
    PAST_LOW,
    GRADIENT_X,
    GRADIENT_Y,
    ROUNDING,
    PAST_X,
    SEEN_FROM_BELOW, /* the rest are read only along their own row */
    PAST_Y = SEEN_FROM_BELOW,
    ROW_RUN,
    STEP_X,
    BASE_LOW,
    BASE_HIGH,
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
} column_features;

enum { REACH = 5 /* columns back to the furthest neighbour */ };

/* The next column at which a row starts, or the next at which one ends. */
typedef struct row_event {
    size_t column;
    uint32_t row;
} row_event;

typedef struct window {
    column_features ring[REACH + 1];
    _Alignas(LANES) uint8_t busy[DW_GROUP];     /* 255 for a lane that is not idle */
    uint8_t holes[DW_COLUMN_BYTES];             /* the past of a key packet */
    column_features *back[REACH + 1];           /* the current column, and those before it */
    uint8_t *border, *next_border, *border_end; /* a ring, which delays the last lane */
    row_event start, end;
} window;

/* A vector of pixels in the current column. */
typedef struct place {
    column_features *back[REACH + 1];
    size_t lane;
} place;

DW_INLINE place place_in(const window *recent) {
    place at = {0};
    EACH (i, REACH + 1)
        at.back[i] = recent->back[i];
    return at;
}

DW_INLINE place part_of(place at, size_t part) {
    at.lane = part * LANES;
    return at;
}

DW_INLINE vu8 feature_at(place at, enum feature which, int dx, int dy) {
    return vu8_load(at.back[-dx - DW_SKEW * dy]->each[which] + LANES + dy + at.lane);
}

DW_INLINE void set_feature(place at, enum feature which, vu8 value) {
    vu8_store(at.back[0]->each[which] + LANES + at.lane, value);
}

DW_INLINE pairs level_at(place at, int dx, int dy) {
    return (pairs){feature_at(at, LOW, dx, dy), feature_at(at, HIGH, dx, dy)};
}

static inline uint8_t idle_value(enum feature which, uint16_t hole) {
    if (which == LOW || which == PAST_LOW)
        return hole;
    if (which == HIGH)
        return hole >> 8;
    if (which == HOLE)
        return UINT8_MAX;
    return which >= GRADIENT_X && which <= PAST_Y ? FEATURE_ZERO : 0;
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
        for (unsigned i = 0; i <= REACH; i++)
            __builtin_memset(opened->ring[i].each[which], value, LANES + DW_GROUP);
    }
    for (unsigned i = 0; i <= REACH; i++)
        opened->back[i] = &opened->ring[i];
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

/* Gives the current column the row above its first lane. */
DW_INLINE void take_border(window *recent) {
    const uint8_t *border = recent->next_border;
    column_features *column = recent->back[0];
    EACH (which, SEEN_FROM_BELOW)
        column->each[which][LANES - 1] = border[which];
}

/* Keeps the last lane for later, and moves on a column. */
DW_INLINE void slide(window *recent) {
    uint8_t *border = recent->next_border;
    const column_features *column = recent->back[0];
    EACH (which, SEEN_FROM_BELOW) {
        uint8_t value = column->each[which][LANES + DW_GROUP - 1];
        HIDE(value); /* a store for each is quicker than putting them together */
        border[which] = value;
    }
    border += DW_BORDER_BYTES;
    recent->next_border = border == recent->border_end ? recent->border : border;
    column_features *oldest = recent->back[REACH];
    EACH_BACKWARDS (i, REACH) {
        column_features *newer = recent->back[i];
        HIDE(newer); /* or it becomes a call to memmove */
        recent->back[i + 1] = newer;
    }
    recent->back[0] = oldest;
}
