/* Lossy colour through libvpx. A packet is one VP8 frame. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <vpx/vp8cx.h>
#include <vpx/vp8dx.h>
#include <vpx/vpx_decoder.h>
#include <vpx/vpx_encoder.h>

#include "common/base/error.h"
#include "common/base/util.h"
#include "common/codec/codec.h"
#include "common/codec/lossy_syntax.h"
#include "common/codec/yuv_kernels.h"

#define LEAST_DEFAULT_KILOBITS 100
#define COARSEST_QUANTIZER 63
#define TICKS_PER_SECOND 90000

/* The most that a key takes, of an average frame. */
#define KEY_PERCENT 600U
#define SMALL_KEY_PERCENT 100U

typedef struct vp8 {
    const dw_yuv_kernels *kernels;
    dw_format format;
    bool from_yuyv;
    vpx_codec_ctx_t context;
    vpx_image_t *picture; /* encoding */
    unsigned small_keys;  /* still to come */
    vpx_codec_pts_t time;
    unsigned long frame_ticks;
} vp8;

/* libvpx itself fails a frame that takes more than this. */
static size_t bound(const dw_format *format) {
    return DW_MAX((size_t)format->width * format->height * 3, 32768);
}

static dw_status fail(vp8 *codec, dw_status status, const char *what, dw_error *error) {
    if (codec->context.err == VPX_CODEC_MEM_ERROR)
        return dw_fail_memory(error);
    return dw_fail(error, status, "%s: %s", what, vpx_codec_error(&codec->context));
}

static void configure(vpx_codec_enc_cfg_t *config, const dw_codec_setup *setup, double frame_rate) {
    const dw_format *format = &setup->format;
    double kilobits = setup->values[DW_VP8_BITRATE];
    if (kilobits == 0)
        kilobits =
            fmax(DW_VP8_DEFAULT_BITS_PER_PIXEL * format->width * format->height * frame_rate / 1000,
                 LEAST_DEFAULT_KILOBITS);

    vpx_codec_enc_config_default(vpx_codec_vp8_cx(), config, 0);
    config->g_w = format->width;
    config->g_h = format->height;
    config->g_timebase = (vpx_rational_t){1, TICKS_PER_SECOND};
    /* Simpler filters. On a camera's noisy pictures they do as well, in a fifth less time. */
    config->g_profile = 1;
    /* With more, the bytes would depend on their number. */
    config->g_threads = 1;
    /* One packet for each image, at once, and a key only when asked. */
    config->g_lag_in_frames = 0;
    config->rc_dropframe_thresh = 0;
    config->rc_resize_allowed = 0;
    config->kf_mode = VPX_KF_DISABLED;

    config->rc_end_usage = VPX_CBR;
    config->rc_target_bitrate = (unsigned)ceil(kilobits);
    config->rc_min_quantizer =
        lround((100 - setup->values[DW_VP8_QUALITY]) * COARSEST_QUANTIZER / 99);
    config->rc_max_quantizer = COARSEST_QUANTIZER;
    /* Milliseconds: a short buffer, since a burst on a slow link is delay. */
    config->rc_buf_sz = 1000;
    config->rc_buf_initial_sz = 500;
    config->rc_buf_optimal_sz = 600;
}

static dw_status start_encoder(vp8 *codec, const dw_codec_setup *setup, dw_error *error) {
    double frame_rate = setup->frame_rate > 0 ? DW_CLAMP(setup->frame_rate, 1, 180) : 30;
    codec->frame_ticks = lround(TICKS_PER_SECOND / frame_rate);
    vpx_codec_enc_cfg_t config;
    configure(&config, setup, frame_rate);

    /* A negative speed is fixed; a positive one would follow the machine's load. */
    vpx_codec_ctx_t *context = &codec->context;
    if (vpx_codec_enc_init(context, vpx_codec_vp8_cx(), &config, 0) ||
        vpx_codec_control(context, VP8E_SET_CPUUSED, -(int)setup->values[DW_VP8_SPEED]))
        return fail(codec, DW_ERROR_UNSUPPORTED, "cannot start the VP8 encoder", error);

    vpx_image_t *picture = vpx_img_alloc(NULL, VPX_IMG_FMT_I420, config.g_w, config.g_h, 32);
    codec->picture = picture;
    if (!picture)
        return dw_fail_memory(error);
    /* Grey images never write their chroma. */
    for (int plane = VPX_PLANE_U; plane <= VPX_PLANE_V; plane++)
        memset(picture->planes[plane], 128,
               (size_t)picture->stride[plane] * ((config.g_h + 1) / 2));
    return DW_OK;
}

static dw_status create(const dw_codec_setup *setup, void **state, dw_error *error) {
    vp8 *codec = *state = calloc(1, sizeof *codec);
    if (!codec)
        return dw_fail_memory(error);
    codec->kernels = DW_KERNELS(dw_yuv);
    codec->format = setup->format;
    codec->from_yuyv = setup->from_yuyv;
    codec->small_keys = setup->small_keys;
    if (!setup->decoding)
        return start_encoder(codec, setup, error);
    if (vpx_codec_dec_init(&codec->context, vpx_codec_vp8_dx(), NULL, 0))
        return fail(codec, DW_ERROR_UNSUPPORTED, "cannot start the VP8 decoder", error);
    return DW_OK;
}

static void destroy(void *state) {
    vp8 *codec = state;
    vpx_codec_destroy(&codec->context);
    vpx_img_free(codec->picture);
    free(codec);
}

