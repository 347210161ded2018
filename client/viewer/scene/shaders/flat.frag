in vec2 place;
out mediump vec4 result;

const vec3 HOLE = vec3(0.02, 0.02, 0.03);

void main() {
    if (colored) {
        bool cut = clipped && !shown(reading(ivec2(place * color_size)));
        result = vec4(cut ? HOLE : textureLod(color_image, place, 0.0).rgb, 1.0);
        return;
    }
    if (gray) {
        result = vec4(textureLod(gray_image, place, 0.0).rrr, 1.0);
        return;
    }
    float metres = reading(ivec2(place * vec2(textureSize(depth_image, 0))));
    result = vec4(shown(metres) ? tint(metres) : HOLE, 1.0);
}
