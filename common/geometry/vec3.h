#pragma once

#include "depthwire.h"

typedef struct dw_vec3 {
    float x, y, z;
} dw_vec3;

/* `from` + `direction` × `length`. */
static inline dw_vec3 dw_vec3_step(dw_vec3 from, dw_vec3 direction, float length) {
    return (dw_vec3){from.x + direction.x * length, from.y + direction.y * length,
                     from.z + direction.z * length};
}

static inline float dw_vec3_dot(dw_vec3 a, dw_vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* `weight` is 1 for a point, and 0 for a direction. */
static inline dw_vec3 dw_vec3_move(const dw_pose *pose, dw_vec3 vector, double weight) {
    float result[3];
    for (int i = 0; i < 3; i++) {
        const double *row = pose->rotation[i];
        result[i] = (float)(row[0] * vector.x + row[1] * vector.y + row[2] * vector.z +
                            weight * pose->translation[i]);
    }
    return (dw_vec3){result[0], result[1], result[2]};
}
