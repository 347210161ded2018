#include "tools/bench/trial.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/util.h"
#include "common/image/slices.h"
#include "proto/message.h"
#include "tools/bench/fidelity.h"

/* These meet fresh memory in the first pass, so they get a second however slow the subject is. */
#define COLD_FRAMES 3U

/* A frame's time is its best in any pass, which leaves out cold memory and other programs. */
typedef struct frame_record {
    dw_packet packet;
    uint32_t expected_checksum;
    int64_t encode_ns, decode_ns;
} frame_record;

typedef struct trial {
    const bench_clip *clip;
    bench_subject *subject;
    frame_record *frames;
    dw_pool *pool;
    uint8_t *rgb; /* set when Bayer comes back as RGB */
    bench_fidelity fidelity;
} trial;

static void keep_best(int64_t *best_ns, int64_t start_ns) {
    int64_t elapsed = dw_clock_monotonic_ns() - start_ns;
    *best_ns = *best_ns ? DW_MIN(*best_ns, elapsed) : elapsed;
}

/* A copy, so that the encoder can use its buffer again as it does when streaming. */
static dw_status keep_packet(trial *run, const dw_packet *packet, dw_packet *kept,
                             dw_error *error) {
    dw_buffer *buffer = kept->buffer;
    if (!buffer || kept->size < packet->size) {
        dw_packet_release(kept);
        if (!(buffer = dw_pool_take(run->pool, packet->size)))
            return dw_fail_memory(error);
    }
    *kept = *packet;
    kept->buffer = buffer;
    kept->data = memcpy(dw_buffer_data(buffer), packet->data, packet->size);
    return DW_OK;
}

static dw_status encode_clip(trial *run, size_t count, dw_error *error) {
    bench_subject *subject = run->subject;
    for (size_t i = 0; i < count; i++) {
        const dw_image *image = &run->clip->images[i];
        frame_record *frame = &run->frames[i];
        dw_packet packet;
        int64_t start = dw_clock_monotonic_ns();
        DW_TRY(subject->encode(subject, image, i == 0, &packet, error));
        keep_best(&frame->encode_ns, start);
        DW_TRY(keep_packet(run, &packet, &frame->packet, error));
        if (subject->expect) {
            const void *pixels;
            DW_TRY(subject->expect(subject, image, &pixels, error));
            frame->expected_checksum = dw_crc32(0, pixels, dw_format_size(&subject->output));
        }
    }
    return DW_OK;
}

typedef struct comparison {
    dw_stream_info promise;
    const uint8_t *original, *copy;
    atomic_bool differs;
} comparison;

static void compare_slice(void *context, dw_slice slice, unsigned thread) {
    (void)thread;
    comparison *job = context;
    if (!bench_is_within(&job->promise, job->original + slice.start, job->copy + slice.start,
                         slice.size))
        job->differs = true;
}

/* On the subject's own threads, which would otherwise fall asleep between large frames. */
static bool is_within_bound(const bench_subject *subject, const void *original, const void *copy) {
    comparison job = {
        {subject->output, .max_error = subject->max_error, subject->bound}, original, copy, false};
    dw_slices slices = dw_slices_of(&subject->output);
    dw_slices_run(&slices, dw_slices_light_workers(&slices, subject->workers), compare_slice, &job);
    return !job.differs;
}

/* A lossy codec promises no bound, so its error is only measured. */
static bool came_back(trial *run, size_t index, const void *pixels, bool first_pass) {
    const bench_subject *subject = run->subject;
    const dw_format *format = &subject->output;
    const dw_image *image = &run->clip->images[index];
    if (first_pass && subject->max_error != DW_EXACT) {
        if (run->rgb)
            dw_image_to_rgb(image, run->rgb);
        bench_fidelity_add(&run->fidelity, format, run->rgb ? run->rgb : image->pixels, pixels);
    }
    if (subject->expect)
        return dw_crc32(0, pixels, dw_format_size(format)) == run->frames[index].expected_checksum;
    return subject->max_error == DW_LOSSY || is_within_bound(subject, image->pixels, pixels);
}

static dw_status decode_clip(trial *run, size_t count, bool first_pass, dw_error *error) {
    for (size_t i = 0; i < count; i++) {
        const void *pixels;
        int64_t start = dw_clock_monotonic_ns();
        DW_TRY(run->subject->decode(run->subject, &run->frames[i].packet, &pixels, error));
        keep_best(&run->frames[i].decode_ns, start);
        if (!came_back(run, i, pixels, first_pass))
            return dw_fail(error, DW_ERROR_DATA, "frame %zu did not come back as promised", i);
    }
    return DW_OK;
}

void bench_row_set_size(bench_row *row, const bench_clip *clip, size_t bytes) {
    double frame_bytes = (double)bytes / clip->count;
    row->input_bytes = dw_format_size(&clip->format);
    row->ratio = row->input_bytes / frame_bytes;
    json_t *mbit_s =
        clip->frame_rate > 0 ? json_real(frame_bytes * 8 * clip->frame_rate / 1e6) : NULL;
    row->extra = json_pack("{sI so*}", "frames", (json_int_t)clip->count, "mbit_s", mbit_s);
}

static size_t bytes_sent(const trial *run) {
    size_t bytes = run->subject->opening_bytes;
    for (size_t i = 0; i < run->clip->count; i++)
        bytes += run->subject->bytes_per_packet + run->frames[i].packet.size;
    return bytes;
}

static dw_status measure(trial *run, double seconds, bench_row *row, dw_error *error) {
    int64_t end = dw_clock_monotonic_ns() + llround(seconds * DW_NS_PER_SECOND);
    size_t count = run->clip->count;
    DW_TRY(encode_clip(run, count, error));
    DW_TRY(decode_clip(run, count, true, error));
    size_t bytes = bytes_sent(run);
    do {
        if (dw_clock_monotonic_ns() >= end)
            count = DW_MIN(count, COLD_FRAMES);
        DW_TRY(encode_clip(run, count, error));
        DW_TRY(decode_clip(run, count, false, error));
    } while (dw_clock_monotonic_ns() < end);

    bench_row_set_size(row, run->clip, bytes);
    for (size_t i = 0; i < run->clip->count; i++) {
        row->encode_ms += (double)run->frames[i].encode_ns / DW_NS_PER_MS / run->clip->count;
        row->decode_ms += (double)run->frames[i].decode_ns / DW_NS_PER_MS / run->clip->count;
    }
    if (run->subject->max_error != DW_EXACT)
        bench_fidelity_report(&run->fidelity, &run->subject->output, row->extra);
    return DW_OK;
}

dw_status bench_trial(const bench_plan *plan, const bench_clip *clip, bench_subject *subject,
                      bench_row row, dw_error *error) {
    bool demosaiced = subject->output.pixel != clip->format.pixel;
    trial run = {clip, subject, calloc(clip->count, sizeof *run.frames), dw_pool_create(),
                 demosaiced ? dw_scratch_create(dw_format_size(&subject->output)) : NULL};
    dw_status status = run.frames && run.pool && (run.rgb || !demosaiced)
                           ? measure(&run, plan->seconds, &row, error)
                           : dw_fail_memory(error);
    if (status == DW_OK)
        status = bench_report_add(plan->report, &row, error);
    else
        dw_error_prefix(error, "%s through %s and %s", row.stream, row.filter, row.codec);

    for (size_t i = 0; run.frames && i < clip->count; i++)
        dw_packet_release(&run.frames[i].packet);
    free(run.frames);
    dw_scratch_destroy(run.rgb);
    dw_pool_destroy(run.pool);
    subject->destroy(subject);
    return status;
}
