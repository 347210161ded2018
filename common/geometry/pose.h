/* Rigid motions. A result is known only if all that it is made from is. */
#pragma once

#include "depthwire.h"

#define DW_POSE_IDENTITY ((dw_pose){true, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}})

/* First `inner`, then `outer`: camera to device, then device to world, gives camera to world. */
dw_pose dw_pose_compose(const dw_pose *outer, const dw_pose *inner);
dw_pose dw_pose_invert(const dw_pose *pose);

/* Quaternions are x, y, z, w, as in ROS and TUM. One that is given need not have the length 1. */
dw_pose dw_pose_from_quaternion(const double translation[3], const double quaternion[4]);
void dw_pose_quaternion(const dw_pose *pose, double quaternion[4]);

/* The pose `share` of the way from one known pose to another. The rotation is blended along a
 * straight line, which suits poses that are close. */
dw_pose dw_pose_interpolate(const dw_pose *from, const dw_pose *to, double share);

/* A 4x4 matrix by rows. DW_ERROR_USAGE for one that is not a rigid motion. */
dw_status dw_pose_from_matrix(const double matrix[16], dw_pose *pose, dw_error *error);
void dw_pose_matrix(const dw_pose *pose, double matrix[16]);

/* DW_ERROR_USAGE for a known pose that scales, shears or mirrors by more than rounded numbers do.
 */
dw_status dw_pose_check(const dw_pose *pose, dw_error *error);
