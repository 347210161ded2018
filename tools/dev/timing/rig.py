#!/usr/bin/python3
"""Records a rig of served 640x480 depth cameras, checks every frame, and gives the cost.

    tools/dev/timing/rig.py build/depthwire [--cameras 16] [--seconds 15] [--clip SOURCE]

Each camera is a server of its own, which replays the clip at 30 fps.
"""

import argparse
import hashlib
import json
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tables import Cell, table

FRAME_BYTES = 640 * 480 * 2


def digests(program: str, source: Path) -> list[bytes]:
    line = [program, "export", str(source), "-", "--format", "raw", "--streams", "depth"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as export:
        assert export.stdout
        read = export.stdout.read
        return [hashlib.sha1(frame).digest() for frame in iter(lambda: read(FRAME_BYTES), b"")]


def serve(program: str, clip: Path, stack: ExitStack) -> str:
    line = [program, "serve", str(clip), "--loop", "--rate", "30", "--listen", "127.0.0.1:0"]
    server = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    stack.enter_context(server)
    stack.callback(server.terminate)
    assert server.stdout
    return server.stdout.readline().strip()


def record(program: str, rig: Path, out: Path, seconds: int) -> dict[str, Cell]:
    began = time.monotonic()
    recorder = subprocess.Popen([program, "record", rig, out, "--seconds", str(seconds)])
    _, status, usage = os.wait4(recorder.pid, 0)
    elapsed, busy = time.monotonic() - began, usage.ru_utime + usage.ru_stime
    return {
        "Exit status": str(os.waitstatus_to_exitcode(status)),
        "Cores of the recorder": busy / elapsed,
        "Its peak MiB": usage.ru_maxrss / 1024,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--cameras", type=int, default=16)
    parser.add_argument("--seconds", type=int, default=15)
    parser.add_argument("--clip", default="demo")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        clip, rig, out = (Path(scratch, name) for name in ("clip.dwr", "rig.json", "out"))
        line = [given.program, "record", given.clip, clip, "--streams", "depth", "--frames", "90"]
        subprocess.run(line, check=True)
        with ExitStack() as stack:
            links = [serve(given.program, clip, stack) for _ in range(given.cameras)]
            cameras = {f"c{i}": {"source": link} for i, link in enumerate(links)}
            rig.write_text(json.dumps({"depthwire": 1, "cameras": cameras}))
            cost = record(given.program, rig, out, given.seconds)
        sent = digests(given.program, clip)
        kept = [digests(given.program, out / f"{name}.dwr") for name in cameras]
    exact = all(one == sent[i % len(sent)] for each in kept for i, one in enumerate(each))
    counts = [len(each) for each in kept]
    row: dict[str, Cell] = {
        "Cameras": str(given.cameras),
        "Seconds": str(given.seconds),
        "Fewest frames": str(min(counts)),
        "Exact, with no gap": "yes" if exact else "no",
        **cost,
    }
    print(table(list(row), [list(row.values())]))


if __name__ == "__main__":
    main()
