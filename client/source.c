#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "client/source_state.h"
#include "common/clock.h"
#include "common/error.h"
#include "common/image.h"
#include "common/profile.h"
#include "common/simd/cpu.h"
#include "common/text.h"
#include "common/util.h"

#define MAX_SECONDS 1e9
#define MIN_RATE 0.001

/* So that "1 s" at 30 fps is 30 frames however the times were rounded. */
#define TIME_TOLERANCE_SECONDS 0.001

/* A source that is silent for this long has no frames queued. */
#define QUEUE_PATIENCE_NS (2 * DW_NS_PER_SECOND)

void dw_notify(const dw_source_options *options, dw_notice notice, const char *format, ...) {
    if (!options->on_notice)
        return;
    char message[sizeof(dw_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    options->on_notice(options->user, notice, message);
}

/* ---- The pipeline ---- */

/* A default profile neither codes exact frames for nothing, nor degrades lossy ones again. */
static bool needs_recoding(const dw_source *source, const dw_stream_info *input,
                           const dw_pipeline *pipeline, bool named) {
    if (source->driver->ops->choose || input->format.pixel == DW_PIXEL_NONE ||
        dw_pipeline_equal(&input->pipeline, pipeline))
        return false;
    return named ||
           (input->max_error == DW_EXACT && strcasecmp(source->default_profile, "exact") != 0);
}

static dw_status open_recoder(const dw_source *source, dw_stream stream,
                              const dw_pipeline *pipeline, bool named, dw_recoder *recoder,
                              dw_error *error) {
    const dw_description *description = &source->driver->description;
    const dw_stream_info *input = &description->streams[stream];
    if (!needs_recoding(source, input, pipeline, named))
        return DW_OK;
    return dw_recoder_open(recoder, input, pipeline, description->frame_rate, source->workers,
                           error);
}

static void describe(dw_source *source) {
    source->description = source->driver->description;
    source->description.seekable = source->driver->ops->seek != NULL;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (source->recoders[stream].encoder)
            source->description.streams[stream] =
                *dw_encoder_output(source->recoders[stream].encoder);
}

static dw_status choose_here(dw_source *source, const dw_choice *choice, dw_error *error) {
    dw_pipeline pipelines[DW_STREAM_COUNT];
    dw_recoder recoders[DW_STREAM_COUNT] = {0};
    dw_status status =
        dw_pipelines_resolve(source->default_profile, NULL, choice, pipelines, error);
    for (dw_stream stream = 0; status == DW_OK && stream < DW_STREAM_COUNT; stream++)
        status = open_recoder(source, stream, &pipelines[stream], dw_choice_names(choice, stream),
                              &recoders[stream], error);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        dw_recoder_close(status == DW_OK ? &source->recoders[stream] : &recoders[stream]);
        if (status != DW_OK)
            continue;
        source->recoders[stream] = recoders[stream];
        source->recoder_inputs[stream] = source->driver->description.streams[stream];
        source->pipelines[stream] = pipelines[stream];
        source->named[stream] = dw_choice_names(choice, stream);
    }
    describe(source);
    return status;
}

static dw_status check_choice(const char *default_profile, const dw_choice *choice,
                              dw_error *error) {
    dw_pipeline pipelines[DW_STREAM_COUNT];
    return dw_pipelines_resolve(default_profile, NULL, choice, pipelines, error);
}

dw_status dw_source_choose(dw_source *source, const dw_choice *choice, dw_error *error) {
    if (!source->driver->ops->choose)
        return choose_here(source, choice, error);
    DW_TRY(check_choice(source->default_profile, choice, error));
    return source->driver->ops->choose(source->driver, choice, error);
}

dw_status dw_source_select(dw_source *source, unsigned streams, dw_error *error) {
    if (!source->driver->ops->select)
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "only a server's streams can be changed");
    return source->driver->ops->select(source->driver, streams, error);
}

static dw_status recode(dw_source *source, dw_frame *frame, dw_error *error) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_stream_info *input = &source->driver->description.streams[stream];
        dw_recoder *recoder = &source->recoders[stream];
        if (!dw_stream_info_equal(input, &source->recoder_inputs[stream])) {
            dw_recoder_close(recoder);
            DW_TRY(open_recoder(source, stream, &source->pipelines[stream], source->named[stream],
                                recoder, error));
            source->recoder_inputs[stream] = *input;
        }
        DW_TRY(dw_recoder_run(recoder, &frame->images[stream], error));
    }
    return DW_OK;
}

dw_decoder *dw_source_decoder(dw_source *source, dw_stream stream) {
    dw_driver *driver = source->driver;
    if (source->recoders[stream].decoder)
        return source->recoders[stream].decoder;
    return driver->ops->decoder ? driver->ops->decoder(driver, stream) : NULL;
}

void dw_source_request_key(dw_source *source) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        source->recoders[stream].key_wanted = true;
    if (source->driver->ops->request_key)
        source->driver->ops->request_key(source->driver);
}

