/* Generated pictures that lead the native codec into each of its layouts. The golden streams hold
 * these very pixels, so add scenes rather than change them. */
#pragma once

#include <stdlib.h>

#include "common/base/util.h"
#include "common/image/demosaic.h"
#include "common/image/image.h"
#include "common/image/yuyv.h"

typedef enum scene {
    SCENE_DISPARITY,    /* slopes, holes and a moving box */
    SCENE_HELD,         /* the same, with most pixels as they were */
    SCENE_METRIC,       /* the same in millimetres, coming nearer */
    SCENE_HELD_METRIC,  /* and so on */
    SCENE_DENSE,        /* depth with noise of many steps */
    SCENE_STEREO,       /* smooth over many levels, whose steps widen with the distance */
    SCENE_STILL_STEREO, /* the same, with most pixels as they were */
    SCENE_WARPED,       /* the same, with some rows and columns repeated */
    SCENE_RENDERED,     /* a wall and a floor, with no noise */
    SCENE_DEPTH_NOISE,
    SCENE_BAYER,
    SCENE_GRAY,
    SCENE_FREENECT, /* RGB from a mosaic, with a few stray bytes */
    SCENE_EDGE,
    SCENE_WEIGHTED,
    SCENE_RGB,
    SCENE_HELD_RGB,
    SCENE_SMOOTH_RGB,
    SCENE_YUYV_IN_RGB, /* with a glare that clamps, stray bytes, and a conversion for each frame */
    SCENE_YUV_IN_RGB,  /* the same as libjpeg gives it, with chroma for every pixel */
    SCENE_RGB_NOISE,
    SCENE_YUYV,
    SCENE_COUNT
} scene;

static inline bool scene_is_steady(scene kind) {
    return kind == SCENE_HELD || kind == SCENE_HELD_METRIC || kind == SCENE_HELD_RGB;
}

static inline dw_format scene_format(scene kind, uint32_t width, uint32_t height) {
    if (kind <= SCENE_HELD)
        return (dw_format){DW_PIXEL_DISPARITY, width, height, 0, DW_DISPARITY_HOLE};
    if (kind <= SCENE_DEPTH_NOISE)
        return (dw_format){DW_PIXEL_METRIC, width, height, 1000, 0};
    if (kind == SCENE_YUYV)
        return (dw_format){DW_PIXEL_YUYV, width + width % 2, height, 0, 0};
    dw_pixel pixel = kind == SCENE_BAYER  ? DW_PIXEL_BAYER
                     : kind == SCENE_GRAY ? DW_PIXEL_GRAY
                                          : DW_PIXEL_RGB;
    return (dw_format){pixel, width, height, 0, 0};
}

static inline uint32_t scene_noise(uint32_t x, uint32_t y, unsigned frame) {
    uint64_t seed = (frame * 0x100000ULL + y) * 0x100000 + x;
    return (uint32_t)dw_random(&seed);
}

/* The frame that a held pixel was last let through in. */
static inline unsigned scene_last_change(uint32_t x, uint32_t y, unsigned frame) {
    while (frame > 0 && scene_noise(x / 3, y / 2, 1000 + frame) % 6 != 0)
        frame--;
    return frame;
}

/* In sixteenths of a level. */
static inline uint32_t scene_wave(uint32_t phase) {
    uint32_t rise = phase % 64;
    return rise * (64 - rise) / 2;
}

static inline uint16_t scene_surface(scene kind, const dw_format *format, uint32_t x, uint32_t y,
                                     unsigned frame) {
    if (kind == SCENE_RENDERED && y < x / 8)
        return format->hole;
    if (kind == SCENE_RENDERED)
        return DW_MIN(3000 + (x + frame) * (x + 40) / 9 % 9000, 900000 / (y % 400 + 200));
    if (kind == SCENE_STILL_STEREO)
        frame = scene_last_change(x, y, frame);
    if (kind == SCENE_WARPED) {
        x = (x + y / 40) * 2 / 3;
        y = y * 3 / 4;
    }
    if ((x / 9 + y / 7 * 5) % 23 == 5 || scene_noise(x, y, frame) % 401 == 0)
        return format->hole;
    bool box = (x + 2 * frame) % 70 < 12 && y % 50 > 30;
    uint32_t sixteenths =
        3200 + 2 * scene_wave(x + frame) + scene_wave(y + x / 3) + scene_noise(x, y, frame) % 5;
    return 900000 / (sixteenths / 16 + (box ? 500 : 0));
}

