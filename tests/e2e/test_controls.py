"""The viewers' controls, timeline and rigs, as a new user meets them."""

import json
import urllib.parse

import numpy as np
import pytest
from harness import eventually, frames_of, run
from viewers import (
    BLUE,
    CARD_MM,
    CARD_PIXEL,
    COLUMNS,
    LENS,
    RED,
    ROWS,
    SCALE,
    SLOWLY,
    TOKEN,
    WIDTH,
    centre_of,
    near,
    replaying,
    serving_viewers,
    write_scene,
)
from wire import proxy

pytestmark = pytest.mark.unsanitized


def test_choices_build_on_each_other_over_a_slow_link(tab, scene):
    with serving_viewers(scene, *SLOWLY) as server:
        round_trip = 0
        with proxy(server.port, round_trip=lambda: round_trip) as port:
            tab.open(port)
            tab.streams()
            round_trip = 0.3
            tab.press("p", "]")
            tab.says("±4 steps")
            tab.run(
                """await page.evaluate(() => {
                  window.radii = [];
                  const main = document.querySelector("main");
                  const note = () => radii.push(Number(/radius (\\d+)/.exec(main.textContent)[1]));
                  new MutationObserver(note).observe(main, { subtree: true, childList: true });
                })"""
            )
            tab.press(*"]" * 10)
            tab.says("±14 steps")
            radii = tab.run("return page.evaluate(() => radii)")
            assert radii == sorted(radii) and radii[-1] == 14

            # Only `thin` is lit with this radius and its own colour codec.
            round_trip = 0
            tab.press(*"[" * 11)
            eventually(lambda: tab.is_lit("thin"))
            tab.run("await page.reload()")
            tab.says("±3 steps")


def test_a_frozen_or_last_frame_stays_usable(tab, tmp_path):
    moving = write_scene(tmp_path / "scene", frames=8, step=10)
    with serving_viewers(moving, *LENS, *SLOWLY) as server:
        tab.open(server.port)
        tab.streams()
        tab.press("3")
        tab.run("await page.getByRole('button', { name: 'Colour' }).focus()")
        tab.press(" ")
        tab.says("Paused")
        frozen = centre_of(tab.picture(), RED)
        tab.click("exact")
        eventually(lambda: tab.is_lit("exact"))
    tab.says("Reconnecting")
    assert "trying again" not in tab.text(), "a card covers the frame"
    assert np.array_equal(centre_of(tab.picture(), RED), frozen)

    with serving_viewers(moving, *LENS, "--streams", "depth", "--frames", 2) as server:
        tab.open(server.port)
        tab.says("start the source again")
        tab.click("Close")
        tab.press("]", "2", "x")
        tab.says("2.992 m")
        text = tab.text()
        assert "depth only" in text and "radius 1" in text and "start the source" not in text


def test_a_flat_view_zooms_and_clips(viewer, scene):
    with serving_viewers(scene, *LENS, *SLOWLY) as server:
        viewer.open(server.port)
        viewer.streams()
        viewer.press("h", "3", "+", "f")
        middle = np.array([COLUMNS, ROWS]) / 2
        viewer.has_card_at((middle + (CARD_PIXEL - middle) * 1.25) * SCALE)
        eventually(lambda: not near(viewer.picture(), BLUE).any())


def test_a_small_screen_and_a_held_key(tab, scene):
    tab.run("await page.setViewportSize({ width: 667, height: 320 })")
    with replaying(scene, *LENS) as server:
        tab.open(server.port)
        tab.streams()
        boxes = tab.run(
            "return Promise.all((await page.getByRole('button').all()).map((b) => b.boundingBox()))"
        )
        assert all(min(box["width"], box["height"]) >= 44 and box["y"] > 260 for box in boxes)

        files = tab.run(
            """const names = [];
            page.on("download", (file) => names.push(file.suggestedFilename()));
            for (let i = 0; i < 8; i++) await page.keyboard.down("e");
            await page.keyboard.up("e");
            const isPng = (file) => file.suggestedFilename().endsWith("png");
            const last = page.waitForEvent("download", isPng);
            await page.keyboard.press("s");
            await last;
            return names;"""
        )
        assert files == ["depthwire-000000.ply", "depthwire-000000.png"]
        tab.press("f", "n", "e", "h")
        tab.says("no points between the clips")
        tab.click("Controls")
        tab.says("More")

        tab.run(
            """await page.evaluate(() => document.querySelector("canvas").getContext("webgl2")
              .getExtension("WEBGL_lose_context").loseContext())"""
        )
        tab.shows("Graphics lost")


def test_the_page_asks_for_a_token_and_keeps_a_good_one(tab, scene):
    def reloads_after(step):
        tab.run(f"await Promise.all([page.waitForEvent('load'), {step}])")

    with serving_viewers(scene, *SLOWLY) as server:
        tab.run(f"await page.goto('http://127.0.0.1:{server.port}/')")
        tab.shows("Token needed")
        link = f"tcp://127.0.0.1/#token={urllib.parse.quote(TOKEN)}%,fingerprint={'ab' * 32} "
        tab.run(f"await page.getByRole('textbox').fill({link!r})")
        reloads_after("page.keyboard.press('Enter')")
        tab.streams()

        reloads_after("page.evaluate(() => (location.hash = 'token=another-token-altogether'))")
        tab.shows("Wrong token")
        assert "DEPTHWIRE_TOKEN" not in tab.text()
        tab.run("await page.reload()")
        tab.streams()


