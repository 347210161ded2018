/* Makes a camera's description, and each frame's pose, of its lenses, transforms and images. */
#pragma once

#include "io/ros/assembler.h"
#include "io/ros/pairing.h"
#include "io/ros/tf_tree.h"

typedef struct ros_stated_lens {
    bool has_info, refused;
    ros_camera_info_fields info; /* without its text */
    dw_distortion_model model;
} ros_stated_lens;

typedef struct ros_describer {
    /* The caller sets these, and zeroes the rest. */
    ros_assembler_setup setup;
    ros_tf_tree *tree;

    ros_stated_lens lenses[DW_STREAM_COUNT];
    dw_description description;
} ros_describer;

dw_status ros_describer_take_info(ros_describer *self, dw_stream stream, ros_bytes message,
                                  dw_error *error);

/* Whether a lens, a rate or a transform is still unknown for some image that is queued. */
bool ros_describer_lacks_calibration(const ros_describer *self, const ros_pairing *pairing);

/* Brings the description up to a frame of these `images`, of which `streams` are there, and returns
 * its pose. `sent` is what came with them in our own transport, or NULL. */
dw_pose ros_describer_update(ros_describer *self, const ros_pairing *pairing,
                             const ros_queued *images, unsigned streams,
                             const dw_description *sent);

/* Tells the user `what` and `detail` of a stream's topic. */
void ros_describer_remark(const ros_describer *self, dw_stream stream, const char *what,
                          const char *detail);
