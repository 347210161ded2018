/* The .dwr container, through the recorder and the public source calls. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "common/pipeline/profile.h"
#include "proto/recording/mark.h"
#include "sink/recorder/spool.h"
#include "sink/sink.h"

#define RATE 4 /* so a segment has four frames */
#define PERIOD_NS (DW_NS_PER_SECOND / RATE)

typedef struct file {
    int descriptor;
    char path[32];
} file;

static file file_on(int descriptor) {
    file made = {descriptor};
    cr_assert_geq(descriptor, 0);
    snprintf(made.path, sizeof made.path, "/proc/self/fd/%d", descriptor);
    return made;
}

static file new_file(void) {
    return file_on(memfd_create("recording", MFD_CLOEXEC));
}

static off_t size_of(file of) {
    return lseek(of.descriptor, 0, SEEK_END);
}

static void flip(file in, off_t offset) {
    uint8_t byte;
    cr_assert_eq(pread(in.descriptor, &byte, 1, offset), 1);
    byte ^= 1 << offset % 8;
    cr_assert_eq(pwrite(in.descriptor, &byte, 1, offset), 1);
}

/* ---- Writing frames whose pixels follow from their sequence numbers ---- */

typedef struct writer {
    dw_sink *sink;
    bool patient;
    dw_description description;
    dw_pool *pool;
    uint64_t sequence;
    int64_t time_ns;
} writer;

static uint8_t byte_of(uint64_t sequence, size_t at) {
    return at < sizeof sequence ? sequence >> 8 * at : at;
}

static writer start_writing(file to, uint32_t side, const char *codec, bool patient) {
    writer made = {.description = {.streams = {{{DW_PIXEL_METRIC, side, side, 1000}},
                                               {{DW_PIXEL_RGB, side, side}}},
                                   .frame_rate = RATE},
                   .pool = dw_pool_create()};
    for (dw_stream stream = 0; stream <= DW_COLOR; stream++)
        cr_assert_eq(dw_pipeline_make(stream, "none", codec,
                                      &made.description.streams[stream].pipeline, NULL),
                     DW_OK);
    made.patient = patient;
    dw_sink_options options = {"dwr", .threads = 1, .force = true};
    cr_assert_eq(dw_sink_open_with(NULL, to.path, &options, &made.sink, NULL), DW_OK);
    return made;
}

static void write_frames(writer *out, unsigned count, unsigned streams) {
    for (; count > 0; count--, out->time_ns += PERIOD_NS) {
        dw_frame frame = {.sequence = out->sequence++};
        for (dw_stream stream = 0; stream <= DW_COLOR; stream++) {
            if (!(streams & DW_STREAM_BIT(stream)))
                continue;
            const dw_format *format = &out->description.streams[stream].format;
            uint8_t *pixels = dw_image_take(&frame.images[stream], out->pool, format);
            for (size_t i = 0, size = dw_format_size(format); i < size; i++)
                pixels[i] = byte_of(frame.sequence, i);
            frame.images[stream].device_time_ns = out->time_ns + stream;
        }
        dw_sink_input input = {&frame, &out->description, .may_wait = out->patient};
        cr_assert_eq(dw_sink_put(out->sink, input, NULL), DW_OK);
        dw_frame_release(&frame);
    }
}

static void stop_writing(writer *out) {
    cr_assert_eq(dw_sink_close(out->sink, NULL), DW_OK);
    dw_pool_destroy(out->pool);
}

static file record(unsigned count) {
    file made = new_file();
    writer out = start_writing(made, 2, "rle", true);
    write_frames(&out, count, DW_DEPTH_AND_COLOR);
    stop_writing(&out);
    return made;
}

/* ---- Reading ---- */

static unsigned damage_notices;

static void count_damage(void *user, dw_notice notice, const char *message) {
    (void)user, (void)message;
    damage_notices += notice == DW_NOTICE_DAMAGE;
}

static dw_source *open_streams(file from, unsigned streams) {
    dw_source *source;
    dw_source_options options = {.streams = streams, .threads = 1, .on_notice = count_damage};
    damage_notices = 0;
    dw_status status = dw_source_open(from.path, &options, &source, NULL);
    if (status != DW_OK)
        cr_assert_eq(status, DW_ERROR_DATA);
    return source;
}

