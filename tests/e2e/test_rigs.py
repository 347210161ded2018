"""Several cameras as one: the file, sets, recording, exports and serving."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from time import monotonic

import numpy as np
import pytest
from harness import PATIENCE, command, eventually, frames_of, refusal, run, run_json, serving
from test_export import read_mcap

SMALL = "demo:64x48"
MOVED = [0, -1, 0, 10, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
STILL = np.eye(4).flatten().tolist()


@pytest.fixture
def rig(tmp_path):
    """Writes a rig from name=source, or name=fields."""

    def write(**cameras):
        cameras = {n: c if isinstance(c, dict) else {"source": str(c)} for n, c in cameras.items()}
        (tmp_path / "rig.json").write_text(json.dumps({"depthwire": 1, "cameras": cameras}))
        return tmp_path / "rig.json"

    return write


@pytest.fixture
def pair(rig):
    return rig(left={"source": SMALL, "pose": STILL}, right={"source": "demo:96x64", "pose": MOVED})


@pytest.fixture
def nobody():
    """The link of a port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"tcp://127.0.0.1:{held.getsockname()[1]}"


@pytest.mark.parametrize(
    "fields, words",
    [
        ({}, '"source"'),
        ({"source": "gone.dwr"}, '"source": no such file'),
        ({"source": "rig.json"}, "another rig"),
        ({"source": SMALL, "pose": [1, 2]}, '"pose" must be 16'),
        ({"source": SMALL, "pose": [2] + STILL[1:]}, "scales"),
        ({"source": SMALL, "Pose": STILL}, 'no field "Pose"'),
        ({"source": SMALL, "options": {"colour": 1}}, "no source has the option 'colour'"),
    ],
)
def test_a_wrong_file_names_the_camera_and_field(rig, fields, words):
    result = refusal("info", rig(left=SMALL, right=fields), status=2 if "options" in fields else 1)
    assert 'camera "right"' in result and words in result


@pytest.mark.unsanitized
def test_an_option_may_be_a_list(depthwire, rig):
    options = {"intrinsics": [50, 51.5, 32, 24], "streams": ["depth"]}
    frame = next(iter(depthwire.open(rig(left={"source": SMALL, "options": options}))))["left"]
    assert frame.color is None and frame.description.depth.intrinsics == (50, 51.5, 32, 24)
    wrong = rig(left={"source": SMALL, "options": {"streams": []}})
    assert '"streams" must be text' in refusal("info", wrong)


@pytest.mark.unsanitized
def test_a_second_loop_over_a_recorded_rig_starts_again(depthwire, pair, tmp_path):
    run("record", pair, tmp_path / "out", "--frames", 3)
    cameras = depthwire.open(tmp_path / "out")
    for _ in range(2):
        assert [each["left"].sequence for each in cameras if "left" in each] == [0, 1, 2]


def test_an_export_follows_a_camera_that_changes_and_changes_back(rig, tmp_path):
    run("record", rig(a=SMALL, b="demo:96x64"), tmp_path / "takes", "--frames", 2)
    takes = [(tmp_path / f"takes/{name}.dwr").read_bytes() for name in "aba"]
    (tmp_path / "joined.dwr").write_bytes(b"".join(takes))
    path, bag = rig(left="joined.dwr"), tmp_path / "out.mcap"
    assert "goes on as /left/change_1" in run("export", path, bag).stderr
    first = frames_of(bag, "--depth-topic", "/left/depth/image_raw")
    second = frames_of(bag, "--depth-topic", "/left/change_1/depth/image_raw")
    assert (first.depth.shape, second.depth.shape) == ((4, 48, 64), (2, 64, 96))
    run("export", path, tmp_path / "clouds", "--format", "ply")
    counts = [len(vertices(cloud)) for cloud in sorted((tmp_path / "clouds").glob("*.ply"))]
    assert [count > 64 * 48 for count in counts] == [False, False, True, True, False, False]


@pytest.mark.unsanitized
def test_a_served_rig_names_its_camera_once(depthwire, rig, caplog):
    with serving(SMALL) as camera, serving(rig(near=SMALL, far=camera.link)) as server:
        with depthwire.open(server.link) as cameras:
            eventually(lambda: not cameras.read().absent)
            camera.process.terminate()
            camera.process.wait()
            eventually(lambda: cameras.read() and "far: " in caplog.text)
    assert "far: far: " not in caplog.text


