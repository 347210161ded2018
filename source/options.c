#include "source/options.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/image/image.h"
#include "common/pipeline/profile.h"
#include "common/simd/cpu.h"
#include "source/source.h"

#define MAX_RATE 1e6
#define MAX_PIXELS 1e6
#define LONGEST_USUAL_UNIT 0.01
#define MAX_UNITS_PER_METRE 1e6

static dw_stream find_stream(const char *word, size_t length) {
    dw_stream stream = 0;
    while (stream < DW_STREAM_COUNT && !dw_text_is_word(word, length, dw_stream_name(stream)) &&
           !dw_text_is_word(word, length, dw_stream_word(stream)))
        stream++;
    return stream;
}

static dw_status fail_stream(const char *word, size_t length, dw_error *error) {
    char names[128] = "";
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        dw_text_append(names, sizeof names, "%s%s", stream ? ", " : "", dw_stream_name(stream));
    return dw_fail(error, DW_ERROR_USAGE, "there is no stream '%.*s'; --streams takes any of %s",
                   (int)length, word, names);
}

static dw_status parse_streams(const char *text, void *field, dw_error *error) {
    unsigned streams = 0;
    const char *word = text + strspn(text, ", ");
    do {
        size_t length = strcspn(word, ", ");
        dw_stream stream = find_stream(word, length);
        if (stream == DW_STREAM_COUNT)
            return fail_stream(word, length, error);
        streams |= DW_STREAM_BIT(stream);
        word += length + strspn(word + length, ", ");
    } while (*word);
    *(unsigned *)field = streams;
    return DW_OK;
}

static dw_status parse_rate(const char *text, void *field, dw_error *error) {
    double *rate = field;
    if (strcasecmp(text, "max") == 0)
        *rate = DW_RATE_MAX;
    else if (strcasecmp(text, "recorded") == 0)
        *rate = DW_RATE_RECORDED;
    else if (!dw_parse_number(text, DW_MIN_RATE, MAX_RATE, rate))
        return dw_fail(error, DW_ERROR_USAGE,
                       "--rate takes max, recorded, or frames a second from %g to %.0f, not '%s'",
                       DW_MIN_RATE, MAX_RATE, text);
    return DW_OK;
}

static dw_status parse_intrinsics(const char *text, void *field, dw_error *error) {
    dw_intrinsics *lens = field;
    double *numbers[] = {&lens->fx, &lens->fy, &lens->cx, &lens->cy};
    char words[4][32], extra;
    bool valid = sscanf(text, " %31[^, ]%*[, ]%31[^, ]%*[, ]%31[^, ]%*[, ]%31[^, ] %c", words[0],
                        words[1], words[2], words[3], &extra) == 4;
    for (int i = 0; valid && i < 4; i++)
        valid = dw_parse_number(words[i], i < 2 ? 1 : -MAX_PIXELS, MAX_PIXELS, numbers[i]);
    if (!valid)
        return dw_fail(
            error, DW_ERROR_USAGE,
            "--intrinsics takes fx, fy, cx and cy in pixels, as 525,525,319.5,239.5, not '%s'",
            text);
    return DW_OK;
}

/* Nobody has fewer than one unit in a metre, so a small number is the unit's length in metres, as
 * RealSense states it. A larger fraction may be its length in millimetres, as BOP states it. */
static dw_status parse_depth_scale(const char *text, void *field, dw_error *error) {
    dw_source_options *options = field;
    double scale;
    if (!dw_parse_number(text, 1 / MAX_UNITS_PER_METRE, MAX_UNITS_PER_METRE, &scale))
        return dw_fail(
            error, DW_ERROR_USAGE,
            "--depth-scale takes the depth units in a metre, from 1 to %.0f, as 1000 for "
            "millimetres; not '%s'",
            MAX_UNITS_PER_METRE, text);
    if (scale > LONGEST_USUAL_UNIT && scale < 1)
        return dw_fail(error, DW_ERROR_USAGE,
                       "--depth-scale takes the depth units in a metre; if one unit is %s mm, give "
                       "%g, and if it is %s m, give %g",
                       text, 1000 / scale, text, 1 / scale);
    options->metres_per_unit = scale < 1 ? scale : 1 / scale;
    options->units_per_metre = (uint32_t)lround(1 / options->metres_per_unit);
    return DW_OK;
}

#define FIELD(member) DW_OPTION_FIELD(dw_source_options, member)
#define PARSED(member, parser) DW_OPTION_PARSED(dw_source_options, member, parser)
// clang-format off
#define PIPELINE_OPTIONS(stream, name, word)                                                       \
    {name "-filter", "CHAIN", "replace the profile's " word " filter",                             \
     FIELD(choice.filters[stream])},                                                               \
    {name "-codec", "CODEC", "replace the profile's " word " codec", FIELD(choice.codecs[stream])}
// clang-format on

