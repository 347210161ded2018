"""What other programs' files state about a folder: its lens, unit, times and poses."""

import io
import json
import os

import cv2
import numpy as np
import pytest
from harness import frames_of, refusal, run, run_json, serving
from test_folders import HEIGHT, WIDTH, color, depth, encoded, pairing

LENS = [20.5, 21, 8.25, 5.75]
K = np.array([[20.5, 0, 8.25], [0, 21, 5.75], [0, 0, 1]])
NAMED = dict(zip(("fx", "fy", "cx", "cy"), LENS))


def images(depth_name="depth/{}.png", color_name="rgb/{}.png", numbers=range(3)):
    files = {depth_name.format(n): depth(i) for i, n in enumerate(numbers)}
    return files | {color_name.format(n): color(i) for i, n in enumerate(numbers) if color_name}


def text(matrix, between=" ", end="\n"):
    return "".join(between.join(map(repr, map(float, row))) + end for row in matrix)


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npz(save=np.savez, **arrays):
    file = io.BytesIO()
    save(file, **arrays)
    return file.getvalue()


def exr(array, *options):
    os.environ["OPENCV_IO_ENABLE_OPENEXR"] = "1"
    return cv2.imencode(".exr", array.astype("f4"), options)[1].tobytes()


def tiff(array):
    return cv2.imencode(".tiff", array)[1].tobytes()


def lens_of(info, stream="depth"):
    return [info[stream][key] for key in NAMED]


def pose(number):
    """A turn about z and a move, which both grow evenly with the number."""
    matrix = np.eye(4)
    matrix[:3, :3] = cv2.Rodrigues(np.array([0, 0, 0.5 + 0.02 * number]))[0]
    matrix[:3, 3] = [number / 10, 2, -1]
    return matrix


def position(number):
    half = (0.5 + 0.02 * number) / 2
    return [*pose(number)[:3, 3], 0, 0, np.sin(half), np.cos(half)]


def positions_of(source):
    """Each frame's position and quaternion, or None."""
    keys = "tx ty tz qx qy qz qw".split()
    rows = [[row[key] for key in keys] for row in frames_of(source).rows]
    return [[float(value) for value in row] if row[0] else None for row in rows]


# ---- Lenses and units ----


@pytest.mark.parametrize(
    "name, content, units",
    [
        ("camera-intrinsics.txt", text(K, "\t ", " \r\n"), None),
        ("K.txt", "\ufeff# my camera\n\n" + text(K, ";").replace(".", ","), None),
        ("cam_K.txt", str(K), None),
        ("intrinsics/0.txt", text(K), None),
        ("K.npy", npy(np.asfortranarray(K, "f4")), None),
        ("camera_matrix.csv", text(K, ", "), None),
        ("calibration.txt", "fx fy cx cy\n20.5 21 8.25 5.75", None),
        ("intrinsics.txt", "FX = 20.5\nfy: 21\ncx 8.25\ncy=5.75 # pixels\n", None),
        ("intrinsic/intrinsic_depth.txt", text(np.pad(K, (0, 1)) + np.diag([0, 0, 0, 1])), None),
        ("intrinsic.json", {"intrinsic_matrix": list(K.T.flat), "depth_scale": 3999.9998}, 4000),
        ("cam_params.json", {"camera": {"w": WIDTH, "h": HEIGHT, "scale": 6000, **NAMED}}, 6000),
        ("camera.json", {"K": K.tolist(), "depth_scale": 0.00025}, 4000),
        ("intrinsics.json", K.tolist(), None),
        ("camera_info.yaml", "k:\r\n" + "".join(f"- {n}\r\n" for n in K.flat) + "---\r\n", None),
        ("calib.yml", f"%YAML:1.0\n---\nK: !!opencv-matrix\n  data: {K.ravel().tolist()}", None),
        ("camchain.yaml", f"\ufeffcam0:\n  intrinsics: {LENS} # pixels\n", None),
        (
            "camera.yaml",
            "".join(f"Camera1.{key}: {NAMED[key]}\n" for key in NAMED) + "RGBD.DepthMapFactor: 5e3",
            5000,
        ),
        (
            "_info.txt",
            "m_sensorName = Structure\nm_depthShift = 4000\n"
            f"m_calibrationDepthIntrinsic = {text([K.flat])}m_frames.size = 3\n",
            4000,
        ),
        (
            "scene_camera.json",
            {n: {"cam_K": list(K.flat), "depth_scale": 0.1} for n in range(3)},
            10000,
        ),
    ],
)
def test_the_stated_lens_and_unit_are_used(folder, name, content, units):
    content = content if isinstance(content, (str, bytes)) else json.dumps(content)
    result = run("info", folder(images() | {name: content}), "--json")
    info = json.loads(result.stdout)
    assert result.stderr == ""
    assert lens_of(info) == lens_of(info, "color") == LENS
    assert info["calibration"]["origin"] == "file"
    assert info["depth"]["units_per_metre"] == (units or 1000)
    assert info["calibration"]["scale_origin"] == ("file" if units else "convention")


