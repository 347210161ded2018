#pragma once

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
