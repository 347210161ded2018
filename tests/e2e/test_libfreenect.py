"""`depthwire run` and the stand-in, through a program that was linked with the real libfreenect."""

import os
import re
import shutil
import signal
import subprocess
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
    refusal,
    run,
    running,
    serving,
)
from PIL import Image
from wire import proxy

PROBE = BUILD / "tests/programs/freenect-probe"
STAND_IN = BUILD / "client/freenect/libfreenect.so.0.5"
REFUSED = 3

NONE = -1
RAW, TEN_BIT, PACKED, REGISTERED, MM = 0, 1, 2, 4, 5
RGB, BAYER, INFRARED, YUV_RAW, HIGH = 0, 1, 2, 6, 100


def probe(source, action, *formats, options=("--frames", 3, "--rate", "max"), status=0, **more):
    return run("run", source, *options, "--", PROBE, action, *formats, status=status, **more)


def records(data):
    found = []
    while data:
        kind, timestamp, size = np.frombuffer(data, "<u4", 3)
        found.append((chr(kind), timestamp, data[12 : 12 + size]))
        data = data[12 + size :]
    return found


def images(*arguments, **options):
    """The depth and the video that the probe was given, as arrays of rows of bytes."""
    found = records(memoryview(probe(*arguments, text=False, **options).stdout))
    return [np.array([x for kind, _, x in found if kind == wanted], "u1") for wanted in "dv"]


def as_depth(rows):
    return rows.view("<u2").reshape(-1, 480, 640)


def mosaic(rgb):
    bayer = rgb[..., 1].copy()
    bayer[:, 0::2, 1::2] = rgb[:, 0::2, 1::2, 0]
    bayer[:, 1::2, 0::2] = rgb[:, 1::2, 0::2, 2]
    return bayer


def packed(depth):
    bits = np.unpackbits(depth.astype(">u2").view("u1").reshape(len(depth), -1, 2), axis=2)
    return np.packbits(bits[..., 5:].reshape(len(depth), -1), axis=1)


def exported_png(source, folder, *options):
    run("export", source, folder, "--format", "png", "--frames", 1, *options)
    return np.array(Image.open(folder / "frame-000000.depth.png"))


@pytest.fixture(scope="module")
def demo():
    return frames_of("demo", "--frames", 3)


@pytest.fixture
def dump(tmp_path):
    run("export", "demo", tmp_path / "dump", "--format", "fakenect", "--frames", 4)
    return tmp_path / "dump"


@pytest.fixture
def metric(tmp_path):
    """One image with no colour, from the nearest reading to well past libfreenect's 10 m."""
    depth = np.arange(480 * 640).reshape(480, 640) % 15000
    (tmp_path / "metric").mkdir()
    (tmp_path / "metric/0.pgm").write_bytes(b"P5 640 480 65535\n" + depth.astype(">u2").tobytes())
    return tmp_path / "metric", depth


@pytest.mark.parametrize("action", ["stream", "user-buffers", "pull"])
def test_frames_arrive_exactly(demo, action):
    depth, video = images("demo", action, RAW, RGB)
    assert np.array_equal(as_depth(depth), demo.depth)
    assert np.array_equal(video, demo.color.reshape(3, -1))


def test_packed_depth_and_bayer(demo):
    depth, video = images("demo", "stream", PACKED, BAYER)
    assert np.array_equal(depth, packed(demo.depth))
    assert np.array_equal(video, mosaic(demo.color).reshape(3, -1))


def test_chunk_callback_fills_the_buffer(demo):
    assert np.array_equal(images("demo", "chunks", PACKED, NONE)[0], ~packed(demo.depth))


@pytest.mark.parametrize("mode, options", [(MM, []), (REGISTERED, ["--registered"])])
def test_millimetres_match_the_export(tmp_path, mode, options):
    expected = exported_png("demo", tmp_path / "png", *options)
    assert np.array_equal(as_depth(images("demo", "stream", mode, NONE)[0])[0], expected)


@pytest.mark.parametrize("mode, name", [(MM, "mm"), (REGISTERED, "registered")])
def test_millimetres_match_libfreenect(mode, name):
    expected = clip("table").parents[1] / f"expected/table-first-depth-{name}.png"
    depth = as_depth(images(clip("table"), "stream", mode, NONE)[0])
    assert np.array_equal(depth[0], np.array(Image.open(expected)))


