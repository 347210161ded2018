#!/usr/bin/python3
"""Measures everything on docs/performance.md and rewrites its tables, and the README's.

Run it on an idle machine, after tools/test. The part `ros2` needs root.
"""

import argparse
import sys
from pathlib import Path

from codec_tables import CODEC_PARTS, CodecTables
from programs import ROOT, run
from tables import fill

TIMING = Path(__file__).parent


def table_printers(clips: Path, build: Path) -> dict[str, list[object]]:
    """The script that prints each of the other tables, with its arguments."""
    load = [ROOT / "tests/load/load.py", clips / "table"]
    shuffled = "table", "handheld", "lab", "cup", "aligned", "phone"
    return {
        "viewers": [*load, "latency", "slow-link", "slow-link-thin", "long-link"],
        "crowds": [*load, "crowd", "thousand"],
        "geometry": [TIMING / "geometry.py", clips / "lab"],
        "ros2": [TIMING / "ros2_link.py", clips / "lab"],
        "rig": [TIMING / "rig.py", build / "depthwire", "--clip", clips / "lab"],
        "python": [TIMING / "datasets.py", *(clips / name for name in shuffled)],
        "interfaces": [TIMING / "interfaces.py", clips / "table", "--build", build],
        "everything": [TIMING / "everything.py", "--build", build],
    }


def make(part: str, options: argparse.Namespace) -> None:
    clips, build = options.clips, options.build.absolute()
    if part in CODEC_PARTS:
        CODEC_PARTS[part](CodecTables(options))
    elif part == "filters":
        places = "--build", build, "--docs", options.docs
        run(sys.executable, TIMING / "filters_page.py", clips, *places, "--parts", "real", "speed")
    else:
        paths = {"DEPTHWIRE_BUILD": str(build), "PYTHONPATH": str(build / "client/python")}
        printed = run(sys.executable, *table_printers(clips, build)[part], **paths)
        fill(options.docs / "performance.md", part, printed.strip())


def main() -> None:
    parts = [*CODEC_PARTS, "filters", *table_printers(Path(), Path())]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="a folder with a folder for each clip")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument(
        "--readme",
        nargs="+",
        metavar="CLIP=CAMERA",
        type=lambda word: word.split("=", 1),
        default=[("table", "Kinect"), ("lab", "RealSense"), ("phone", "iPhone")],
        help="the clips of the README's table",
    )
    parser.add_argument(
        "--synthetic", nargs="*", default=["render", "sim"], help="clips to leave out of the means"
    )
    parser.add_argument("--time", type=float, default=0.15, help="seconds for each row")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs")
    options = parser.parse_args()
    for part in options.parts:
        print(part, flush=True)
        make(part, options)


if __name__ == "__main__":
    main()
