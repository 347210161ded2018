#include "client/viewer/scene/overlays.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "client/viewer/scene/bar.h"
#include "client/viewer/scene/input.h"
#include "client/viewer/scene/viewport.h"
#include "common/base/util.h"

#define CARD_PADDING 20.0F
#define CARD_WIDTH 440.0F
#define MAX_DETAIL_LINES 8
#define MAX_LINE_BYTES 96
#define HEADING_HEIGHT 32.0F
#define CROSSHAIR_REACH 9.0F
#define LINE_HEIGHT 20.0F
#define MAX_KEY_ROWS 32
#define KEYS_WIDTH 158.0F
#define HELP_WIDTH 164.0F
#define ROOMY_WIDTH 600.0F
#define ROOMY_HEIGHT 340.0F
#define PILL_HEIGHT 28.0F
#define PILL_PADDING 12.0F

static void sketch_card(dw_viewer *viewer, dw_rect card) {
    dw_sketch_shape(&viewer->sketch, card, 12, DW_PANEL_COLOR);
    dw_sketch_cover(&viewer->sketch, card);
}

static dw_rect centred(dw_rect room, float width, float height) {
    dw_spot centre = dw_rect_centre(room);
    return (dw_rect){roundf(centre.x - width / 2), roundf(centre.y - height / 2), width, height};
}

/* A frame that the user has frozen is not covered: the footnote tells of its camera. */
const dw_scene_camera *dw_overlays_camera_on_card(const dw_viewer *viewer) {
    if (!dw_scene_camera_has_picture(dw_viewer_camera(viewer)))
        return dw_viewer_camera(viewer);
    for (unsigned i = 0; i < viewer->camera_count && !viewer->paused; i++) {
        const dw_scene_camera *camera = &viewer->cameras[i];
        bool starting = camera->state == DW_STATE_CONNECTING && !*camera->detail;
        if (camera->state != DW_STATE_STREAMING && !starting && !camera->dismissed &&
            (!viewer->alone || i == viewer->current))
            return camera;
    }
    return NULL;
}

/* Over a picture, the card keeps to the top and can be closed. */
static void sketch_state(dw_viewer *viewer, const dw_scene_camera *camera) {
    dw_sketch *sketch = &viewer->sketch;
    float width = DW_MIN(CARD_WIDTH, viewer->window.width - 3 * CARD_PADDING);
    char lines[MAX_DETAIL_LINES][MAX_LINE_BYTES];
    unsigned count = 0;
    for (const char *rest = camera->detail; *rest && count < MAX_DETAIL_LINES; count++)
        dw_sketch_wrap(&rest, DW_STYLE_TEXT, width, lines[count], sizeof lines[count]);
    if (count)
        lines[0][0] = (char)toupper((unsigned char)lines[0][0]);

    bool over_picture = dw_scene_camera_has_picture(dw_viewer_camera(viewer));
    dw_rect line = centred(viewer->viewport, width, HEADING_HEIGHT + (float)count * LINE_HEIGHT);
    if (over_picture)
        line.y = viewer->viewport.y + 2 * PILL_PADDING;
    dw_rect card = dw_rect_grow(line, PILL_PADDING);
    sketch_card(viewer, card);
    if (over_picture)
        dw_button_sketch(&(dw_button){DW_ACTION_DISMISS, "×", "Close"}, viewer,
                         (dw_rect){card.x + card.width - DW_BUTTON_SIDE, card.y, DW_BUTTON_SIDE,
                                   DW_BUTTON_SIDE});

    bool waiting = camera->state == DW_STATE_CONNECTING || camera->state == DW_STATE_ENDED;
    line.height = HEADING_HEIGHT;
    dw_sketch_text(sketch, line, DW_ALIGN_CENTRE,
                   (dw_style){17, true, waiting ? DW_TEXT_COLOR : DW_WARM_COLOR}, "%s%s%s",
                   camera->name, *camera->name ? ": " : "", dw_state_name(camera->state));
    line.y += HEADING_HEIGHT;
    line.height = LINE_HEIGHT;
    for (unsigned i = 0; i < count; i++, line.y += LINE_HEIGHT)
        dw_sketch_text(sketch, line, DW_ALIGN_CENTRE, DW_STYLE_TEXT, "%s", lines[i]);
}

static void sketch_keys(dw_viewer *viewer) {
    const dw_binding *listed[MAX_KEY_ROWS + 1];
    unsigned count = 0;
    for (const dw_binding *row = dw_bindings; row->shown && count < MAX_KEY_ROWS; row++) {
        if (dw_action_applies(viewer, row->actions[0]))
            listed[count++] = row;
    }
    if (viewer->shell_keys)
        listed[count++] = viewer->shell_keys;

    float column_width = KEYS_WIDTH + PILL_PADDING + HELP_WIDTH;
    unsigned columns = viewer->viewport.width >= 2 * (column_width + CARD_PADDING) ? 2 : 1;
    unsigned rows = DW_MAX(DW_DIVIDE_UP(count, columns), 1);
    float room = floorf((viewer->viewport.height - 2 * PILL_PADDING) / (float)rows);
    float height = DW_CLAMP(room, 13, 24);
    dw_rect card = centred(viewer->viewport, column_width * (float)columns, height * (float)rows);
    sketch_card(viewer, dw_rect_grow(card, PILL_PADDING));

    for (unsigned i = 0; i < count; i++) {
        const dw_binding *row = listed[i];
        unsigned column = i / rows, line = i % rows;
        dw_rect box = {card.x + column_width * (float)column, card.y + height * (float)line,
                       KEYS_WIDTH, height};
        dw_sketch_text(&viewer->sketch, box, DW_ALIGN_RIGHT, (dw_style){13, false, DW_ACCENT_COLOR},
                       "%s", row->shown);
        box.x += KEYS_WIDTH + PILL_PADDING;
        box.width = HELP_WIDTH;
        dw_sketch_text(&viewer->sketch, box, DW_ALIGN_LEFT, DW_STYLE_TEXT, "%s", row->help);
    }
}

