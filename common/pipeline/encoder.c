#include "common/pipeline/encoder.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/filter/bound.h"
#include "common/image/image.h"
#include "common/pipeline/coder.h"
#include "common/pipeline/profile.h"

struct dw_encoder {
    dw_coder coder;
    dw_stream_info input;
    dw_stream_info output;
    dw_pool *rgb_pool; /* set if the input must be made RGB first */
    dw_workers *workers;
    bool same_pipeline, passes_on;
    dw_decoder *decoder;    /* of the input, once its packets are not enough */
    dw_coded_image *passed; /* the last image, if its packet was passed on */
    uint32_t next_index;
    unsigned restarts; /* of the filter that made the last picture */
};

static void add_error(dw_stream_info *info, const dw_stage_traits *filter,
                      const dw_codec_type *codec) {
    if (info->max_error == DW_LOSSY || filter->lossy || codec->lossy)
        *info = (dw_stream_info){info->format, info->pipeline, DW_LOSSY};
    else if (!filter->idle)
        dw_bound_set(info, dw_bound_sum(&info->format, dw_bound_of(info), filter->bound));
}

/* Lossy codecs and transforms give RGB. A codec that has no filter before it reads YUYV itself. */
static bool must_convert(const dw_codec_type *codec, const char *filter, dw_codec_setup *setup) {
    bool yuyv = setup->format.pixel == DW_PIXEL_YUYV, bayer = setup->format.pixel == DW_PIXEL_BAYER;
    bool gives_rgb = codec->lossy ? yuyv || bayer : yuyv && dw_chain_has_transform(filter);
    if (!gives_rgb)
        return false;
    setup->format.pixel = DW_PIXEL_RGB;
    setup->from_yuyv = yuyv && strcmp(filter, "none") == 0;
    return !setup->from_yuyv;
}

static dw_status set_up(dw_encoder *encoder, const dw_stream_info *input,
                        const dw_pipeline *pipeline, dw_codec_setup setup, dw_error *error) {
    const dw_codec_type *codec;
    dw_setting setting;
    DW_TRY(dw_format_check(&input->format, error));
    DW_TRY(dw_codec_parse(pipeline->codec, &codec, &setting, error));
    encoder->input = *input;
    encoder->workers = setup.workers;
    setup.format = input->format;
    if (must_convert(codec, pipeline->filter, &setup) && !(encoder->rgb_pool = dw_pool_create()))
        return dw_fail_memory(error);
    DW_TRY(dw_coder_open(&encoder->coder, pipeline, setup, error));

    encoder->output = (dw_stream_info){setup.format, *pipeline, input->max_error, input->bound};
    if (!encoder->same_pipeline)
        add_error(&encoder->output, dw_chain_traits(encoder->coder.chain), codec);
    return DW_OK;
}

dw_status dw_encoder_create_for(dw_audience audience, const dw_stream_info *input,
                                const dw_pipeline *pipeline, double frame_rate, dw_workers *workers,
                                dw_encoder **encoder, dw_error *error) {
    static const unsigned small_keys[] = {[DW_FOR_VIEWERS] = 1, [DW_FOR_ONE_VIEWER] = UINT_MAX};
    dw_encoder *made = calloc(1, sizeof *made);
    if (!made)
        return dw_fail_memory(error);
    made->same_pipeline = dw_pipeline_equal(&input->pipeline, pipeline);
    made->passes_on = made->same_pipeline && audience != DW_FOR_ONE_VIEWER;
    dw_codec_setup setup = {
        .workers = workers, .frame_rate = frame_rate, .small_keys = small_keys[audience]};
    dw_status status = set_up(made, input, pipeline, setup, error);
    if (status == DW_OK)
        *encoder = made;
    else
        dw_encoder_destroy(made);
    return status;
}

dw_status dw_encoder_create(const dw_stream_info *input, const dw_pipeline *pipeline,
                            double frame_rate, dw_workers *workers, dw_encoder **encoder,
                            dw_error *error) {
    return dw_encoder_create_for(DW_FOR_ANYONE, input, pipeline, frame_rate, workers, encoder,
                                 error);
}

void dw_encoder_destroy(dw_encoder *encoder) {
    if (!encoder)
        return;
    dw_coder_close(&encoder->coder);
    dw_pool_destroy(encoder->rgb_pool);
    dw_decoder_destroy(encoder->decoder);
    dw_coded_image_release(encoder->passed);
    free(encoder);
}

const dw_stream_info *dw_encoder_output(const dw_encoder *encoder) {
    return &encoder->output;
}

void dw_encoder_calibrate(dw_encoder *encoder, const dw_calibration *calibration) {
    dw_chain_calibrate(encoder->coder.chain, calibration);
}

bool dw_encoder_can_rekey(const dw_encoder *encoder) {
    return dw_coder_can_rekey(&encoder->coder);
}

