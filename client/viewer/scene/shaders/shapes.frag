in vec4 color, form;
in vec2 offset, half_size;
out mediump vec4 result;

void main() {
    vec2 past = abs(offset) - half_size + form.x;
    float outside = length(max(past, 0.0)) + min(max(past.x, past.y), 0.0) - form.x;
    vec3 fill = color.rgb;
    if (form.y < form.z) {
        float metres = exp2(mix(form.y, form.z, offset.x / half_size.x * 0.5 + 0.5));
        fill = shown(metres) ? tint(metres) : fill;
    }
    result = vec4(fill, 1.0) * color.a * clamp(0.5 - outside * window.z, 0.0, 1.0);
}
