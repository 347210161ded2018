#include "sink/recorder/recorder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "common/image/image.h"
#include "common/pipeline/encoder.h"
#include "common/pipeline/profile.h"
#include "io/output_file.h"
#include "proto/recording/mark.h"
#include "proto/stream_messages.h"
#include "sink/recorder/spool.h"

/* A segment lasts a second, less a little for rounded times. */
#define SEGMENT_NS (DW_NS_PER_SECOND - DW_NS_PER_MS)
#define MAX_SEGMENT_FRAMES 240

/* How many frames a segment may run over, waiting for a key that only the source can make. */
#define KEY_PATIENCE 15

typedef struct track {
    dw_encoder *encoder; /* NULL for a stream that is not there */
    dw_stream_info input;
    bool key_due;
} track;

struct dw_recorder {
    dw_spool *spool;
    dw_workers *workers;
    bool patient;
    track tracks[DW_STREAM_COUNT];
    dw_small_message description;
    dw_recorder_totals totals;

    dw_place place; /* after the last frame, with that frame's time */
    dw_mark mark;   /* the next to be written */
    uint64_t mark_count;

    struct segment {
        int64_t device_time_ns, elapsed_ns; /* of its first frame */
        unsigned frames, frame_limit;
        unsigned overdue; /* frames since it should have ended */
    } segment;
};

dw_status dw_recorder_open(const dw_recorder_options *options, dw_recorder **recorder,
                           dw_error *error) {
    DW_TRY(dw_output_check(options->path, options->source, options->force, error));
    dw_recorder *made = calloc(1, sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    made->workers = options->workers;
    made->patient = options->patient;
    uint64_t seed = dw_clock_unix_ns();
    made->mark.recording_id = dw_random(&seed);
    dw_status status = dw_spool_open(options->path, options->force, &made->spool, error);
    if (status == DW_OK)
        *recorder = made;
    else
        free(made);
    return status;
}

static dw_status append(dw_recorder *recorder, const dw_piece *pieces, size_t count,
                        dw_error *error) {
    for (size_t i = 0; i < count; i++)
        recorder->totals.bytes += pieces[i].size;
    return dw_spool_append(recorder->spool, pieces, count, error);
}

/* ---- The description ---- */

static dw_status follow_stream(dw_recorder *recorder, const dw_description *source,
                               dw_stream stream, dw_error *error) {
    track *coded = &recorder->tracks[stream];
    const dw_stream_info *input = &source->streams[stream];
    if (dw_stream_info_equal(input, &coded->input))
        return DW_OK;
    dw_encoder_destroy(coded->encoder);
    *coded = (track){0};
    if (input->format.pixel == DW_PIXEL_NONE)
        return DW_OK;
    dw_pipeline pipeline = input->pipeline;
    if (dw_text_is_empty(pipeline.codec))
        DW_TRY(dw_pipeline_make(stream, "none", "native", &pipeline, error));
    DW_TRY(dw_encoder_create(input, &pipeline, source->frame_rate, recorder->workers,
                             &coded->encoder, error));
    dw_encoder_calibrate(coded->encoder, &source->calibration);
    coded->input = *input;
    return DW_OK;
}

static dw_status follow_description(dw_recorder *recorder, const dw_description *source,
                                    bool *changed, dw_error *error) {
    dw_description recorded = {.calibration = source->calibration,
                               .frame_rate = source->frame_rate};
    memcpy(recorded.name, source->name, sizeof recorded.name);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        DW_TRY(follow_stream(recorder, source, stream, error));
        if (recorder->tracks[stream].encoder)
            recorded.streams[stream] = *dw_encoder_output(recorder->tracks[stream].encoder);
    }
    *changed = dw_description_update(&recorded, &recorder->description);
    return DW_OK;
}

/* ---- Segments ---- */

static dw_status append_mark(dw_recorder *recorder, bool last, dw_error *error) {
    dw_mark *mark = &recorder->mark;
    mark->self = (dw_mark_link){recorder->totals.bytes, recorder->place};
    mark->last = last;
    dw_small_message message;
    dw_mark_write(mark, &message);
    dw_mark_advance(mark, recorder->mark_count++);
    const dw_piece pieces[] = {{message.bytes, message.size},
                               {recorder->description.bytes, recorder->description.size}};
    return append(recorder, pieces, last ? 1 : 2, error);
}

static dw_status begin_segment(dw_recorder *recorder, int64_t device_time_ns, double frame_rate,
                               dw_error *error) {
    double frames = ceil(frame_rate >= 1 ? frame_rate - 0.5 : DW_KINECT_FRAME_RATE);
    recorder->segment = (struct segment){device_time_ns, recorder->place.elapsed_ns,
                                         .frame_limit = DW_MIN(frames, MAX_SEGMENT_FRAMES)};
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        recorder->tracks[stream].key_due = true;
    return append_mark(recorder, false, error);
}

/* A stream that cannot be rekeyed would have to be coded a second time, and lose more. */
static bool awaits_key(const track *coded, const dw_decoder *origin) {
    return coded->encoder && !dw_encoder_can_rekey(coded->encoder) && origin &&
           !dw_decoder_packet(origin)->key;
}

