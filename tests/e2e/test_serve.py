"""Serving, relaying, recording and measuring, when all goes well."""

import json
import re
import signal
import socket
import struct
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
import pytest

import wire
from harness import BUILD, PATIENCE, ROOT, clip, eventually, frames_of
from harness import refusal, run, run_json, serving
from wire import token

SCENE = "demo:96x64"
FAST = ("--rate", "max")


def assert_same(got, wanted):
    assert got.rows == wanted.rows
    assert np.array_equal(got.depth, wanted.depth)
    assert np.array_equal(got.color, wanted.color)


def served_once(source, *options, client=()):
    with serving(source, "--once", *FAST, *options) as server:
        frames = frames_of(server.link, *client)
        assert server.process.wait(PATIENCE) == 0
    return frames


@pytest.mark.parametrize("codec", ["none", "rle", "lz4", "zlib", "native"])
def test_once_gives_every_bit_with_each_codec(codec):
    codecs = ("--depth-codec", codec, "--color-codec", codec)
    got = served_once(SCENE, "--frames", 40, *codecs)
    assert_same(got, frames_of(SCENE, "--frames", 40))


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["table", "walk", "room", "handheld", "tof"])
def test_once_gives_every_bit_of_a_real_clip(name):
    assert_same(served_once(clip(name), "--frames", 20), frames_of(clip(name), "--frames", 20))


def test_the_operator_sets_the_default_and_a_client_may_differ():
    with serving(SCENE, "--profile", "classic") as server:
        plain = run_json("measure", server.link, "--frames", 2)
        picky = run_json("measure", server.link, "--frames", 2, "--depth-codec", "rle")
        exact = run_json("measure", server.link, "--frames", 2, "--profile", "exact")
    assert plain["depth"]["codec"].startswith("lz4") and not plain["depth"]["exact"]
    assert picky["depth"]["codec"].startswith("rle")
    assert picky["depth"]["filter"] == plain["depth"]["filter"]
    assert exact["depth"]["exact"] and exact["color"]["exact"]


def test_a_finite_source_waits_for_a_reader_and_tells_of_its_end():
    with serving(SCENE, "--frames", 6, "--rate", 200) as server:
        run("info", server.link)
        time.sleep(0.1)
        assert_same(frames_of(server.link), frames_of(SCENE, "--frames", 6))
        assert server.process.wait(PATIENCE) == 0


def test_once_ends_when_its_client_leaves():
    assert len(served_once(SCENE, client=("--frames", 3)).rows) == 3


def test_once_skips_nothing_for_a_slow_viewer():
    with serving(SCENE, "--once", "--frames", 40, *FAST) as server:
        result = run_json("measure", server.link, "--pause", 5)
    assert (result["frames"], result["skipped"]) == (40, 0)


def test_those_who_skip_share_a_key_and_the_others_keep_their_deltas():
    secret, choice = token(), {"streams": wire.DEPTH, "profile": "classic"}
    with serving(SCENE, "--rate", 100) as server:
        with wire.Client(server.port) as steady, wire.Client(server.port) as late:
            steady.join(secret, complete=True, **choice).send(wire.START)
            history = [steady.image() for _ in range(3)]
            late.join(secret, **choice).send(wire.START)
            entry = late.image()
            while history[-1].sequence < entry.sequence + 10:
                history.append(steady.image())
            late.acknowledge(entry)
            while not (again := late.image()).key:
                late.acknowledge(again)
            while history[-1].sequence < again.sequence:
                history.append(steady.image())
    assert [image.sequence for image in history] == list(range(len(history)))
    assert [image.key for image in history].count(True) == 1
    assert entry.key and entry.index == history[entry.sequence].index
    assert again.sequence > entry.sequence + 10


@pytest.mark.parametrize("relayed", [False, True])
def test_a_viewer_that_keeps_skipping_gets_deltas_within_the_bound(relayed):
    secret, options = token(), ("--profile", "thin", "--streams", "depth")
    scene = "demo:160x120"
    with serving(scene, "--rate", 200, *options) as origin, ExitStack() as stack:
        server = stack.enter_context(serving(origin.link, *options)) if relayed else origin
        steady, slow = (stack.enter_context(wire.Client(server.port)) for _ in range(2))
        steady.join(secret, complete=True).send(wire.START)
        slow.join(secret).send(wire.START)
        seen, deltas_over_gaps, last = [], 0, None
        while deltas_over_gaps < 3:
            assert len(seen) < 300
            seen.append(slow.expect(wire.IMAGE))
            newest = wire.image(seen[-1])
            deltas_over_gaps += not newest.key and newest.sequence > last.sequence + 1
            while (current := steady.image()).sequence < newest.sequence + 12:
                pass
            steady.acknowledge(current)
            slow.acknowledge(last := newest)

    def replay(connection):
        wire.play_server(connection, secret, slow.description, seen)

    with wire.listening(replay) as port:
        got = frames_of(f"tcp://127.0.0.1:{port}", status=3)
    pictures = {int(row["sequence"]): depth.astype(int) for row, depth in zip(got.rows, got.depth)}
    truth = frames_of(scene, "--streams", "depth", "--frames", last.sequence + 1).depth
    assert len(pictures) == len(seen)
    bound = 3 * np.ceil(truth / 100)  # a step is at most 1% of the distance
    assert all((abs(got - truth[n]) <= bound[n]).all() for n, got in pictures.items())


