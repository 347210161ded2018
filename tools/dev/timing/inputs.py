"""What the sections of everything.py share: inputs of each size, and a stopwatch."""

import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from programs import run, use_build

ROUNDS = 2

# At this size the demo scene stands in for a Kinect, which fakenect and libfreenect need.
KINECT_SIZE = "640x480"

# The frames of a short run at each size. A long one has ten times as many.
SHORT_FRAMES = {"256x192": 30, "640x480": 8, "848x480": 6, "1920x1080": 2}


@dataclass
class Timing:
    """Milliseconds: for a frame, unless `short` is None."""

    what: str
    size: str
    short: float | None
    long: float
    beside: str
    beside_ms: float


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def best_run(*line: object, rounds: int = ROUNDS) -> float:
    """A program's milliseconds from start to exit."""
    return min(milliseconds(lambda: run(*line)) for _ in range(rounds))


def files_of(path: Path) -> list[Path]:
    return [path] if path.is_file() else sorted(x for x in path.rglob("*") if x.is_file())


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


class Inputs:
    def __init__(self, build: Path, scratch: Path, sizes: list[str]):
        self.build, self.scratch, self.sizes = build, scratch, sizes
        self.command = build / "depthwire"
        self.reader = build / "tests/programs/read-source"
        self.token = use_build(build, scratch)

    @staticmethod
    def lengths(size: str) -> tuple[int, int]:
        return SHORT_FRAMES[size], 10 * SHORT_FRAMES[size]

    def recording(self, size: str, frames: int) -> Path:
        path = self.scratch / f"{size}-{frames}.dwr"
        if not path.exists():
            self.record_scene(path, size, frames)
        return path

    def record_scene(self, path: Path, size: str, frames: int) -> None:
        if size == KINECT_SIZE:
            run(self.command, "record", "demo", path, "--frames", frames)
        else:
            run(sys.executable, Path(__file__).with_name("scene.py"), path, size, frames)

    def long_recording(self, size: str) -> Path:
        return self.recording(size, self.lengths(size)[1])

    def per_frame(self, size: str, total: Callable[[int], float]) -> tuple[float, float]:
        """A frame's share of the `total` milliseconds of a short run, and of a long one."""
        short, long = self.lengths(size)
        return total(short) / short, total(long) / long
