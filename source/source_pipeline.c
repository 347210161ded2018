/* Which pipeline a source's frames take: a server's, or one that is run here. */
#include <strings.h>

#include "common/base/error.h"
#include "common/image/image.h"
#include "common/pipeline/profile.h"
#include "source/overrides.h"
#include "source/source_state.h"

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
    DW_TRY(
        dw_recoder_open(recoder, input, pipeline, description->frame_rate, source->workers, error));
    dw_encoder_calibrate(recoder->encoder, &description->calibration);
    return DW_OK;
}

void dw_source_update_description(dw_source *source) {
    dw_overrides_apply(&source->options, &source->driver->description);
    source->description = source->driver->description;
    source->description.seekable = source->driver->ops->seek != NULL;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (source->recoders[stream].encoder)
            source->description.streams[stream] =
                *dw_encoder_output(source->recoders[stream].encoder);
    if (source->playback.member)
        dw_rig_member_describe(source->playback.member, &source->description);
}

dw_status dw_source_choose_here(dw_source *source, const dw_choice *choice, dw_error *error) {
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
    dw_source_update_description(source);
    if (status == DW_OK)
        dw_exactness_choose(&source->exactness, source->default_profile, choice);
    return status;
}

dw_status dw_source_choose(dw_source *source, const dw_choice *choice, dw_error *error) {
    static const dw_choice none;
    choice = choice ? choice : &none;
    if (!source->driver->ops->choose)
        return dw_source_choose_here(source, choice, error);
    DW_TRY(dw_choice_check(source->default_profile, choice, error));
    DW_TRY(source->driver->ops->choose(source->driver, choice, error));
    source->driver->choosing = true;
    dw_exactness_choose(&source->exactness, source->default_profile, choice);
    return DW_OK;
}

dw_status dw_source_select(dw_source *source, unsigned streams, dw_error *error) {
    if (!source->driver->ops->select)
        return dw_fail(error, DW_ERROR_UNSUPPORTED, "only a server's streams can be changed");
    return source->driver->ops->select(source->driver, streams, error);
}

/* The streams whose packets may say another unit than their images now do. */
static unsigned rescaled_streams(const dw_source *source) {
    return dw_overrides_unit(&source->options) ? DW_STREAM_BIT(DW_DEPTH) : 0;
}

dw_image_needs dw_source_driver_needs(const dw_source *source) {
    unsigned passed_on = DW_ALL_STREAMS & ~rescaled_streams(source);
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++)
        if (source->recoders[stream].encoder)
            passed_on &= ~DW_STREAM_BIT(stream);
    dw_image_needs needs = source->needs;
    return (dw_image_needs){needs.packet & passed_on, needs.no_pixels & passed_on, needs.key};
}

dw_status dw_source_recode(dw_source *source, dw_frame *frame, dw_error *error) {
    dw_overrides_apply(&source->options, &source->driver->description);
    if (rescaled_streams(source) && frame->images[DW_DEPTH].pixels)
        frame->images[DW_DEPTH].format = source->driver->description.streams[DW_DEPTH].format;
    for (dw_stream stream = 0; stream < DW_STREAM_COUNT; stream++) {
        const dw_stream_info *input = &source->driver->description.streams[stream];
        dw_recoder *recoder = &source->recoders[stream];
        if (!dw_stream_info_equal(input, &source->recoder_inputs[stream])) {
            dw_recoder_close(recoder);
            DW_TRY(open_recoder(source, stream, &source->pipelines[stream], source->named[stream],
                                recoder, error));
            source->recoder_inputs[stream] = *input;
        }
        DW_TRY(dw_recoder_run(recoder, source->needs, stream, &frame->images[stream], error));
    }
    source->needs.key &= ~dw_frame_streams(frame);
    return DW_OK;
}

void dw_source_want_packets(dw_source *source, unsigned no_pixels) {
    source->needs.packet = DW_ALL_STREAMS;
    source->needs.no_pixels = no_pixels;
}

void dw_source_request_key(dw_source *source, unsigned streams) {
    source->needs.key |= streams;
    if (source->driver->ops->request_key)
        source->driver->ops->request_key(source->driver, streams);
}