@pytest.mark.parametrize(
    "name, content",
    [
        ("camera_matrix.csv", "2400,0,959.5\n0,2400,719.5\n0,0,1"),
        ("K.txt", "800 800 319.5 239.5"),
        ("intrinsic.json", '{"width":32,"height":24,"fx":40,"fy":40,"ppx":15.5,"ppy":11.5}'),
    ],
)
def test_a_lens_for_another_size_is_scaled(folder, name, content):
    result = run("info", folder(images() | {name: content}), "--json")
    assert np.allclose(lens_of(json.loads(result.stdout)), [20, 20, 7.5, 5.5])
    assert f"scaled to {WIDTH}x{HEIGHT}" in result.stderr


@pytest.mark.parametrize(
    "name, content",
    [
        ("camera.yaml", "camera_matrix: 1"),
        ("intrinsics.npy", npy(K)[:-1]),
        ("cameras/1.json", "{}"),
        ("pose_left.txt", "1 2 3 0 0 0 1"),
        ("poses.txt", text(pose(0)) * 2),
        ("pose/7.txt", text(pose(0))),
        ("transforms.json", '{"fl_x": 20, "frames": [{"file_path": "9.png"}]}'),
        ("calib.txt", "1 2 3 4 5 6 7"),
        ("K.txt", "0.8 1.1 0.5 0.5"),
        ("K.txt", text(K).encode("utf-16")),
        ("intrinsic.json", '{"width": 16'),
        ("intrinsic.json", json.dumps(NAMED | {"cx": None})),
        ("intrinsic.json", json.dumps({"width": 32, "height": 10, **NAMED})),
        ("camera.yaml", "fx: 20\nfy: 20\ncx: 8\ncy: 6\nfx: 30"),
        ("camera.yaml", "[" * 100),
    ],
)
def test_calibration_that_cannot_be_used_is_named(folder, name, content):
    result = run("info", folder(images() | {name: content}), "--json")
    assert f"{name} is not used" in result.stderr
    assert json.loads(result.stdout)["calibration"]["origin"] == "nominal"


def test_a_unit_of_unclear_meaning_is_named_and_the_lens_is_kept(folder):
    camera = json.dumps({"depth_scale": 0.1, **NAMED})
    result = run("info", folder(images() | {"camera.json": camera, "info.txt": "1 mug"}), "--json")
    info = json.loads(result.stdout)
    assert result.stderr.count("\n") == 1 and "depth scale of 0.1" in result.stderr
    assert lens_of(info) == LENS and info["calibration"]["scale_origin"] == "convention"


@pytest.mark.parametrize("as_rig", [False, True])
def test_a_server_names_what_is_assumed(folder, tmp_path, as_rig):
    source, rig = folder(images()), tmp_path / "rig.json"
    rig.write_text(json.dumps({"depthwire": 1, "cameras": {"a": {"source": str(source)}}}))
    with serving(rig if as_rig else source, "--once") as server:
        run("measure", server.link)
        assert server.log().count("assumed, since the source does not state them") == 1


