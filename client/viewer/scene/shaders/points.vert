out mediump vec3 color;

const float LARGEST_POINT = 7.0;

void main() {
    ivec2 pixel = ivec2(gl_VertexID % columns, gl_VertexID / columns) * stride;
    float metres = reading(pixel);
    gl_Position = NOWHERE;
    gl_PointSize = 1.0;
    color = vec3(0.0);
    if (!shown(metres))
        return;

    // A reading that is joined to neither neighbour in a row or a column hangs in the air.
    bool across = joined(metres, reading(pixel - ivec2(1, 0)), 1) ||
                  joined(metres, reading(pixel + ivec2(1, 0)), 1);
    bool down = joined(metres, reading(pixel - ivec2(0, 1)), 1) ||
                joined(metres, reading(pixel + ivec2(0, 1)), 1);
    if (!across || !down)
        return;

    gl_Position = project(unproject(pixel, metres));
    // Points close ranks from afar, and part as the eye comes near.
    float spacing = float(stride) * metres / lens.x * eye_lens.z / max(gl_Position.w, eye_lens.w);
    gl_PointSize = min(spacing * 1.3 * window.z + 0.7, LARGEST_POINT * window.z);
    color = point_color(pixel, metres);
}
