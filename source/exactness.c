#include "source/exactness.h"

#include <strings.h>

#include "common/base/text.h"
#include "common/filter/bound.h"
#include "common/image/image.h"
#include "source/driver.h"

void dw_exactness_choose(dw_exactness *exactness, const char *default_profile,
                         const dw_choice *choice) {
    const char *profile = dw_text_is_empty(choice->profile) ? default_profile : choice->profile;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        exactness->wanted[stream] = strcasecmp(profile, "exact") == 0 &&
                                    dw_text_is_empty(choice->filters[stream]) &&
                                    dw_text_is_empty(choice->codecs[stream]);
}

static void tell(const dw_source_options *options, dw_stream stream, const dw_stream_info *info) {
    bool lossy = info->max_error == DW_LOSSY;
    dw_notify(options, DW_NOTICE_INEXACT, "the %s of this source is not exact: %s%s",
              dw_stream_word(stream),
              lossy ? "it has been through a lossy filter or codec"
                    : "a filter has moved it by up to ",
              lossy ? "" : dw_bound_to_text(info).text);
}

void dw_exactness_check(dw_exactness *exactness, const dw_description *description,
                        const dw_source_options *options) {
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_stream_info *info = &description->streams[stream];
        if (!exactness->wanted[stream] ||
            !dw_max_error_is_worse(info->max_error, exactness->worst_told[stream]))
            continue;
        exactness->worst_told[stream] = info->max_error;
        tell(options, stream, info);
    }
}
