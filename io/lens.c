#include "io/lens.h"

#include "common/geometry/calibration.h"
#include "common/geometry/kinect.h"

dw_intrinsics dw_intrinsics_fit(const dw_intrinsics *lens, const dw_format *from,
                                const dw_format *to) {
    if (to->width == 0)
        return *lens;
    double scale = (double)to->width / from->width;
    dw_intrinsics scaled = dw_intrinsics_scale(lens, scale, scale);
    scaled.cy += (to->height - from->height * scale) / 2;
    return scaled;
}

dw_intrinsics dw_typical_intrinsics(const dw_format *format) {
    static const dw_format kinect = {DW_PIXEL_DISPARITY, DW_KINECT_WIDTH, DW_KINECT_HEIGHT};
    dw_intrinsics lens = dw_kinect_calibration(NULL, NULL).intrinsics[DW_DEPTH];
    return dw_intrinsics_fit(&lens, &kinect, format);
}