def test_two_cameras_with_lenses_of_their_own_are_not_registered(folder):
    other = {**NAMED, "fx": 30, "fy": 30, "coeffs": [0.1, 0, 0, 0, 0]}
    camera = json.dumps({"depth": NAMED, "color": other})
    info = run_json("info", folder(images() | {"intrinsics.json": camera}))
    assert lens_of(info) == LENS and info["color"]["fx"] == 30
    assert not info["calibration"]["registered"]


def test_3rscan_is_registered_though_its_shapes_differ(folder):
    files = {"frame-0.depth.png": depth(0), "frame-0.color.png": np.zeros((18, 32, 3), "u1")}
    files["_info.txt"] = (
        "m_calibrationDepthIntrinsic = 20 0 7.5 0 26.667 5.5 0 0 1\n"
        "m_calibrationColorIntrinsic = 40 0 15.5 0 40 8.5 0 0 1\n"
    )
    assert run_json("info", folder(files))["calibration"]["registered"]


def test_7_scenes_has_the_two_views_of_a_kinect(folder):
    files = {"frame-0.depth.png": np.ones((480, 640), "u2"), "frame-0.pose.txt": text(pose(0))}
    info = run_json("info", folder(files | {"frame-0.color.png": np.zeros((480, 640, 3), "u1")}))
    assert (info["depth"]["fx"], info["color"]["fx"]) == (585, 525)
    assert not info["calibration"]["registered"] and 0.02 < info["color"]["pose"][3] < 0.03


def test_sun3d_has_its_bits_rotated_back(folder):
    values = depth(0) * 13
    files = {"depth/1.png": values << 3 | values >> 13, "extrinsics/20130512130736.txt": ""}
    assert np.array_equal(frames_of(folder(files)).depth, [values])


def test_the_plain_series_is_read_unless_another_is_asked_for(folder):
    names = "depths", "depths_2", "depths_4"
    source = folder({f"{name}/{n}.png": depth(i) for i, name in enumerate(names) for n in (0, 1)})
    assert np.array_equal(frames_of(source).depth, [depth(0)] * 2)
    assert np.array_equal(frames_of(source, "--series", "_4").depth, [depth(2)] * 2)
    assert "'left'" in refusal("info", source, "--series", "left", status=2)


def test_images_of_nearly_one_shape_are_not_registered(folder):
    files = {"depth_1.png": depth(1, (48, 85)), "color_1.png": np.zeros((54, 96, 3), "u1")}
    assert not run_json("info", folder(files))["calibration"]["registered"]


@pytest.mark.parametrize("opened", [".", "room", "room/results"])
def test_a_scene_is_found_below_and_its_files_above(folder, opened):
    files = images("room/results/depth{:06}.png", "room/results/frame{:06}.png", [0, 2, 4])
    files["room/traj.txt"] = text([pose(n).flat for n in range(5)])
    source = folder(files | {"cam_params.json": json.dumps({"camera": NAMED})}) / opened
    assert lens_of(run_json("info", source)) == LENS
    assert np.allclose(positions_of(source), [position(n) for n in (0, 2, 4)])


def test_one_of_several_scenes_must_be_chosen(folder):
    assert "several" in refusal("info", folder({"a/1.png": depth(1), "b/1.png": depth(2)}))


def test_each_cropped_image_keeps_its_own_lens(folder):
    lenses = {n: {"cam_K": [20, 0, 2 + n, 0, 20, 3, 0, 0, 1]} for n in range(3)}
    source = folder(images() | {"scene_camera.json": json.dumps(lenses)})
    assert frames_of(source, "--start", 0.06).camera["depth"]["cx"] == 4


# ---- Times and poses ----


def bop_image(number):
    world = np.linalg.inv(pose(number))
    turn, millimetres = list(world[:3, :3].flat), list(1000 * world[:3, 3])
    return {"cam_K": list(K.flat), "cam_R_w2c": turn, "cam_t_w2c": millimetres}


def opengl(number):
    return pose(number) @ np.diag([1, -1, -1, 1])