def test_a_recording_is_exact_and_moves_with_its_folder(pair, tmp_path):
    run("record", pair, tmp_path / "out", "--frames", 4)
    assert "exists" in refusal("record", pair, tmp_path / "out", "--frames", 4)
    assert "source itself" in refusal("record", pair, tmp_path, "--force", status=2)
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    assert np.array_equal(
        frames_of(moved / "left.dwr").depth, frames_of(SMALL, "--frames", 4).depth
    )
    cameras = run_json("info", moved / "rig.json")["cameras"]
    assert (cameras["right"]["frames"], cameras["right"]["pose"]) == (4, MOVED)
    measured = run_json("measure", moved, "--loop", "--frames", 10, "--rate", "max")
    assert (measured["whole_sets"], measured["spread_ms"]["max"]) == (10, 0)


def test_a_run_in_parts_goes_on_in_its_folder_and_keeps_its_cameras(rig, pair, tmp_path):
    options = ("--frames", 3, "--split", 60, "--keep", "1GB")
    run("record", pair, tmp_path / "out", *options)
    run("record", rig(left=SMALL, new=SMALL), tmp_path / "out", *options)
    cameras = run_json("info", tmp_path / "out")["cameras"]
    found = {name: (camera["frames"], camera["pose"]) for name, camera in cameras.items()}
    assert found == {"left": (6, STILL), "new": (3, None), "right": (3, MOVED)}


def test_names_that_would_share_a_file_or_a_topic_are_refused(rig):
    assert "too like" in refusal("info", rig(**{"Top-left": SMALL, "top_left": SMALL}))


def vertices(path):
    body = path.read_bytes().split(b"end_header\n", 1)[1]
    return np.frombuffer(body, [("at", "<f4", 3), ("rgb", "u1", 3)])


@pytest.mark.unsanitized
def test_a_single_ply_waits_for_the_camera_that_begins_last(depthwire, rig, tmp_path):
    for name, first in ("early", 0), ("late", 2):
        with depthwire.record(tmp_path / f"{name}.dwr", frame_rate=10) as out:
            for tick in range(first, 4):
                out.write(np.ones((4, 4), "u2"), time=tick / 10, host_time=1e9 + tick / 10)
    result = run("export", rig(early="early.dwr", late="late.dwr"), tmp_path / "one.ply")
    assert "early: assumed" in result.stderr and "late: assumed" in result.stderr
    assert b"element vertex 32\n" in (tmp_path / "one.ply").read_bytes()


def test_damage_at_the_start_of_a_recording_is_counted_once(rig, tmp_path):
    run("record", SMALL, tmp_path / "a.dwr", "--frames", 4, "--key-every", 2)
    damaged = bytearray((tmp_path / "a.dwr").read_bytes())
    damaged[1500] ^= 255
    (tmp_path / "b.dwr").write_bytes(damaged)
    path = rig(whole="a.dwr", damaged="b.dwr")
    for command_name, out in ("record", "out"), ("export", "out.mcap"):
        told = run(command_name, path, tmp_path / out, status=3).stderr
        assert " 2 frames went missing" in told and told.count("is damaged at") == 1
    assert "wrote 2 frames" in run("record", path, tmp_path / "end", "--start", 0.09).stderr


def test_ply_holds_every_cloud_in_its_place(pair, tmp_path):
    run("export", pair, tmp_path / "clouds", "--format", "ply", "--frames", 2)
    run("export", SMALL, tmp_path / "left.ply")
    run("export", "demo:96x64", tmp_path / "right.ply")
    left, right = vertices(tmp_path / "left.ply"), vertices(tmp_path / "right.ply")
    fused = vertices(tmp_path / "clouds/frame-000000.ply")
    x, y, z = right["at"].T
    expected = np.concatenate([left["at"], np.stack([10 - y, x, z], 1)])
    assert np.allclose(fused["at"], expected, atol=1e-5)
    assert np.array_equal(fused["rgb"], np.concatenate([left["rgb"], right["rgb"]]))
    assert len(list((tmp_path / "clouds").glob("*.ply"))) == 2


