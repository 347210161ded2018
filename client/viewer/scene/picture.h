/* A frame made ready to show: millimetres, RGB that lies over them if it can, and other streams. */
#pragma once

#include "client/viewer/scene/space.h"
#include "common/geometry/calibration.h"
#include "proto/message.h"

/* Running totals, so that a picture that is dropped on its way to the screen is still counted. */
typedef struct dw_progress {
    uint64_t frames; /* skipped ones too */
    uint64_t bytes[DW_STREAM_COUNT];
} dw_progress;

/* Holds no pointers but those of its images. */
typedef struct dw_picture {
    /* Depth is 0 for a hole. An image that has a format but no pixels was decoded by a browser, and
     * goes to the GPU by another way. */
    dw_image images[DW_STREAM_COUNT];
    dw_lens lens;          /* of the depth image */
    dw_pose on_device;     /* from that camera to the device */
    dw_pose pose;          /* from the device to the world */
    bool overlaid;         /* colour lies over depth */
    double color_scale[2]; /* colour pixels in a depth pixel, across and down */
    dw_span bulk;          /* holds all but the outermost readings */
    float middle;          /* the median reading; 0 if there are none */

    dw_description description;
    uint64_t sequence;
    uint64_t index; /* in a source that seeks */
    int64_t host_time_ns, issued_time_ns;
    dw_progress progress;
} dw_picture;

/* All zero is a new maker. */
typedef struct dw_picture_maker {
    dw_picture latest;
    dw_small_message described; /* what `geometry` was built for */
    dw_geometry *geometry;
    dw_view view;
    dw_pool *pools[DW_STREAM_COUNT];
    bool unregistered; /* set it first to keep depth in its own camera's view */
    bool jumped;       /* set it after a seek, so that the gap does not count as skipped frames */
} dw_picture_maker;

void dw_picture_maker_destroy(dw_picture_maker *maker);

/* Brings `maker->latest` up to date. An image that the frame lacks stays as it was. */
dw_status dw_picture_make(dw_picture_maker *maker, const dw_description *description,
                          const dw_frame *frame, dw_error *error);

dw_picture dw_picture_share(const dw_picture *picture);
void dw_picture_release(dw_picture *picture);

static inline bool dw_picture_has(const dw_picture *picture, dw_stream stream) {
    return picture->images[stream].format.pixel != DW_PIXEL_NONE;
}
