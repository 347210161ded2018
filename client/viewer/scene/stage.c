#include "client/viewer/scene/stage.h"

#include <math.h>

#include "common/base/util.h"

#define PANE_GAP 8.0F
#define PICK_COLUMNS 320
#define LEAST_TINT_RATIO 1.1F

static const dw_display FLAT_DISPLAYS[DW_STREAM_COUNT] = {
    [DW_DEPTH] = DW_DISPLAY_DEPTH,
    [DW_COLOR] = DW_DISPLAY_COLOR,
    [DW_INFRARED] = DW_DISPLAY_INFRARED,
    [DW_CONFIDENCE] = DW_DISPLAY_CONFIDENCE,
};

dw_display dw_stage_display(const dw_viewer *viewer) {
    const dw_picture *picture = &viewer->picture;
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

/* From the picture's camera to the space of the orbit. */
static dw_pose placement(const dw_viewer *viewer) {
    dw_pose from_world = dw_pose_invert(&viewer->anchor);
    dw_pose placed = dw_pose_compose(&from_world, &viewer->picture.pose);
    return placed.known ? placed : DW_POSE_IDENTITY;
}

/* `weight` is 1 for a point, and 0 for a direction. */
static dw_vec3 moved(const dw_pose *pose, dw_vec3 vector, double weight) {
    float result[3];
    for (int i = 0; i < 3; i++) {
        const double *row = pose->rotation[i];
        result[i] = (float)(row[0] * vector.x + row[1] * vector.y + row[2] * vector.z +
                            weight * pose->translation[i]);
    }
    return (dw_vec3){result[0], result[1], result[2]};
}

dw_vec3 dw_stage_to_orbit(const dw_viewer *viewer, dw_vec3 point) {
    dw_pose pose = placement(viewer);
    return moved(&pose, point, 1);
}

dw_eye dw_stage_eye(const dw_viewer *viewer) {
    const dw_picture *picture = &viewer->picture;
    float focal =
        (float)picture->lens.intrinsics.fx * fit(viewer->stage, &picture->images[DW_DEPTH].format);
    dw_eye eye = dw_eye_of(&viewer->orbit.now, dw_rect_centre(viewer->stage), focal);
    dw_pose placed = placement(viewer), back = dw_pose_invert(&placed);
    return (dw_eye){moved(&back, eye.position, 1),
                    moved(&back, eye.right, 0),
                    moved(&back, eye.down, 0),
                    moved(&back, eye.forward, 0),
                    eye.centre,
                    eye.focal};
}

bool dw_stage_point(const dw_viewer *viewer, unsigned x, unsigned y, dw_vec3 *point) {
    const dw_image *depth = &viewer->picture.images[DW_DEPTH];
    const uint16_t *millimetres = depth->pixels;
    if (x >= depth->format.width || y >= depth->format.height)
        return false;
    float z = (float)millimetres[(size_t)y * depth->format.width + x] * 0.001F;
    if (z == 0 || z < viewer->clip.near || z > viewer->clip.far)
        return false;
    const dw_intrinsics *lens = &viewer->picture.lens.intrinsics;
    float across = (float)((x - lens->cx) / lens->fx), down = (float)((y - lens->cy) / lens->fy);
    if (viewer->rays.table) {
        const float *ray = viewer->rays.table + 2 * viewer->rays.stride * y + x;
        across = ray[0];
        down = ray[viewer->rays.stride];
    }
    *point = (dw_vec3){across * z, down * z, z};
    return !isnan(across);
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
    if (display == DW_DISPLAY_BOTH && stream <= DW_COLOR)
        room = half_pane(room, stream, &viewer->picture.images[DW_DEPTH].format);
    else if (display != FLAT_DISPLAYS[stream])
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
    float spread = 0.75F * (float)step * eye.focal / (float)picture->lens.intrinsics.fx;
    float nearest = INFINITY;
    for (unsigned y = 0; y < format->height; y += step) {
        for (unsigned x = 0; x < format->width; x += step) {
            dw_vec3 point;
            dw_spot place;
            if (!dw_stage_point(viewer, x, y, &point))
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
    return dw_stage_point(viewer, (unsigned)x, (unsigned)y, point);
}

bool dw_stage_pick(const dw_viewer *viewer, dw_spot spot, dw_vec3 *point) {
    if (!dw_picture_has(&viewer->picture, DW_DEPTH))
        return false;
    if (dw_stage_display(viewer) == DW_DISPLAY_3D)
        return pick_in_cloud(viewer, spot, point);
    return pick_in_pane(viewer, DW_DEPTH, spot, point) ||
           (viewer->picture.overlaid && pick_in_pane(viewer, DW_COLOR, spot, point));
}
