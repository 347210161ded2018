#include "tools/cli/source_options.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/image/image.h"
#include "common/pipeline/profile.h"
#include "source/source.h"
#include "tools/cli/console.h"

/* The longest that an interrupt waits for a read. */
#define READ_SLICE_MS 100

#define MAX_RATE 1e6
#define MAX_PIXELS 1e6

static void say_notice(void *user, dw_notice notice, const char *message) {
    (void)user, (void)notice;
    cli_say("%s", message);
}

dw_source_options cli_source = {.on_notice = say_notice};
dw_kinect_options cli_kinect = {.video = DW_PIXEL_RGB};

static bool rate_given, rate_has_default;
static double tilt = NAN;
static int video = -1, led = -1;

static dw_status parse_streams(const char *value, dw_error *error) {
    cli_source.streams = 0;
    for (const char *word = value; *word; word += strspn(word, ", ")) {
        size_t length = strcspn(word, ", ");
        if (dw_text_is_word(word, length, "depth"))
            cli_source.streams |= DW_STREAM_BIT(DW_DEPTH);
        else if (dw_text_is_word(word, length, "color") || dw_text_is_word(word, length, "colour"))
            cli_source.streams |= DW_STREAM_BIT(DW_COLOR);
        else
            return dw_fail(error, DW_ERROR_USAGE,
                           "there is no stream '%.*s'; --streams takes depth, color or depth,color",
                           (int)length, word);
        word += length;
    }
    return DW_OK;
}

static dw_status parse_rate(const char *value, dw_error *error) {
    rate_given = true;
    if (strcasecmp(value, "max") == 0)
        cli_source.rate = DW_RATE_MAX;
    else if (strcasecmp(value, "recorded") == 0)
        cli_source.rate = DW_RATE_RECORDED;
    else if (!cli_parse_number(value, DW_MIN_RATE, MAX_RATE, &cli_source.rate))
        return dw_fail(error, DW_ERROR_USAGE,
                       "--rate takes max, recorded, or frames a second from %g to %.0f, not '%s'",
                       DW_MIN_RATE, MAX_RATE, value);
    return DW_OK;
}

static dw_status parse_intrinsics(const char *value, dw_error *error) {
    dw_intrinsics *camera = &cli_source.intrinsics;
    double *numbers[] = {&camera->fx, &camera->fy, &camera->cx, &camera->cy};
    char words[4][32], extra;
    bool valid = sscanf(value, " %31[^, ]%*[, ]%31[^, ]%*[, ]%31[^, ]%*[, ]%31[^, ] %c", words[0],
                        words[1], words[2], words[3], &extra) == 4;
    for (int i = 0; valid && i < 4; i++)
        valid = cli_parse_number(words[i], i < 2 ? 1 : -MAX_PIXELS, MAX_PIXELS, numbers[i]);
    if (!valid)
        return dw_fail(
            error, DW_ERROR_USAGE,
            "--intrinsics takes four numbers in pixels, as 525,525,319.5,239.5, not '%s'", value);
    return DW_OK;
}

const cli_option cli_source_options[] = {
    {"streams", "depth,color", "which streams to read (default: all that there are)",
     .parse = parse_streams},
    {"frames", "N", "end after N frames", .count = &cli_source.frames, .min = 1, .max = 1e15},
    {"seconds", "S", "end after S seconds", .number = &cli_source.seconds, .min = 0.001,
     .max = DW_MAX_SECONDS},
    {"start", "S", "pass over the first S seconds of a recording", .number = &cli_source.start,
     .max = DW_MAX_SECONDS},
    {"rate", "FPS|recorded|max", "the pace of a recording", .parse = parse_rate},
    {"loop", NULL, "play a recording again and again", .flag = &cli_source.loop},
    {"profile", "NAME", "the pipeline, from the profiles below",
     .text = &cli_source.choice.profile},
    {"depth-filter", "CHAIN", "replace the profile's depth filter",
     .text = &cli_source.choice.filters[DW_DEPTH]},
    {"color-filter", "CHAIN", "replace the profile's colour filter",
     .text = &cli_source.choice.filters[DW_COLOR]},
    {"depth-codec", "CODEC", "replace the profile's depth codec",
     .text = &cli_source.choice.codecs[DW_DEPTH]},
    {"color-codec", "CODEC", "replace the profile's colour codec",
     .text = &cli_source.choice.codecs[DW_COLOR]},
    {"threads", "N", "threads for filters and codecs (default: one a core, up to 8)",
     .small_count = &cli_source.threads, .min = 1, .max = DW_MAX_THREADS},
    {"depth-scale", "N", "a metric folder's depth units in a metre (1000 for millimetres)",
     .small_count = &cli_source.units_per_metre, .min = 1, .max = 1e6},
    {"intrinsics", "FX,FY,CX,CY", "a metric folder's camera, in pixels", .parse = parse_intrinsics},
    {"video", "rgb|bayer|infrared", "what a Kinect's colour stream carries (default: rgb)",
     .choice = &video},
    {"high-resolution", NULL, "a Kinect's video at 1280x1024 and 10 fps",
     .flag = &cli_kinect.high_resolution},
    {"tilt", "DEGREES", "tilt the Kinect", .number = &tilt, .min = -DW_MAX_TILT_DEGREES,
     .max = DW_MAX_TILT_DEGREES},
    {"led", "off|green|red|yellow|blink|blink-red", "set the Kinect's LED", .choice = &led},
    {0},
};

