"""Recordings and folders as data sets: lengths, indices, other processes, and Zarr."""

import pickle
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
from harness import PATIENCE, run

pytestmark = pytest.mark.unsanitized

DEPTH = np.random.default_rng(3).integers(900, 920, (30, 12, 16), "u2")
COLOR = np.zeros((12, 16, 3), "u1")


@pytest.fixture(params=["dwr", "png"])
def path(depthwire, tmp_path, request):
    """Three seconds, in which one frame in four lacks depth and one in five colour."""
    path = tmp_path / "scene"
    sizes = dict(depth_size=(16, 12), color_size=(16, 12))
    with depthwire.record(path, format=request.param, frame_rate=10, **sizes) as out:
        for index, depth in enumerate(DEPTH):
            out.write(depth if index % 4 != 1 else None, COLOR if index % 5 or index % 4 else None)
    return path


def numbers(frames):
    return [frame.sequence for frame in frames]


def python(script, *arguments, **options):
    line = [sys.executable, "-c", script, *arguments]
    return subprocess.check_output(line, text=True, timeout=PATIENCE, **options)


PAIRED = [index for index in range(30) if index % 4 != 1 and index % 20]


@pytest.mark.parametrize(
    "options, expected",
    [
        ({}, range(30)),
        ({"frames": 7}, range(7)),
        ({"start": 2.45, "frames": 99}, range(25, 30)),
        ({"start": 1, "seconds": 0.5}, range(10, 15)),
        ({"paired": True}, PAIRED),
        ({"paired": True, "start": 0.45, "frames": 12}, PAIRED[3:15]),
        ({"streams": "depth", "paired": True}, [index for index in range(30) if index % 4 != 1]),
    ],
)
def test_length_indices_slices_and_loops_agree(depthwire, path, options, expected):
    cam, expected = depthwire.open(path, **options), list(expected)
    assert len(cam) == len(expected)
    assert numbers(cam) == numbers(cam) == expected
    assert [cam[index].sequence for index in range(-len(cam), len(cam))] == expected * 2
    assert numbers(cam) == expected
    assert numbers(cam[1:-1][::-2]) == expected[1:-1][::-2] and len(cam[2:99]) == len(cam) - 2
    assert numbers(cam[[2, -1, 0]]) == [expected[i] for i in (2, -1, 0)]
    assert numbers(cam[1:][np.arange(len(cam) - 1) < 2]) == expected[1:3]
    assert numbers(pickle.loads(pickle.dumps(cam[3:]))) == expected[3:]
    with pytest.raises(IndexError):
        cam[len(cam)]


def test_a_loop_starts_again_unless_a_read_or_a_seek_came_last(depthwire, path):
    cam = depthwire.open(path)
    assert next(iter(cam)).sequence == next(iter(cam)).sequence == 0
    assert (cam[26].sequence, cam.read().sequence, numbers(cam)) == (26, 27, [28, 29])
    cam.seek(29)
    assert numbers(cam) == [29]
    endless = depthwire.open(path, loop=True)
    assert [next(iter(endless)).sequence for _ in range(2)] == [0, 1]
    limited = depthwire.open(path, loop=True, frames=33)
    assert len(limited) == len(numbers(limited)) == 33
    assert np.array_equal(limited[-1].depth, DEPTH[2])


def test_an_index_or_another_loop_leaves_a_loop_in_its_place(depthwire, path):
    cam = depthwire.open(path, frames=6)
    assert [(frame.sequence, cam[0].sequence) for frame in islice(cam, 9)] == [
        (index, 0) for index in range(6)
    ]
    assert numbers(first for first, _ in zip(cam, cam[1:])) == [0, 1, 2, 3, 4]
    assert [(frame.sequence, len(numbers(cam))) for frame in cam] == [(i, 6) for i in range(6)]
    loop = iter(cam)
    assert (next(loop).sequence, cam[3].sequence) == (0, 3)
    cam.seek(20)
    assert next(loop).sequence == 20


def test_paired_indices_allow_for_a_stream_that_begins_late(depthwire, tmp_path):
    with depthwire.record(tmp_path / "a.dwr") as out:
        for index, depth in enumerate(DEPTH[:6]):
            out.write(depth, COLOR if index % 3 else None)
    cam = depthwire.open(tmp_path / "a.dwr", paired=True)
    assert numbers(cam[:]) == numbers(cam)


def test_a_pickled_frame_is_whole(depthwire):
    frame = depthwire.open("demo:handheld:64x48").read()
    copy = pickle.loads(pickle.dumps(frame))
    for member in "depth", "color", "depth_mm", "pose", "device_time":
        assert np.array_equal(getattr(copy, member), getattr(frame, member))
    assert np.array_equal(copy.points(), frame.points(), equal_nan=True)


@pytest.mark.parametrize(
    "options", [{"frames": 14}, {"seconds": 1.5}, {"loop": True, "start": 2.5, "frames": 20}]
)
def test_a_pickled_source_goes_on_as_the_first_does(depthwire, path, options, monkeypatch):
    monkeypatch.chdir(path.parent)
    cam = depthwire.open(path.name, **options)
    for _ in range(7):
        cam.read()
    monkeypatch.chdir("/")
    copy = pickle.loads(pickle.dumps(cam))
    rest = [(frame.sequence, frame.device_time) for frame in cam]
    assert [(frame.sequence, frame.device_time) for frame in copy] == rest
    assert len(rest) == options.get("frames", 15) - 7


