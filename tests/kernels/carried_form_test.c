/* proto/carried-forms.md in plain C. Recordings hold these forms, so the stages must go on giving
 * exactly what this decoder gives. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"
#include "common/image/image.h"
#include "tests/kernels/check.h"
#include "tests/kernels/stage_rig.h"

#define MAX_SIDE 160
#define UP DW_DIVIDE_UP

typedef float plane[MAX_SIDE][MAX_SIDE];

typedef struct form {
    const stage_rig *rig;
    int width, height, planes, grid_width, grid_height;
    bool depth;
    float step;
} form;

static int option(const stage_rig *rig, const char *name) {
    int i = 0;
    while (strcmp(rig->type->syntax.options[i].name, name) != 0)
        i++;
    return (int)rig->setting.values[i];
}

static float rounded(float x) {
    return (x + 12582912.0F) - 12582912.0F;
}

static size_t bit_row(size_t samples) {
    return 8 * UP(samples, 64);
}

static unsigned bit(const uint8_t *row, size_t x) {
    return row[x / 8] >> x % 8 & 1;
}

static bool is_mosaic(const dw_format *format) {
    return format->pixel == DW_PIXEL_BAYER && format->width % 2 == 0 && format->height % 2 == 0;
}

static float steps_at(const form *f, int index, int x, int y) {
    if (x >= f->grid_width || y >= f->grid_height)
        return 0;
    int word = dw_load16(f->rig->carried + 2 * ((index * f->grid_height + y) * f->grid_width + x));
    int steps = word % 2 ? -(word + 1) / 2 : word / 2;
    return steps;
}

/* ---- dct ---- */

static void undo_cosines(float *line, int stride) {
    float c[8], k[8];
    for (int i = 0; i < 8; i++)
        c[i] = line[i * stride], k[i] = (float)(cos(i * M_PI / 16) / 2);
    float e0 = (c[0] + c[4]) * k[4], e1 = (c[0] - c[4]) * k[4];
    float e2 = c[2] * k[6] - c[6] * k[2], e3 = c[2] * k[2] + c[6] * k[6];
    float o0 = c[1] * k[1] + c[7] * k[7], o1 = c[3] * k[3] + c[5] * k[5];
    float o2 = c[5] * k[3] - c[3] * k[5], o3 = c[1] * k[7] - c[7] * k[1];
    float s[] = {e0 + e3, e1 + e2, e1 - e2, e0 - e3};
    float d[] = {o0 + o1, ((o0 - o1) + (o3 - o2)) * (float)M_SQRT1_2,
                 ((o0 - o1) - (o3 - o2)) * (float)M_SQRT1_2, o2 + o3};
    for (int i = 0; i < 4; i++)
        line[i * stride] = s[i] + d[i], line[(7 - i) * stride] = s[i] - d[i];
}

static void undo_dct(form *f, int index, plane values) {
    static const int zigzag[8][8] = {
        {0, 1, 5, 6, 14, 15, 27, 28},     {2, 4, 7, 13, 16, 26, 29, 42},
        {3, 8, 12, 17, 25, 30, 41, 43},   {9, 11, 18, 24, 31, 40, 44, 53},
        {10, 19, 23, 32, 39, 45, 52, 54}, {20, 22, 33, 38, 46, 51, 55, 60},
        {21, 34, 37, 47, 50, 56, 59, 61}, {35, 36, 48, 49, 57, 58, 62, 63}};
    int across = UP(f->width, 8), down = UP(f->height, 8), keep = option(f->rig, "keep");
    for (int i = 0; i < 8; i++) {
        f->grid_width = zigzag[0][i] < keep ? (i + 1) * across : f->grid_width;
        f->grid_height = zigzag[i][0] < keep ? (i + 1) * down : f->grid_height;
    }
    for (int y = 0; y < 8 * down; y++) {
        for (int x = 0; x < 8 * across; x++) {
            float steps = steps_at(f, index, x % 8 * across + x / 8, y % 8 * down + y / 8);
            values[y][x] = zigzag[y % 8][x % 8] < keep ? steps * (f->step * 16) : 0;
        }
        for (int x = 0; x < 8 * across; x += 8)
            undo_cosines(&values[y][x], 1);
    }
    for (int y = 0; y < 8 * down; y += 8)
        for (int x = 0; x < 8 * across; x++)
            undo_cosines((float *)values + y * MAX_SIDE + x, MAX_SIDE);
}

/* ---- dwt ---- */

enum { HAAR, CDF53, CDF97 };

