"""FILE.mcap as a source: our exports, and the bags of other writers."""

import base64
import gzip
import json
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import ros_messages as ros
from harness import PATIENCE, ROOT, frames_of, refusal, run, run_json
from wire import DESCRIPTION

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
ROSBAGS = CACHE / "depthwire/rosbags/bin/python"
COUNT, START, PERIOD = 12, 1_700_000_000 * 10**9, 40_000_000
DEPTH = np.random.default_rng(1).integers(1, 9000, (COUNT, 6, 8), "<u2")
COLOR = np.random.default_rng(2).integers(0, 256, (COUNT, 6, 8, 3), "u1")
HANDHELD = "demo:handheld:32x24"


def write_bag(path, messages, compression="", **options):
    """With Foxglove's library. `messages` are (topic, log time, bytes); `options` are its own."""
    if not (ROOT / "node_modules/@mcap").is_dir():
        pytest.skip("needs npm install")
    rows = [
        (topic, ros.type_of(topic), str(time), base64.b64encode(data).decode())
        for topic, time, data in messages
    ]
    job = {"options": {"chunkSize": 3000, **options}, "compression": compression, "messages": rows}
    writer = ["node", Path(__file__).with_name("write_mcap.mjs")]
    path.write_bytes(
        subprocess.check_output(writer, input=json.dumps(job).encode(), timeout=PATIENCE)
    )
    return path


def raw_depth(stamp, pixels):
    return ros.image(stamp, "eye", "16UC1", pixels)


def png_depth(stamp, pixels):
    return ros.compressed(stamp, "eye", "16UC1; compressedDepth png", bytes(12) + ros.png(pixels))


def rvl_depth(stamp, pixels):
    return ros.compressed(stamp, "eye", "16UC1; compressedDepth rvl", bytes(12) + ros.rvl(pixels))


def camera(name="/cam", frames=range(COUNT), depth=raw_depth, transport="", focal=9):
    """Colour is logged two frames late, and the robot's pose five times a second."""
    messages = [("/tf_static", START, ros.transforms(START, ("base", "eye", (0.5, 0, 0))))]
    for i in range(0, COUNT + 5, 5):
        stamp = START + i * PERIOD
        messages.append(("/tf", stamp, ros.transforms(stamp, ("odom", "base", (i, 0, 0)))))
    for i in frames:
        stamp = START + i * PERIOD
        color = ros.image(stamp + 1000, "eye", "bgr8", COLOR[i, ..., ::-1])
        messages += [
            (f"{name}/depth/image_raw{transport}", stamp + 5, depth(stamp, DEPTH[i])),
            (
                f"{name}/depth/camera_info",
                stamp + 6,
                ros.camera_info("eye", (6, 8), (focal, focal, 4, 3), [0] * 5),
            ),
            (f"{name}/color/image_raw", stamp + 2 * PERIOD + 7, color),
            ("/chatter", stamp, ros.cdr("hello")),
        ]
    return sorted(messages, key=lambda message: message[1])


def column(frames, name):
    return [row[name] for row in frames.rows]


def check(frames, kept=range(COUNT)):
    assert np.array_equal(frames.depth, DEPTH[kept]) and np.array_equal(frames.color, COLOR[kept])
    assert column(frames, "depth_device_ns") == [str(START + i * PERIOD) for i in kept]
    assert np.allclose(np.array(column(frames, "tx"), float), kept)
    assert (frames.camera["depth"]["fx"], frames.camera["frame_rate"]) == (9, 25)


# ---- Other writers ----


@pytest.mark.parametrize(
    "compression, options",
    [
        ("", {}),
        ("lz4", {}),
        ("zstd", {}),
        ("", {"useChunks": False}),
        ("zstd", {"useMessageIndex": False, "useChunkIndex": False}),
        ("lz4", {"repeatChannels": False, "repeatSchemas": False, "useStatistics": False}),
    ],
)
def test_every_form_of_container(tmp_path, compression, options):
    bag = write_bag(tmp_path / "a.MCAP", camera(), compression, **options)
    check(frames_of(bag))
    check(frames_of(bag, "--start", 0.28), range(7, COUNT))
    assert run_json("info", bag)["frames"] == COUNT


@pytest.mark.parametrize("depth", [png_depth, rvl_depth])
def test_compressed_depth_stored_topic_by_topic(tmp_path, depth):
    messages = sorted(camera(depth=depth, transport="/compressedDepth"), key=lambda each: each[0])
    check(frames_of(write_bag(tmp_path / "a.mcap", messages)))