void cli_default_rate(double rate) {
    if (!rate_given)
        cli_source.rate = rate;
    rate_has_default = true;
}

static dw_status move_motor(dw_source *source, dw_error *error) {
    static const dw_led leds[] = {DW_LED_OFF,    DW_LED_GREEN,       DW_LED_RED,
                                  DW_LED_YELLOW, DW_LED_BLINK_GREEN, DW_LED_BLINK_RED_YELLOW};
    if (!isnan(tilt))
        DW_TRY(dw_source_tilt(source, tilt, error));
    return led >= 0 ? dw_source_led(source, leds[led], error) : DW_OK;
}

static dw_status open_source(const char *name, const dw_source_options *options, dw_source **source,
                             dw_error *error) {
    static const dw_pixel video_pixels[] = {DW_PIXEL_RGB, DW_PIXEL_BAYER, DW_PIXEL_GRAY};
    if (dw_source_name_is_kinect(name)) {
        if (video >= 0)
            cli_kinect.video = video_pixels[video];
        cli_kinect.motor = !isnan(tilt) || led >= 0;
        return dw_source_open_with(dw_kinect_open, &cli_kinect, name, options, source, error);
    }
    if (video >= 0 || cli_kinect.high_resolution)
        return dw_fail(error, DW_ERROR_USAGE,
                       "--video and --high-resolution set up a Kinect; give them to the command "
                       "that opens it");
    return dw_source_open(name, options, source, error);
}

dw_status cli_source_open(const char *name, dw_source **source, dw_error *error) {
    DW_TRY(open_source(name, &cli_source, source, error));

    /* Unpaced, an endless source would fill a disk before anyone could stop it. */
    bool endless = cli_source.loop || dw_source_describe(*source)->frame_count == 0;
    if (!rate_given && !rate_has_default && endless && !cli_source.frames &&
        cli_source.seconds == 0)
        dw_source_set_rate(*source, DW_RATE_RECORDED);

    dw_status status = move_motor(*source, error);
    if (status != DW_OK) {
        dw_source_close(*source);
        *source = NULL;
    }
    return status;
}

dw_status cli_source_read(dw_source *source, dw_frame *frame, dw_error *error) {
    *frame = (dw_frame){0};
    while (!cli_interrupted()) {
        dw_status status = dw_source_read(source, frame, READ_SLICE_MS, error);
        if (status != DW_TIMEOUT)
            return status;
    }
    return dw_fail(error, DW_END, "interrupted");
}

void cli_mention_loss(const dw_source *source) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_stream_info *info = &dw_source_describe(source)->streams[stream];
        bool chosen =
            dw_choice_names(&cli_source.choice, stream) &&
            (!cli_source.choice.profile || strcasecmp(cli_source.choice.profile, "exact") != 0);
        const char *name = dw_stream_word(stream);
        if (info->max_error == DW_EXACT || chosen)
            continue;
        if (info->max_error == DW_LOSSY)
            cli_say(
                "the %s of this source is not exact: it has been through a lossy filter or codec",
                name);
        else
            cli_say("the %s of this source is not exact: a filter has moved it by up to %d step%s",
                    name, info->max_error, cli_plural(info->max_error));
    }
}