/* ---- Opening ---- */

static dw_status check_options(const dw_source_options *options, dw_error *error) {
    if (options->streams > DW_ALL_STREAMS)
        return dw_fail(error, DW_ERROR_USAGE, "the streams are not a set of DW_STREAM_BIT");
    if (!(options->seconds >= 0 && options->seconds <= MAX_SECONDS))
        return dw_fail(error, DW_ERROR_USAGE, "the seconds must be from 0 to %g", MAX_SECONDS);
    if (options->rate != DW_RATE_MAX && options->rate != DW_RATE_RECORDED &&
        !(options->rate >= MIN_RATE))
        return dw_fail(error, DW_ERROR_USAGE, "the rate must be at least %g fps", MIN_RATE);
    DW_TRY(dw_cpu_check_environment(error));
    return check_choice(options->default_profile, &options->choice, error);
}

static dw_status set_up(dw_source *source, dw_driver_open *open, dw_driver_setup setup,
                        dw_error *error) {
    dw_source_options *options = &source->options;
    DW_TRY(check_options(options, error));
    if (open != dw_folder_open && (options->units_per_metre || options->intrinsics.fx != 0))
        return dw_fail(error, DW_ERROR_USAGE,
                       "only a folder takes a depth scale or intrinsics; this source has its own");
    options->streams = options->streams ? options->streams : DW_ALL_STREAMS;
    dw_text_append(source->default_profile, sizeof source->default_profile, "%s",
                   dw_text_is_empty(options->default_profile) ? "exact" : options->default_profile);

    DW_TRY(dw_workers_create(options->threads, &source->workers, error));
    setup.options = options;
    setup.workers = source->workers;
    dw_driver *driver;
    DW_TRY(open(&setup, &driver, error));
    source->driver = driver;
    if (!driver->live && !dw_description_streams(&driver->description))
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "%s has no %s; ask for the other stream",
                       setup.name, options->streams & DW_STREAM_BIT(DW_DEPTH) ? "depth" : "colour");
    DW_TRY(dw_playback_init(&source->playback, driver, options, error));
    DW_TRY(choose_here(source, &options->choice, error));

    options->choice = (dw_choice){0};
    options->default_profile = source->default_profile;
    options->token = NULL;
    return DW_OK;
}

dw_status dw_source_open_with(dw_driver_open *open, const void *extra, const char *name,
                              const dw_source_options *options, dw_source **source,
                              dw_error *error) {
    if (!(*source = calloc(1, sizeof **source)))
        return dw_fail_memory(error);
    if (options)
        (*source)->options = *options;
    dw_status status =
        set_up(*source, open, (dw_driver_setup){.name = name, .extra = extra}, error);
    if (status != DW_OK) {
        dw_source_close(*source);
        *source = NULL;
    }
    return status;
}

void dw_source_close(dw_source *source) {
    if (!source)
        return;
    dw_source_stop(source);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_recoder_close(&source->recoders[stream]);
    dw_playback_destroy(&source->playback);
    if (source->driver)
        source->driver->ops->close(source->driver);
    dw_workers_destroy(source->workers);
    free(source);
}

/* ---- Reading ---- */

/* A complete reader may be far behind, and is owed every frame that was issued within the span. */
static dw_status follow_span(dw_source *source, const dw_frame *frame, int64_t span_ns) {
    int64_t now_ns = dw_clock_monotonic_ns();
    if (source->frames_read == 0) {
        source->live_deadline_ns = now_ns + span_ns;
        source->first_issued_ns = frame->issued_time_ns;
    }
    if (!source->options.complete)
        return DW_OK;
    bool past = (double)frame->issued_time_ns - (double)source->first_issued_ns >= (double)span_ns;
    source->live_deadline_ns =
        past ? now_ns : DW_MAX(source->live_deadline_ns, now_ns + QUEUE_PATIENCE_NS);
    return past ? DW_END : DW_OK;
}

static dw_status read_live(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    dw_driver *driver = source->driver;
    if (source->options.seconds == 0)
        return driver->ops->read(driver, frame, timeout_ms, error);

    /* The time runs from the first frame, or from the first read if no frame ever comes. */
    int64_t span_ns = (int64_t)(source->options.seconds * DW_NS_PER_SECOND);
    if (!source->live_deadline_ns)
        source->live_deadline_ns = dw_clock_monotonic_ns() + DW_MAX(span_ns, DW_NS_PER_SECOND);
    for (int64_t left_ns; (left_ns = source->live_deadline_ns - dw_clock_monotonic_ns()) > 0;) {
        int left_ms = (int)DW_MIN(DW_DIVIDE_UP(left_ns, DW_NS_PER_MS), INT32_MAX);
        bool callers_limit = timeout_ms >= 0 && timeout_ms < left_ms;
        dw_status status =
            driver->ops->read(driver, frame, callers_limit ? timeout_ms : left_ms, error);
        if (status == DW_OK)
            return follow_span(source, frame, span_ns);
        if (status != DW_TIMEOUT || callers_limit)
            return status;
    }
    return DW_END;
}

