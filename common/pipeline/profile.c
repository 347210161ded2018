#include "common/pipeline/profile.h"

#include <string.h>
#include <strings.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/codec/codec.h"
#include "common/filter/chain.h"
#include "common/image/image.h"
#include "config.h"

/* A build without a lossy codec still has every profile. */
#define LIVE_COLOR (DW_HAVE_JPEG ? "jpeg" : "native")
#define THIN_COLOR (DW_HAVE_VP8 ? "vp8" : LIVE_COLOR)

const dw_profile dw_profiles[] = {
    {"exact", "every bit as the sensor gave it", {"none", "none"}, {"native", "native"}},
    {"live", "for watching", {"within:steps=1", "none"}, {"native", LIVE_COLOR}},
    {"thin", "for slow links", {"within:steps=3", "none"}, {"native", THIN_COLOR}},
    {"classic", "median, delta and LZ4", {"median:radius=3", "median:radius=7"}, {"lz4", "lz4"}},
    {0},
};

static dw_status apply_profile(const char *name, dw_choice *merged, dw_error *error) {
    char names[128] = "";
    for (const dw_profile *profile = dw_profiles; profile->name; profile++) {
        if (strcasecmp(name, profile->name) == 0) {
            memcpy(merged->filters, profile->filters, sizeof merged->filters);
            memcpy(merged->codecs, profile->codecs, sizeof merged->codecs);
            return DW_OK;
        }
        dw_text_append(names, sizeof names, "%s%s", *names ? ", " : "", profile->name);
    }
    return dw_fail(error, DW_ERROR_USAGE, "there is no profile '%s'; choose from %s", name, names);
}

static dw_status apply_choice(const dw_choice *choice, dw_choice *merged, dw_error *error) {
    if (!choice)
        return DW_OK;
    if (!dw_text_is_empty(choice->profile))
        DW_TRY(apply_profile(choice->profile, merged, error));
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        if (!dw_text_is_empty(choice->filters[stream]))
            merged->filters[stream] = choice->filters[stream];
        if (!dw_text_is_empty(choice->codecs[stream]))
            merged->codecs[stream] = choice->codecs[stream];
    }
    return DW_OK;
}

dw_status dw_pipelines_resolve(const char *default_profile, const dw_choice *operator_choice,
                               const dw_choice *choice, dw_pipeline pipelines[DW_STREAM_COUNT],
                               dw_error *error) {
    dw_choice merged;
    DW_TRY(apply_profile(dw_text_is_empty(default_profile) ? "exact" : default_profile, &merged,
                         error));
    DW_TRY(apply_choice(operator_choice, &merged, error));
    DW_TRY(apply_choice(choice, &merged, error));
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        DW_TRY(dw_pipeline_make(stream, merged.filters[stream] ? merged.filters[stream] : "none",
                                merged.codecs[stream] ? merged.codecs[stream] : "native",
                                &pipelines[stream], error));
    return DW_OK;
}

dw_status dw_choice_check(const char *default_profile, const dw_choice *choice, dw_error *error) {
    dw_pipeline pipelines[DW_STREAM_COUNT];
    return dw_pipelines_resolve(default_profile, NULL, choice, pipelines, error);
}

dw_status dw_pipeline_make(dw_stream stream, const char *filter, const char *codec,
                           dw_pipeline *pipeline, dw_error *error) {
    *pipeline = (dw_pipeline){0};
    DW_TRY(dw_chain_spell(filter, pipeline->filter, sizeof pipeline->filter, error));
    const dw_codec_type *type;
    dw_setting setting;
    DW_TRY(dw_codec_parse(codec, &type, &setting, error));
    if (type->lossy && stream == DW_DEPTH)
        return dw_fail(error, DW_ERROR_USAGE,
                       "'%s' codes only colour; for smaller depth, use native after a filter",
                       type->syntax.name);
    dw_setting_append(&setting, pipeline->codec, sizeof pipeline->codec);
    return DW_OK;
}

bool dw_pipeline_equal(const dw_pipeline *a, const dw_pipeline *b) {
    return strcmp(a->filter, b->filter) == 0 && strcmp(a->codec, b->codec) == 0;
}

bool dw_stream_info_equal(const dw_stream_info *a, const dw_stream_info *b) {
    return dw_format_equal(&a->format, &b->format) &&
           dw_pipeline_equal(&a->pipeline, &b->pipeline) && a->max_error == b->max_error &&
           a->bound.steps == b->bound.steps && a->bound.mm == b->bound.mm &&
           a->bound.percent == b->bound.percent;
}

bool dw_choice_names(const dw_choice *choice, dw_stream stream) {
    return !dw_text_is_empty(choice->profile) || !dw_text_is_empty(choice->filters[stream]) ||
           !dw_text_is_empty(choice->codecs[stream]);
}

bool dw_choice_is_empty(const dw_choice *choice) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (dw_choice_names(choice, stream))
            return false;
    return true;
}
