out vec2 place; // from 0 to 1 across the image

void main() {
    vec2 spot = pane.xy + vec2(corner(gl_VertexID)) * pane.zw;
    place = (spot - whole_image.xy) / whole_image.zw;
    gl_Position = vec4(to_clip_space(spot), 0.0, 1.0);
}