def test_a_costly_pipeline_holds_up_no_other():
    """The costly client's frames queue, so the other gets ahead of it."""
    costly = {"streams": wire.COLOR, "complete": True, "profile": "exact"}
    with serving("demo:320x240", "--rate", 500) as server:
        with wire.Client(server.port) as slow, wire.Client(server.port) as quick:
            slow.join(token(), color_codec="zlib:level=12", **costly)
            quick.join(token(), depth_codec="none", **{**costly, "streams": wire.DEPTH})
            quick.send(wire.START)
            assert [quick.image().sequence for _ in range(60)] == list(range(60))
            slow.send(wire.PING, bytes(8))
            assert len(list(iter(lambda: slow.receive()[0], wire.PONG))) < 55


@pytest.mark.parametrize("operators", [("--profile", "live"), ("--depth-filter", "median")])
def test_a_recorder_gets_exact_frames_whatever_viewers_get(operators):
    assert_same(served_once(SCENE, "--frames", 5, *operators), frames_of(SCENE, "--frames", 5))


def test_a_relay_with_no_exact_frames_says_so_and_adds_no_loss(tmp_path):
    with serving(SCENE) as origin, serving(origin.link, "--profile", "classic") as relay:
        with wire.Client(relay.port) as client:
            client.join(token(), default="")
            assert b"lz4" in client.description
        said = run("record", relay.link, tmp_path / "a.dwr", "--frames", 3).stderr
    assert said.count("not exact") == 2 and "depth of" in said and "colour of" in said


@pytest.mark.unsanitized
def test_an_idle_server_sleeps():
    def wake_ups():
        tasks = (Path(f"/proc/{each.process.pid}/task") for each in (one, rig))
        statuses = "".join(path.read_text() for each in tasks for path in each.glob("*/status"))
        return re.findall(r"\nvoluntary_ctxt_switches:\s*(\d+)", statuses)

    def sleeps():
        before = wake_ups()
        time.sleep(0.3)
        return wake_ups() == before

    with serving(SCENE) as one, serving(ROOT / "examples/rig.json") as rig:
        eventually(sleeps)


def test_a_thousand_joins_kills_and_skips_leave_every_frame_right():
    subprocess.run([BUILD / "tests/programs/server-churn"], check=True, timeout=10 * PATIENCE)


def require_vp8():
    if "vp8" not in run("--help").stdout.split():
        pytest.skip("built without vp8")


def test_a_vp8_viewer_that_skips_forces_no_keys_on_the_others():
    secret, choice = token(), {"streams": wire.COLOR, "color_codec": "vp8"}
    require_vp8()
    with serving(SCENE, "--rate", 200) as server:
        with wire.Client(server.port) as slow, wire.Client(server.port) as steady:
            slow.join(secret, **choice).send(wire.START)
            slows = [slow.image()]
            steady.join(secret, complete=True, **choice)
            steadies = [steady.image()]
            for _ in range(8):
                steadies += [steady.image() for _ in range(10)]
                newest = steadies[-1].sequence
                while slows[-1].sequence <= newest:
                    slow.acknowledge(slows[-1])
                    slows.append(slow.image())
    assert [image.key for image in steadies].count(True) == 1
    assert len(slows) < slows[-1].sequence - slows[0].sequence
    assert [image.key for image in slows].count(True) <= 3


def test_a_vp8_viewer_that_joins_and_stalls_forces_no_key_on_the_others():
    secret, choice = token(), {"streams": wire.COLOR, "color_codec": "vp8"}
    require_vp8()
    with serving(SCENE, "--rate", 200) as server:
        with wire.Client(server.port) as steady, wire.Client(server.port) as late:
            steady.join(secret, complete=True, **choice).send(wire.START)
            assert steady.image().key
            late.join(secret, **choice).send(wire.START)
            assert (entry := late.image()).key
            while (image := steady.image()).sequence < entry.sequence + 20:
                assert not image.key


