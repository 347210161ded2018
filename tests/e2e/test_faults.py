"""Servers that go away, links that damage, and peers that say nothing or the wrong thing."""

import os
import random
import signal
import socket
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

import wire
from harness import BUILD, PATIENCE, command, eventually, frames_of, refusal, run, run_json, serving
from wire import token

SCENE = "demo:64x48"


@contextmanager
def running(log, *arguments, prefix=(), statuses=(0,)):
    """A client that must end cleanly when it is asked to."""
    line = [*prefix, *command(*arguments)]
    with open(log, "w") as sink, subprocess.Popen(line, stderr=sink) as process:
        try:
            yield process
            process.terminate()
            assert process.wait(PATIENCE) in statuses, log.read_text()
        finally:
            process.kill()


def test_a_recorder_rides_out_a_restart_and_its_numbers_keep_rising(tmp_path):
    log, recording = tmp_path / "log", tmp_path / "both.dwr"
    with serving(SCENE, "--rate", 100, status=-signal.SIGKILL) as first:
        with running(log, "record", first.link, recording, statuses=[3]) as recorder:
            eventually(lambda: "joined" in first.log())
            run("measure", first.link, "--frames", 20)
            first.process.kill()
            eventually(lambda: "reconnecting" in log.read_text())
            time.sleep(0.1)  # three of the scene's frames
            again = (SCENE, "--once", "--frames", 5, "--rate", "max")
            with serving(*again, listen=f"127.0.0.1:{first.port}"):
                recorder.wait(PATIENCE)
    assert "connected again" in log.read_text() and "went missing" in log.read_text()
    frames = frames_of(recording, status=3)
    assert np.array_equal(frames.depth[-5:], frames_of(SCENE, "--frames", 5).depth)
    for column in ("sequence", "depth_device_ns"):
        assert (np.diff([int(row[column]) for row in frames.rows]) > 0).all()


def test_a_recorder_can_wait_for_its_server(tmp_path):
    with serving(SCENE) as gone:
        pass
    log, line = tmp_path / "log", ("record", gone.link, tmp_path / "late.dwr", "--wait")
    with running(log, *line) as recorder:
        eventually(lambda: "waiting for the server" in log.read_text())
        with serving(SCENE, "--once", "--frames", 5, listen=f"127.0.0.1:{gone.port}"):
            assert recorder.wait(PATIENCE) == 0
    assert len(frames_of(tmp_path / "late.dwr").rows) == 5


def test_a_client_can_leave_while_a_name_is_being_looked_up(tmp_path):
    """The client's own /etc/hosts becomes a pipe that never opens, like a lost name server."""
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("needs mount namespaces")
    hosts = tmp_path / "hosts"
    os.mkfifo(hosts)
    with serving(SCENE) as server:
        line = ("record", f"tcp://localhost:{server.port}", tmp_path / "cut.dwr")
        with running(tmp_path / "log", *line, prefix=("unshare", "-rm"), statuses=[0, 3]) as client:
            eventually(lambda: "joined" in server.log())
            run("measure", server.link, "--frames", 5)
            mount = ["mount", "--bind", hosts, "/etc/hosts"]
            subprocess.run([*wire.inside(client, "-m"), *mount], check=True)
            server.process.terminate()
            eventually(lambda: "reconnecting" in (tmp_path / "log").read_text())
            time.sleep(0.3)  # past the first back-off


# Exit handlers run in reverse order, so this one comes after any of OpenSSL's.
CONNECTS_WHILE_EXITING = """
import ctypes, os, sys
libc, library, source = ctypes.CDLL(None), ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
connect = lambda: library.dw_source_open(sys.argv[2].encode(), None, ctypes.byref(source), None)
handler = ctypes.CFUNCTYPE(None)(lambda: os._exit(connect()))
libc.__cxa_atexit(handler, None, None)
connect()
libc.exit(1)
"""


@pytest.mark.unsanitized
def test_the_library_works_while_its_program_exits():
    with serving(SCENE, "--lan") as server:
        arguments = [CONNECTS_WHILE_EXITING, BUILD / "client/libdepthwire.so", server.link]
        subprocess.run([sys.executable, "-c", *arguments], check=True, timeout=PATIENCE)


def test_a_relay_tells_its_clients_and_follows_a_new_format(tmp_path):
    with serving(SCENE) as origin, serving(origin.link) as relay:
        with wire.Client(relay.port) as client:
            client.join(token(), streams=wire.DEPTH).send(wire.START)
            client.image()
            origin.process.terminate()
            assert (
                next(body for kind, body in iter(client.receive, 0) if kind == wire.NOTICE)[0] == 1
            )
            origin.process.wait(PATIENCE)
            with serving("demo:32x24", listen=f"127.0.0.1:{origin.port}"):
                assert client.expect(wire.NOTICE)[0] == 0
                assert client.expect(wire.DESCRIPTION) != client.description
                assert frames_of(relay.link, "--frames", 1).depth.shape == (1, 24, 32)


