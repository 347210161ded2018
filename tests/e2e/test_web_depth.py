"""Depth for OBS, TouchDesigner and ffmpeg, and the sites that a server lets in."""

import http.client
import io
import json
import shutil
import signal
import subprocess

import numpy as np
import pytest
from harness import PATIENCE, frames_of, refusal, run, serving
from PIL import Image
from test_web_endpoint import BEARER, TOKEN, UPGRADE, get, token  # noqa: F401

# Bands as wide as a JPEG's blocks: a hole, too near, near, halfway, nearly far, too far.
BANDS_MM = [0, 500, 1000, 2000, 2900, 5000]
RANGE = "near=1&far=3"


def write_bands(folder, distances=BANDS_MM, frames=1):
    folder.mkdir()
    depth = np.tile(np.repeat(np.array(distances, np.uint16), 16), (16, 1))
    for i in range(frames):
        Image.fromarray(depth).save(folder / f"{i}.depth.png")
    return folder


def picture(data):
    return np.asarray(Image.open(io.BytesIO(data))).astype(int)


def parts(response):
    """Yields each JPEG, and insists on the closing boundary."""
    boundary = b"--" + response.headers.get_param("boundary").encode()
    while (line := response.readline()) == boundary + b"\r\n":
        yield response.read(int(http.client.parse_headers(response)["Content-Length"]))
        assert response.readline() == b"\r\n"
    assert line + response.read() == boundary + b"--"
    assert response.headers["Transfer-Encoding"] == "chunked"


def first_bands(server, query):
    with get(server, f"/depth.mjpg?{query}", BEARER) as response:
        return picture(next(parts(response)))[8, 8::16]


def test_depth_mjpeg_maps_the_range(tmp_path):
    with serving(write_bands(tmp_path / "bands"), "--loop") as server:
        assert first_bands(server, RANGE) == pytest.approx([0, 255, 255, 128, 13, 0], abs=2)
        assert (first_bands(server, f"{RANGE}&map=Gray&t=1") == first_bands(server, RANGE)).all()
        hole, nearer, near, middle, far, beyond = first_bands(server, f"{RANGE}&map=color")
        assert max(*hole, *beyond) < 4 and np.abs(nearer - near).max() < 4
        assert min(near[:2]) > 220 > near[2], "near is yellow"
        assert far[2] > 120 > max(far[:2]), "far is blue"
        assert near.sum() > middle.sum() > far.sum()

        for query, words in [
            ("near=3&far=1", "less than far"),
            ("far=4000", "far takes a number from 0 to 65.535"),
            ("near=nan", "near takes a number"),
            ("map=jet", "map takes grey|color"),
            ("near=" + "1" * 300, "too long"),
        ]:
            response = get(server, f"/depth.mjpg?{query}", BEARER)
            assert (response.status, words in response.read().decode()) == (400, True)
        assert get(server, "/stream.mjpg", BEARER).status == 404


@pytest.mark.parametrize("source", ["demo", "demo:handheld:64x48"])
@pytest.mark.parametrize("registered", [[], ["--registered"]])
def test_png_and_pipe_hold_the_exported_millimetres(tmp_path, source, registered):
    one = tmp_path / "one.dwr"
    run("record", source, one, "--frames", 1)
    run("export", one, tmp_path / "png", "--format", "png", *registered)
    wanted = picture((tmp_path / "png/frame-000000.depth.png").read_bytes())
    # What the operator gives viewers does not touch it.
    with serving(one, "--loop", "--profile", "thin") as server:
        response = get(server, "/depth.png" + "?registered" * len(registered), BEARER)
        assert response.headers["Content-Type"] == "image/png"
        assert np.array_equal(picture(response.read()), wanted)
    if not registered:
        line = ["export", one, "-", "--format", "raw", "--streams", "depth", "--millimetres"]
        assert run(*line, text=False).stdout == wanted.astype("<u2").tobytes()
        assert source != "demo" or not np.array_equal(frames_of(one).depth[0], wanted)


