"""The Kinect source, through Debian's fakenect and through libfreenect on a scripted USB."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import (
    BUILD,
    PATIENCE,
    clip,
    command,
    eventually,
    frames_of,
    read_raw,
    refusal,
    run,
    run_json,
    serving,
)

FRAME_NS = 1e9 / 30
# Whether a short outage costs a frame depends on how long it took.
MAY_MISS = (0, 3)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    if subprocess.run(["pkg-config", "--exists", "libfreenect"]).returncode:
        pytest.skip("needs libfreenect-dev")
    folder = tmp_path_factory.mktemp("scripted")
    source = Path(__file__).with_name("scripted_usb.c")
    target = folder / "libusb-1.0.so.0"
    subprocess.run(["cc", "-O1", "-shared", "-fPIC", source, "-o", target], check=True)
    return folder


class Rig:
    """Scripted Kinects for the commands that get its environment."""

    def __init__(self, library, log):
        self.library, self.log = library, log

    def __call__(self, script="", serials="A1", model="1414"):
        return {
            **os.environ,
            "LD_LIBRARY_PATH": str(self.library),
            "KINECT_SCRIPT": script,
            "KINECT_SERIALS": serials,
            "KINECT_MODEL": model,
            "KINECT_LOG": str(self.log),
        }

    def calls(self):
        return self.log.read_text().splitlines()


@pytest.fixture
def rig(library, tmp_path):
    return Rig(library, tmp_path / "calls")


def capture(folder, environment, count, *arguments, source="kinect", statuses=(0,)):
    out = folder / "out"
    line = ["export", source, out, "--format", "raw", "--frames", count, *arguments]
    result = subprocess.run(
        command(*line), env=environment, capture_output=True, text=True, timeout=PATIENCE
    )
    assert result.returncode in statuses, result.stderr
    return read_raw(out), result.stderr


def numbers(images):
    flat = images.reshape(len(images), -1)
    assert (flat == flat[:, :1]).all()
    return flat[:, 0].tolist()


def times(raw, stream="depth"):
    column = f"{stream}_device_ns"
    return np.array([int(row[column]) for row in raw.rows if row[column]])


@pytest.mark.parametrize(
    "source, script, serials, words",
    [
        ("kinect", "", "", ["no Kinect", "plug in"]),
        ("kinect", "deny", "A1", ["no permission", "doctor"]),
        ("kinect", "busy", "A1", ["in use", "stop"]),
        ("kinect:2", "", "A1 B22", ["number 2", "kinect:1 (B22)"]),
        ("kinect:C3", "", "A1", ["serial C3", "kinect:0 (A1)"]),
        ("kinect:A1", "deny", "A1", ["no permission"]),
    ],
)
def test_a_kinect_that_cannot_be_opened_gets_one_line(rig, source, script, serials, words):
    line = refusal("serve", source, "--listen", "127.0.0.1:0", env=rig(script, serials))
    assert all(word in line for word in words), line


@pytest.mark.parametrize(
    "source, script, serial",
    [
        ("kinect", "", "A1"),
        ("kinect", "busy", "B22"),
        ("kinect:1", "", "B22"),
        ("kinect:b22", "", "B22"),
        ("kinect:501234", "", "501234"),
    ],
)
def test_one_of_several_kinects_is_chosen_with_its_own_calibration(rig, source, script, serial):
    info = run_json("info", source, env=rig(script, "A1 B22 501234"))
    assert info["name"] == f"Kinect {serial}"
    assert info["calibration"]["origin"] == "device"
    assert info["depth"]["fx"] == pytest.approx(60 / (0.1 + 0.001 * len(serial)))
    assert rig.calls() == [f"open {serial}"]


def test_frames_keep_their_pace_across_a_wrap_and_an_interrupted_call(rig, tmp_path):
    script = f"ticks={2**32 - 6_400_000} frames=3 interrupt frames=5"
    raw, messages = capture(tmp_path, rig(script), 8)
    assert numbers(raw.depth) == numbers(raw.color) == list(range(8))
    assert np.allclose(np.diff(times(raw)), FRAME_NS, atol=1)
    assert np.allclose(times(raw, "color") - times(raw), 0.4 * FRAME_NS, atol=1)
    assert "unplugged" not in messages and len(rig.calls()) == 1


def test_a_lost_image_leaves_its_partner_alone(rig, tmp_path):
    raw, messages = capture(
        tmp_path, rig("frames=2 depth=1 frames=1 lose frames=2"), 6, statuses=[3]
    )
    assert "1 frame went missing" in messages
    assert numbers(raw.depth) == [0, 1, 2, 3, 5, 6]
    assert numbers(raw.color) == [0, 1, 3, 5, 6]
    assert [bool(row["color_device_ns"]) for row in raw.rows] == [1, 1, 0, 1, 1, 1]


@pytest.mark.parametrize(
    "arguments, pixel, size, colors",
    [
        (["--video", "bayer"], "bayer", (640, 480), [0, 1, 2, 3]),
        (["--video", "infrared"], "gray", (640, 488), [0, 1, 2, 3]),
        (["--high-resolution"], "rgb", (1280, 1024), [0, 3]),
    ],
)
def test_video_modes(rig, tmp_path, arguments, pixel, size, colors):
    color = run_json("info", "kinect", *arguments, env=rig())["color"]
    assert (color["pixel"], color["width"], color["height"]) == (pixel, *size)
    raw, _ = capture(tmp_path, rig("frames=4"), 4, *arguments)
    assert numbers(raw.depth) == [0, 1, 2, 3] and numbers(raw.color) == colors


def test_depth_with_large_infrared_is_refused(rig):
    arguments = ["info", "kinect", "--video", "infrared", "--high-resolution"]
    assert "--streams color" in refusal(*arguments, status=2, env=rig())


def test_capture_resumes_after_an_unplug_and_time_goes_on(rig, tmp_path):
    script = "ticks=900000000 frames=3 unplug absent deny ticks=0 frames=3"
    raw, messages = capture(tmp_path, rig(script), 6, statuses=MAY_MISS)
    assert numbers(raw.depth) == numbers(raw.color) == list(range(6))
    assert (np.diff(times(raw)) >= FRAME_NS - 1).all()
    told = [messages.index(words) for words in ("unplugged", "no permission", "is streaming")]
    assert told == sorted(told)


def test_a_stall_is_noticed_and_mended(rig, tmp_path):
    raw, messages = capture(tmp_path, rig("frames=2 stall frames=2"), 4, statuses=[3])
    assert numbers(raw.depth) == [0, 1, 2, 3]
    assert "stalled" in messages and len(rig.calls()) == 2


def test_a_wait_for_images_is_interrupted_by_a_tilt_and_by_the_end(rig):
    with serving("kinect", "--tilt", 0, env=rig("await-interrupt " * 9)) as server:
        run("info", server.link, "--tilt", 5)
        eventually(lambda: "tilt 5" in rig.calls())


def test_a_stall_of_video_alone_is_mended_too(rig):
    with serving("kinect", env=rig("frames=2 stall-video")) as server:
        eventually(lambda: "is streaming" in server.log())
        assert "stalled" in server.log()
        assert len(frames_of(server.link, "--frames", 2).color) == 2


def test_video_that_never_starts_is_named_and_started_again(rig):
    with serving("kinect", env=rig("stall-video")) as server:
        eventually(lambda: "is streaming" in server.log())
        assert "no colour" in server.log() and "--streams depth" in server.log()
        assert len(frames_of(server.link, "--frames", 2).color) == 2


def test_a_host_that_was_held_up_does_not_blame_the_kinect(rig, tmp_path):
    raw, messages = capture(tmp_path, rig("frames=2 pause=2100 frames=2"), 4)
    assert numbers(raw.depth) == [0, 1, 2, 3]
    assert "stalled" not in messages and len(rig.calls()) == 1


def test_a_stream_that_usb_refuses_is_reported_as_such(rig, tmp_path):
    raw, messages = capture(tmp_path, rig("no-bandwidth frames=2"), 2)
    assert numbers(raw.depth) == [0, 1] and "USB refuses" in messages


def test_a_kinect_that_drops_off_the_bus_while_it_opens_is_tried_again(rig):
    assert run_json("info", "kinect", env=rig("vanish absent", model="1473"))["name"] == "Kinect A1"


@pytest.mark.parametrize("video", ["rgb", "bayer"])
def test_a_lost_packet_shows_the_image_before(rig, tmp_path, video):
    raw, _ = capture(tmp_path, rig("frames=6 tear frames=1"), 7, "--video", video)
    assert np.unique(raw.color[6]).tolist() == [5, 6]


def test_the_registration_is_that_of_the_depth_image_in_any_video_mode(rig):
    usual, large = (
        run_json("info", "kinect", *more, env=rig())["calibration"]["kinect"]
        for more in ([], ["--high-resolution"])
    )
    assert usual == large


@pytest.mark.unsanitized
@pytest.mark.parametrize("seed", range(3))
def test_registration_gives_what_libfreenect_itself_gives(rig, tmp_path, seed):
    random = np.random.default_rng(seed)
    stated = run_json("info", "demo")["calibration"]["kinect"]["reg_info"]
    typical = [term for term in stated.values() if isinstance(term, int)]
    terms = np.array(typical) + random.integers(-40, 40, len(typical))
    terms.astype("<i4").tofile(tmp_path / "registration")
    # Past 10 m, but not past 65 m, where libfreenect's numbers wrap round to false readings.
    depth = np.where(random.random(640 * 480) < 0.1, 2047, random.integers(0, 1085, 640 * 480))
    bits = np.unpackbits(depth.astype(">u2").view("u1").reshape(-1, 2), axis=1)
    np.packbits(bits[:, 5:]).tofile(tmp_path / "depth")
    environment = {
        **rig("frames=3 remove"),
        "KINECT_REGISTRATION": str(tmp_path / "registration"),
        "KINECT_DEPTH": str(tmp_path / "depth"),
    }

    probe = [BUILD / "tests/programs/freenect-probe", "stream", "4", "-1"]
    theirs = subprocess.run(probe, env=environment, capture_output=True, timeout=PATIENCE).stdout
    ours, _ = capture(tmp_path, environment, 1, "--registered", "--streams", "depth")
    assert np.count_nonzero(ours.depth) > 100_000
    assert np.array_equal(ours.depth.ravel(), np.frombuffer(theirs, "<u2", 640 * 480, 12))


def test_another_kinect_never_takes_the_place_of_an_unplugged_one(rig):
    with serving("kinect", env=rig("frames=2 remove", "A1 B22")) as server:
        eventually(lambda: "serial A1" in server.log())
    assert rig.calls() == ["open A1"]


def test_a_server_can_wait_for_its_kinect(rig):
    with serving("kinect", "--wait", env=rig("absent absent absent")) as server:
        eventually(lambda: "is streaming" in server.log())
        frames_of(server.link, "--frames", 1)
        assert run_json("info", server.link)["name"] == "Kinect A1"


def test_a_rig_of_unplugged_kinects_is_refused(rig, tmp_path):
    (tmp_path / "rig.json").write_text('{"depthwire": 1, "cameras": {"a": {"source": "kinect"}}}')
    result = run("record", tmp_path / "rig.json", tmp_path / "out", status=1, env=rig(serials=""))
    assert "no Kinect found" in result.stderr and "no camera of the rig" in result.stderr


def test_the_motor_is_opened_on_request_and_set_again_after_an_unplug(rig, tmp_path):
    capture(
        tmp_path,
        rig("frames=1 unplug frames=1"),
        2,
        "--tilt",
        "-12",
        "--led",
        "red",
        statuses=MAY_MISS,
    )
    settings = ["open A1 with motor", "tilt -12", "led 2"]
    assert rig.calls() == [*settings, *settings]


def test_a_later_model_has_its_serial_and_motor_in_its_audio_device(rig):
    info = run_json("info", "kinect:B22", "--tilt", "-7", env=rig("", "A1 B22", "1473"))
    assert info["name"] == "Kinect B22" and rig.calls() == ["open B22 with motor", "tilt -7"]


@pytest.mark.parametrize(
    "model, words", [("1473-no-firmware", "audios.bin"), ("1473-no-audio", "audio device")]
)
def test_a_motor_out_of_reach_is_reported_and_pictures_need_none(rig, tmp_path, model, words):
    # libfreenect itself leaks when it finds no firmware.
    environment = {**rig(model=model), "LSAN_OPTIONS": "detect_leaks=0"}
    assert words in refusal("info", "kinect", "--tilt", "5", env=environment)
    assert numbers(capture(tmp_path, environment, 2)[0].depth) == [0, 1]


def test_a_motor_out_of_reach_interrupts_the_frames_only_once(rig):
    with serving("kinect", env=rig(model="1473-no-audio")) as server:
        for degrees in range(3):
            run("measure", server.link, "--frames", 2, "--tilt", degrees)
        eventually(lambda: len(rig.calls()) >= 3)
    assert len(rig.calls()) == 3


def test_a_waiting_server_goes_on_without_a_motor_that_is_out_of_reach(rig):
    with serving("kinect", "--wait", "--tilt", 5, env=rig(model="1473-no-audio")) as server:
        eventually(lambda: "is streaming" in server.log())
        assert "audio device" in server.log()


def test_a_kinect_that_stops_answering_is_reported_and_does_not_hold_up_the_end(rig):
    with serving("kinect", env=rig("frames=2 mute=3600000")) as server:
        eventually(lambda: "stalled" in server.log())


@pytest.mark.unsanitized
def test_a_kinect_that_hangs_while_it_opens_streams_once_it_is_plugged_in_again(rig):
    with serving("kinect", "--wait", env=rig("mute=5200")) as server:
        eventually(lambda: "is streaming" in server.log())
        assert "does not answer commands; unplug it" in server.log()


def test_a_lost_registration_is_asked_for_again(rig):
    sound, retried = (
        run_json("info", "kinect", env=rig(script))["calibration"]
        for script in ("", "lose-registration")
    )
    assert retried == sound and sound["origin"] == "device"
    assert rig.calls() == ["open A1"] * 3


def test_a_busy_later_model_is_not_reset_under_its_owner(rig):
    with serving("kinect", "--wait", env=rig("busy busy busy", model="1473")) as server:
        eventually(lambda: "is streaming" in server.log())
        assert "in use" in server.log()
    assert rig.calls() == ["open A1"]


@pytest.mark.unsanitized
def test_a_later_libfreenect_streams_without_a_motor_that_has_no_firmware(rig, tmp_path):
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "libfreenect"]).split()
    source, later = Path(__file__).with_name("later_freenect.c"), tmp_path / "later.so"
    compiler = ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC"]
    subprocess.run([*compiler, source, "-o", later, *flags], check=True)
    environment = {**rig(model="1473-no-firmware"), "LD_PRELOAD": str(later)}
    assert "audios.bin" in refusal("info", "kinect", "--tilt", 5, env=environment)
    with serving("kinect", "--wait", "--tilt", 5, env=environment) as server:
        eventually(lambda: "is streaming" in server.log())
        assert "audios.bin" in server.log()


@pytest.mark.unsanitized
def test_python_opens_a_kinect_itself(rig):
    program = """
