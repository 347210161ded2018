#include "source/handover.h"

#include <jansson.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/text.h"

#define NAME_VARIABLE "DEPTHWIRE_SOURCE"
#define OPTIONS_VARIABLE "DEPTHWIRE_SOURCE_OPTIONS"

/* The options that JSON has no type for. */
typedef struct wide_options {
    json_int_t frames;
    int loop, complete;
} wide_options;

/* One list for both directions: `at` is empty to pack and & to unpack. */
#define LAYOUT "[ii [sssss] Ifffb i[ffff] b]"
#define FIELDS(at, options, wide)                                                                  \
    at(options).streams, at(options).threads, at(options).choice.profile,                          \
        at(options).choice.filters[DW_DEPTH], at(options).choice.filters[DW_COLOR],                \
        at(options).choice.codecs[DW_DEPTH], at(options).choice.codecs[DW_COLOR], at(wide).frames, \
        at(options).seconds, at(options).start, at(options).rate, at(wide).loop,                   \
        at(options).units_per_metre, at(options).intrinsics.fx, at(options).intrinsics.fy,         \
        at(options).intrinsics.cx, at(options).intrinsics.cy, at(wide).complete

static const char *or_empty(const char *text) {
    return text ? text : "";
}

dw_status dw_handover_offer(const char *name, const dw_source_options *options, dw_error *error) {
    dw_source_options plain = *options;
    plain.choice.profile = or_empty(plain.choice.profile);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        plain.choice.filters[stream] = or_empty(plain.choice.filters[stream]);
        plain.choice.codecs[stream] = or_empty(plain.choice.codecs[stream]);
    }
    wide_options wide = {(json_int_t)plain.frames, plain.loop, plain.complete};
    json_t *json = json_pack(LAYOUT, FIELDS(, plain, wide));
    char *text = json ? json_dumps(json, JSON_COMPACT) : NULL;
    bool set =
        text && setenv(OPTIONS_VARIABLE, text, 1) == 0 && setenv(NAME_VARIABLE, name, 1) == 0;
    free(text);
    json_decref(json);
    return set ? DW_OK : dw_fail_memory(error);
}

const char *dw_handover_name(void) {
    const char *name = getenv(NAME_VARIABLE);
    return dw_text_is_empty(name) ? NULL : name;
}

static bool unpack_options(json_t *json, dw_source_options *options) {
    wide_options wide;
    if (json_unpack(json, LAYOUT, FIELDS(&, *options, wide)) != 0)
        return false;
    options->frames = (uint64_t)wide.frames;
    options->loop = wide.loop;
    options->complete = wide.complete;
    return true;
}

dw_status dw_handover_open(const dw_source_options *defaults, dw_source **source, dw_error *error) {
    const char *name = dw_handover_name(), *text = getenv(OPTIONS_VARIABLE);
    if (!name)
        return dw_fail(error, DW_ERROR_USAGE,
                       "no source is named; start this program with 'depthwire run'");
    dw_source_options options = *defaults;
    json_t *json = text ? json_loads(text, 0, NULL) : NULL;
    dw_status status =
        !text || unpack_options(json, &options)
            ? dw_source_open(name, &options, source, error)
            : dw_fail(error, DW_ERROR_USAGE,
                      OPTIONS_VARIABLE " is not as 'depthwire run' sets it; unset it");
    json_decref(json);
    return status;
}