static uint8_t *row(const vpx_image_t *picture, int plane, size_t y) {
    return picture->planes[plane] + y * picture->stride[plane];
}

static void fill_picture(const vp8 *codec, const uint8_t *pixels) {
    const vpx_image_t *picture = codec->picture;
    size_t width = codec->format.width, height = codec->format.height;
    if (codec->format.pixel == DW_PIXEL_GRAY) {
        for (size_t y = 0; y < height; y++)
            codec->kernels->from_gray(pixels + y * width, width, row(picture, VPX_PLANE_Y, y));
        return;
    }
    size_t pitch = width * (codec->from_yuyv ? 2 : 3);
    dw_yuv_rows *convert = codec->from_yuyv ? codec->kernels->from_yuyv : codec->kernels->from_rgb;
    for (size_t y = 0; y < height; y += 2) {
        size_t below = DW_MIN(y + 1, height - 1);
        const uint8_t *rows[] = {pixels + y * pitch, pixels + below * pitch};
        uint8_t *luma[] = {row(picture, VPX_PLANE_Y, y), row(picture, VPX_PLANE_Y, below)};
        convert(rows, width, luma, row(picture, VPX_PLANE_U, y / 2),
                row(picture, VPX_PLANE_V, y / 2));
    }
}

static void read_picture(const vp8 *codec, const vpx_image_t *picture, uint8_t *pixels) {
    size_t width = codec->format.width, height = codec->format.height;
    for (size_t y = 0; y < height; y++) {
        const uint8_t *luma = row(picture, VPX_PLANE_Y, y);
        size_t far = y % 2 ? DW_MIN(y + 1, height - 1) / 2 : (DW_MAX(y, 1) - 1) / 2;
        const uint8_t *u[] = {row(picture, VPX_PLANE_U, y / 2), row(picture, VPX_PLANE_U, far)};
        const uint8_t *v[] = {row(picture, VPX_PLANE_V, y / 2), row(picture, VPX_PLANE_V, far)};
        if (codec->format.pixel == DW_PIXEL_GRAY)
            codec->kernels->to_gray(luma, width, pixels + y * width);
        else
            codec->kernels->to_rgb(luma, u, v, width, pixels + y * width * 3);
    }
}

static dw_status encode(void *state, const void *pixels, const void *previous, uint8_t *packet,
                        size_t *size, dw_error *error) {
    vp8 *codec = state;
    fill_picture(codec, pixels);
    if (!previous) {
        vpx_codec_control(&codec->context, VP8E_SET_MAX_INTRA_BITRATE_PCT,
                          codec->small_keys ? SMALL_KEY_PERCENT : KEY_PERCENT);
        codec->small_keys -= codec->small_keys > 0;
    }
    codec->time += (vpx_codec_pts_t)codec->frame_ticks;
    vpx_codec_err_t outcome =
        vpx_codec_encode(&codec->context, codec->picture, codec->time, codec->frame_ticks,
                         previous ? 0 : VPX_EFLAG_FORCE_KF, VPX_DL_REALTIME);
    if (outcome == VPX_CODEC_MEM_ERROR)
        return dw_fail_memory(error);

    /* A frame that outgrows libvpx's buffer is reported as a corrupt one. */
    vpx_codec_iter_t cursor = NULL;
    const vpx_codec_cx_pkt_t *coded = vpx_codec_get_cx_data(&codec->context, &cursor);
    if (outcome || !coded || coded->kind != VPX_CODEC_CX_FRAME_PKT ||
        coded->data.frame.sz > bound(&codec->format))
        return dw_fail(error, DW_ERROR_LIMIT,
                       "VP8 cannot code this image; lower its bitrate, or use jpeg");
    *size = coded->data.frame.sz;
    memcpy(packet, coded->data.frame.buf, *size);
    return DW_OK;
}

/* A key frame states its size, and libvpx would take memory for any. */
static bool header_fits(const vp8 *codec, const uint8_t *packet, size_t size, bool key_needed) {
    if (size < 3)
        return false;
    bool key = !(packet[0] & 1);
    if (!key)
        return !key_needed;
    return size >= 10 && (dw_load16(packet + 6) & 0x3fffU) == codec->format.width &&
           (dw_load16(packet + 8) & 0x3fffU) == codec->format.height;
}

static dw_status decode(void *state, const uint8_t *packet, size_t size, const void *previous,
                        void *pixels, dw_error *error) {
    vp8 *codec = state;
    if (!header_fits(codec, packet, size, !previous))
        return dw_fail(error, DW_ERROR_DATA, "an image's VP8 header does not fit the stream");
    if (vpx_codec_decode(&codec->context, packet, size, NULL, 0))
        return fail(codec, DW_ERROR_DATA, "an image's VP8 data is damaged", error);

    int corrupt = 0;
    vpx_codec_iter_t cursor = NULL;
    const vpx_image_t *picture = vpx_codec_get_frame(&codec->context, &cursor);
    if (!picture || vpx_codec_control(&codec->context, VP8D_GET_FRAME_CORRUPTED, &corrupt) ||
        corrupt)
        return dw_fail(error, DW_ERROR_DATA, "an image's VP8 data is damaged");
    read_picture(codec, picture, pixels);
    return DW_OK;
}

const dw_codec_type dw_codec_vp8 = {
    .syntax = DW_VP8_SYNTAX,
    .lossy = true,
    .bound = bound,
    .create = create,
    .destroy = destroy,
    .encode = encode,
    .decode = decode,
};
