#!/usr/bin/python3
"""Times each source, filter, codec, export format and interface beside a peer or a floor.

Each runs on the random scene of scene.py at several sizes, for a few frames and for ten times as
many. A cell has the milliseconds a frame of both runs, and the long one's as a multiple of the
peer's. But for the codecs', they include the program's start, so a short run costs more for each
frame; a long one that does shows work that grows too fast.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from programs import ROOT, Row, Server, run, run_json, serving
from tables import Cell, cell, table
from inputs import (
    KINECT_SIZE,
    ROUNDS,
    SHORT_FRAMES,
    Timing,
    Inputs,
    best_run,
    files_of,
    milliseconds,
    remove,
)

BOTH_STREAMS, ALL_THREADS = 3, 0
FREENECT_MM_AND_RGB = 5, 0
IDLE_SECONDS = 2
CODEC_PEERS = {
    "none": "floor:memcpy",
    "rle": "peer:lz4",
    "lz4": "peer:lz4",
    "zlib": "peer:zlib",
    "jpeg": "peer:turbojpeg",
    "vp8": "peer:libvpx",
}

# Prints the milliseconds that OpenCV takes to read the files, and to code them again.
OPENCV = """
import sys, time, cv2
start = time.perf_counter()
images = [cv2.imread(name, cv2.IMREAD_UNCHANGED) for name in sys.argv[1:]]
middle = time.perf_counter()
for image in images:
    cv2.imencode(".png", image)
print((middle - start) * 1000, (time.perf_counter() - middle) * 1000)
"""

PYTHON_READER = """
import sys, depthwire
for frame in depthwire.open(sys.argv[1]):
    frame.depth, frame.color
