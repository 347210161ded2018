#!/usr/bin/python3
"""Times Python's shuffled reads against PNG files, and its writes against a copy and the codec.

    PYTHONPATH=build/client/python tools/dev/timing/datasets.py CLIP...

Each CLIP is a source of depth. Rivals take turns on its first 30 frames, and the best round counts.
"""

import importlib
import logging
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import depthwire
import numpy as np

cv2 = importlib.import_module("cv2")
ROUNDS = 9

Rival = tuple[Callable[[Any], object], Iterable[Any]]


def race(*rivals: Rival) -> list[float]:
    """Milliseconds for each item, by the wall."""

    def run(work: Callable[[Any], object], items: Iterable[Any]) -> float:
        count, start = 0, time.perf_counter()
        for count, item in enumerate(items, 1):
            work(item)
        return (time.perf_counter() - start) * 1000 / count

    return [min(times) for times in zip(*([run(*each) for each in rivals] for _ in range(ROUNDS)))]


def time_reads(frames: list[depthwire.Frame], folder: Path) -> list[str]:
    order = np.random.default_rng(0).permutation(len(frames)).tolist()
    pngs, path = [folder / f"{index}.png" for index in order], folder / "keys.dwr"
    with depthwire.record(path, camera=frames[0].description, key_every=1) as out:
        for index, frame in enumerate(frames):
            out.write(frame.depth)
            cv2.imwrite(str(folder / f"{index}.png"), frame.depth)
    one, every = depthwire.open(path, threads=1), depthwire.open(path)
    png, *ours = race(
        (lambda name: cv2.imread(name, cv2.IMREAD_UNCHANGED), list(map(str, pngs))),
        (lambda index: one[index].depth, order),
        (lambda index: every[index].depth, order),
    )
    smaller = sum(each.stat().st_size for each in pngs) / path.stat().st_size
    return [f"{png:.2f}", *(f"{ms:.2f} ({png / ms:.1f}×)" for ms in ours), f"{smaller:.1f}×"]


def time_writes(frames: list[depthwire.Frame]) -> list[str]:
    """A server with no client takes each frame in, and codes nothing."""
    whole, metres = [each.depth_mm for each in frames], [each.depth_m for each in frames]
    copies = np.array(whole[0]), np.array(metres[0])
    with depthwire.serve(0, token="for no client at all") as out:
        times = race(
            (out.write, whole),
            (lambda image: np.copyto(copies[0], image), whole),
            (out.write, metres),
            (lambda image: np.copyto(copies[1], image), metres),
        )
    return [f"{times[at]:.3f} ({times[at + 1]:.3f})" for at in (0, 2)]


def main() -> None:
    logging.disable()
    print("| Clip | `cv2.imread` | `cam[i]`, one thread | All threads | Smaller than PNG ", end="")
    print("| Write `uint16` (a copy) | Write `float32` (a copy) |\n" + "|---" * 7 + "|")
    for clip in sys.argv[1:]:
        frames = list(depthwire.open(clip, streams="depth", frames=30))
        with tempfile.TemporaryDirectory() as folder:
            cells = time_reads(frames, Path(folder)) + time_writes(frames)
        print("|", " | ".join([f"`{Path(clip).name}`", *cells]), "|")


if __name__ == "__main__":
    main()
