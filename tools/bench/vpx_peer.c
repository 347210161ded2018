/* libvpx as a program would use it for live video, with TurboJPEG's conversion to and from YUV. */
#include "config.h"
#include "tools/bench/peers.h"

#if DW_HAVE_VP8 && DW_HAVE_JPEG

#include <math.h>
#include <stdlib.h>
#include <turbojpeg.h>
#include <vpx/vp8cx.h>
#include <vpx/vp8dx.h>
#include <vpx/vpx_decoder.h>
#include <vpx/vpx_encoder.h>

#include "common/base/error.h"
#include "common/codec/lossy_syntax.h"

#define NAME "peer:libvpx"

typedef struct vpx_peer {
    bench_subject base;
    vpx_codec_ctx_t encoder, decoder;
    tjhandle converter;
    vpx_image_t *picture;
    uint8_t *pixels;
    vpx_codec_pts_t time;
} vpx_peer;

static dw_status encode(bench_subject *base, const dw_image *image, bool key, dw_packet *packet,
                        dw_error *error) {
    vpx_peer *self = (vpx_peer *)base;
    vpx_image_t *picture = self->picture;
    vpx_codec_iter_t cursor = NULL;
    const vpx_codec_cx_pkt_t *coded;
    if (tjEncodeYUVPlanes(self->converter, image->pixels, picture->d_w, 0, picture->d_h, TJPF_RGB,
                          picture->planes, picture->stride, TJSAMP_420, 0) ||
        vpx_codec_encode(&self->encoder, picture, self->time++, 1, key ? VPX_EFLAG_FORCE_KF : 0,
                         VPX_DL_REALTIME) ||
        !(coded = vpx_codec_get_cx_data(&self->encoder, &cursor)))
        return dw_fail(error, DW_ERROR_DATA, "the library could not encode it");
    *packet = (dw_packet){.data = coded->data.frame.buf, .size = coded->data.frame.sz, .key = key};
    return DW_OK;
}

static dw_status decode(bench_subject *base, const dw_packet *packet, const void **pixels,
                        dw_error *error) {
    vpx_peer *self = (vpx_peer *)base;
    vpx_codec_iter_t cursor = NULL;
    vpx_image_t *picture;
    if (vpx_codec_decode(&self->decoder, packet->data, packet->size, NULL, 0) ||
        !(picture = vpx_codec_get_frame(&self->decoder, &cursor)) ||
        tjDecodeYUVPlanes(self->converter, (const uint8_t **)picture->planes, picture->stride,
                          TJSAMP_420, self->pixels, picture->d_w, 0, picture->d_h, TJPF_RGB, 0))
        return dw_fail(error, DW_ERROR_DATA, "the library could not decode it");
    *pixels = self->pixels;
    return DW_OK;
}

static void destroy(bench_subject *base) {
    vpx_peer *self = (vpx_peer *)base;
    vpx_codec_destroy(&self->encoder);
    vpx_codec_destroy(&self->decoder);
    tjDestroy(self->converter);
    vpx_img_free(self->picture);
    free(self->pixels);
    free(self);
}

static bool set_up(vpx_peer *self, const bench_clip *clip) {
    const dw_format *format = &clip->format;
    int frame_rate = (int)fmin(fmax(round(clip->frame_rate), 1), 1000);
    vpx_codec_enc_cfg_t config;
    vpx_codec_enc_config_default(vpx_codec_vp8_cx(), &config, 0);
    config.g_w = format->width;
    config.g_h = format->height;
    config.g_timebase = (vpx_rational_t){1, frame_rate};
    config.kf_mode = VPX_KF_DISABLED;
    config.rc_end_usage = VPX_CBR;
    config.rc_target_bitrate =
        ceil(DW_VP8_DEFAULT_BITS_PER_PIXEL * config.g_w * config.g_h * frame_rate / 1000);

    self->base = (bench_subject){encode, decode, NULL, destroy, *format, DW_LOSSY};
    self->converter = tjInitTransform(); /* one handle for both directions */
    self->picture = vpx_img_alloc(NULL, VPX_IMG_FMT_I420, format->width, format->height, 32);
    self->pixels = malloc(dw_format_size(format));
    return self->converter && self->picture && self->pixels &&
           !vpx_codec_enc_init(&self->encoder, vpx_codec_vp8_cx(), &config, 0) &&
           !vpx_codec_control(&self->encoder, VP8E_SET_CPUUSED, -DW_VP8_DEFAULT_SPEED) &&
           !vpx_codec_dec_init(&self->decoder, vpx_codec_vp8_dx(), NULL, 0);
}

dw_status bench_vpx_peer(const bench_plan *plan, const bench_clip *clip, dw_error *error) {
    if (clip->format.pixel != DW_PIXEL_RGB || !bench_report_wants(plan->report, NAME))
        return DW_OK;
    vpx_peer *self = calloc(1, sizeof *self);
    if (!self)
        return dw_fail_memory(error);
    if (set_up(self, clip))
        return bench_trial(plan, clip, &self->base,
                           (bench_row){dw_stream_name(DW_COLOR), "none", NAME, 1}, error);
    destroy(&self->base);
    return dw_fail_memory(error);
}

#else

dw_status bench_vpx_peer(const bench_plan *plan, const bench_clip *clip, dw_error *error) {
    (void)plan, (void)clip, (void)error;
    return DW_OK;
}

#endif
