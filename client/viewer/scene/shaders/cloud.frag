in mediump vec3 color;
out mediump vec4 result;

void main() {
    result = vec4(color, 1.0);
}
