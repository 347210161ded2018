/* A source seen as a Kinect: which of libfreenect's modes it can give, and its images in them. One
 * thread at a time. */
#pragma once

#include <libfreenect.h>

#include "proto/message.h"

typedef struct dw_camera {
    dw_source *source;          /* NULL while closed */
    dw_description description; /* also of the streams that are paused */
    dw_small_message described; /* the source's own, to see a change */
    dw_geometry *geometry;      /* built on first use */
    unsigned selected;          /* the streams that a server is sending */
    unsigned surplus_frames;    /* how many in a row had a stream that nobody wanted */
} dw_camera;

/* Opens the source that `depthwire run` handed over. */
dw_status dw_camera_open(dw_camera *camera, const dw_source_options *defaults, dw_error *error);
void dw_camera_close(dw_camera *camera);

/* As dw_source_read. A server is asked to pause the streams that are not `wanted`. */
dw_status dw_camera_read(dw_camera *camera, unsigned wanted, dw_frame *frame, int timeout_ms,
                         dw_error *error);

/* DW_ERROR_UNSUPPORTED, with the reason, if the source cannot give that mode. */
dw_status dw_camera_check(const dw_camera *camera, dw_stream stream,
                          const freenect_frame_mode *mode, dw_error *error);

/* Writes mode->bytes of an image that dw_camera_read gave. */
dw_status dw_camera_convert(dw_camera *camera, const dw_image *image,
                            const freenect_frame_mode *mode, void *pixels, dw_error *error);

/* The Kinect's own 32-bit clock. */
uint32_t dw_camera_timestamp(const dw_image *image);
