#include "client/viewer/scene/viewport.h"

#include <math.h>

#include "common/base/util.h"

#define PANE_GAP 8.0F
#define PICK_COLUMNS 320
#define MAX_MAGNIFICATION 32.0F
#define LEAST_TINT_RATIO 1.1F

static const dw_display FLAT_DISPLAYS[DW_STREAM_COUNT] = {
    [DW_DEPTH] = DW_DISPLAY_DEPTH,
    [DW_COLOR] = DW_DISPLAY_COLOR,
    [DW_INFRARED] = DW_DISPLAY_INFRARED,
    [DW_CONFIDENCE] = DW_DISPLAY_CONFIDENCE,
};

dw_display dw_viewport_display(const dw_viewer *viewer) {
    const dw_picture *picture = dw_viewer_picture(viewer);
    bool depth = dw_picture_has(picture, DW_DEPTH), color = dw_picture_has(picture, DW_COLOR);
    if ((viewer->display == DW_DISPLAY_3D && depth) ||
        (viewer->display == DW_DISPLAY_BOTH && depth && color))
        return viewer->display;
    dw_display nearest = DW_DISPLAY_COLOR;
    for (int stream = DW_STREAM_COUNT - 1; stream >= 0; stream--) {
        if (!dw_picture_has(picture, stream))
            continue;
        nearest = FLAT_DISPLAYS[stream];
        if (nearest == viewer->display)
            break;
    }
    return nearest;
}

/* Window units for each pixel of the largest image that fits. */
static float fit(dw_rect room, const dw_format *format) {
    return DW_MIN(room.width / (float)format->width, room.height / (float)format->height);
}

/* From a camera's picture to the space of the orbit. */
static dw_pose placement(const dw_viewer *viewer, unsigned camera) {
    dw_pose from_world = dw_pose_invert(&viewer->anchor);
    dw_pose to_world = dw_scene_camera_pose(&viewer->cameras[camera]);
    return dw_pose_compose(&from_world, &to_world);
}

dw_vec3 dw_viewport_to_orbit(const dw_viewer *viewer, dw_reading reading) {
    dw_pose pose = placement(viewer, reading.camera);
    return dw_vec3_move(&pose, reading.point, 1);
}

dw_eye dw_viewport_eye(const dw_viewer *viewer, unsigned camera) {
    const dw_picture *picture = dw_viewer_picture(viewer);
    float focal = (float)picture->lens.intrinsics.fx *
                  fit(viewer->viewport, &picture->images[DW_DEPTH].format);
    dw_eye eye = dw_eye_of(&viewer->orbit.now, dw_rect_centre(viewer->viewport), focal);
    dw_pose placed = placement(viewer, camera), back = dw_pose_invert(&placed);
    return (dw_eye){dw_vec3_move(&back, eye.position, 1),
                    dw_vec3_move(&back, eye.right, 0),
                    dw_vec3_move(&back, eye.down, 0),
                    dw_vec3_move(&back, eye.forward, 0),
                    eye.centre,
                    eye.focal};
}

/* Depth lies left of colour, or above it if that makes the two larger. */
static dw_rect half_pane(dw_rect viewport, dw_stream stream, const dw_format *format) {
    float beside = fit((dw_rect){0, 0, (viewport.width - PANE_GAP) / 2, viewport.height}, format);
    float above = fit((dw_rect){0, 0, viewport.width, (viewport.height - PANE_GAP) / 2}, format);
    float scale = DW_MAX(beside, above), side = stream == DW_DEPTH ? -0.5F : 0.5F;
    float width = (float)format->width * scale, height = (float)format->height * scale;
    dw_spot centre = dw_rect_centre(viewport);
    if (beside >= above)
        centre.x += side * (width + PANE_GAP);
    else
        centre.y += side * (height + PANE_GAP);
    return (dw_rect){centre.x - width / 2, centre.y - height / 2, width, height};
}

/* Where one side of an image starts: in the middle if it fits, and otherwise leaving no gap. */
static float place_side(float room_start, float room_length, float length, float centre) {
    if (length <= room_length)
        return room_start + (room_length - length) / 2;
    return room_start + DW_CLAMP(room_length / 2 - centre * length, room_length - length, 0);
}