@pytest.mark.parametrize("profile", ["exact", "live", "thin"])
def test_a_relay_passes_packets_on_as_they_are(profile):
    def packets(server):
        with wire.Client(server.port) as client:
            client.join(token()).send(wire.START)
            images = [client.image() for _ in range(20)]
            client.acknowledge(images[-1])
            assert client.refusal()[0] == wire.END
        return [image.packet for image in images]

    options = ("--once", "--profile", profile)
    with serving(SCENE, "--frames", 10, *FAST, *options) as origin:
        direct = packets(origin)
    with serving(SCENE, "--frames", 10, *FAST, *options) as origin:
        with serving(origin.link, *options) as relay:
            assert packets(relay) == direct


@pytest.mark.parametrize("relayed", [False, True])
def test_vp8_is_not_coded_again_for_recorders_that_join_and_ask_for_keys(tmp_path, relayed):
    require_vp8()
    first, second = tmp_path / "first.dwr", tmp_path / "second.dwr"
    run("record", SCENE, first, "--frames", 40, "--profile", "thin", "--key-every", 20, *FAST)
    with serving(first, "--loop", "--rate", 400) as origin, ExitStack() as stack:
        server = stack.enter_context(serving(origin.link)) if relayed else origin
        early = stack.enter_context(wire.Client(server.port))
        early.join(token(), complete=True, default="").send(wire.START)
        early.image()
        run("record", server.link, second, "--frames", 45, "--key-every", 3)
    got, wanted = frames_of(second), frames_of(first)
    numbers = [int(row["sequence"]) % 40 for row in got.rows]
    assert np.array_equal(got.color, wanted.color[numbers])
    assert np.array_equal(got.depth, wanted.depth[numbers])


def totals(server):
    request = Request(f"http://127.0.0.1:{server.port}/status")
    request.add_header("Authorization", f"Bearer {token()}")
    with urlopen(request) as response:
        return json.load(response)


def stall(relay, origin, frames=60):
    """Stops the relay while the origin reads that many frames."""
    relay.process.send_signal(signal.SIGSTOP)
    until = totals(origin)["frames_read"] + frames
    eventually(lambda: totals(origin)["frames_read"] >= until)
    relay.process.send_signal(signal.SIGCONT)
    return until


@pytest.mark.parametrize("rig", [False, True])
def test_stalled_relays_lose_nothing_for_a_recorder_and_skip_once_it_has_gone(tmp_path, rig):
    source, camera = "demo:16x12", "left" if rig else ""
    if rig:
        source = tmp_path / "rig.json"
        source.write_text('{"depthwire": 1, "cameras": {"left": {"source": "demo:16x12"}}}')
    with serving(source, "--rate", 200) as origin, serving(origin.link) as near:
        with serving(near.link) as far:
            with wire.Client(far.port) as recorder:
                recorder.join(token(), streams=wire.DEPTH, complete=True, camera=camera)
                recorder.send(wire.START)
                got = [recorder.image().sequence]
                for relay in (near, far):
                    until = stall(relay, origin)
                    while got[-1] < until:
                        recorder.acknowledge(image := recorder.image())
                        got.append(image.sequence)
            assert got == list(range(got[0], got[-1] + 1))
            skipped = eventually(lambda: totals(origin), lambda now: not now["recorders"])
            stall(near, origin)
            assert totals(origin)["frames_skipped"] > skipped["frames_skipped"]


def test_a_recorder_loses_nothing_behind_a_relay_that_was_skipping():
    """The round trip is longer than the frames that a viewer may have on their way."""
    with serving("demo:16x12", "--rate", 400) as origin:
        with wire.proxy(origin.port, round_trip=lambda: 0.1) as port:
            with serving(f"tcp://127.0.0.1:{port}") as relay:
                eventually(lambda: totals(origin)["frames_skipped"])
                assert len(frames_of(relay.link, "--frames", 60).rows) == 60


def test_a_client_that_turns_back_into_a_viewer_is_spared_its_queue():
    choice = {"streams": wire.COLOR, "color_codec": "none"}
    with serving("demo:640x480", "--rate", 200) as server, wire.Client(server.port) as client:
        client.join(token(), **choice).send(wire.COMPLETE, struct.pack("<q", 1))
        client.send(wire.START)
        assert client.expect(wire.QUEUEING) == struct.pack("<q", 1)
        eventually(lambda: totals(server)["frames_sent"] >= 40)
        assert totals(server)["frames_skipped"] == 0
        client.send(wire.COMPLETE, bytes(8))
        got = [client.image()]
        while got[-1].sequence == len(got) - 1:
            client.acknowledge(got[-1])
            got.append(client.image())
    assert len(got) < 40 and got[-1].key


