"""A stream's stated bound holds, and is stated wherever the stream goes."""

from pathlib import Path

import numpy as np
import pytest
from harness import frames_of, refusal, run, serving

SCENE = "demo:96x64"
FRAMES = "--frames", 12


@pytest.fixture(scope="module")
def exact(tmp_path_factory):
    path = tmp_path_factory.mktemp("bounds") / "exact.dwr"
    run("record", SCENE, path, *FRAMES, "--streams", "depth")
    return path


def allowance(depth, steps, mm, percent):
    """In millimetres, as docs/codecs.md defines it."""
    step = np.maximum(np.minimum(0.0029 * depth * depth / 1000, 0.01 * depth), 1)
    total = steps * step + mm + percent / 100 * depth
    return np.ceil(total) if steps else total


def check(exact, filtered):
    original = frames_of(exact).depth.astype(float)
    error = np.abs(filtered.depth - original)
    stated = filtered.camera["depth"]
    assert ((filtered.depth == 0) == (original == 0)).all()
    assert (error <= allowance(original, **stated["bound"])).all()
    assert (error <= allowance(original, stated["max_error"], 0, 0)).all()
    assert error.max() > 0


@pytest.mark.parametrize(
    "option, words, bound",
    [
        ("steps=1", "1 step", (1, 0, 0)),
        ("mm=7.5", "7.5 mm", (0, 7.5, 0)),
        ("percent=0.5", "0.5%", (0, 0, 0.5)),
    ],
)
@pytest.mark.unsanitized
def test_a_bound_is_stated_in_its_own_unit(depthwire, exact, tmp_path, option, words, bound):
    path = tmp_path / "bounded.dwr"
    run("record", exact, path, "--depth-filter", f"within:{option}")
    check(exact, frames_of(path))
    run("export", path, tmp_path / "png", "--format", "png")
    for source in path, tmp_path / "png":
        assert f"within {words}" in run("info", source).stdout
        with depthwire.open(source) as cam:
            assert cam.description.depth.bound == depthwire.Bound(*bound)


def test_bounds_add_up_through_a_relay(exact, tmp_path):
    first = tmp_path / "first.dwr"
    run("record", exact, first, "--profile", "live")
    with serving(first) as server:
        relayed = frames_of(server.link, "--depth-filter", "within:mm=20")
    assert relayed.camera["depth"]["bound"] == {"steps": 1, "mm": 20, "percent": 0}
    check(exact, relayed)


def test_a_result_beyond_the_bound_that_was_named_is_told(exact, tmp_path):
    first, asked = tmp_path / "first.dwr", ("--depth-filter", "within:mm=2")
    assert "exact" not in run("record", exact, first, "--depth-filter", "within:mm=5").stderr
    told = "less exact than was asked for: a filter has moved it by up to"
    assert f"{told} 7 mm" in run("record", first, tmp_path / "a.dwr", *asked).stderr
    recoded = run("record", first, tmp_path / "b.dwr", "--depth-codec", "lz4")
    assert "a filter has moved it by up to 5 mm" in recoded.stderr
    with serving(exact) as server:
        result = run("record", server.link, tmp_path / "c.dwr", *asked, "--depth-scale", 250)
    assert f"{told} 8 mm" in result.stderr
    assert "-0" not in run("info", tmp_path / "a.dwr", "--json").stdout.split('"bound"')[1][:80]


@pytest.mark.unsanitized
def test_millimetres_on_raw_disparity_are_those_of_its_calibration(depthwire, tmp_path):
    folder = tmp_path / "kinect"
    run("export", "demo", folder, "--format", "fakenect", "--frames", 1, "--streams", "depth")
    for file in folder.glob("*.json"):
        file.write_text(file.read_text().replace('"const_shift": 200', '"const_shift": 192'))
    with depthwire.open(folder) as cam:
        original = cam.read().depth_mm.astype(int)
    with serving(folder) as server, depthwire.open(server.link, depth_filter="within:mm=80") as cam:
        moved = cam.read().depth_mm
    assert 0 < np.abs(moved - original)[(moved > 0) & (original > 0)].max() <= 80


@pytest.mark.unsanitized
def test_a_recording_in_uncapped_steps_states_a_wider_bound(depthwire):
    """Its one step was 12.5 m at the farthest value, where a step is now 0.66 m."""
    with depthwire.open(Path(__file__).parents[1] / "data/pipelines/median.dwr") as cam:
        assert (cam.description.depth.max_error, cam.description.color.max_error) == (20, 1)


def test_within_is_for_depth_and_needs_a_bound(tmp_path):
    record = "record", SCENE, tmp_path / "x.dwr", *FRAMES
    assert "only depth" in refusal(*record, "--color-filter", "within:steps=1", status=2)
    assert "exactly one" in refusal(*record, "--depth-filter", "within", status=2)
