/* A bar of buttons and gauges, which flow into as many rows as they need. */
#pragma once

#include "client/viewer/scene/actions.h"

/* A finger needs this much, across and down. */
#define DW_BUTTON_SIDE 44.0F
#define DW_MAX_BUTTONS 8
#define DW_MAX_ITEMS 10

/* With no action, it is a caption. `name` is as in dw_label. */
typedef struct dw_button {
    dw_action action;
    const char *text, *name;
} dw_button;

typedef void dw_gauge(dw_viewer *viewer, dw_rect box);

/* A gauge or a group of buttons. */
typedef struct dw_bar_item {
    dw_gauge *gauge;
    dw_button buttons[DW_MAX_BUTTONS];
    float width;   /* the least that it needs */
    float stretch; /* its share of a row's spare width */
    bool ends_row;
} dw_bar_item;

/* All zero is an empty bar. */
typedef struct dw_bar {
    dw_bar_item items[DW_MAX_ITEMS];
    unsigned count;
} dw_bar;

dw_bar_item *dw_bar_add_gauge(dw_bar *bar, dw_gauge *gauge, float width, float stretch);

/* `buttons` ends with one that has no text. Those that do not apply are left out. */
void dw_bar_add_group(dw_bar *bar, const dw_viewer *viewer, const dw_button *buttons);
#define DW_BAR_ADD_GROUP(bar, viewer, ...)                                                         \
    dw_bar_add_group(bar, viewer, (const dw_button[]){__VA_ARGS__, {0}})

unsigned dw_bar_rows(const dw_bar *bar, float width);
/* 0 for an empty bar. */
float dw_bar_height(const dw_bar *bar, float width);
void dw_bar_sketch(const dw_bar *bar, dw_viewer *viewer, dw_rect box);

float dw_button_width(const dw_button *button);
void dw_button_sketch(const dw_button *button, dw_viewer *viewer, dw_rect box);
