#include "client/viewer/scene/controls.h"

#include <math.h>
#include <stdio.h>

#include "client/viewer/scene/actions.h"
#include "client/viewer/scene/gauges.h"
#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/pipeline/profile.h"

#define ROW_HEIGHT 36.0F
#define ROW_GAP 8.0F
#define MARGIN 12.0F
#define ITEM_GAP 10.0F
#define BUTTON_PADDING 8.0F
#define LEAST_BUTTON 34.0F
#define LEAST_STAGE 40.0F
#define MAX_BUTTONS 8
#define MAX_ITEMS 10
#define ON_ACCENT_COLOR 0x08111cffU
#define BARRED_COLOR 0x6b7383ffU
#define SHOW_BUTTON_NS (2 * DW_NS_PER_SECOND)

/* With no action, it is a caption. */
typedef struct button {
    dw_action action;
    const char *text, *name;
} button;

/* A gauge or a group of buttons. */
typedef struct item {
    void (*gauge)(dw_viewer *viewer, dw_rect box);
    button buttons[MAX_BUTTONS];
    float width;   /* the least that it needs */
    float stretch; /* its share of a row's spare width */
    bool ends_row;
} item;

typedef struct bar {
    item items[MAX_ITEMS];
    unsigned count;
} bar;

static float button_width(const button *each) {
    float padding = each->action ? 2 * BUTTON_PADDING : 0;
    /* "Play" takes the room of "Pause", so that its neighbours stay under the cursor. */
    const char *text = each->action == DW_ACTION_PAUSE ? "Pause" : each->text;
    return DW_MAX(dw_sketch_width(text, DW_STYLE_TEXT) + padding, LEAST_BUTTON);
}

static item *add_gauge(bar *row, void (*gauge)(dw_viewer *, dw_rect), float width, float stretch) {
    row->items[row->count] = (item){.gauge = gauge, .width = width, .stretch = stretch};
    return &row->items[row->count++];
}

/* `buttons` ends with one that has no text. Those that do not apply are left out. */
static void add_group(const dw_viewer *viewer, bar *row, const button *buttons) {
    item group = {0};
    unsigned count = 0;
    for (; buttons->text && count < MAX_BUTTONS; buttons++) {
        if (dw_action_applies(viewer, buttons->action) || (!buttons->action && count)) {
            group.buttons[count++] = *buttons;
            group.width += button_width(buttons);
        }
    }
    if (count)
        row->items[row->count++] = group;
}

#define ADD_GROUP(viewer, row, ...) add_group(viewer, row, (const button[]){__VA_ARGS__, {0}})

static void sketch_button(dw_viewer *viewer, const button *each, dw_rect box) {
    const dw_pointers *pointers = &viewer->pointers;
    bool lit = dw_action_is_on(viewer, each->action);
    bool hovered = each->action && pointers->hovering && !pointers->count &&
                   dw_rect_holds(box, pointers->cursor);
    if (lit || hovered)
        dw_sketch_shape(&viewer->sketch, dw_rect_grow(box, -3), 6,
                        lit ? DW_ACCENT_COLOR : DW_WELL_COLOR);
    dw_style style = DW_STYLE_TEXT;
    if (lit)
        style.color = ON_ACCENT_COLOR;
    else if (dw_action_is_barred(viewer, each->action))
        style.color = BARRED_COLOR;
    else if (!each->action)
        style.color = DW_DIM_COLOR;
    dw_label *label =
        dw_sketch_text(&viewer->sketch, box, DW_ALIGN_CENTRE, style, "%s", each->text);
    label->action = each->action;
    label->lit = lit;
    label->name = each->name;
}

static void sketch_item(dw_viewer *viewer, const item *each, dw_rect box) {
    if (each->gauge) {
        each->gauge(viewer, box);
        return;
    }
    dw_sketch_shape(&viewer->sketch, box, 9, DW_WELL_COLOR);
    float x = box.x, stretch = box.width / each->width;
    for (unsigned i = 0; i < MAX_BUTTONS && each->buttons[i].text; i++) {
        float end = x + button_width(&each->buttons[i]) * stretch;
        sketch_button(viewer, &each->buttons[i],
                      (dw_rect){roundf(x), box.y, roundf(end) - roundf(x), box.height});
        x = end;
    }
}

/* ---- Items flow into rows ---- */

/* How many items from `first` on share a row, and the width that they leave. */
static unsigned row_length(const bar *items, unsigned first, float width, float *spare) {
    unsigned end = first + 1;
    *spare = width - items->items[first].width;
    while (end < items->count && !items->items[end - 1].ends_row &&
           items->items[end].width + ITEM_GAP <= *spare)
        *spare -= items->items[end++].width + ITEM_GAP;
    return end - first;
}

static float bar_height(const bar *items, float width) {
    float height = ROW_GAP, spare;
    for (unsigned i = 0; i < items->count; i += row_length(items, i, width - 2 * MARGIN, &spare))
        height += ROW_HEIGHT + ROW_GAP;
    return height;
}

/* In a row of buttons alone, it is they that stretch. */
static void sketch_row(dw_viewer *viewer, const item *items, unsigned count, float y, float spare) {
    float stretch = 0, widths = 0, x = MARGIN;
    for (unsigned i = 0; i < count; i++) {
        stretch += items[i].stretch;
        widths += items[i].width;
    }
    for (unsigned i = 0; i < count; i++) {
        float share = stretch > 0 ? items[i].stretch / stretch : items[i].width / widths;
        float width = floorf(items[i].width + spare * share);
        sketch_item(viewer, &items[i], (dw_rect){x, y, width, ROW_HEIGHT});
        x += width + ITEM_GAP;
    }
}