import depthwire
with depthwire.open("kinect", video="bayer", tilt=-4, frames=3, complete=True) as cam:
    print(cam.description.name, [int(f.depth.max()) for f in cam])
"""
    environment = {**rig("frames=3"), "PYTHONPATH": str(BUILD / "client/python")}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed == "Kinect A1 [0, 1, 2]\n" and "tilt -4" in rig.calls()


@pytest.mark.unsanitized
def test_the_stand_in_never_takes_itself_for_libfreenect():
    probe = BUILD / "tests/programs/freenect-probe"
    line = command("run", "demo", "--", "env", "DEPTHWIRE_SOURCE=kinect", probe, "stream", 0, -1)
    result = subprocess.run(line, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode > 0 and "own stand-in" in result.stderr


def test_a_client_outlives_a_hundred_unplugs_that_leak_nothing(rig, tmp_path):
    def held(kind):
        return len(os.listdir(f"/proc/{server.process.pid}/{kind}"))

    # The script runs once the client's tilt has opened the motor. The scripted library aborts on a
    # leaked context, and a sanitized build on leaked memory.
    script = "await-motor " + "frames=2 unplug absent " * 100
    with serving("kinect", "--streams", "depth", env=rig(script)) as server:
        frames_of(server.link, "--frames", 2)
        threads, files = held("task"), held("fd")
        line = command("record", server.link, tmp_path / "all.dwr", "--tilt", 0)
        with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as client:
            eventually(lambda: rig.calls().count("open A1 with motor") == 101)
            after = frames_of(server.link, "--frames", 2)
            client.terminate()
            messages = client.communicate()[1]
        assert (
            client.returncode in MAY_MISS
            and "unplugged" in messages
            and "reconnect" not in messages
        )
        assert min(numbers(after.depth)) >= 200 - 3
        eventually(lambda: held("fd") <= files and held("task") <= threads + 8)


@pytest.fixture
def fakenect():
    """What goes before a command to run it on a dump."""
    if not shutil.which("fakenect"):
        pytest.skip("needs fakenect, from libfreenect-bin")
    # Without exec its script would stay between the test and the program, and take the signals.
    return lambda dump: ["fakenect", dump, "exec"]


@pytest.fixture(params=["demo", "demo depth", pytest.param("table", marks=pytest.mark.unsanitized)])
def dump(request, tmp_path):
    if request.param == "table":
        return clip("table")
    streams = "depth" if "depth" in request.param else "depth,color"
    arguments = ["--format", "fakenect", "--frames", 12, "--streams", streams]
    run("export", "demo", tmp_path / "dump", *arguments)
    return tmp_path / "dump"


def assert_same_frames(got, expected):
    assert np.array_equal(got.depth, expected.depth) and np.array_equal(got.color, expected.color)
    assert np.array_equal(times(got), times(expected))
    assert got.camera["calibration"] == expected.camera["calibration"]


def test_fakenect_is_served_once_in_full(fakenect, dump):
    with serving("kinect", "--once", prefix=fakenect(dump)) as server:
        assert_same_frames(frames_of(server.link), frames_of(dump))
        assert server.process.wait(PATIENCE) == 0


def test_fakenect_exports_to_a_pipe_with_nothing_else_in_it(fakenect, tmp_path):
    run("export", "demo", tmp_path / "dump", "--format", "fakenect", "--frames", 3)
    line = command("export", "kinect", "-", "--format", "raw", "--streams", "depth")
    piped = subprocess.check_output([*fakenect(tmp_path / "dump"), *line], timeout=PATIENCE)
    assert piped == frames_of(tmp_path / "dump").depth.tobytes()


def test_the_end_of_a_dump_is_an_unplug_to_a_lasting_server(fakenect, tmp_path):
    run("export", "demo", tmp_path / "dump", "--format", "fakenect", "--frames", 3)
    with serving("kinect", prefix=fakenect(tmp_path / "dump")) as server:
        assert_same_frames(frames_of(server.link, "--frames", 3), frames_of(tmp_path / "dump"))
        arguments = ["measure", server.link, "--seconds", 0.1]
        assert (
            "whole dump"
            in subprocess.run(command(*arguments), capture_output=True, text=True).stderr
        )
        assert server.process.poll() is None


def test_fakenect_is_not_asked_for_a_mode_that_it_lacks(fakenect, tmp_path):
    line = [*fakenect(tmp_path), *command("info", "kinect", "--video", "bayer")]
    result = subprocess.run(line, capture_output=True, text=True)
    assert result.returncode == 1 and "only RGB" in result.stderr


@pytest.mark.unsanitized
def test_a_fakenect_that_is_preloaded_before_the_real_library(fakenect, tmp_path):
    """That is how later versions load it."""
    run("export", "demo", tmp_path / "dump", "--format", "fakenect", "--frames", 3)
    folder = Path(subprocess.getoutput("pkg-config --variable=libdir libfreenect"))
    fake = shutil.copy(next(folder.glob("fakenect/libf*.so*")), tmp_path)
    subprocess.run(["patchelf", "--set-soname", "libfakenect.so.0", fake], check=True)
    environment = {
        **os.environ,
        "LD_PRELOAD": f"{fake} {folder / 'libfreenect.so'}",
        "FAKENECT_PATH": str(tmp_path / "dump"),
    }
    assert_same_frames(frames_of("kinect", env=environment), frames_of(tmp_path / "dump"))