def flipping_one_bit_after(count):
    passed = 0

    def change(data):
        nonlocal passed
        at, passed = count - passed, passed + len(data)
        return data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :] if 0 <= at < len(data) else data

    return change


def test_damage_is_an_error_for_a_recorder_and_a_fresh_start_for_a_viewer(tmp_path):
    with serving(SCENE, "--rate", 200, "--profile", "exact") as server:
        with wire.proxy(server.port, down=flipping_one_bit_after(20000)) as port:
            failure = run("record", f"tcp://127.0.0.1:{port}", tmp_path / "cut.dwr", status=1)
        with wire.proxy(server.port, down=flipping_one_bit_after(20000)) as port:
            viewer = run("measure", f"tcp://127.0.0.1:{port}", "--frames", 40)
    assert "damaged" in failure.stderr
    assert "damaged" in viewer.stderr and "connected again" in viewer.stderr


def test_a_peer_that_speaks_something_else():
    def greet(connection):
        connection.sendall(b"SSH-2.0-OpenSSH_9.2p1\r\n")
        connection.recv(100)

    with wire.listening(greet) as port:
        assert "not a depthwire server" in refusal("info", f"tcp://127.0.0.1:{port}")
    with wire.listening(lambda connection: None) as port:
        assert "hung up" in refusal("info", f"tcp://127.0.0.1:{port}")


def test_a_viewer_that_never_acknowledges_is_sent_little_and_holds_nobody_up():
    with serving(SCENE, "--frames", 100, "--rate", "max") as server:
        with wire.Client(server.port) as stopped:
            stopped.join(token(), streams=wire.DEPTH).send(wire.START)
            stopped.image()
            assert run_json("measure", server.link)["frames"] > 16
            assert len(list(iter(lambda: stopped.receive()[0], wire.CLOSE))) <= 16


def test_clients_that_come_and_die_at_random_get_the_right_frames(tmp_path):
    secret = token()

    def visit(seed):
        dice = random.Random(seed)
        with wire.Client(server.port, tls=dice.random() < 0.2) as client:
            reset_on_close = struct.pack("ii", 1, 0)
            client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, reset_on_close)
            choice = {"depth_codec": "none", "profile": dice.choice(["exact", "live", "thin"])}
            client.request(secret, complete=dice.random() < 0.3, **choice)
            client.send(wire.START)
            for _ in range(dice.randrange(12)):
                kind, payload = client.receive()
                if kind != wire.IMAGE:
                    continue
                image = wire.image(payload)
                if image.stream == 1:
                    client.acknowledge(image)
                elif choice["profile"] == "exact":
                    assert image.packet == truth[image.sequence % len(truth)].tobytes()

    run("record", SCENE, tmp_path / "scene.dwr", "--frames", 23)
    truth = frames_of(tmp_path / "scene.dwr").depth
    with serving(tmp_path / "scene.dwr", "--lan", "--loop", "--rate", 500) as server:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(visit, range(300)))
        eventually(lambda: server.log().endswith("left (0 connected)\n"))


def test_silence_is_noticed_at_both_ends_but_a_paused_client_is_kept(tmp_path):
    """All in one test, since each has to wait for a time-out."""

    def silent_server():
        with wire.listening(lambda connection: connection.makefile("rb").read()) as port:
            assert "does not answer" in refusal("info", f"tcp://127.0.0.1:{port}")

    def silent_client(server):
        with wire.Client(server.port) as client:
            assert "took too long" in client.refusal()[1]

    logs = {name: tmp_path / name for name in ("paused", "abandoned")}
    with serving(SCENE) as healthy, serving(SCENE) as frozen, ThreadPoolExecutor() as pool:
        others = [pool.submit(silent_server), pool.submit(silent_client, healthy)]
        with running(logs["paused"], "measure", healthy.link) as paused:
            with running(logs["abandoned"], "measure", frozen.link):
                for server in (healthy, frozen):
                    eventually(lambda: "joined" in server.log())
                    run("measure", server.link, "--frames", 10)
                for process in (paused, frozen.process):
                    process.send_signal(signal.SIGSTOP)
                eventually(lambda: "stopped answering" in logs["abandoned"].read_text())
                for process in (paused, frozen.process):
                    process.send_signal(signal.SIGCONT)
                eventually(lambda: "connected again" in logs["abandoned"].read_text())
        for other in others:
            other.result()
        assert healthy.log().count("joined") == 2
    assert "reconnecting" not in logs["paused"].read_text()
