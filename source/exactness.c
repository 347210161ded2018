#include "source/exactness.h"

#include <strings.h>

#include "common/base/text.h"
#include "common/codec/codec.h"
#include "common/filter/bound.h"
#include "common/filter/chain.h"
#include "common/image/image.h"
#include "common/pipeline/profile.h"
#include "source/driver.h"

/* Sums of bounds are rounded up in their third decimal. */
#define SLACK_STEPS 0.01

void dw_exactness_choose(dw_exactness *exactness, const char *default_profile,
                         const dw_choice *choice) {
    const char *profile = dw_text_is_empty(choice->profile) ? default_profile : choice->profile;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        exactness->named[stream] = dw_choice_names(choice, stream);
        exactness->wanted[stream] = strcasecmp(profile, "exact") == 0 &&
                                    dw_text_is_empty(choice->filters[stream]) &&
                                    dw_text_is_empty(choice->codecs[stream]);
    }
}

/* That is so if the images were already lossy, or were filtered in another unit. */
static bool exceeds_its_pipeline(const dw_stream_info *info) {
    const dw_codec_type *codec;
    dw_stage_traits own;
    if (dw_codec_parse(info->pipeline.codec, &codec, &(dw_setting){0}, NULL) != DW_OK ||
        dw_chain_error(info->pipeline.filter, &info->format, &own, NULL) != DW_OK || codec->lossy ||
        own.lossy)
        return false;
    dw_error_bound bound = dw_bound_of(info);
    return info->max_error == DW_LOSSY ||
           dw_bound_in_steps(&info->format, bound) >
               dw_bound_in_steps(&info->format, own.bound) + SLACK_STEPS;
}

static bool falls_short(dw_exactness *exactness, dw_stream stream, const dw_stream_info *info) {
    if (exactness->wanted[stream])
        return true;
    if (!exactness->named[stream] || dw_stream_info_equal(info, &exactness->checked[stream]))
        return false;
    exactness->checked[stream] = *info;
    return exceeds_its_pipeline(info);
}

static void tell(const dw_source_options *options, dw_stream stream, const dw_stream_info *info,
                 bool wanted_exact) {
    bool lossy = info->max_error == DW_LOSSY;
    bool filtered = *info->pipeline.filter && strcasecmp(info->pipeline.filter, "none") != 0;
    dw_notify(options, DW_NOTICE_INEXACT, "the %s of this source is %s: %s%s",
              dw_stream_word(stream), wanted_exact ? "not exact" : "less exact than was asked for",
              lossy      ? "it has been through a lossy filter or codec"
              : filtered ? "a filter has moved it by up to "
                         : "rounding or a filter has moved it by up to ",
              lossy ? "" : dw_bound_to_text(info).text);
}

void dw_exactness_check(dw_exactness *exactness, const dw_description *description,
                        const dw_source_options *options) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_stream_info *info = &description->streams[stream];
        if (!dw_max_error_is_worse(info->max_error, exactness->worst_told[stream]) ||
            !falls_short(exactness, stream, info))
            continue;
        exactness->worst_told[stream] = info->max_error;
        tell(options, stream, info, exactness->wanted[stream]);
    }
}
