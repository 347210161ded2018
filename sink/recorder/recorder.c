/* Writes frames to a .dwr file, or to a folder of them; proto/recording.md is the spec. They are
 * coded on the caller's thread and written on another, as soon as the disk takes them. */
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
#include "proto/recording/mark.h"
#include "proto/stream_messages.h"
#include "sink/recorder/options.h"
#include "sink/recorder/spool.h"
#include "sink/sink.h"
#include "source/source.h"

/* A segment lasts a second, less a little for rounded times. */
#define SEGMENT_NS (DW_NS_PER_SECOND - DW_NS_PER_MS)
#define MAX_SEGMENT_FRAMES 240

/* How many frames a segment may run over, waiting for a key that only the source can make. */
#define KEY_PATIENCE DW_MAX_KEY_EVERY

typedef struct track {
    dw_encoder *encoder; /* NULL for a stream that is not there */
    dw_stream_info input;
    bool key_due;
} track;

typedef struct dw_recorder {
    dw_sink_driver base;
    dw_sink_extent *extent;
    char *path;
    dw_recorder_options options;
    dw_part_folder *folder; /* NULL for a single file */
    dw_spool *spool;
    bool failed;
    dw_workers *workers;
    dw_pipeline pipelines[DW_STREAM_COUNT]; /* for frames that were never coded */
    track tracks[DW_STREAM_COUNT];
    dw_small_message description;

    /* Of the file that is being written. */
    uint64_t bytes_before;
    int64_t elapsed_before_ns;
    dw_place place; /* after the last frame, with that frame's time */
    dw_mark mark;   /* the next to be written */
    uint64_t mark_count;

    struct segment {
        int64_t device_time_ns, elapsed_ns; /* of its first frame */
        unsigned frames, frame_limit;
        unsigned overdue; /* frames since it should have ended */
    } segment;
} dw_recorder;

/* What one frame adds to the file. It is queued in one piece, so a frame that finds room never
 * waits. */
typedef struct batch {
    dw_small_message last_mark, mark;
    int64_t part_ms; /* of a part that the next piece begins */
    uint8_t heads[DW_STREAM_COUNT][DW_MAX_IMAGE_HEAD_SIZE];
    dw_packet packets[DW_STREAM_COUNT];
    dw_piece pieces[3 + 2 * DW_STREAM_COUNT];
    size_t count;
} batch;

static void add(batch *out, const void *bytes, size_t size) {
    out->pieces[out->count++] = (dw_piece){bytes, size, out->part_ms};
    out->part_ms = 0;
}

static dw_status append(dw_recorder *recorder, const batch *out, dw_error *error) {
    for (size_t i = 0; i < out->count; i++)
        recorder->extent->bytes += out->pieces[i].size;
    return dw_spool_append(recorder->spool, out->pieces, out->count, error);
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
    const dw_pipeline *pipeline =
        dw_text_is_empty(input->pipeline.codec) ? &recorder->pipelines[stream] : &input->pipeline;
    DW_TRY(dw_encoder_create(input, pipeline, source->frame_rate, recorder->workers,
                             &coded->encoder, error));
    dw_encoder_calibrate(coded->encoder, &source->calibration);
    coded->input = *input;
    return DW_OK;
}