static void undo_lifting(int wavelet, float *line, int stride, int length) {
    static const float weights[][4] = {
        {-0.5F, 0.25F}, {-0.5F, 0.25F}, {-1.586134342F, -0.052980119F, 0.882911076F, 0.443506852F}};
    float room[MAX_SIDE + 16], *x = room + 8;
    for (int i = -8; i < length + 8; i++) {
        bool nearest = wavelet == HAAR || length == 1;
        int at = nearest ? DW_CLAMP(i, 0, length - 1) : abs(i) % (2 * length - 2);
        at = at < length ? at : 2 * length - 2 - at;
        x[i] = nearest && at != i && i % 2 ? 0 : line[(at / 2 + at % 2 * UP(length, 2)) * stride];
    }
    for (int step = wavelet == CDF97 ? 3 : 1; step >= 0; step--) {
        for (int i = -6 + !(step % 2); i < length + 6; i += 2) {
            float sum = wavelet == HAAR ? x[i ^ 1] + x[i ^ 1] : x[i - 1] + x[i + 1];
            float product = sum * weights[wavelet][step];
            x[i] -= wavelet == CDF53 ? rounded(product + (step ? 0.125F : 0.25F)) : product;
        }
    }
    for (int i = 0; i < length; i++)
        line[i * stride] = x[i];
}

static void undo_dwt(form *f, int index, plane values) {
    int wavelet = option(f->rig, "wavelet"), levels = option(f->rig, "levels");
    float low = wavelet == CDF97 ? 1.149604399F : 1.41421356F;
    float high = wavelet == CDF97 ? -0.869864452F : -0.70710678F;
    f->grid_width = UP(f->width, 1 << option(f->rig, "drop"));
    f->grid_height = UP(f->height, 1 << option(f->rig, "drop"));
    for (int level = levels; level > 0; level--) {
        int width = UP(f->width, 1 << (level - 1)), height = UP(f->height, 1 << (level - 1));
        float finer = 1, step = fmaxf(f->step, (float)(1 << level) / 8);
        for (int i = 1; i < level; i++)
            finer = finer * low * low;
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                bool top = y < UP(height, 2), left = x < UP(width, 2);
                float gain = finer * (top ? low : high) * (left ? low : high);
                if (level == levels || !top || !left)
                    values[y][x] = steps_at(f, index, x, y) * (step * 16 / gain);
            }
            undo_lifting(wavelet, values[y], 1, width);
        }
        for (int x = 0; x < width; x++)
            undo_lifting(wavelet, (float *)values + x, MAX_SIDE, height);
    }
}

/* ---- Pixels ---- */

static unsigned byte(float value) {
    return rounded(DW_CLAMP(value / 16, 0, 255));
}

static unsigned depth_at(const form *f, float value, int x, int y) {
    const dw_format *format = &f->rig->format;
    const uint8_t *patches = f->rig->carried + 2 * f->grid_width * f->grid_height;
    const uint8_t *holes = patches + 2 * f->width * f->height + y * bit_row(f->width);
    unsigned patch = dw_load16(patches + 2 * (y * f->width + x));
    if (bit(holes, x) || patch)
        return bit(holes, x) ? format->hole : patch ^ format->hole;
    float s = value / 16, k = fmin(floor(sqrt(10000.0 * format->units_per_metre / 29)), 2047);
    if (format->pixel == DW_PIXEL_DISPARITY)
        return rounded(DW_CLAMP(s, 0, 2047));
    s = s > k ? k * k / fmaxf(2 * k - s, 1.0F / 1024) : s;
    return rounded(DW_CLAMP(s, 0, 65535));
}

static void check_pixel(const form *f, plane *values, int x, int y) {
    const uint8_t *out = f->rig->output;
    int at = y * f->width + x;
    float v = values[0][y][x];
    if (f->depth) {
        CHECK(dw_load16(out + 2 * at) == depth_at(f, v, x, y));
    } else if (f->planes == 3) {
        float co = values[1][y][x], cg = values[2][y][x];
        CHECK(out[3 * at] == byte(v - cg + co) && out[3 * at + 1] == byte(v + cg) &&
              out[3 * at + 2] == byte(v - cg - co));
    } else if (f->planes == 4) {
        for (int i = 0; i < 4; i++)
            CHECK(out[(2 * y + i / 2) * 2 * f->width + 2 * x + i % 2] == byte(values[i][y][x]));
    } else {
        CHECK(out[at] == byte(v));
    }
}