"""


def opencv_frame(folder: Path, frames: int) -> tuple[float, float]:
    """Milliseconds to read a frame's PNG files and to write them."""
    files = [path for path in files_of(folder) if path.suffix == ".png"]
    sample = files[:: max(1, len(files) // 4) | 1]
    read, write = map(float, run(sys.executable, "-c", OPENCV, *sample).split())
    scale = len(files) / len(sample) / frames
    return read * scale, write * scale


def plain_reading(folder: Path) -> float:
    files, room = files_of(folder), bytearray(1 << 24)

    def read() -> None:
        for path in files:
            with open(path, "rb", buffering=0) as file:
                file.readinto(room)

    return min(milliseconds(read) for _ in range(ROUNDS))


def plain_writing(like: Path, folder: Path) -> float:
    """Milliseconds to write files of the same sizes."""
    sizes, block = [path.stat().st_size for path in files_of(like)], memoryview(bytes(1 << 20))

    def write() -> None:
        for number, size in enumerate(sizes):
            with open(folder / str(number), "wb", buffering=0) as file:
                for done in range(0, size, len(block)):
                    file.write(block[: size - done])

    folder.mkdir()
    elapsed = milliseconds(write)
    remove(folder)
    return elapsed


def native_ms(inputs: Inputs, size: str, key: str) -> float:
    rows = run_json(
        *[
            inputs.command,
            "bench",
            inputs.long_recording(size),
            "--frames",
            6,
            "--profile",
            "exact",
        ],
        *["--only", "native", "--threads", min(len(os.sched_getaffinity(0)), 8)],
    )
    return float(sum(row[key] for row in rows))


def formats_for(size: str, *formats: str) -> list[str]:
    return [name for name in formats if name != "fakenect" or size == KINECT_SIZE]


def output_for(inputs: Inputs, name: str) -> Path:
    return inputs.scratch / ("out.mcap" if name == "mcap" else "out")


def export(inputs: Inputs, size: str, name: str, frames: int) -> tuple[Path, float]:
    out, source = output_for(inputs, name), inputs.recording(size, frames)
    remove(out)
    return out, best_run(inputs.command, "export", source, out, "--format", name, rounds=1)


def sources(inputs: Inputs, size: str) -> Iterator[Timing]:
    """Reading depth and colour to the end, from C:"""

    def reading(source: object) -> float:
        return best_run(inputs.reader, source, BOTH_STREAMS, ALL_THREADS)

    long, decoding = inputs.lengths(size)[1], native_ms(inputs, size, "decode_ms")
    times = inputs.per_frame(size, lambda frames: reading(inputs.recording(size, frames)))
    yield Timing("recording", size, *times, "native decoding", decoding)
    for name in formats_for(size, "png", "tum", "fakenect", "mcap"):
        times = inputs.per_frame(
            size, lambda frames: reading(export(inputs, size, name, frames)[0])
        )
        out = output_for(inputs, name)
        if name == "mcap":
            yield Timing(name, size, *times, "native decoding", decoding)
        elif name == "fakenect":
            yield Timing("fakenect dump", size, *times, "read()", plain_reading(out) / long)
        else:
            yield Timing(f"{name} folder", size, *times, "cv2.imread", opencv_frame(out, long)[0])


def exports(inputs: Inputs, size: str) -> Iterator[Timing]:
    """Recording uncoded frames, and exporting a recording in each format:"""
    raw = inputs.scratch / "raw.dwr"

    def recording(frames: int) -> float:
        uncoded = "--depth-codec", "none", "--color-codec", "none"
        run(inputs.command, "record", inputs.recording(size, frames), raw, "--force", *uncoded)
        line = inputs.command, "record", raw, inputs.scratch / "new.dwr", "--force"
        return best_run(*line, "--depth-codec", "native", "--color-codec", "native")

    long, decoding = inputs.lengths(size)[1], native_ms(inputs, size, "decode_ms")
    times = inputs.per_frame(size, recording)
    floor = plain_reading(raw) / long + native_ms(inputs, size, "encode_ms")
    yield Timing("record", size, *times, "read() + native encoding", floor)
    for name in formats_for(size, "raw", "png", "tum", "fakenect", "ply", "mcap"):
        times = inputs.per_frame(size, lambda frames: export(inputs, size, name, frames)[1])
        out = output_for(inputs, name)
        if name in ("png", "tum"):
            yield Timing(name, size, *times, "cv2.imencode", opencv_frame(out, long)[1])
        else:
            floor = decoding + plain_writing(out, inputs.scratch / "floor") / long
            yield Timing(name, size, *times, "native decoding + write()", floor)


def peer_of(row: Row) -> str:
    return CODEC_PEERS.get(
        row["codec"], "peer:rvl" if row["stream"] == "depth" else "peer:turbojpeg"
    )


def codecs(inputs: Inputs, size: str) -> Iterator[Timing]:
    """Encoding and decoding together, on one thread. Filters are shown before `native`:"""

    def rows(frames: int) -> list[Row]:
        line = (
            inputs.command,
            "bench",
            inputs.recording(size, frames),
            "--frames",
            frames,
            "--threads",
            1,
        )
        only = ",".join([*CODEC_PEERS, *CODEC_PEERS.values(), "peer:rvl"])
        unfiltered = "--depth-filter", "none", "--color-filter", "none"
        others = run_json(*line, *unfiltered, "--only", only)
        return [*run_json(*line, "--only", "native"), *others]

    def both_ways(row: Row) -> float:
        return float(row["encode_ms"] + row["decode_ms"])

    short_rows, long_rows = map(rows, inputs.lengths(size))
    peers = {(row["stream"], row["codec"]): both_ways(row) for row in long_rows}
    for short, long in zip(short_rows, long_rows):
        if ":" not in long["codec"]:
            stages = [long["filter"]] * (long["filter"] != "none") + [long["codec"]]
            what, peer = f"{long['stream']}: {' + '.join(stages)}", peer_of(long)
            beside = peers[long["stream"], peer]
            yield Timing(what, size, both_ways(short), both_ways(long), peer, beside)


def browser_ms(inputs: Inputs, server: Server) -> float:
    url = server.link.replace("tcp://", "http://").split("#")[0]
    script = Path(__file__).with_name("browser.mjs")
    return float(run("node", script, url, inputs.token)) * 1000


def interfaces(inputs: Inputs, size: str) -> Iterator[Timing]:
    """Each takes a whole exact recording from a server, as fast as it can:"""

    def served(client: Callable[[Server], float], frames: int) -> float:
        arguments = "--once", "--rate", "max", "--profile", "exact"
        with serving(inputs.command, inputs.recording(size, frames), *arguments) as server:
            return client(server)

    def program(*line: object) -> Callable[[Server], float]:
        return lambda server: best_run(*(server.link if x is ... else x for x in line), rounds=1)

    c = inputs.per_frame(
        size, partial(served, program(inputs.reader, ..., BOTH_STREAMS, ALL_THREADS))
    )
    yield Timing("C", size, *c, "native decoding", native_ms(inputs, size, "decode_ms"))
    python = inputs.per_frame(
        size, partial(served, program(sys.executable, "-c", PYTHON_READER, ...))
    )
    start = best_run(sys.executable, "-c", "import numpy") / inputs.lengths(size)[1]
    yield Timing("Python", size, *python, "C + import numpy", c[1] + start)
    clients = {"command": program(inputs.command, "measure", ...)}
    if size == KINECT_SIZE:
        probe = inputs.build / "tests/programs/freenect-probe", "time-stream", *FREENECT_MM_AND_RGB
        clients["libfreenect stand-in"] = program(inputs.command, "run", ..., "--", *probe)
    if shutil.which("chromium") and (ROOT / "node_modules/playwright-core").is_dir():
        clients["browser, not drawing"] = partial(browser_ms, inputs)
    for name, client in clients.items():
        yield Timing(name, size, *inputs.per_frame(size, partial(served, client)), "C", c[1])


def start_up(inputs: Inputs, size: str) -> Iterator[Timing]:
    """Milliseconds from start to exit:"""

    def row(what: str, beside: str, floor: float, *line: object) -> Timing:
        return Timing(what, size, None, best_run(*line, rounds=5), beside, floor)

    def listen() -> None:
        with serving(inputs.command, recording):
            pass

    recording = inputs.long_recording(size)
    bare = best_run(inputs.command, "--version", rounds=5)
    if size == inputs.sizes[0]:
        yield Timing("--version", size, None, bare, "true", best_run("true", rounds=5))
        numpy = best_run(sys.executable, "-c", "import numpy", rounds=5)
        imported = best_run(sys.executable, "-c", "import depthwire", rounds=5)
        yield Timing("import depthwire", size, None, imported, "import numpy", numpy)
    yield row("info of a recording", "--version", bare, inputs.command, "info", recording)
    yield Timing(
        "serve", size, None, min(milliseconds(listen) for _ in range(5)), "--version", bare
    )
    one = "--frames", 1, "--profile", "exact"
    floor = bare + native_ms(inputs, size, "encode_ms") + native_ms(inputs, size, "decode_ms")
    beside = "--version + native both ways"
    with serving(inputs.command, recording, "--loop") as server:
        yield row(
            "first frame of a server", beside, floor, inputs.command, "measure", server.link, *one
        )


def processor_ms(pid: int) -> float:
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e6


def idle(inputs: Inputs, size: str) -> Iterator[Timing]:
    """Processor milliseconds in a second, of a server whose only client has left:"""
    with serving(inputs.command, f"demo:{size}") as server:
        run(inputs.command, "measure", server.link, "--frames", 3)
        time.sleep(0.2)
        before = processor_ms(server.pid)
        time.sleep(IDLE_SECONDS)
        used = (processor_ms(server.pid) - before) / IDLE_SECONDS
    yield Timing("serve", size, None, used, "0.1% of a core", 1)


SECTIONS = {x.__name__: x for x in (start_up, idle, sources, codecs, exports, interfaces)}


def figures(timing: Timing | None) -> Cell:
    if not timing:
        return "–"
    times = [cell(ms) for ms in (timing.short, timing.long) if ms is not None]
    return f"{' / '.join(times)} ({timing.long / timing.beside_ms:.2g}×)"


def section_table(inputs: Inputs, name: str) -> str:
    rows: dict[tuple[str, str], dict[str, Timing]] = {}
    for size in inputs.sizes:
        for timing in SECTIONS[name](inputs, size):
            rows.setdefault((timing.what, timing.beside), {})[size] = timing
    lines = [
        [*names, *(figures(row.get(size)) for size in inputs.sizes)] for names, row in rows.items()
    ]
    return table(["What", "Beside", *(size.replace("x", "×") for size in inputs.sizes)], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument(
        "--sizes",
        nargs="+",
        choices=SHORT_FRAMES,
        default=[size for size in SHORT_FRAMES if size != KINECT_SIZE],
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        inputs = Inputs(options.build.absolute(), Path(scratch), options.sizes)
        for name in options.sections:
            print(f"{SECTIONS[name].__doc__}\n\n{section_table(inputs, name)}\n", flush=True)


if __name__ == "__main__":
    main()
