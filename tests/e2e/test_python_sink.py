"""A Python program's own frames, into recordings, exports and servers."""

import dataclasses
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.request import Request, urlopen

import numpy as np
import pytest
from harness import PATIENCE, frames_of, run, serving

pytestmark = pytest.mark.unsanitized

LENS = (50.0, 51.0, 18.0, 12.5)
TURN = np.array([[0, -1, 0, 0.5], [1, 0, 0, -2], [0, 0, 1, 3], [0, 0, 0, 1.0]])
RANDOM = np.random.default_rng(7)
DEPTH = RANDOM.integers(0, 3000, (6, 26, 38), "u2") * (RANDOM.random((6, 26, 38)) > 0.2)
COLOR = RANDOM.integers(0, 256, (6, 26, 38, 3), "u1")


def written(depthwire, path, *frames, **options):
    with depthwire.record(path, **options) as out:
        for frame in frames:
            out.write(**frame)
    return list(depthwire.open(path))


def test_all_that_a_camera_states_comes_back(depthwire, tmp_path):
    gray, fisheye = COLOR[0, ..., 0], depthwire.Distortion("fisheye", (0.1, 0.01, 0, 0))
    images = dict(depth=DEPTH[0], color=COLOR[0], infrared=gray, confidence=~gray)
    first, second = written(
        depthwire,
        tmp_path / "a.dwr",
        dict(images, time=1.5, color_time=1.504, host_time=1.7e9, pose=TURN),
        dict(depth=DEPTH[1], time=1.6, skipped=2),
        intrinsics=depthwire.Intrinsics(*LENS).matrix,
        distortion=[0.1, -0.2, 0.001, 0.002, 0.05],
        color_intrinsics=(60, 60, 19, 13),
        color_distortion=fisheye,
        color_pose=TURN[:3],
        units_per_metre=4000,
        name="my camera",
        frame_rate=30,
    )
    assert all(np.array_equal(first.images[name].array, images[name]) for name in images)
    assert (first.device_time, first.host_time) == (1.5, 1.7e9)
    assert first.color_image.device_time_ns == 1_504_000_000
    assert np.array_equal(first.pose, TURN)
    assert (second.sequence, second.skipped, second.color, second.pose) == (3, 2, None, None)
    camera = first.description
    assert (camera.name, camera.frame_rate, camera.calibration) == ("my camera", 30, "options")
    assert (camera.depth.intrinsics, camera.depth.format.unit) == (LENS, 1 / 4000)
    assert camera.depth.distortion == ("brown_conrady", (0.1, -0.2, 0.001, 0.002, 0.05, 0, 0, 0))
    assert (camera.color.intrinsics, camera.color.distortion) == ((60, 60, 19, 13), fisheye)
    assert np.array_equal(camera.color.pose, TURN)


def layouts(array):
    """The same values, laid out in every way that NumPy makes."""
    unaligned = np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)
    yield from (array, unaligned, np.asfortranarray(array))
    yield array.astype(array.dtype.newbyteorder())
    yield array.repeat(2, 0).repeat(3, 1)[::2, ::3]
    yield np.flip(np.flip(array).copy())
    if array.ndim == 2:
        yield np.dstack([array, array])[..., :1]
        return
    padded = np.dstack([array[..., ::-1], array[..., :1]])
    yield from (array[..., ::-1].copy()[..., ::-1], padded[..., 2::-1], np.dstack([array, array]))
    yield np.dstack([array, array[..., :1]])[..., :3]
    yield array.transpose(2, 0, 1).copy().transpose(1, 2, 0)


