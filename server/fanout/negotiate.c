#include "server/fanout/negotiate.h"

#include <string.h>
#include <strings.h>

#include "common/base/error.h"
#include "common/codec/codec.h"
#include "common/image/image.h"
#include "common/pipeline/profile.h"

static bool means_exact(const char *profile) {
    return !*profile || strcasecmp(profile, "exact") == 0;
}

static bool is_lossless(const dw_pipeline *pipeline) {
    const dw_codec_type *codec;
    dw_setting setting;
    return strcmp(pipeline->filter, "none") == 0 &&
           dw_codec_parse(pipeline->codec, &codec, &setting, NULL) == DW_OK && !codec->lossy;
}

/* The operator may pick how such a client's frames are coded, but may not degrade them. */
static dw_status resolve_for_exact_default(const dw_request *request, const dw_choice *operators,
                                           const dw_description *source,
                                           dw_pipeline pipelines[DW_STREAM_COUNT],
                                           dw_error *error) {
    dw_choice choice = dw_choice_borrow(&request->choice);
    dw_pipeline preferred[DW_STREAM_COUNT];
    DW_TRY(dw_pipelines_resolve(NULL, NULL, &choice, pipelines, error));
    DW_TRY(dw_pipelines_resolve(NULL, operators, NULL, preferred, error));
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_stream_info *input = &source->streams[stream];
        if (dw_choice_names(&choice, stream))
            continue;
        /* Nothing is nearer to the sensor than the source's own packets. */
        if (input->max_error != DW_EXACT && *input->pipeline.codec)
            pipelines[stream] = input->pipeline;
        else if (is_lossless(&preferred[stream]))
            pipelines[stream] = preferred[stream];
    }
    return DW_OK;
}

dw_status dw_negotiate(const dw_request *request, const dw_choice *operators,
                       const dw_description *source, unsigned *streams,
                       dw_pipeline pipelines[DW_STREAM_COUNT], dw_error *error) {
    unsigned wanted = request->streams & DW_ALL_STREAMS;
    if (!wanted)
        return dw_fail(error, DW_ERROR_USAGE, "ask for at least one stream");
    *streams = wanted & dw_description_streams(source);
    if (!*streams)
        return dw_fail(error, DW_ERROR_UNSUPPORTED,
                       "the server's source has no %s; ask for another stream",
                       dw_stream_word(dw_first_stream(wanted)));
    if (means_exact(request->default_profile))
        return resolve_for_exact_default(request, operators, source, pipelines, error);
    dw_choice choice = dw_choice_borrow(&request->choice);
    return dw_pipelines_resolve(request->default_profile, operators, &choice, pipelines, error);
}
