"""ROS 2 both ways, against Fast DDS. Every participant runs in a namespace of the test's own."""

import io
import itertools
import json
import os
import pickle
import signal
import struct
import subprocess
import time
from pathlib import Path

import dds
import numpy as np
import pytest
import ros_messages as ros
from dds import Peer
from harness import PATIENCE, ROOT, eventually, frames_of, run
from PIL import Image
from ros_messages import image, png

DEPTH, COLOR = "/camera/depth/image_raw", "/camera/color/image_raw"
DEPTH_INFO, COLOR_INFO = "/camera/depth/camera_info", "/camera/color/camera_info"
POINTS = "/camera/depth/points"
START, PERIOD = 1_700_000_000_123_456_789, 33_333_333
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
ROSBAGS = CACHE / "depthwire/rosbags/bin/python"
HANDHELD = "demo:handheld:64x48"

RANDOM = np.random.default_rng(17)
MILLIMETRES = (RANDOM.integers(1, 65535, (12, 16)) * (RANDOM.random((12, 16)) > 0.3)).astype("u2")
RGB = RANDOM.integers(0, 256, (12, 16, 3), "u1")


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("ROS_", "CYCLONEDDS_"))]:
        monkeypatch.delenv(name)


@pytest.fixture
def machine():
    for (only,) in dds.machines(1):
        yield only


@pytest.fixture
def linked():
    for robot, desk in dds.machines(2):
        robot.link(desk)
        yield robot, desk


def stamps(frames):
    return [int(row["depth_host_ns"]) for row in frames.rows]


def keep_sending(process, send):
    """Sends frames 0, 1, 2 and so on until the process has had enough."""
    deadline, count = time.monotonic() + PATIENCE, 0
    while process.poll() is None:
        assert time.monotonic() < deadline, process.log()
        send(count, START + count * PERIOD)
        count += 1
        time.sleep(0.01)


