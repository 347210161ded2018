import importlib
import os

import pytest
from PIL import Image
from harness import BUILD
from viewers import Tab, Window, chromium, write_scene, xvfb


@pytest.fixture(autouse=True)
def private_configuration(tmp_path, monkeypatch):
    """Keeps tokens and certificates out of the user's own folder."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    for name in ("DEPTHWIRE_TOKEN", "DEPTHWIRE_CPU"):
        if name in os.environ:
            monkeypatch.delenv(name)


@pytest.fixture
def depthwire(monkeypatch):
    """The Python package, imported from the build folder. Its users must be marked unsanitized."""
    path = str(BUILD / "client/python")
    monkeypatch.syspath_prepend(path)
    monkeypatch.setenv("PYTHONPATH", path)
    return importlib.import_module("depthwire")


@pytest.fixture
def folder(tmp_path):
    """Makes a folder from {path: bytes, text, or pixels for a PNG}."""

    def make(files):
        root = tmp_path / "prise de vue é"
        root.mkdir(exist_ok=True)
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            content = content.encode() if isinstance(content, str) else content
            if isinstance(content, bytes):
                (root / name).write_bytes(content)
            else:
                Image.fromarray(content).save(root / name, "PNG")
        return root

    return make


@pytest.fixture(scope="session")
def browser():
    with chromium() as run_script:
        yield run_script


@pytest.fixture(scope="session")
def display():
    with xvfb() as name:
        yield name


@pytest.fixture
def tab(browser):
    opened = Tab(browser)
    yield opened
    opened.close()


@pytest.fixture
def window(display, tmp_path):
    opened = Window(display, tmp_path)
    yield opened
    opened.close()


@pytest.fixture(params=["tab", "window"])
def viewer(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def scene(tmp_path):
    return write_scene(tmp_path / "scene")