def test_any_memory_layout(depthwire, tmp_path):
    metres = np.where(DEPTH[0] > 0, DEPTH[0] / 1000, np.nan)
    depths = [each for array in (DEPTH[0], metres, metres.astype("f4")) for each in layouts(array)]
    depths.append(DEPTH[0].astype("i4"))
    frames = written(depthwire, tmp_path / "d.dwr", *({"depth": each} for each in depths))
    assert np.array_equal([frame.depth for frame in frames], [DEPTH[0]] * len(depths))
    colors = [each[..., :3] for each in layouts(COLOR[0])]
    colors.append(np.dstack([COLOR[0], COLOR[1, ..., 0]]))
    frames = written(depthwire, tmp_path / "c.dwr", *({"color": each} for each in colors))
    assert np.array_equal([frame.color for frame in frames], [COLOR[0]] * len(colors))


def test_arrays_whose_pixels_share_memory_or_are_masked(depthwire, tmp_path):
    row, masked = DEPTH[0].ravel(), np.ma.masked_greater(DEPTH[0], 1000)
    shared = [np.broadcast_to(each, (26, 38)) for each in (row[0], row[:38], row[:26, None])]
    shared.append(np.lib.stride_tricks.sliding_window_view(row[:63], 38))
    frames = written(depthwire, tmp_path / "a.dwr", *({"depth": d} for d in [*shared, masked]))
    assert np.array_equal([frame.depth for frame in frames], [*shared, masked.filled(0)])


