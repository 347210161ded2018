#version 450
#extension GL_GOOGLE_include_directive : require
// The delta and rle of every slice. A group's y is its plane.
#include "common/gpu/shaders/rle.glsl"

layout(binding = 2) buffer PacketSizes { int packed_sizes[]; };
layout(binding = 2) readonly buffer PacketVectors { uvec4 packet_vectors[]; };
layout(binding = 5) writeonly buffer Host { uvec4 host_vectors[]; };

uint element_of(int plane, int element) {
    int at = in_image(plane, element);
    return with_delta(ELEMENT_SIZE == 1 ? uint(image_bytes[at]) : uint(image_words[at]), at, -1);
}

uint mark_byte(Level level, int byte) {
    return uint(mark_bytes[4 * level.first_word + byte]);
}

// Writes one byte of a level's marks. Those that only fill the last word are 0.
void mark(int plane, int number, int byte) {
    Level level = level_of(plane, number), below = level_of(plane, number - 1);
    if (byte >= 4 * word_count(level))
        return;
    uint marks = 0, before = 0;
    [[unroll]] for (int bit = -1; bit < 8; bit++) {
        int element = 8 * byte + bit, inside = clamp(element, 0, level.count - 1);
        uint value = number == 0 ? element_of(plane, inside) : mark_byte(below, inside);
        if (bit >= 0 && (element == 0 || value != before))
            marks |= 1 << bit;
        before = value;
    }
    mark_bytes[4 * level.first_word + byte] = uint8_t(marks);
}

void count(int plane) {
    int top = top_level(plane), size = marks_size(level_of(plane, top));
    for (int number = 0; number <= top; number++) {
        Level level = level_of(plane, number);
        for (int byte = thread(); number > 0 && byte < 4 * word_count(level); byte += DW_GPU_GROUP)
            mark(plane, number, byte);
        int runs = count_runs(level);
        size += number == 0 ? runs * ELEMENT_SIZE : runs;
        if (thread() == 0)
            planes[plane].runs[number] = runs;
    }
    if (thread() == 0)
        planes[plane].size = size;
}

int size_of_planes(int first, int end) {
    int size = 0;
    for (int plane = first; plane < end; plane++)
        size += planes[plane].size;
    return size;
}

int packed_size(int slice) {
    return min(size_of_planes(slice * CHANNELS, (slice + 1) * CHANNELS), block_size(slice));
}

// The whole group calls this.
int start_of(int slice) {
    int own = 0, total;
    for (int before = thread(); before < slice; before += DW_GPU_GROUP)
        own += packed_size(before);
    scan(own, total);
    return 4 * given.slices + total;
}

// Gives the end of what it wrote.
int write_marks(int plane, int at) {
    int top = top_level(plane);
    Level level = level_of(plane, top);
    if (thread() < marks_size(level))
        packet[at + thread()] = uint8_t(mark_byte(level, thread()));
    at += marks_size(level);
    for (int number = top; number > 0; number--) {
        Level below = level_of(plane, number - 1);
        for (int element = thread(); element < level.count; element += DW_GPU_GROUP)
            if (starts_run(level, element))
                packet[at + run_of(level, element)] = uint8_t(mark_byte(below, element));
        at += planes[plane].runs[number];
        level = below;
    }
    return at;
}

void lay_out(int plane) {
    int slice = plane / CHANNELS, start = start_of(slice);
    bool stored = packed_size(slice) == block_size(slice);
    if (!stored)
        start = write_marks(plane, start + size_of_planes(slice * CHANNELS, plane));
    if (thread() == 0) {
        planes[plane].start = start;
        planes[plane].stored = int(stored);
    }
    if (thread() == 0 && plane % CHANNELS == 0)
        packed_sizes[slice] = packed_size(slice);
}

void write_value(int plane, int element) {
    Level level = level_of(plane, 0);
    bool stored = planes[plane].stored != 0;
    if (element >= level.count || !(stored || starts_run(level, element)))
        return;
    int place = stored ? in_block(plane, element) : run_of(level, element);
    uint value = element_of(plane, element);
    [[unroll]] for (int byte = 0; byte < ELEMENT_SIZE; byte++)
        packet[planes[plane].start + place * ELEMENT_SIZE + byte] = uint8_t(value >> 8 * byte);
}

// Only the device knows the packet's size, so a shader copies it to the host.
void send() {
    int vectors = divide_up(start_of(given.slices), 16);
    for (int i = int(gl_GlobalInvocationID.x); i < vectors; i += int(gl_NumWorkGroups.x) * DW_GPU_GROUP)
        host_vectors[i] = packet_vectors[i];
}

void main() {
    int plane = int(gl_WorkGroupID.y), index = int(gl_GlobalInvocationID.x);
    if (PASS == DW_PASS_MARK)
        mark(plane, 0, index);
    if (PASS == DW_PASS_COUNT)
        count(plane);
    if (PASS == DW_PASS_WRITE_MARKS)
        lay_out(plane);
    if (PASS == DW_PASS_WRITE_VALUES)
        write_value(plane, index);
    if (PASS == DW_PASS_SEND)
        send();
}
