/* A Kinect as a source, through libfreenect. */
#pragma once

#include "source/driver.h"

/* Of the places where libfreenect looks for audios.bin, the one that a service can see too. */
#define DW_FIRMWARE_FOLDER "/usr/local/share/libfreenect"

typedef struct dw_kinect_options {
    int video; /* RGB, Bayer or infrared */
    bool high_resolution;
    bool outlasts_dump; /* the end of fakenect's dump is an unplug, not DW_END */
} dw_kinect_options;

extern const dw_source_type dw_kinect_source;

/* Opens "kinect", "kinect:N" or "kinect:SERIAL". */
dw_driver_open dw_kinect_open;

/* Whether this build, and the libfreenect that is installed, could open one. */
dw_status dw_kinect_check_library(dw_error *error);
