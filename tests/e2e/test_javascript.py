"""The package that `npm pack` makes, in Node and in another site's page."""

import base64
import functools
import http.server
import json
import os
import re
import shutil
import subprocess
import tarfile
import threading

import numpy as np
import pytest
from harness import BUILD, PATIENCE, ROOT, eventually, frames_of, require, run, serving
from viewers import (
    BLUE,
    FOCAL,
    LENS,
    RED,
    TOKEN,
    Tab,
    centre_of,
    link_to,
    near,
    serving_viewers,
    write_scene,
)

# The WebAssembly is the same in every build.
pytestmark = pytest.mark.unsanitized

SLOWLY = ["--loop", "--rate", 10]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A user's folder, with the package and three.js in its node_modules."""
    require("npm")
    if (
        not (BUILD / "client/web/depthwire.wasm").exists()
        or not (ROOT / "node_modules/ws").is_dir()
    ):
        pytest.skip("needs the browser viewer and npm install")
    folder, copy = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("source")
    # Packing puts files in the package's folder for a moment.
    shutil.copytree(ROOT / "client/js", copy / "client/js")
    shutil.copy(ROOT / "LICENSE", copy)
    line = ["npm", "pack", "--offline", "--silent", "--pack-destination", folder]
    env = {**os.environ, "DEPTHWIRE_BUILD": str(BUILD), "NO_UPDATE_NOTIFIER": "1"}
    name = subprocess.check_output(line, cwd=copy / "client/js", env=env, text=True).strip()
    assert name == f"depthwire-{run('--version').stdout.split()[1]}.tgz"
    with tarfile.open(folder / name) as archive:
        archive.extractall(folder / "node_modules")
    (folder / "node_modules/package").rename(folder / "node_modules/depthwire")
    for other in ("ws", "three"):
        (folder / "node_modules" / other).symlink_to(ROOT / "node_modules" / other)
    shutil.copy(ROOT / "examples/three.html", folder)
    (folder / "blank.html").write_text("<!doctype html>")
    return folder


@pytest.fixture
def node(project, monkeypatch):
    """Runs the body of an async function, which must leave nothing that keeps Node alive."""
    monkeypatch.setenv("DEPTHWIRE_TOKEN", TOKEN)

    def run_script(body):
        script = f"""import {{ connect }} from "depthwire";
        const token = {TOKEN!r};
        const failure = (link, options) => connect(link, options).read().catch(
          ({{ status, message, cameras }}) => ({{ status, message, cameras }}));
        const encode = (_, value) => ArrayBuffer.isView(value)
          ? Buffer.from(value.buffer).toString("base64") : value;
        console.log(JSON.stringify(await (async () => {{ {body} }})(), encode));"""
        line = ["node", "--input-type=module", "-e", script]
        return json.loads(subprocess.check_output(line, cwd=project, timeout=PATIENCE))

    return run_script


def pixels(image, element, *channels):
    data = np.frombuffer(base64.b64decode(image["data"]), element)
    return data.reshape(image["height"], image["width"], *channels)


EVERY_FRAME = """const frames = [];
for await (const frame of connect(LINK, { token, complete: true, ...OPTIONS })) {
  frames.push(frame);
  await new Promise((resolve) => setTimeout(resolve, 10));
}
return frames;"""


def every_frame(node, source, **options):
    with serving(source, "--once") as server:
        body = EVERY_FRAME.replace("LINK", repr(server.link)).replace(
            "OPTIONS", json.dumps(options)
        )
        frames = node(body)
        server.process.wait(PATIENCE)
        return frames


@pytest.mark.parametrize("registered", [False, True])
def test_node_gets_what_python_gets(node, depthwire, tmp_path, registered):
    path = tmp_path / "handheld.dwr"
    run("record", "demo:handheld:64x48", path, "--frames", 12, "--rate", "max")
    frames = every_frame(node, path, points=True, registered=registered)
    options = ["--registered"] if registered else ["--millimetres"]
    wanted = frames_of(path, *options)
    assert [(frame["sequence"], frame["skipped"]) for frame in frames] == [
        (i, 0) for i in range(12)
    ]
    assert np.array_equal([pixels(frame["depth"], "<u2") for frame in frames], wanted.depth)
    assert np.array_equal([pixels(frame["color"], "u1", 3) for frame in frames], wanted.color)
    assert frames[0]["depth"]["exact"] and not frames[0]["lens"]["assumed"]
    assert frames[0]["lens"]["fx"] == pytest.approx(wanted.camera["depth"]["fx"])
    with depthwire.open(path) as source:
        points = next(iter(source)).points(registered=registered)
    given = np.frombuffer(base64.b64decode(frames[0]["points"]), "<f4").reshape(points.shape)
    np.testing.assert_allclose(given, points, atol=1e-5)
    assert len(frames[0]["pose"]) == 16 and frames[0]["pose"] != frames[-1]["pose"]