static bool segment_ends(dw_recorder *recorder, int64_t since_start_ns,
                         dw_decoder *const origins[DW_STREAM_COUNT]) {
    struct segment *segment = &recorder->segment;
    if (since_start_ns < SEGMENT_NS && segment->frames < segment->frame_limit)
        return false;
    bool waits = false;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        waits |= awaits_key(&recorder->tracks[stream], origins[stream]);
    return !waits || segment->overdue++ == KEY_PATIENCE;
}

bool dw_recorder_wants_key(const dw_recorder *recorder) {
    const struct segment *segment = &recorder->segment;
    /* Once for each segment: when its last frame has been written, or else when it runs late. */
    bool now = segment->overdue ? segment->overdue == 1 && segment->frames <= segment->frame_limit
                                : segment->frames == segment->frame_limit;
    for (dw_stream stream = 0; now && stream < DW_STREAM_COUNT; stream++)
        if (recorder->tracks[stream].encoder &&
            !dw_encoder_can_rekey(recorder->tracks[stream].encoder))
            return true;
    return false;
}

/* Moves the recording's clock on to a frame, and begins a segment there if one is due. */
static dw_status enter_frame(dw_recorder *recorder, const dw_description *description,
                             int64_t device_time_ns, dw_decoder *const origins[DW_STREAM_COUNT],
                             dw_error *error) {
    bool changed, first = recorder->totals.frames == 0;
    DW_TRY(follow_description(recorder, description, &changed, error));
    int64_t since_start_ns = (int64_t)((uint64_t)device_time_ns - recorder->segment.device_time_ns);
    bool restarted = since_start_ns < 0; /* the device's clock, as after a reconnection */
    int64_t *elapsed_ns = &recorder->place.elapsed_ns;
    if (!first && restarted)
        *elapsed_ns = dw_elapsed_reach(*elapsed_ns, *elapsed_ns,
                                       DW_NS_PER_SECOND / recorder->segment.frame_limit);
    else if (!first)
        *elapsed_ns = dw_elapsed_reach(*elapsed_ns, recorder->segment.elapsed_ns, since_start_ns);
    if (changed || restarted || segment_ends(recorder, since_start_ns, origins))
        return begin_segment(recorder, device_time_ns, description->frame_rate, error);
    return DW_OK;
}

/* ---- Frames ---- */

static dw_status append_images(dw_recorder *recorder, const dw_frame *frame,
                               dw_decoder *const origins[DW_STREAM_COUNT],
                               dw_packet packets[DW_STREAM_COUNT], dw_error *error) {
    uint8_t heads[DW_STREAM_COUNT][DW_MAX_IMAGE_HEAD_SIZE];
    dw_piece pieces[2 * DW_STREAM_COUNT];
    size_t count = 0;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        track *coded = &recorder->tracks[stream];
        if (!dw_image_is_there(&frame->images[stream]))
            continue;
        if (!coded->encoder)
            return dw_fail(error, DW_ERROR_USAGE, "the frame's %s image is not described",
                           dw_stream_word(stream));
        DW_TRY(dw_encoder_encode(coded->encoder, &frame->images[stream], origins[stream],
                                 coded->key_due, &packets[stream], error));
        coded->key_due = false;
        dw_image_head_write(frame, stream, &packets[stream], heads[stream]);
        pieces[count++] = (dw_piece){heads[stream], dw_image_head_size(frame)};
        pieces[count++] = (dw_piece){packets[stream].data, packets[stream].size};
    }
    return append(recorder, pieces, count, error);
}

dw_status dw_recorder_write(dw_recorder *recorder, const dw_description *description,
                            const dw_frame *frame, dw_decoder *const origins[DW_STREAM_COUNT],
                            dw_error *error) {
    static dw_decoder *const no_origins[DW_STREAM_COUNT];
    origins = origins ? origins : no_origins;
    if (!dw_spool_has_room(recorder->spool, DW_RECORDER_BACKLOG, recorder->patient)) {
        recorder->totals.dropped++;
        return DW_OK;
    }
    DW_TRY(
        enter_frame(recorder, description, dw_frame_lead(frame)->device_time_ns, origins, error));

    dw_packet packets[DW_STREAM_COUNT] = {0};
    dw_status status = append_images(recorder, frame, origins, packets, error);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_packet_release(&packets[stream]);
    DW_TRY(status);

    recorder->place.frames[dw_frame_streams(frame)]++;
    recorder->segment.frames++;
    recorder->totals.frames++;
    recorder->totals.duration_ns = recorder->place.elapsed_ns;
    return DW_OK;
}

dw_recorder_totals dw_recorder_get_totals(const dw_recorder *recorder) {
    return recorder->totals;
}

dw_status dw_recorder_close(dw_recorder *recorder, dw_error *error) {
    if (!recorder)
        return DW_OK;
    if (recorder->mark_count > 0)
        append_mark(recorder, true, NULL); /* closing tells of a failed write */
    dw_status status = dw_spool_close(recorder->spool, error);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_encoder_destroy(recorder->tracks[stream].encoder);
    free(recorder);
    return status;
}