@pytest.mark.parametrize("level", ["scalar", "avx2"])
def test_floats_are_rounded_and_holes_stay_holes(depthwire, tmp_path, level, monkeypatch):
    monkeypatch.setenv("DEPTHWIRE_CPU", level)
    script = """import sys, depthwire, numpy as np
metres = [np.nan, -np.nan, np.inf, -np.inf, 0, -0.0, -1, 1e-9, 0.0014, 0.0016, 65.534]
with depthwire.record(sys.argv[1]) as out: out.write(np.array([metres * 7], "f4"))"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.dwr"], check=True)
    assert frames_of(tmp_path / "a.dwr").depth.ravel().tolist() == ([0] * 7 + [1, 1, 2, 65534]) * 7


WRONG_FRAMES = [
    ({}, "no image"),
    ({"depth": DEPTH}, r"height x width .* \(6, 26, 38\)"),
    ({"depth": DEPTH[0].astype("i2")}, "uint16.* not int16"),
    ({"depth": DEPTH[0].astype("i4") * 99}, "does not fit"),
    ({"depth": "far"}, "uint16"),
    ({"depth": DEPTH[0].T}, "26x38 .* but the stream is 38x26"),
    ({"depth": DEPTH[0, :0]}, "depth image"),
    ({"depth": DEPTH[0].astype("f4")}, "give metres"),
    ({"depth": DEPTH[0], "color": COLOR[0] / 255}, "uint8.* not float64"),
    ({"color": np.zeros((26, 38, 5), "u1")}, "x 3"),
    ({"color": COLOR[0, ..., 0]}, "but the stream is"),
    ({"infrared": DEPTH[0]}, "infrared .* uint8"),
    ({"depth": DEPTH[0], "pose": np.eye(3)}, "4x4"),
    ({"depth": DEPTH[0], "pose": TURN.T}, "by rows"),
    ({"depth": DEPTH[0], "pose": np.diag([2, 2, 2, 1])}, "scales"),
    ({"depth": DEPTH[0], "time": 1.7e18}, "in seconds"),
    ({"depth": DEPTH[0], "time": float("nan")}, "in seconds"),
    ({"depth": DEPTH[0], "skipped": -1}, "skipped"),
]


@pytest.mark.parametrize("format", ["dwr", "raw", "png", "tum"])
def test_wrong_frames_change_nothing(depthwire, tmp_path, format):
    path = tmp_path / "out"
    with depthwire.record(path, format=format, intrinsics=LENS, registered=True) as out:
        for index in range(3):
            out.write(DEPTH[index], COLOR[index], time=index / 30, pose=TURN)
            for frame, words in WRONG_FRAMES:
                with pytest.raises(depthwire.UsageError, match=words):
                    out.write(**frame)
    if format == "raw":
        assert (path / "depth.u16").read_bytes() == DEPTH[:3].tobytes()
        return
    cam = depthwire.open(path)
    frames = list(cam)
    assert np.array_equal([frame.registered_mm for frame in frames], DEPTH[:3])
    assert np.array_equal([frame.color for frame in frames], COLOR[:3])
    assert [frame.sequence for frame in frames] == [0, 1, 2] and cam.missing == 0
    assert cam.intrinsics == cam.description.color.intrinsics == LENS
    assert np.allclose(frames[2].pose, TURN)


@pytest.mark.parametrize(
    "options, words",
    [
        ({"intrinsics": (1, 2, 3)}, "fx, fy"),
        ({"intrinsics": (0, 0, 0, 0)}, "fx, fy"),
        ({"color_intrinsics": np.ones((3, 3))}, "color_intrinsics"),
        ({"distortion": [0.1] * 12}, "8 coefficients"),
        ({"color_pose": np.zeros((4, 4))}, "last row"),
        ({"units_per_metre": 0}, "depth-scale"),
        ({"frame_rate": -1}, "frame rate"),
        ({"format": "avi"}, "no format"),
        ({"colour": 1}, "no option"),
    ],
)
def test_wrong_options_leave_no_file(depthwire, tmp_path, options, words):
    with pytest.raises(depthwire.UsageError, match=words):
        depthwire.record(tmp_path / "a.dwr", **options)
    assert not (tmp_path / "a.dwr").exists()


@pytest.mark.parametrize("name", ["a.mcap", "a.ply", "ply", "fakenect"])
def test_an_export_is_the_one_that_the_command_makes(depthwire, tmp_path, name):
    format = name.split(".")[-1]
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    ours.mkdir(), theirs.mkdir()
    run("export", "demo", theirs / name, "--format", format, "--frames", 1)
    frame = depthwire.open("demo").read()
    times = dict(time=frame.device_time, color_time=frame.color_image.device_time_ns / 1e9)
    with depthwire.record(ours / name, format=format, camera=frame.description) as out:
        out.write(frame.depth, frame.color_image.array, host_time=frame.host_time, **times)

    def images(folder):
        kinds = (".mcap", ".ply", ".pgm", ".ppm")
        return [path.read_bytes() for path in sorted(folder.rglob("*")) if path.suffix in kinds]

    assert images(ours) == images(theirs) != []


def test_a_camera_may_be_taken_from_a_source(depthwire, tmp_path):
    frame = depthwire.open("demo:handheld:64x48").read()
    images = {name: image.array for name, image in frame.images.items()}
    (copy,) = written(depthwire, tmp_path / "a.dwr", images, camera=frame.description)
    assert np.array_equal(copy.registered_mm, frame.registered_mm)
    raw = depthwire.open("demo:64x48").read()
    options = dict(camera=raw.description, units_per_metre=1000)
    (copy,) = written(depthwire, tmp_path / "b.dwr", {"depth": raw.depth_mm}, **options)
    assert np.allclose(copy.points(), raw.points(), atol=0.001, equal_nan=True)
    with pytest.raises(depthwire.UsageError, match="as it came"):
        depthwire.record(tmp_path / "c.dwr", camera=dataclasses.replace(raw.description, name="x"))


def test_rgb_may_be_written_for_a_camera_that_gives_yuyv(depthwire, tmp_path):
    (frame,) = written(depthwire, tmp_path / "a.dwr", {"color": np.ones((4, 4, 2), "u1")})
    with depthwire.record(tmp_path / "b.dwr", camera=frame.description) as out:
        out.write(color=frame.color)
        with pytest.raises(depthwire.UsageError, match="the stream is 4x4 rgb"):
            out.write(color=frame.color_image.array)
    assert np.array_equal(depthwire.open(tmp_path / "b.dwr")[0].color_image.array, frame.color)


def test_a_stream_that_begins_late_in_an_export(depthwire, tmp_path):
    frames = dict(depth=DEPTH[0]), dict(depth=DEPTH[1], color=COLOR[1])
    with pytest.raises(depthwire.Error, match="size of each stream"):
        written(depthwire, tmp_path / "a", *frames, format="png")
    assert np.array_equal(frames_of(tmp_path / "a").depth, DEPTH[:1])
    back = written(depthwire, tmp_path / "b", *frames, format="png", color_size=(38, 26))
    assert back[0].color is None and np.array_equal(back[1].color, COLOR[1])


def test_files_are_replaced_only_by_force_and_assumptions_are_told(depthwire, tmp_path, caplog):
    written(depthwire, tmp_path / "a.dwr", {"depth": DEPTH[0]})
    assert "assumed" in caplog.text and "depth lens" in caplog.text
    with pytest.raises(depthwire.Error, match="exists"):
        depthwire.record(tmp_path / "a.dwr")
    (frame,) = written(depthwire, tmp_path / "a.dwr", {"depth": DEPTH[1]}, force=True)
    assert np.array_equal(frame.depth, DEPTH[1])


CARELESS = """
import os, sys, depthwire, numpy as np
sinks = depthwire.record("a.dwr"), depthwire.record("png", format="png")
def write():
    for out in sinks: out.write(np.ones((4, 4), "u2"))