FORKS = """
import multiprocessing, os, signal, sys, threading, depthwire
def child(work):
    if os.fork() == 0:
        signal.alarm(30)
        print(work(), flush=True)
        os._exit(0)
    assert os.wait()[1] == 0
os.chdir(sys.argv[1])
cam = depthwire.open("a.dwr", loop=True, frames=12)
held = [cam.read() for _ in range(9)][-1]
os.chdir("/")
child(lambda: [frame.sequence for frame in cam])

encoder, decoder, pack = depthwire.Encoder(), depthwire.Decoder(), depthwire.encode(held.depth)
jobs = held.points, lambda: encoder.encode(held.depth, key=True), lambda: decoder.decode(pack)
def busy(job):
    while True: job()
for job in jobs:
    threading.Thread(target=busy, args=[job], daemon=True).start()
for _ in range(4):
    child(lambda: held.depth_mm.ndim + decoder.decode(encoder.encode(held.depth, key=True)).ndim)
os._exit(0)
"""


def test_a_forked_child_goes_on_as_its_parent_would(depthwire, tmp_path):
    run("record", "demo", tmp_path / "a.dwr", "--frames", 4, "--streams", "depth")
    assert python(FORKS, tmp_path).splitlines() == ["[9, 10, 11]"] + ["4"] * 4


SPAWNS = """
import multiprocessing, sys, depthwire
def total(cam, index): return int(cam[index].depth.sum())
if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(total, (depthwire.open(sys.argv[1], start=0.1), 1)))
"""


def test_a_spawned_worker_reads_its_parents_source(depthwire, tmp_path):
    with depthwire.record(tmp_path / "a.dwr", frame_rate=10, key_every=1) as out:
        for depth in DEPTH:
            out.write(depth)
    (tmp_path / "spawns.py").write_text(SPAWNS)
    line = [sys.executable, tmp_path / "spawns.py", tmp_path / "a.dwr"]
    assert int(subprocess.check_output(line, timeout=PATIENCE)) == DEPTH[2].sum()


def test_what_cannot_be_had_raises(depthwire, tmp_path):
    path = tmp_path / "a.dwr"
    with depthwire.record(path, key_every=1) as out:
        for depth in DEPTH:
            out.write(depth, COLOR)
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 2000] = bytes(2000)
    path.write_bytes(data)
    cam = depthwire.open(path)
    sound = numbers(cam)
    assert 20 < len(sound) < 30 == len(cam)
    for index in np.random.default_rng(1).permutation(30):
        if index in sound:
            assert np.array_equal(cam[index].depth, DEPTH[index])
            continue
        with pytest.raises(depthwire.DataError, match=f"frame {index} is damaged"):
            cam[index]
    for member in "registered_mm", "registered_m":
        with pytest.raises(depthwire.UnsupportedError, match="colour camera"):
            getattr(cam[0], member)
    with depthwire.serve(0, depth_size=(4, 4)) as out, depthwire.open(out.link) as live:
        with pytest.raises(TypeError, match="each process"):
            pickle.dumps(live)


# ---- Zarr ----


@pytest.fixture
def codec(depthwire):
    pytest.importorskip("numcodecs")
    from depthwire.numcodecs import Depthwire

    return Depthwire()


def test_zarr_finds_the_codec_by_name(codec, tmp_path):
    zarr = pytest.importorskip("zarr")
    zarr.array(DEPTH, store=str(tmp_path), chunks=(8, 12, 16), compressor=codec)[5] = 7
    assert '"id": "depthwire"' in (tmp_path / ".zarray").read_text()
    script = "import sys, zarr; print(zarr.open(sys.argv[1])[:].sum())"
    assert int(python(script, tmp_path)) == DEPTH.sum() - DEPTH[5].sum() + 7 * 12 * 16


@pytest.mark.parametrize("kind", ["u2", ">u2", "i2", "f2", "u1"])
def test_any_chunk_comes_back(codec, kind):
    for shape in (), (0, 4), (9000,), (5, 7), (2, 3, 5, 7), (2, 5, 7, 3), (2, 5, 7, 1), (2, 5000):
        array = np.random.default_rng(1).integers(0, 200, shape).astype(kind)
        for order in "CF":
            chunk = np.array(array, order=order)
            data = codec.encode(chunk)
            assert codec.decode(data).tobytes() == chunk.tobytes("A")
            assert np.array_equal(codec.decode(data, np.empty_like(chunk)), chunk)


def test_chunks_that_are_wrong_or_damaged(depthwire, codec):
    with pytest.raises(depthwire.UsageError, match="uint16"):
        codec.encode(DEPTH / 1000)
    data = codec.encode(DEPTH[:3])
    assert len(data) < DEPTH[:3].nbytes
    for at in range(len(data)):
        for damaged in data[:at], data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :]:
            with pytest.raises((depthwire.DataError, depthwire.UnsupportedError)):
                codec.decode(damaged)
