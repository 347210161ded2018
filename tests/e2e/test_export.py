"""What `export` writes, as other people's readers see it."""

import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import CLIPS, PATIENCE, ROOT, clip, contents, frames_of, read_raw, refusal, run
from PIL import Image

FEW = ("--frames", 3)
FOLDER_FORMATS = ["raw", "png", "tum", "fakenect", "ply"]


def picture(path):
    return np.array(Image.open(path))


def times(frames):
    return [{key: row[key] for key in row if not key.endswith("_file")} for row in frames.rows]


def millimetres(raw):
    """The Kinect's formula with its typical constants."""
    offset = ((raw - 800.0) / 4 - 0.375) * np.float32(0.1042)
    return np.where(raw < 1085, 10 * (offset * 120 / (7.5 - offset) + 120), 0).astype(int)


def metric_folder(folder, depth, color=None):
    folder.mkdir()
    Image.fromarray(depth.astype(np.uint16)).save(folder / "frame-000000.depth.png")
    if color is not None:
        Image.fromarray(color.astype(np.uint8)).save(folder / "frame-000000.color.png")
    return folder


@pytest.fixture(name="demo", scope="module")
def demo_frames():
    return frames_of("demo", *FEW)


@pytest.fixture(name="registered", scope="module")
def registered_demo_frames():
    return frames_of("demo", *FEW, "--registered")


@pytest.mark.parametrize("view, options", [("mm", []), ("registered", ["--registered"])])
def test_png_equals_libfreenect_on_every_pixel(tmp_path, view, options):
    run("export", clip("table"), tmp_path, "--format", "png", "--frames", 1, *options)
    expected = picture(CLIPS.parent / "expected" / f"table-first-depth-{view}.png")
    assert np.array_equal(picture(tmp_path / "frame-000000.depth.png"), expected)


def test_png_holds_millimetres_and_reads_back_with_its_calibration(tmp_path, demo, registered):
    run("export", "demo", tmp_path / "png", "--format", "png", *FEW)
    for index in range(3):
        stem = tmp_path / "png" / f"frame-{index:06}"
        assert np.array_equal(picture(f"{stem}.depth.png"), millimetres(demo.depth[index]))
        assert np.array_equal(picture(f"{stem}.color.png"), demo.color[index])
    back = frames_of(tmp_path / "png", "--registered")
    assert np.array_equal(back.depth, registered.depth)
    assert times(back) == times(demo)


def test_tum_is_registered_at_5000_units_a_metre(tmp_path, registered):
    run("export", "demo", tmp_path, "--format", "tum", *FEW)
    pairs = [line.split() for line in (tmp_path / "associations.txt").read_text().splitlines()]
    assert [pair[2] for pair in pairs] == ["0.000000", "0.033333", "0.066667"]
    for index, (_, color, _, depth) in enumerate(pairs):
        assert np.array_equal(picture(tmp_path / depth), registered.depth[index] * 5)
        assert np.array_equal(picture(tmp_path / color), registered.color[index])
    listed = (tmp_path / "depth.txt").read_text().splitlines()[3:]
    assert listed == [" ".join(pair[2:]) for pair in pairs]


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "name, layout, index", [("handheld", "tum", "depth.txt"), ("table", "fakenect", "INDEX.txt")]
)
def test_a_clip_in_its_own_layout_is_unchanged(tmp_path, name, layout, index):
    run("export", clip(name), tmp_path / "out", "--format", layout, *FEW)
    before, after = frames_of(clip(name), *FEW), frames_of(tmp_path / "out")
    assert np.array_equal(after.depth, before.depth) and np.array_equal(after.color, before.color)
    assert times(after) == times(before)
    written, original = (
        [line for line in (folder / index).read_text().splitlines() if line[0] not in "#a"]
        for folder in (tmp_path / "out", clip(name))
    )
    assert written == original[: len(written)]


PLAYER = r"""
#include <libfreenect.h>
#include <stdio.h>
static unsigned char depth[640 * 480 * 2], color[640 * 480 * 3];
static void save(freenect_device *device, void *pixels, uint32_t ticks) {
    fwrite(&ticks, sizeof ticks, 1, stderr);
    fwrite(pixels, pixels == depth ? sizeof depth : sizeof color, 1, stderr);
}
int main(void) {
    freenect_context *context;
    freenect_device *device;
    freenect_init(&context, NULL);
    freenect_open_device(context, &device, 0);
    freenect_set_depth_buffer(device, depth);
    freenect_set_video_buffer(device, color);
    freenect_set_depth_callback(device, save);
    freenect_set_video_callback(device, save);
    freenect_start_depth(device);
    freenect_start_video(device);
    for (int image = 0; image < 6; image++)
        freenect_process_events(context);
}
"""