write()
os.chdir("/")
if os.fork() == 0:
    try: write()
    except depthwire.UsageError as error: print(error)
    sys.exit()
assert os.wait()[1] == 0
write()
"""


def test_a_sink_that_is_never_closed_outlasts_chdir_and_fork(depthwire, tmp_path):
    line = [sys.executable, "-c", CARELESS]
    said = subprocess.check_output(line, cwd=tmp_path, text=True, timeout=PATIENCE)
    assert "in each process" in said
    assert "cut short" not in run("info", tmp_path / "a.dwr").stderr
    assert [len(depthwire.open(tmp_path / name)) for name in ("a.dwr", "png")] == [2, 2]


def test_threads_share_a_sink(depthwire, tmp_path):
    with depthwire.record(tmp_path / "a.dwr") as out, ThreadPoolExecutor(3) as pool:
        list(pool.map(out.write, [np.full((9, 9), value, "u2") for value in range(60)]))
    with pytest.raises(depthwire.UsageError, match="closed"):
        out.write(DEPTH[0])
    assert sorted(frames_of(tmp_path / "a.dwr").depth[:, 0, 0]) == list(range(60))


def test_other_threads_run_during_a_write(depthwire, tmp_path):
    """With the interval this long, the thread gets the GIL only if a write gives it up."""
    steps, gate, interval = [], threading.Lock(), sys.getswitchinterval()
    gate.acquire()
    threading.Thread(target=lambda: gate.acquire() and steps.append("ran")).start()
    with depthwire.record(tmp_path / "a.dwr") as out:
        out.write(DEPTH[0])
        sys.setswitchinterval(PATIENCE)
        try:
            gate.release()
            deadline = time.monotonic() + PATIENCE / 4
            while not steps and time.monotonic() < deadline:
                out.write(DEPTH[0])
            assert steps
        finally:
            sys.setswitchinterval(interval)


# ---- Serving ----


@contextmanager
def writing(out):
    """Writes the frames round and round, each dated by its number."""
    done = threading.Event()

    def work():
        count = 0
        while not done.wait(0.005):
            out.write(DEPTH[count % 6], COLOR[count % 6], time=count, pose=TURN)
            count += 1

    with ThreadPoolExecutor() as pool:
        future = pool.submit(work)
        try:
            yield
        finally:
            done.set()
        future.result()


def test_a_recorder_gets_a_programs_frames_exactly(depthwire, tmp_path):
    with depthwire.serve("127.0.0.1:0", intrinsics=LENS, profile="thin") as out, writing(out):
        run("record", out.link, tmp_path / "a.dwr", "--frames", 20)
        with depthwire.open(out.link, profile="live") as cam:
            assert cam.read().description.depth.max_error == 1
    frames = list(depthwire.open(tmp_path / "a.dwr"))
    numbers = np.array([round(frame.device_time) for frame in frames])
    assert np.array_equal(numbers, numbers[0] + np.arange(20))
    assert np.array_equal([frame.depth for frame in frames], DEPTH[numbers % 6])
    assert np.array_equal([frame.color for frame in frames], COLOR[numbers % 6])
    assert np.array_equal(frames[0].pose, TURN) and frames[0].description.depth.intrinsics == LENS


def test_a_complete_client_of_relays_gets_all_that_is_written_once_it_is_open(depthwire):
    with depthwire.serve(0, depth_size=(38, 26)) as out, serving(out.link) as near:
        with serving(near.link) as far:
            for _ in range(20):
                with depthwire.open(far.link, complete=True, timeout=PATIENCE) as cam:
                    # It is too late now for a relay to ask for completeness.
                    near.process.send_signal(signal.SIGSTOP)
                    for depth in DEPTH:
                        out.write(depth)
                    near.process.send_signal(signal.SIGCONT)
                    for depth in DEPTH:
                        assert np.array_equal(cam.read().depth, depth)


def test_a_client_may_come_first_and_gets_every_frame_or_its_count(depthwire):
    with depthwire.serve(0, depth_size=(38, 26), token="of my own choosing") as out:
        cam = depthwire.open(out.link, complete=True, token="of my own choosing")
        assert cam.description.color is None
        out.write(DEPTH[0])
        out.write(DEPTH[1], COLOR[1], skipped=3)
        for _ in range(998):
            out.write(DEPTH[2], COLOR[2])
        with ThreadPoolExecutor() as pool:
            reading = pool.submit(list, cam)
            out.close()
    frames = reading.result()
    assert np.array_equal([frame.depth for frame in frames[:3]], DEPTH[:3])
    assert np.array_equal(frames[1].color, COLOR[1]) and frames[1].skipped == 3
    assert len(frames) + cam.missing == 1003


def test_a_server_takes_the_commands_options(depthwire):
    sites, gray = ["https://a.example", "http://localhost:8000"], COLOR[0, ..., 0]
    options = {"infrared_codec": "rle", "confidence_codec": "lz4", "depth_size": (38, 26)}
    with depthwire.serve(0, allow_origin=sites, **options) as out:
        with depthwire.open(out.link, complete=True, confidence_codec="zlib") as cam:
            out.write(DEPTH[0], infrared=gray, confidence=gray)
            frame = cam.read()
        if out.web_link:
            with urlopen(Request(out.web_link, headers={"Origin": sites[1]})) as response:
                assert response.headers["Access-Control-Allow-Origin"] == sites[1]
    assert frame.description.infrared.codec.startswith("rle")
    assert frame.description.confidence.codec.startswith("zlib")
    assert np.array_equal(frame.infrared, gray)


def test_a_port_is_refused_while_it_is_served_and_free_afterwards(depthwire):
    with depthwire.serve("127.0.0.1:0") as out:
        address = out.link.removeprefix("tcp://")
        with pytest.raises(OSError, match="in use|taken|already"):
            depthwire.serve(address)
    depthwire.serve(address).close()


def test_the_unit_is_read_as_for_a_source_and_metres_leave_none_assumed(
    depthwire, tmp_path, caplog
):
    lens = dict(intrinsics=(5, 5, 2, 2), force=True)
    for scale in None, 4000, 0.00025:
        with depthwire.record(tmp_path / "a.dwr", units_per_metre=scale, **lens) as out:
            out.write(np.full((4, 4), 1.5))
        assert depthwire.open(tmp_path / "a.dwr")[0].depth[0, 0] == (6000 if scale else 1500)
    assert "assumed" not in caplog.text
