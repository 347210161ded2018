#include "client/viewer/scene/orbit.h"

#include <math.h>

#include "common/base/util.h"

#define GLIDE_SECONDS 0.09F
#define ARRIVED 0.0002F /* metres or radians: well under a pixel */
#define MAX_PITCH 1.55F
#define MIN_DISTANCE 0.1F
#define MAX_DISTANCE 100.0F

void dw_orbit_go(dw_orbit *orbit, dw_viewpoint viewpoint) {
    /* The short way round, however many turns the user has made. */
    orbit->now.yaw = viewpoint.yaw + remainderf(orbit->now.yaw - viewpoint.yaw, 2 * (float)M_PI);
    orbit->goal = viewpoint;
}

void dw_orbit_turn(dw_orbit *orbit, float yaw, float pitch) {
    orbit->goal.yaw += yaw;
    orbit->goal.pitch = DW_CLAMP(orbit->goal.pitch + pitch, -MAX_PITCH, MAX_PITCH);
}

void dw_orbit_pan(dw_orbit *orbit, float right, float down) {
    dw_viewpoint *goal = &orbit->goal;
    dw_eye eye = dw_eye_of(goal, (dw_spot){0}, 1);
    goal->target = dw_vec3_step(goal->target, eye.right, -right * goal->distance);
    goal->target = dw_vec3_step(goal->target, eye.down, -down * goal->distance);
}

void dw_orbit_zoom(dw_orbit *orbit, float factor) {
    orbit->goal.distance = DW_CLAMP(orbit->goal.distance / factor, MIN_DISTANCE, MAX_DISTANCE);
}

/* Returns the gap that is left. */
static float approach(float *value, float goal, float share_left) {
    float gap = (*value - goal) * share_left;
    *value = goal + gap;
    return fabsf(gap);
}

bool dw_orbit_advance(dw_orbit *orbit, float seconds) {
    dw_viewpoint *now = &orbit->now;
    const dw_viewpoint *goal = &orbit->goal;
    float left = expf(-seconds / GLIDE_SECONDS);
    float gap = approach(&now->target.x, goal->target.x, left) +
                approach(&now->target.y, goal->target.y, left) +
                approach(&now->target.z, goal->target.z, left) +
                approach(&now->distance, goal->distance, left) +
                approach(&now->yaw, goal->yaw, left) + approach(&now->pitch, goal->pitch, left);
    if (gap > ARRIVED)
        return true;
    *now = *goal;
    return false;
}

dw_eye dw_eye_of(const dw_viewpoint *viewpoint, dw_spot centre, float focal) {
    float sin_yaw = sinf(viewpoint->yaw), cos_yaw = cosf(viewpoint->yaw);
    float sin_pitch = sinf(viewpoint->pitch), cos_pitch = cosf(viewpoint->pitch);
    dw_vec3 forward = {sin_yaw * cos_pitch, sin_pitch, cos_yaw * cos_pitch};
    return (dw_eye){
        .position = dw_vec3_step(viewpoint->target, forward, -viewpoint->distance),
        .right = {cos_yaw, 0, -sin_yaw},
        .down = {-sin_yaw * sin_pitch, cos_pitch, -cos_yaw * sin_pitch},
        .forward = forward,
        .centre = centre,
        .focal = focal,
    };
}

float dw_eye_project(const dw_eye *eye, dw_vec3 point, dw_spot *spot) {
    dw_vec3 ray = dw_vec3_step(point, eye->position, -1);
    float ahead = dw_vec3_dot(ray, eye->forward);
    float scale = eye->focal / DW_MAX(ahead, DW_EYE_NEAREST);
    spot->x = eye->centre.x + dw_vec3_dot(ray, eye->right) * scale;
    spot->y = eye->centre.y + dw_vec3_dot(ray, eye->down) * scale;
    return ahead;
}
