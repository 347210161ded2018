out vec2 place; // from 0 to 1 across the pane

void main() {
    place = vec2(corner(gl_VertexID));
    gl_Position = vec4(to_clip_space(pane.xy + place * pane.zw), 0.0, 1.0);
}