static void sketch_bar(dw_viewer *viewer, const bar *items, dw_rect box) {
    dw_sketch_shape(&viewer->sketch, box, 0, DW_PANEL_COLOR);
    float y = box.y + ROW_GAP, spare;
    for (unsigned first = 0, length; first < items->count; first += length) {
        length = row_length(items, first, box.width - 2 * MARGIN, &spare);
        sketch_row(viewer, items->items + first, length, y, spare);
        y += ROW_HEIGHT + ROW_GAP;
    }
}

/* ---- What the bars hold ---- */

static void fill_top(const dw_viewer *viewer, bar *top, const char *radius) {
    add_gauge(top, dw_gauge_source, 170, 1);
    item *bandwidth = add_gauge(top, dw_gauge_bandwidth, 334, 0.001F);
    button profiles[MAX_BUTTONS + 1] = {0};
    for (int i = 0; dw_profiles[i].name && i < MAX_BUTTONS; i++)
        profiles[i] = (button){DW_ACTION_PROFILE + i, dw_profiles[i].name};
    add_group(viewer, top, profiles);
    ADD_GROUP(viewer, top, {DW_ACTION_RADIUS_DOWN, "−", "Smaller radius"}, {DW_ACTION_NONE, radius},
              {DW_ACTION_RADIUS_UP, "+", "Larger radius"});
    /* The profiles and the radius stay together. */
    float spare;
    bandwidth->ends_row =
        row_length(top, 0, viewer->window.width - 2 * MARGIN, &spare) < top->count;
}

static void fill_bottom(const dw_viewer *viewer, bar *bottom) {
    const dw_description *source = &viewer->picture.description;
    button pause = {DW_ACTION_PAUSE, viewer->paused ? "Play" : "Pause"};
    bool has_timeline = source->seekable && source->frame_count;
    if (has_timeline) {
        ADD_GROUP(viewer, bottom, {DW_ACTION_STEP_BACK, "−1", "Step back"}, pause,
                  {DW_ACTION_STEP, "+1", "Step"});
        add_gauge(bottom, dw_gauge_timeline, 200, 1)->ends_row = true;
    }
    if (dw_picture_has(&viewer->picture, DW_DEPTH))
        add_gauge(bottom, dw_gauge_scale, 190, 1);
    ADD_GROUP(viewer, bottom, {DW_ACTION_VIEW_3D, "3D"}, {DW_ACTION_VIEW_DEPTH, "Depth"},
              {DW_ACTION_VIEW_COLOR, "Colour"}, {DW_ACTION_VIEW_BOTH, "Both"},
              {DW_ACTION_VIEW_INFRARED, "IR", "Infrared"},
              {DW_ACTION_VIEW_CONFIDENCE, "Confidence"});
    ADD_GROUP(viewer, bottom, {DW_ACTION_SURFACE, "Surface"}, {DW_ACTION_TINT, "Tint"},
              {DW_ACTION_RIDE, "Follow", "Move with the camera"});
    ADD_GROUP(viewer, bottom, {DW_ACTION_TILT_DOWN, "↓", "Tilt down"}, {DW_ACTION_NONE, "tilt"},
              {DW_ACTION_TILT_UP, "↑", "Tilt up"});
    ADD_GROUP(viewer, bottom, {DW_ACTION_RESET, "Reset"}, {DW_ACTION_SAVE_PNG, "PNG"},
              {DW_ACTION_SAVE_PLY, "PLY"}, {DW_ACTION_KEYS, "Keys"}, {DW_ACTION_HIDE, "Hide"});
}

/* The way back, for a screen that has no keys. It shows only while the user is at hand. */
static void sketch_show_button(dw_viewer *viewer) {
    if (dw_clock_monotonic_ns() - viewer->pointers.moved_ns > SHOW_BUTTON_NS)
        return;
    button show = {DW_ACTION_HIDE, "Controls"};
    dw_rect box = {0, viewer->window.height - ROW_GAP - ROW_HEIGHT, button_width(&show),
                   ROW_HEIGHT};
    box.x = viewer->window.width - MARGIN - box.width;
    dw_sketch_shape(&viewer->sketch, box, 9, DW_PANEL_COLOR);
    sketch_button(viewer, &show, box);
}

void dw_controls_sketch(dw_viewer *viewer) {
    dw_rect window = viewer->stage = viewer->window;
    viewer->scale = viewer->timeline = (dw_rect){0};
    if (!viewer->meter.last.frames)
        return;
    if (viewer->controls_hidden) {
        sketch_show_button(viewer);
        return;
    }
    char radius[24];
    snprintf(radius, sizeof radius, "radius %d", viewer->radius);
    bar top = {0}, bottom = {0};
    fill_top(viewer, &top, radius);
    fill_bottom(viewer, &bottom);

    float above = bar_height(&top, window.width), below = bar_height(&bottom, window.width);
    sketch_bar(viewer, &top, (dw_rect){0, 0, window.width, above});
    sketch_bar(viewer, &bottom, (dw_rect){0, window.height - below, window.width, below});
    viewer->stage.y = above;
    viewer->stage.height = DW_MAX(window.height - above - below, LEAST_STAGE);
}
