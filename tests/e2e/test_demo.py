"""The generated scene."""

import os

import numpy as np
import pytest
from harness import frames_of, refusal, run
from PIL import Image


def test_a_frame_depends_only_on_its_index():
    whole = frames_of("demo", "--frames", 5, "--threads", 1)
    later = frames_of("demo", "--start", 0.1, "--frames", 2, "--threads", 3)
    assert np.array_equal(later.depth, whole.depth[3:])
    assert np.array_equal(later.color, whole.color[3:])
    alone = frames_of("demo", "--frames", 1, "--streams", "color")
    assert alone.depth is None and np.array_equal(alone.color[0], whole.color[0])


@pytest.mark.parametrize("source", ["demo", "demo:333x77"])
@pytest.mark.parametrize("level", ["scalar", "avx2"])
def test_every_processor_draws_the_same(source, level):
    best = frames_of(source, "--frames", 2)
    capped = frames_of(source, "--frames", 2, env={**os.environ, "DEPTHWIRE_CPU": level})
    assert np.array_equal(capped.depth, best.depth) and np.array_equal(capped.color, best.color)


def test_it_flickers_moves_and_has_shadows_as_a_kinect_does():
    first, second = frames_of("demo", "--frames", 2, "--streams", "depth").depth.astype(int)
    assert (first[:, -6:] == 2047).all() and 0.003 < (first[:, :-12] == 2047).mean() < 0.1
    change = abs(first - second)[(first != 2047) & (second != 2047)]
    assert 0.1 < (change == 1).mean() < 0.5 and 0.001 < (change > 10).mean() < 0.05


@pytest.mark.parametrize("source", ["demo", "demo:800x500"])
def test_colour_lies_over_registered_depth(tmp_path, source):
    run("export", source, tmp_path / "out", "--format", "png", "--registered", "--frames", 1)
    distance, color = (
        np.array(Image.open(tmp_path / "out" / f"frame-000000.{stream}.png")).astype(int)
        for stream in ("depth", "color")
    )
    # In the upper part, all but the lettering that is not blue stands before the blue wall.
    rows = slice(len(distance) // 3, len(distance) // 2)
    seen, near = distance[rows] > 0, distance[rows] < 3250
    red, green, blue = np.moveaxis(color[rows], -1, 0)
    wall = (blue > green + 15) & (green > red + 15)
    assert near[seen].mean() > 0.1 and (near == wall)[seen].mean() < 0.012


@pytest.mark.parametrize("width, height", [(1, 1), (3, 70), (257, 33), (4096, 2)])
def test_any_size(width, height):
    raw = frames_of(f"demo:{width}x{height}", "--frames", 2)
    assert raw.depth.shape == (2, height, width) and raw.color.shape == (2, height, width, 3)
    assert (
        raw.camera["depth"]["units_per_metre"] == 1000 and raw.camera["calibration"]["registered"]
    )
    assert 1000 < np.median(raw.depth) < 4000


@pytest.mark.parametrize("name", ["demo:", "demo:64", "demo:0x4", "demo:4097x4", "demo:4x4x4"])
def test_a_wrong_size(name):
    assert "WIDTHxHEIGHT" in refusal("info", name, status=2)
