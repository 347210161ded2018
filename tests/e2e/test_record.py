"""`record`, and a .dwr file as a source."""

import hashlib
import resource
import signal
import struct
import subprocess
import zlib

import numpy as np
import pytest
import wire
from harness import (
    PATIENCE,
    ROOT,
    clip,
    command,
    eventually,
    frames_of,
    read_raw,
    refusal,
    run,
    serving,
)

SMALL = "demo:64x48"
PIPELINES = ROOT / "tests/data/pipelines"
IMAGE, MARK = 2, 64
IMAGE_FIELDS_SIZE = 42


def messages(path):
    """Each message as (offset, type, payload), read as the specification says."""
    data, offset = path.read_bytes(), 0
    while offset < len(data):
        magic, kind, size, checksum, own = struct.unpack_from("<3sBIII", data, offset)
        payload = data[offset + 16 : offset + 16 + size]
        assert magic == b"DW\2" and own == zlib.crc32(data[offset : offset + 12])
        assert checksum == zlib.crc32(payload)
        yield offset, kind, payload
        offset += 16 + size


def packets(path):
    return [payload[IMAGE_FIELDS_SIZE:] for _, kind, payload in messages(path) if kind == IMAGE]


def assert_same(found, expected, part=slice(None)):
    for stream in "depth", "color":
        images = getattr(expected, stream)
        assert np.array_equal(getattr(found, stream), None if images is None else images[part])
    unnumbered = [
        [{**row, "frame": 0} for row in rows] for rows in (found.rows, expected.rows[part])
    ]
    assert unnumbered[0] == unnumbered[1]
    assert found.camera == expected.camera


@pytest.fixture(name="scene", scope="module")
def scene_frames():
    return frames_of(SMALL, "--frames", 100)


@pytest.fixture(name="recording")
def small_recording(tmp_path):
    run("record", SMALL, tmp_path / "small.dwr", "--frames", 100)
    return tmp_path / "small.dwr"


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["table", "walk", "room", "handheld", "tof"])
def test_every_clip_comes_back_exactly(tmp_path, name):
    run("record", clip(name), tmp_path / "clip.dwr")
    assert_same(frames_of(tmp_path / "clip.dwr"), frames_of(clip(name)))
    if name == "table":
        dump = sum(path.stat().st_size for path in clip(name).iterdir())
        assert (tmp_path / "clip.dwr").stat().st_size <= dump / 7


def test_a_recording_of_version_1_still_opens():
    """Users have such files. If this fails, mend the reader and leave the file as it is."""
    found = frames_of(ROOT / "tests/data/version1.dwr")
    digest = hashlib.sha256(found.depth.tobytes() + found.color.tobytes()).hexdigest()
    assert digest == "f8f0b60b393284963a4d0dc7c304859cbcf6837cfc310dd6f3e99e0fc659f93f"
    assert [int(row["depth_device_ns"]) for row in found.rows] == [
        index * 10**9 // 30 for index in range(32)
    ]
    depth = found.camera["depth"]
    assert (depth["units_per_metre"], round(depth["fx"], 2), depth["cy"]) == (1000, 57.58, 23.5)


@pytest.mark.parametrize(
    "name, digest",
    [
        *((codec, "1dc6f6a1d85efefc") for codec in ("none", "rle", "lz4", "zlib")),
        ("median", "b33be99757bb52e7"),
        ("dct", "2a9fdee038806cab"),
        ("dwt", "23f4b2d490c9bf75"),
        ("dither", "1bbc73fbc11c19f4"),
        ("vp8", "3e1257b3b846eae8"),
    ],
)
def test_each_pipeline_of_version_1_still_gives_the_same_pixels(name, digest):
    found = frames_of(PIPELINES / f"{name}.dwr")
    pixels = b"".join(x.tobytes() for x in (found.depth, found.color) if x is not None)
    assert hashlib.sha256(pixels).hexdigest()[:16] == digest


def test_jpeg_of_version_1_still_opens():
    """Its last bits depend on the JPEG library."""
    found, exact = (frames_of(PIPELINES / name).color for name in ("jpeg.dwr", "none.dwr"))
    assert np.abs(found.astype(int) - exact).mean() < 12