def test_mcap_has_topics_and_a_transform_for_each_camera(pair, tmp_path):
    run("export", pair, tmp_path / "rig.mcap", "--frames", 3)
    messages = read_mcap(tmp_path / "rig.mcap")["messages"]
    topics = [message["topic"] for message in messages]
    assert topics.count("/left/depth/image_raw") == topics.count("/right/color/image_raw") == 3
    placed = json.dumps([message for message in messages if message["topic"] == "/tf_static"])
    assert '"left_link"' in placed and '"right_link"' in placed and '"x": 10' in placed
    assert "/tf" not in topics
    again = frames_of(tmp_path / "rig.mcap", "--depth-topic", "/right/depth/image_raw")
    assert [float(row["tx"]) for row in again.rows] == [10] * 3


def test_a_served_rig_opens_by_its_link_with_its_poses(pair, tmp_path):
    with serving(pair, "--once", "--frames", 5) as server:
        (tmp_path / "out").mkdir()
        run("record", server.link, tmp_path / "out")
        server.process.wait()
    assert run_json("info", tmp_path / "out")["cameras"]["right"]["pose"] == MOVED
    assert run_json("measure", tmp_path / "out", "--rate", "max")["whole_sets"] == 5
    assert np.array_equal(
        frames_of(tmp_path / "out/left.dwr").depth, frames_of(SMALL, "--frames", 5).depth
    )


def test_one_camera_of_a_relayed_rig_has_a_link_of_its_own(pair):
    with serving(pair) as server, serving(server.link) as relay:
        assert frames_of(f"{relay.link}/right", "--frames", 1).depth.shape == (1, 64, 96)


def test_an_absent_camera_is_counted_and_holds_up_no_other(rig, nobody, tmp_path):
    path = rig(here=SMALL, away={"source": nobody, "pose": MOVED})
    result = run("record", path, tmp_path / "out", "--frames", 5, status=3)
    assert "away: it gave nothing, so about 5 frames went missing" in result.stderr
    assert "wrote 5 frames of 1 camera " in result.stderr
    assert run_json("info", tmp_path / "out")["cameras"]["away"] == {
        "present": False,
        "pose": MOVED,
    }
    again = run("export", tmp_path / "out", tmp_path / "out.mcap", status=3).stderr
    assert "away: it gave no frame when" in again and "5 frames went missing" in again
    assert run_json("info", path)["cameras"]["away"]["present"] is False
    assert "no camera of the rig is there" in run("info", rig(away=nobody), status=1).stderr


@pytest.mark.unsanitized
def test_python_gives_sets_by_name(depthwire, pair):
    with depthwire.open(pair, frames=3, start=1) as cameras:
        sets = list(cameras)
        assert cameras.missing == {"left": 0, "right": 0}
    assert [(s["left"].sequence, s["right"].sequence) for s in sets] == [
        (n, n) for n in (30, 31, 32)
    ]
    assert sets[0]["right"].depth_mm.shape == (64, 96)
    assert sets[0]["right"].pose.flatten().tolist() == MOVED
    assert (sets[0].spread, sets[0].absent) == (0, ())


@pytest.mark.unsanitized
def test_recordings_are_matched_by_capture_time_and_not_by_number(depthwire, rig, tmp_path):
    captures = {"a": [0, 1, 2, 3, 4, 5], "b": [1.8, 2.8, 4.8]}
    for name, periods in captures.items():
        with depthwire.record(tmp_path / f"{name}.dwr", frame_rate=10) as out:
            for period in periods:
                out.write(np.ones((8, 8), "u2"), time=period / 10, host_time=1e9 + period / 10)
    sets = list(depthwire.open(rig(a="a.dwr", b="b.dwr")))
    assert ["".join(frames) for frames in sets] == ["a", "a", "ab", "ab", "a", "ab"]
    assert sets[2].spread == pytest.approx(0.02, abs=1e-5)