static bool is_right(const dw_frame *frame) {
    for (const dw_image *image = frame->images; image < frame->images + DW_COLOR + 1; image++)
        for (size_t i = 0, size = image->pixels ? dw_format_size(&image->format) : 0; i < size; i++)
            if (((const uint8_t *)image->pixels)[i] != byte_of(frame->sequence, i))
                return false;
    return true;
}

/* The next frame's sequence number, with its pixels checked; -1 at the end. */
static int64_t next(dw_source *source) {
    dw_frame frame;
    dw_status status = dw_source_read(source, &frame, DW_FOREVER, NULL);
    if (status == DW_END)
        return -1;
    if (status != DW_OK || !is_right(&frame))
        cr_assert_fail("frame %d has status %d, or wrong pixels", (int)frame.sequence, status);
    int64_t sequence = (int64_t)frame.sequence;
    dw_frame_release(&frame);
    return sequence;
}

static int64_t at_index(dw_source *source, uint64_t index) {
    cr_assert_eq(dw_source_seek(source, index, NULL), DW_OK);
    return next(source);
}

static void assert_lost(dw_source *source, uint64_t index) {
    dw_frame frame;
    cr_assert_eq(dw_source_seek(source, index, NULL), DW_OK);
    cr_assert_eq(dw_source_read(source, &frame, DW_FOREVER, NULL), DW_ERROR_DATA);
}

static int64_t at_time(dw_source *source, double seconds) {
    cr_assert_eq(dw_source_seek_time(source, seconds, NULL), DW_OK);
    return next(source);
}

/* A bit for each of a short recording's frames that can be read. */
static uint64_t readable_frames(file from) {
    uint64_t found = 0;
    dw_source *source = open_streams(from, 0);
    for (int64_t sequence; source && (sequence = next(source)) >= 0;)
        found |= UINT64_C(1) << sequence;
    dw_source_close(source);
    return found;
}

/* Where each message of one type starts, found without the reader. */
static size_t find_messages(file in, uint8_t type, off_t *offsets) {
    size_t count = 0;
    uint8_t header[DW_HEADER_SIZE];
    for (off_t at = 0; pread(in.descriptor, header, sizeof header, at) > 0;) {
        if (header[3] == type)
            offsets[count++] = at;
        at += DW_HEADER_SIZE + dw_load32(header + 4);
    }
    return count;
}

static off_t end_of_message(file in, off_t offset) {
    uint32_t size;
    cr_assert_eq(pread(in.descriptor, &size, sizeof size, offset + 4), sizeof size);
    return offset + DW_HEADER_SIZE + size;
}

/* ---- Tests ---- */

Test(recording, cut_at_any_byte_gives_every_complete_frame) {
    enum { COUNT = 9 };
    file cut = record(COUNT);
    off_t images[2 * COUNT] = {0}, ends[COUNT];
    cr_assert_eq(find_messages(cut, DW_MESSAGE_IMAGE, images), 2 * COUNT);
    for (unsigned i = 0; i < COUNT; i++)
        ends[i] = end_of_message(cut, images[2 * i + 1]);

    unsigned complete = COUNT;
    for (off_t size = size_of(cut); size >= 0; size--) {
        cr_assert_eq(ftruncate(cut.descriptor, size), 0);
        complete -= complete > 0 && size < ends[complete - 1];
        dw_source *source = open_streams(cut, 0);
        uint64_t stated = source ? dw_source_describe(source)->frame_count : 0;
        dw_source_close(source);
        if (readable_frames(cut) != (1U << complete) - 1 || stated != complete || damage_notices)
            cr_assert_fail("wrong frames when cut to %d bytes", (int)size);
    }
}

Test(recording, any_flipped_byte_is_told_and_costs_only_the_rest_of_its_second) {
    enum { COUNT = 3 * RATE };
    file damaged = record(COUNT);
    off_t images[2 * COUNT] = {0};
    find_messages(damaged, DW_MESSAGE_IMAGE, images);
    unsigned first_lost = 0;
    for (off_t at = 0; at < size_of(damaged); at++) {
        first_lost +=
            first_lost < COUNT && at == end_of_message(damaged, images[2 * first_lost + 1]);
        unsigned resumed = DW_MIN(DW_ROUND_UP(first_lost + 1, RATE), COUNT);
        flip(damaged, at);
        uint64_t lost = (1U << resumed) - (1U << first_lost);
        if (readable_frames(damaged) != (1U << COUNT) - 1 - lost || damage_notices != 1)
            cr_assert_fail("wrong frames or notices for a flip at byte %d", (int)at);
        flip(damaged, at);
    }
}

