#include "client/viewer/scene/bar.h"

#include <math.h>

#include "common/base/util.h"

#define ROW_GAP 4.0F
#define MARGIN 12.0F
#define ITEM_GAP 10.0F
#define BUTTON_PADDING 8.0F
#define WIDEST_BUTTON 140.0F
#define ON_ACCENT_COLOR 0x08111cffU
#define BARRED_COLOR 0x6b7383ffU

float dw_button_width(const dw_button *button) {
    float padding = button->action ? 2 * BUTTON_PADDING : 0;
    /* "Play" takes the room of "Pause", so that its neighbours stay under the cursor. */
    const char *text = button->action == DW_ACTION_PAUSE ? "Pause" : button->text;
    float width = dw_sketch_width(text, DW_STYLE_TEXT) + padding;
    return DW_CLAMP(width, DW_BUTTON_SIDE, WIDEST_BUTTON);
}

dw_bar_item *dw_bar_add_gauge(dw_bar *bar, dw_gauge *gauge, float width, float stretch) {
    bar->items[bar->count] = (dw_bar_item){.gauge = gauge, .width = width, .stretch = stretch};
    return &bar->items[bar->count++];
}

void dw_bar_add_group(dw_bar *bar, const dw_viewer *viewer, const dw_button *buttons) {
    dw_bar_item group = {0};
    unsigned count = 0;
    for (; buttons->text && count < DW_MAX_BUTTONS; buttons++) {
        if (dw_action_applies(viewer, buttons->action) || (!buttons->action && count)) {
            group.buttons[count++] = *buttons;
            group.width += dw_button_width(buttons);
        }
    }
    if (count)
        bar->items[bar->count++] = group;
}

void dw_button_sketch(const dw_button *button, dw_viewer *viewer, dw_rect box) {
    const dw_pointers *pointers = &viewer->pointers;
    bool lit = dw_action_is_on(viewer, button->action);
    bool hovered = button->action && pointers->hovering && !pointers->count &&
                   dw_rect_holds(box, pointers->cursor);
    if (lit || hovered)
        dw_sketch_shape(&viewer->sketch, dw_rect_grow(box, -3), 6,
                        lit ? DW_ACCENT_COLOR : DW_WELL_COLOR);
    dw_style style = DW_STYLE_TEXT;
    if (lit)
        style.color = ON_ACCENT_COLOR;
    else if (dw_action_is_disabled(viewer, button->action))
        style.color = BARRED_COLOR;
    else if (!button->action)
        style.color = DW_DIM_COLOR;
    dw_label *label =
        dw_sketch_text(&viewer->sketch, box, DW_ALIGN_CENTRE, style, "%s", button->text);
    label->action = button->action;
    label->lit = lit;
    label->name = button->name;
}

static void sketch_item(dw_viewer *viewer, const dw_bar_item *item, dw_rect box) {
    if (item->gauge) {
        item->gauge(viewer, box);
        return;
    }
    dw_sketch_shape(&viewer->sketch, box, 9, DW_WELL_COLOR);
    float x = box.x, stretch = box.width / item->width;
    for (unsigned i = 0; i < DW_MAX_BUTTONS && item->buttons[i].text; i++) {
        float end = x + dw_button_width(&item->buttons[i]) * stretch;
        dw_button_sketch(&item->buttons[i], viewer,
                         (dw_rect){roundf(x), box.y, roundf(end) - roundf(x), box.height});
        x = end;
    }
}

/* How many items from `first` on share a row, and the width that they leave. */
static unsigned row_length(const dw_bar *bar, unsigned first, float width, float *spare) {
    unsigned end = first + 1;
    *spare = width - 2 * MARGIN - bar->items[first].width;
    while (end < bar->count && !bar->items[end - 1].ends_row &&
           bar->items[end].width + ITEM_GAP <= *spare)
        *spare -= bar->items[end++].width + ITEM_GAP;
    return end - first;
}

unsigned dw_bar_rows(const dw_bar *bar, float width) {
    unsigned rows = 0;
    float spare;
    for (unsigned first = 0; first < bar->count; first += row_length(bar, first, width, &spare))
        rows++;
    return rows;
}

float dw_bar_height(const dw_bar *bar, float width) {
    return bar->count ? ROW_GAP + (float)dw_bar_rows(bar, width) * (DW_BUTTON_SIDE + ROW_GAP) : 0;
}

/* In a row of buttons alone, it is they that stretch. */
static void sketch_row(dw_viewer *viewer, const dw_bar_item *items, unsigned count, float y,
                       float spare) {
    float stretch = 0, widths = 0, x = MARGIN;
    for (unsigned i = 0; i < count; i++) {
        stretch += items[i].stretch;
        widths += items[i].width;
    }
    for (unsigned i = 0; i < count; i++) {
        float share = stretch > 0 ? items[i].stretch / stretch : items[i].width / widths;
        float width = floorf(items[i].width + spare * share);
        sketch_item(viewer, &items[i], (dw_rect){x, y, width, DW_BUTTON_SIDE});
        x += width + ITEM_GAP;
    }
}

void dw_bar_sketch(const dw_bar *bar, dw_viewer *viewer, dw_rect box) {
    dw_sketch_shape(&viewer->sketch, box, 0, DW_PANEL_COLOR);
    float y = box.y + ROW_GAP, spare;
    for (unsigned first = 0, length; first < bar->count; first += length) {
        length = row_length(bar, first, box.width, &spare);
        sketch_row(viewer, bar->items + first, length, y, spare);
        y += DW_BUTTON_SIDE + ROW_GAP;
    }
}