@pytest.mark.parametrize("name", ["version1.dwr", "pipelines/dwt.dwr"])
def test_stored_recordings_reach_node(node, name):
    frames = every_frame(node, ROOT / "tests/data" / name, streams=["depth"])
    wanted = frames_of(ROOT / "tests/data" / name, "--millimetres", "--streams", "depth")
    assert np.array_equal([pixels(frame["depth"], "<u2") for frame in frames], wanted.depth)


def test_a_rig_names_its_cameras_and_gives_each_at_once(node, tmp_path):
    cameras = {"left": {"source": "demo:64x48"}, "right": {"source": "demo:32x24"}}
    (tmp_path / "rig.json").write_text(json.dumps({"depthwire": 1, "cameras": cameras}))
    with serving(tmp_path / "rig.json") as server:
        refused, widths = node(
            f"""const link = {server.link!r};
            const cameras = [connect(link + "/left", {{ token, profile: "classic" }}),
                             connect(link, {{ token, camera: "right", profile: "thin" }})];
            const frames = await Promise.all(cameras.map((camera) => camera.read()));
            cameras.forEach((camera) => camera.close());
            return [await failure(link, {{ token }}), frames.map(({{ depth }}) => depth.width)];"""
        )
    assert widths == [64, 32]
    assert [camera["name"] for camera in refused["cameras"]] == ["left", "right"]


