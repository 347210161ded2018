/* Where a tag is, from its corners in a picture and the depth on it. Its size need not be known. */
#pragma once

#include "common/geometry/vec3.h"
#include "tools/align/apriltag.h"

typedef struct align_cloud {
    size_t count;
    dw_vec3 *points;    /* in the depth camera's axes; NaN for a hole */
    float (*places)[2]; /* of each in the picture */
} align_cloud;

typedef struct align_tag {
    int id;
    /* From the tag to the depth camera. A tag's axes start at its middle: x to the right, y up the
     * page, and z out of it. */
    dw_pose pose;
    double side; /* of the black square, in metres */
} align_tag;

/* DW_ERROR_DATA if too little of the tag has depth, or that depth is no flat square. */
dw_status align_tag_measure(const align_detection *detection, const align_cloud *cloud,
                            align_tag *tag, dw_error *error);