static void check_seeks(file from, int count) {
    dw_source *source = open_streams(from, 0);
    cr_assert_eq(dw_source_describe(source)->frame_count, (uint64_t)count);
    cr_assert_eq(dw_source_describe(source)->duration_ns, (count - 1) * PERIOD_NS);
    for (int step = 0; step < count; step++) {
        int index = step * 37 % count;
        cr_assert_eq(at_index(source, index), index);
        cr_assert_eq(dw_source_tell(source), index + 1U);
        cr_assert_eq(at_time(source, (double)index / RATE), index);
        cr_assert_eq(at_time(source, (index + 0.5) / RATE), index + 1 < count ? index + 1 : -1);
    }
    cr_assert_eq(at_index(source, count), -1);
    cr_assert_eq(at_index(source, 0), 0);
    dw_source_close(source);
}

Test(recording, seeks_to_any_frame_or_time_finished_or_not) {
    enum { COUNT = 150 };
    file whole = record(COUNT);
    check_seeks(whole, COUNT);
    off_t images[2 * COUNT] = {0};
    find_messages(whole, DW_MESSAGE_IMAGE, images);
    cr_assert_eq(ftruncate(whole.descriptor, images[2 * 143 + 1] + 20), 0);
    check_seeks(whole, 143);
}

Test(recording, seeks_past_any_damaged_mark) {
    enum { SEGMENTS = 13, COUNT = SEGMENTS * RATE };
    file damaged = record(COUNT);
    off_t marks[SEGMENTS + 1] = {0};
    cr_assert_eq(find_messages(damaged, DW_MESSAGE_MARK, marks), SEGMENTS + 1);
    for (int bad = 0; bad <= SEGMENTS; bad++) {
        flip(damaged, marks[bad] + 30);
        dw_source *source = open_streams(damaged, 0);
        for (int index = COUNT - 1; index >= 0; index -= 3) {
            int expected = index / RATE == bad ? (bad + 1) * RATE : index;
            if (expected != index)
                assert_lost(source, index);
            cr_assert_eq(expected == index ? at_index(source, index) : next(source),
                         expected < COUNT ? expected : -1);
            cr_assert_eq(at_time(source, (double)index / RATE), expected < COUNT ? expected : -1);
        }
        dw_source_close(source);
        flip(damaged, marks[bad] + 30);
    }
}

Test(recording, survives_bytes_that_are_missing_from_the_middle) {
    enum { COUNT = 8 * RATE, MISSING = 100 };
    file damaged = record(COUNT);
    off_t images[2 * COUNT] = {0}, size = size_of(damaged);
    find_messages(damaged, DW_MESSAGE_IMAGE, images);
    uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, damaged.descriptor, 0);
    off_t at = images[2 * 9] + 20;
    memmove(bytes + at, bytes + at + MISSING, size - at - MISSING);
    cr_assert_eq(ftruncate(damaged.descriptor, size - MISSING), 0);

    cr_assert_eq(readable_frames(damaged), 0xfffff1ff);
    dw_source *source = open_streams(damaged, 0);
    for (int index = 0; index < COUNT; index++) {
        if (index >= 9 && index < 12)
            assert_lost(source, index);
        else
            cr_assert_eq(at_index(source, index), index);
    }
    dw_source_close(source);
}

static long long read_calls(void) {
    char text[512] = "";
    int counters = open("/proc/thread-self/io", O_RDONLY);
    if (counters < 0)
        cr_skip_test("the kernel does not count reads");
    cr_assert_gt(read(counters, text, sizeof text - 1), 0);
    close(counters);
    return atoll(strstr(text, "syscr:") + strlen("syscr:"));
}

