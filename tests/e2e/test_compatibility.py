"""Programs and packs of the first release keep working, and a later release's files still open."""

import os
import struct
import subprocess
import sys

import numpy as np
import pytest
import wire
from harness import ROOT, frames_of, run
from test_install import call, only, staged  # noqa: F401

pytestmark = pytest.mark.unsanitized

FIRST_RELEASE = "3c259ed"


def first_releases(name, folder):
    line = ["git", "-C", ROOT, "show", f"{FIRST_RELEASE}:examples/{name}"]
    shown = subprocess.run(line, capture_output=True)
    if shown.returncode:
        pytest.skip("needs the repository's history")
    (folder / name).write_bytes(shown.stdout)
    return folder / name


def test_the_first_releases_examples_run_unchanged(staged, tmp_path):  # noqa: F811
    library, package = only(staged, "**/libdepthwire.so"), only(staged, "**/depthwire/py.typed")
    env = {"LD_LIBRARY_PATH": str(library.parent), "PYTHONPATH": str(package.parents[1])}

    def run_example(name, *arguments):
        line = [sys.executable, first_releases(name, tmp_path)]
        if name.endswith(".c"):
            strict = ["-Wall", "-Wextra", "-Werror", f"-I{staged}/include"]
            call("cc", *strict, line[1], library, "-o", tmp_path / "example")
            line = [tmp_path / "example"]
        return call(*line, *arguments, env={**os.environ, **env})

    nearest = run_example("nearest.c", "demo:64x48", "3")
    assert run_example("nearest.py", "demo:64x48", "3") == nearest and nearest.count(" mm\n") == 3
    assert run_example("compress.c").count("came back the same") == 3
    said = run_example("colored_points.py", "demo:64x48", tmp_path / "cloud.npy")
    assert said == f"{len(np.load(tmp_path / 'cloud.npy'))} points\n" != "0 points\n"


def packed_images():
    """What version1.packs holds: runs of two, each a key and one that builds on it."""
    y, x = np.mgrid[:20, :24]
    for step in 0, 1:
        yield np.where((x + step) % 7 + y % 5, 900 + 3 * x + y * y // 8 + step, 0).astype("u2")
    for step in 0, 1:
        yield np.dstack([9 * x + step, 11 * y, x * y // 2]).astype("u1")


def test_packs_of_version_1_still_open(depthwire):
    data, decoder = (ROOT / "tests/data/version1.packs").read_bytes(), depthwire.Decoder()
    for codec in "native", "none", "rle", "lz4", "zlib":
        for image in packed_images():
            (size,) = struct.unpack_from("<I", data)
            pack, data = data[4 : 4 + size], data[4 + size :]
            assert pack.startswith(b"dp\1") and (not pack[3] or codec.encode() in pack)
            assert np.array_equal(decoder.decode(pack), image)
            assert decoder.format.unit == (0.001 if image.ndim == 2 else None)
    assert data == b""


# ---- A stream of a kind that only a later release knows ----

CONFIDENCE, LATER_KIND = 3, 6


def later_set(streams):
    return streams ^ (1 << CONFIDENCE | 1 << LATER_KIND) if streams >> CONFIDENCE & 1 else streams


def rename_in_place(payload, at):
    for entry in range(at + 1, at + 1 + 9 * payload[at], 9):
        payload[entry] = later_set(payload[entry])
    return at + 1 + 9 * payload[at] + 8


def rename_stream(kind, payload):
    if kind == wire.IMAGE:
        payload[1] = later_set(payload[1])
        if payload[0] == CONFIDENCE:
            payload[0], payload[42:] = LATER_KIND, b"?" * len(payload[42:])
    elif kind == wire.DESCRIPTION:
        first = 2 + struct.unpack_from("<H", payload)[0] + 1
        second = first + 3 + struct.unpack_from("<H", payload, first + 1)[0]
        assert payload[second] == CONFIDENCE
        payload[second], payload[second + 3 : second + 30] = LATER_KIND, b"\xff" * 27
    else:
        at = rename_in_place(payload, 9) + 1
        for _ in range(payload[at - 1]):
            at = rename_in_place(payload, at + 8)


def test_a_reader_passes_over_a_stream_that_it_does_not_know(depthwire, tmp_path, caplog):
    path, depth = tmp_path / "later.dwr", np.arange(8 * 6 * 4, dtype="u2").reshape(8, 6, 4)
    with depthwire.record(path, key_every=3, intrinsics=(5, 5, 2, 3), units_per_metre=1000) as out:
        for index, image in enumerate(depth):
            out.write(image, confidence=image.astype("u1"))
            if index == 4:
                out.write(confidence=image.astype("u1"))
    data, later = path.read_bytes(), b""
    while data:
        kind, size = struct.unpack_from("<BI", data, 3)
        payload, data = bytearray(data[16 : 16 + size]), data[16 + size :]
        rename_stream(kind, payload)
        later += wire.message(kind, payload)
    path.write_bytes(later)

    cam = depthwire.open(path)
    assert list(cam.description.streams) == ["depth"] and len(cam) == 8
    assert np.array_equal([frame.depth for frame in cam], depth) and cam.missing == 0
    assert np.array_equal([frame.depth for frame in cam[::-1]], depth[::-1])
    assert caplog.text == ""
    run("record", path, tmp_path / "copy.dwr")
    assert np.array_equal(frames_of(tmp_path / "copy.dwr").depth, depth)
