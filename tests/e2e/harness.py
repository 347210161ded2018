"""Runs the built command as a user would. DEPTHWIRE_BUILD names the build folder."""

import csv
import json
import os
import re
import select
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("DEPTHWIRE_BUILD", ROOT / "build")).absolute()
DEPTHWIRE = BUILD / "depthwire"
CLIPS = Path(os.environ.get("DEPTHWIRE_CLIPS", ROOT.parent / "shared" / "clips"))
PATIENCE = 120


def require(*programs):
    for name in programs:
        if not shutil.which(name):
            pytest.skip(f"needs {name}")


@contextmanager
def running(line, **options):
    with subprocess.Popen(line, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def clip(name):
    """A real recording; the test is skipped without it."""
    if not (CLIPS / name).is_dir():
        pytest.skip(f"needs the real clip '{name}' in DEPTHWIRE_CLIPS")
    return CLIPS / name


def eventually(look, holds=bool):
    """Looks again and again until what it sees holds, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not holds(seen := look()):
        assert time.monotonic() < deadline, seen
        time.sleep(0.02)
    return seen


def command(*arguments):
    return [str(DEPTHWIRE), *map(str, arguments)]


def run(*arguments, status=0, **options):
    options = {"text": True, "timeout": PATIENCE, **options}
    result = subprocess.run(command(*arguments), capture_output=True, **options)
    assert result.returncode == status, result.stderr
    return result


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def refusal(*arguments, status=1, **options):
    """The one line that a failing call prints."""
    lines = run(*arguments, status=status, **options).stderr.splitlines()
    assert len(lines) == 1, lines
    return lines[0]


@contextmanager
def serving(*arguments, prefix=(), listen="127.0.0.1:0", status=0, **options):
    """A server on a free port, with .link, .port, .process and .log(); it must end cleanly."""
    with tempfile.NamedTemporaryFile("r") as log, open(log.name, "a") as sink:
        line = [*map(str, prefix), *command("serve", *arguments, "--listen", listen)]
        process = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=sink, text=True, **options)
        try:
            ready = select.select([process.stdout], [], [], PATIENCE)[0]
            link = process.stdout.readline().strip() if ready else ""
            assert link.startswith("tcp://"), log.read()
            port = int(re.search(r":(\d+)(?:[/#?]|$)", link).group(1))
            yield SimpleNamespace(
                link=link, port=port, process=process, log=Path(log.name).read_text
            )
            if process.poll() is None:
                process.send_signal(signal.SIGTERM)
            assert process.wait(PATIENCE) == status, log.read()
        finally:
            process.kill()
            process.wait()
            process.stdout.close()


def read_raw(folder):
    """What `export --format raw` wrote: .camera, .rows, and .depth and .color as arrays or None."""
    camera = json.loads((folder / "camera.json").read_text())
    with open(folder / "frames.csv", newline="") as table:
        rows = list(csv.DictReader(table))

    def images(stream, name, element, *channels):
        if not camera.get(stream):
            return None
        shape = (-1, camera[stream]["height"], camera[stream]["width"], *channels)
        return np.fromfile(folder / name, element).reshape(shape)

    return SimpleNamespace(
        camera=camera,
        rows=rows,
        depth=images("depth", "depth.u16", "<u2"),
        color=images("color", "color.rgb", "u1", 3),
    )


def frames_of(source, *arguments, **options):
    """Every frame of a source, as read_raw gives them."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "raw"
        run("export", source, out, "--format", "raw", *arguments, **options)
        return read_raw(out)
