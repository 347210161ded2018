"""`align`, on the demo scene, whose true poses are those of examples/rig.json."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from harness import DEPTHWIRE, ROOT, refusal, run, serving
from PIL import Image

EXAMPLE = ROOT / "examples/rig.json"
QUICK = ("--frames", 3)


def poses_in(path):
    cameras = json.loads(path.read_text())["cameras"]
    return {name: np.reshape(camera["pose"], (4, 4)) for name, camera in cameras.items()}


TRUTH = poses_in(EXAMPLE)


def assert_close(found, truth):
    turn = np.linalg.norm(found[:3, :3] - truth[:3, :3]) / np.sqrt(2)
    assert np.linalg.norm(found[:3, 3] - truth[:3, 3]) < 0.005 and np.degrees(turn) < 0.3


@pytest.fixture(name="rig")
def rig_file(tmp_path):
    def write(**cameras):
        entries = {
            name: entry if isinstance(entry, dict) else {"source": str(entry)}
            for name, entry in cameras.items()
        }
        (tmp_path / "rig.json").write_text(json.dumps({"depthwire": 1, "cameras": entries}))
        return tmp_path / "rig.json"

    return write


def exported(folder, view):
    """One frame as a folder, with its picture and its depth."""
    run("export", f"demo:{view}:320x240", folder, "--format", "png", "--frames", 1)
    return folder / "frame-000000.color.png", folder / "frame-000000.depth.png"


def test_the_demo_rig_is_found_within_5_mm_and_a_third_of_a_degree(rig):
    path = rig(**{name: f"demo:{name}" for name in TRUTH})
    report = run("align", path, "--frames", 7).stdout
    for name, found in poses_in(path).items():
        assert_close(found, TRUTH[name])
        size, gap = re.search(rf"^{name} .* m +([\d.]+) mm .* ([\d.]+) mm$", report, re.M).groups()
        assert abs(float(size) - 320) < 4 and 0 < float(gap) < 2


def test_cameras_of_any_kind_are_placed_around_an_anchor_and_all_else_is_kept(rig, tmp_path):
    run("record", "demo:right:424x240", tmp_path / "right.dwr", "--frames", 3, "--start", 1)
    anchored = [0, -1, 0, 2, 1, 0, 0, 0.123456789, 0, 0, 1, 0, 0, 0, 0, 1]
    with serving("demo:middle:320x240", "--once", "--frames", 3) as server:
        path = rig(
            left={"source": "demo:left:320x240", "options": {"threads": 1}, "pose": anchored},
            right="right.dwr",
            middle=server.link,
        )
        path.chmod(0o640)
        before = json.loads(path.read_text())
        run("align", path, "--anchor", "left", *QUICK)
    found, after = poses_in(path), json.loads(path.read_text())
    for name in "right", "middle":
        assert_close(found[name], found["left"] @ np.linalg.inv(TRUTH["left"]) @ TRUTH[name])
        del after["cameras"][name]["pose"]
    assert after == before and list(after["cameras"]) == list(before["cameras"])
    assert path.stat().st_mode & 0o777 == 0o640
    assert path.read_text().count("0.0, 0.0, 0.0, 1.0\n") == 3


def test_a_camera_that_sees_no_tag_is_named_and_nothing_is_written(rig):
    path = rig(left="demo:left:320x240", door="demo:320x240")
    before = path.read_text()
    assert "camera 'door': it sees no tag" in refusal("align", path, *QUICK)
    assert path.read_text() == before


def test_a_dry_run_writes_nothing(rig):
    path = rig(left="demo:left:320x240")
    before = path.read_text()
    assert "left" in run("align", path, "--dry-run", *QUICK).stdout
    assert path.read_text() == before


@pytest.mark.parametrize(
    "fault, cause",
    [
        ("no depth", "'odd': it sees tag 0 but has almost no depth"),
        ("wrong unit", "finds the tag"),
        ("two tags", "'odd': it sees tag 0 twice"),
        ("bent depth", "'odd' disagrees"),
        ("tag moved", "'odd' disagrees"),
    ],
)
def test_a_camera_that_cannot_be_trusted_is_refused(rig, tmp_path, fault, cause):
    color, depth = exported(tmp_path / "odd", "middle")
    picture, distances = np.array(Image.open(color)), np.array(Image.open(depth)).astype(float)
    if fault == "no depth":
        distances[150:] = 0
    elif fault == "wrong unit":
        distances *= 1.25
    elif fault == "bent depth":
        distances *= 1 + 0.08 * np.linspace(-1, 1, 320) ** 2
    elif fault == "two tags":
        picture[160:225, 20:110] = picture[160:225, 120:210]
    else:
        picture = np.roll(picture, 20, axis=1)
    Image.fromarray(picture).save(color)
    Image.fromarray(distances.astype(np.uint16)).save(depth)
    path = rig(left="demo:left:320x240", odd="odd", right="demo:right:320x240")
    assert cause in refusal("align", path, "--frames", 1)
    assert "pose" not in path.read_text()


def test_the_tag_holds_cameras_that_see_only_a_bare_floor(rig, tmp_path):
    for name, pose in TRUTH.items():
        _, depth = exported(tmp_path / name, name)
        lens = json.loads((tmp_path / name / "camera.json").read_text())["depth"]
        distances = np.array(Image.open(depth)).astype(np.uint16)
        y, x = np.indices(distances.shape)
        rays = np.dstack([(x - lens["cx"]) / lens["fx"], (y - lens["cy"]) / lens["fy"], x * 0 + 1])
        distances[rays @ pose[2, :3] * distances / 1000 + pose[2, 3] > 0.02] = 0
        Image.fromarray(distances).save(depth)
    path = rig(**{name: name for name in TRUTH})
    run("align", tmp_path)
    for name, found in poses_in(path).items():
        assert np.abs(found - TRUTH[name]).max() < 0.01


def test_the_page_to_print_shows_the_tag_of_the_demo_scene(tmp_path):
    run("align", "--write-tag", tmp_path / "tag.svg")
    cells = {*re.findall(r"M(\d) (\d)h1", (tmp_path / "tag.svg").read_text())}
    color, _ = exported(tmp_path / "middle", "middle")
    lens = json.loads((tmp_path / "middle/camera.json").read_text())["color"]
    picture, to_camera = Image.open(color).convert("L"), np.linalg.inv(TRUTH["middle"])
    for column, row in np.ndindex(10, 10):
        x, y, z, _ = to_camera @ [(column - 4.5) * 0.04, (4.5 - row) * 0.04, 0, 1]
        place = round(x / z * lens["fx"] + lens["cx"]), round(y / z * lens["fy"] + lens["cy"])
        assert (picture.getpixel(place) < 128) == ((str(column), str(row)) in cells)
    assert "exists" in refusal("align", "--write-tag", tmp_path / "tag.svg")


def test_wrong_calls_are_named(tmp_path):
    path = shutil.copy(EXAMPLE, tmp_path)
    assert "no camera 'top'" in refusal("align", path, "--anchor", "top", status=2)
    assert "not a rig's file" in refusal("align", "demo", status=2)
    assert "either RIG.json or" in refusal("align", status=2)


def test_the_command_starts_without_the_library():
    assert b"apriltag" not in subprocess.check_output(["ldd", DEPTHWIRE])
