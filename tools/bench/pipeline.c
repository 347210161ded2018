#include "tools/bench/pipeline.h"

#include <stdlib.h>

#include "common/base/error.h"
#include "common/codec/codec.h"
#include "common/filter/chain.h"
#include "common/pipeline/encoder.h"
#include "common/pipeline/profile.h"
#include "proto/stream_messages.h"
#include "tools/bench/loopback.h"

typedef struct pipeline_subject {
    bench_subject base;
    dw_workers *workers;
    dw_encoder *encoder;
    dw_decoder *decoder;
    dw_chain *reference; /* a second copy of a lossy filter */
    bench_loopback *loopback;
    dw_packet packet;
    dw_image decoded, expected;
} pipeline_subject;

static dw_status encode(bench_subject *base, const dw_image *image, bool key, dw_packet *packet,
                        dw_error *error) {
    pipeline_subject *subject = (pipeline_subject *)base;
    dw_packet_release(&subject->packet);
    DW_TRY(dw_encoder_encode(subject->encoder, image, key, &subject->packet, error));
    *packet = subject->packet;
    return DW_OK;
}

static dw_status decode(bench_subject *base, const dw_packet *packet, const void **pixels,
                        dw_error *error) {
    pipeline_subject *subject = (pipeline_subject *)base;
    dw_image_release(&subject->decoded);
    DW_TRY(dw_decoder_decode(subject->decoder, packet, &subject->decoded, error));
    *pixels = subject->decoded.pixels;
    return DW_OK;
}

static dw_status decode_over_socket(bench_subject *base, const dw_packet *packet,
                                    const void **pixels, dw_error *error) {
    pipeline_subject *subject = (pipeline_subject *)base;
    dw_packet received;
    DW_TRY(bench_loopback_carry(subject->loopback, dw_pixel_stream(base->output.pixel), packet,
                                &received, error));
    dw_status status = decode(base, &received, pixels, error);
    dw_packet_release(&received);
    return status;
}

static dw_status expect(bench_subject *base, const dw_image *image, const void **pixels,
                        dw_error *error) {
    pipeline_subject *subject = (pipeline_subject *)base;
    dw_image_release(&subject->expected);
    DW_TRY(dw_chain_run(subject->reference, image, &subject->expected, error));
    *pixels = subject->expected.pixels;
    return DW_OK;
}

static void destroy(bench_subject *base) {
    pipeline_subject *subject = (pipeline_subject *)base;
    dw_packet_release(&subject->packet);
    dw_image_release(&subject->decoded);
    dw_image_release(&subject->expected);
    bench_loopback_close(subject->loopback);
    dw_chain_destroy(subject->reference);
    dw_decoder_destroy(subject->decoder);
    dw_encoder_destroy(subject->encoder);
    dw_workers_destroy(subject->workers);
    free(subject);
}

static size_t description_size(const dw_stream_info *info) {
    dw_description description = {0};
    description.streams[dw_pixel_stream(info->format.pixel)] = *info;
    dw_small_message message;
    dw_description_write(&description, &message);
    return message.size;
}

static dw_status set_up(pipeline_subject *subject, const bench_clip *clip,
                        const bench_pipeline *requested, unsigned threads, dw_error *error) {
    dw_pipeline pipeline;
    const dw_codec_type *codec;
    dw_setting setting;
    DW_TRY(dw_pipeline_make(dw_pixel_stream(clip->format.pixel), requested->filter,
                            requested->codec, &pipeline, error));
    DW_TRY(dw_codec_parse(pipeline.codec, &codec, &setting, error));
    DW_TRY(dw_workers_create(threads, &subject->workers, error));
    DW_TRY(dw_encoder_create(&(dw_stream_info){clip->format}, &pipeline, clip->frame_rate,
                             subject->workers, &subject->encoder, error));
    const dw_stream_info *output = dw_encoder_output(subject->encoder);
    DW_TRY(dw_decoder_create(output, subject->workers, &subject->decoder, error));
    if (output->max_error == DW_LOSSY && !codec->lossy)
        DW_TRY(dw_chain_create(pipeline.filter, &clip->format, false, subject->workers,
                               &subject->reference, error));
    if (requested->over_socket)
        DW_TRY(bench_loopback_open(&subject->loopback, error));

    subject->base = (bench_subject){.encode = encode,
                                    .decode = requested->over_socket ? decode_over_socket : decode,
                                    .expect = subject->reference ? expect : NULL,
                                    .destroy = destroy,
                                    .output = output->format,
                                    .max_error = output->max_error,
                                    .bound = output->bound,
                                    .workers = subject->workers,
                                    .opening_bytes = description_size(output),
                                    .bytes_per_packet = DW_MIN_IMAGE_HEAD_SIZE};
    return DW_OK;
}

dw_status bench_pipeline_rows(const bench_plan *plan, const bench_clip *clip,
                              const bench_pipeline *pipeline, dw_error *error) {
    if (!bench_report_wants(plan->report, pipeline->codec))
        return DW_OK;
    for (unsigned i = 0; i < plan->thread_variants; i++) {
        bench_row row = {dw_stream_name(dw_pixel_stream(clip->format.pixel)), pipeline->filter,
                         pipeline->codec, plan->thread_counts[i]};
        pipeline_subject *subject = calloc(1, sizeof *subject);
        if (!subject)
            return dw_fail_memory(error);
        dw_status status = set_up(subject, clip, pipeline, row.threads, error);
        if (status != DW_OK) {
            destroy(&subject->base);
            return status;
        }
        DW_TRY(bench_trial(plan, clip, &subject->base, row, error));
    }
    return DW_OK;
}
