/* AprilTags of the family 36h11, through libapriltag, which is loaded only when it is needed. */
#pragma once

#include <stdio.h>

#include "depthwire.h"

/* The most tags that are taken from one picture. */
#define ALIGN_MAX_TAGS 16

typedef struct align_detection {
    int id;
    /* Of the black square, as column and row: bottom left, bottom right, top right, top left. */
    float corners[4][2];
} align_detection;

typedef struct align_detector align_detector;

dw_status align_detector_create(align_detector **detector, dw_error *error);
void align_detector_destroy(align_detector *detector);

/* Looks in a colour or grey image. */
dw_status align_detect(align_detector *detector, const dw_image *picture,
                       align_detection found[ALIGN_MAX_TAGS], size_t *count, dw_error *error);

/* Writes tag 0 as an SVG page that fits both A4 and Letter. */
void align_draw_tag(align_detector *detector, FILE *page);