@pytest.mark.parametrize("path", ["/stream.mjpg", "/depth.mjpg"])
@pytest.mark.parametrize("stopped", [False, True])
def test_mjpeg_ends_with_its_closing_boundary(path, stopped):
    with serving("demo:64x48", *([] if stopped else ["--frames", 4])) as server:
        pictures = parts(get(server, path, BEARER))
        next(pictures)
        if stopped:
            server.process.send_signal(signal.SIGINT)
        assert all(each.startswith(b"\xff\xd8") for each in pictures)
        server.process.wait(PATIENCE)


def test_each_camera_of_a_rig_has_its_pictures(tmp_path):
    distances = {"left": 1000, "right": 2000}
    for name, distance in distances.items():
        write_bands(tmp_path / name, [distance])
    cameras = {name: {"source": name} for name in distances}
    (tmp_path / "rig.json").write_text(json.dumps({"depthwire": 1, "cameras": cameras}))
    with serving(tmp_path / "rig.json", "--loop") as server:
        assert json.load(get(server, "/status", BEARER))["cameras"] == list(distances)
        for name, distance in distances.items():
            assert (
                picture(get(server, f"/depth.png?camera={name}", BEARER).read())[0, 0] == distance
            )
        assert first_bands(server, f"{RANGE}&camera=right") == pytest.approx([128], abs=2)
        response = get(server, "/snapshot.jpg?camera=up", BEARER)
        assert (response.status, b"left, right" in response.read()) == (404, True)


@pytest.mark.skipif(not shutil.which("ffprobe"), reason="needs ffmpeg")
def test_ffmpeg_can_date_pictures_by_their_arrival():
    with serving("demo:64x48", "--rate", 5, "--frames", 4) as server:
        line = ["ffprobe", "-v", "error", "-use_wallclock_as_timestamps", "1", "-f", "mpjpeg"]
        line += ["-headers", f"Authorization: Bearer {TOKEN}\r\n", "-of", "csv=p=0"]
        line += ["-show_entries", "packet=pts_time", f"http://127.0.0.1:{server.port}/depth.mjpg"]
        probed = subprocess.run(line, capture_output=True, text=True, timeout=PATIENCE, check=True)
        assert min(map(float, probed.stdout.split())) > 1e9, "Unix times"
        server.process.wait(PATIENCE)


def test_named_sites_are_let_in_and_still_need_the_token():
    named = ["--allow-origin", "HTTPS://Art.example:443/", "--allow-origin", "http://a:1, http://b"]
    with serving("demo:64x48", *named) as server:
        for site in ("https://art.example", "http://a:1", "http://b"):
            origin = {"Origin": site}
            assert get(server, "/stream", {**origin, **UPGRADE}).status == 101
            assert get(server, "/depth.png", origin).status == 401
            asked = get(server, "/depth.png", origin, method="OPTIONS")
            assert (asked.status, asked.read()) == (200, b"")
            assert asked.headers["Access-Control-Allow-Headers"] == "authorization"
            response = get(server, "/depth.png", {**origin, **BEARER})
            assert (response.status, response.headers["Access-Control-Allow-Origin"]) == (200, site)
        others = [
            "http://art.example",
            "https://art.example.org",
            "http://a:11",
            "http://a",
            "null",
        ]
        for site in [*others, "http://a:1 http://b"]:
            response = get(server, "/status", {"Origin": site, **BEARER})
            assert (response.status, response.headers["Access-Control-Allow-Origin"]) == (403, None)
            assert get(server, "/stream", {"Origin": site, **UPGRADE}).status == 403


@pytest.mark.parametrize("origin", ["*", "null", "example.org", "https://example.org/page.html"])
def test_what_is_no_origin_is_refused(origin):
    line = ["serve", "demo", "--listen", "127.0.0.1:0", "--allow-origin", origin]
    assert "is not an origin" in refusal(*line, status=2)
