out mediump vec3 color;

const float LARGEST_POINT = 5.0;

void main() {
    ivec2 pixel = ivec2(gl_VertexID % columns, gl_VertexID / columns) * stride;
    float metres = reading(pixel);
    gl_Position = NOWHERE;
    gl_PointSize = 1.0;
    color = vec3(0.0);
    if (!shown(metres))
        return;

    // A reading that is joined to neither neighbour in a row or a column hangs in the air.
    vec4 gaps = abs(metres - vec4(reading(pixel - ivec2(1, 0)), reading(pixel + ivec2(1, 0)),
                                  reading(pixel - ivec2(0, 1)), reading(pixel + ivec2(0, 1))));
    vec4 joins = step(gaps, vec4(tolerance(metres, 1)));
    if (joins.x + joins.y == 0.0 || joins.z + joins.w == 0.0)
        return;

    // A point reaches to its neighbours, until the eye is so near that they part.
    vec3 point = unproject(pixel, metres);
    gaps *= joins;
    float spacing = float(stride) * metres / lens.x;
    float obliquity = length(cross(normalize(point), normalize(point - eye_position.xyz)));
    float stagger = max(max(gaps.x, gaps.y), max(gaps.z, gaps.w)) * obliquity;
    gl_Position = project(point);
    float scale = eye_lens.z / max(gl_Position.w, eye_lens.w);
    float size = (1.25 * spacing + min(stagger, 1.5 * spacing)) * scale;
    gl_PointSize = min(size * window.z + 0.6, LARGEST_POINT * float(stride) * window.z);
    color = point_color(pixel, metres);
}
