#version 450
#extension GL_GOOGLE_include_directive : require
// Undoes rle and the delta. The packet is untrusted, and the host has checked only its table of
// sizes: nothing is read before it is known to lie within its slice.
#include "common/gpu/shaders/rle.glsl"

layout(binding = 2) readonly buffer PacketSizes { int packed_sizes[]; };
layout(binding = 5) writeonly buffer Host { int damaged[]; }; // for each slice

// The first element starts a run, and nothing after the last does.
bool marks_are_sound(Level level) {
    uint last = mark_words[level.first_word + word_count(level) - 1];
    return starts_run(level, 0) && last >> ((level.count - 1) & 31) <= 1;
}

// Rebuilds a level's marks from the runs of the level above, or from plain bytes if it is the top.
void rebuild_marks(Level level, Level above, bool plain, int at, bool sound) {
    for (int byte = thread(); byte < 4 * word_count(level); byte += DW_GPU_GROUP) {
        bool given_byte = sound && byte < marks_size(level);
        uint marks = given_byte ? uint(packet[at + (plain ? byte : run_of(above, byte))]) : 0;
        mark_bytes[4 * level.first_word + byte] = uint8_t(marks);
    }
}

// The whole group calls this. It moves `at` past the plane, and gives where its values start.
int read_plane(int plane, inout int at, int end, inout bool sound) {
    int top = top_level(plane), size = marks_size(level_of(plane, top));
    for (int number = top; number >= 0; number--) {
        Level level = level_of(plane, number);
        sound = sound && size <= end - at;
        rebuild_marks(level, level_of(plane, number + 1), number == top, at, sound);
        at += size;
        size = count_runs(level);
        sound = sound && marks_are_sound(level);
    }
    at += size * ELEMENT_SIZE;
    return at - size * ELEMENT_SIZE;
}

void read_slice(int slice) {
    int own = 0, start;
    for (int before = thread(); before < slice; before += DW_GPU_GROUP)
        own += packed_sizes[before];
    scan(own, start);
    start += 4 * given.slices;

    int at = start, end = start + packed_sizes[slice], starts[3];
    bool stored = packed_sizes[slice] == block_size(slice), sound = true;
    for (int channel = 0; channel < CHANNELS; channel++)
        starts[channel] = stored ? start : read_plane(slice * CHANNELS + channel, at, end, sound);
    sound = stored || sound && at == end;
    if (thread() != 0)
        return;
    for (int channel = 0; channel < CHANNELS; channel++) {
        planes[slice * CHANNELS + channel].start = sound ? starts[channel] : -1;
        planes[slice * CHANNELS + channel].stored = int(stored);
    }
    damaged[slice] = int(!sound);
}

void read_value(int plane, int element) {
    Level level = level_of(plane, 0);
    int start = planes[plane].start;
    if (element >= level.count || start < 0)
        return;
    int place = planes[plane].stored != 0 ? in_block(plane, element) : run_of(level, element);
    uint value = 0;
    [[unroll]] for (int byte = 0; byte < ELEMENT_SIZE; byte++)
        value |= uint(packet[start + place * ELEMENT_SIZE + byte]) << 8 * byte;
    int at = in_image(plane, element);
    if (ELEMENT_SIZE == 1)
        image_bytes[at] = uint8_t(with_delta(value, at, 1));
    else
        image_words[at] = uint16_t(with_delta(value, at, 1));
}

void main() {
    if (PASS == DW_PASS_READ_MARKS)
        read_slice(int(gl_WorkGroupID.y));
    else
        read_value(int(gl_WorkGroupID.y), int(gl_GlobalInvocationID.x));
}
