"""Prints how far away the nearest thing is, for each frame of a source.

    python3 nearest.py demo 30
"""

import sys

import depthwire

source = sys.argv[1] if len(sys.argv) > 1 else "demo"
frames = int(sys.argv[2]) if len(sys.argv) > 2 else None

with depthwire.open(source, streams="depth", frames=frames) as cam:
    for frame in cam:
        millimetres = frame.depth_mm
        if millimetres is not None and millimetres.any():
            print(f"frame {frame.sequence}: {millimetres[millimetres > 0].min()} mm")
