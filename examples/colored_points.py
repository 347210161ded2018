"""Saves one frame as rows of x, y, z in metres and red, green, blue.

    python3 colored_points.py demo cloud.npy
"""

import sys

import depthwire
import numpy as np

with depthwire.open(sys.argv[1], timeout=10) as cam:
    for frame in cam:
        points, color = frame.points(registered=True), frame.color
        if points is not None and color is not None:
            # The two have one view, but need not have one size.
            rows, columns = (
                ((np.arange(ours) + 0.5) * theirs / ours).astype(int)
                for ours, theirs in zip(points.shape[:2], color.shape)
            )
            cloud = np.dstack([points, color[rows][:, columns]])[np.isfinite(points[..., 2])]
            np.save(sys.argv[2], cloud)
            print(f"{len(cloud)} points")
            break