def nerf_frame(number, **lens):
    return {"file_path": f"./rgb/{number}", "transform_matrix": opengl(number).tolist(), **lens}


def record3d_pose(number):
    x, y, z, _, _, sine, cosine = position(number)
    return [cosine, sine, 0, 0, x, y, z]


def scannetpp_frame(number):
    scaled = pose(number) @ np.diag([1.02, 1.02, 1.02, 1])
    return {"timestamp": number, "intrinsic": K.tolist(), "aligned_pose": scaled.tolist()}


def icl_pose(number):
    return [number, *np.multiply(position(number), [1, -1, 1, -1, 1, -1, 1])]


@pytest.mark.parametrize(
    "files",
    [
        {"transforms.json": json.dumps({"frames": [nerf_frame(n) for n in (2, 0, 1)]})},
        {"metadata.json": json.dumps({"K": K.tolist(), "poses": [*map(record3d_pose, range(3))]})},
        {"pose_intrinsic_imu.json": json.dumps({f"f_{n}": scannetpp_frame(n) for n in range(3)})},
        {"focal.txt": "20", "poses.txt": "".join(text(opengl(n)) for n in range(3))},
        {"room0.gt.freiburg": text(map(icl_pose, range(3)))},
        {"poses.npy": npy(np.array([pose(n)[:3] for n in range(3)]))},
        {f"poses/{n}.npy": npy(pose(n)) for n in range(3)},
        {f"pose/{n}.txt": text(pose(n)) for n in range(3)},
        {f"frame-{n:06}.pose.txt": text(pose(n), "\t", "\r\n") for n in range(3)},
        {"scene/trajectory.log": "".join(f"{n} {n} {n + 1}\n{text(pose(n))}" for n in range(3))},
        {"scene_camera.json": json.dumps({n: bop_image(n) for n in range(3)})},
    ],
)
def test_poses_by_number(folder, files):
    assert np.allclose(positions_of(folder(images() | files)), [position(n) for n in range(3)])


def test_a_nerf_lens_counts_from_the_corner_and_may_change(folder):
    common = {"w": 2 * WIDTH, "h": 2 * HEIGHT, "camera_angle_x": np.pi / 2}
    frames = [nerf_frame(0), nerf_frame(1), nerf_frame(2, fl_x=40, cx=20)]
    source = folder(images() | {"transforms.json": json.dumps(common | {"frames": frames})})
    assert np.allclose(lens_of(run_json("info", source)), [8, 8, 7.5, 5.5])
    assert np.allclose(lens_of(frames_of(source, "--start", 0.06).camera), [20, 20, 9.5, 5.5])


def test_info_counts_the_poses_and_names_what_is_assumed(folder, tmp_path):
    source = folder(images() | {"pose/1.txt": text(pose(1)), "trajectory.txt": text(pose(0)) * 3})
    result = run("info", source)
    assert "for 1 of the frames" in result.stdout and "30 fps (assumed)" in result.stdout
    assert "poses are assumed" in result.stderr and "trajectory.txt is not used" in result.stderr
    assert "the frame rate" in run("record", source, tmp_path / "a.dwr", "--start", 0.03).stderr
    info = run_json("info", tmp_path / "a.dwr")
    assert info["poses"] and info["rate_assumed"] and info["poses_assumed"]
    run("export", tmp_path / "a.dwr", tmp_path / "out", "--format", "png")
    assert run_json("info", tmp_path / "out")["poses_assumed"]
    cameras = {"a": {"source": "a.dwr", "pose": np.eye(4).ravel().tolist()}}
    (tmp_path / "rig.json").write_text(json.dumps({"depthwire": 1, "cameras": cameras}))
    placed = run("export", tmp_path / "rig.json", tmp_path / "placed", "--format", "ply")
    assert "the frame rate" in placed.stderr and "of the poses" not in placed.stderr
    info = run_json("info", source, "--fps", 10)
    assert info["seconds"] == 0.2 and "rate_assumed" not in info


