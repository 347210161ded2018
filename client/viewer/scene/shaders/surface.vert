// Two triangles between each four pixels. Those that would span a depth edge are left out.
out mediump vec3 color;

void main() {
    int cell = gl_VertexID / 6, vertex = gl_VertexID % 6, first = vertex / 3 * 3;
    ivec2 origin = ivec2(cell % columns, cell / columns) * stride;
    vec3 corners = vec3(reading(origin + corner(first) * stride),
                        reading(origin + corner(first + 1) * stride),
                        reading(origin + corner(first + 2) * stride));
    float near = min(min(corners.x, corners.y), corners.z);
    float far = max(max(corners.x, corners.y), corners.z);
    gl_Position = NOWHERE;
    color = vec3(0.0);
    if (!shown(near) || !shown(far) || !joined(near, far, stride))
        return;

    ivec2 pixel = origin + corner(vertex) * stride;
    float metres = reading(pixel);
    gl_Position = project(unproject(pixel, metres));
    color = point_color(pixel, metres);
}