const dw_named_option dw_source_common_options[] = {
    {"streams", "depth,color", "which streams to read (default: all that there are)",
     PARSED(streams, parse_streams)},
    {"paired", NULL, "pass over frames that lack one of those streams", FIELD(paired)},
    {"frames", "N", "end after N frames", FIELD(frames), 1, 1e15},
    {"seconds", "S", "end after S seconds", FIELD(seconds), 0.001, DW_MAX_SECONDS},
    {"start", "S", "pass over the first S seconds of a recording", FIELD(start), 0, DW_MAX_SECONDS},
    {"rate", "FPS|recorded|max", "the pace of a recording", PARSED(rate, parse_rate)},
    {"loop", NULL, "play a recording again and again", FIELD(loop)},
    {"wait", NULL, "wait for a camera or a server that is not there yet", FIELD(wait)},
    {"threads", "N", "threads for filters and codecs (default: one a core, up to 8)",
     FIELD(threads), 1, DW_MAX_THREADS},
    {"depth-scale", "N", "the depth unit in place of the source's: 1000 or 0.001 is millimetres",
     .type = DW_FIELD_PARSED, .parse = parse_depth_scale},
    {"intrinsics", "FX,FY,CX,CY", "the depth camera's lens in pixels, in place of the source's",
     PARSED(intrinsics, parse_intrinsics)},
    {"profile", "NAME", "the pipeline, from the profiles below", FIELD(choice.profile)},
    PIPELINE_OPTIONS(DW_DEPTH, "depth", "depth"),
    PIPELINE_OPTIONS(DW_COLOR, "color", "colour"),
    PIPELINE_OPTIONS(DW_INFRARED, "infrared", "infrared"),
    PIPELINE_OPTIONS(DW_CONFIDENCE, "confidence", "confidence"),
    /* Each command settles these itself; and other users could read a token in a command line. */
    {"token", "TOKEN", NULL, FIELD(token)},
    {"complete", NULL, NULL, FIELD(complete)},
    {"no-reconnect", NULL, NULL, FIELD(no_reconnect)},
    {0},
};

const dw_named_option dw_source_motor_options[] = {
    {"tilt", "DEGREES", "tilt the Kinect", DW_OPTION_FIELD(dw_motor_options, tilt),
     -DW_MAX_TILT_DEGREES, DW_MAX_TILT_DEGREES},
    {"led", "off|green|red|yellow|blink|blink-red", "set the Kinect's LED",
     DW_OPTION_FIELD(dw_motor_options, led)},
    {0},
};

bool dw_source_option_suits_sinks(const char *named) {
    const dw_named_option *option = dw_named_option_find(dw_source_common_options, named);
    if (!option)
        return false;
    size_t choice = offsetof(dw_source_options, choice);
    return (option->offset >= choice && option->offset < choice + sizeof(dw_choice)) ||
           option->offset == offsetof(dw_source_options, threads) ||
           option->parse == parse_intrinsics || option->parse == parse_depth_scale;
}

/* ---- Checking ---- */

static dw_status refuse_name(const char *named, dw_error *error) {
    int length = (int)strcspn(named, "=");
    char owners[256] = "";
    for (const dw_source_type *const *type = dw_source_types; *type; type++)
        if (dw_named_option_find((*type)->options, named))
            dw_text_append(owners, sizeof owners, "%s%s", *owners ? " or " : "", (*type)->noun);
    if (*owners)
        return dw_fail(error, DW_ERROR_USAGE, "--%.*s sets up %s; give it to whatever opens that",
                       length, named, owners);
    return dw_fail(error, DW_ERROR_USAGE,
                   "no source has the option '%.*s'; 'depthwire info --help' lists them", length,
                   named);
}

static dw_status check_fields(const dw_source_options *options, dw_error *error) {
    if (options->streams > DW_ALL_STREAMS)
        return dw_fail(error, DW_ERROR_USAGE, "the streams are not a set of DW_STREAM_BIT");
    if (!(options->seconds >= 0 && options->seconds <= DW_MAX_SECONDS))
        return dw_fail(error, DW_ERROR_USAGE, "the seconds must be from 0 to %g", DW_MAX_SECONDS);
    if (options->rate != DW_RATE_MAX && options->rate != DW_RATE_RECORDED &&
        !(options->rate >= DW_MIN_RATE))
        return dw_fail(error, DW_ERROR_USAGE, "the rate must be at least %g fps", DW_MIN_RATE);
    DW_TRY(dw_cpu_check_environment(error));
    return dw_choice_check(options->default_profile, &options->choice, error);
}

dw_status dw_source_options_resolve(dw_source_options *options, const dw_named_option *own,
                                    dw_motor_options *motor, dw_error *error) {
    for (const char *const *named = options->named; named && *named; named++)
        if (!dw_named_option_find(dw_source_common_options, *named) &&
            !dw_named_option_find(dw_source_motor_options, *named) &&
            !dw_named_option_find(own, *named))
            return refuse_name(*named, error);
    *motor = (dw_motor_options){.tilt = NAN, .led = -1};
    DW_TRY(dw_named_options_apply(dw_source_motor_options, options->named, motor, error));
    /* libfreenect's numbers pass over 5. */
    if (motor->led > DW_LED_BLINK_GREEN)
        motor->led = DW_LED_BLINK_RED_YELLOW;
    DW_TRY(dw_named_options_apply(dw_source_common_options, options->named, options, error));
    return check_fields(options, error);
}
