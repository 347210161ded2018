// What coding and decoding rle share. proto/simple-codecs.md has the format.
//
// A plane is one channel of one slice. Level 0 of its marks is about its elements, and each further
// level about the bytes of the one before. An element's value is that of its run, whose number is
// the count of marks up to it. With that count kept for every 32 marks, all elements can be written
// or read at once.
#include "common/gpu/shaders/prelude.glsl"
#include "common/codec/runs_format.h"

layout(local_size_x = DW_GPU_GROUP) in;

layout(constant_id = 0) const int PASS = 0;
layout(constant_id = 1) const int ELEMENT_SIZE = 1;
layout(constant_id = 2) const int CHANNELS = 1;
layout(constant_id = 3) const bool DEPTH = false;

PARAMETERS(dw_rle_parameters);

layout(binding = 0) buffer ImageBytes { uint8_t image_bytes[]; };
layout(binding = 0) buffer ImageWords { uint16_t image_words[]; };
layout(binding = 1) readonly buffer PreviousBytes { uint8_t previous_bytes[]; };
layout(binding = 1) readonly buffer PreviousWords { uint16_t previous_words[]; };
layout(binding = 2) buffer Packet { uint8_t packet[]; };
layout(binding = 3) buffer Planes { dw_rle_plane planes[]; };
// For each plane, the marks of every level, and then the count before each word of them. A group's
// invocations read each other's, which a barrier guarantees only for coherent memory.
layout(binding = 4) coherent buffer MarkWords { uint mark_words[]; };
layout(binding = 4) coherent buffer MarkBytes { uint8_t mark_bytes[]; };

struct Level {
    int count;      // of elements
    int first_word; // of its marks
};

int thread() {
    return int(gl_LocalInvocationIndex);
}

void synchronise() {
    groupMemoryBarrier();
    barrier();
}

int pixels_in(int slice) {
    return min(given.slice_pixels, given.pixels - slice * given.slice_pixels);
}

int block_size(int slice) {
    return pixels_in(slice) * CHANNELS * ELEMENT_SIZE;
}

int marks_size(Level level) {
    return divide_up(level.count, 8);
}

int word_count(Level level) {
    return divide_up(level.count, 32);
}

Level level_of(int plane, int number) {
    Level level = Level(pixels_in(plane / CHANNELS), 2 * plane * given.mark_words);
    for (int i = 0; i < number; i++)
        level = Level(marks_size(level), level.first_word + word_count(level));
    return level;
}

int top_level(int plane) {
    int number = 0;
    while (marks_size(level_of(plane, number)) > DW_RUNS_PLAIN_MARKS)
        number++;
    return number;
}

// Where an element of a plane lies among those of its slice, and of the image.
int in_block(int plane, int element) {
    return element * CHANNELS + plane % CHANNELS;
}

int in_image(int plane, int element) {
    return plane / CHANNELS * given.slice_pixels * CHANNELS + in_block(plane, element);
}

// The frame delta of common/codec/delta_kernels.c; `sign` is -1 to take it and 1 to undo it.
uint with_delta(uint value, int at, int sign) {
    if (given.has_previous == 0)
        return value;
    uint old = ELEMENT_SIZE == 1 ? uint(previous_bytes[at]) : uint(previous_words[at]);
    if (DEPTH)
        return value == old ? 0xffff : value == 0xffff ? old : value;
    uint low = (value + sign * old) & 0xff, high = (value + sign * (old & 0xff00)) & 0xff00;
    return ELEMENT_SIZE == 1 ? low : low | high;
}

shared int partial_sums[DW_GPU_GROUP];

// The whole group calls this. It gives the sum of the values of the invocations before this one.
int scan(int value, out int total) {
    int running = value;
    for (int distance = 1; distance < DW_GPU_GROUP; distance *= 2) {
        partial_sums[thread()] = running;
        barrier();
        running += thread() >= distance ? partial_sums[thread() - distance] : 0;
        barrier();
    }
    partial_sums[thread()] = running;
    barrier();
    total = partial_sums[DW_GPU_GROUP - 1];
    barrier();
    return running - value;
}

// The whole group calls this, once the level's marks are written. It gives the number of runs.
int count_runs(Level level) {
    synchronise();
    int share = divide_up(word_count(level), DW_GPU_GROUP);
    int start = level.first_word + thread() * share;
    int end = min(start + share, level.first_word + word_count(level));
    int own = 0, total;
    for (int word = start; word < end; word++)
        own += bitCount(mark_words[word]);
    int before = scan(own, total);
    for (int word = start; word < end; word++) {
        mark_words[word + given.mark_words] = before;
        before += bitCount(mark_words[word]);
    }
    synchronise();
    return total;
}

bool starts_run(Level level, int element) {
    return (mark_words[level.first_word + (element >> 5)] >> (element & 31) & 1) != 0;
}

int run_of(Level level, int element) {
    int word = level.first_word + (element >> 5);
    return int(mark_words[word + given.mark_words]) + bitCount(mark_words[word] << (31 - (element & 31))) - 1;
}
