"""The page shows a picture in WebKitGTK and in Firefox."""

import json
import os
import socket
import subprocess
import urllib.request

import numpy as np
import pytest
from harness import BUILD, PATIENCE, eventually, require, running
from PIL import ImageGrab
from viewers import BLUE, LENS, RED, link_to, near, serving_viewers, write_scene, xvfb

pytestmark = pytest.mark.unsanitized

# It looks up no name, and calls on none of its own services.
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.region.update.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    # Nothing covers the page, and it may draw in software.
    "browser.aboutwelcome.enabled": False,
    "browser.preonboarding.enabled": False,
    "browser.shell.checkDefaultBrowser": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "termsofuse.bypassNotification": True,
    "webgl.force-enabled": True,
}
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@pytest.fixture
def env(tmp_path):
    if not (BUILD / "client/web/depthwire.wasm").exists():
        pytest.skip("the build has no browser viewer")
    with xvfb() as display:
        plain = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
        yield {**plain, "DISPLAY": display, "HOME": str(tmp_path), "NO_AT_BRIDGE": "1"}


@pytest.fixture
def link(tmp_path):
    with serving_viewers(write_scene(tmp_path / "scene"), *LENS, "--loop", "--rate", 2) as server:
        yield link_to(server.port)


def shows_the_card_and_the_wall(env):
    def areas():
        screen = np.array(ImageGrab.grab(xdisplay=env["DISPLAY"]))[::4, ::4]
        return near(screen, RED).sum(), near(screen, BLUE).sum()

    eventually(areas, lambda seen: seen[0] > 30 and seen[1] > 1000)


def test_webkitgtk(env, link):
    require("WebKitWebDriver")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def call(method, path, **values):
        body = json.dumps(values).encode() if values else None
        request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", body, method=method)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(request, timeout=PATIENCE) as reply:
            return json.load(reply)["value"]

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    # Its browser for automation has no services of its own to call on.
    with running(["WebKitWebDriver", f"--port={port}"], env=env, **QUIET):
        eventually(listens)
        session = "/session/" + call("POST", "/session", capabilities={})["sessionId"]
        try:
            call("POST", f"{session}/url", url=link)
            shows_the_card_and_the_wall(env)
        finally:
            call("DELETE", session)


def test_firefox(env, link, tmp_path):
    require("firefox-esr")
    profile = tmp_path / "profile"
    profile.mkdir()
    lines = (f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in FIREFOX_PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    line = ["firefox-esr", "--no-remote", "--profile", profile, "--width=800", "--height=600", link]
    with running(line, env={**env, "MOZ_CRASHREPORTER_DISABLE": "1"}, **QUIET):
        shows_the_card_and_the_wall(env)