def test_a_frame_where_tracking_was_lost_has_no_pose(folder):
    files = {"pose/0.txt": text(pose(0)), "pose/1.txt": "-inf -inf -inf -inf\n" * 4}
    assert [bool(found) for found in positions_of(folder(images() | files))] == [True, False, False]


def test_ground_truth_is_interpolated_but_not_across_a_gap(folder):
    files = images(color_name=None)
    files["depth.txt"] = "10.025 depth/0.png\n10.1 depth/1.png\n10.5 depth/2.png"
    truth = [[10, *position(0)], [10.1, *position(4)], [11, *position(9)]]
    found = positions_of(folder(files | {"groundtruth.txt": "# t x y z\n" + text(truth)}))
    assert np.allclose(found[:2], [position(1), position(4)], atol=1e-5) and found[2] is None


def test_an_absurd_position_is_no_pose(folder):
    files = images("depth/{}.png", None, ["1305031102.1", "1305031102.2"])
    files["groundtruth.txt"] = "1305031102.1 1e70 0 0 0 0 0 1\n1305031102.2 1 2 3 0 0 0 1\n"
    assert positions_of(folder(files)) == [None, [1, 2, 3, 0, 0, 0, 1]]


def test_stray_scanner(folder):
    files = images("depth/{:06}.png", None) | {"rgb.mp4": b""}
    files |= {f"confidence/{n:06}.png": np.full((HEIGHT, WIDTH), n, "u1") for n in range(3)}
    rows = [[100 + n / 60, n, *position(n)] for n in range(3)]
    source = folder(files | {"odometry.csv": "timestamp, frame, x, y, z\n" + text(rows, ", ")})
    result = run("info", source, "--json")
    info = json.loads(result.stdout)
    assert info["frame_rate"] == 60 and info["frames"] == 3 and info["confidence"]["width"] == WIDTH
    assert "rgb.mp4 is not used" in result.stderr
    assert np.allclose(positions_of(source), [position(n) for n in range(3)])


def test_arkitscenes(folder):
    def waypoint(seconds, number):
        world = np.linalg.inv(pose(number))
        return [seconds, *cv2.Rodrigues(world[:3, :3])[0].flat, *world[:3, 3]]

    times = ["9.980", "10.000", "10.020"]
    files = images("lowres_depth/41_{}.png", "lowres_wide/41_{}.png", times)
    files["lowres_wide_intrinsics/41_9.980.pincam"] = text([[WIDTH, HEIGHT, *LENS]])
    source = folder(files | {"lowres_wide.traj": text([waypoint(9.98, 0), waypoint(10.08, 5)])})
    raw = frames_of(source)
    assert pairing(raw) == "bbb" and raw.camera["frame_rate"] == 50 and lens_of(raw.camera) == LENS
    assert np.allclose(positions_of(source), [position(n) for n in range(3)], atol=1e-5)


def test_times_that_break_the_order_of_lines_and_names_are_not_used(folder):
    listed = "0.1 depth/0.png\n0.3 depth/1.png\n0.2 depth/2.png"
    source = folder(images(color_name=None) | {"depth.txt": listed})
    assert np.array_equal(frames_of(source).depth, [depth(n) for n in range(3)])
    assert "the time of depth/2.png goes back" in run("info", source).stderr


# ---- Other kinds of file ----


@pytest.mark.parametrize(
    "extension, save",
    [
        ("npy", npy),
        ("npy", lambda values: npy(values.astype(">u2")[None])),
        ("npy", lambda values: npy(np.asfortranarray(values, "i4"))),
        ("npy", lambda values: npy((values / 1000).astype("f4")[..., None])),
        ("npy", lambda values: npy((values / 1000).astype("f2"))),
        ("NPY", lambda values: npy(values / 1000)),
        ("npz", lambda values: npz(any=values)),
        ("npz", lambda values: npz(np.savez_compressed, K=K, depth=values / 1000)),
        ("exr", lambda values: exr(values / 1000)),
        ("exr", lambda values: exr(np.dstack([0 * values, 0 * values, values / 1000]))),
        ("exr", lambda values: exr(np.dstack([values / 1000] * 4), cv2.IMWRITE_EXR_TYPE, 1)),
        ("tiff", tiff),
        ("tif", lambda values: tiff((values / 1000).astype("f4"))),
    ],
)
def test_depth_as_arrays_and_tiff(folder, extension, save):
    files = {f"depth/{n}.{extension}": save(depth(n)) for n in range(2)}
    raw = frames_of(folder(files | {f"rgb/{n}.tiff": tiff(color(n)[..., ::-1]) for n in range(2)}))
    assert np.array_equal(raw.depth, [depth(0), depth(1)])
    assert np.array_equal(raw.color, [color(0), color(1)])


