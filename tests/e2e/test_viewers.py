"""What both viewers do, and then what each does alone."""

import base64
import hashlib
import itertools
import json
import os
import socket

import numpy as np
import pytest
from harness import eventually, frames_of, refusal, run
from PIL import Image
from test_kinect import library, rig  # noqa: F401
from viewers import (
    ACCENT,
    BLUE,
    CARD_MM,
    CARD_PIXEL,
    COLUMNS,
    FOCAL,
    HEIGHT,
    LENS,
    RED,
    ROWS,
    SCALE,
    SLOWLY,
    WALL_MM,
    WIDTH,
    Tab,
    centre_of,
    link_to,
    near,
    serving_viewers,
    status_of,
    write_frame,
    write_scene,
)

# Graphics drivers leak, and use threads that the sanitizers cannot follow.
pytestmark = pytest.mark.unsanitized

CARD_POINT = np.append((CARD_PIXEL - [COLUMNS / 2, ROWS / 2]) / FOCAL, 1) * CARD_MM / 1000
# The eye circles a point between the median reading and the middle of all readings.
PIVOT = np.array([0, 0, (WALL_MM * (WALL_MM * CARD_MM) ** 0.5) ** 0.5 / 1000])


def on_screen(point, yaw=0, pitch=0, zoom=1):
    """Where a point is seen with the controls hidden, once the scene has turned by degrees."""
    a, b = np.radians([yaw, pitch])
    turn = np.array([[np.cos(a), 0, -np.sin(a)], [0, 1, 0], [np.sin(a), 0, np.cos(a)]])
    nod = np.array([[1, 0, 0], [0, np.cos(b), -np.sin(b)], [0, np.sin(b), np.cos(b)]])
    seen = nod @ turn @ (point - PIVOT) + PIVOT / zoom
    return np.array([WIDTH, HEIGHT]) / 2 + seen[:2] / seen[2] * FOCAL * SCALE


@pytest.fixture
def server(scene):
    with serving_viewers(scene, *LENS, *SLOWLY) as served:
        yield served


def look_from_the_camera(viewer, server):
    viewer.open(server.port)
    viewer.streams()
    viewer.press("h", "0")
    viewer.has_card_at(on_screen(CARD_POINT))


def color_at(viewer, place):
    return viewer.picture()[int(place[1]), int(place[0])]


def test_a_known_point_lands_on_its_pixel_as_the_view_moves(viewer, server):
    look_from_the_camera(viewer, server)
    viewer.press(*["ArrowRight"] * 4, "ArrowDown")
    viewer.has_card_at(on_screen(CARD_POINT, 20, 5))

    # A surface keeps the card in its place, with nothing stretched from it to the wall.
    viewer.press("m")
    wall_seen_from_card = on_screen(CARD_POINT * WALL_MM / CARD_MM + [0.25, 0, 0], 20, 5)
    eventually(lambda: near(color_at(viewer, wall_seen_from_card), BLUE))
    viewer.has_card_at(on_screen(CARD_POINT, 20, 5))
    assert not near(color_at(viewer, on_screen(CARD_POINT * WALL_MM / CARD_MM, 20, 5)), BLUE)

    viewer.press("0")
    viewer.drag((400, 300), (450, 275))
    degrees = np.degrees(2.4 / HEIGHT)
    viewer.has_card_at(on_screen(CARD_POINT, 50 * degrees, -25 * degrees))
    viewer.scroll()
    viewer.has_card_at(on_screen(CARD_POINT, 50 * degrees, -25 * degrees, zoom=1.15))


def test_flat_views_and_clips(viewer, server):
    look_from_the_camera(viewer, server)
    viewer.press("f")
    eventually(lambda: not near(viewer.picture(), BLUE).any())
    viewer.has_card_at(on_screen(CARD_POINT))
    viewer.press("r", "n")
    eventually(viewer.picture, lambda seen: near(seen, BLUE).any() and not near(seen, RED).any())

    viewer.press("r", "4")
    pane = (WIDTH - 8) / 2
    in_pane = CARD_PIXEL * pane / COLUMNS + [0, (HEIGHT - pane * ROWS / COLUMNS) / 2]
    viewer.has_card_at(in_pane + [pane + 8, 0])
    card, wall = color_at(viewer, in_pane), color_at(viewer, in_pane + 100)
    assert min(card[:2]) > 220 > card[2], "near is yellow"
    assert wall[2] > 120 > max(wall[:2]), "far is blue"


