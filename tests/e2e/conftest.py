import os

import pytest


@pytest.fixture(autouse=True)
def private_configuration(tmp_path, monkeypatch):
    """Keeps tokens and certificates out of the user's own folder."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    for name in ("DEPTHWIRE_TOKEN", "DEPTHWIRE_CPU"):
        if name in os.environ:
            monkeypatch.delenv(name)