def test_depth_lenses_poses_stamps_and_names_cross_the_pair_unchanged(linked, monkeypatch):
    robot, desk = linked
    flags = {DEPTH: "wr", COLOR: "w", DEPTH_INFO: "wr", COLOR_INFO: "w", "/tf": "wr"}
    driver = Peer(robot, {**flags, "/tf_static": "wrl"})
    mounts = ("base", "eye_d", (0.1, 0, 0)), ("base", "eye_c", (0.1, 0.02, 0))
    driver.send("/tf_static", ros.transforms(0, *mounts))
    server = robot.start("serve", f"ros2:{DEPTH},{COLOR}", "--lan", "--listen", "192.0.2.1:7440")
    info = ros.camera_info("eye_d", (12, 16), (20, 21, 8, 6), (0.1, -0.2, 0.01, 0.02, 0.3))
    # In the robot's domain, the listener would hear the driver itself.
    monkeypatch.setenv("ROS_DOMAIN_ID", "1")
    listener = Peer(desk, {DEPTH: "r", DEPTH_INFO: "r", "/tf": "r", "/tf_static": "rl"})

    def send(count, stamp):
        driver.send(
            "/tf", ros.transforms(stamp + PERIOD // 2, ("odom", "base", (count + 0.5, 0, 0)))
        )
        driver.send(DEPTH_INFO, info)
        driver.send(COLOR_INFO, info)
        driver.send(DEPTH, image(stamp, "eye_d", "16UC1", np.roll(MILLIMETRES, count), padding=6))
        driver.send(COLOR, image(stamp + 2000, "eye_c", "rgb8", RGB))

    relays = []

    def relay_and_send(count, stamp):
        send(count, stamp)
        if not relays and "serving" in server.log():
            relays.append(desk.start("publish", server.stdout.readline().decode().strip()))
        if relays and len(listener.received[DEPTH]) < 5:
            assert relays[0].poll() is None, (relays[0].returncode, relays[0].log())
        if relays and min(len(listener.received[topic]) for topic in listener.topics[:3]) >= 5:
            server.terminate()

    keep_sending(server, relay_and_send)
    assert server.returncode == 0 and "DDS has no token" in server.log()
    for seen in map(ros.read_image, listener.received[DEPTH]):
        count, rest = divmod(seen.stamp - START, PERIOD)
        assert (rest, seen.frame) == (0, "eye_d")
        assert np.array_equal(seen.pixels, np.roll(MILLIMETRES, count))
    assert listener.received[DEPTH_INFO][-1][12 : len(info)] == info[12:]
    fixed = ros.transforms(0, *mounts)
    assert listener.received["/tf_static"][-1][-56:] == fixed[-56:]
    moved = listener.received["/tf"][-1]
    seconds, nanoseconds = struct.unpack_from("<2I", moved, 8)
    count = (seconds * 10**9 + nanoseconds - START) / PERIOD
    assert b"odom\0" in moved and b"base\0" in moved
    assert struct.unpack("<7d", moved[-56:]) == pytest.approx((count, 0, 0, 0, 0, 0, 1), abs=1e-6)


def test_the_first_frame_waits_for_a_known_publisher_of_transforms(machine):
    export = machine.export(f"ros2:{DEPTH}", "--frames", 8)
    driver = Peer(machine, {DEPTH: "wr", DEPTH_INFO: "wrl", "/tf_static": "wrl"})
    driver.await_subscribers()
    driver.send(DEPTH_INFO, ros.camera_info("eye", (12, 16), (20, 21, 8, 6), [0] * 5))

    def send(count, stamp):
        driver.send(DEPTH, image(stamp, "eye", "16UC1", MILLIMETRES))
        if count == 5:
            driver.send("/tf_static", ros.transforms(0, ("base", "eye", (1, 0, 0))))

    keep_sending(export, send)
    assert export.finish().camera["calibration"]["device_frame_id"] == "base"


def test_every_encoding_and_transport_is_read(machine):
    metres = np.where(MILLIMETRES, MILLIMETRES / 1000, np.nan).astype("f4")
    inverse = np.where(MILLIMETRES, MILLIMETRES % 5000 + 1000, 0).astype("u2")
    uninverted = np.where(inverse, np.rint(1000 * 1000 / (inverse + 1000.0)), 0)
    config = struct.pack("<iff", 0, 1000, -1000)
    alpha = np.dstack([RGB[..., ::-1], RGB[..., 0]])

    def raw(*arguments, **options):
        return "image_raw", lambda stamp: image(stamp, "eye", *arguments, **options)

    def packed(transport, text, data):
        return f"image_raw/{transport}", lambda stamp: ros.compressed(stamp, "eye", text, data)

    def squeezed(encoding, kind, data):
        return packed("compressedDepth", f"{encoding}; compressedDepth{kind}", config + data)

    cases = [
        (raw("32FC1", metres, padding=4), raw("bgr8", RGB[..., ::-1], padding=1), MILLIMETRES),
        (raw("16UC1", MILLIMETRES, order=">"), raw("bgra8", alpha), MILLIMETRES),
        (
            squeezed("16UC1", " rvl", ros.rvl(MILLIMETRES)),
            packed("compressed", "rgb8; png compressed bgr8", png(RGB)),
            MILLIMETRES,
        ),
        (squeezed("32FC1", "", png(inverse)), raw("rgb8", RGB), uninverted),
    ]
    makers, exports = {}, []
    for number, (depth, color, _) in enumerate(cases):
        names = f"/c{number}/depth/{depth[0]}", f"/c{number}/color/{color[0]}"
        makers.update(zip(names, [depth[1], color[1]]))
        exports.append(machine.export("ros2:" + ",".join(names), "--frames", 3, "--paired"))
    driver = Peer(machine, dict.fromkeys(makers, "wr"))
    driver.await_subscribers()
    for count in range(40):
        for topic, make in makers.items():
            driver.send(topic, make(START + count * PERIOD))
    for export, (*_, expected) in zip(exports, cases):
        frames = export.finish()
        assert np.abs(frames.depth - expected.astype(int)).max() <= (expected is uninverted)
        assert (frames.color == RGB).all()
        assert frames.camera["depth"]["origin"] == "nominal"


def test_malformed_samples_are_named_passed_over_and_counted(machine):
    export = machine.export(f"ros2:{DEPTH}", "--frames", 40)
    driver = Peer(machine, {DEPTH: "wr"})
    driver.await_subscribers()
    faults = {
        20: {"data": bytes(10)},
        22: {"step": 31},
        24: {"encoding": "rgb8"},
        26: {"width": 5000, "step": 10000, "data": bytes(120000)},
    }
    for count in [count for count in range(60) if count != 30]:
        fields = {"encoding": "16UC1", "pixels": MILLIMETRES, **faults.get(count, {})}
        message = image(START + count * PERIOD, "eye", **fields)
        driver.send(DEPTH, message[:60] if count == 28 else message)
    frames = export.finish(3)
    counts = [(stamp - START) // PERIOD for stamp in stamps(frames)]
    assert counts == [
        count for count in range(counts[0], counts[-1] + 1) if count not in range(20, 31, 2)
    ]
    assert (frames.depth == MILLIMETRES).all()
    for words in "size is 10", "step of 31", "'rgb8' cannot be depth", "5000", "cut short":
        assert words in export.log()
    assert "6 frames went missing, in 6 gaps" in export.log()


def test_humble_and_jazzy_read_all_that_is_published(machine):
    if not ROSBAGS.exists():
        pytest.skip("needs rosbags, which 'tools/setup test' installs with micromamba")
    topics = [DEPTH, COLOR, DEPTH + "/compressedDepth", COLOR + "/compressed", DEPTH_INFO, POINTS]
    topics += [DEPTH + "/depthwire", COLOR + "/depthwire", COLOR_INFO, "/tf"]
    listener = Peer(
        machine,
        {
            **dict.fromkeys(topics, "r"),
            COLOR: "s",
            DEPTH + "/compressedDepth": "rh",
            "/tf_static": "rl",
        },
    )
    publisher = machine.start("publish", HANDHELD)
    listener.await_messages(8)
    publisher.terminate()
    assert publisher.wait(PATIENCE) == 0

    pairs = [(topic, message) for topic in listener.topics for message in listener.received[topic]]
    given = pickle.dumps([(ros.type_of(topic), message) for topic, message in pairs])
    script = ROOT / "tests/e2e/read_ros_messages.py"
    decoded = pickle.loads(subprocess.check_output([ROSBAGS, script], input=given))
    by_topic = {topic: {} for topic in listener.topics}
    for (topic, _), fields in zip(pairs, decoded):
        assert fields["hash"][7:] in (ROOT / "io/ros/dds/node.c").read_text()
        stamp = fields.get("transforms", [fields])[0]["header"]["stamp"]
        by_topic[topic][stamp["sec"] * 10**9 + stamp["nanosec"]] = fields

    def nearest(topic):
        return by_topic[topic][min(by_topic[topic], key=lambda other: abs(other - stamp))]

    stamp = sorted(by_topic[POINTS])[-2]
    depth = np.frombuffer(nearest(DEPTH)["data"], "<u2").reshape(48, 64)
    assert nearest(DEPTH + "/compressedDepth")["data"][12:] == ros.rvl(depth)
    color = np.frombuffer(nearest(COLOR)["data"], "u1").reshape(48, 64, 3)
    jpeg = np.asarray(Image.open(io.BytesIO(nearest(COLOR + "/compressed")["data"])))
    assert np.abs(jpeg - color.astype(int)).mean() < 12
    cloud = np.frombuffer(nearest(POINTS)["data"], [("xyz", "3f4"), ("bgra", "4u1")])
    assert [field["name"] for field in nearest(POINTS)["fields"]] == ["x", "y", "z", "rgb"]
    assert np.nan_to_num(cloud["xyz"][:, 2]) == pytest.approx(depth.ravel() / 1000, abs=6e-4)
    painted = {tuple(bgra[2::-1]) for bgra in cloud["bgra"]} - {(128, 128, 128)}
    assert len(painted) > 100 and painted <= set(map(tuple, color.reshape(-1, 3)))
    edges = nearest("/tf")["transforms"] + nearest("/tf_static")["transforms"]
    tree = {edge["child_frame_id"]: edge["header"]["frame_id"] for edge in edges}
    assert tree[tree[nearest(POINTS)["header"]["frame_id"]]] == "world"


def test_stock_subscribers_that_come_late_get_whole_clouds_and_png_for_humble(machine):
    """A cloud is more than twenty times what their sockets hold."""
    publisher = machine.start("publish", "demo:640x480", "--rate", 10)
    eventually(lambda: "publishing" in publisher.log())
    listener = Peer(machine, dict.fromkeys([DEPTH + "/compressedDepth", POINTS], "r"))
    listener.await_messages(1)
    assert len(listener.received[POINTS][0]) > 640 * 480 * 16
    message = listener.received[DEPTH + "/compressedDepth"][0]
    start = message.index(b"\x89PNG")
    assert b"16UC1; compressedDepth\0" in message and message[start - 12 : start] == bytes(12)
    assert Image.open(io.BytesIO(message[start:])).size == (640, 480)


def test_static_peers_need_no_multicast(linked):
    robot, desk = linked
    local = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    robot.start("publish", HANDHELD, "--lan", ROS_STATIC_PEERS="192.0.2.2", **local)
    options = f"ros2:{DEPTH}", "--frames", 1, "--lan"
    desk.export(*options, ROS_STATIC_PEERS="127.0.0.1; 192.0.2.1;", **local).finish()
    assert "ROS_STATIC_PEERS" in desk.run("info", *options, status=2, ROS_STATIC_PEERS="a'b").log()


def test_a_guessed_lens_is_not_published_and_a_pose_is(machine, tmp_path):
    for number in range(2):
        (tmp_path / f"{number}.depth.png").write_bytes(png(MILLIMETRES))
    info = "/left/depth/camera_info"
    listener = Peer(machine, {info: "r", "/tf_static": "rl"})
    pose = "1,0,0,1, 0,1,0,2, 0,0,1,3, 0,0,0,1"
    options = "--loop", "--name", "left", "--pose", pose, "--parent", "table"
    publisher = machine.start("publish", tmp_path, *options)
    listener.await_messages(1)
    assert not any(listener.received[info][0][-260:]) and "not calibrated" in publisher.log()
    fixed = listener.received["/tf_static"][-1]
    assert b"table\0" in fixed and b"left_link\0" in fixed
    assert struct.unpack("<7d", fixed[-56:])[:3] == (1, 2, 3)


def test_our_transport_recovers_from_a_loss_and_never_shows_a_wrong_frame(machine):
    """Fast DDS passes the samples on, without one, and with one from another publisher."""
    own, other, relayed = (f"/{name}/depth/image_raw/depthwire" for name in ("a", "b", "c"))
    machine.start("publish", HANDHELD, "--name", "a", "--streams", "depth")
    machine.start("publish", HANDHELD, "--name", "b", "--streams", "depth", "--start", 9)
    export = machine.export(f"ros2:{relayed}", "--frames", 10)
    relay = Peer(machine, {own: "r", other: "r", relayed: "wr"})
    relay.await_subscribers()
    for count in range(200):
        eventually(lambda: min(len(relay.received[own]), len(relay.received[other])) > count)
        relay.send(relayed, relay.received[other if count == 8 else own][count])
        if export.poll() is not None:
            break
    frames = export.finish(3)
    truth = frames_of(HANDHELD, "--streams", "depth", "--frames", 600)
    index = {row["depth_device_ns"]: number for number, row in enumerate(truth.rows)}
    numbers = [index[row["depth_device_ns"]] for row in frames.rows]
    assert np.array_equal(frames.depth, truth.depth[numbers])
    assert frames.camera["depth"] == truth.camera["depth"] and frames.rows[0]["qw"]
    missing = numbers[-1] - numbers[0] + 1 - len(numbers)
    assert 0 < missing < 30 and f"{missing} frame" in export.log()


@pytest.mark.parametrize("topic", [DEPTH, DEPTH + "/depthwire"])
def test_a_publisher_that_is_killed_and_comes_back_is_counted(machine, topic):
    began = time.monotonic_ns()
    export = machine.export(f"ros2:{topic}")
    for killed in True, False:
        watcher = machine.export(f"ros2:{topic}", "--frames", 10 if killed else 25)
        publisher = machine.start("publish", HANDHELD, "--streams", "depth")
        watcher.finish(0, 3)
        if killed:
            eventually(export.has_begun)
            publisher.kill()
    export.send_signal(signal.SIGINT)
    frames = export.finish(3)
    missing = [int(row["missing"] or 0) for row in frames.rows]
    gap = missing.index(max(missing))
    due = (stamps(frames)[gap] - stamps(frames)[gap - 1]) / PERIOD - 1
    # The count goes by when the frames arrived, which on a busy machine is not by their stamps.
    assert due >= 1 and 1 <= missing[gap] <= (time.monotonic_ns() - began) / PERIOD
    device_times = [int(row["depth_device_ns"]) for row in frames.rows]
    assert device_times == sorted(set(device_times))


@pytest.mark.unsanitized
def test_eight_cameras_share_a_domain_and_are_discovered(machine):
    variables = {"ROS_DOMAIN_ID": "42"}
    topics = [f"/cam{number}/depth/image_raw" for number in range(8)]
    for number in range(8):
        machine.start("publish", HANDHELD, "--name", f"cam{number}", "--start", number, **variables)
    exports = [
        machine.export(f"ros2:{name}/depthwire", "--frames", 8, **variables) for name in topics
    ]
    truth = frames_of(HANDHELD, "--streams", "depth", "--frames", 1500)
    index = {row["depth_device_ns"]: number for number, row in enumerate(truth.rows)}
    for camera, export in enumerate(exports):
        frames = export.finish(0, 3)
        numbers = [index[row["depth_device_ns"]] for row in frames.rows]
        assert numbers[0] >= 30 * camera and np.array_equal(frames.depth, truth.depth[numbers])
        assert (export.returncode == 3) == (numbers[-1] - numbers[0] > 7)

    windows = itertools.count(0.2, 0.3)

    def discovered(**variables):
        found = machine.run("discover", "--json", "--seconds", next(windows), **variables).output
        return {entry["link"] for entry in json.loads(found)}

    ends = "", "/compressedDepth", "/depthwire"
    expected = {f"ros2:{topic}{end}" for topic in topics for end in ends}
    eventually(lambda: discovered(**variables), lambda found: found == expected)
    assert discovered() == set()


def test_nothing_leaves_the_machine_without_lan(linked):
    robot, desk = linked
    robot.shell("sysctl -w net.ipv6.conf.wire.disable_ipv6=1")
    robot.start("publish", HANDHELD, "--name", "private")
    robot.export("ros2:/private/depth/image_raw", "--frames", 2).finish()
    sockets = robot.shell("ss --udp --all --numeric --no-header").stdout.splitlines()
    assert sockets and all("%lo:" in line for line in sockets)
    counters = desk.shell("grep ^Udp: /proc/net/snmp; grep ^Ip: /proc/net/snmp").stdout.splitlines()
    assert dict(zip(counters[2].split(), counters[3].split()))["InReceives"] == "0"

    robot.start("publish", HANDHELD, "--lan")
    desk.export(f"ros2:{DEPTH}", "--frames", 2, "--lan").finish()
    robot.export(f"ros2:{DEPTH}", "--frames", 1).finish()
    stock = {"CYCLONEDDS_URI": "<Discovery><ParticipantIndex>none</ParticipantIndex></Discovery>"}
    robot.export("ros2:/private/depth/image_raw", "--frames", 1, "--lan", **stock).finish()
    found = desk.run("discover", "--lan", "--seconds", 0.3).output
    assert "private" not in found

    def naming(interface):
        return f"<General><Interfaces><NetworkInterface name='{interface}'/></Interfaces></General>"

    assert (
        "add --lan" in robot.run("publish", "demo", status=1, CYCLONEDDS_URI=naming("wire")).log()
    )
    source = "ros2:/private/depth/image_raw"
    robot.export(source, "--frames", 1, CYCLONEDDS_URI=naming("lo")).finish()


def test_large_raw_images_arrive_through_small_buffers_or_the_setting_is_named(machine):
    small = {"CYCLONEDDS_URI": "<Internal><SocketReceiveBufferSize max='208KiB'/></Internal>"}
    machine.start("publish", "demo", "--streams", "depth", "--rate", 30)
    assert machine.export(f"ros2:{DEPTH}", "--frames", 3, **small).finish(0, 3).depth.shape == (
        3,
        480,
        640,
    )

    topic = "/lossy/image_raw"
    export = machine.export(f"ros2:{topic}", "--frames", 40, **small)
    driver = Peer(machine, {topic: "w"})
    keep_sending(
        export,
        lambda count, stamp: count % 8
        and driver.send(topic, image(stamp, "", "16UC1", MILLIMETRES)),
    )
    assert "net.core.rmem_max" in export.log()


def test_wrong_names_are_refused(machine):
    for arguments, words in [
        (["info", "ros2:"], "name the topics"),
        (["info", "ros2:/a b"], "no name of a topic"),
        (["publish", "https://127.0.0.1:1/#token=0"], "for browsers"),
        (["publish", "demo", "--name", "3d"], "cannot name a camera"),
        (["publish", "demo", "--pose", "1,2,3"], "16 numbers"),
        (["publish", f"ros2:{DEPTH}"], "another --name"),
    ]:
        assert words in machine.run(*arguments, status=2).log()
    assert "no image has come" in machine.run("info", "ros2:/a", "--wait", status=1).log()
    assert "ROS_DOMAIN_ID" in machine.run("publish", "demo", status=2, ROS_DOMAIN_ID="233").log()
    assert "Bogus" in machine.run("publish", "demo", status=1, CYCLONEDDS_URI="<Bogus/>").log()


def test_cyclone_is_loaded_only_when_it_is_used():
    assert "libddsc" not in run("info", "demo", env={**os.environ, "LD_DEBUG": "files"}).stderr