static inline uint16_t scene_depth(scene kind, const dw_format *format, uint32_t x, uint32_t y,
                                   unsigned frame) {
    if (kind >= SCENE_STEREO && kind <= SCENE_RENDERED)
        return scene_surface(kind, format, x, y, frame);
    if (scene_is_steady(kind))
        frame = scene_last_change(x, y, frame);
    uint32_t noise = scene_noise(x, y, frame);
    if (kind == SCENE_DEPTH_NOISE)
        return noise;
    if ((x / 7 + y / 9 * 3) % 11 == 5 || noise % 211 == 0)
        return format->hole;
    bool box = (x + 2 * frame) % 40 < 9 && y % 50 > 20;
    uint32_t eighths = 6100 + x % 400 + y % 300 * 2 + (noise >> 8) % 3 - 24 * (frame % 32);
    uint32_t level = eighths / 8 - (box ? 300 : 0);
    if (kind == SCENE_DENSE)
        return level * 9 + (noise >> 12) % 23;
    return kind <= SCENE_HELD ? level : 350000 / (1090 - level);
}

static inline uint8_t scene_light(uint32_t x, uint32_t y, unsigned channel, unsigned frame) {
    bool box = (x + frame) % 24 < 8 && y % 32 > 12;
    uint32_t grain = scene_noise(x, y, frame) % 7 + scene_noise(x, y, frame + 500 + channel) % 3;
    return abs((int)((x + y * (channel + 1)) % 200) - 100) + (box ? 40 * channel + 65 : 0) + grain;
}

/* A mosaic in RGB shifts by a column or a row in every other frame. */
static inline unsigned scene_shifts(unsigned frame) {
    return frame / 2 % 4;
}

static inline unsigned scene_site(uint32_t x, uint32_t y, unsigned shifts) {
    return 1 + (y + shifts / 2) % 2 - (x + shifts) % 2;
}

/* OpenNI's rules, written plainly as a check on the codec's. */
static inline uint8_t scene_interpolated(scene kind, const dw_format *format, uint32_t x,
                                         uint32_t y, unsigned channel, unsigned frame) {
    uint32_t xs[] = {dw_mirrored_before(x, format->width), x, dw_mirrored_after(x, format->width)};
    uint32_t ys[] = {dw_mirrored_before(y, format->height), y,
                     dw_mirrored_after(y, format->height)};
    unsigned shifts = scene_shifts(frame), site = scene_site(x, y, shifts);
    int at[3][3];
    for (unsigned i = 0; i < 9; i++)
        at[i / 3][i % 3] =
            scene_light(xs[i % 3], ys[i / 3], scene_site(xs[i % 3], ys[i / 3], shifts), frame);
    int across = at[1][0] + at[1][2], upright = at[0][1] + at[2][1];
    int left = at[0][0] + at[2][0], right = at[0][2] + at[2][2];
    int step_across = abs(at[1][0] - at[1][2]), step_up = abs(at[0][1] - at[2][1]);
    if (channel == site)
        return at[1][1];
    if (site == 1)
        return (channel == scene_site(x + 1, y, shifts) ? across : upright) / 2;
    if (kind == SCENE_FREENECT)
        return channel == 1 ? (across / 2 + upright / 2) / 2 : (left / 2 + right / 2) / 2;
    if (channel != 1)
        return (left + right) / 4;
    if (step_across == step_up)
        return (across + upright) / 4;
    if (kind == SCENE_EDGE)
        return (step_across > step_up ? upright : across) / 2;
    return (upright * step_across + across * step_up) / (2 * (step_across + step_up));
}

