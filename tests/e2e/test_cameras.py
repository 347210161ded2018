"""Lenses, poses and further streams, through every interface. OpenCV is the judge of geometry."""

import json

import cv2
import numpy as np
import pytest
from harness import ROOT, refusal, run, serving
from test_export import read_mcap

pytestmark = pytest.mark.unsanitized

HANDHELD = "demo:handheld:96x64"
SIZE = (64, 96)
DEPTH_LENS = {"fx": 70, "fy": 71, "cx": 47, "cy": 32.5}
COLOR_LENS = {"fx": 160, "fy": 161, "cx": 97, "cy": 62}
COLOR_POSE = np.eye(4)
COLOR_POSE[:3, :3], COLOR_POSE[:3, 3] = cv2.Rodrigues((0.02, -0.03, 0.05))[0], (0.05, 0.01, -0.004)


def folder(path, color_size=(128, 192), **camera):
    path.mkdir()
    slope = np.add.outer(9 * np.arange(SIZE[0]), 4 * np.arange(SIZE[1]))
    cv2.imwrite(str(path / "1.depth.png"), (1500 + slope).astype("u2"))
    cv2.imwrite(str(path / "1.color.png"), np.zeros((*color_size, 3), "u1"))
    if camera:
        (path / "camera.json").write_text(json.dumps({"depthwire": 1, **camera}))
    return path


def seen_by_opencv(points, stream):
    lens = stream.intrinsics.matrix, np.array(stream.distortion.coefficients)
    project = cv2.fisheye if stream.distortion.model == "fisheye" else cv2
    flat = points.reshape(-1, 1, 3).astype(float)
    return project.projectPoints(flat, np.zeros(3), np.zeros(3), *lens)[0].reshape(*SIZE, 2)


def seen_by_realsense(points, stream):
    """Its two models are OpenCV's tangential terms, with the first radius, after the radial."""
    k1, k2, p1, p2, k3 = stream.distortion.coefficients
    x, y = points[..., 0] / points[..., 2], points[..., 1] / points[..., 2]
    r2 = x * x + y * y
    x, y = np.array([x, y]) * (1 + k1 * r2 + k2 * r2**2 + k3 * r2**3)
    across = x + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
    down = y + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)
    return (np.dstack([across, down, np.ones(SIZE)]) @ stream.intrinsics.matrix.T)[..., :2]


def moved(points, pose):
    return points @ pose[:3, :3].T + pose[:3, 3]


@pytest.mark.parametrize(
    "model, coefficients",
    [
        ("brown_conrady", [-0.2, 0.08, 0.002, -0.001, -0.01]),
        ("brown_conrady", [0.5, -2.6, 0.001, 0.0005, 1.5, 0.38, -2.4, 1.43]),
        ("fisheye", [0.03, -0.02, 0.01, -0.002]),
        ("inverse_brown_conrady", [-0.2, 0.08, 0.01, -0.008, -0.01]),
    ],
)
def test_points_and_registration_agree_with_opencv(depthwire, tmp_path, model, coefficients):
    distortion = {"distortion": {"model": model, "coefficients": coefficients}}
    depth = {**DEPTH_LENS, **distortion, "metres_per_unit": 0.0007}
    color = {**COLOR_LENS, **distortion, "pose": COLOR_POSE.tolist()}
    frame = depthwire.open(folder(tmp_path / "in", depth=depth, color=color)).read()
    described, points = frame.description, frame.points()
    assert (described.calibration, described.registered) == ("file", False)
    assert np.allclose(frame.depth_m, frame.depth * 0.0007)

    seen = seen_by_realsense if model.startswith("inverse") else seen_by_opencv
    grid = np.dstack(np.mgrid[: SIZE[0], : SIZE[1]][::-1])
    assert np.abs(seen(points, described.depth) - grid).max() < 0.01
    in_color = moved(points, np.linalg.inv(COLOR_POSE))
    expected = seen(in_color, described.color)
    assert np.abs(frame.project() - expected).max() < 0.01

    x, y = np.moveaxis(np.rint((expected + 0.5) / 2 - 0.5).astype(int), 2, 0)
    inside = (x >= 0) & (x < SIZE[1]) & (y >= 0) & (y < SIZE[0])
    assert np.abs(frame.registered_m[y[inside], x[inside]] - in_color[inside, 2]).max() < 0.012