def test_saving_a_png_and_a_ply(viewer, server, tmp_path):
    look_from_the_camera(viewer, server)
    picture = eventually(
        lambda: np.array(Image.open(viewer.save("s", tmp_path)).convert("RGB")),
        lambda saved: np.abs(centre_of(saved, RED) - on_screen(CARD_POINT)).max() < 1.5,
    )
    assert picture.shape == (HEIGHT, WIDTH, 3)

    body = viewer.save("e", tmp_path).read_bytes().split(b"end_header\n", 1)[1]
    cloud = np.frombuffer(body, [("point", "<f4", 3), ("color", "u1", 3)])
    card = cloud[cloud["point"][:, 2] < 2]
    assert len(cloud) == COLUMNS * ROWS
    assert card["point"].mean(axis=0) == pytest.approx(CARD_POINT, abs=1e-4)
    assert near(np.median(card["color"], axis=0), RED)


def test_it_recovers_after_a_server_restart(viewer, scene):
    with serving_viewers(scene, *LENS, *SLOWLY) as first:
        look_from_the_camera(viewer, first)
    viewer.shows("Reconnecting")
    moved = write_scene(scene, frames=2, step=20)
    for image in moved.glob("0.*"):
        image.unlink()
    with serving_viewers(moved, *LENS, *SLOWLY, listen=f"127.0.0.1:{first.port}"):
        viewer.has_card_at(on_screen(CARD_POINT) + [20 * SCALE, 0])


def test_a_wrong_token_is_named_and_gets_no_frame(viewer, server):
    viewer.open(server.port, token="not the token at all")
    viewer.shows("Wrong token")
    assert status_of(server)["frames_sent"] == 0


def test_no_camera(viewer, rig):  # noqa: F811
    with serving_viewers("kinect", "--wait", env=rig(serials="")) as server:
        viewer.open(server.port)
        viewer.shows("No camera")


def test_tilt(viewer, rig):  # noqa: F811
    with serving_viewers("kinect", "--streams", "depth", env=rig()) as server:
        viewer.open(server.port)
        viewer.shows("Kinect A1")
        viewer.press("PageUp")
        eventually(lambda: "tilt 5" in rig.calls())


# ---- The browser ----

# Keeps a digest of the depth and the colour that last went to the GPU as plain pixels.
WATCH_UPLOADS = """await page.addInitScript(() => {
  const { prototype } = WebGL2RenderingContext, upload = prototype.texImage2D;
  window.uploads = [];
  prototype.texImage2D = function (...values) {
    const pixels = values[8]?.slice();
    if (pixels) uploads.push(crypto.subtle.digest("SHA-256", pixels));
    upload.apply(this, values);
  };
})"""
UPLOADS = """return page.evaluate(async () => (await Promise.all(uploads.splice(0))).map(
  (digest) => btoa(String.fromCharCode(...new Uint8Array(digest)))))"""


def digest(pixels):
    return base64.b64encode(hashlib.sha256(pixels.tobytes()).digest()).decode()


def test_exact_frames_are_bit_identical_in_the_browser(tab, tmp_path):
    # Three of the Kinect-like scene, and one of noise, which takes other paths through the codec.
    # They are tall enough for several threads.
    folder = tmp_path / "scene"
    run("export", "demo:160x520", folder, "--format", "png", "--registered", "--frames", 3)
    random = np.random.default_rng(1)
    depth = random.integers(0, 65535, (520, 160), np.uint16)
    write_frame(folder, "frame-000003", depth, random.integers(0, 256, (520, 160, 3), np.uint8))
    for name in ("frames.csv", "camera.json"):
        (folder / name).unlink(missing_ok=True)
    source = frames_of(folder)
    wanted = {digest(image) for image in [*source.depth, *source.color]}
    assert len(wanted) == 8

    with serving_viewers(folder, *SLOWLY) as server:
        tab.run(WATCH_UPLOADS)
        tab.open(server.port)
        tab.streams()
        tab.press("4")
        tab.click("exact")
        tab.says("depth exact · colour exact")
        tab.run(UPLOADS)
        seen = set()
        eventually(lambda: seen.update(tab.run(UPLOADS)) or len(seen) >= len(wanted))
        assert seen == wanted
        assert tab.has_helpers() == (len(os.sched_getaffinity(0)) > 1)