static void check_transform(const stage_rig *rig) {
    static plane values[4];
    const dw_format *format = &rig->format;
    int half = is_mosaic(format);
    form f = {rig, format->width >> half, format->height >> half,
              half ? 4 : dw_pixel_channels(format->pixel),
              .depth = dw_pixel_is_depth(format->pixel)};
    float q = option(rig, "quality"), middle = f.depth ? 4 * option(rig, "tolerance") : 24;
    f.step = 1 + (middle - 1) * (q < 50 ? 50 / q : (100 - q) / 50);
    for (int i = 0; i < f.planes; i++)
        (strcmp(rig->type->syntax.name, "dct") == 0 ? undo_dct : undo_dwt)(&f, i, values[i]);
    for (int y = 0; y < f.height; y++)
        for (int x = 0; x < f.width; x++)
            check_pixel(&f, values, x, y);

    size_t words = f.planes * f.grid_width * f.grid_height;
    words += f.depth ? f.height * (f.width + bit_row(f.width) / 2) : 0;
    uint32_t width = f.depth ? 8 * UP(f.width, 8) : f.grid_width;
    dw_format carried = {DW_PIXEL_METRIC, width, UP(words, width), 1000};
    CHECK(dw_format_equal(&rig->traits.carried, &carried));
}

static void check_dither(const stage_rig *rig) {
    const dw_format *format = &rig->format;
    bool depth = dw_pixel_is_depth(format->pixel);
    size_t height = format->height >> is_mosaic(format), samples = rig->size / height >> depth;
    unsigned bits = option(rig, "bits"), top = (1U << bits) - 1;
    CHECK(bits > 0 && top > 0 && samples > 0);
    size_t width = (bits + depth) * bit_row(samples), tiles = UP(samples, 4);
    size_t range_rows = depth ? UP(4 * tiles * UP(height, 4), width) : 0;
    CHECK(dw_format_equal(&rig->traits.carried,
                          &(dw_format){DW_PIXEL_GRAY, width, height + range_rows}));

    for (size_t at = 0; at < height * samples; at++) {
        size_t x = at % samples, y = at / samples;
        unsigned level = 0;
        for (unsigned i = 0; i < bits + depth; i++)
            level |= bit(rig->carried + y * width + i * bit_row(samples), x) << i;
        if (!depth) {
            CHECK(rig->output[at] == (level * 255 + top / 2) / top);
            continue;
        }
        const uint8_t *range = rig->carried + height * width + y / 4 * 4 * tiles + x / 4;
        float span = range[2 * tiles] + 256 * range[3 * tiles];
        uint16_t value = range[0] + 256 * range[tiles] + (int)rounded(level * fmaxf(span / top, 1));
        value -= value == format->hole;
        CHECK(dw_load16(rig->output + 2 * at) == (level > top ? format->hole : value));
    }
}

/* Words that are mostly small, so that few pixels are clamped and few are patched. */
static void fill(stage_rig *rig, bool any_content, uint64_t *seed) {
    for (size_t i = 0; i < rig->carried_size; i += 2) {
        uint64_t random = dw_random(seed);
        unsigned word = any_content || random % 997 == 0 ? random >> 32 : random >> 32 & 62;
        dw_store16(rig->carried + i,
                   any_content || random % 3 == 0 ? word - (random % 5 == 0 && word) : 0);
    }
}

KERNEL_TEST(carried_forms_decode_as_specified) {
    static const char *const stages[] = {"dct:quality=80",
                                         "dct:quality=30:keep=14:tolerance=3",
                                         "dct:keep=1",
                                         "dwt:quality=70",
                                         "dwt:wavelet=haar:quality=45:drop=1",
                                         "dwt:wavelet=cdf97:quality=60",
                                         "dwt:wavelet=cdf97:levels=8:drop=2",
                                         "dither",
                                         "dither:bits=6",
                                         "dither:bits=11"};
    static const uint32_t sizes[][2] = {{1, 1}, {2, 6}, {9, 3}, {67, 21}, {150, 18}};
    uint64_t seed = 7;
    for (size_t i = 0; i < DW_COUNT(stages) * DW_COUNT(sizes) * STAGE_RIG_KINDS; i++) {
        const char *stage = stages[i / STAGE_RIG_KINDS / DW_COUNT(sizes)];
        const uint32_t *size = sizes[i / STAGE_RIG_KINDS % DW_COUNT(sizes)];
        dw_format format = stage_rig_format(i % STAGE_RIG_KINDS, size[0], size[1]);
        bool dither = strncmp(stage, "dither", 6) == 0;
        if (strcmp(stage, "dither:bits=11") == 0 && !dw_pixel_is_depth(format.pixel))
            continue;
        stage_rig rig = stage_rig_open(stage, &format, 1);
        for (int any_content = 0; any_content < 2; any_content++) {
            fill(&rig, any_content, &seed);
            rig.type->inverse(rig.state, rig.carried, rig.output);
            (dither ? check_dither : check_transform)(&rig);
        }
        stage_rig_close(&rig);
    }
}
