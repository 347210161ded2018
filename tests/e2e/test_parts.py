"""`record --split` and `--keep`, and a folder of parts as a source."""

import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timezone
from pathlib import Path

import numpy as np
import pytest
from harness import PATIENCE, command, eventually, frames_of, refusal, run, run_json, serving

SMALL = "demo:16x12"
DEPTH = np.full((2, 2), 1000, np.uint16)


def parts_of(folder):
    return sorted(folder.glob("2*Z.dwr"))


def size_of(folder):
    return sum(part.stat().st_size for part in parts_of(folder))


def sequences(frames):
    return [int(row["sequence"]) for row in frames.rows]


def record(folder, *options, frames=60):
    run("record", SMALL, folder, "--split", 0.2, "--frames", frames, *options)


@pytest.fixture(name="scene", scope="module")
def scene_frames():
    return frames_of(SMALL, "--frames", 60)


@pytest.fixture(name="parts")
def ten_parts(tmp_path):
    record(tmp_path / "parts é")
    return tmp_path / "parts é"


def test_the_folder_is_the_source_and_each_part_stands_alone(parts, scene):
    whole = frames_of(parts)
    assert np.array_equal(whole.depth, scene.depth) and np.array_equal(whole.color, scene.color)
    assert whole.rows == scene.rows
    assert len(parts_of(parts)) == 10
    assert np.array_equal(frames_of(parts_of(parts)[3]).depth, scene.depth[18:24])
    facts = run_json("info", parts)
    assert (facts["frames"], facts["missing_frames"]) == (60, 0)
    assert facts["seconds"] == pytest.approx(59 / 30)


@pytest.mark.parametrize("first", [5, 6, 59])
def test_a_start_is_found_on_either_side_of_a_cut(parts, scene, first):
    found = frames_of(parts, "--start", (first - 0.5) / 30, "--frames", 3, "--streams", "depth")
    assert np.array_equal(found.depth, scene.depth[first : first + 3])


@pytest.mark.parametrize("codec", ["native", "vp8"])
def test_coded_frames_are_cut_without_loss(tmp_path, codec):
    choice = ("--color-codec", codec)
    run("record", SMALL, tmp_path / "one.dwr", "--frames", 45, *choice)
    run("record", tmp_path / "one.dwr", tmp_path / "parts", "--split", 0.9)
    found, expected = frames_of(tmp_path / "parts"), frames_of(tmp_path / "one.dwr")
    assert len(parts_of(tmp_path / "parts")) == 2
    assert np.array_equal(found.color, expected.color)


@pytest.mark.parametrize("harm", ["delete", "scramble", "cut"])
def test_the_index_only_saves_time(parts, scene, harm):
    index = parts / ".depthwire-index"
    data = index.read_bytes()
    if harm == "delete":
        index.unlink()
    else:
        index.write_bytes(data[:999] if harm == "cut" else data[:300] + b"?" * 300 + data[600:])
    assert frames_of(parts).rows == scene.rows