@pytest.mark.parametrize("lacking", ["ImageDecoder", "createImageBitmap"])
def test_live_colour_is_true_through_either_decoder(tab, server, lacking):
    tab.run(
        f"""await page.context().route("**/color.js", async (route) => {{
          const script = await (await route.fetch()).text();
          const body = `self.{lacking} = undefined; ${{script}}`;
          await route.fulfill({{ contentType: "text/javascript", body }});
          this.altered = {lacking!r};
        }})"""
    )
    look_from_the_camera(tab, server)
    assert tab.run("return this.altered") == lacking
    for place, color in [((600, 400), BLUE), (on_screen(CARD_POINT), RED)]:
        assert np.abs(color_at(tab, place).astype(int) - color).max() < 8


def test_profile_radius_and_distance_in_the_browser(tab, scene):
    # The operator's pipeline is one that the page cannot decode.
    pipeline = ["--profile", "classic", "--depth-filter", "dct:quality=50"]
    with serving_viewers(scene, *LENS, *SLOWLY, *pipeline) as server:
        tab.open(server.port)
        tab.says("depth ±1 step · colour lossy")
        tab.click("classic")
        tab.says("classic needs lz4, which this viewer cannot decode")
        tab.click("thin")
        tab.says("±3 steps")
        tab.click("Larger radius")
        tab.says("±4 steps")
        tab.press("h", "0")
        tab.has_card_at(on_screen(CARD_POINT))
        assert np.abs(color_at(tab, (600, 400)).astype(int) - BLUE).max() < 8

        tab.move(*on_screen(CARD_POINT))
        tab.says("1.488 m")
        tab.press("2")
        tab.move(600, 400)
        tab.says("2.992 m")


def test_the_token_leaves_the_address_and_travels_in_no_request(tab, server):
    tab.run(
        """this.sent = [];
        page.context().on("request", (request) => this.sent.push(request.url().split("#")[0]));
        page.on("websocket", (socket) => {
          this.sent.push(socket.url());
          socket.on("framesent", ({ payload }) => this.sent.push(String(payload)));
        });"""
    )
    tab.open(server.port)
    tab.streams()
    assert tab.run("return page.url()") == f"http://127.0.0.1:{server.port}/"
    tab.run("await page.reload()")
    tab.streams()
    sent = tab.run("return this.sent")
    assert f"ws://127.0.0.1:{server.port}/stream" in sent
    assert not any("viewers" in each for each in [*sent, server.log()])


def test_a_hidden_tab_builds_no_backlog(browser, scene):
    # Playwright keeps its own pages visible, so these tabs are opened behind its back.
    def tabs(method, **values):
        return browser(f"return this.tabs.send('Target.{method}', {json.dumps(values)})")

    def sends_none_of_15_frames():
        before = status_of(server)
        enough = before["frames_read"] + 15
        after = eventually(lambda: status_of(server), lambda now: now["frames_read"] >= enough)
        return after["frames_sent"] == before["frames_sent"]

    browser("this.tabs = await browser.newBrowserCDPSession()")
    with serving_viewers(scene, "--loop", "--rate", 30) as server:
        watching = tabs("createTarget", url=link_to(server.port))
        eventually(lambda: status_of(server)["frames_sent"] > 10)
        other = tabs("createTarget", url="about:blank")
        eventually(sends_none_of_15_frames)
        held = status_of(server)

        # What it missed is passed over, on the same connection, and frames flow again.
        tabs("closeTarget", **other)
        eventually(lambda: status_of(server)["frames_sent"] > held["frames_sent"] + 10)
        assert status_of(server)["frames_skipped"] >= 10
        assert server.log().count("joined") == 1
        tabs("closeTarget", **watching)