def test_a_late_joiner_of_a_relay_gets_pictures_within_the_origins_bound():
    with serving(SCENE, "--rate", 200) as origin:
        with serving(origin.link, "--profile", "classic") as relay:
            run("measure", relay.link, "--frames", 10)
            # Two, since the median gives a frame exactly now and then.
            late = frames_of(relay.link, "--frames", 2)
    numbers = [int(row["sequence"]) for row in late.rows]
    truth = frames_of(SCENE, "--frames", numbers[-1] + 1).color[numbers].astype(int)
    assert numbers[0] >= 10 and 0 < abs(late.color - truth).max() <= 7


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_closes_the_recording(tmp_path, number):
    with serving(SCENE, "--rate", 100, "--record", tmp_path / "kept.dwr") as server:
        run("measure", server.link, "--frames", 5)
        server.process.send_signal(number)
        assert server.process.wait(PATIENCE) == 0
        count = int(re.search(r"recorded (\d+) frames", server.log()).group(1))
    assert count >= 5 and run("info", tmp_path / "kept.dwr").stderr == ""
    assert np.array_equal(
        frames_of(tmp_path / "kept.dwr").depth[0], frames_of(SCENE, "--frames", 1).depth[0]
    )
    assert len(frames_of(tmp_path / "kept.dwr").rows) == count


def test_a_full_disk_ends_the_recording_but_not_the_stream(tmp_path):
    limited = ("prlimit", "--fsize=50000")
    options = ("--rate", 200, "--record", tmp_path / "cut.dwr")
    with serving(SCENE, *options, prefix=limited, status=1) as server:
        eventually(lambda: "serving goes on" in server.log())
        assert run_json("measure", server.link, "--frames", 3)["frames"] == 3


def test_measure_counts_what_crosses_the_wire():
    sizes = []

    def count(data):
        sizes.append(len(data))
        return data

    with serving(SCENE, "--once", "--frames", 50, *FAST) as server:
        with wire.proxy(server.port, down=count) as port:
            result = run_json("measure", f"tcp://127.0.0.1:{port}")
    assert 0 < sum(sizes) - result["wire_bytes"] < 2000
    assert result["ratio"] == pytest.approx(50 * 96 * 64 * 5 / result["wire_bytes"], rel=1e-3)
    assert result["wire_bytes"] == result["depth"]["wire_bytes"] + result["color"]["wire_bytes"]
    latency = result["latency_ms"]
    assert 0 < latency["p50"] <= latency["p90"] <= latency["p99"] <= latency["max"]


def test_measure_takes_a_local_source():
    report = run("measure", SCENE, "--frames", 5, "--streams", "depth", *FAST).stdout
    assert re.search(r"^frames +5 in", report) and "within:steps=1" in report
    assert "color" not in report


def test_measure_loads_a_server_up_to_its_limit():
    with serving(SCENE, "--max-clients", 20) as server:
        result = run_json("measure", server.link, "--clients", 20, "--frames", 10)
        assert result["clients"] == 20 and result["others"]["frames"] >= 19
        eventually(lambda: "left (0 connected)" in server.log())
        line = refusal("measure", server.link, "--clients", 21, "--frames", 1)
    assert "client 21" in line and "--max-clients" in line


def test_ipv6_and_host_names():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6")
    with serving(SCENE, listen="[::1]:0") as server:
        assert server.link == f"tcp://[::1]:{server.port}"
        run("info", server.link)
    with serving(SCENE, listen="localhost:0") as server:
        run("info", f"tcp://localhost:{server.port}")


def test_each_mistake_gets_one_line(tmp_path):
    with serving(SCENE, "--streams", "depth") as server:
        assert "in use" in refusal("serve", SCENE, "--listen", server.port)
        assert "has no colour" in refusal("info", server.link, "--streams", "color")
        assert "no tilt" in refusal("info", server.link, "--tilt", 5)
    assert "start `depthwire serve`" in refusal("info", server.link)
    assert "not a port" in refusal("serve", SCENE, "--listen", "127.0.0.1:http", status=2)
    free = ("--listen", "127.0.0.1:0")
    assert "no profile" in refusal("serve", SCENE, *free, "--profile", "best", status=2)
    assert "missing.dwr" in refusal("serve", tmp_path / "missing.dwr", *free)
    assert "needs a server" in refusal("measure", SCENE, "--clients", 2, status=2)