@pytest.mark.skipif(not shutil.which("fakenect"), reason="needs libfreenect's fakenect")
def test_fakenect_plays_our_dump(tmp_path, demo):
    run("export", "demo", tmp_path / "dump", "--format", "fakenect", *FEW)
    player = tmp_path / "player"
    subprocess.run(
        ["cc", "-xc", "-", "-o", player, "-lfreenect"], input=PLAYER.encode(), check=True
    )
    played = subprocess.run(
        ["fakenect", tmp_path / "dump", player], capture_output=True, timeout=PATIENCE, check=True
    )
    expected = b"".join(
        (index * 2_000_000).to_bytes(4, "little") + images[index].tobytes()
        for index in range(3)
        for images in (demo.depth, demo.color)
    )
    assert played.stderr == expected


def test_a_dump_of_metric_depth_keeps_distances_to_half_a_step(tmp_path):
    depth = np.linspace(500, 5000, 480 * 640).reshape(480, 640).astype(int)
    depth[:5] = 0
    source = metric_folder(tmp_path / "metric", depth)
    result = run("export", source, tmp_path / "dump", "--format", "fakenect")
    assert "rounded" in result.stderr
    back = frames_of(tmp_path / "dump", "--registered").depth[0]
    assert np.all(abs(back - depth) <= 1 + 1.5 * (depth / 1000) ** 2)
    assert not back[:5].any()


def test_meshio_reads_our_ply(tmp_path, registered):
    meshio = pytest.importorskip("meshio")
    run("export", "demo", tmp_path, "--format", "ply", *FEW)
    cloud = meshio.read(tmp_path / "frame-000002.ply")
    lens = registered.camera["color"]
    y, x = np.nonzero(registered.depth[2])
    z = registered.depth[2][y, x] / 1000
    expected = [(x - lens["cx"]) / lens["fx"] * z, (y - lens["cy"]) / lens["fy"] * z, z]
    assert np.allclose(cloud.points, np.transpose(expected), atol=1e-5)
    colors = [cloud.point_data[name].view("u1") for name in ("red", "green", "blue")]
    assert np.array_equal(np.transpose(colors), registered.color[2][y, x])

    first = (tmp_path / "frame-000000.ply").read_bytes()
    run("export", "demo", tmp_path / "one.PLY")
    assert (tmp_path / "one.PLY").read_bytes() == first
    assert run("export", "demo", "-", "--format", "ply", text=False).stdout == first


def test_ply_takes_colour_from_a_picture_of_another_size(tmp_path):
    color = np.arange(6 * 9 * 3).reshape(6, 9, 3)
    source = metric_folder(tmp_path / "metric", np.full((2, 3), 1500), color)
    written = run("export", source, "-", "--format", "ply", text=False).stdout
    vertices = np.frombuffer(written.split(b"end_header\n")[1], "3f4, 3u1")
    assert np.array_equal(vertices["f1"], color[1::3, 1::3].reshape(-1, 3))
    assert np.allclose(vertices["f0"][:, 2], 1.5)


def read_mcap(path):
    if not (ROOT / "node_modules/@mcap").is_dir():
        pytest.skip("needs npm install")
    reader = ["node", Path(__file__).with_name("read_mcap.mjs"), path]
    return json.loads(subprocess.check_output(reader, timeout=PATIENCE))


def test_foxglove_reads_our_mcap(tmp_path, demo):
    run("export", "demo", tmp_path / "demo.mcap", *FEW)
    found = read_mcap(tmp_path / "demo.mcap")
    assert (found["profile"], found["complete"], found["counts"]) == ("ros2", True, [13, 13])

    depth = millimetres(demo.depth).astype("<u2")
    for stream, images, encoding in ("depth", depth, "16UC1"), ("color", demo.color, "rgb8"):
        pictures, infos = (
            [each for each in found["messages"] if each["topic"] == f"/camera/{stream}/{topic}"]
            for topic in ("image_raw", "camera_info")
        )
        lens = demo.camera[stream]
        for image, info, pixels, row in zip(pictures, infos, images, demo.rows, strict=True):
            assert image["type"] == "sensor_msgs/msg/Image"
            assert image["data"] == hashlib.sha256(pixels).hexdigest()
            assert (image["encoding"], image["step"]) == (encoding, pixels[0].nbytes)
            assert image["time"] == row[f"{stream}_device_ns"]
            assert image["header"]["stamp"] == {"sec": 0, "nanosec": int(image["time"])}
            assert info["header"] == image["header"]
            assert (
                (info["width"], info["height"]) == (image["width"], image["height"]) == (640, 480)
            )
            assert info["k"] == [lens["fx"], 0, lens["cx"], 0, lens["fy"], lens["cy"], 0, 0, 1]

    piped = run("export", "demo", "-", "--format", "mcap", *FEW, text=False).stdout
    assert piped == (tmp_path / "demo.mcap").read_bytes()


