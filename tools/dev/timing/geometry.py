#!/usr/bin/python3
"""Times registration and points at 848x480 beside OpenCV, for several kinds of lens.

    PYTHONPATH=build/client/python tools/dev/timing/geometry.py [SOURCE]

SOURCE gives the depth, which is mirrored out to that size. The colour camera is 50 mm to the side
and slightly turned. Each has one thread, and the best round counts.
"""

import importlib
import logging
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import depthwire
import numpy as np
from depthwire.description import Model
from tables import Cell, table

cv2 = importlib.import_module("cv2")
WIDTH, HEIGHT, FRAMES, ROUNDS = 848, 480, 4, 15


class Lens(NamedTuple):
    focal_length: float
    model: Model = "none"
    coefficients: tuple[float, ...] = ()

    def matrix(self) -> Any:
        focal = self.focal_length
        return np.array([[focal, 0, WIDTH / 2], [0, focal, HEIGHT / 2], [0, 0, 1.0]])

    def distortion(self) -> depthwire.Distortion:
        return depthwire.Distortion(self.model, self.coefficients)


BARREL = Lens(600, "brown_conrady", (-0.16, 0.05, 0.001, -0.002, 0))
PINCUSHION = Lens(610, "brown_conrady", (0.08, -0.1, -0.001, 0.001, 0.03))
RATIONAL = Lens(600, "brown_conrady", (0.5, -2.6, 0.001, 0.0005, 1.5, 0.38, -2.4, 1.43))
FISHEYE = Lens(425, "fisheye", (0.03, -0.02, 0.01, -0.002))
CAMERAS = {
    "Pinholes; colour is narrower": (Lens(425), Lens(612)),
    "Brown-Conrady; colour is narrower": (BARREL._replace(focal_length=500), PINCUSHION),
    "Brown-Conrady; the same view": (BARREL, PINCUSHION),
    "With eight coefficients": (RATIONAL, RATIONAL),
    "Fisheye": (FISHEYE, FISHEYE),
}
POSE = np.eye(4)
POSE[:3, :3], POSE[:3, 3] = cv2.Rodrigues((0.003, 0.006, 0.004))[0], (0.05, 0.001, -0.002)


def best_ms(path: Path, work: Callable[[Any], object]) -> float:
    """A frame keeps its registered depth, so each round reads the frames again."""
    times = []
    with depthwire.open(path, threads=1) as source:
        for _ in range(ROUNDS):
            frames = [source[index] for index in range(FRAMES)]
            start = time.thread_time()
            while frames:
                work(frames.pop())
            times.append(time.thread_time() - start)
    return min(times) * 1000 / FRAMES


def time_cameras(images: list[Any], depth: Lens, color: Lens, path: Path) -> list[Cell]:
    with depthwire.record(
        path,
        intrinsics=depth.matrix(),
        distortion=depth.distortion(),
        color_intrinsics=color.matrix(),
        color_distortion=color.distortion(),
        color_pose=POSE,
        force=True,
    ) as out:
        for image in images:
            out.write(image, np.zeros((HEIGHT, WIDTH), np.uint8))

    def opencv(frame: Any) -> object:
        lenses = depth.matrix(), color.matrix(), np.array(color.coefficients)
        return cv2.rgbd.registerDepth(*lenses, np.linalg.inv(POSE), frame.depth, (WIDTH, HEIGHT))

    registered = best_ms(path, lambda frame: frame.registered_mm)
    peer = None if color.model == "fisheye" else best_ms(path, opencv) / registered
    points = best_ms(path, lambda frame: frame.points())
    return [registered, peer, points, best_ms(path, lambda frame: frame.points(registered=True))]


def main(source: str = f"demo:{WIDTH}x{HEIGHT}") -> None:
    logging.disable()
    cv2.setNumThreads(1)
    with depthwire.open(source, streams="depth", frames=FRAMES) as frames:
        found = [np.asarray(frame.depth_mm) for frame in frames]
    padding = (0, HEIGHT), (0, WIDTH)
    images = [np.pad(image, padding, "reflect")[:HEIGHT, :WIDTH] for image in found]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "frames.dwr"
        rows = [[name, *time_cameras(images, *lenses, path)] for name, lenses in CAMERAS.items()]
    heads = "Lenses", "Registration", "Speed, OpenCV = 1", "Points", "Registered points"
    print(table(heads, rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
