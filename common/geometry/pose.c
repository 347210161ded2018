#include "common/geometry/pose.h"

#include <math.h>

#include "common/base/error.h"

/* Allows for a matrix that was written with three decimals. */
#define TOLERANCE 5e-3
#define MAX_METRES 1e9

static double dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

dw_pose dw_pose_compose(const dw_pose *outer, const dw_pose *inner) {
    if (!outer->known || !inner->known)
        return (dw_pose){0};
    dw_pose both = {.known = true};
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            for (int i = 0; i < 3; i++)
                both.rotation[row][column] += outer->rotation[row][i] * inner->rotation[i][column];
        both.translation[row] =
            dot(outer->rotation[row], inner->translation) + outer->translation[row];
    }
    return both;
}

dw_pose dw_pose_invert(const dw_pose *pose) {
    dw_pose inverse = {.known = pose->known};
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            inverse.rotation[row][column] = pose->rotation[column][row];
        inverse.translation[row] = -dot(inverse.rotation[row], pose->translation);
    }
    return inverse;
}

dw_pose dw_pose_from_quaternion(const double translation[3], const double quaternion[4]) {
    double x = quaternion[0], y = quaternion[1], z = quaternion[2], w = quaternion[3];
    double s = 2 / (x * x + y * y + z * z + w * w);
    return (dw_pose){true,
                     {{1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)},
                      {s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)},
                      {s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)}},
                     {translation[0], translation[1], translation[2]}};
}

/* Each row is the quaternion times four times one of its terms. The longest is the most precise. */
void dw_pose_quaternion(const dw_pose *pose, double quaternion[4]) {
    const double(*r)[3] = pose->rotation;
    double xy = r[0][1] + r[1][0], xz = r[0][2] + r[2][0], yz = r[1][2] + r[2][1];
    double xw = r[2][1] - r[1][2], yw = r[0][2] - r[2][0], zw = r[1][0] - r[0][1];
    const double rows[4][4] = {{1 + r[0][0] - r[1][1] - r[2][2], xy, xz, xw},
                               {xy, 1 - r[0][0] + r[1][1] - r[2][2], yz, yw},
                               {xz, yz, 1 - r[0][0] - r[1][1] + r[2][2], zw},
                               {xw, yw, zw, 1 + r[0][0] + r[1][1] + r[2][2]}};
    int best = 3;
    for (int i = 0; i < 3; i++)
        best = rows[i][i] > rows[best][best] ? i : best;
    const double *row = rows[best];
    double length = copysign(sqrt(dot(row, row) + row[3] * row[3]), row[3]);
    for (int i = 0; i < 4; i++)
        quaternion[i] = row[i] / length;
}

dw_pose dw_pose_interpolate(const dw_pose *from, const dw_pose *to, double share) {
    double first[4], last[4], rotation[4], translation[3], cosine = 0;
    dw_pose_quaternion(from, first);
    dw_pose_quaternion(to, last);
    for (int i = 0; i < 4; i++)
        cosine += first[i] * last[i];
    for (int i = 0; i < 4; i++)
        rotation[i] = (1 - share) * first[i] + (cosine < 0 ? -share : share) * last[i];
    for (int i = 0; i < 3; i++)
        translation[i] = (1 - share) * from->translation[i] + share * to->translation[i];
    return dw_pose_from_quaternion(translation, rotation);
}

dw_status dw_pose_from_matrix(const double matrix[16], dw_pose *pose, dw_error *error) {
    *pose = (dw_pose){.known = true};
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            pose->rotation[row][column] = matrix[4 * row + column];
        pose->translation[row] = matrix[4 * row + 3];
    }
    const double *last = matrix + 12;
    if (!(fabs(last[0]) + fabs(last[1]) + fabs(last[2]) + fabs(last[3] - 1) < TOLERANCE))
        return dw_fail(error, DW_ERROR_USAGE,
                       "a pose's last row must be 0, 0, 0, 1; give the matrix by rows");
    return dw_pose_check(pose, error);
}

void dw_pose_matrix(const dw_pose *pose, double matrix[16]) {
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            matrix[4 * row + column] = pose->rotation[row][column];
        matrix[4 * row + 3] = pose->translation[row];
        matrix[12 + row] = 0;
    }
    matrix[15] = 1;
}

static bool is_rotation(const double r[3][3]) {
    for (int a = 0; a < 3; a++)
        for (int b = 0; b <= a; b++)
            if (!(fabs(dot(r[a], r[b]) - (a == b)) < TOLERANCE))
                return false;
    const double cross[3] = {r[0][1] * r[1][2] - r[0][2] * r[1][1],
                             r[0][2] * r[1][0] - r[0][0] * r[1][2],
                             r[0][0] * r[1][1] - r[0][1] * r[1][0]};
    return dot(cross, r[2]) > 0;
}

dw_status dw_pose_check(const dw_pose *pose, dw_error *error) {
    if (!pose->known)
        return DW_OK;
    if (!is_rotation(pose->rotation))
        return dw_fail(error, DW_ERROR_USAGE,
                       "a pose must turn and move, and this one scales, shears or mirrors");
    if (!(dot(pose->translation, pose->translation) < MAX_METRES * MAX_METRES))
        return dw_fail(error, DW_ERROR_USAGE, "a pose's translation must be finite, in metres");
    return DW_OK;
}