static bool played_long_enough(const dw_source *source) {
    return source->options.seconds > 0 && source->device_seconds > 0 &&
           source->device_seconds + TIME_TOLERANCE_SECONDS >= source->options.seconds;
}

static dw_status read_played(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    if (played_long_enough(source))
        return DW_END;
    DW_TRY(dw_playback_read(&source->playback, frame, timeout_ms, error));
    int64_t time_ns = dw_frame_lead(frame)->device_time_ns;
    if (source->follows_last && time_ns > source->last_device_time_ns)
        source->device_seconds +=
            (double)((uint64_t)time_ns - source->last_device_time_ns) / DW_NS_PER_SECOND;
    source->last_device_time_ns = time_ns;
    return played_long_enough(source) ? DW_END : DW_OK;
}

/* Whoever reads one stream has not missed the frames that held only the other. They cannot see
 * those frames, so whoever reads both leaves the count in each image. */
static void count_skips(dw_source *source, dw_frame *frame) {
    bool rose = source->follows_last && frame->sequence > source->last_sequence;
    frame->skipped = rose ? frame->sequence - source->last_sequence - 1 : 0;
    if (dw_description_streams(&source->driver->description) != DW_ALL_STREAMS) {
        frame->skipped -= DW_MIN(frame->skipped, dw_frame_lead(frame)->frames_without);
        return;
    }
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        dw_image *image = &frame->images[stream];
        uint16_t *without = &source->frames_without[stream];
        if (image->pixels)
            image->frames_without = *without;
        *without = image->pixels ? 0 : DW_MIN(*without + 1, UINT16_MAX);
    }
}

static dw_status read_frame(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    if (source->options.frames && source->frames_read >= source->options.frames)
        return DW_END;
    DW_TRY((source->driver->live ? read_live : read_played)(source, frame, timeout_ms, error));
    count_skips(source, frame);
    source->last_sequence = frame->sequence;
    source->follows_last = true;
    source->frames_read++;
    return recode(source, frame, error);
}

dw_status dw_source_read(dw_source *source, dw_frame *frame, int timeout_ms, dw_error *error) {
    *frame = (dw_frame){0};
    dw_status status = read_frame(source, frame, timeout_ms, error);
    describe(source);
    if (status != DW_OK)
        dw_frame_release(frame);
    if (status == DW_END || status == DW_TIMEOUT)
        dw_error_set(error, status, status == DW_END ? "no more frames" : "no frame came in time");
    return status;
}

dw_status dw_source_seek(dw_source *source, uint64_t index, dw_error *error) {
    DW_TRY(dw_playback_seek(&source->playback, index, error));
    source->follows_last = false;
    return DW_OK;
}

dw_status dw_source_seek_time(dw_source *source, double seconds, dw_error *error) {
    DW_TRY(dw_playback_seek_time(&source->playback, seconds, error));
    source->follows_last = false;
    return DW_OK;
}

uint64_t dw_source_tell(const dw_source *source) {
    return dw_playback_tell(&source->playback);
}

void dw_source_set_rate(dw_source *source, double rate) {
    dw_playback_set_rate(&source->playback, rate);
}

const dw_description *dw_source_describe(const dw_source *source) {
    return &source->description;
}

bool dw_source_is_live(const dw_source *source) {
    return source->driver->live;
}

dw_workers *dw_source_workers(dw_source *source) {
    return source->workers;
}

/* ---- The motor ---- */

static dw_status fail_no_motor(dw_error *error) {
    return dw_fail(error, DW_ERROR_UNSUPPORTED,
                   "only a Kinect, or its server, has tilt and an LED");
}

dw_status dw_source_tilt(dw_source *source, double degrees, dw_error *error) {
    dw_driver *driver = source->driver;
    if (!(degrees >= -DW_MAX_TILT_DEGREES && degrees <= DW_MAX_TILT_DEGREES))
        return dw_fail(error, DW_ERROR_USAGE, "the tilt must be from -%d to %d degrees",
                       DW_MAX_TILT_DEGREES, DW_MAX_TILT_DEGREES);
    return driver->ops->tilt ? driver->ops->tilt(driver, degrees, error) : fail_no_motor(error);
}

dw_status dw_source_led(dw_source *source, dw_led led, dw_error *error) {
    dw_driver *driver = source->driver;
    if ((unsigned)led > DW_LED_BLINK_GREEN && led != DW_LED_BLINK_RED_YELLOW)
        return dw_fail(error, DW_ERROR_USAGE, "there is no LED state %d", (int)led);
    return driver->ops->led ? driver->ops->led(driver, led, error) : fail_no_motor(error);
}