dw_pane dw_viewport_pane(const dw_viewer *viewer, dw_stream stream) {
    const dw_picture *picture = dw_viewer_picture(viewer);
    if (!dw_picture_has(picture, stream))
        return (dw_pane){0};
    const dw_format *format = &picture->images[stream].format;
    dw_display display = dw_viewport_display(viewer);
    dw_rect room = viewer->viewport;
    if (display == DW_DISPLAY_BOTH && stream <= DW_COLOR)
        room = half_pane(room, stream, &picture->images[DW_DEPTH].format);
    else if (display != FLAT_DISPLAYS[stream])
        return (dw_pane){0};

    const dw_magnifier *magnifier = &viewer->magnifier;
    float scale = fit(room, format) * magnifier->zoom;
    dw_rect image = {0, 0, (float)format->width * scale, (float)format->height * scale};
    image.x = place_side(room.x, room.width, image.width, magnifier->centre.x);
    image.y = place_side(room.y, room.height, image.height, magnifier->centre.y);
    return (dw_pane){image,
                     {DW_MAX(image.x, room.x), DW_MAX(image.y, room.y),
                      DW_MIN(image.width, room.width), DW_MIN(image.height, room.height)}};
}

void dw_viewport_magnify(dw_viewer *viewer, float factor, dw_spot shift) {
    dw_magnifier *magnifier = &viewer->magnifier;
    magnifier->zoom = DW_CLAMP(magnifier->zoom * factor, 1, MAX_MAGNIFICATION);
    dw_pane pane = {0};
    for (int stream = 0; stream < DW_STREAM_COUNT && pane.image.width == 0; stream++)
        pane = dw_viewport_pane(viewer, stream);
    if (pane.image.width == 0)
        return;
    dw_spot *centre = &magnifier->centre;
    dw_spot margin = {pane.visible.width / pane.image.width / 2,
                      pane.visible.height / pane.image.height / 2};
    centre->x = DW_CLAMP(centre->x - shift.x / pane.image.width, margin.x, 1 - margin.x);
    centre->y = DW_CLAMP(centre->y - shift.y / pane.image.height, margin.y, 1 - margin.y);
}

dw_span dw_viewport_tint_span(const dw_viewer *viewer) {
    float near = DW_MAX(viewer->range.near, viewer->clip.near);
    float far = DW_MIN(viewer->range.far, viewer->clip.far);
    return (dw_span){near, DW_MAX(far, near * LEAST_TINT_RATIO)};
}

/* Takes any point that covers the spot and is less than `nearest` ahead of the eye. */
static void pick_in_cloud(const dw_viewer *viewer, unsigned index, dw_spot spot, float *nearest,
                          dw_reading *picked) {
    const dw_scene_camera *camera = &viewer->cameras[index];
    const dw_format *format = &camera->picture.images[DW_DEPTH].format;
    dw_eye eye = dw_viewport_eye(viewer, index);
    unsigned step = DW_DIVIDE_UP(format->width, PICK_COLUMNS);
    float spread = 0.75F * (float)step * eye.focal / (float)camera->picture.lens.intrinsics.fx;
    for (unsigned y = 0; y < format->height; y += step) {
        for (unsigned x = 0; x < format->width; x += step) {
            dw_vec3 point;
            dw_spot place;
            if (!dw_scene_camera_point(camera, viewer->clip, x, y, &point))
                continue;
            float ahead = dw_eye_project(&eye, point, &place);
            float across = fabsf(place.x - spot.x), down = fabsf(place.y - spot.y);
            bool covers = DW_MAX(across, down) * ahead <= spread * point.z;
            if (covers && ahead >= DW_EYE_NEAREST && ahead < *nearest) {
                *nearest = ahead;
                *picked = (dw_reading){index, point};
            }
        }
    }
}

static bool pick_in_pane(const dw_viewer *viewer, dw_stream stream, dw_spot spot,
                         dw_reading *picked) {
    dw_pane pane = dw_viewport_pane(viewer, stream);
    if (!dw_rect_holds(pane.visible, spot))
        return false;
    const dw_picture *picture = dw_viewer_picture(viewer);
    const dw_format *format = &picture->images[stream].format;
    double x = (spot.x - pane.image.x) / pane.image.width * (float)format->width;
    double y = (spot.y - pane.image.y) / pane.image.height * (float)format->height;
    if (stream == DW_COLOR) {
        x /= picture->color_scale[0];
        y /= picture->color_scale[1];
    }
    picked->camera = viewer->current;
    return dw_scene_camera_point(dw_viewer_camera(viewer), viewer->clip, (unsigned)x, (unsigned)y,
                                 &picked->point);
}

bool dw_viewport_pick(const dw_viewer *viewer, dw_spot spot, dw_reading *reading) {
    if (dw_viewport_display(viewer) != DW_DISPLAY_3D)
        return pick_in_pane(viewer, DW_DEPTH, spot, reading) ||
               (dw_viewer_picture(viewer)->overlaid &&
                pick_in_pane(viewer, DW_COLOR, spot, reading));
    float nearest = INFINITY;
    for (unsigned camera = 0; camera < viewer->camera_count; camera++)
        if (dw_viewer_has_cloud(viewer, camera))
            pick_in_cloud(viewer, camera, spot, &nearest, reading);
    return nearest < INFINITY;
}
