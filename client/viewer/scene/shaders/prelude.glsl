#version 300 es
// Goes before every shader. Window units have y down, and so has the camera's space.
precision highp float;
precision highp int;

const int MAX_SHAPES = 256;

struct Shape {
    vec4 box;
    vec4 color;
    vec4 form; // corner radius; then, for the scale, log2 of the metres at its two ends
};

// The `uniforms` of render.c. Rectangles are x, y, width, height.
layout(std140) uniform Scene {
    vec4 window; // width, height, device pixels in a unit
    vec4 eye_position, eye_right, eye_down, eye_forward;
    vec4 eye_lens;     // centre, focal length, nearest distance
    vec4 lens;         // fx, fy, cx, cy of the depth image
    vec4 pane;         // where a flat view goes
    vec4 whole_image;  // where all of its image would go
    vec2 color_size;   // the colour image's, in depth pixels
    vec2 clip;         // metres
    vec2 tint_span;    // the metres at the two ends of the colour map
    int columns, stride;
    bool colored, gray, distorted, clipped;
    Shape shapes[MAX_SHAPES];
};

uniform highp usampler2D depth_image;
uniform mediump sampler2D color_image;
uniform mediump sampler2D gray_image;
uniform highp sampler2D ray_image; // rows of x / z and of y / z in turn

const vec4 NOWHERE = vec4(2.0, 2.0, 2.0, 1.0);

vec2 to_clip_space(vec2 spot) {
    return (spot / window.xy * 2.0 - 1.0) * vec2(1.0, -1.0);
}

// The corners of a square's two triangles, for vertices 0 to 5.
ivec2 corner(int vertex) {
    return ivec2(0x32 >> vertex & 1, 0x2c >> vertex & 1);
}

// Metres; 0 for a hole.
float reading(ivec2 pixel) {
    ivec2 inside = clamp(pixel, ivec2(0), textureSize(depth_image, 0) - 1);
    return float(texelFetch(depth_image, inside, 0).r) * 0.001;
}

bool shown(float metres) {
    return metres > 0.0 && metres >= clip.x && metres <= clip.y;
}

// A path through the Oklab space from yellow (near) to blue (far). Its lightness falls evenly, so
// that equal ratios of distance look equally different, to colour-blind eyes too.
vec3 tint(float metres) {
    float along = clamp(log(metres / tint_span.x) / log(tint_span.y / tint_span.x), 0.0, 1.0);
    float hue = radians(mix(105.0, -100.0, along));
    vec3 lab = vec3(mix(0.95, 0.44, along), mix(0.15, 0.17, along) * vec2(cos(hue), sin(hue)));
    vec3 cones = mat3(1.0, 1.0, 1.0, 0.3963, -0.1056, -0.0895, 0.2158, -0.0639, -1.2915) * lab;
    vec3 light = mat3(4.0767, -1.2684, -0.0042, -3.3077, 2.6098, -0.7034, 0.2310, -0.3413, 1.7076) *
                 (cones * cones * cones);
    return pow(clamp(light, 0.0, 1.0), vec3(1.0 / 2.2));
}

// ---- The 3D view ----

vec3 unproject(ivec2 pixel, float metres) {
    if (!distorted)
        return vec3((vec2(pixel) - lens.zw) / lens.xy, 1.0) * metres;
    ivec2 place = clamp(pixel, ivec2(0), textureSize(depth_image, 0) - 1) * ivec2(1, 2);
    float down = texelFetch(ray_image, place + ivec2(0, 1), 0).r;
    return vec3(texelFetch(ray_image, place, 0).r, down, 1.0) * metres;
}

vec4 project(vec3 point) {
    vec3 ray = point - eye_position.xyz;
    float ahead = dot(ray, eye_forward.xyz);
    vec2 aside = vec2(dot(ray, eye_right.xyz), dot(ray, eye_down.xyz));
    vec2 place = to_clip_space(eye_lens.xy) * ahead + aside * eye_lens.z / window.xy * vec2(2, -2);
    return vec4(place, ahead - 2.0 * eye_lens.w, ahead);
}

// How far readings `pixels` apart may differ on one surface: it may be steep, and a Kinect's steps
// grow with the square of the distance.
float tolerance(float metres, int pixels) {
    return metres * (0.016 * float(pixels) + 0.006 * metres);
}

bool joined(float metres, float other, int pixels) {
    return abs(metres - other) < tolerance(metres, pixels);
}

// A Kinect's outlines are a few pixels too wide, and its surfaces are stepped over as many.
const int REACH = 3;

// The pixel REACH away along `axis` if it is on the same surface, and otherwise this one.
ivec2 along_surface(ivec2 pixel, float metres, ivec2 axis) {
    ivec2 other = pixel + axis * REACH;
    return joined(metres, reading(other), REACH) ? other : pixel;
}

vec3 point_at(ivec2 pixel) {
    return unproject(pixel, reading(pixel));
}

vec3 point_color(ivec2 pixel, float metres) {
    ivec2 left = along_surface(pixel, metres, ivec2(-1, 0));
    ivec2 right = along_surface(pixel, metres, ivec2(1, 0));
    ivec2 above = along_surface(pixel, metres, ivec2(0, -1));
    ivec2 below = along_surface(pixel, metres, ivec2(0, 1));
    if (colored) {
        // At an edge this lies inward, where the colour is surely this surface's own.
        vec2 place = vec2(left.x + right.x - pixel.x, above.y + below.y - pixel.y);
        return textureLod(color_image, (place + 0.5) / color_size, 0.0).rgb;
    }
    vec3 normal = cross(point_at(right) - point_at(left), point_at(below) - point_at(above));
    vec3 light = normalize(eye_forward.xyz + 0.6 * eye_down.xyz + 0.3 * eye_right.xyz);
    return tint(metres) * (0.62 + 0.42 * abs(dot(normal, light)) / max(length(normal), 1e-12));
}