def test_metric_source_gives_millimetres_within_libfreenects_range(metric):
    folder, depth = metric
    assert np.array_equal(as_depth(images(folder, "pull", MM, NONE)[0])[0], depth.clip(0, 10000))


@pytest.mark.parametrize("action", ["stream", "pull"])
@pytest.mark.parametrize(
    "source, depth, video, reason",
    [
        ("demo", TEN_BIT, NONE, "no 10-bit depth"),
        ("demo", NONE, INFRARED, "--video infrared"),
        ("demo", NONE, YUV_RAW, "raw YUV"),
        ("demo", NONE, HIGH + RGB, "is 640x480, but the program asks for 1280x1024"),
        ("metric", RAW, NONE, "use FREENECT_DEPTH_MM"),
        ("metric", NONE, RGB, "no video"),
    ],
)
def test_what_a_source_lacks_is_an_error(metric, action, source, depth, video, reason):
    result = probe(
        metric[0] if source == "metric" else source, action, depth, video, status=REFUSED
    )
    assert reason in result.stderr
    assert result.stdout == ""


def test_modes_are_libfreenects_own():
    real = subprocess.run([PROBE, "modes"], capture_output=True, check=True).stdout
    assert len(records(real)) == 18
    assert probe("demo", "modes", text=False).stdout == real


def test_wrong_calls_fail_and_reach_the_log_callback():
    result = probe("demo", "misuse")
    assert "must be stopped before its mode is set" in result.stdout
    assert result.stderr == ""


def test_no_motor_is_an_error():
    assert probe("demo", "move").stdout == "-1 -1 0\n"


def test_registration_tables_reproduce_the_registered_mode(demo):
    found = [data for _, _, data in records(probe("demo", "calibrate", text=False).stdout)]
    types = ["<u2", "<i4", "<i4", "<f8", "u1"]
    to_mm, shifts, places, world, mapped = map(np.frombuffer, found, types)
    mm = to_mm[demo.depth[0].ravel()]
    seen = np.flatnonzero((mm > 0) & (mm < 10000))
    x = ((places[2 * seen] + shifts[mm[seen]]) / 256).astype(int)
    inside = (x >= 0) & (x < 640)
    seen, target = seen[inside], (places[2 * seen + 1] * 640 + x)[inside]
    nearest = np.full(480 * 640, 65535)
    np.minimum.at(nearest, target, mm[seen])
    registered = as_depth(images("demo", "pull", REGISTERED, NONE)[0])[0]
    assert np.array_equal(nearest % 65535, registered.ravel())

    visible = nearest[target] == mm[seen]
    colors = np.zeros((480 * 640, 3), "u1")
    colors[seen[visible]] = demo.color[0].reshape(-1, 3)[target[visible]]
    assert np.array_equal(mapped, colors.ravel())
    assert world == pytest.approx(np.array([100 - 320, 400 - 240]) * 2000 / 575.8, rel=0.002)


def test_one_thread_controls_while_another_handles_events():
    with serving("demo") as server:
        probe(server.link, "churn", options=())


def test_a_depth_only_program_is_sent_no_colour():
    def bytes_sent(video):
        sizes = []
        with serving("demo", "--once", "--rate", "max", "--frames", 60) as server:
            with proxy(server.port, down=lambda data: sizes.append(len(data)) or data) as port:
                probe(f"tcp://127.0.0.1:{port}", "time-stream", RAW, video, options=())
        return sum(sizes)

    assert bytes_sent(NONE) < 0.7 * bytes_sent(RGB)


def test_the_program_may_change_folder_and_its_status_is_passed_on(dump):
    script = f"cd / && {PROBE} time-stream {RAW} {NONE} && exit 7"
    result = run("run", "dump", "--", "sh", "-c", script, cwd=dump.parent, status=7)
    assert result.stdout.split()[0] == "3"


def test_a_closed_pipe_still_ends_the_program():
    run("run", "demo", "--", "sh", "-c", "kill -PIPE $$", status=-signal.SIGPIPE)