@pytest.mark.unsanitized
def test_many_cameras_that_run_freely_make_tight_whole_sets(depthwire, rig, tmp_path):
    """Each drifts through all the others' phases, with a millisecond of jitter."""
    chance, names, frames = np.random.default_rng(8), "abcdefgh", 200
    for name in names:
        times = chance.random() + np.arange(frames) * chance.uniform(0.997, 1.003)
        with depthwire.record(tmp_path / f"{name}.dwr", frame_rate=30) as out:
            for time in times / 30 + chance.uniform(0, 0.001, frames):
                out.write(np.ones((2, 2), "u2"), time=time, host_time=1e9 + time)
    sets = list(depthwire.open(rig(**{name: f"{name}.dwr" for name in names})))
    for name in names:
        assert [each[name].sequence for each in sets if name in each] == list(range(frames))
    assert max(each.spread for each in sets) < (1 - 1 / len(names) + 1 / 16) / 30 + 0.001
    assert sum(not each.absent for each in sets) > 0.95 * frames


@pytest.mark.unsanitized
def test_a_stopped_camera_is_left_out_and_comes_back(depthwire, rig, caplog):
    with serving(SMALL) as server, depthwire.open(rig(near=SMALL, far=server.link)) as cameras:
        eventually(lambda: not cameras.read().absent)
        server.process.send_signal(signal.SIGSTOP)
        eventually(lambda: cameras.read().absent == ("far",))
        assert all("near" in cameras.read() for _ in range(5))
        server.process.send_signal(signal.SIGCONT)
        eventually(lambda: not cameras.read().absent)
    assert "far: " in caplog.text


# A camera of 10 fps on a machine whose clock is wrong. Its device time is the true time of capture.
SKEWED_CAMERA = """
import sys, time, numpy, depthwire
with depthwire.serve(listen="127.0.0.1:0", frame_rate=10) as out:
    print(out.link, flush=True)
    while True:
        time.sleep((float(sys.argv[1]) - time.monotonic()) % 0.1)
        out.write(numpy.ones((8, 8), "u2"), time=time.monotonic(), host_time=time.time())
"""


@pytest.fixture(name="shim", scope="module")
def skewed_clock(tmp_path_factory):
    shim = tmp_path_factory.mktemp("clock") / "skewed_clock.so"
    source = Path(__file__).with_name("skewed_clock.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", shim], check=True)
    return shim


@pytest.mark.unsanitized
@pytest.mark.parametrize("whose, step", [("server", 3600), ("server", -3600), ("recorder", -3600)])
def test_a_clock_that_is_set_changes_no_recording(rig, shim, tmp_path, whose, step):
    skewed = {"LD_PRELOAD": shim, "CLOCK_SKEW": f"{step} 0", "CLOCK_SET": tmp_path / "set"}
    environments = {whose: {**os.environ, **skewed}}
    with serving(SMALL, env=environments.get("server")) as server:
        line = command("record", rig(far=server.link), tmp_path / "out", "--seconds", 0.3)
        began = monotonic()
        with subprocess.Popen(line, env=environments.get("recorder")) as recorder:
            eventually((tmp_path / "out/rig.json").exists)
            (tmp_path / "set").touch()
            recorder.wait(PATIENCE)
        assert monotonic() - began > 0.3
    rows = frames_of(tmp_path / "out/far.dwr", status=recorder.returncode).rows
    assert whose == "recorder" or np.ptp([int(row["depth_host_ns"]) for row in rows]) < 1e12


@pytest.mark.unsanitized
def test_sets_allow_for_clocks_that_are_seconds_apart_and_drift(depthwire, rig, shim):
    with ExitStack() as stack:
        links = {}
        for name, skew, phase in (("ahead", "7.03 0.003", 0.09), ("behind", "-3.56 -0.003", 0.01)):
            environment = {**os.environ, "LD_PRELOAD": str(shim), "CLOCK_SKEW": skew}
            line = [sys.executable, "-c", SKEWED_CAMERA, str(phase)]
            camera = stack.enter_context(subprocess.Popen(line, env=environment, stdout=-1))
            stack.callback(camera.kill)
            links[name] = camera.stdout.readline().decode().strip()
        cameras = stack.enter_context(depthwire.open(rig(**links), complete=True, timeout=60))
        whole = list(islice((frames for frames in cameras if not frames.absent), 7))
    apart = [abs(frames["ahead"].device_time - frames["behind"].device_time) for frames in whole]
    assert np.median(apart) < 0.05
    assert np.median([abs(frames.spread - true) for frames, true in zip(whole, apart)]) < 0.02