def test_what_cannot_be_registered_is_an_error(depthwire, tmp_path):
    square = folder(tmp_path / "square", color_size=(64, 64))
    frame = depthwire.open(square).read()
    assert not depthwire.open(square, streams="depth").description.registered
    for ask in (lambda: frame.registered_mm, lambda: frame.points(registered=True), frame.project):
        with pytest.raises(depthwire.UnsupportedError, match="colour camera"):
            ask()
    with pytest.raises(depthwire.UnsupportedError, match="no pose"):
        frame.points(world=True)


def test_a_lens_whose_y_axis_points_up_survives_an_export(depthwire, tmp_path):
    source = folder(tmp_path / "in", depth={**DEPTH_LENS, "fy": -71})
    run("export", source, tmp_path / "out", "--format", "png")
    assert depthwire.open(tmp_path / "out").intrinsics.fy == -71


def test_a_wrong_pose_or_lens_is_named(tmp_path):
    wrong = {"pose": {"pose": (2 * COLOR_POSE).tolist()}, "distortion": {"distortion": [0] * 9}}
    for word, color in wrong.items():
        assert word in refusal("info", folder(tmp_path / word, color=color))


def test_the_demos_floor_lies_at_zero_in_the_world(depthwire):
    for frame in depthwire.open(HANDHELD, start=2, frames=2):
        for registered in False, True:
            floor = frame.points(registered=registered, world=True)[-12:-6, 10:-10, 2]
            assert np.nanmedian(np.abs(floor)) < 0.02


def assert_same_camera(depthwire, source, exact_depth=True):
    originals = depthwire.open(HANDHELD, frames=3)
    for frame, original in zip(depthwire.open(source, frames=3), originals, strict=True):
        assert np.allclose(frame.pose, original.pose, rtol=0, atol=1e-12)
        for name, stream in original.description.streams.items():
            found = frame.description.streams[name]
            assert (found.intrinsics, found.distortion) == (stream.intrinsics, stream.distortion)
            assert np.array_equal(found.pose, stream.pose) and found.origin == "generated"
            if name != "depth" or exact_depth:
                assert found.format == stream.format
                assert np.array_equal(frame.images[name].array, original.images[name].array)


def test_everything_survives_a_file_a_server_and_a_folder(depthwire, tmp_path):
    run("record", HANDHELD, tmp_path / "a.dwr", "--frames", 3)
    assert_same_camera(depthwire, tmp_path / "a.dwr")
    with serving(tmp_path / "a.dwr", "--once", "--rate", "max") as server:
        run("record", server.link, tmp_path / "b.dwr")
    assert_same_camera(depthwire, tmp_path / "b.dwr")
    run("export", tmp_path / "b.dwr", tmp_path / "png", "--format", "png")
    assert_same_camera(depthwire, tmp_path / "png", exact_depth=False)


def test_a_recording_of_version_2_still_opens(depthwire):
    frames = list(depthwire.open(ROOT / "tests/data/version2.dwr"))
    assert [list(frame.images) for frame in frames] == [list(depthwire.description.STREAMS)] * 2
    assert frames[0].description.depth.format.unit == 0.0003
    assert frames[0].pose[2, 3] == pytest.approx(1.1)


def test_tum_has_the_colour_cameras_poses(depthwire, tmp_path):
    run("export", HANDHELD, tmp_path / "tum", "--format", "tum", "--frames", 2, "--start", 1)
    frames = list(depthwire.open(HANDHELD, frames=2, start=1))
    places = [(frame.pose @ frame.description.color.pose)[:3, 3] for frame in frames]
    assert np.allclose(np.loadtxt(tmp_path / "tum/groundtruth.txt")[:, 1:4], places)
    again = depthwire.open(tmp_path / "tum").read().points(world=True)
    expected = frames[0].points(registered=True, world=True)
    assert np.allclose(again, expected, atol=1e-3, equal_nan=True)


def test_mcap_has_distortion_and_poses_but_no_guessed_lens(tmp_path):
    run("export", HANDHELD, tmp_path / "a.mcap", "--frames", 1)
    topics = {each["topic"]: each for each in read_mcap(tmp_path / "a.mcap")["messages"]}
    assert topics["/camera/infrared/camera_info"]["d"] == [-0.16, 0.05, 0.001, -0.002, 0]
    assert len(topics["/tf_static"]["transforms"]) == 4
    assert topics["/tf"]["transforms"][0]["transform"]["translation"]["z"] == pytest.approx(1.1)

    assert "assumed" in run("export", folder(tmp_path / "in"), tmp_path / "b.mcap").stderr
    topics = {each["topic"]: each for each in read_mcap(tmp_path / "b.mcap")["messages"]}
    assert topics["/camera/depth/camera_info"]["k"] == [0] * 9