/* Component 0 is luma, 1 is U and 2 is V. */
static inline uint8_t scene_yuv(uint32_t x, uint32_t y, unsigned component, unsigned frame) {
    uint32_t grain = scene_noise(x, y, frame + 700 * component);
    int slope = abs((int)((x * (1 + component) + y + frame) % 160) - 80);
    if (component > 0)
        return 118 + slope / 4 + (grain % 8 == 0);
    bool glare = (x + frame) % 40 < 7 && y % 48 > 30;
    return (glare ? 216 + slope / 3 : 16 + 2 * slope) + grain % 3;
}

static inline dw_yuv_conversion scene_conversion(unsigned frame) {
    return (dw_yuv_conversion){frame % DW_YUV_RULE_COUNT, frame / DW_YUV_RULE_COUNT % 2};
}

static inline int32_t scene_term(const dw_yuv_formula *formula, dw_chroma_term term, int sample) {
    return ((term.gain * (sample - 128) + term.bias) >> formula->shift) * formula->step;
}

static inline uint8_t scene_converted(scene kind, uint32_t x, uint32_t y, unsigned channel,
                                      unsigned frame) {
    if (scene_noise(3 * x + channel, y, 98) % 997 == 0)
        return x + frame;
    bool paired = kind == SCENE_YUYV_IN_RGB;
    const dw_yuv_formula *formula =
        &dw_yuv_formulas[paired ? scene_conversion(frame).rule : DW_YUV_LIBJPEG];
    uint32_t chroma_x = paired ? x - x % 2 : x;
    int u = scene_yuv(chroma_x, y, 1, frame), v = scene_yuv(chroma_x, y, 2, frame);
    int32_t terms[] = {scene_term(formula, formula->red_v, v),
                       scene_term(formula, formula->green_u, u) +
                           scene_term(formula, formula->green_v, v),
                       scene_term(formula, formula->blue_u, u)};
    int32_t sum = DW_MAX(scene_yuv(x, y, 0, frame), formula->least_luma) * formula->luma_gain +
                  formula->luma_bias +
                  terms[scene_conversion(frame).swapped ? 2 - channel : channel];
    return DW_CLAMP(sum >> DW_YUV_FRACTION_BITS, 0, 255);
}

static inline uint8_t scene_color(scene kind, const dw_format *format, uint32_t x, uint32_t y,
                                  unsigned channel, unsigned frame) {
    switch (kind) {
    case SCENE_BAYER:
        return scene_light(x, y, scene_site(x, y, 0), frame);
    case SCENE_FREENECT:
    case SCENE_EDGE:
    case SCENE_WEIGHTED:
        if (channel != scene_site(x, y, scene_shifts(frame)) &&
            scene_noise(3 * x + channel, y, 99) % 997 == 0)
            return x + frame;
        return scene_interpolated(kind, format, x, y, channel, frame);
    case SCENE_HELD_RGB:
        return scene_light(x, y, channel, scene_last_change(x, y, frame));
    case SCENE_SMOOTH_RGB:
        return scene_yuv(x, y, 0, frame) * (3 + channel) / 5 + scene_noise(x, y, channel) % 2;
    case SCENE_YUYV_IN_RGB:
    case SCENE_YUV_IN_RGB:
        return scene_converted(kind, x, y, channel, frame);
    case SCENE_YUYV:
        return channel == 0 ? scene_yuv(x, y, 0, frame) : scene_yuv(x - x % 2, y, 1 + x % 2, frame);
    case SCENE_RGB_NOISE:
        return scene_noise(3 * x + channel, y, frame);
    default:
        return scene_light(x, y, channel, frame);
    }
}

/* The format may be another scene's, if its pixels are of the same size. */
static inline void scene_draw(scene kind, const dw_format *format, unsigned frame,
                              uint8_t *pixels) {
    for (uint32_t y = 0; y < format->height; y++)
        for (uint32_t x = 0; x < format->width; x++, pixels += dw_pixel_size(format->pixel))
            if (dw_pixel_is_depth(format->pixel))
                dw_store16(pixels, scene_depth(kind, format, x, y, frame));
            else
                for (unsigned channel = 0; channel < dw_pixel_channels(format->pixel); channel++)
                    pixels[channel] = scene_color(kind, format, x, y, channel, frame);
}