def stored_zstd(data):
    """A frame with one block that is not compressed."""
    return b"\x28\xb5\x2f\xfd\x20" + struct.pack("<BHB", len(data), len(data) << 3 | 1, 0) + data


@pytest.mark.parametrize("compress", [gzip.compress, stored_zstd])
def test_the_zstd_transport_is_read_and_an_unknown_one_passed_over(tmp_path, compress):
    def depth(stamp, pixels):
        return ros.zstd_image(stamp, "eye", "16UC1", pixels, compress)

    unknown = "/cam/color/image_raw/avif", START, ros.compressed(START, "eye", "avif", b"1234")
    messages = [*camera(depth=depth, transport="/zstd"), unknown]
    check(frames_of(write_bag(tmp_path / "a.mcap", messages)))


def test_our_own_transport_seeks_from_a_key_frame(tmp_path):
    source = "demo:16x12", "--streams", "depth", "--frames", COUNT
    run("record", source[0], tmp_path / "a.dwr", *source[1:], "--key-every", 7)
    file, wire = (tmp_path / "a.dwr").read_bytes(), {}
    at = file.index(b"DW")
    while file[at : at + 2] == b"DW":
        kind, size = struct.unpack_from("<BI", file, at + 3)
        wire.setdefault(kind, []).append(file[at : at + 16 + size])
        at += 16 + size
    images = next(each for each in wire.values() if len(each) == COUNT)
    description = wire[DESCRIPTION][0]
    samples = (bytes(8) + description * (i % 7 == 0) + image for i, image in enumerate(images))
    messages = [
        (
            "/d/image_raw/depthwire",
            i * PERIOD,
            ros.compressed(i * PERIOD, "eye", "16UC1; depthwire", x),
        )
        for i, x in enumerate(samples)
    ]
    bag, expected = write_bag(tmp_path / "a.mcap", messages), frames_of(*source).depth
    assert np.array_equal(frames_of(bag).depth, expected)
    for first in 5, 11:
        assert np.array_equal(frames_of(bag, "--start", first * 0.0399).depth, expected[first:])


def test_a_folder_of_split_files_is_one_bag(tmp_path):
    messages = camera()
    write_bag(tmp_path / "bag_9.mcap", messages[:20])
    write_bag(tmp_path / "bag_10.mcap", messages[20:], useChunks=False)
    check(frames_of(tmp_path))


def test_rosbags_reads_our_export_and_we_read_its_copy(tmp_path):
    if not ROSBAGS.exists():
        pytest.skip("needs rosbags, which 'tools/setup test' installs with micromamba")
    run("export", HANDHELD, tmp_path / "a.mcap", "--frames", 4)
    for mode in "STORAGE", "MESSAGE":
        copier = [ROSBAGS, Path(__file__).with_name("copy_bag.py"), tmp_path / "a.mcap"]
        subprocess.run([*copier, tmp_path / mode, mode], check=True, timeout=PATIENCE)
    ours, theirs = frames_of(tmp_path / "a.mcap"), frames_of(tmp_path / "STORAGE")
    assert np.array_equal(ours.depth, theirs.depth) and np.array_equal(ours.color, theirs.color)
    for stream in "depth", "color", "infrared", "confidence":
        assert theirs.camera[stream]["fx"] == ours.camera[stream]["fx"]
    assert "ros2 bag convert" in run("info", tmp_path / "MESSAGE", status=1).stderr


@pytest.mark.unsanitized
def test_a_sought_frame_is_the_one_that_reading_gives(tmp_path, depthwire):
    with depthwire.open(write_bag(tmp_path / "a.mcap", camera(), "zstd")) as bag:
        assert len(bag) == len(list(bag)) == COUNT
        for i in np.random.default_rng(3).integers(0, COUNT, 40).tolist():
            frame = bag[i]
            assert np.array_equal(frame.depth, DEPTH[i]) and np.array_equal(frame.color, COLOR[i])
            assert frame.pose[0][3] == pytest.approx(i)


# ---- Topics ----