def test_replay_starts_stops_and_loops(recording, scene):
    assert_same(frames_of(recording), scene)
    assert_same(frames_of(recording, "--start", 1.5, "--seconds", 1), scene, slice(45, 75))
    looped = frames_of(recording, "--start", 3, "--loop", "--frames", 25)
    assert np.array_equal(looped.depth, scene.depth[90 + np.arange(25) % 10])
    assert [int(row["sequence"]) for row in looped.rows] == list(range(90, 115))
    assert "past the last frame" in refusal("info", recording, "--start", 4, status=2)


def test_marks_are_as_specified(recording):
    marks = [(offset, payload) for offset, kind, payload in messages(recording) if kind == MARK]
    counts = [(0, 0), (30, 10**9), (60, 2 * 10**9), (90, 3 * 10**9), (100, 3_300_000_000)]
    places = [struct.pack("<BBQq", 1, 3, *count) if count[0] else bytes(9) for count in counts]
    links = [[], [0], [0, 1], [0, 2], [0, 2, 3]]
    for number, ((offset, payload), linked) in enumerate(zip(marks, links, strict=True)):
        expected = bytes([number == 4]) + places[number] + bytes([len(linked)])
        expected += b"".join(struct.pack("<Q", offset - marks[n][0]) + places[n] for n in linked)
        assert payload[8:] == expected + bytes(8)


@pytest.mark.parametrize("profile", ["exact", "live", "thin"])
def test_coded_frames_are_passed_on(tmp_path, profile):
    first, second = tmp_path / "first.dwr", tmp_path / "second.dwr"
    run("record", SMALL, first, "--frames", 70, "--profile", profile)
    copied = run("record", first, second)
    assert packets(second) == packets(first)
    assert ("not exact" in copied.stderr) == (profile != "exact")

    run("record", first, second, "--force", "--start", 0.5, "--streams", "depth")
    assert np.array_equal(frames_of(second).depth, frames_of(first).depth[15:])


def test_a_server_is_recorded_whole_at_both_ends(tmp_path, recording, scene):
    with serving(recording, "--once", "--rate", "max", "--record", tmp_path / "host.dwr") as server:
        run("record", server.link, tmp_path / "client.dwr")
        server.process.wait(PATIENCE)
    for name in "host.dwr", "client.dwr":
        assert_same(frames_of(tmp_path / name), scene)


@pytest.mark.parametrize("rate", ["max", 200])
def test_a_replay_is_entered_between_keys_in_a_stream_that_nobody_took(recording, scene, rate):
    with serving(recording, "--loop", "--rate", rate) as server:
        frames_of(server.link, "--streams", "depth", "--frames", 10)
        for options in (), ("--depth-codec", "lz4", "--color-codec", "rle"):
            found = frames_of(server.link, "--frames", 5, *options)
            places = [int(row["sequence"]) % len(scene.rows) for row in found.rows]
            assert np.array_equal(found.depth, scene.depth[places])
            assert np.array_equal(found.color, scene.color[places])


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, signal.SIGHUP])
def test_a_stopped_recorder_leaves_a_file_that_plays(tmp_path, scene, stop):
    path = tmp_path / "stopped.dwr"
    line = ["env", "--default-signal=HUP", *command("record", SMALL, path)]
    with subprocess.Popen(line, stderr=subprocess.PIPE) as recorder:
        eventually(lambda: path.exists() and path.read_bytes().count(b"DW\2\2") > 12)
        recorder.send_signal(stop)
        assert recorder.wait(PATIENCE) == (-stop if stop == signal.SIGKILL else 0)
    assert_same(frames_of(path, "--frames", 6), scene, slice(6))
    assert ("cut short" in run("info", path).stderr) == (stop == signal.SIGKILL)


def test_a_full_disk_is_told_and_keeps_what_fitted(tmp_path, recording, scene):
    ends = [at + 16 + len(payload) for at, kind, payload in messages(recording) if kind == IMAGE]
    room = ends[2 * 40 + 1] + 100

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    line = refusal("record", SMALL, tmp_path / "full.dwr", "--frames", 100, preexec_fn=limit)
    assert "File too large" in line
    assert_same(frames_of(tmp_path / "full.dwr"), scene, slice(41))


