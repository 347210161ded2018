"""The RealSense sources, on bags that librealsense's own recorder makes from a made-up device."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from dds import Machine
from harness import PATIENCE, ROOT, eventually, frames_of, refusal, run, run_json, serving

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
PREFIX = CACHE / "depthwire/librealsense"
LIBRARY = PREFIX / "lib/librealsense2.so"
YUYV, RGB, BGR, RGBA, BGRA, UYVY = 4, 5, 6, 7, 8, 14
FRAMES = 8
BOTH = ("--streams", "depth,color")

# librealsense is not built with a sanitizer, and brings a C++ library of its own.
pytestmark = pytest.mark.unsanitized


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    if not LIBRARY.exists():
        pytest.skip("needs librealsense, which tools/setup gets if there is micromamba")
    folder = tmp_path_factory.mktemp("realsense")
    common = [f"-I{ROOT}", f"-I{ROOT}/include", f"-I{PREFIX}/include", LIBRARY]
    common += [f"-Wl,-rpath,{LIBRARY.parent}", "-Wl,--allow-shlib-undefined"]
    for name, kind in ("realsense_bag", []), ("plugged_bag", ["-D_GNU_SOURCE", "-shared", "-fPIC"]):
        source = Path(__file__).with_name(f"{name}.c")
        subprocess.run(["cc", "-w", *kind, source, "-o", folder / name, *common], check=True)
    return folder


def make_bag(tools, path, frames=FRAMES, color=YUYV, pause_us=1000, **frames_of_events):
    line = [tools / "realsense_bag", path, frames, color, pause_us]
    variables = {name.upper(): str(frame) for name, frame in frames_of_events.items()}
    subprocess.run(list(map(str, line)), check=True, timeout=PATIENCE, env=variables)
    return path


@pytest.fixture(scope="module")
def bag(tools):
    return make_bag(tools, tools / "scene.bag")


@pytest.fixture(autouse=True)
def library(monkeypatch):
    monkeypatch.setenv("DEPTHWIRE_REALSENSE", str(LIBRARY))


@pytest.fixture
def plugged(tools, bag):
    def environment(script="", sensors=2):
        return {
            **os.environ,
            "DEPTHWIRE_REALSENSE": str(tools / "plugged_bag"),
            "REALSENSE_BAG": str(bag),
            "REALSENSE_SCRIPT": script,
            "REALSENSE_SENSORS": str(sensors),
        }

    return environment


def made(stream, shape, frames=range(FRAMES)):
    """The bytes that realsense_bag.c writes."""
    offset = ["depth", "infrared", "color"].index(stream)
    ramp = np.arange(np.prod(shape)).reshape(shape) * 7 + offset
    return np.array([ramp + 13 * frame for frame in frames]).astype("u1")


def made_depth(frames=range(FRAMES)):
    return made("depth", (48, 128), frames).view("<u2")


def check_calibration(info):
    depth, color = info["depth"], info["color"]
    assert [depth[x] for x in ("fx", "fy", "cx", "cy")] == [60.5, 61, 31.25, 23.5]
    assert [color[x] for x in ("fx", "fy", "cx", "cy")] == [70, 71, 40.5, 29.75]
    assert info["calibration"]["origin"] == info["calibration"]["scale_origin"] == "device"
    assert color["pixel"] == "yuyv" and depth["metres_per_unit"] == pytest.approx(0.001992)
    assert color["distortion"]["model"] == "inverse_brown_conrady"
    assert color["distortion"]["coefficients"] == pytest.approx(
        [-0.0625, 0.125, 1e-3, 2e-3, -1 / 32]
    )
    depth_to_color = [
        [0.96, -0.28, 0, 0.015],
        [0.28, 0.96, 0, 0.002],
        [0, 0, 1, -0.001],
        [0, 0, 0, 1],
    ]
    assert np.allclose(np.reshape(color["pose"], (4, 4)) @ depth_to_color, np.eye(4), atol=1e-6)


def test_a_bag_is_read_exactly_across_the_wrap_of_its_clock(bag):
    raw = frames_of(bag, *BOTH)
    assert np.array_equal(raw.depth, made_depth()) and len(raw.rows) == FRAMES
    depth, color = ([int(row[f"{x}_device_ns"]) for row in raw.rows] for x in ("depth", "color"))
    assert set(np.diff(depth)) == {33_333_000} and set(np.subtract(color, depth)) == {4_000_000}


def test_a_bag_gives_its_calibration_and_names_what_is_left_out(bag):
    check_calibration(run_json("info", bag))
    assert "Infrared 2" in run("info", bag).stderr


def test_a_camera_goes_through_a_server_and_a_recorder_exactly(plugged, tmp_path):
    streams = ("--streams", "depth,color,infrared")
    with serving("realsense:0123", "--once", "--frames", FRAMES, *streams, env=plugged()) as server:
        run("record", server.link, tmp_path / "scene.dwr")
    info = run_json("info", tmp_path / "scene.dwr")
    check_calibration(info)
    assert info["name"].endswith(" 0123") and info["frames"] == FRAMES
    assert np.array_equal(frames_of(tmp_path / "scene.dwr", *BOTH).depth, made_depth())
    plain = run("record", tmp_path / "scene.dwr", "-", "--color-codec", "none", text=False).stdout
    assert all(image.tobytes() in plain for image in made("color", (60, 160)))
    run("export", tmp_path / "scene.dwr", tmp_path / "raw", "--format", "raw")
    assert (tmp_path / "raw/infrared.u8").read_bytes() == made("infrared", (48, 64)).tobytes()


@pytest.mark.parametrize(
    "color, size, order", [(BGR, 3, [2, 1, 0]), (RGBA, 4, [0, 1, 2]), (BGRA, 4, [2, 1, 0])]
)
def test_colour_in_another_order_becomes_rgb(tools, tmp_path, color, size, order):
    raw = frames_of(make_bag(tools, tmp_path / "a.bag", 2, color), *BOTH)
    assert np.array_equal(raw.color, made("color", (60, 80, size), range(2))[..., order])


def test_a_dropped_frame_is_counted(tools, tmp_path):
    bag = make_bag(tools, tmp_path / "a.bag", lost_frame=5)
    assert "1 frame" in run("record", bag, tmp_path / "a.dwr", status=3).stderr


def test_time_goes_on_evenly_when_librealsense_turns_to_global_time(tools, tmp_path):
    raw = frames_of(make_bag(tools, tmp_path / "a.bag", global_time_from=2), *BOTH)
    assert np.array_equal(raw.depth, made_depth()) and len(raw.rows) == FRAMES
    for clock in "device", "host":
        times = [[int(row[f"{x}_{clock}_ns"]) for row in raw.rows] for x in ("depth", "color")]
        assert np.allclose(np.diff(times), 33_333_000, atol=1000)
        assert np.allclose(np.diff(times, axis=0), 4_000_000, atol=1000)


def test_a_stream_that_ends_before_the_others_is_no_damage(tools, tmp_path):
    bag = make_bag(tools, tmp_path / "a.bag", pause_us=45_000, depth_until=1)
    assert np.array_equal(frames_of(bag, "--streams", "depth").depth, made_depth([0]))


def test_a_bag_starts_late_and_loops(bag):
    raw = frames_of(bag, *BOTH, "--start", 0.15, "--loop", "--frames", 5)
    assert np.array_equal(raw.depth, made_depth([5, 6, 7, 5, 6]))
    assert "past the last frame" in refusal(
        "info", bag, "--streams", "depth", "--start", 9, status=2
    )


def test_a_damaged_bag_is_not_taken_for_a_whole_one(tools, tmp_path):
    bag = make_bag(tools, tmp_path / "a.bag", 200, pause_us=5000)
    whole = bag.read_bytes()
    middle = whole.index(b"compression=lz4", len(whole) // 3) + 80
    bag.write_bytes(whole[:middle] + bytes(2000) + whole[middle + 2000 :])
    assert "damaged" in run("record", bag, tmp_path / "a.dwr", status=3).stderr
    bag.write_bytes(whole[:middle])
    assert "a.bag: cannot read it" in refusal("info", bag)


def test_a_wrong_serial_or_size_lists_what_there_is(plugged):
    assert "realsense:0123" in refusal("info", "realsense:9", env=plugged())
    assert "plug it in" in refusal("info", "realsense", env=plugged("-"))
    for options, offer in (["--fps", 60], "64x48"), (["--color-resolution", "8x8"], "80x60"):
        assert f"{offer} at 30" in refusal("info", "realsense", *options, status=2, env=plugged())
    info = run_json("info", "realsense", "--resolution", "64x48", "--fps", 30, env=plugged())
    assert info["color"]["width"] == 80 and not info.get("infrared")


def test_a_server_waits_for_its_camera_and_outlives_an_unplug(plugged):
    with serving("realsense", "--wait", env=plugged("--+-")) as server:
        eventually(lambda: server.log().count("is streaming") == 2)
        assert "stalled" in server.log() and server.log().count("no RealSense found") == 2


def test_without_librealsense_only_its_sources_fail(tmp_path):
    environment = {**os.environ, "DEPTHWIRE_REALSENSE": str(tmp_path / "absent.so")}
    assert "librealsense" in refusal("info", "realsense", env=environment)
    run("info", "demo", env=environment)


def test_librealsense_loads_beside_the_systems_other_libraries(bag):
    """DDS brings the system's C++ library, which is too old for conda-forge's librealsense."""
    with ExitStack() as stack:
        assert f"wrote {FRAMES} frames" in Machine(stack).run("publish", bag, "--rate", "max").log()


# In a process of its own, since this one may hold an older C++ library than librealsense needs.
DATA_SET = """
import sys, depthwire
cam = depthwire.open(sys.argv[1], streams="depth")
for frames in cam, cam, cam[:], [cam[-1]]:
    print([int(frame.depth[0, 0]) for frame in frames])
print(len(cam))
"""


def test_a_bag_is_a_data_set(depthwire, bag):
    line = [sys.executable, "-c", DATA_SET, bag]
    lines = subprocess.check_output(line, text=True, timeout=PATIENCE).splitlines()
    corners = made_depth()[:, 0, 0].tolist()
    assert lines == [str(corners)] * 3 + [str(corners[-1:]), str(FRAMES)]
