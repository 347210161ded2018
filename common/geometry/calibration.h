/* What a description says about its cameras, and what follows from that. */
#pragma once

#include "common/geometry/pose.h"
#include "common/image/image.h"

typedef struct dw_lens {
    dw_intrinsics intrinsics;
    dw_distortion distortion;
} dw_lens;

static inline dw_lens dw_lens_of(const dw_calibration *calibration, dw_stream stream) {
    return (dw_lens){calibration->intrinsics[stream], calibration->distortions[stream]};
}

/* Whether the lens differs from its pinhole. */
bool dw_distorts(const dw_distortion *distortion);

#define DW_LAST_DISTORTION DW_DISTORTION_FISHEYE
/* As in camera.json: "none", "brown_conrady" and so on. */
const char *dw_distortion_name(dw_distortion_model model);
unsigned dw_distortion_coefficient_count(dw_distortion_model model);

/* Whether a camera could have them. */
bool dw_intrinsics_are_plausible(const dw_intrinsics *intrinsics);

/* The same camera with `across` and `down` times as many pixels. */
dw_intrinsics dw_intrinsics_scale(const dw_intrinsics *camera, double across, double down);

/* DW_ERROR_USAGE, naming the stream, for a lens or pose that no camera has. */
dw_status dw_calibration_check(const dw_calibration *calibration, dw_error *error);

/* Whether depth is registered by a Kinect's own tables, for want of the colour camera's pose. */
bool dw_registers_as_kinect(const dw_description *description);

/* ---- Origins ---- */

#define DW_LAST_ORIGIN DW_CALIBRATION_GENERATED

static inline bool dw_origin_is_assumed(dw_calibration_origin origin) {
    return origin == DW_CALIBRATION_NOMINAL || origin == DW_CALIBRATION_CONVENTION;
}

/* As in camera.json: "nominal", "device" and so on. */
const char *dw_origin_name(dw_calibration_origin origin);
/* For people: "from the device", "assumed: ..." and so on. */
const char *dw_origin_text(dw_calibration_origin origin);

/* Writes a sentence that names all that is assumed about the streams. False if nothing is. */
bool dw_describe_assumptions(const dw_description *description, char *text, size_t capacity);