def test_a_rig_s_entry_puts_frames_in_its_world(node, tmp_path):
    moved = [0, -1, 0, 10, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
    cameras = {"held": {"source": "demo:handheld:32x24", "pose": moved}}
    (tmp_path / "rig.json").write_text(json.dumps({"depthwire": 1, "cameras": cameras}))
    with serving(tmp_path / "rig.json") as server:
        frame = node(
            f"""const link = {server.link!r};
            const [camera] = (await failure(link, {{ token }})).cameras;
            for await (const frame of connect(link, {{ token, camera, streams: "depth" }}))
              return frame;"""
        )
    assert frame["pose"] == pytest.approx(moved)
    assert "depth" in frame and not {"color", "images"} & set(frame)


def test_a_misspelt_option_is_named(node):
    body = 'try { connect("tcp://127.0.0.1:0", { point: 1 }) } catch (e) { return e.message }'
    assert "no option 'point'" in node(body)


def test_a_slow_reader_skips_and_is_told(node):
    with serving("demo:32x24", "--rate", 200) as server:
        frames = node(
            f"""const frames = [];
            for await (const frame of connect({server.link!r}, {{ token }})) {{
              frames.push([frame.sequence, frame.skipped]);
              frame.release();
              if (frames.length > 1 && frame.skipped) return frames;
              await new Promise((resolve) => setTimeout(resolve, 100));
            }}"""
        )
    assert frames[-1][0] - frames[-2][0] == frames[-1][1] + 1


def test_node_pins_the_certificate_and_names_each_failure(node):
    with serving("demo:32x24", "--lan") as server:
        good, forged = server.link, server.link[:-8] + "0" * 8
        width, *failures = node(
            f"""const good = {good!r}, camera = connect(` ${{good}} `);
            const {{ depth }} = await camera.read();
            camera.close();
            return [depth.width, ...await Promise.all([
              failure({forged!r}), failure("https://127.0.0.1:{server.port}", {{ token }}),
              failure(good, {{ token: "not the token" }}), failure(good, {{ profile: "best" }}),
              failure(good, {{ streams: ["heat"] }}), failure(good, {{ camera: "up" }})])];"""
        )
    assert width == 32
    causes = ["link's fingerprint", "tcp:// link", "token is wrong", "best", "streams", "no camera"]
    for failure, cause in zip(failures, causes, strict=True):
        assert cause in failure["message"]


def test_the_types_hold_a_program(project):
    (project / "program.mts").write_text(
        """import { connect } from "depthwire";
        for await (const { depth } of connect("", { profile: "live" })) depth?.data[0].toFixed();
        // @ts-expect-error
        connect("", { profile: "best" });"""
    )
    line = [ROOT / "node_modules/.bin/tsc", "--noEmit", "--strict", "--module", "nodenext"]
    subprocess.run([*line, "--lib", "es2022", "program.mts"], cwd=project, check=True)


# ---- In Chromium ----


@pytest.fixture
def tab(browser):
    opened = Tab(browser, viewport={"width": 320, "height": 240})
    yield opened
    opened.close()


@pytest.fixture
def site(project):
    """The origin of a plain web server, which sends no special headers."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=project)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def before_script(tab, name, code):
    tab.run(
        f"""await page.context().route("**/{name}", async (route) => {{
          const response = await route.fetch();
          await route.fulfill({{ response, body: {json.dumps(code)} + await response.text() }});
        }})"""
    )


def test_the_three_js_example_draws_from_another_origin(tab, site, tmp_path):
    scene = write_scene(tmp_path / "scene")
    with serving_viewers(scene, *LENS, *SLOWLY, "--allow-origin", site) as server:
        tab.run(f"await page.goto({f'{site}/three.html#{link_to(server.port)}'!r})")
        assert tab.run("return page.evaluate('crossOriginIsolated')") is False
        # The card's middle is 40 and 20 depth pixels from the axis, and the eye spans 45 degrees.
        focal = 120 / np.tan(np.radians(22.5))
        tab.has_card_at(np.array([160, 120]) - np.array([40, 20]) / FOCAL * focal)
        assert near(tab.picture(), BLUE).any()


def test_the_three_js_example_draws_a_rig_of_depth_alone(tab, site, tmp_path):
    rig = tmp_path / "rig.json"
    rig.write_text(re.sub(r"demo:\w+", r"\g<0>:32x24", (ROOT / "examples/rig.json").read_text()))
    with serving_viewers(rig, "--streams", "depth", "--allow-origin", site) as server:
        tab.run(f"await page.goto({f'{site}/three.html#{link_to(server.port)}'!r})")
        eventually(lambda: near(tab.picture(), (130, 130, 130)).mean(), lambda grey: grey > 0.1)


def test_the_three_js_example_names_the_origin_to_allow(tab, site):
    with serving_viewers("demo:32x24") as server:
        tab.run(f"await page.goto({f'{site}/three.html#{link_to(server.port)}'!r})")
        tab.says(f"--allow-origin {site}")
    tab.run("this.faults = this.faults.filter((fault) => !fault.includes('403'))")


# As a hardware decoder may, it gives a frame only when it has two more, or is flushed.
HOLDING_DECODER = """self.VideoDecoder = class extends VideoDecoder {
  constructor({ output, error }) {
    const held = [];
    super({ error, output: (frame) => held.push(frame) > 2 && output(held.shift()) });
    this.release = () => held.splice(0).forEach(output);
  }
  flush() { return super.flush().then(this.release); }
};"""


def test_thin_survives_a_decoder_that_holds_frames(tab, site, tmp_path):
    scene = write_scene(tmp_path / "scene", frames=8, step=10)
    before_script(tab, "color.js", HOLDING_DECODER)
    with serving_viewers(scene, *LENS, "--allow-origin", site) as server:
        tab.run(f"await page.goto('{site}/blank.html')")
        frames = tab.run(
            f"""return page.evaluate(async () => {{
              const {{ connect }} = await import("/node_modules/depthwire/depthwire.js");
              const options = {{ profile: "thin", complete: true }}, frames = [];
              for await (const {{ color }} of connect({link_to(server.port)!r}, options))
                frames.push(color && [...color.data.subarray(40 * 160 * 3, 41 * 160 * 3)]);
              return frames;
            }})"""
        )
        server.process.wait(PATIENCE)
    # A long wait between frames makes it flush, and then colour is left out until the next key.
    assert len(frames) == 8 and frames[0]
    for i, row in enumerate(frames):
        if row:
            assert centre_of(np.reshape(row, (1, 160, 3)), RED)[0] == pytest.approx(
                40 + 10 * i, abs=2
            )


COUNT_SHARED_MEMORIES = """globalThis.shared = 0;
WebAssembly.Memory = class extends WebAssembly.Memory {
  constructor(options) { super(options); shared += options.shared; }
};"""
CRASH_IN_HELPERS = """addEventListener("message", ({ data }) => {
  if (data.help) WebAssembly.instantiate = () => Promise.reject(new Error("on purpose"));
});"""


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_a_helper_that_does_not_load_is_done_without(tab):
    with serving_viewers("demo:32x520", "--rate", 10) as server:
        tab.run(f"await page.goto('http://127.0.0.1:{server.port}/page.css')")
        frames = tab.run(
            f"""return page.evaluate(async () => {{
              let made = 0, failed = false, frames = 0;
              globalThis.Worker = class extends Worker {{
                constructor(url, options) {{
                  super(made++ ? "/absent.js" : url, options);
                  this.addEventListener("error", () => (failed = true));
                }}
              }};
              const {{ connect }} = await import("/depthwire.js");
              for await (const frame of connect({link_to(server.port)!r}))
                if (failed && frame.depth && ++frames == 2) return frames;
            }})"""
        )
    assert frames == 2
    tab.run("this.faults = this.faults.filter((fault) => fault && !fault.includes('404'))")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_one_camera_shares_memory_and_its_helper_s_crash_is_told(tab):
    before_script(tab, "wasm.js", COUNT_SHARED_MEMORIES + CRASH_IN_HELPERS)
    with serving_viewers("demo:32x520", "--rate", 10) as server:
        tab.run(f"await page.goto('http://127.0.0.1:{server.port}/page.css')")
        message, shared = tab.run(
            f"""return page.evaluate(async () => {{
              const {{ connect }} = await import("/depthwire.js");
              const [first, second] = [1, 2].map(() => connect({link_to(server.port)!r}));
              try {{
                for await (const frame of first);
              }} catch ({{ message }}) {{
                return [(await second.read()) && message, shared];
              }}
            }})"""
        )
    assert "a helper thread crashed" in message and "on purpose" in message
    assert shared == 1
    tab.run("this.faults = this.faults.filter((fault) => fault && !fault.includes('on purpose'))")
