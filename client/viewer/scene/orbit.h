/* The eye of the 3D view. It circles a target, and glides to wherever it is sent. */
#pragma once

#include "client/viewer/scene/space.h"

/* With no yaw or pitch the eye looks the way that the camera does. */
typedef struct dw_viewpoint {
    dw_vec3 target;
    float distance;
    float yaw, pitch; /* radians: to the right, and down */
} dw_viewpoint;

typedef struct dw_orbit {
    dw_viewpoint now, goal;
} dw_orbit;

/* How a pose maps space to the window. */
typedef struct dw_eye {
    dw_vec3 position, right, down, forward;
    dw_spot centre;
    float focal; /* window units */
} dw_eye;

/* Nothing nearer to the eye than this is drawn. */
#define DW_EYE_NEAREST 0.02F

/* Each of these moves the goal. */
void dw_orbit_go(dw_orbit *orbit, dw_viewpoint viewpoint);
void dw_orbit_turn(dw_orbit *orbit, float yaw, float pitch);
/* Moves the scene sideways, by a share of the target's distance. */
void dw_orbit_pan(dw_orbit *orbit, float right, float down);
/* A factor above 1 moves in. */
void dw_orbit_zoom(dw_orbit *orbit, float factor);

/* The path is the same however time is cut into steps. False once the goal is reached. */
bool dw_orbit_advance(dw_orbit *orbit, float seconds);

dw_eye dw_eye_of(const dw_viewpoint *viewpoint, dw_spot centre, float focal);

/* Returns the point's distance ahead of the eye. `spot` means nothing below DW_EYE_NEAREST. */
float dw_eye_project(const dw_eye *eye, dw_vec3 point, dw_spot *spot);
