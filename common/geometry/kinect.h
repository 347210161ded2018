/* What follows from a Kinect's factory calibration. The numbers equal libfreenect's, and any
 * parameters, however wild, are safe. */
#pragma once

#include "common/geometry/geometry.h"

/* Places in dw_kinect_parameters.registration. The warp from the depth image to the colour image is
 * a cubic in x and y for each axis, given by its forward differences. */
typedef enum dw_kinect_term {
    DW_KINECT_AX = 1,
    DW_KINECT_BX,
    DW_KINECT_CX,
    DW_KINECT_DX,
    DW_KINECT_DX_START,
    DW_KINECT_AY,
    DW_KINECT_BY,
    DW_KINECT_CY,
    DW_KINECT_DY,
    DW_KINECT_DY_START,
    DW_KINECT_DXDX_START = 17,
    DW_KINECT_DXDY_START,
    DW_KINECT_DYDX_START,
    DW_KINECT_DYDY_START,
    DW_KINECT_DXDXDX_START,
    DW_KINECT_DYDXDX_START,
    DW_KINECT_DXDXDY_START,
    DW_KINECT_DYDXDY_START,
    DW_KINECT_DYDYDX_START = 26,
    DW_KINECT_DYDYDY_START = 28
} dw_kinect_term;

/* Registration drops readings from this distance on. */
#define DW_KINECT_MAX_MILLIMETRES 10000
/* The parts of a pixel that shifts and warped columns count. */
#define DW_KINECT_SUBPIXELS 256

#define DW_KINECT_PIXELS (DW_KINECT_WIDTH * DW_KINECT_HEIGHT)

static inline bool dw_format_has_kinect_size(const dw_format *format) {
    return format->width == DW_KINECT_WIDTH && format->height == DW_KINECT_HEIGHT;
}

/* A typical device. */
extern const dw_kinect_parameters dw_kinect_nominal;

/* A device with the typical raw values and this focal length in pixels, whose registration moves
 * nothing: for passing other cameras off as a Kinect. */
dw_kinect_parameters dw_kinect_imitate(double focal_length);

/* Whether the distances are positive and in a range that a camera could have. */
bool dw_kinect_is_plausible(const dw_kinect_parameters *kinect);

/* The whole calibration of a Kinect's streams. NULL or implausible parameters give the nominal
 * ones, marked so. `color` is the colour stream's format, or NULL: its intrinsics follow its size,
 * and infrared (DW_PIXEL_GRAY) is seen by the depth camera itself. */
dw_calibration dw_kinect_calibration(const dw_kinect_parameters *kinect, const dw_format *color);

/* From the colour camera to the depth camera: the pose that, with both lenses, comes nearest to
 * registration. Slight turns about x and y are in the colour camera's cx and cy. */
dw_pose dw_kinect_color_pose(const dw_kinect_parameters *kinect);

/* libfreenect's raw_to_mm_shift[disparity], but 0 for a hole and for whatever is no distance of 1
 * to 65535 mm. (Its FREENECT_DEPTH_MM images then cap this at DW_KINECT_MAX_MILLIMETRES.) */
uint16_t dw_kinect_millimetres(const dw_kinect_parameters *kinect, unsigned disparity);

/* The nearest disparity; DW_DISPARITY_HOLE if the distance is 0 or has none. */
uint16_t dw_kinect_disparity(const dw_kinect_parameters *kinect, double millimetres);

/* libfreenect's depth_to_rgb_shift[millimetres]: what the distance adds to a warped column. */
int32_t dw_kinect_shift(const dw_kinect_parameters *kinect, unsigned millimetres);

/* Row `y` of libfreenect's registration_table: each pixel's column (in subpixels, before the shift)
 * and row in a 640x480 colour image. The column is DW_KINECT_OUTSIDE for a pixel out of view. */
#define DW_KINECT_OUTSIDE (2 * DW_KINECT_WIDTH * DW_KINECT_SUBPIXELS)
void dw_kinect_warp_row(const dw_kinect_parameters *kinect, unsigned y,
                        int32_t places[DW_KINECT_WIDTH][2]);