static dw_status follow_description(dw_recorder *recorder, const dw_description *source,
                                    bool *changed, dw_error *error) {
    dw_description recorded = {.calibration = source->calibration,
                               .frame_rate = source->frame_rate,
                               .rate_assumed = source->rate_assumed};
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

static void add_missing(dw_recorder *recorder, uint64_t count) {
    recorder->mark.missing += DW_MIN(count, DW_MAX_PLACE - recorder->mark.missing);
}

static uint64_t file_size(const dw_recorder *recorder) {
    return recorder->extent->bytes - recorder->bytes_before;
}

static void add_mark(dw_recorder *recorder, uint64_t offset, dw_small_message *message,
                     batch *out) {
    dw_mark *mark = &recorder->mark;
    mark->self = (dw_mark_link){offset, recorder->place};
    dw_mark_write(mark, message);
    dw_mark_advance(mark, recorder->mark_count++);
    add(out, message->bytes, message->size);
}

static void end_file(dw_recorder *recorder, batch *out) {
    recorder->mark.last = true;
    add_mark(recorder, file_size(recorder), &out->last_mark, out);
}

static double frames_a_second(double frame_rate) {
    double frames = ceil(frame_rate >= 1 ? frame_rate - 0.5 : DW_KINECT_FRAME_RATE);
    return DW_MIN(frames, MAX_SEGMENT_FRAMES);
}

static void begin_segment(dw_recorder *recorder, int64_t device_time_ns, double frame_rate,
                          batch *out) {
    uint32_t key_every = recorder->options.key_every;
    recorder->segment =
        (struct segment){device_time_ns, recorder->place.elapsed_ns,
                         .frame_limit = key_every ? key_every : frames_a_second(frame_rate)};
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        recorder->tracks[stream].key_due = true;
    add_mark(recorder, recorder->mark_count ? file_size(recorder) : 0, &out->mark, out);
    add(out, recorder->description.bytes, recorder->description.size);
}

/* A stream that cannot be rekeyed would have to be coded a second time, and lose more. */
static bool awaits_key(const track *coded, const dw_image *image) {
    return coded->encoder && !dw_encoder_can_rekey(coded->encoder) &&
           !dw_text_is_empty(coded->input.pipeline.codec) &&
           !(dw_image_is_there(image) && dw_image_offers_key(image));
}

static bool segment_ends(dw_recorder *recorder, int64_t since_start_ns, bool cut_due,
                         const dw_frame *frame) {
    struct segment *segment = &recorder->segment;
    bool has_time = recorder->options.key_every || since_start_ns < SEGMENT_NS;
    bool waits = false;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        waits |= awaits_key(&recorder->tracks[stream], &frame->images[stream]);
    if (has_time && segment->frames < segment->frame_limit)
        return cut_due && !waits;
    return !waits || segment->overdue++ == KEY_PATIENCE;
}

/* Once for each segment: when its last frame has been written, or else when it runs late. The
 * source's key spares us decoding, and for a codec such as vp8 it is the only one. */
static bool wants_key(const struct segment *segment) {
    return segment->overdue ? segment->overdue == 1 && segment->frames <= segment->frame_limit
                            : segment->frames == segment->frame_limit;
}

/* ---- Parts ---- */

/* A part is at most half of what is kept, so that there is always an older one to delete. */
static bool is_cut_due(const dw_recorder *recorder, int64_t elapsed_ns) {
    const dw_recorder_options *options = &recorder->options;
    return recorder->folder &&
           ((double)(elapsed_ns + DW_NS_PER_MS) >= options->split * DW_NS_PER_SECOND ||
            (options->keep && file_size(recorder) >= options->keep / 2));
}

static void begin_part(dw_recorder *recorder, const dw_frame *frame, int64_t elapsed_ns,
                       batch *out) {
    if (recorder->mark_count > 0)
        end_file(recorder, out);
    int64_t date_ns = dw_frame_lead(frame)->host_time_ns;
    dw_new_part part =
        dw_part_folder_name(recorder->folder, date_ns ? date_ns : dw_clock_unix_ns(), elapsed_ns);
    out->part_ms = part.time_ms;
    recorder->bytes_before = recorder->extent->bytes + out->last_mark.size;
    recorder->elapsed_before_ns = dw_elapsed_reach(0, recorder->elapsed_before_ns, elapsed_ns);
    recorder->place = (dw_place){0};
    recorder->mark = (dw_mark){part.recording_id};
    recorder->mark_count = 0;
}

/* The file's clock at a frame. The device's may have restarted, as after a reconnection. */
static int64_t elapsed_at(const dw_recorder *recorder, int64_t since_start_ns, double frame_rate) {
    int64_t elapsed_ns = recorder->place.elapsed_ns;
    if (recorder->mark_count == 0)
        return 0;
    if (since_start_ns < 0)
        return dw_elapsed_reach(elapsed_ns, elapsed_ns,
                                DW_NS_PER_SECOND / (int64_t)frames_a_second(frame_rate));
    return dw_elapsed_reach(elapsed_ns, recorder->segment.elapsed_ns, since_start_ns);
}

/* Moves the recording's clock on to a frame, and begins a segment or a part there if one is due. */
static dw_status enter_frame(dw_recorder *recorder, const dw_sink_input *input, batch *out,
                             dw_error *error) {
    bool changed, first = recorder->mark_count == 0;
    DW_TRY(follow_description(recorder, input->description, &changed, error));
    double frame_rate = input->description->frame_rate;
    int64_t device_time_ns = dw_frame_lead(input->frame)->device_time_ns;
    int64_t since_start_ns = (int64_t)((uint64_t)device_time_ns - recorder->segment.device_time_ns);
    int64_t elapsed_ns = elapsed_at(recorder, since_start_ns, frame_rate);
    bool cut_due = first ? recorder->folder != NULL : is_cut_due(recorder, elapsed_ns);
    bool begins = changed || since_start_ns < 0 ||
                  segment_ends(recorder, since_start_ns, cut_due, input->frame);
    if (begins && cut_due)
        begin_part(recorder, input->frame, elapsed_ns, out);
    else
        recorder->place.elapsed_ns = elapsed_ns;
    add_missing(recorder, input->missing);
    if (begins)
        begin_segment(recorder, device_time_ns, frame_rate, out);
    return DW_OK;
}

/* ---- Frames ---- */

static dw_status add_images(dw_recorder *recorder, const dw_frame *frame, batch *out,
                            dw_error *error) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        track *coded = &recorder->tracks[stream];
        dw_packet *packet = &out->packets[stream];
        if (!dw_image_is_there(&frame->images[stream]))
            continue;
        if (!coded->encoder)
            return dw_fail(error, DW_ERROR_USAGE, "the frame's %s image is not described",
                           dw_stream_word(stream));
        DW_TRY(dw_encoder_encode(coded->encoder, &frame->images[stream], coded->key_due, packet,
                                 error));
        coded->key_due = false;
        add(out, out->heads[stream],
            dw_image_head_write(frame, stream, packet, out->heads[stream]));
        add(out, packet->data, packet->size);
    }
    return DW_OK;
}

