import importlib
import os

import pytest
from PIL import Image
from harness import BUILD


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
