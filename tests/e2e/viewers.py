"""The two viewers behind one interface: in real Chromium, and in a window under Xvfb."""

import base64
import io
import json
import os
import subprocess
import urllib.parse
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from harness import BUILD, PATIENCE, ROOT, command, eventually, require, running, serving
from PIL import Image, ImageGrab

TOKEN = "a token for the viewers"
WIDTH, HEIGHT = 800, 600

# A red card hangs up and to the left, before a blue wall.
FOCAL, COLUMNS, ROWS = 150, 160, 120
WALL_MM, CARD_MM = 2992, 1488
CARD = np.s_[32:48, 32:48]
BLUE, RED = (40, 80, 200), (230, 20, 20)
PANEL, ACCENT = (20, 23, 30), (94, 177, 255)
LENS = ["--intrinsics", f"{FOCAL},{FOCAL},{(COLUMNS - 1) / 2},{(ROWS - 1) / 2}"]
SLOWLY = ["--loop", "--rate", 10]
SCALE = WIDTH / COLUMNS
CARD_PIXEL = np.array([(CARD[1].start + CARD[1].stop) / 2, (CARD[0].start + CARD[0].stop) / 2])


def write_frame(folder, index, depth, color):
    folder.mkdir(exist_ok=True)
    Image.fromarray(depth).save(folder / f"{index}.depth.png")
    Image.fromarray(color).save(folder / f"{index}.color.png")


def write_scene(folder, frames=1, step=0):
    """The card moves `step` pixels to the right in each frame."""
    depth = np.full((ROWS, COLUMNS), WALL_MM, np.uint16)
    color = np.full((ROWS, COLUMNS, 3), BLUE, np.uint8)
    depth[CARD], color[CARD] = CARD_MM, RED
    for i in range(frames):
        write_frame(folder, i, np.roll(depth, i * step, 1), np.roll(color, i * step, 1))
    return folder


def near(picture, color):
    return np.abs(picture.astype(int) - color).max(axis=-1) < 40


def centre_of(picture, color):
    """Where that colour is, as (x, y) from the picture's corner; NaN if it is nowhere."""
    rows, columns = np.nonzero(near(picture, color))
    return np.array([columns.mean(), rows.mean()]) + 0.5 if len(rows) else np.full(2, np.nan)


@contextmanager
def serving_viewers(source, *arguments, env=os.environ, **options):
    with serving(source, *arguments, env={**env, "DEPTHWIRE_TOKEN": TOKEN}, **options) as server:
        yield server


@contextmanager
def replaying(recording, *arguments):
    """`view --browser`, with .link and .port; it must still be running at the end."""
    line = command("view", recording, "--browser", *arguments)
    env = {**os.environ, "DEPTHWIRE_TOKEN": TOKEN}
    with running(line, stdout=subprocess.PIPE, env=env) as process:
        link = process.stdout.readline().strip()
        yield SimpleNamespace(link=link, port=urllib.parse.urlsplit(link).port)
        assert process.poll() is None
    assert process.returncode == 0


def status_of(server):
    url = f"http://127.0.0.1:{server.port}/status"
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {TOKEN}"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return json.load(reply)


def link_to(port, token=TOKEN):
    return f"http://127.0.0.1:{port}/#token={urllib.parse.quote(token)}"


class Viewer:
    """Keys have a browser's names. Each kind has open, title, picture, the input calls and save."""

    def shows(self, title):
        eventually(self.title, lambda seen: seen.startswith(title))

    def streams(self):
        self.shows("scene")

    def has_card_at(self, place, within=1.5):
        eventually(
            lambda: centre_of(self.picture(), RED), lambda seen: np.abs(seen - place).max() < within
        )


@contextmanager
def chromium():
    """Yields a function that runs JavaScript beside Playwright's `browser`: see browser.mjs."""
    require("node", "chromium")
    if not (ROOT / "node_modules/playwright-core").is_dir():
        pytest.skip("needs npm install")
    if not (BUILD / "client/web/depthwire.wasm").exists():
        pytest.skip("the build has no browser viewer")
    line = ["node", Path(__file__).with_name("browser.mjs")]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

        def run(script):
            print(json.dumps(script), file=node.stdin, flush=True)
            answer = json.loads(node.stdout.readline())
            assert "error" not in answer, answer["error"]
            return answer.get("value")

        yield run