def test_of_two_cameras_one_must_be_named(tmp_path):
    small = ros.image(START, "eye", "rgb8", COLOR[0, :2])
    others = [
        *camera("/left", focal=7),
        ("/cam/depth/image_raw/compressedDepth", START, png_depth(START, DEPTH[1])),
        ("/cam/ir/image_raw", START, raw_depth(START, DEPTH[1])),
        ("/webcam/image_raw", START, small),
    ]
    bag = write_bag(tmp_path / "a.mcap", camera() + others)
    told = refusal("info", bag, status=2)
    assert told.endswith("--depth-topic: /cam/depth/image_raw, /left/depth/image_raw")
    check(frames_of(bag, "--depth-topic", "cam/depth/image_raw"))
    assert frames_of(bag, "--color-topic", "/left/color/image_raw").camera["depth"]["fx"] == 7
    assert "/webcam/image_raw" in refusal("info", bag, "--depth-topic", "/no", status=2)
    wrong = "--depth-topic", "/webcam/image_raw", "--streams", "depth"
    assert "'rgb8' cannot be depth" in refusal("info", bag, *wrong)


def test_what_is_no_bag_of_images_is_refused(tmp_path):
    chatter = [each for each in camera() if each[0] == "/chatter"]
    assert "no ROS 2 images" in refusal("info", write_bag(tmp_path / "a.mcap", chatter))
    for content in b"", b"#ROSBAG V2.0\n":
        (tmp_path / "b.mcap").write_bytes(content)
        assert "does not start as an MCAP" in refusal("info", tmp_path / "b.mcap")
    (tmp_path / "humble").mkdir()
    (tmp_path / "humble/a.db3").write_bytes(b"SQLite format 3")
    for path in "humble", "humble/a.db3":
        assert "ros2 bag convert" in refusal("info", tmp_path / path)


# ---- Loss ----


def test_a_dropped_image_is_counted(tmp_path):
    kept = [*range(6), *range(8, COUNT)]
    frames = frames_of(write_bag(tmp_path / "a.mcap", camera(frames=kept)), status=3)
    check(frames, kept)
    assert frames.camera["missing_frames"] == 2


@pytest.mark.parametrize("options", [{}, {"useChunks": False}])
def test_a_cut_bag_is_read_up_to_the_cut(tmp_path, options):
    bag = write_bag(tmp_path / "a.mcap", camera(), **options)
    whole = bag.read_bytes()
    for count in 1, 6, 11:
        bag.write_bytes(whole[: whole.index(DEPTH[count].tobytes()) + 9])
        frames = frames_of(bag, "--streams", "depth", status=3)
        assert np.array_equal(frames.depth, DEPTH[:count])
    assert "cut short" in run("record", bag, tmp_path / "a.dwr", status=3).stderr


def chunk_places(file):
    at = 8
    while file[at] != 0x0F:
        if file[at] == 6:
            yield at
        at += 9 + int.from_bytes(file[at + 1 : at + 9], "little")


@pytest.mark.parametrize("into, lost", [(7, 0), (7, 4), (31, 2), (300, 0), (300, 4)])
def test_a_damaged_chunk_costs_only_its_frame(tmp_path, into, lost):
    """The bytes are of its length, its size and its content."""
    bag = tmp_path / "a.mcap"
    run("export", HANDHELD, bag, "--frames", 5)
    expected, file = frames_of(bag).depth, bytearray(bag.read_bytes())
    file[list(chunk_places(file))[lost] + into] ^= 0x10
    bag.write_bytes(file)
    frames = frames_of(bag, status=0 if into == 7 else 3)
    assert np.array_equal(frames.depth, expected if into == 7 else np.delete(expected, lost, 0))
    assert frames.camera.get("missing_frames") == (None if into == 7 else 1)


# ---- Our exports ----


def test_an_export_reads_back_as_it_was(tmp_path):
    source = HANDHELD, "--frames", 6, "--depth-scale", 1000, "--profile", "live"
    run("export", source[0], tmp_path / "a.mcap", *source[1:])
    before, after = frames_of(*source), frames_of(tmp_path / "a.mcap")
    assert np.array_equal(before.depth, after.depth) and np.array_equal(before.color, after.color)
    assert {**before.camera, "name": ""} == {**after.camera, "name": ""}
    for name in "depth_device_ns", "color_device_ns", "depth_host_ns":
        assert column(before, name) == column(after, name)
    for name in "tx", "ty", "tz", "qx", "qy", "qz", "qw":
        assert np.allclose(*(np.array(column(each, name), float) for each in (before, after)))


def test_an_export_keeps_its_gaps(tmp_path):
    kept = [*range(6), *range(8, COUNT)]
    bag = write_bag(tmp_path / "a.mcap", camera(frames=kept))
    run("export", bag, tmp_path / "b.mcap", status=3)
    frames = frames_of(tmp_path / "b.mcap", status=3)
    check(frames, kept)
    assert column(frames, "sequence") == [str(i) for i in kept]
    assert run_json("info", tmp_path / "b.mcap")["missing_frames"] == 2
