"""The Python package, imported from the build folder."""

import gc
import os
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
import zlib

import numpy as np
import pytest
from harness import BUILD, PATIENCE, ROOT, clip, frames_of, run, serving
from PIL import Image

pytestmark = pytest.mark.unsanitized

SMALL = "demo:64x48"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("python") / "scene é.dwr"
    run("record", SMALL, path, "--frames", 40)
    return path


@pytest.fixture(scope="module")
def expected(recording):
    return frames_of(recording)


def same(frames, expected):
    return np.array_equal([frame.depth for frame in frames], expected.depth) and np.array_equal(
        [frame.color for frame in frames], expected.color
    )


# ---- Reading ----


def test_a_recording_comes_as_it_is(depthwire, recording, expected):
    with depthwire.open(recording) as cam:
        frames = list(cam)
        with pytest.raises(EOFError):
            cam.read()
    assert same(frames, expected)
    assert [frame.sequence for frame in frames] == list(range(40))
    assert frames[30].device_time - frames[0].device_time == pytest.approx(1, abs=0.02)
    assert (len(cam), cam.description.depth.max_error) == (40, 0)
    assert cam.description.color.format.shape == (48, 64, 3)


def test_a_server_comes_as_it_is(depthwire, recording, expected):
    with serving(recording, "--once", "--rate", "max") as server:
        with depthwire.open(server.link) as cam:
            assert same(list(cam), expected)


def test_arrays_outlive_their_frames_and_source(depthwire, recording, expected):
    with depthwire.open(recording) as cam:
        views = [frame.depth[::2, 1:] for frame in cam]
    del cam
    gc.collect()
    assert len(list(depthwire.open(SMALL, start=5, frames=40))) == 40
    assert np.array_equal(views, expected.depth[:, ::2, 1:])


def test_arrays_are_the_librarys_own_memory_and_cannot_be_written(depthwire, recording):
    frame = depthwire.open(recording).read()
    for array in frame.depth, frame.color:
        assert not array.flags.owndata and array.flags.c_contiguous
        with pytest.raises(ValueError):
            array.flags.writeable = True