def poses_in(messages):
    """The rotation matrix and the translation of each frame of /tf_static, from camera_link."""
    (static,) = (each for each in messages if each["topic"] == "/tf_static")
    assert "durability: 1" in static["qos"] and static["time"] == messages[0]["time"]
    poses = {}
    for link in static["transforms"]:
        assert link["header"]["frame_id"] == "camera_link"
        *axis, w = (link["transform"]["rotation"][part] for part in "xyzw")
        cross = np.cross(np.eye(3), axis)
        poses[link["child_frame_id"]] = (
            np.eye(3) + 2 * w * cross + 2 * cross @ cross,
            np.array([link["transform"]["translation"][part] for part in "xyz"]),
        )
    return poses


def dump_of_dots(folder, roll):
    """One frame of a Kinect whose colour camera is turned, with no two readings alike."""
    run("export", "demo", folder, "--format", "fakenect", "--frames", 1)
    for ours in "camera.json", "frames.csv":
        (folder / ours).unlink()
    device = json.loads((folder / "device.json").read_text())
    device["reg_info"]["dxdy_start"] += round(roll * 2**15)
    device["reg_info"]["dydx_start"] -= round(roll * 2**15)
    (folder / "device.json").write_text(json.dumps(device))
    raw = np.full((480, 640), 2047, "<u2")
    raw[80:401:40, 80:561:40] = np.arange(500, 968, 4).reshape(9, 13)
    next(folder.glob("*.pgm")).write_bytes(b"P5 640 480 65535\n" + raw.tobytes())
    return folder


@pytest.mark.parametrize("roll", [0, 0.02])
def test_tf_static_puts_a_point_where_registration_does(tmp_path, roll):
    dump = dump_of_dots(tmp_path / "dump", roll)
    run("export", dump, tmp_path / "dots.mcap")
    messages = read_mcap(tmp_path / "dots.mcap")["messages"]
    poses = poses_in(messages)
    infos = {each["topic"].split("/")[2]: each for each in messages if "k" in each}
    (depth_k, depth_turn, depth_place), (color_k, color_turn, color_place) = (
        (np.reshape(infos[stream]["k"], (3, 3)), *poses[infos[stream]["header"]["frame_id"]])
        for stream in ("depth", "color")
    )
    assert np.allclose(depth_turn @ [1, 2, 3], [3, -1, -2])

    depth = millimetres(frames_of(dump).depth[0])
    registered = frames_of(dump, "--registered").depth[0]
    misses = []
    for y, x in np.argwhere(depth):
        point = depth_turn @ np.linalg.solve(depth_k, [x, y, 1]) * depth[y, x] / 1000 + depth_place
        u, v, z = color_k @ color_turn.T @ (point - color_place)
        (place,) = np.argwhere(registered == depth[y, x])
        misses.append(np.linalg.norm(place - [v / z, u / z]))
    assert len(misses) == 117 and np.mean(misses) < 1.5


@pytest.mark.parametrize(
    "options, view",
    [
        (["--registered"], "color"),
        (["--streams", "color"], "color"),
        (["--streams=depth"], "depth"),
    ],
)
def test_tf_static_has_only_the_frame_in_use(tmp_path, options, view):
    run("export", "demo", tmp_path / "one.mcap", "--frames", 1, *options)
    messages = read_mcap(tmp_path / "one.mcap")["messages"]
    used = {each["header"]["frame_id"] for each in messages if "header" in each}
    assert set(poses_in(messages)) == used == {f"camera_{view}_optical_frame"}


def test_one_raw_stream_goes_to_a_pipe(demo):
    arguments = ("export", "demo", "-", "--format", "raw", *FEW)
    for stream, images in ("depth", demo.depth), ("color", demo.color):
        assert run(*arguments, "--streams", stream, text=False).stdout == images.tobytes()
    assert "--streams" in refusal(*arguments, status=2)