def test_wrong_calls_of_run():
    assert "PROGRAM" in refusal("run", "demo", status=2)
    assert "no-such-program" in refusal("run", "demo", "--", "no-such-program")
    assert "missing.dwr" in refusal("run", "missing.dwr", "--", "true")
    assert "blur" in refusal("run", "demo", "--depth-filter", "blur", "--", "true", status=2)


def symbols(library):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


def test_it_exports_all_that_libfreenects_headers_declare():
    folder = subprocess.check_output(["pkg-config", "--variable=includedir", "libfreenect"])
    headers = "".join(map(Path.read_text, Path(folder.decode().strip()).glob("libfreenect*.h")))
    declared = set(re.findall(r"^FREENECTAPI\w* .*?(freenect_\w+) ?\(", headers, re.MULTILINE))
    assert len(declared) > 60
    later = {"freenect_get_exposure", "freenect_set_exposure"}
    assert symbols(STAND_IN) == declared | later | {"freenect_is_depthwire_stand_in"}


def test_a_sync_call_gives_up_after_the_timeout():
    with serving("demo", "--rate", 0.001) as server:
        options = ("--timeout", 0.2, "--frames", 3)
        result = subprocess.run(
            command("run", server.link, *options, "--", PROBE, "pull", RAW, NONE),
            capture_output=True,
            timeout=PATIENCE,
        )
    assert b"no frame came within the --timeout" in result.stderr


# ---- Programs that nobody changed ----


def fakenect_frames(folder):
    """Each image of a dump, with its kind and device time."""
    names = (folder / "INDEX.txt").read_text().split()
    return [
        (name[0], name.split("-")[2], (folder / name).read_bytes().split(b"\n", 1)[1])
        for name in names
        if name[0] != "a"
    ]


@pytest.fixture(params=["generated", "table"])
def scene(request):
    return clip("table") if request.param == "table" else request.getfixturevalue("dump")


@pytest.mark.unsanitized
def test_fakenect_record_writes_the_frames_that_went_in(scene, tmp_path):
    with serving(scene, "--once", "--rate", "max") as server:
        run("run", server.link, "--", "fakenect-record", tmp_path / "copy")
    assert sorted(fakenect_frames(tmp_path / "copy")) == sorted(fakenect_frames(scene))


@pytest.mark.unsanitized
def test_camtest(scene):
    with serving(scene, "--once", "--rate", "max") as server:
        output = run("run", server.link, "--", "freenect-camtest").stdout
    kinds = [kind for kind, _, _ in fakenect_frames(scene)]
    assert output.count("depth frame") == kinds.count("d")
    assert output.count("video frame") == kinds.count("r")
    assert output.endswith("Done!\n")


def colors_on_screen(framebuffer):
    return len(np.unique(np.frombuffer(framebuffer.read_bytes()[-1280 * 480 * 4 :], "<u4")))


@pytest.mark.unsanitized
@pytest.mark.parametrize("program", ["glview", "regview", "glpclview"])
def test_viewers_show_the_scene(scene, tmp_path, program):
    screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x480x24", "-fbdir", tmp_path]
    with serving(scene, "--loop") as server, running(screen, stdout=subprocess.PIPE) as xvfb:
        environment = {**os.environ, "DISPLAY": f":{int(xvfb.stdout.readline())}"}
        line = command("run", server.link, "--", f"freenect-{program}")
        with running(line, env=environment) as viewer:
            eventually(lambda: viewer.poll() or colors_on_screen(tmp_path / "Xvfb_screen0") >= 2000)
            assert viewer.poll() is None


@pytest.mark.unsanitized
def test_a_program_that_names_its_own_library_folder(tmp_path):
    """DT_RPATH comes before LD_LIBRARY_PATH, so the stand-in must be preloaded."""
    folder = subprocess.check_output(["pkg-config", "--variable=libdir", "libfreenect"]).strip()
    program = shutil.copy(shutil.which("freenect-camtest"), tmp_path)
    subprocess.run(["patchelf", "--force-rpath", "--set-rpath", folder, program], check=True)
    preload = ("env", "LD_PRELOAD=libdepthwire-freenect.so")
    output = run("run", "demo", "--frames", 2, "--", *preload, program).stdout
    assert output.count("depth frame") == 2
