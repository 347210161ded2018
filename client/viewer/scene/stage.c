#include "client/viewer/scene/stage.h"

#include <math.h>

#include "common/base/util.h"

#define PANE_GAP 8.0F
#define PICK_COLUMNS 320
#define LEAST_TINT_RATIO 1.1F

dw_display dw_stage_display(const dw_viewer *viewer) {
    if (!dw_picture_has(&viewer->picture, DW_DEPTH))
        return DW_DISPLAY_COLOR;
    if (!dw_picture_has(&viewer->picture, DW_COLOR) && viewer->display != DW_DISPLAY_3D)
        return DW_DISPLAY_DEPTH;
    return viewer->display;
}

/* Window units for each pixel of the largest image that fits. */
static float fit(dw_rect room, const dw_format *format) {
    return DW_MIN(room.width / (float)format->width, room.height / (float)format->height);
}

dw_eye dw_stage_eye(const dw_viewer *viewer) {
    const dw_picture *picture = &viewer->picture;
    float focal = (float)picture->lens.fx * fit(viewer->stage, &picture->images[DW_DEPTH].format);
    return dw_eye_of(&viewer->orbit.now, dw_rect_centre(viewer->stage), focal);
}

/* Depth lies left of colour, or above it if that makes the two larger. */
static dw_rect half_pane(dw_rect stage, dw_stream stream, const dw_format *format) {
    float beside = fit((dw_rect){0, 0, (stage.width - PANE_GAP) / 2, stage.height}, format);
    float above = fit((dw_rect){0, 0, stage.width, (stage.height - PANE_GAP) / 2}, format);
    float scale = DW_MAX(beside, above), side = stream == DW_DEPTH ? -0.5F : 0.5F;
    float width = (float)format->width * scale, height = (float)format->height * scale;
    dw_spot centre = dw_rect_centre(stage);
    if (beside >= above)
        centre.x += side * (width + PANE_GAP);
    else
        centre.y += side * (height + PANE_GAP);
    return (dw_rect){centre.x - width / 2, centre.y - height / 2, width, height};
}

dw_rect dw_stage_pane(const dw_viewer *viewer, dw_stream stream) {
    if (!dw_picture_has(&viewer->picture, stream))
        return (dw_rect){0};
    const dw_format *format = &viewer->picture.images[stream].format;
    dw_display display = dw_stage_display(viewer);
    dw_rect room = viewer->stage;
    if (display == DW_DISPLAY_BOTH)
        room = half_pane(room, stream, &viewer->picture.images[DW_DEPTH].format);
    else if (display != (stream == DW_DEPTH ? DW_DISPLAY_DEPTH : DW_DISPLAY_COLOR))
        return (dw_rect){0};

    float scale = fit(room, format);
    float width = (float)format->width * scale, height = (float)format->height * scale;
    dw_spot centre = dw_rect_centre(room);
    return (dw_rect){centre.x - width / 2, centre.y - height / 2, width, height};
}

dw_span dw_stage_tint_span(const dw_viewer *viewer) {
    float near = DW_MAX(viewer->range.near, viewer->clip.near);
    float far = DW_MIN(viewer->range.far, viewer->clip.far);
    return (dw_span){near, DW_MAX(far, near * LEAST_TINT_RATIO)};
}

/* Of the points that cover the spot, the one nearest to the eye. */
static bool pick_in_cloud(const dw_viewer *viewer, dw_spot spot, dw_vec3 *picked) {
    const dw_picture *picture = &viewer->picture;
    const dw_format *format = &picture->images[DW_DEPTH].format;
    dw_eye eye = dw_stage_eye(viewer);
    unsigned step = DW_DIVIDE_UP(format->width, PICK_COLUMNS);
    float spread = 0.75F * (float)step * eye.focal / (float)picture->lens.fx;
    float nearest = INFINITY;
    for (unsigned y = 0; y < format->height; y += step) {
        for (unsigned x = 0; x < format->width; x += step) {
            dw_vec3 point;
            dw_spot place;
            if (!dw_picture_point(picture, x, y, viewer->clip, &point))
                continue;
            float ahead = dw_eye_project(&eye, point, &place);
            float across = fabsf(place.x - spot.x), down = fabsf(place.y - spot.y);
            bool covers = DW_MAX(across, down) * ahead <= spread * point.z;
            if (covers && ahead >= DW_EYE_NEAREST && ahead < nearest) {
                nearest = ahead;
                *picked = point;
            }
        }
    }
    return nearest < INFINITY;
}

static bool pick_in_pane(const dw_viewer *viewer, dw_stream stream, dw_spot spot, dw_vec3 *point) {
    dw_rect pane = dw_stage_pane(viewer, stream);
    if (!dw_rect_holds(pane, spot))
        return false;
    const dw_picture *picture = &viewer->picture;
    const dw_format *format = &picture->images[stream].format;
    double x = (spot.x - pane.x) / pane.width * (float)format->width;
    double y = (spot.y - pane.y) / pane.height * (float)format->height;
    if (stream == DW_COLOR) {
        x /= picture->color_scale[0];
        y /= picture->color_scale[1];
    }
    return dw_picture_point(picture, (unsigned)x, (unsigned)y, viewer->clip, point);
}

bool dw_stage_pick(const dw_viewer *viewer, dw_spot spot, dw_vec3 *point) {
    if (!dw_picture_has(&viewer->picture, DW_DEPTH))
        return false;
    if (dw_stage_display(viewer) == DW_DISPLAY_3D)
        return pick_in_cloud(viewer, spot, point);
    return pick_in_pane(viewer, DW_DEPTH, spot, point) ||
           pick_in_pane(viewer, DW_COLOR, spot, point);
}
