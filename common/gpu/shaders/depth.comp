#version 450
#extension GL_GOOGLE_include_directive : require
// Depth to and from a plane of floats, patches and holes, as in common/filter/depth_kernels.c.
#include "common/gpu/shaders/prelude.glsl"

layout(local_size_x = DW_GPU_GROUP_WIDTH, local_size_y = DW_GPU_GROUP_HEIGHT) in;

layout(constant_id = 0) const int PASS = DW_PASS_TO_PLANES;
layout(constant_id = 1) const bool METRIC = false;

PARAMETERS(dw_depth_parameters);

layout(binding = 0) buffer Depth { uint16_t depth[]; };
layout(binding = 1) buffer Plane { float plane[]; };
layout(binding = 2) buffer Tiles { ivec2 surfaces[]; };
layout(binding = 3) buffer Carried { uint16_t carried[]; };
layout(binding = 4) readonly buffer Previous { uint16_t previous[]; };

const int TILE = DW_SURFACE_TILE, LARGEST = 65535;
const ivec2 EVERYTHING = ivec2(0, LARGEST), NOTHING = ivec2(LARGEST, 0); // ranges: low, high

// Vulkan lets a division be 2.5 units in the last place off, so the remainder corrects it. Both
// numbers are positive.
float quotient(float dividend, float divisor) {
    const int ONE = 1 << 23;
    int top = floatBitsToInt(dividend), bottom = floatBitsToInt(divisor);
    int exponent = (top >> 23) - (bottom >> 23) + 127;
    top = top & (ONE - 1) | ONE;
    bottom = bottom & (ONE - 1) | ONE;
    if (top < bottom) {
        top *= 2;
        exponent--;
    }
    int mantissa = int(float(top) / float(bottom) * ONE);
    int remainder = int(uint(top) * uint(ONE) - uint(mantissa) * uint(bottom));
    for (; 2 * remainder < -bottom; remainder += bottom)
        mantissa--;
    for (; 2 * remainder > bottom; remainder -= bottom)
        mantissa++;
    return intBitsToFloat((exponent << 23) + mantissa - ONE);
}

// The units in so many steps at this value.
int reach(float steps, int value) {
    if (!METRIC)
        return int(steps);
    float units = product(product(value, value), product(given.growth, steps));
    return int(round_even(clamp(units, steps, LARGEST)));
}

bool is_hole(int value) {
    return value == given.hole || METRIC && (value == 0 || value == LARGEST);
}

bool is_reading_in(int value, ivec2 range) {
    return !is_hole(value) && value >= range.x && value <= range.y;
}

int depth_at(int at) {
    return int(uint(depth[at]));
}

// ---- Surfaces ----

int tiles_across() {
    return divide_up(given.width, TILE);
}

// The lowest and the highest of a tile's readings within a range, and their number.
ivec3 survey(ivec2 tile, ivec2 range) {
    ivec3 found = ivec3(NOTHING, 0);
    ivec2 end = min(tile * TILE + TILE, ivec2(given.width, given.height));
    for (int y = tile.y * TILE; y < end.y; y++) {
        [[unroll]] for (int i = 0; i < TILE; i++) {
            int x = tile.x * TILE + i;
            int value = depth_at(y * given.width + min(x, end.x - 1));
            if (x < end.x && is_reading_in(value, range))
                found = ivec3(min(found.x, value), max(found.y, value), found.z + 1);
        }
    }
    return found;
}

void find_surface(ivec2 tile) {
    ivec3 found = survey(tile, EVERYTHING);
    int near_end = found.x + reach(DW_SURFACE_STEPS, found.x);
    if (near_end < found.y) {
        ivec3 near = survey(tile, ivec2(found.x, near_end));
        ivec3 far = survey(tile, ivec2(found.y - reach(DW_SURFACE_STEPS, found.y), found.y));
        found = near.z > far.z ? near : far;
    }
    if (found.z > 0 || given.has_previous == 0)
        surfaces[tile.y * tiles_across() + tile.x] = found.xy;
}

void fill_empty_tiles(int row) {
    int start = row * tiles_across(), end = start + tiles_across(), first = start;
    while (first < end && surfaces[first] == NOTHING)
        first++;
    int nearby = first < end ? surfaces[first].x : 0;
    for (int tile = start; tile < end; tile++) {
        if (surfaces[tile] == NOTHING)
            surfaces[tile] = ivec2(nearby);
        nearby = surfaces[tile].x;
    }
}

// ---- Readings and floats ----

void to_plane(ivec2 place, int at) {
    ivec2 surface = surfaces[place.y / TILE * tiles_across() + place.x / TILE];
    float value = is_reading_in(depth_at(at), surface) ? depth_at(at) : (surface.x + surface.y) >> 1;
    if (METRIC && value > given.knee)
        value = sum(2 * given.knee, -quotient(given.knee * given.knee, value));
    plane[at] = value * DW_SAMPLE_UNIT;
}

int rebuilt_at(int at) {
    float value = product(plane[at], 1 / DW_SAMPLE_UNIT);
    if (METRIC && value > given.knee)
        value = quotient(given.knee * given.knee, max(sum(2 * given.knee, -value), DW_HORIZON_MARGIN));
    return int(round_even(clamp(value, 0, METRIC ? LARGEST : DW_MAX_DISPARITY)));
}

bool stands_for(int shown, int value) {
    return abs(shown - value) <= reach(given.tolerance, value) && !is_hole(shown) && !is_hole(value);
}

void make_patch(int at) {
    int value = depth_at(at);
    int word = given.has_previous != 0 ? int(uint(previous[given.patches + at])) : 0;
    if (value != given.hole && !stands_for(word ^ given.hole, value))
        word = stands_for(rebuilt_at(at), value) ? 0 : value ^ given.hole;
    carried[given.patches + at] = uint16_t(uint(word));
}

// Rows past the image's last are the carried form's padding.
void mark_holes(int word, int y) {
    uint bits = 0;
    for (int x = 16 * word; y < given.height && x < min(16 * word + 16, given.width); x++)
        bits |= uint(depth_at(y * given.width + x) == given.hole) << (x & 15);
    int at = given.holes + y * given.hole_stride + word;
    if (word < given.hole_stride && at < given.end)
        carried[at] = uint16_t(bits);
}

void from_plane(ivec2 place, int at) {
    uint holes = uint(carried[given.holes + place.y * given.hole_stride + (place.x >> 4)]);
    int word = int(uint(carried[given.patches + at]));
    int value = word == 0 ? rebuilt_at(at) : word ^ given.hole;
    depth[at] = uint16_t(uint((holes >> (place.x & 15) & 1) != 0 ? given.hole : value));
}

void main() {
    ivec2 place = ivec2(gl_GlobalInvocationID), size = ivec2(given.width, given.height);
    int at = place.y * given.width + place.x;
    bool inside = all(lessThan(place, size));
    if (PASS == DW_PASS_FIND_SURFACES && all(lessThan(place * TILE, size)))
        find_surface(place);
    if (PASS == DW_PASS_FILL_TILES && place.x * TILE < given.height && place.y == 0)
        fill_empty_tiles(place.x);
    if (PASS == DW_PASS_TO_PLANES && inside)
        to_plane(place, at);
    if (PASS == DW_PASS_PATCH && inside)
        make_patch(at);
    if (PASS == DW_PASS_MARK_HOLES)
        mark_holes(place.x, place.y);
    if (PASS == DW_PASS_FROM_PLANES && inside)
        from_plane(place, at);
}
