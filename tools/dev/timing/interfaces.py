#!/usr/bin/python3
"""Times reading through Python and the stand-in against C, and a recording against PNG files.

    tools/dev/timing/interfaces.py [SOURCE] [--build FOLDER] [--frames N] [--rounds N]

SOURCE, by default the demo scene, is looped into a recording. Each reader then gets that recording
from a server at full speed, and from the file. Readers take turns, and the best round counts.
In the rows for depth_mm, every reader but the peer also converts to millimetres.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from programs import ROOT, run, run_json, serving, use_build
from tables import Cell, table

PYTHON_READER = """
import sys, time, depthwire
with depthwire.open(sys.argv[1], streams=sys.argv[2], threads=int(sys.argv[3])) as cam:
    cam.read()
    count, wall = 0, time.perf_counter()
    for frame in cam:
        depth, color = frame.depth_mm if sys.argv[4:] else frame.depth, frame.color
        count += 1
    print(count, time.perf_counter() - wall)
"""

PNG_READER = """
import glob, sys, time, cv2
depths = sorted(glob.glob(sys.argv[1] + "/*.depth.png"))
wall = time.perf_counter()
for name in depths:
    depth = cv2.imread(name, cv2.IMREAD_UNCHANGED)
    if "color" in sys.argv[2]:
        color = cv2.imread(name.replace(".depth.", ".color."), cv2.IMREAD_UNCHANGED)
print(len(depths), time.perf_counter() - wall)
"""

# OpenCV writes the files that it reads, with its own default settings.
PNG_WRITER = """
import sys, cv2, depthwire
for frame in depthwire.open(sys.argv[1], frames=30):
    if frame.depth is not None and (frame.color is not None or not frame.description.color):
        cv2.imwrite(f"{sys.argv[2]}/{frame.sequence}.depth.png", frame.depth)
        if frame.color is not None:
            cv2.imwrite(f"{sys.argv[2]}/{frame.sequence}.color.png", frame.color[..., ::-1])
"""

READERS = "C", "Python", "libfreenect", "libfreenect_sync", "cv2.imread"
FREENECT_11BIT, FREENECT_MM, FREENECT_RGB, NO_VIDEO = 0, 5, 0, -1


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch = options, scratch
        self.command = options.build / "depthwire"
        self.recording = scratch / "frames.dwr"
        use_build(options.build, scratch)
        length = ["--loop", "--frames", options.frames]
        run(self.command, "record", options.source, self.recording, *length)
        run(sys.executable, "-c", PNG_WRITER, self.recording, scratch)
        self.info = run_json(self.command, "info", self.recording)

    def readers(self, source: object, streams: str) -> dict[str, list[object]]:
        programs, threads = self.options.build / "tests/programs", self.options.threads
        color, mm = "color" in streams, ["mm"] * streams.startswith("depth_mm")
        streams = streams.replace("_mm", "")
        lines = {
            "C": [programs / "read-source", source, 3 if color else 1, threads, *mm],
            "Python": [sys.executable, "-c", PYTHON_READER, source, streams, threads, *mm],
        }
        depth = self.info["depth"]
        if (depth["width"], depth["height"]) == (640, 480) and (
            mm or depth["pixel"] == "disparity"
        ):
            line = [self.command, "run", source, "--rate", "max", "--streams", streams]
            line += ["--threads", threads, "--", programs / "freenect-probe"]
            modes = [FREENECT_MM if mm else FREENECT_11BIT, FREENECT_RGB if color else NO_VIDEO]
            lines["libfreenect"] = [*line, "time-stream", *modes]
            lines["libfreenect_sync"] = [*line, "time-pull", *modes]
        return lines

    def time(self, path: str, streams: str, reader: str) -> float:
        """Milliseconds a frame."""
        if reader == "cv2.imread":
            result = run(sys.executable, "-c", PNG_READER, self.scratch, streams)
        elif path == "file":
            result = run(*self.readers(self.recording, streams)[reader])
        else:
            with serving(self.command, self.recording, "--once", "--rate", "max") as server:
                result = run(*self.readers(server.link, streams)[reader])
        count, seconds = map(float, result.split())
        return seconds * 1000 / count

    def row(self, path: str, streams: str) -> list[Cell]:
        names = [*self.readers("", streams), *["cv2.imread"] * (path == "file")]
        rounds = [[self.time(path, streams, x) for x in names] for _ in range(self.options.rounds)]
        best: dict[str, float] = dict(zip(names, map(min, zip(*rounds))))
        return [path, f"`{streams}`", *(best.get(name) for name in READERS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", nargs="?", default="demo")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1, help="for each reader (default: 1)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        choices = ["depth", "depth_mm", *["depth,color"] * bool(bench.info.get("color"))]
        rows = [bench.row(path, streams) for path in ("server", "file") for streams in choices]
    print(table(["From a", "Images", *READERS], rows))


if __name__ == "__main__":
    main()
