/* The input is a list of changes to a sound recording, and of seeks to try on the result. A fuzzer
 * cannot find checksums, so a change may ask for its message's to be made right again. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "proto/message.h"
#include "tests/fuzz/tiny_frames.h"

#define FRAME_COUNT 20
#define STEP_SIZE 4

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int descriptor;
static char path[32];
static uint8_t sound[1 << 16], changed[sizeof sound];
static size_t sound_size;

static void record(void) {
    dw_description description = {
        .streams = {{{DW_PIXEL_METRIC, 2, 2, 1000}, {"none", "rle"}},
                    {{DW_PIXEL_RGB, 2, 2}, {"none", "none"}}},
        .frame_rate = 3,
    };
    write_tiny_frames(path, "dwr", &description, (dw_pose){0}, FRAME_COUNT);
    sound_size = pread(descriptor, sound, sizeof sound, 0);
}

/* Makes the checksums of the message that holds byte `at` right again. */
static void seal(size_t at) {
    for (size_t start = 0, size;; start += DW_HEADER_SIZE + size) {
        size = dw_load32(sound + start + 4);
        if (at >= start + DW_HEADER_SIZE + size)
            continue;
        dw_header header = {changed[start + 3], dw_load32(changed + start + 4)};
        header.checksum = dw_crc32(0, changed + start + DW_HEADER_SIZE, DW_MIN(header.size, size));
        dw_header_write(&header, changed + start);
        return;
    }
}

static void change(const uint8_t *data, size_t size) {
    size_t kept = sound_size;
    memcpy(changed, sound, sound_size);
    for (; size >= STEP_SIZE; data += STEP_SIZE, size -= STEP_SIZE) {
        size_t at = dw_load16(data + 1) % sound_size;
        changed[at] = data[3];
        if (data[0] == UINT8_MAX)
            kept = at;
        else if (data[0] % 4)
            seal(at);
    }
    if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, changed, kept, 0) != (ssize_t)kept)
        abort();
}

static void read_frames(dw_source *source, unsigned count) {
    dw_frame frame;
    for (; count > 0 && dw_source_read(source, &frame, DW_FOREVER, NULL) == DW_OK; count--) {
        for (dw_stream stream = 0; stream <= DW_COLOR; stream++)
            if (frame.images[stream].pixels &&
                !dw_format_equal(&frame.images[stream].format,
                                 &dw_source_describe(source)->streams[stream].format))
                abort();
        dw_frame_release(&frame);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!sound_size) {
        descriptor = memfd_create("recording", MFD_CLOEXEC);
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
        record();
    }
    change(data, size);
    dw_source *source;
    dw_source_options options = {.streams = size % STEP_SIZE, .threads = 1, .loop = true};
    if (dw_source_open(path, &options, &source, NULL) != DW_OK)
        return 0;
    read_frames(source, FRAME_COUNT + 2);
    for (size_t i = 0; i < DW_MIN(size, 6); i++) {
        if (i % 2)
            dw_source_seek(source, data[i] % (FRAME_COUNT + 1), NULL);
        else
            dw_source_seek_time(source, data[i] / 32.0, NULL);
        read_frames(source, 2);
    }
    dw_source_close(source);
    return 0;
}
