/* The tree of frames that /tf and /tf_static build, with a short history of what moves. */
#pragma once

#include "io/ros/messages.h"

typedef struct ros_tf_tree ros_tf_tree;

/* NULL when out of memory. */
ros_tf_tree *ros_tf_tree_create(void);
void ros_tf_tree_destroy(ros_tf_tree *tree);

/* Takes a TFMessage. DW_ERROR_LIMIT past 4096 frames, of which the first are kept. */
dw_status ros_tf_tree_take(ros_tf_tree *tree, ros_bytes message, bool is_static, dw_error *error);

/* Forgets the history of what moves, as after a seek. */
void ros_tf_tree_rewind(ros_tf_tree *tree);

/* Where a frame lies in one further up. */
typedef struct ros_placement {
    const char *frame_id; /* of that one; valid until the tree changes */
    dw_pose pose;
    bool awaited; /* the pose is not known, but transforms that would tell it are due */
} ros_placement;

/* In the furthest frame that static transforms lead to, which may be the frame itself. */
ros_placement ros_tf_tree_mount(const ros_tf_tree *tree, const char *frame_id);

/* In the root of its tree. Poses are interpolated, and never extrapolated. */
ros_placement ros_tf_tree_root(const ros_tf_tree *tree, const char *frame_id, int64_t stamp_ns);