def test_rounding_and_readings_that_do_not_fit_are_stated(folder, tmp_path):
    source = folder({"1.npy": npy(np.array([[np.nan, np.inf, -1, 0, 1.2346, 1e-5, 65.534, 70]]))})
    raw = frames_of(source)
    assert raw.depth.tolist() == [[[0, 0, 0, 0, 1235, 1, 65534, 0]]]
    assert raw.camera["depth"]["max_error"] > 0
    coarse = frames_of(source, "--round-to", 0.01)
    assert coarse.depth[0, 0, -1] == 70 * coarse.camera["depth"]["units_per_metre"] == 7000
    assert "beyond 65.5 m" in run("export", source, tmp_path / "out", "--format", "raw").stderr


def test_floating_point_millimetres_need_their_scale(folder):
    source = folder({"1.npy": npy(depth(1).astype("f4"))})
    assert "--depth-scale 1000" in refusal("info", source)
    assert np.array_equal(frames_of(source, "--depth-scale", 1000).depth, [depth(1)])


@pytest.mark.parametrize(
    "files, words",
    [
        ({"depth/1.exr": b"v/1", "rgb/1.png": color(1)}, "depth/1.exr"),
        ({"frame_1.npz": b"PK", "frame_1.jpg": encoded(color(1), "JPEG")}, "frame_1.npz"),
        ({"1.npz": npz(a=K, b=K)}, "called depth"),
        ({"1.npz": npz(depth=K).replace(K.tobytes(), bytes(72))}, "damaged"),
        ({"1.exr": exr(color(1))}, "colours"),
        ({"1.exr": exr(depth(1) / 1000)[:-9]}, "EXR"),
        ({"a_Depth_1.raw": b"12", "a_Depth_1.png": color(1)}, "size of the .raw"),
        ({"depth/1.npy": npy(depth(1))[:-1]}, "cut"),
        ({"depth/1.npy": npy(np.zeros((5, 4, 4), "u2"))}, "not one image"),
        ({"depth/1.npy": npy(np.full((4, 4), 70000))}, "70000"),
        ({"depth/1.tiff": tiff(depth(1))[:60]}, "TIFF"),
    ],
)
def test_depth_that_cannot_be_read_is_refused_by_name(folder, files, words):
    assert words in refusal("info", folder(files))


def test_one_saturated_pixel_is_no_hole_marker(folder):
    values = depth(1, (48, 64))
    values[3, 3] = 65535
    assert run_json("info", folder({"1.png": values}))["depth"]["hole"] == 0


def test_a_grey_camera_is_the_colour_stream_and_a_mask_is_not(folder):
    files = {"depth_1.png": depth(1), "mask_1.png": color(1)[..., 0]}
    assert run_json("info", folder(files))["color"] is None
    assert run_json("info", folder({"image_1.png": color(1)[..., 0]}))["color"]["pixel"] == "gray"


def test_a_jpeg_with_padding_is_whole_unless_it_is_also_cut(folder):
    jpeg = encoded(color(1), "JPEG")
    clean = frames_of(folder({"rgb/1.jpg": jpeg})).color
    padded = frames_of(folder({"rgb/1.jpg": jpeg[:-2] + bytes(40) + jpeg[-2:]})).color
    assert np.array_equal(padded, clean)
    at = jpeg.index(b"\xff\xdb")
    assert "cut" in refusal("info", folder({"rgb/1.jpg": jpeg[:at] + bytes(3) + jpeg[at:-30]}))