def resident_bytes():
    with open("/proc/self/statm") as numbers:
        return int(numbers.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_nothing_leaks(depthwire):
    def use():
        for frame in depthwire.open("demo", frames=10, threads=1):
            depthwire.decode(depthwire.encode(frame.depth_mm))

    use()
    before, threads = resident_bytes(), len(os.listdir("/proc/self/task"))
    for _ in range(15):
        use()
    assert resident_bytes() - before < 30e6  # the depth alone would be 90 MB
    assert len(os.listdir("/proc/self/task")) <= threads + 1


@pytest.mark.parametrize("registered", [False, True])
def test_real_units(depthwire, tmp_path, registered):
    run(
        "export",
        "demo",
        tmp_path / "png",
        "--format",
        "png",
        "--frames",
        1,
        *["--registered"] * registered,
    )
    cam = depthwire.open("demo")
    frame = cam.read()
    millimetres = frame.registered_mm if registered else frame.depth_mm
    assert np.array_equal(millimetres, Image.open(tmp_path / "png/frame-000000.depth.png"))

    points = frame.points(registered=registered)
    assert np.array_equal(np.isnan(points).all(axis=2), millimetres == 0)
    rows, columns = np.nonzero(millimetres)
    lens = cam.description.color.intrinsics if registered else cam.intrinsics
    x, y, z = lens.matrix @ points[rows, columns].T
    assert np.allclose(
        [x / z, y / z, z * 1000], [columns, rows, millimetres[rows, columns]], atol=0.01
    )


def test_millimetres_match_libfreenect(depthwire):
    frame = next(frame for frame in depthwire.open(clip("table")) if frame.depth is not None)
    for name, array in {"mm": frame.depth_mm, "registered": frame.registered_mm}.items():
        theirs = Image.open(clip("table").parents[1] / f"expected/table-first-depth-{name}.png")
        assert np.array_equal(array.clip(0, 10000), theirs)


def test_a_missing_stream_is_none(depthwire, recording):
    frame = depthwire.open(recording, streams=["Colour"]).read()
    assert frame.color.shape == (48, 64, 3)
    assert frame.depth is frame.depth_mm is frame.points() is frame.description.depth is None


def test_seeking(depthwire, recording, expected):
    cam = depthwire.open(recording)
    for index in [35, 2, -1, np.int64(31), 0]:
        assert np.array_equal(cam[index].depth, expected.depth[index])
    cam.seek_time(0.49)
    assert (cam.tell(), cam.read().sequence) == (15, 15)
    cam.seek(38)
    assert len(list(cam)) == 2
    for index in 40, -41:
        with pytest.raises(IndexError):
            cam[index]


def test_only_frames_that_end_have_a_length(depthwire, recording):
    for source, frames, length in (recording, 10, 10), (recording, 99, 40), (SMALL, 3, 3):
        cam = depthwire.open(source, frames=frames)
        assert [cam[i].sequence for i in range(-length, length)] == [*range(length)] * 2
        with pytest.raises(IndexError):
            cam[length]
        assert len(cam) == len(list(depthwire.open(source, frames=frames))) == length
    for unknown in depthwire.open(SMALL), depthwire.open(recording, loop=True):
        with pytest.raises(TypeError):
            len(unknown)


def test_a_new_choice_reaches_the_description(depthwire, recording):
    cam = depthwire.open(recording)
    before = cam.read()
    cam.choose(depth_filter="median:radius=3")
    assert cam.read().description.depth.max_error == cam.description.depth.max_error == 3
    assert before.description.depth.max_error == 0


def test_whoever_asks_for_exact_hears_once_when_it_ends(depthwire, recording, tmp_path, caplog):
    run("record", recording, tmp_path / "live.dwr", "--depth-filter", "within:steps=1")
    both = tmp_path / "both.dwr"
    both.write_bytes((recording.read_bytes() + (tmp_path / "live.dwr").read_bytes()) * 2)
    with serving(both, "--once", "--rate", "max") as server:
        for name in both, server.link:
            caplog.clear()
            told = [caplog.text.count("not exact") for _ in depthwire.open(name)]
            assert told == [0] * 40 + [1] * 120


def test_loss_that_was_asked_for_is_not_told(depthwire, caplog):
    with serving(SMALL) as server:
        for name in SMALL, server.link:
            with depthwire.open(name, profile="thin", complete=True) as cam:
                assert cam.read().description.depth.max_error == 3
                time.sleep(0.1)  # so that more such frames are on their way
                cam.choose("exact")
                next(frame for frame in cam if frame.description.depth.max_error == 0)
    assert "exact" not in caplog.text


FORKING = """
import os, sys, depthwire
cam = depthwire.open(sys.argv[1], threads=2)
cam.read()
if os.fork() == 0:
    try:
        print(cam.read().sequence, cam[7].sequence, flush=True)
    except depthwire.UsageError as error:
        print(error, flush=True)
    cam.close()
    sys.exit()
assert os.wait()[1] == 0
cam.read()
"""


def test_a_source_after_a_fork(depthwire, recording, tmp_path):
    def child_says(source):
        line = [sys.executable, "-c", FORKING, source]
        return subprocess.check_output(line, text=True, timeout=PATIENCE)

    run("export", recording, tmp_path / "png", "--format", "png")
    assert child_says(recording) == child_says(tmp_path / "png") == "1 7\n"
    with serving(SMALL) as server:
        assert "open it in each process" in child_says(server.link)


@pytest.mark.parametrize("lens", [(1, 2, 3), (-1, 2, 3, 4), (9, 0, 3, 4), (9, 9, np.nan, 4)])
def test_impossible_intrinsics(depthwire, tmp_path, lens):
    Image.fromarray(np.ones((2, 2), np.uint16)).save(tmp_path / "1.png")
    with pytest.raises(depthwire.UsageError, match="fx, fy"):
        depthwire.open(tmp_path, intrinsics=lens)


def test_threads_share_a_source(depthwire, recording):
    cam, seen = depthwire.open(recording), []
    threads = [
        threading.Thread(target=lambda: seen.extend([f.sequence for f in cam if f.depth_mm.any()]))
        for _ in range(3)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(seen) == list(range(40))


# ---- Waiting ----


@pytest.fixture
def waiting(depthwire):
    """A source whose next frame is a long way off."""
    with depthwire.open(SMALL, rate=0.001) as cam:
        cam.read()
        yield cam


def test_timeouts_leave_the_source_open(waiting):
    with pytest.raises(TimeoutError):
        waiting.read(timeout=0)
    waiting.timeout = 0.01
    with pytest.raises(TimeoutError):
        list(waiting)
    assert waiting[7].sequence == 7


def test_closing_ends_another_threads_wait(depthwire, waiting):
    frames = []
    thread = threading.Thread(target=lambda: frames.append(list(waiting)))
    thread.start()
    time.sleep(0.1)
    assert waiting.tell() == 1
    waiting.close()
    thread.join(PATIENCE)
    assert frames == [[]]
    with pytest.raises(depthwire.UsageError, match="closed"):
        waiting.read()


def test_another_thread_can_interrupt_a_read(depthwire, waiting):
    threading.Timer(0.05, waiting.interrupt).start()
    with pytest.raises(depthwire.Interrupted):
        waiting.read()
    assert waiting.tell() == 1 and waiting[2].sequence == 2


def test_other_threads_run_during_a_wait(waiting):
    """With the interval this long, the thread gets the GIL only if the read gives it up."""
    steps, gate, interval = [], threading.Lock(), sys.getswitchinterval()
    gate.acquire()
    threading.Thread(target=lambda: gate.acquire() and steps.append("ran")).start()
    sys.setswitchinterval(PATIENCE)
    try:
        gate.release()
        deadline = time.monotonic() + PATIENCE / 4
        while not steps and time.monotonic() < deadline:
            with pytest.raises(TimeoutError):
                waiting.read(timeout=0.02)
        assert steps
    finally:
        sys.setswitchinterval(interval)


def interrupted(script, ready):
    with subprocess.Popen(
        [sys.executable, "-uc", f"import depthwire\n{script}"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        held = ready(process)
        time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        return held, process.communicate(timeout=PATIENCE)[1]


def test_ctrl_c_ends_a_read(depthwire):
    script = f"for frame in depthwire.open('{SMALL}', rate=0.001): print(frame)"
    line, errors = interrupted(script, lambda process: process.stdout.readline())
    assert line.startswith("<depthwire.Frame 0") and errors.endswith("KeyboardInterrupt\n")


def test_ctrl_c_ends_a_connection_that_gets_no_answer(depthwire):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        script = f"depthwire.open('tcp://127.0.0.1:{silent.getsockname()[1]}', token='x')"
        (connection, _), errors = interrupted(script, lambda _: silent.accept())
        connection.close()
    assert errors.endswith("KeyboardInterrupt\n") and "NetworkError" not in errors


def test_a_lost_server_is_logged_or_raised(depthwire, caplog):
    with serving(SMALL, status=-signal.SIGKILL) as server:
        patient = depthwire.open(server.link, timeout=0.3)
        strict = depthwire.open(server.link, reconnect=False)
        server.process.kill()
        server.process.wait()
    with pytest.raises(ConnectionError):
        list(strict)
    with pytest.raises(TimeoutError):
        list(patient)
    assert "reconnecting" in caplog.text


# ---- Errors ----


@pytest.mark.parametrize(
    "options, words",
    [
        ({"streams": "sound"}, "depth, color"),
        ({"streams": []}, "streams is empty"),
        ({"frames": -1}, "frames must be"),
        ({"frames": 0}, "frames must be"),
        ({"threads": 2**32 + 1}, "threads must be"),
        ({"seconds": float("nan")}, "seconds"),
        ({"rate": "fast"}, "max, recorded"),
        ({"profile": "best"}, "best"),
        ({"depth_filter": "median:radius=x"}, "radius"),
    ],
)
def test_wrong_options(depthwire, options, words):
    with pytest.raises(depthwire.UsageError, match=words):
        depthwire.open(SMALL, **options)


def test_failures_are_the_built_in_exceptions_too(depthwire, tmp_path):
    with pytest.raises(FileNotFoundError, match="missing"):
        depthwire.open(os.fsdecode(b"missing\xff.dwr"))
    (tmp_path / "text.dwr").write_text("not a recording" * 10)
    with pytest.raises(depthwire.DataError):
        depthwire.open(tmp_path / "text.dwr")
    with serving(SMALL) as server:
        with pytest.raises(PermissionError):
            depthwire.open(server.link, token="wrong")
        with depthwire.open(server.link) as cam:
            for call in (lambda: cam[0], lambda: cam.tilt(5), lambda: cam.led("red")):
                with pytest.raises(depthwire.UnsupportedError):
                    call()


# ---- The codec ----


@pytest.mark.parametrize(
    "shape, kind", [((1, 1), "u2"), ((33, 70), ">u2"), ((9, 5, 3), "u1"), ((7, 8), "u1")]
)
def test_any_array_comes_back(depthwire, shape, kind):
    array = np.random.default_rng(1).integers(0, 65536, shape).astype(kind)
    for view in array, array[::-1, ::2], np.asfortranarray(array):
        assert np.array_equal(depthwire.decode(depthwire.encode(view)), view)


def test_encode_does_not_depend_on_earlier_calls(depthwire):
    for seed, levels in enumerate([40, 65536, 3]):
        array = np.random.default_rng(seed).integers(0, levels, (30, 40), "u2")
        assert depthwire.encode(array) == depthwire.Encoder().encode(array)


def test_yuyv_comes_back_exactly_or_as_rgb(depthwire):
    yuyv = np.random.default_rng(1).integers(100, 103, (30, 40, 2), "u1")
    decoder = depthwire.Decoder()
    assert np.array_equal(decoder.decode(depthwire.encode(yuyv)), yuyv)
    assert decoder.format == depthwire.Format("yuyv", 40, 30)
    rgb = depthwire.decode(depthwire.encode(yuyv, filter="dct:quality=90"))
    assert np.allclose(rgb.mean((0, 1)), [56, 131, 45], atol=2)
    with pytest.raises(depthwire.Error, match="even width"):
        depthwire.encode(yuyv[:, 1:])


def test_a_run_of_images(depthwire):
    cam = depthwire.open("demo", frames=5)
    images = [frame.depth for frame in cam]
    encoder, decoder = depthwire.Encoder(cam.description.depth.format), depthwire.Decoder()
    packs = [encoder.encode(image, key=i == 3) for i, image in enumerate(images)]
    assert np.array_equal([decoder.decode(bytearray(pack)) for pack in packs], images)
    assert decoder.format == cam.description.depth.format
    assert max(map(len, packs)) < images[0].nbytes / 4
    assert np.array_equal(depthwire.decode(packs[3]), images[3])
    with pytest.raises(depthwire.DataError, match="in order"):
        depthwire.decode(packs[4])
    with pytest.raises(ValueError, match=r"\(480, 640\)"):
        encoder.encode(images[0][1:])


@pytest.mark.parametrize(
    "array",
    [
        np.zeros(4, "u2"),
        np.zeros((4, 4), "f4"),
        np.zeros((4, 4), "i2"),
        np.zeros((0, 4), "u2"),
        np.zeros((1, 4097), "u1"),
    ],
)
def test_arrays_that_cannot_be_encoded(depthwire, array):
    with pytest.raises(ValueError):
        depthwire.encode(array)


def test_the_bytes_are_as_the_manual_says(depthwire):
    encoder = depthwire.Encoder(codec="lz4")
    key, next_one = (encoder.encode(np.full((2, 3), value, "u2")) for value in (1, 2))
    head = struct.pack("<2sBBBIIIHi", b"dp", 2, 1, 2, 3, 2, 1000, 0, 0) + b"\4\0none"
    assert key.startswith(head) and key[len(head) + 2 :].startswith(b"lz4")
    assert next_one.startswith(b"dp\2\0" + key[-4:])
    assert all(pack[-4:] == struct.pack("<I", zlib.crc32(pack[:-4])) for pack in (key, next_one))


# ---- The examples ----


def example(name, *arguments):
    line = [sys.executable, ROOT / "examples" / name, *arguments]
    return subprocess.check_output(line, text=True, timeout=PATIENCE)


def test_the_examples_in_c_and_python_agree(depthwire):
    from_c = subprocess.check_output([BUILD / "examples/nearest", "demo", "3"], text=True)
    assert example("nearest.py", "demo", "3") == from_c and from_c.count(" mm\n") == 3


def test_the_point_cloud_example(depthwire, tmp_path):
    output = example("colored_points.py", "demo", tmp_path / "cloud.npy")
    cloud = np.load(tmp_path / "cloud.npy")
    assert output == f"{len(cloud)} points\n" and len(cloud) > 100_000
    assert cloud.shape[1] == 6 and np.isfinite(cloud).all()
