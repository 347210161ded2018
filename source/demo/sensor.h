/* Turns rendered rows into what a Kinect would report: shadows, ragged edges, flicker and grain. */
#pragma once

#include "source/demo/render.h"

#define DW_FLICKER_SIDE 256
#define DW_GRAIN_COUNT 32768

typedef struct dw_demo_sensor {
    int width;
    int shadow_slope; /* the nearness of one pixel of parallax between camera and projector */
    /* The depth value for each nearness, down to half a metre. */
    uint16_t readings[2 * DW_NEARNESS_AT_ONE_METRE];
    /* Noise is read from these at an offset that changes with the frame. */
    int8_t flicker[DW_FLICKER_SIDE][2 * DW_FLICKER_SIDE];
    int8_t grain[DW_GRAIN_COUNT + DW_MAX_SIDE];
} dw_demo_sensor;

void dw_demo_sensor_init(dw_demo_sensor *sensor, const dw_format *depth, double focal_length);

/* Each writes that row of the frame's image. */
void dw_demo_sense_depth(const dw_demo_sensor *sensor, uint64_t frame, const dw_demo_row *row,
                         uint16_t *depth);
void dw_demo_sense_infrared(const dw_demo_sensor *sensor, const dw_demo_row *row,
                            uint8_t *infrared);
void dw_demo_sense_confidence(const dw_demo_sensor *sensor, const dw_demo_row *row,
                              const uint16_t *depth, uint8_t *confidence);
void dw_demo_sense_color(const dw_demo_sensor *sensor, uint64_t frame, const dw_demo_row *row,
                         uint8_t *mosaic);