static dw_status record(dw_recorder *recorder, const dw_sink_input *input, batch *out,
                        dw_error *error) {
    DW_TRY(enter_frame(recorder, input, out, error));
    DW_TRY(add_images(recorder, input->frame, out, error));
    return append(recorder, out, error);
}

static dw_status write_frame(dw_sink_driver *driver, const dw_sink_input *input, dw_error *error) {
    dw_recorder *recorder = (dw_recorder *)driver;
    if (!dw_spool_has_room(recorder->spool, input->may_wait))
        return DW_TIMEOUT;
    batch out = {0};
    dw_status status = record(recorder, input, &out, error);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_packet_release(&out.packets[stream]);
    recorder->failed = status != DW_OK;
    DW_TRY(status);

    recorder->place.frames[dw_frame_streams(input->frame)]++;
    recorder->segment.frames++;
    recorder->extent->duration_ns = recorder->elapsed_before_ns + recorder->place.elapsed_ns;
    if (input->source && wants_key(&recorder->segment))
        dw_source_request_key(input->source, DW_ALL_STREAMS);
    return DW_OK;
}

/* ---- Opening and closing ---- */

static dw_status attach(dw_sink_driver *driver, dw_source *source, dw_error *error) {
    dw_source_want_packets(source, DW_ALL_STREAMS);
    return dw_sink_check_unread(((dw_recorder *)driver)->path, source, error);
}

/* After a failure the file gets no last mark, and so says that it was cut short. */
static dw_status close_recorder(dw_sink_driver *driver, uint64_t missing, dw_error *error) {
    dw_recorder *recorder = (dw_recorder *)driver;
    if (recorder->mark_count > 0 && !recorder->failed) {
        batch out = {0};
        add_missing(recorder, missing);
        end_file(recorder, &out);
        append(recorder, &out, NULL); /* closing tells of a failed write */
    }
    dw_status status = dw_spool_close(recorder->spool, error);
    dw_part_folder_close(recorder->folder);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_encoder_destroy(recorder->tracks[stream].encoder);
    free(recorder->path);
    free(recorder);
    return status;
}

static dw_status set_up(dw_recorder *recorder, const dw_sink_setup *setup, dw_error *error) {
    const dw_sink_options *options = setup->options;
    uint64_t seed = dw_clock_unix_ns();
    recorder->mark.recording_id = dw_random(&seed);
    recorder->workers = setup->workers;
    recorder->extent = setup->extent;
    DW_TRY(dw_recorder_options_read(options, &recorder->options, error));
    if (!(recorder->path = strdup(setup->name)))
        return dw_fail_memory(error);
    DW_TRY(dw_pipelines_resolve(NULL, NULL, &options->choice, recorder->pipelines, error));
    if (recorder->options.split > 0)
        DW_TRY(dw_part_folder_open(setup->name, recorder->options.keep, options, &recorder->folder,
                                   error));
    dw_spool_setup spooling = {options, recorder->folder, &recorder->base.retries};
    return dw_spool_open(setup->name, &spooling, &recorder->spool, error);
}

static dw_status open_recorder(const dw_sink_setup *setup, dw_sink_driver **driver,
                               dw_error *error) {
    static const dw_sink_ops ops = {
        .write = write_frame, .close = close_recorder, .attach = attach};
    dw_recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder)
        return dw_fail_memory(error);
    recorder->base.ops = &ops;
    dw_status status = set_up(recorder, setup, error);
    if (status == DW_OK)
        *driver = &recorder->base;
    else
        close_recorder(&recorder->base, 0, NULL);
    return status;
}

const dw_sink_type dw_recorder_sink = {"dwr", ".dwr", open_recorder,
                                       .options = dw_recorder_option_table};