Test(recording, an_hour_opens_and_seeks_in_a_few_reads_even_if_killed) {
    enum { COUNT = 3600 * RATE };
    file hour = record(COUNT);
    cr_assert_eq(ftruncate(hour.descriptor, size_of(hour) - 700), 0);
    for (int index = 1; index < COUNT; index += 1021) {
        long long before = read_calls();
        dw_source *source = open_streams(hour, 0);
        cr_assert_eq(at_time(source, (double)index / RATE), index);
        dw_source_close(source);
        cr_assert_lt(read_calls() - before, 200);
    }
}

Test(recording, counts_only_the_frames_that_have_a_wanted_stream) {
    file mixed = new_file();
    writer out = start_writing(mixed, 2, "rle", true);
    for (unsigned i = 0; i < 10; i++) {
        write_frames(&out, 1, DW_DEPTH_AND_COLOR);
        write_frames(&out, 2, DW_STREAM_BIT(DW_DEPTH));
        write_frames(&out, 2, DW_STREAM_BIT(DW_COLOR));
    }
    stop_writing(&out);
    static const int sequences[DW_STREAM_COUNT][3] = {{0, 1, 2}, {0, 3, 4}};
    for (dw_stream stream = 0; stream <= DW_COLOR; stream++) {
        dw_source *source = open_streams(mixed, DW_STREAM_BIT(stream));
        cr_assert_eq(dw_source_describe(source)->frame_count, 30);
        for (int index = 29; index >= 0; index--)
            cr_assert_eq(at_index(source, index), index / 3 * 5 + sequences[stream][index % 3]);
        cr_assert_eq(at_time(source, 6.0 / RATE), 5 + sequences[stream][1]);
        dw_source_close(source);
    }
}

Test(recording, follows_a_new_description_and_a_restarted_clock) {
    file changing = new_file();
    writer out = start_writing(changing, 2, "rle", true);
    write_frames(&out, 6, DW_DEPTH_AND_COLOR);
    out.description.streams[DW_DEPTH].format.width = 5;
    write_frames(&out, 3, DW_DEPTH_AND_COLOR);
    out.time_ns = 0;
    write_frames(&out, 6, DW_DEPTH_AND_COLOR);
    stop_writing(&out);

    dw_source *source = open_streams(changing, 0);
    for (int index = 14; index >= 0; index--) {
        cr_assert_eq(at_time(source, (double)index / RATE), index);
        cr_assert_eq(dw_source_describe(source)->streams[DW_DEPTH].format.width, index < 6 ? 2 : 5);
    }
    dw_source_close(source);
}

typedef struct copy {
    int from, to;
} copy;

static void *copy_all(void *argument) {
    const copy *job = argument;
    static uint8_t bytes[1 << 16];
    for (ssize_t size; (size = read(job->from, bytes, sizeof bytes)) > 0;)
        if (write(job->to, bytes, size) != size)
            break;
    return NULL;
}

Test(recording, a_stalled_disk_drops_frames_and_holds_nobody_up) {
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    writer out = start_writing(file_on(ends[1]), 512, "none", false);
    close(ends[1]);
    while (out.sink->totals.dropped < 3)
        write_frames(&out, 1, DW_DEPTH_AND_COLOR);
    dw_sink_totals stalled = out.sink->totals;
    cr_assert_lt(stalled.bytes, DW_SPOOL_BYTES + 2 * 512 * 512 * 5);

    file saved = new_file();
    pthread_t disk;
    pthread_create(&disk, NULL, copy_all, &(copy){ends[0], saved.descriptor});
    while (out.sink->totals.frames == stalled.frames)
        write_frames(&out, 1, DW_DEPTH_AND_COLOR);
    int64_t kept = stalled.frames, dropped = out.sink->totals.dropped;
    stop_writing(&out);
    pthread_join(disk, NULL);

    dw_source *source = open_streams(saved, 0);
    cr_assert_eq(at_index(source, kept - 1), kept - 1);
    cr_assert_eq(next(source), kept + dropped);
    cr_assert_eq(next(source), -1);
    cr_assert_eq(damage_notices, 0);
    dw_source_close(source);
}

Test(recording, force_keeps_the_old_file_until_a_frame_comes) {
    file old = record(3);
    writer out = start_writing(old, 2, "rle", true);
    stop_writing(&out);
    cr_assert_eq(readable_frames(old), 7);
}