def test_a_part_that_was_removed_or_cut_is_counted(parts):
    names = parts_of(parts)
    names[2].unlink()
    names[5].write_bytes(names[5].read_bytes()[: names[5].stat().st_size // 2])
    names[7].write_bytes(b"not a recording")
    found = sequences(frames_of(parts, status=3))
    lost = set(range(60)) - set(found)
    assert {*range(12, 18), 35, *range(42, 48)} <= lost <= {*range(12, 18), *range(31, 48)}
    facts = run_json("info", parts)
    assert (facts["frames"], facts["missing_frames"]) == (len(found), len(lost))


def test_other_recordings_in_a_folder_play_as_if_joined(tmp_path, scene):
    for name, start in ("take 10.dwr", 0.2), ("take 9.DWR", 0):
        run("record", SMALL, tmp_path / name, "--start", start, "--frames", 6)
    assert np.array_equal(frames_of(tmp_path).depth, scene.depth[:12])


def test_only_our_own_oldest_parts_are_deleted(tmp_path, parts, scene):
    folder = tmp_path / "kept"
    record(folder)
    first, renamed, *rest = parts_of(folder)
    others = [folder / "notes.txt", folder / "2001-01-01T00-00-00.000Z.dwr", first]
    others[0].write_text("mine")
    renamed.rename(others[1])
    shutil.copy(parts_of(parts)[0], first)
    keep = 4 * rest[0].stat().st_size
    record(folder, "--keep", f"{keep / 1000} kB")
    assert all(path.exists() for path in others) and not any(path.exists() for path in rest)
    for path in others:
        path.unlink()
    assert keep / 2 < size_of(folder) <= keep
    found = frames_of(folder)
    assert np.array_equal(found.depth, scene.depth[-len(found.depth) :])


def test_a_limit_that_the_disk_cannot_hold_is_told_at_once(tmp_path):
    said = run("record", SMALL, tmp_path, "--split", 1, "--keep", "999PB", "--frames", 1).stderr
    assert "will fill up before any is deleted" in said


def test_a_large_folder_stays_within_its_limit():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        options = ("--split", 0.01, "--keep", "170kB", "--frames", 300)
        run("record", "demo:4x4", folder, *options)
        assert 169000 < size_of(Path(folder)) <= 170000
        assert sequences(frames_of(folder)) == list(range(300 - len(parts_of(Path(folder))), 300))


def test_a_long_part_is_cut_early_to_stay_within_the_limit(tmp_path):
    run("record", SMALL, tmp_path / "kept", "--split", 3600, "--keep", "20KiB", "--frames", 90)
    assert 0 < size_of(tmp_path / "kept") <= 20 * 1024
    assert sequences(frames_of(tmp_path / "kept"))[-1] == 89


@pytest.mark.unsanitized
def test_a_part_in_use_stays_and_its_reader_counts_those_that_went(parts, depthwire, caplog):
    old = parts_of(parts)
    with depthwire.open(parts) as folder, depthwire.open(old[4]):
        record(parts, "--keep", "15kB")
        assert [part for part in old if part.exists()] == [old[0], old[4]]
        assert [frame.sequence for frame in folder] == [*range(6), *range(24, 30)]
        assert folder.missing == 48 and caplog.text.count("has been deleted") == 8
    record(parts, "--keep", "15kB")
    assert not any(part.exists() for part in old)


@pytest.mark.unsanitized
def test_parts_are_named_by_their_time_and_a_restart_is_a_counted_gap(tmp_path, depthwire):
    noon = datetime(2030, 5, 17, 12, tzinfo=timezone.utc).timestamp()
    # The clock of the last run has been set back by a day.
    for start in noon, noon + 10, noon - 86400:
        with depthwire.record(tmp_path / "p", split=1, frame_rate=2) as out:
            for i in range(4):
                out.write(DEPTH, time=i / 2, host_time=start + i / 2)
    assert [part.name[:-4] for part in parts_of(tmp_path / "p")] == [
        f"2030-05-17T12-00-{seconds}Z"
        for seconds in ("00.000", "01.000", "10.000", "11.000", "11.001", "12.001")
    ]
    with depthwire.open(tmp_path / "p") as source:
        assert [frame.sequence for frame in source] == [*range(4), *range(20, 28)]
        assert source.missing == 16
    with depthwire.open(tmp_path / "p", start=5) as source:
        assert source.read().sequence == 20
    assert run_json("info", tmp_path / "p")["first_date"] == "2030-05-17T12:00:00.000Z"
    text = run("info", parts_of(tmp_path / "p")[2]).stdout
    assert "date         2030-05-17 12:00:10 to 2030-05-17 12:00:10 UTC" in text


@pytest.mark.unsanitized
def test_seeks_in_any_order_give_the_frame_asked_for(parts, scene, depthwire):
    with depthwire.open(parts) as source:
        for index in random.Random(1).choices(range(60), k=100):
            source.seek(index)
            assert np.array_equal(source.read().depth, scene.depth[index])
        assert source.missing == 0


@pytest.mark.unsanitized
def test_memory_and_files_stay_flat_over_a_thousand_cuts(depthwire):
    program = """if True:
        import os, sys, time, depthwire, numpy
        def used():
            pages = int(open("/proc/self/statm").read().split()[1])
            print(pages * os.sysconf("SC_PAGESIZE"), len(os.listdir("/proc/self/fd")))
        with depthwire.record(sys.argv[1], split=1, keep="20kB", frame_rate=1) as out:
            for cut in range(1, 1301):
                out.write(numpy.ones((2, 2), "u2"), host_time=cut)
                if cut % 20 == 0:
                    name = time.strftime("/%FT%H-%M-%S.000Z.dwr", time.gmtime(cut))
                    while not os.path.exists(sys.argv[1] + name):
                        time.sleep(0.001)
                if cut % 1000 == 300:
                    used()
    """
    # In memory, since a disk takes its time over each part's sync.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        line = [sys.executable, "-c", program, folder]
        output = subprocess.check_output(line, timeout=PATIENCE)
        assert Path(folder, ".depthwire-index").stat().st_size < 30000
    memory, files, later_memory, later_files = map(int, output.split())
    assert later_files < files + 20 and later_memory - memory < 500000


def test_a_killed_recorder_leaves_every_frame_and_the_next_goes_on(tmp_path):
    folder, chance, count = tmp_path / "parts", random.Random(2), 0
    for _ in range(4):
        before = len(parts_of(folder))
        line = command("record", SMALL, folder, "--split", 0.1, "--rate", 1000)
        with subprocess.Popen(line) as recorder:
            eventually(lambda: len(parts_of(folder)) > before + 2)
            time.sleep(chance.random() / 50)
            recorder.kill()
        frames = run_json("info", folder)["frames"]
        assert frames >= count + 3 * (len(parts_of(folder)) - before - 1)
        count = frames
    result = subprocess.run(
        command("export", folder, "-", "--format", "raw", "--streams", "depth"), capture_output=True
    )
    assert len(result.stdout) == count * 16 * 12 * 2 and b"damaged" not in result.stderr
    record(folder, "--keep", "15kB")
    assert size_of(folder) <= 15000


def test_a_full_disk_ends_the_recording_and_loses_no_frame_that_fitted(tmp_path, scene):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("needs mount namespaces")
    script = """mount -t tmpfs -o size=40k none disk && for run in 1 2; do
        "$0" record "$1" disk/parts --split 0.2 --frames 60; echo $?; done; cp -r disk/parts .
        "$0" record "$1" disk/parts --split 0.2 --frames 6 --keep 12kB; echo $?"""
    (tmp_path / "disk").mkdir()
    line = ["unshare", "-rm", "sh", "-c", script, *command(SMALL)]
    result = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout.split() == ["1", "1", "0"] and result.stderr.count("No space left") == 2
    found = frames_of(tmp_path / "parts")
    assert len(found.depth) > 6 * (len(parts_of(tmp_path / "parts")) - 1) > 0
    assert np.array_equal(found.depth, scene.depth[: len(found.depth)])


@pytest.mark.parametrize("split", [(), ("--split", 0.2)])
def test_a_server_records_again_when_the_disk_has_room(tmp_path, split):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("needs mount namespaces")
    script = """mount -t tmpfs -o size=4m none disk && fallocate -l 4080k disk/filler
        "$@" 2>log & until grep -q "No space left" log; do sleep 0.02; done
        rm disk/filler; until grep -q "the recording goes on" log; do sleep 0.02; done
        kill $!; wait $! && cp -r disk/out ."""
    (tmp_path / "disk").mkdir()
    line = command("serve", SMALL, "--listen", "127.0.0.1:0", "--rate", 200, "--record", "disk/out")
    line = ["unshare", "-rm", "sh", "-c", script, "sh", *line, *map(str, split)]
    subprocess.run(line, cwd=tmp_path, check=True, timeout=PATIENCE)
    count = int(re.search(r"recorded (\d+) frames", (tmp_path / "log").read_text()).group(1))
    assert sequences(frames_of(tmp_path / "out")) == list(range(count))


def test_a_server_records_in_parts_and_keeps_the_folder_to_itself(tmp_path):
    folder = tmp_path / "parts"
    with serving(SMALL, "--record", folder, "--split", 0.1, "--keep", "1GB") as server:
        eventually(lambda: len(parts_of(folder)) > 2)
        assert "another program is recording" in refusal("record", SMALL, folder, "--split", 1)
        assert run_json("info", folder)["frames"] >= 6
        server.process.send_signal(signal.SIGTERM)
        server.process.wait(PATIENCE)
        count = int(re.search(r"recorded (\d+) frames", server.log()).group(1))
    assert sequences(frames_of(folder)) == list(range(count))


@pytest.mark.unsanitized
def test_a_program_can_wait_for_a_server_that_is_not_up_yet(depthwire):
    with serving(SMALL) as gone:
        pass
    with depthwire.open(gone.link, wait=True) as source:
        with pytest.raises(TimeoutError):
            source.read(timeout=0.05)
        with serving(SMALL, listen=f"127.0.0.1:{gone.port}"):
            assert source.read(timeout=PATIENCE).depth.shape == (12, 16)


@pytest.mark.parametrize(
    "options, cause",
    [
        (("--keep", "1GB"), "needs --split"),
        (("--split", "0"), "--split takes a number"),
        *((("--split", 1, "--keep", size), "its unit") for size in ("10", "7d", "1,5GB", "-1G")),
    ],
)
def test_a_wrong_option_is_named_and_nothing_is_made(tmp_path, options, cause):
    assert cause in refusal("record", SMALL, tmp_path / "parts", *options, status=2)
    assert not (tmp_path / "parts").exists()


def test_a_folder_is_not_made_in_vain_nor_recorded_into_itself(tmp_path, parts):
    refusal("record", tmp_path / "absent.dwr", tmp_path / "new", "--split", 1)
    assert not (tmp_path / "new").exists()
    assert "needs a folder" in refusal("record", SMALL, parts_of(parts)[0], "--split", 1, status=2)
    assert "source itself" in refusal("serve", parts, "--record", parts, "--split", 1, status=2)
    assert "needs --record" in refusal("serve", SMALL, "--split", 1, status=2)