class Tab(Viewer):
    def __init__(self, run, **options):
        options = {"viewport": {"width": WIDTH, "height": HEIGHT}, **options}
        self.run = lambda script: run(f"const {{ page }} = this; {script}")
        self.run(
            f"""this.page = await browser.newPage({json.dumps(options)});
            this.page.setDefaultTimeout({PATIENCE * 1000});
            this.faults = [];
            this.page.on("pageerror", (error) => this.faults.push(error.stack));"""
        )

    def close(self):
        assert self.run("await page.context().close(); return this.faults") == []

    def open(self, port, token=TOKEN):
        self.run(f"await page.goto({link_to(port, token)!r})")

    def title(self):
        return self.run("return page.title()")

    def text(self):
        return self.run("return page.innerText('body')")

    def says(self, words):
        eventually(self.text, lambda text: words in text)

    def click(self, name):
        self.run(f"await page.getByRole('button', {{ name: {name!r}, exact: true }}).click()")

    def is_lit(self, name):
        button = f"page.getByRole('button', {{ name: {name!r}, exact: true }})"
        return self.run(f"return {button}.getAttribute('aria-current')") == "true"

    def has_helpers(self):
        return self.run("return page.workers().length > 1")

    def picture(self):
        png = self.run("return (await page.screenshot()).toString('base64')")
        return np.array(Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB"))

    def press(self, *keys):
        self.run(f"for (const key of {json.dumps(keys)}) await page.keyboard.press(key)")

    def move(self, x, y):
        self.run(f"await page.mouse.move({x}, {y})")

    def scroll(self):
        self.run("await page.mouse.wheel(0, -100)")

    def drag(self, start, end):
        self.move(*start)
        self.run("await page.mouse.down()")
        self.move(*end)
        self.run("await page.mouse.up()")

    def save(self, key, folder):
        return Path(
            self.run(
                f"""const coming = page.waitForEvent("download");
                await page.keyboard.press({key!r});
                const file = await coming, path = {str(folder)!r} + "/" + file.suggestedFilename();
                await file.saveAs(path);
                return path;"""
            )
        )


@contextmanager
def xvfb():
    """Yields the name of a display that a window just fills."""
    require("Xvfb", "xdotool")
    if not (BUILD / "client/viewer/depthwire-view").exists():
        pytest.skip("the build has no native viewer")
    # On a busy machine a key may be down for long, and must not repeat.
    line = "Xvfb -displayfd 1 -noreset -nolisten tcp -r -ardelay 60000 -screen 0".split()
    line.append(f"{WIDTH}x{HEIGHT}x24")
    with running(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield ":" + server.stdout.readline().strip()


class Window(Viewer):
    KEYS = {
        " ": "space",
        ",": "comma",
        ".": "period",
        "]": "bracketright",
        "+": "plus",
        "ArrowRight": "Right",
        "ArrowDown": "Down",
        "PageUp": "Prior",
    }

    def __init__(self, display, folder):
        self.env = {**os.environ, "DISPLAY": display, "SDL_VIDEODRIVER": "x11"}
        self.folder, self.process = folder, None

    def start(self, *arguments, token=TOKEN):
        self.move(0, 0)  # so that the distance under the cursor covers nothing
        self.process = subprocess.Popen(
            command("view", *arguments, "--size", f"{WIDTH}x{HEIGHT}"),
            env={**self.env, "DEPTHWIRE_TOKEN": token},
            cwd=self.folder,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.window = eventually(self.find)
        self.xdotool("windowfocus", "--sync", self.window)

    def find(self):
        """A search also fails when one of SDL's trial windows vanishes under it."""
        assert self.process.poll() is None, self.process.communicate()[1]
        line = ["xdotool", "search", "--onlyvisible", "--name", " - depthwire"]
        return subprocess.run(line, env=self.env, capture_output=True, text=True).stdout.strip()

    def quit(self):
        """Returns the exit status and what was printed."""
        self.press("q")
        messages = self.process.communicate(timeout=PATIENCE)[1]
        return self.process.returncode, messages

    def close(self):
        if self.process and self.process.returncode is None:
            self.process.terminate()
            messages = self.process.communicate(timeout=PATIENCE)[1]
            assert self.process.returncode == 0 or "the token is wrong" in messages, messages

    def xdotool(self, *arguments):
        line = ["xdotool", *map(str, arguments)]
        return subprocess.check_output(line, env=self.env, text=True, timeout=PATIENCE)

    def open(self, port, token=TOKEN):
        self.start(f"tcp://127.0.0.1:{port}", token=token)

    def title(self):
        return self.xdotool("getwindowname", self.window)

    def picture(self):
        return np.array(ImageGrab.grab(xdisplay=self.env["DISPLAY"]))

    def press(self, *keys):
        self.xdotool("key", *(self.KEYS.get(key, key) for key in keys))

    def move(self, x, y):
        self.xdotool("mousemove", x, y)

    def scroll(self):
        self.xdotool("click", 4)

    def drag(self, start, end):
        self.xdotool("mousemove", *start, "mousedown", 1, "mousemove", *end, "mouseup", 1)

    def save(self, key, folder):
        before = set(folder.iterdir())
        self.press(key)
        (path,) = eventually(lambda: set(folder.iterdir()) - before)
        # The file is finished once a later key has had its effect.
        for shown in (True, False):
            self.press("h")
            eventually(lambda: (tuple(self.picture()[0, 0]) == PANEL) == shown)
        return path
