"""Raw frames on the standard input, and the options that any source takes."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from harness import BUILD, PATIENCE, command, frames_of, refusal, run, run_json, serving

RANDOM = np.random.default_rng(7)
DEPTH = RANDOM.integers(0, 9000, (4, 6, 8), "<u2")
COLOR = RANDOM.integers(0, 256, (4, 3, 4, 3), "u1")
BOTH = ("--resolution", "8x6", "--color-resolution", "4X3", "--pixel", "RGB, metric")
BYTES = b"".join(color.tobytes() + depth.tobytes() for depth, color in zip(DEPTH, COLOR))


def test_raw_frames_are_recorded_with_what_the_options_say(tmp_path):
    camera = ("--fps", 50, "--depth-scale", 0.00025, "--intrinsics", "9,9,3.5,2.5")
    run("record", "-", tmp_path / "a.dwr", *BOTH, *camera, input=BYTES, text=False)
    raw = frames_of(tmp_path / "a.dwr")
    assert np.array_equal(raw.depth, DEPTH) and np.array_equal(raw.color, COLOR)
    assert [int(row["depth_device_ns"]) for row in raw.rows] == [0, 2e7, 4e7, 6e7]
    assert (raw.camera["depth"]["units_per_metre"], raw.camera["depth"]["fx"]) == (4000, 9)


def test_raw_depth_may_be_in_the_colour_cameras_view(tmp_path):
    camera = ("--depth-registered", "--intrinsics", "9,9,3.5,2.5")
    run("record", "-", tmp_path / "a.dwr", *BOTH, *camera, input=BYTES, text=False)
    registered = frames_of(tmp_path / "a.dwr", "--registered")
    assert np.array_equal(registered.depth, DEPTH) and registered.camera["color"]["fx"] == 4.5


def test_raw_frames_are_served_however_they_are_cut_up():
    reading, writing = os.pipe()
    with serving("-", "--once", *BOTH, stdin=reading) as server:
        with open(writing, "wb", buffering=0) as pipe:
            for start in range(0, len(BYTES), 37):
                pipe.write(BYTES[start : start + 37])
        assert np.array_equal(frames_of(server.link).depth, DEPTH)
    os.close(reading)


def test_half_a_frame_is_counted_as_missing(tmp_path):
    result = run("record", "-", tmp_path / "a.dwr", *BOTH, input=BYTES[:-1], text=False, status=3)
    assert b"middle of a frame" in result.stderr
    assert run_json("info", tmp_path / "a.dwr")["frames"] == 3


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["-"], "--resolution 640x480"),
        (["-", "--resolution", "5000x1"], "4096"),
        (["-", "--resolution", "3x3", "--pixel", "yuyv"], "cannot be 3x3"),
        (["-", "--resolution", "4x4", "--pixel", "metric,disparity"], "metric,rgb"),
        (["demo", "--fps", 5], "sets up a RealSense or raw frames"),
        (["demo", "--depth-scale", 1000], "raw values"),
        (["demo:8x8", "--depth-scale", 0.1], "0.1 mm, give 10000"),
    ],
)
def test_wrong_options_name_the_cause(arguments, words):
    assert words in refusal("info", *arguments, status=2, stdin=subprocess.DEVNULL)


def test_a_signal_ends_a_recording_that_waits_for_input(tmp_path):
    line = command("record", "-", tmp_path / "a.dwr", "--resolution", "256x256")
    with subprocess.Popen(line, stdin=subprocess.PIPE) as recorder:
        # This is more than a pipe holds, so the recorder has begun to read when it returns.
        recorder.stdin.write(bytes(256 * 256 * 2 * 2))
        recorder.stdin.flush()
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(PATIENCE) == 0
    assert run_json("info", tmp_path / "a.dwr")["frames"] >= 1


@pytest.mark.parametrize("scale", [5000, 0.0002])
def test_a_recording_and_a_server_take_another_unit_and_lens(tmp_path, scale):
    run("record", "demo:32x24", tmp_path / "a.dwr", "--frames", 3)
    expected = frames_of(tmp_path / "a.dwr")
    options = ("--depth-scale", scale, "--intrinsics", "30,31,15,11")
    with serving(tmp_path / "a.dwr", "--once", "--rate", "max") as server:
        for number, source in enumerate([tmp_path / "a.dwr", server.link]):
            run("record", source, tmp_path / f"{number}.dwr", *options)
            raw = frames_of(tmp_path / f"{number}.dwr")
            assert np.array_equal(raw.depth, expected.depth)
            assert raw.camera["depth"]["units_per_metre"] == 5000
            assert raw.camera["depth"]["fy"] == raw.camera["color"]["fy"] == 31
            assert raw.camera["calibration"]["scale_origin"] == "options"


@pytest.mark.parametrize(
    "option, bound",
    [
        ("mm=5", {"steps": 0, "mm": 50, "percent": 0}),
        ("percent=1", {"steps": 0, "mm": 0, "percent": 1}),
        ("steps=1", None),
    ],
)
def test_a_bound_follows_the_unit_or_is_not_claimed(tmp_path, option, bound):
    path = tmp_path / "a.dwr"
    run("record", "demo:32x24", path, "--frames", 1, "--depth-filter", f"within:{option}")
    assert run_json("info", path, "--depth-scale", 1000)["depth"]["max_error"] > 0
    stated = run_json("info", path, "--depth-scale", 100)["depth"]
    assert stated.get("bound") == bound and (stated["max_error"] is None) == (bound is None)


def test_a_file_on_the_standard_input_is_never_replaced(tmp_path):
    path = tmp_path / "frames"
    path.write_bytes(bytes(64))
    with open(path, "rb") as file:
        line = refusal("record", "-", path, "--resolution", "4x4", "--force", stdin=file, status=2)
    assert "the source itself" in line and path.read_bytes() == bytes(64)


def test_paired_passes_over_frames_that_lack_a_stream(tmp_path):
    run("export", "demo:32x24", tmp_path / "set", "--format", "png", "--frames", 5)
    (tmp_path / "set/frame-000001.depth.png").unlink()
    (tmp_path / "set/frame-000003.color.png").unlink()
    whole = frames_of("demo:32x24", "--frames", 5)
    assert np.array_equal(frames_of(tmp_path / "set", "--paired").color, whole.color[::2])


WAITING = """
import signal, threading, depthwire
def stop(*_):
    raise KeyboardInterrupt
cam = depthwire.open("demo:8x8", rate=0.001)
cam.read()
signal.signal(signal.SIGALRM, stop)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    cam.read()
except KeyboardInterrupt:
    threading.Timer(0.05, cam.close).start()
    print(len(list(cam)))
"""


@pytest.mark.unsanitized
def test_a_signal_or_another_thread_ends_a_wait_in_python():
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "client/python")}
    line = [sys.executable, "-c", WAITING]
    assert subprocess.check_output(line, env=environment, timeout=PATIENCE) == b"0\n"
