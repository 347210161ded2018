// The rounded rectangles of the controls.
out vec4 color, form;
out vec2 offset, half_size; // from the centre, in window units

void main() {
    Shape shape = shapes[gl_VertexID / 6];
    half_size = shape.box.zw / 2.0;
    offset = (vec2(corner(gl_VertexID % 6)) * 2.0 - 1.0) * (half_size + 1.0);
    color = shape.color;
    form = shape.form;
    gl_Position = vec4(to_clip_space(shape.box.xy + half_size + offset), 0.0, 1.0);
}
