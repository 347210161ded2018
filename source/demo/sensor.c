#include "source/demo/sensor.h"

#include <math.h>
#include <string.h>

#include "common/base/util.h"
#include "common/geometry/kinect.h"

/* A Kinect matches windows of about this many pixels a side, so its errors are as wide. */
#define MATCH_WINDOW 5
/* Flicker past this takes the reading from a neighbour. */
#define RAGGED 5
/* It has no reading in the last 8 of its 640 columns. */
#define BLIND_SHARE 80
/* Shadows are rare, so this many pixels are tested for one at a time. */
#define SMOOTH_RUN 32

/* Sums of white noise over a sliding window, which wrap round at the edges of the square. */
static void make_flicker(dw_demo_sensor *sensor, uint64_t *random) {
    enum { SIDE = DW_FLICKER_SIDE };
    int8_t(*square)[2 * SIDE] = sensor->flicker;
    for (int y = 0; y < SIDE; y++) {
        int8_t white[SIDE];
        for (int x = 0; x < SIDE; x++)
            white[x] = (int8_t)(dw_random(random) % 9 - 4);
        for (int x = 0; x < SIDE; x++) {
            int sum = 0;
            for (int i = 0; i < MATCH_WINDOW; i++)
                sum += white[(x + i) % SIDE];
            square[y][SIDE + x] = (int8_t)sum;
        }
    }
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            int sum = 0;
            for (int i = 0; i < MATCH_WINDOW; i++)
                sum += square[(y + i) % SIDE][SIDE + x];
            square[y][x] = (int8_t)(sum / 3);
        }
    for (int y = 0; y < SIDE; y++)
        memcpy(square[y] + SIDE, square[y], SIDE);
}

void dw_demo_sensor_init(dw_demo_sensor *sensor, const dw_format *depth, double focal_length) {
    const dw_kinect_parameters *kinect = &dw_kinect_nominal;
    double baseline = kinect->emitter_distance / 100;
    sensor->width = depth->width;
    sensor->shadow_slope = DW_MIN(DW_NEARNESS_AT_ONE_METRE / (focal_length * baseline), 4096);

    sensor->readings[0] = depth->hole;
    for (size_t nearness = 1; nearness < DW_COUNT(sensor->readings); nearness++) {
        double millimetres = 1000.0 * DW_NEARNESS_AT_ONE_METRE / nearness;
        bool in_range = millimetres < DW_KINECT_MAX_MILLIMETRES;
        uint16_t disparity = dw_kinect_disparity(kinect, in_range ? millimetres : 0);
        sensor->readings[nearness] =
            depth->pixel == DW_PIXEL_DISPARITY
                ? disparity
                : (uint16_t)lround(dw_kinect_millimetres(kinect, disparity) * 0.001 /
                                   dw_format_unit(depth));
    }

    uint64_t random = 1;
    make_flicker(sensor, &random);
    for (size_t i = 0; i < DW_COUNT(sensor->grain); i++)
        sensor->grain[i] = (int8_t)(__builtin_popcount(dw_random(&random) & 0x3ff) - 5);
}

/* Whether no pixel of the run stands far enough before its left neighbour to shade it. */
static bool is_smooth(const int16_t *nearness, int slope) {
    int16_t steepest = 0;
    for (int x = 0; x < SMOOTH_RUN; x++)
        steepest = DW_MAX(steepest, (int16_t)(nearness[x + 1] - nearness[x]));
    return steepest <= slope;
}

/* The projector is to the right of the camera, so things throw shadows to their left. A pixel is
 * lit if the projector sees it further left than all that came before. */
static void cast_shadows(const dw_demo_sensor *sensor, const int16_t *nearness, int16_t *lit) {
    int x = sensor->width - sensor->width / BLIND_SHARE, slope = sensor->shadow_slope;
    memcpy(lit, nearness, x * sizeof *lit);
    memset(lit + x, 0, (sensor->width - x) * sizeof *lit);
    for (int leftmost = INT32_MAX; x > 0;) {
        int end = DW_MAX(x - SMOOTH_RUN, 0);
        if (leftmost != INT32_MAX && end > 0 && lit[x] && is_smooth(nearness + end, slope))
            x = end + 1;
        while (x > end) {
            x--;
            int projected = x * slope - nearness[x];
            leftmost = DW_MIN(leftmost, projected);
            lit[x] = projected == leftmost ? nearness[x] : 0;
        }
    }
}

static void add_flicker(const int16_t *nearness, const int8_t *fixed, const int8_t *changing,
                        int count, uint16_t *noisy) {
    for (int x = 0; x < count; x++) {
        int16_t noise = fixed[x] + changing[x];
        int16_t left = nearness[x - 1], own = nearness[x], right = nearness[x + 1];
        int16_t seen = noise > RAGGED ? left : noise < -RAGGED ? right : own;
        int16_t sum = seen + noise;
        noisy[x] = DW_CLAMP(sum, 0, 2 * DW_NEARNESS_AT_ONE_METRE - 1);
    }
}

void dw_demo_sense_depth(const dw_demo_sensor *sensor, uint64_t frame, const dw_demo_row *row,
                         uint16_t *depth) {
    enum { SIDE = DW_FLICKER_SIDE };
    int width = sensor->width, y = row->y;
    int16_t padded[DW_MAX_SIDE + 2], *nearness = padded + 1;
    cast_shadows(sensor, row->nearness, nearness);
    nearness[-1] = nearness[0];
    nearness[width] = nearness[width - 1];
    uint64_t random = frame;
    for (int x = 0; x < width; x += SIDE) {
        uint64_t offset = dw_random(&random);
        add_flicker(nearness + x, sensor->flicker[(y + x / 3) % SIDE],
                    sensor->flicker[(y + (offset >> 32)) % SIDE] + offset % SIDE,
                    DW_MIN(SIDE, width - x), depth + x);
    }
    for (int x = 0; x < width; x++)
        depth[x] = sensor->readings[depth[x]];
}

/* The projector's pattern, which is brighter on what is nearer. */
void dw_demo_sense_infrared(const dw_demo_sensor *sensor, const dw_demo_row *row,
                            uint8_t *infrared) {
    const int8_t *pattern = sensor->flicker[row->y % DW_FLICKER_SIDE];
    for (int x = 0; x < sensor->width; x++) {
        int light = row->nearness[x] * (40 + pattern[x % DW_FLICKER_SIDE]) / 1280;
        infrared[x] = DW_CLAMP(light, 0, UINT8_MAX);
    }
}

void dw_demo_sense_confidence(const dw_demo_sensor *sensor, const dw_demo_row *row,
                              const uint16_t *depth, uint8_t *confidence) {
    for (int x = 0; x < sensor->width; x++)
        confidence[x] = depth[x] ? DW_CLAMP(row->nearness[x] / 20, 1, UINT8_MAX) : 0;
}

void dw_demo_sense_color(const dw_demo_sensor *sensor, uint64_t frame, const dw_demo_row *row,
                         uint8_t *mosaic) {
    uint64_t random = frame * DW_MAX_SIDE + row->y;
    const int8_t *grain = sensor->grain + dw_random(&random) % DW_GRAIN_COUNT;
    int width = sensor->width;
    for (int x = 0; x < width; x++) {
        int16_t sum = row->mosaic[x] + grain[x];
        mosaic[x] = DW_CLAMP(sum, 0, UINT8_MAX);
    }
}