def test_two_fingers_zoom_on_a_phone(browser, server):
    phone = Tab(browser, viewport={"width": 390, "height": 700}, isMobile=True, hasTouch=True)
    phone.open(server.port)
    phone.streams()
    boxes = phone.run(
        "return Promise.all((await page.getByRole('button').all()).map((b) => b.boundingBox()))"
    )
    assert all(0 <= box["x"] <= 390 - box["width"] and box["width"] >= 44 for box in boxes)
    phone.run("await page.getByRole('button', { name: 'Hide' }).tap()")
    phone.press("0")
    middle = np.array([195, 350])
    offset = (CARD_PIXEL - [COLUMNS / 2, ROWS / 2]) * 390 / COLUMNS
    phone.has_card_at(middle + offset)
    phone.run(
        """const session = await page.context().newCDPSession(page);
        const touch = (type, spread) => session.send("Input.dispatchTouchEvent", { type,
          touchPoints: spread ? [-1, 1].map((side) => ({ x: 195 + side * spread, y: 350 })) : [] });
        await touch("touchStart", 100);
        for (let spread = 104; spread <= 120; spread += 4) await touch("touchMove", spread);
        await touch("touchEnd");"""
    )
    ahead = CARD_POINT[2] - PIVOT[2] * (1 - 1 / 1.2)
    phone.has_card_at(middle + offset * CARD_POINT[2] / ahead)
    phone.close()


def test_no_text_shows_through_the_list_of_keys_on_a_small_screen(tab, server):
    tab.run("await page.setViewportSize({ width: 640, height: 300 })")
    tab.open(server.port)
    tab.streams()
    tab.press("?")
    tab.says("This list")
    boxes = tab.run(
        """return page.evaluate(() => [...document.querySelectorAll("main > *")].map(
          (label) => label.getBoundingClientRect().toJSON()))"""
    )
    for a, b in itertools.combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert across < 1 or down < 1 or a["top"] == b["top"], (a, b)


def test_the_page_works_over_tls(browser, scene):
    tab = Tab(browser, ignoreHTTPSErrors=True)
    with serving_viewers(scene, *SLOWLY, "--lan") as server:
        tab.run(f"await page.goto({link_to(server.port).replace('http', 'https')!r})")
        tab.streams()
    tab.close()


# ---- The window ----


def test_a_recording_pauses_steps_and_seeks(window, tmp_path):
    def shows_frame(index):
        window.has_card_at((CARD_PIXEL + [10 * index, 0]) * SCALE)

    recording = tmp_path / "moving.dwr"
    run("record", write_scene(tmp_path / "scene", frames=8, step=10), recording)
    window.start(recording, "--show", "color", "--bare")
    shows_frame(7)
    for keys, index in [([","], 6), (["Home"], 0), ([".", ".", "."], 3), (["l"], 7), (["j"], 0)]:
        window.press(*keys)
        shows_frame(index)
    window.press(" ")
    shows_frame(7)

    # At the last frame the timeline is lit from end to end.
    window.press("h")
    lit = eventually(lambda: near(window.picture()[:, 300:550], ACCENT).all(axis=1), np.any)
    window.drag((550, lit.argmax()), (0, lit.argmax()))
    window.press("h")
    shows_frame(0)
    assert window.quit() == (0, "")


def test_the_window_waits_for_its_first_server(window, scene):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        window.open(port)
        window.shows("Connecting")
    with serving_viewers(scene, *SLOWLY, listen=f"127.0.0.1:{port}"):
        window.streams()


def test_the_window_closes_while_a_server_is_silent(window):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        window.open(silent.getsockname()[1])
        window.shows("Connecting")
        assert window.quit() == (0, "")


def test_a_limit_closes_the_window(window):
    run("view", "demo:160x120", "--frames", 3, env=window.env)


def test_the_window_refuses_in_one_line(display, tmp_path):
    assert "missing.dwr" in refusal("view", tmp_path / "missing.dwr")
    assert "1280x800" in refusal("view", "demo", "--size", "big", status=2)
    headless = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and "SDL" not in k}
    headless["XDG_RUNTIME_DIR"] = str(tmp_path)
    assert "no display" in refusal("view", "demo", env=headless)
    del headless["XDG_RUNTIME_DIR"]
    assert "no display" in refusal("view", "demo", env=headless)
