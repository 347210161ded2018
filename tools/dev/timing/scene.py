#!/usr/bin/python3
"""Records a random scene, which shares nothing with the demo or with any clip.

    PYTHONPATH=build/client/python tools/dev/timing/scene.py OUT.dwr WIDTHxHEIGHT FRAMES [SEED]

A stereo camera pans across uneven surfaces that hide each other. Its depth has blotchy noise, steps
that grow with distance and holes at edges. Its colour is RGB with texture and grain.
"""

import sys
from typing import Any

import depthwire
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

SURFACES = 40
PAN_PIXELS = 3
BASELINE_MM = 50
SUBPIXELS = 32


def noise(random: np.random.Generator, shape: tuple[int, int], slope: float) -> Array:
    """Of unit deviation, with an amplitude that falls as the frequency to the power of `slope`."""
    frequency = np.hypot(np.fft.fftfreq(shape[0], 1)[:, None], np.fft.rfftfreq(shape[1], 1))
    frequency[0, 0] = np.inf
    field = np.fft.irfft2(np.fft.rfft2(random.normal(size=shape)) / frequency**slope, shape)
    return np.asarray(field / field.std(), np.float32)


def world(random: np.random.Generator, shape: tuple[int, int]) -> tuple[Array, Array]:
    """Millimetres and colour, wider than the camera sees."""
    y, x = np.ogrid[: shape[0], : shape[1]]
    relief = noise(random, shape, 2.2)
    distance = 4500 + 300 * relief
    color = np.full((*shape, 3), 120, np.float32)
    for _ in range(SURFACES):
        across = (x - random.uniform(0, shape[1])) / (shape[0] * random.uniform(0.03, 0.3))
        down = (y - random.uniform(0, shape[0])) / (shape[0] * random.uniform(0.03, 0.3))
        tilt = random.normal(0, 100, 2)
        surface = random.uniform(1000, 4000) + tilt[0] * across + tilt[1] * down + 60 * relief
        seen = (across**2 + down**2 < 1) & (surface < distance)
        distance[seen], color[seen] = surface[seen], random.uniform(40, 210, 3)
    color += 18 * noise(random, shape, 1.2)[..., None]
    color += 5 * np.dstack([noise(random, shape, 1.6) for _ in range(3)])
    return distance, color


def main(out: str, size: str, frames: str, seed: str = "1") -> None:
    width, height = map(int, size.split("x"))
    random, focal = np.random.default_rng(int(seed)), 0.75 * width
    distance, color = world(random, (height, width + PAN_PIXELS * int(frames)))
    disparity = focal * BASELINE_MM / distance
    edges = np.abs(disparity - np.roll(disparity, width // 100, 1)) > 0.2 * disparity
    with depthwire.record(out, intrinsics=(focal, focal, width / 2, height / 2)) as sink:
        for number in range(int(frames)):
            view = np.s_[:, PAN_PIXELS * number : PAN_PIXELS * number + width]
            blotches = noise(random, (height, width), 1.3)
            measured = np.rint(SUBPIXELS * (disparity[view] + 0.06 * blotches)).clip(1) / SUBPIXELS
            depth = np.where(edges[view] | (blotches > 2), 0, focal * BASELINE_MM / measured)
            grain = 1.5 * random.standard_normal((height, width, 3), np.float32)
            rgb = (color[view] + grain).clip(0, 255).astype(np.uint8)
            sink.write(depth.astype(np.uint16), rgb, time=number / 30)


if __name__ == "__main__":
    main(*sys.argv[1:])
