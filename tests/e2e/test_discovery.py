"""mDNS, in namespaces of the test's own: a network that leads nowhere, and a private D-Bus."""

import json
import os
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager

import pytest
from harness import PATIENCE, command, run, serving

BUS = """<busconfig><listen>unix:path={}</listen><auth>EXTERNAL</auth><policy context="default">
<allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
</policy></busconfig>"""
AVAHI = "[server]\nhost-name=rig\nuse-ipv6=no\n[publish]\npublish-workstation=no\n"
NETWORK = """mount -t tmpfs none /run && ip link set lo up &&
ip link add near type veth peer name far &&
ip address add 192.0.2.1/24 dev near && ip link set near up && ip link set far up &&
echo ready && exec cat"""


@contextmanager
def running(*line, **options):
    with subprocess.Popen(line, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def inside(tmp_path, monkeypatch):
    """What goes before a command to run it in the namespaces, where the bus is up."""
    tools = ["unshare", "nsenter", "ip", "dbus-daemon", "avahi-daemon"]
    if os.geteuid() != 0 or not all(map(shutil.which, tools)):
        pytest.skip(f"needs root and {', '.join(tools)}")
    (tmp_path / "bus.conf").write_text(BUS.format("/run/bus"))
    (tmp_path / "avahi.conf").write_text(AVAHI)
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=/run/bus")
    # libdbus takes two of its own locks in both orders, on one thread.
    monkeypatch.setenv("TSAN_OPTIONS", os.environ.get("TSAN_OPTIONS", "") + " detect_deadlocks=0")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with running("unshare", "--net", "--mount", "sh", "-c", NETWORK, **pipes) as holder:
        if holder.stdout.readline() != "ready\n":
            pytest.skip("needs network and mount namespaces, and veth")
        prefix = ["nsenter", f"--target={holder.pid}", "--net", "--mount", "--root"]
        bus = ["dbus-daemon", f"--config-file={tmp_path / 'bus.conf'}", "--print-address"]
        with running(*prefix, *bus, **pipes) as daemon:
            assert daemon.stdout.readline()
            yield prefix


def await_servers(inside, count):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        line = [*inside, *command("discover", "--json", "--seconds", 0.3)]
        result = subprocess.run(line, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        found = json.loads(result.stdout)
        if len(found) == count:
            return found
    pytest.fail(f"found {found}")


def test_servers_are_found_without_their_secrets_whenever_avahi_runs(inside, tmp_path):
    avahi = [*inside, "avahi-daemon", "-f", tmp_path / "avahi.conf"]
    avahi += ["--no-drop-root", "--no-chroot", "--no-rlimits"]
    with ExitStack() as stack:
        private, *public = (
            stack.enter_context(serving("demo:8x8", prefix=inside, listen=address))
            for address in ("127.0.0.1:0", "0.0.0.0:0", "0.0.0.0:0")
        )
        for _ in ("a daemon that starts late", "and one that starts again"):
            with running(*avahi, stderr=subprocess.DEVNULL):
                found = await_servers(inside, 2)
            assert {server["port"] for server in found} == {server.port for server in public}
            assert [server["name"] for server in found] == [
                "depthwire on rig",
                "depthwire on rig #2",
            ]
            assert {(server["host"], server["source"]) for server in found} == {
                ("rig.local", "demo scene")
            }
            assert all(
                server["link"] == f"tcp://{server['address']}:{server['port']}" for server in found
            )


def test_without_a_bus_nothing_is_found_and_nothing_fails(tmp_path, monkeypatch):
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/none")
    result = run("discover", "--json")
    assert json.loads(result.stdout) == [] and "avahi" in result.stderr
