/* A Kinect as a source, through libfreenect. */
#pragma once

#include "source/driver.h"

/* Of the places where libfreenect looks for audios.bin, the one that a service can see too. */
#define DW_FIRMWARE_FOLDER "/usr/local/share/libfreenect"

/* The `extra` of dw_kinect_open. */
typedef struct dw_kinect_options {
    dw_pixel video;       /* DW_PIXEL_RGB, DW_PIXEL_BAYER, or DW_PIXEL_GRAY for infrared */
    bool high_resolution; /* video at 1280x1024 and 10 fps */
    bool motor;           /* open it from the start, which spares a second opening */
    bool wait;            /* a Kinect that is absent at the start is waited for, not an error */
    bool endless;         /* the end of fakenect's dump is an unplug, not DW_END */
} dw_kinect_options;

/* Opens "kinect", "kinect:N" or "kinect:SERIAL". Capture starts with the first read. From then on
 * an unplugged or stalled device gives DW_NOTICE_NO_CAMERA and time-outs, until capture resumes
 * with DW_NOTICE_STREAMING. A slow reader loses the oldest frames, but under fakenect, where the
 * source is not live, it loses none. */
dw_driver_open dw_kinect_open;