/* Text on a background, as near to `centre` as the viewport allows. */
static void sketch_pill(dw_viewer *viewer, dw_spot centre, dw_style style, const char *text) {
    dw_rect room = dw_rect_grow(viewer->viewport, -8);
    float width = DW_MIN(dw_sketch_width(text, style) + 2 * PILL_PADDING, room.width);
    dw_rect box = {
        roundf(DW_CLAMP(centre.x - width / 2, room.x, room.x + room.width - width)),
        roundf(DW_CLAMP(centre.y - PILL_HEIGHT / 2, room.y, room.y + room.height - PILL_HEIGHT)),
        width, PILL_HEIGHT};
    dw_sketch_shape(&viewer->sketch, box, INFINITY, DW_PANEL_COLOR);
    dw_sketch_text(&viewer->sketch, box, DW_ALIGN_CENTRE, style, "%s", text);
}

static void sketch_crosshair(dw_sketch *sketch, dw_spot spot) {
    dw_rect across = {spot.x - CROSSHAIR_REACH, spot.y - 1, 2 * CROSSHAIR_REACH, 2};
    dw_rect down = {spot.x - 1, spot.y - CROSSHAIR_REACH, 2, 2 * CROSSHAIR_REACH};
    dw_sketch_shape(sketch, dw_rect_grow(across, 1), 0, DW_PANEL_COLOR);
    dw_sketch_shape(sketch, dw_rect_grow(down, 1), 0, DW_PANEL_COLOR);
    dw_sketch_shape(sketch, across, 0, DW_TEXT_COLOR);
    dw_sketch_shape(sketch, down, 0, DW_TEXT_COLOR);
}

static void sketch_distance(dw_viewer *viewer) {
    dw_pointers *pointers = &viewer->pointers;
    if (pointers->aiming && !dw_rect_holds(viewer->viewport, pointers->cursor))
        pointers->cursor = dw_rect_centre(viewer->viewport);
    if (pointers->aiming)
        sketch_crosshair(&viewer->sketch, pointers->cursor);
    bool moving = pointers->slider || viewer->gliding;
    if (!(pointers->hovering || pointers->aiming) || moving ||
        !dw_rect_holds(viewer->viewport, pointers->cursor))
        return;
    dw_reading reading;
    char text[32 + DW_CAMERA_NAME_CAPACITY] = "No reading";
    if (dw_viewport_pick(viewer, pointers->cursor, &reading)) {
        const char *name = viewer->cameras[reading.camera].name;
        snprintf(text, sizeof text, "%.3f m%s%s", reading.point.z, *name ? " from " : "", name);
    } else if (!pointers->aiming) {
        return;
    }
    /* Above the spot, where neither an arrow nor a finger hides it. */
    sketch_pill(viewer, (dw_spot){pointers->cursor.x, pointers->cursor.y - 34}, DW_STYLE_TEXT,
                text);
}

/* On a small screen the hint is for fingers, and goes once they have found the picture. */
static const char *hint(const dw_viewer *viewer) {
    if (viewer->pointers.aiming)
        return "Arrows aim · with Shift, finely · Esc ends";
    if (dw_viewport_display(viewer) != DW_DISPLAY_3D)
        return NULL;
    if (viewer->viewport.width >= ROOMY_WIDTH && viewer->viewport.height >= ROOMY_HEIGHT)
        return "Drag to orbit · Shift-drag to pan · scroll to zoom · 1–4 views · Space pause · "
               "? all keys";
    return viewer->pointers.pressed_ns ? NULL : "Drag to orbit · two fingers pan and zoom";
}

static void sketch_footnote(dw_viewer *viewer) {
    dw_spot foot = {dw_rect_centre(viewer->viewport).x, INFINITY};
    dw_state state = dw_viewer_camera(viewer)->state;
    bool told = dw_overlays_camera_on_card(viewer);
    if (viewer->toast[0])
        sketch_pill(viewer, foot, DW_STYLE_TEXT, viewer->toast);
    else if (state != DW_STATE_STREAMING && !told)
        sketch_pill(viewer, foot, (dw_style){13, false, DW_WARM_COLOR}, dw_state_name(state));
    else if (viewer->controls_hidden)
        return;
    else if (viewer->paused && viewer->timeline.width == 0 && !viewer->pointers.aiming)
        sketch_pill(viewer, foot, DW_STYLE_TEXT, "Paused");
    else if (hint(viewer))
        sketch_pill(viewer, foot, DW_STYLE_NOTE, hint(viewer));
}

void dw_overlays_sketch(dw_viewer *viewer) {
    if (viewer->keys_listed) {
        sketch_keys(viewer);
        return;
    }
    sketch_distance(viewer);
    sketch_footnote(viewer);
    const dw_scene_camera *troubled = dw_overlays_camera_on_card(viewer);
    if (troubled)
        sketch_state(viewer, troubled);
}