def test_the_page_scrubs_a_recording_over_a_slow_link(tab, tmp_path):
    def shows_frame(index):
        tab.has_card_at((CARD_PIXEL + [10 * index, 0]) * SCALE, within=SCALE)  # vp8 blurs it

    recording = tmp_path / "moving.dwr"
    run("record", write_scene(tmp_path / "scene", frames=8, step=10), recording)
    with replaying(recording) as server, proxy(server.port, round_trip=lambda: 0.1) as port:
        tab.open(port)
        tab.shows("moving.dwr")
        tab.says("Play")
        tab.says("frame 7 of 0–7")
        tab.press("h", "3", "Home", ".", ".", ".", "p")
        shows_frame(3)
        tab.press(" ")
        shows_frame(7)


def test_the_page_keeps_its_place_when_the_server_comes_back(tab, tmp_path):
    recording = tmp_path / "moving.dwr"
    run("record", write_scene(tmp_path / "scene", frames=8, step=10), recording)
    with replaying(recording) as server:
        tab.open(server.port)
        tab.says("frame 7 of 0–7")
        tab.says("Play")
        tab.press("h", "3", "Home", ".", ".")
        tab.has_card_at((CARD_PIXEL + [20, 0]) * SCALE)
    tab.shows("Reconnecting")
    with replaying(recording, "--listen", f"127.0.0.1:{server.port}"):
        tab.shows("moving.dwr")
        tab.press(".")
        tab.has_card_at((CARD_PIXEL + [30, 0]) * SCALE)


def test_a_rig_is_one_space_and_each_camera_can_be_alone(viewer, tmp_path):
    scene, rig = write_scene(tmp_path / "scene"), tmp_path / "rig.json"
    run("record", scene, tmp_path / "one.dwr", *LENS)
    # The second camera stands 0.6 m to the right of the first.
    poses = {"left": np.eye(4), "right": np.eye(4) + np.eye(4, k=3) * 0.6}
    cameras = {name: {"source": "one.dwr", "pose": [*pose.flat]} for name, pose in poses.items()}
    rig.write_text(json.dumps({"depthwire": 1, "cameras": cameras}))
    place, apart = CARD_PIXEL * SCALE, 0.6 / (CARD_MM / 1000) * 150 * SCALE

    with replaying(rig, "--loop", "--rate", 2) as server:
        viewer.open(server.port)
        viewer.shows("left")
        viewer.press("h", "0")
        viewer.has_card_at(place + [apart / 2, 0])
        body = viewer.save("e", tmp_path).read_bytes().split(b"end_header\n", 1)[1]
        points = np.frombuffer(body, [("point", "<f4", 3), ("color", "u1", 3)])["point"]
        left, right = points.reshape(2, -1, 3)
        assert right - left == pytest.approx(np.broadcast_to([0.6, 0, 0], left.shape), abs=1e-5)

        viewer.press("v", "0")
        viewer.shows("right")
        viewer.has_card_at(place)


@pytest.mark.unsanitized
def test_a_rig_s_recordings_are_shown_at_one_time(window, depthwire, tmp_path):
    """The card's place tells the time. One camera began sooner than the other, and has a gap."""
    scene = frames_of(write_scene(tmp_path / "scene"))
    lens = [float(number) for number in LENS[1].split(",")]
    for name, tenths in {"left": range(20, 60), "right": [*range(3), *range(9, 70)]}.items():
        with depthwire.record(
            tmp_path / f"{name}.dwr", frame_rate=10, intrinsics=lens, registered=True
        ) as out:
            for tenth in tenths:
                images = (np.roll(image[0], tenth, 1) for image in (scene.depth, scene.color))
                out.write(*images, time=tenth / 10, host_time=1e9 + tenth / 10)
    cameras = {name: {"source": f"{name}.dwr"} for name in ("left", "right")}
    (tmp_path / "rig.json").write_text(json.dumps({"depthwire": 1, "cameras": cameras}))
    window.start(tmp_path / "rig.json")
    window.shows("left")
    window.press("h", "0", ",", "Home")
    window.has_card_at((CARD_PIXEL + [20, 0]) * SCALE)


def test_a_handheld_camera_shows_every_stream_where_it_belongs(viewer, tmp_path):
    """Its lens distorts, its colour is YUYV, and its frames have poses."""
    recording = tmp_path / "scene.dwr"
    run("record", "demo:handheld:80x60", recording, "--frames", 1)
    with replaying(recording, "--loop", "--rate", 2) as server:
        viewer.open(server.port)
        viewer.streams()
        viewer.press("h")
        seen = []
        for key, gray in [("5", True), ("3", False), ("6", True)]:
            viewer.press(key)

            def is_new(picture):
                picture = picture[100:500, 100 : WIDTH - 100].astype(int)
                fresh = all(np.abs(picture - other).mean() > 5 for other in seen)
                return fresh and picture.std() > 5 and gray == (np.ptp(picture, axis=2).max() == 0)

            seen.append(eventually(viewer.picture, is_new)[100:500, 100 : WIDTH - 100])
