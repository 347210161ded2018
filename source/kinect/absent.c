/* Takes the place of the capture in a build without libfreenect's headers. */
#include "common/base/error.h"
#include "source/kinect/kinect.h"

dw_status dw_kinect_open(const dw_driver_setup *setup, dw_driver **driver, dw_error *error) {
    (void)setup, (void)driver;
    return dw_kinect_check_library(error);
}

dw_status dw_kinect_check_library(dw_error *error) {
    return dw_fail(error, DW_ERROR_UNSUPPORTED,
                   "this build cannot open a Kinect; install libfreenect-dev and build again, or "
                   "use the source 'demo'");
}
