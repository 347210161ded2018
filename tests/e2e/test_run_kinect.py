"""`depthwire run kinect`: a scripted Kinect below the command, and the stand-in above it."""

import signal
import subprocess

import pytest
from harness import PATIENCE, command, refusal, run, running
from test_kinect import library, rig  # noqa: F401
from test_libfreenect import BAYER, HIGH, INFRARED, NONE, PROBE, RAW, RGB, images

pytestmark = pytest.mark.usefixtures("kinect")


@pytest.fixture
def kinect(rig, monkeypatch):  # noqa: F811
    for name, value in rig().items():
        monkeypatch.setenv(name, value)
    return rig


@pytest.mark.parametrize(
    "options, mode, size",
    [
        ([], RGB, 640 * 480 * 3),
        (["--video", "bayer"], BAYER, 640 * 480),
        (["--video", "bayer"], RGB, 640 * 480 * 3),
        (["--video", "infrared"], INFRARED, 640 * 488),
        (["--high-resolution"], HIGH + RGB, 1280 * 1024 * 3),
    ],
)
def test_video_modes(options, mode, size):
    """Each of the scripted Kinect's images is filled with its number."""
    options = [*options, "--frames", 7, "--complete"]
    depth, video = images("kinect", "stream", RAW, mode, options=options)
    assert video.shape[1] == size and (video == video[:, :1]).all()
    assert set(video[:, 0]) & set(depth[:, 0])


def test_programs_share_one_kinect(kinect):
    reader = f"{PROBE} time-stream {RAW} {NONE}"
    output = run("run", "kinect", "--frames", 5, "--", "sh", "-c", f"{reader} & {reader}; wait")
    assert [line.split()[0] for line in output.stdout.splitlines()] == ["4", "4"]
    assert kinect.calls() == ["open A1"]


def test_tilt_and_led_reach_the_kinect(kinect):
    script = f"{PROBE} move && until grep -q led $KINECT_LOG; do sleep 0.02; done"
    assert run("run", "kinect", "--", "sh", "-c", script).stdout == "0 0 30\n"
    assert kinect.calls()[-2:] == ["tilt 30", "led 2"]


def test_the_status_is_the_programs():
    run("run", "kinect", "--", "sh", "-c", "exit 9", status=9)
    run("run", "kinect", "--", "sh", "-c", "kill -PIPE $$", status=128 + signal.SIGPIPE)


def test_a_signal_is_passed_on():
    script = "trap 'exit 5' TERM; echo ready; while sleep 0.02; do :; done"
    with running(command("run", "kinect", "--", "sh", "-c", script), stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        job.terminate()
        assert job.wait(PATIENCE) == 5


def test_wrong_calls(monkeypatch):
    assert "no-such-program" in refusal("run", "kinect", "--", "no-such-program")
    assert "blur" in refusal("run", "kinect", "--depth-filter", "blur", "--", "true", status=2)
    monkeypatch.setenv("KINECT_SERIALS", "")
    assert "no Kinect" in refusal("run", "kinect", "--", "true")
