/* Lenses for images whose source states none. */
#pragma once

#include "depthwire.h"

/* The view of a camera whose images are `from`, on images that are `to`: as wide, with square
 * pixels, and cropped or extended about the middle row. An absent `to` changes nothing. */
dw_intrinsics dw_intrinsics_fit(const dw_intrinsics *lens, const dw_format *from,
                                const dw_format *to);

/* A typical Kinect's view. Its origin is DW_CALIBRATION_NOMINAL. */
dw_intrinsics dw_typical_intrinsics(const dw_format *format);
