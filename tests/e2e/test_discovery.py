"""mDNS, in namespaces of the test's own: a network that leads nowhere, and a private D-Bus."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from harness import PATIENCE, command, eventually, run, running, serving

BUS = """<busconfig><listen>unix:path={}</listen><auth>EXTERNAL</auth><policy context="default">
<allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
</policy></busconfig>"""
AVAHI = "[server]\nhost-name=rig\n{}\n[publish]\npublish-workstation=no\n"
NETWORK = """mount -t tmpfs none /run && ip link set lo up &&
ip link add near type veth peer name far &&
ip address add 192.0.2.1/24 dev near && ip link set near up && ip link set far up &&
echo ready && exec cat"""


@pytest.fixture
def inside(tmp_path, monkeypatch):
    """What goes before a command to run it in the namespaces, where the bus is up."""
    tools = ["unshare", "nsenter", "ip", "dbus-daemon", "avahi-daemon"]
    if os.geteuid() != 0 or not all(map(shutil.which, tools)):
        pytest.skip(f"needs root and {', '.join(tools)}")
    (tmp_path / "bus.conf").write_text(BUS.format("/run/bus"))
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=/run/bus")
    monkeypatch.setenv("ROS_DOMAIN_ID", "none")  # so that only servers are looked for
    # libdbus takes two of its own locks in both orders, on one thread.
    monkeypatch.setenv("TSAN_OPTIONS", os.environ.get("TSAN_OPTIONS", "") + " detect_deadlocks=0")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with running(["unshare", "--net", "--mount", "sh", "-c", NETWORK], **pipes) as holder:
        if holder.stdout.readline() != "ready\n":
            pytest.skip("needs network and mount namespaces, and veth")
        prefix = ["nsenter", f"--target={holder.pid}", "--net", "--mount", "--root"]
        bus = ["dbus-daemon", f"--config-file={tmp_path / 'bus.conf'}", "--print-address"]
        with running([*prefix, *bus], **pipes) as daemon:
            assert daemon.stdout.readline()
            yield prefix


def avahi(inside, folder, settings):
    (folder / "avahi.conf").write_text(AVAHI.format(settings))
    options = ("-f", folder / "avahi.conf", "--no-drop-root", "--no-chroot", "--no-rlimits")
    return running([*inside, "avahi-daemon", *options], stderr=subprocess.DEVNULL)


def await_servers(inside, count):
    line = [*inside, *command("discover", "--json", "--seconds", 0.3)]
    return eventually(
        lambda: json.loads(subprocess.run(line, capture_output=True, check=True).stdout),
        lambda found: len(found) == count,
    )


def test_servers_are_found_without_their_secrets_whenever_avahi_runs(inside, tmp_path):
    with ExitStack() as stack:
        private, *public = (
            stack.enter_context(serving("demo:8x8", prefix=inside, listen=address))
            for address in ("127.0.0.1:0", "0.0.0.0:0", "0.0.0.0:0")
        )
        for _ in ("a daemon that starts late", "and one that starts again"):
            with avahi(inside, tmp_path, "use-ipv6=no"):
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


@pytest.mark.unsanitized
def test_a_server_in_a_program_announces_itself(inside, tmp_path, depthwire):
    program = "import depthwire\nwith depthwire.serve('0.0.0.0:0', name='mine'): input()"
    with avahi(inside, tmp_path, "use-ipv6=no"):
        with running([*inside, sys.executable, "-c", program], stdin=subprocess.PIPE):
            [found] = await_servers(inside, 1)
    assert found["source"] == "mine"


def test_a_link_local_server_is_found_with_its_interface(inside, tmp_path):
    if not os.path.exists("/proc/net/if_inet6"):
        pytest.skip("this machine has no IPv6")
    with serving("demo:8x8", prefix=inside, listen="[::]:0"):
        with avahi(inside, tmp_path, "use-ipv4=no\nallow-interfaces=near"):
            [found] = await_servers(inside, 1)
        assert found["address"].startswith("fe80:")
        subprocess.run([*inside, *command("info", found["link"])], check=True, timeout=PATIENCE)


def test_without_a_bus_nothing_is_found_and_nothing_fails(tmp_path, monkeypatch):
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/none")
    # A domain that cannot be joined keeps DDS off this machine's own network.
    monkeypatch.setenv("ROS_DOMAIN_ID", "none")
    result = run("discover", "--json")
    assert json.loads(result.stdout) == [] and "avahi" in result.stderr