@pytest.mark.unsanitized
def test_a_disk_that_is_full_at_the_start_leaves_no_file(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    refusal("record", SMALL, tmp_path / "empty.dwr", "--frames", 1, preexec_fn=limit)
    assert not (tmp_path / "empty.dwr").exists()


def test_damage_is_told_and_passed_over(tmp_path, recording, scene):
    images = [offset for offset, kind, _ in messages(recording) if kind == IMAGE]
    data = bytearray(recording.read_bytes())
    data[images[2 * 40] + 60] ^= 4
    recording.write_bytes(data)
    told = run("export", recording, tmp_path / "raw", "--format", "raw", status=3).stderr
    assert "frames 40 to 59 are lost" in told and "20 frames" in told
    assert np.array_equal(
        read_raw(tmp_path / "raw").depth, np.delete(scene.depth, range(40, 60), 0)
    )


def test_export_stops_where_the_format_changes_and_tells_how_to_go_on(tmp_path, recording):
    run("record", "demo:32x24", tmp_path / "other.dwr", "--frames", 100)
    ours, others = list(messages(recording)), list(messages(tmp_path / "other.dwr"))
    recording_id, second = ours[0][2][:8], 2 + 2 * 30
    with open(tmp_path / "both.dwr", "wb") as both:
        for _, kind, payload in ours[:second] + others[second:]:
            payload = recording_id + payload[8:] if kind == MARK else payload
            header = struct.pack("<3sBII", b"DW\2", kind, len(payload), zlib.crc32(payload))
            both.write(header + struct.pack("<I", zlib.crc32(header)) + payload)

    line = refusal("export", tmp_path / "both.dwr", tmp_path / "raw", "--format", "raw")
    assert read_raw(tmp_path / "raw").depth.shape == (30, 48, 64)
    assert frames_of(tmp_path / "both.dwr", *line.split()[-2:]).depth.shape == (70, 24, 32)


def test_nothing_is_overwritten_without_force(tmp_path, recording):
    before = recording.read_bytes()
    assert "--force" in refusal("record", SMALL, recording, "--frames", 1)
    assert "source itself" in refusal("record", recording, recording, "--force", status=2)
    assert "no such" in refusal("record", tmp_path / "absent", recording, "--force")
    assert recording.read_bytes() == before
    run("record", SMALL, recording, "--frames", 1, "--force")
    assert len(packets(recording)) == 2


def test_a_recording_goes_to_a_pipe(tmp_path, scene):
    (tmp_path / "piped").write_bytes(run("record", SMALL, "-", "--frames", 5, text=False).stdout)
    assert_same(frames_of(tmp_path / "piped"), scene, slice(5))


def test_other_files_are_refused_by_name(tmp_path):
    newer = struct.pack("<3sBII", b"DW\3", MARK, 0, 0)
    for content, cause in [
        (b"", "empty"),
        (b"hello", "not a depthwire recording"),
        (b"DWG" * 100_000, "not a depthwire recording"),
        (newer + struct.pack("<I", zlib.crc32(newer)), "version 3"),
    ]:
        (tmp_path / "other.dwr").write_bytes(content)
        assert cause in refusal("info", tmp_path / "other.dwr")


def test_frames_that_hold_only_the_other_stream_are_no_gap(tmp_path):
    folder, file, again = tmp_path / "tum", tmp_path / "both.dwr", tmp_path / "depth.dwr"
    run("export", SMALL, folder, "--format", "tum", "--frames", 12)
    lines = (folder / "depth.txt").read_text().splitlines(keepends=True)
    (folder / "depth.txt").write_text("".join(lines[:-6] + lines[-3:]))
    run("record", folder, file)
    with serving(file, "--once", "--rate", "max") as server:
        assert "missing" not in run("record", server.link, again, "--streams", "depth").stderr
    for source in file, again:
        out = tmp_path / source.stem
        said = run("export", source, out, "--format", "raw", "--streams", "depth").stderr
        assert "missing" not in said and len(read_raw(out).depth) == 9


def test_seconds_are_the_cameras_on_a_link_that_is_too_slow(tmp_path):
    # A frame is 15 kB, so the link carries five of them a second.
    plain = ("--depth-codec", "none", "--color-codec", "none")
    with serving(SMALL) as server, wire.proxy(server.port, megabits=0.6) as port:
        result = run(
            "record", f"tcp://127.0.0.1:{port}", tmp_path / "a.dwr", "--seconds", 0.5, *plain
        )
    assert len(frames_of(tmp_path / "a.dwr").rows) >= 7, result.stderr


def test_a_recording_cut_in_its_first_frame_has_no_frames(tmp_path):
    path = tmp_path / "a.dwr"
    run("record", "demo:64x48", path, "--frames", 1)
    path.write_bytes(path.read_bytes()[:2000])
    assert "frames       0 in" in run("info", path).stdout