static dw_status filter(dw_encoder *encoder, const dw_image *image, dw_image *picture,
                        dw_error *error) {
    /* A second pass through the filter would break the stated bound. */
    if (encoder->same_pipeline && encoder->output.max_error > 0) {
        if (!dw_format_equal(&image->format, &encoder->coder.format))
            return dw_fail(error, DW_ERROR_USAGE,
                           "a filtered image needs the packet that it came from");
        *picture = dw_image_share(image);
        return DW_OK;
    }
    if (!encoder->rgb_pool)
        return dw_chain_run(encoder->coder.chain, image, picture, error);
    dw_image rgb;
    uint8_t *pixels = dw_image_derive(&rgb, encoder->rgb_pool, &encoder->output.format, image);
    if (!pixels)
        return dw_fail_memory(error);
    dw_image_to_rgb(image, pixels);
    dw_status status = dw_chain_run(encoder->coder.chain, &rgb, picture, error);
    dw_image_release(&rgb);
    return status;
}

/* Whether the filter has restarted since the last picture that was coded. */
static bool notice_restart(dw_encoder *encoder) {
    unsigned before = encoder->restarts;
    encoder->restarts = dw_chain_restarts(encoder->coder.chain);
    return encoder->restarts != before;
}

/* Takes over the picture's reference. */
static dw_status code(dw_encoder *encoder, dw_image picture, bool key, dw_packet *packet,
                      dw_error *error) {
    dw_coder *coder = &encoder->coder;
    const void *previous = key || coder->codec->independent ? NULL : coder->picture.pixels;
    uint8_t *room = dw_coder_take_packet(coder, packet);
    packet->key = !previous;
    packet->index = encoder->next_index++;
    dw_status status = room ? coder->codec->encode(coder->state, picture.pixels, previous, room,
                                                   &packet->size, error)
                            : dw_fail_memory(error);
    dw_coder_remember(coder, picture, packet);
    if (status != DW_OK) {
        dw_coder_forget(coder);
        dw_packet_release(packet);
    }
    return status;
}

static dw_status need_decoder(dw_encoder *encoder, dw_error *error) {
    if (encoder->decoder)
        return DW_OK;
    return dw_decoder_create(&encoder->input, encoder->workers, &encoder->decoder, error);
}

/* Gives the image's pixels without its packet. */
static dw_status get_pixels(dw_encoder *encoder, const dw_image *image, dw_image *pixels,
                            dw_error *error) {
    if (image->pixels) {
        *pixels = (dw_image){image->pixels, image->format};
        pixels->buffer = dw_buffer_retain(image->buffer);
    } else {
        DW_TRY(need_decoder(encoder, error));
        DW_TRY(dw_decoder_pixels(encoder->decoder, image->coded, pixels, error));
    }
    dw_image_copy_times(pixels, image);
    return DW_OK;
}

static void remember_passed(dw_encoder *encoder, dw_coded_image *coded) {
    dw_coded_image_release(encoder->passed);
    encoder->passed = dw_coded_image_retain(coded);
}

static dw_status encode(dw_encoder *encoder, const dw_image *image, bool key, dw_packet *packet,
                        dw_error *error) {
    dw_image pixels, picture;
    remember_passed(encoder, NULL);
    DW_TRY(get_pixels(encoder, image, &pixels, error));
    dw_status status = filter(encoder, &pixels, &picture, error);
    dw_image_release(&pixels);
    key |= notice_restart(encoder);
    return status == DW_OK ? code(encoder, picture, key, packet, error) : status;
}

static dw_status get_key(dw_encoder *encoder, const dw_coded_image *coded, dw_packet *packet,
                         dw_error *error) {
    if (coded->key.data) {
        *packet = dw_packet_share(&coded->key);
        return DW_OK;
    }
    DW_TRY(need_decoder(encoder, error));
    return dw_decoder_rekey(encoder->decoder, coded, packet, error);
}

static dw_status pass_on(dw_encoder *encoder, dw_coded_image *coded, bool key, dw_packet *packet,
                         dw_error *error) {
    if (key)
        DW_TRY(get_key(encoder, coded, packet, error));
    else
        *packet = dw_packet_share(&coded->packet);
    packet->index = encoder->next_index++;
    remember_passed(encoder, coded);
    dw_coder_forget(&encoder->coder);
    return DW_OK;
}

dw_status dw_encoder_encode(dw_encoder *encoder, const dw_image *image, bool key, dw_packet *packet,
                            dw_error *error) {
    dw_coded_image *coded = image->coded;
    *packet = (dw_packet){0};
    if (!dw_format_equal(&image->format, &encoder->input.format) ||
        (coded ? !dw_stream_info_equal(&coded->info, &encoder->input) : !image->pixels))
        return dw_fail(error, DW_ERROR_USAGE, "the image is not of the encoder's format");
    if (coded && encoder->passes_on) {
        bool follows = encoder->passed && coded->serial == encoder->passed->serial + 1;
        bool needs_key = key || !follows;
        if (!needs_key || coded->key.data || dw_encoder_can_rekey(encoder))
            return pass_on(encoder, coded, needs_key, packet, error);
    }
    return encode(encoder, image, key, packet, error);
}

dw_status dw_encoder_rekey(dw_encoder *encoder, dw_packet *packet, dw_error *error) {
    if (!encoder->passed)
        return dw_coder_rekey(&encoder->coder, packet, error);
    DW_TRY(get_key(encoder, encoder->passed, packet, error));
    packet->index = encoder->next_index - 1;
    return DW_OK;
}