def test_the_number_of_threads_changes_nothing(tmp_path):
    for threads in 1, 5:
        run(
            "export",
            "demo:64x48",
            tmp_path / f"{threads}.mcap",
            "--frames",
            50,
            "--threads",
            threads,
        )
    assert (tmp_path / "1.mcap").read_bytes() == (tmp_path / "5.mcap").read_bytes()


@pytest.mark.parametrize("layout", FOLDER_FORMATS)
def test_only_force_replaces_an_export_and_leaves_none_of_it(tmp_path, layout):
    (tmp_path / "notes.txt").write_text("mine")
    arguments = ("export", "demo", tmp_path, "--format", layout, "--streams")
    run(*arguments, "depth", "--frames", 1)
    short = contents(tmp_path)
    assert "--force" in refusal(*arguments, "depth", "--frames", 2)
    assert contents(tmp_path) == short
    run(*arguments, "depth,color", "--frames", 2, "--force")
    run(*arguments, "depth", "--frames", 1, "--force")
    assert contents(tmp_path) == short


def test_the_source_is_never_replaced(tmp_path):
    source = metric_folder(tmp_path / "metric", np.ones((2, 2)))
    os.symlink(source, tmp_path / "alias")
    before = contents(source)
    line = refusal("export", source, tmp_path / "alias", "--format", "png", "--force", status=2)
    assert "source itself" in line and contents(source) == before


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        (["demo", "out"], 2, "--format"),
        (["demo", "-", "--format", "png"], 2, "folder"),
        (["demo", ".", "--format", "mcap"], 2, "is a folder"),
        (["demo", "one.ply", "--frames", 2], 2, "one frame"),
        (["demo", "out", "--format", "fakenect", "--registered"], 2, "--registered"),
        (["demo:64x48", "out", "--format", "fakenect"], 1, "640x480"),
        (["demo", "out", "--format", "ply", "--streams", "color"], 1, "depth"),
        (["demo", "/dev/full", "--format", "mcap"], 1, "No space left"),
        (["demo", "/dev/full/out", "--format", "raw"], 1, "Not a directory"),
    ],
)
def test_a_wrong_request_is_refused_by_name_and_writes_nothing(tmp_path, arguments, status, cause):
    assert cause in refusal("export", *arguments, status=status, cwd=tmp_path)
    assert not any(tmp_path.iterdir())


def test_a_bad_frame_fails_the_export_and_keeps_those_before_it(tmp_path):
    run("export", "demo:64x48", tmp_path / "png", "--format", "png", "--frames", 9)
    (tmp_path / "png" / "frame-000006.color.png").write_bytes(b"\x89PNG")
    assert "frame-000006" in refusal(
        "export", tmp_path / "png", tmp_path / "raw", "--format", "raw"
    )
    kept = read_raw(tmp_path / "raw")
    assert len(kept.rows) == len(kept.depth) == len(kept.color) == 6


@pytest.mark.parametrize(
    "first, second", [("tum", "png"), ("png", "raw"), ("raw", "fakenect"), ("fakenect", "tum")]
)
def test_two_formats_do_not_share_a_camera_file(tmp_path, first, second):
    run("export", "demo", tmp_path, "--format", first, "--frames", 1)
    before = contents(tmp_path)
    assert "another format" in refusal(
        "export", "demo", tmp_path, "--format", second, "--force", *FEW
    )
    assert contents(tmp_path) == before


@pytest.mark.parametrize("width, decay", [(151, 0.001), (152, 0.1), (153, 0.45), (154, 0.99)])
def test_png_of_any_noise_comes_back_exactly(tmp_path, width, decay):
    steps = np.random.default_rng(width).geometric(decay, (225, width, 4)) - 1
    samples = steps.cumsum(axis=0)
    depth, color = 1 + samples[..., 0] % 65000, samples[..., 1:] % 256
    run("export", metric_folder(tmp_path / "in", depth, color), tmp_path / "out", "--format", "png")
    assert np.array_equal(picture(tmp_path / "out/frame-000000.depth.png"), depth)
    assert np.array_equal(picture(tmp_path / "out/frame-000000.color.png"), color)
    assert np.array_equal(frames_of(tmp_path / "out").color, [color])


def test_tum_has_no_folder_for_a_stream_that_is_not_there(tmp_path):
    run("export", "demo:8x8", tmp_path, "--format", "tum", *FEW)
    run("export", "demo:8x8", tmp_path, "--format", "tum", *FEW, "--streams", "depth", "--force")
    assert not (tmp_path / "rgb").exists() and run("info", tmp_path).stderr == ""
