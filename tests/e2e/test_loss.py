"""Nothing is destroyed, and frames delivered plus frames reported missing are the frames made."""

import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
import wire
from harness import (
    BUILD,
    PATIENCE,
    command,
    contents,
    eventually,
    frames_of,
    refusal,
    run,
    run_json,
    serving,
)
from PIL import Image

TINY = "demo:16x12"
MADE = 90
IMAGE_HEADER = b"DW\2\2"


def counts(said, status):
    """The frames saved and the frames missing, by the summary, which the status must agree with."""
    saved = int(re.search(r"(?:recorded|wrote) (\d+) frame", said).group(1))
    lost = re.search(r"(\d+) frames? went missing", said)
    assert status == (3 if lost else 0), said
    return saved, int(lost.group(1)) if lost else 0


def save(*arguments):
    result = subprocess.run(command(*arguments), capture_output=True, text=True, timeout=PATIENCE)
    return counts(result.stderr, result.returncode)


def start(*arguments):
    return subprocess.Popen(command(*arguments), stderr=subprocess.PIPE, text=True)


def finish(process):
    said = process.communicate(timeout=PATIENCE)[1]
    return counts(said, process.returncode)


def await_images(path, count):
    eventually(lambda: path.exists() and path.read_bytes().count(IMAGE_HEADER) >= count)


def sequences(source, folder):
    save("export", source, folder, "--format", "raw", "--force")
    rows = (folder / "frames.csv").read_text().splitlines()[1:]
    return [int(row.split(",")[1]) for row in rows]


@pytest.fixture(name="made", scope="module")
def made_recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("loss") / "made.dwr"
    run("record", TINY, path, "--frames", MADE, "--key-every", 10)
    return path


def damage(path, chance):
    """Flips a bit, or takes bytes out, anywhere but in the last mark, which holds the total."""
    data = bytearray(path.read_bytes())
    at = chance.choice([chance.randrange(900), chance.randrange(data.rindex(b"DW\2\x40") - 40)])
    if chance.random() < 0.5:
        data[at] ^= 1 << chance.randrange(8)
    else:
        del data[at : at + chance.randrange(1, 40)]
    path.write_bytes(data)


def through_a_bad_link(source, out, chance):
    """Stalls and cuts the connection, early enough that the server is still there afterwards."""
    mishaps = sorted(chance.sample(range(3, 25), 3))
    images = 0

    def mistreat(data):
        nonlocal images
        images += data.count(IMAGE_HEADER)
        if mishaps and 1 < images - data.count(IMAGE_HEADER) >= mishaps[0] and images < 30:
            mishaps.pop(0)
            if chance.random() < 0.5:
                raise ConnectionResetError
            time.sleep(0.1)
        return data

    with serving(source, "--rate", "max") as server, wire.proxy(server.port, down=mistreat) as port:
        return save("record", f"tcp://127.0.0.1:{port}", out, "--key-every", 10)


@pytest.mark.parametrize("seed", range(6))
def test_every_frame_is_delivered_or_counted(tmp_path, made, seed):
    chance = random.Random(seed)
    source, total = shutil.copyfile(made, tmp_path / "0.dwr"), MADE
    for step in range(1, 6):
        out = tmp_path / f"{step}.dwr"
        mishap = chance.choice(["damage", "damage", "join", "kill", "export", "link"])
        if step == 1 and seed % 2:
            mishap = "link"
        if mishap == "damage":
            damage(source, chance)
        elif mishap == "join":
            source.write_bytes(source.read_bytes() + made.read_bytes())
            total += MADE
        elif mishap == "kill":
            # A killed recorder made only the frames that it finished; a new one follows it.
            data = made.read_bytes()
            starts = [found.start() for found in re.finditer(IMAGE_HEADER, data)]
            whole = chance.randrange(1, MADE)
            source.write_bytes(data[: starts[2 * whole] + 30] + source.read_bytes())
            total += whole
        elif mishap == "export":
            assert sum(save("export", source, tmp_path / str(step), "--format", "png")) == total
            source = tmp_path / str(step)
        if mishap == "link" and step == 1:
            saved, missing = through_a_bad_link(source, out, chance)
        else:
            saved, missing = save("record", source, out, "--key-every", 10)
        assert saved + missing == total, (step, mishap)
        info = run_json("info", out)
        assert (info["frames"], info["missing_frames"]) == (saved, missing)
        source = out


def test_damage_in_a_killed_recording_is_counted(tmp_path, made):
    data = bytearray(made.read_bytes())
    starts = [found.start() for found in re.finditer(IMAGE_HEADER, data)]
    data[starts[2 * 83 + 1] + 70] ^= 1
    (tmp_path / "cut.dwr").write_bytes(data[: starts[2 * 88]])
    assert save("record", tmp_path / "cut.dwr", tmp_path / "out.dwr") == (83, 5)


@pytest.mark.parametrize("begins_in", [IMAGE_HEADER, b"DW\2\x40"])
def test_a_zeroed_tail_is_counted_by_its_size(tmp_path, made, begins_in):
    data = made.read_bytes()
    kept = data.index(begins_in, len(data) // 2) + 20
    (tmp_path / "zeroed.dwr").write_bytes(data[:kept].ljust(len(data), b"\0"))
    saved, missing = save("record", tmp_path / "zeroed.dwr", tmp_path / "out.dwr")
    assert saved < 60 and saved + missing == pytest.approx(MADE, abs=3)


@pytest.mark.unsanitized
def test_python_counts_damage_and_gives_no_other_frame_for_an_index(tmp_path, made):
    data = bytearray(made.read_bytes())
    data[data.rindex(IMAGE_HEADER) + 70] ^= 1
    (tmp_path / "a.dwr").write_bytes(data)
    program = (
        "import depthwire; cam = depthwire.open('a.dwr');"
        "print(sum(1 for _ in cam), cam.missing, flush=True); cam[89]"
    )
    result = subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(BUILD / "client/python")},
        capture_output=True,
        text=True,
    )
    assert result.stdout == "89 1\n" and "frame 89 is damaged" in result.stderr


def test_joined_recordings_play_and_seek_as_one(tmp_path, made):
    (tmp_path / "both.dwr").write_bytes(2 * made.read_bytes())
    once, twice = frames_of(made), frames_of(tmp_path / "both.dwr")
    assert np.array_equal(twice.depth, np.concatenate([once.depth] * 2))
    assert [int(row["sequence"]) for row in twice.rows] == list(range(2 * MADE))
    late = frames_of(tmp_path / "both.dwr", "--start", 3.49, "--frames", 1)
    assert late.rows[0]["sequence"] == "105" and np.array_equal(late.depth[0], once.depth[15])


def test_a_restart_leaves_a_gap_and_a_server_that_stays_away_a_tail(tmp_path):
    out, away = tmp_path / "out.dwr", 0.4
    with serving(TINY, status=-signal.SIGKILL) as server:
        recorder = start("record", server.link, out)
        await_images(out, 4)
        server.process.kill()
        server.process.wait()
    time.sleep(away)
    with serving(TINY, listen=f"127.0.0.1:{server.port}", status=-signal.SIGKILL) as server:
        await_images(out, out.read_bytes().count(IMAGE_HEADER) + 4)
        server.process.kill()
        server.process.wait()
    time.sleep(away)
    recorder.send_signal(signal.SIGINT)
    saved, missing = finish(recorder)
    numbers = sequences(out, tmp_path / "raw")
    gap = numbers[-1] - numbers[0] + 1 - saved
    assert len(numbers) == saved and min(gap, missing - gap) >= 30 * away - 2
    assert run_json("info", out)["missing_frames"] == missing


def test_seconds_include_what_queued_while_the_recorder_stood_still(tmp_path):
    with serving(TINY) as server:
        recorder = start("record", server.link, tmp_path / "out.dwr", "--seconds", 0.5)
        await_images(tmp_path / "out.dwr", 2)
        recorder.send_signal(signal.SIGSTOP)
        time.sleep(2.2)
        recorder.send_signal(signal.SIGCONT)
        saved, missing = finish(recorder)
    assert saved >= 8 and missing == 0


def test_frames_left_out_by_choice_are_not_missing(tmp_path):
    run("export", TINY, tmp_path / "png", "--format", "png", "--frames", 9)
    (tmp_path / "png/frame-000004.color.png").unlink()
    assert save("record", tmp_path / "png", tmp_path / "a.dwr", "--paired") == (8, 0)
    assert save("export", tmp_path / "a.dwr", tmp_path / "b", "--format", "png") == (8, 0)
    assert sequences(tmp_path / "b", tmp_path / "raw") == [0, 1, 2, 3, 5, 6, 7, 8]


@pytest.mark.parametrize("every", [1, 7, 45])
def test_key_every_sets_the_segments(tmp_path, made, every):
    run("record", made, tmp_path / "keys.dwr", "--key-every", every)
    assert (tmp_path / "keys.dwr").read_bytes().count(b"DW\2\x40") == -(-MADE // every) + 1
    assert np.array_equal(frames_of(tmp_path / "keys.dwr").depth, frames_of(made).depth)


# ---- Nothing is destroyed ----


def test_force_removes_only_unchanged_files_of_an_export(tmp_path):
    export = ("export", TINY, tmp_path, "--format", "tum", "--frames", 2, "--force")
    run(*export)
    mine = [tmp_path / "rgb/0.000000_mask.png", tmp_path / "rgb/2024-holiday.png"]
    for path in mine:
        path.write_text("mine")
    run(*export)
    assert all(path.exists() for path in mine)
    for path in (
        tmp_path / "depth/0.000000.png",
        tmp_path / "rgb.txt",
        tmp_path / "rgb/7.000000.png",
    ):
        ours = path.read_bytes() if path.exists() else b""
        path.write_bytes(ours[:-1] + b"!")
        before = contents(tmp_path)
        assert path.name in refusal(*export) and contents(tmp_path) == before
        path.write_bytes(ours)
    (tmp_path / ".depthwire-tum").unlink()
    assert "remove it yourself" in refusal(*export)


def test_force_spares_whatever_the_source_reads(tmp_path):
    run("export", TINY, tmp_path / "all", "--format", "png", "--frames", 3)
    picked = tmp_path / "all/frame-000001.depth.png"
    (tmp_path / "some").mkdir()
    (tmp_path / "some" / picked.name).symlink_to(picked)
    before = contents(tmp_path)
    for line in (
        ("export", tmp_path / "some", tmp_path / "all", "--format", "png"),
        ("export", tmp_path / "some", picked, "--format", "mcap"),
        ("record", tmp_path / "all", tmp_path / "all/frames.csv"),
    ):
        assert "source" in refusal(*line, "--force", status=2)
        assert contents(tmp_path) == before


def test_nothing_in_use_is_rewritten(tmp_path, made):
    path = shutil.copyfile(made, tmp_path / "a.dwr")
    with open(path, "rb") as reader:
        recorder = start("record", TINY, path, "--force")
        eventually(lambda: path.exists() and 0 < path.stat().st_size < made.stat().st_size)
        assert reader.read() == made.read_bytes()
    assert "another program" in refusal("record", TINY, path, "--force", "--frames", 1)
    recorder.terminate()
    assert finish(recorder)[1] == 0

    export = ("export", TINY, tmp_path / "png", "--format", "png", "--frames", 2, "--force")
    run(*export)
    with serving(tmp_path / "png"):
        assert "another program" in refusal(*export)


def test_a_killed_export_keeps_its_times_and_can_be_replaced(tmp_path):
    export = ("export", TINY, tmp_path, "--format", "png", "--start", 100)
    with start(*export) as exporter:
        eventually((tmp_path / "frame-000003.depth.png").exists)
        exporter.kill()
    table = tmp_path / "frames.csv"
    rows = table.read_text().splitlines(keepends=True)
    table.write_text("".join(rows[:3]) + rows[3][:20])
    times = [int(row["depth_device_ns"]) for row in frames_of(tmp_path).rows]
    assert times == [100 * 10**9, 100 * 10**9 + 10**9 // 30]
    run(*export, "--frames", 1, "--force")
    assert len(list(tmp_path.glob("*.png"))) == 2


def test_a_lost_terminal_finishes_the_recording_of_a_server(tmp_path):
    path = tmp_path / "a.dwr"
    with serving(TINY, "--record", path, prefix=["env", "--default-signal=HUP"]) as server:
        await_images(path, 2)
        server.process.send_signal(signal.SIGHUP)
        server.process.wait(PATIENCE)
    assert run("info", path).stderr == ""


@pytest.mark.parametrize("rig", [False, True])
def test_a_relay_that_is_stopped_records_what_had_queued_for_it(tmp_path, rig):
    (tmp_path / "rig.json").write_text(
        json.dumps({"depthwire": 1, "cameras": {"a": {"source": TINY}}})
    )
    path = tmp_path / "out/a.dwr" if rig else tmp_path / "out"
    plain = ("--depth-codec", "none", "--color-codec", "none")
    source = tmp_path / "rig.json" if rig else TINY
    # The link carries about half of the frames that are made.
    with serving(source) as server, wire.proxy(server.port, megabits=0.13) as port:
        with serving(f"tcp://127.0.0.1:{port}", *plain, "--record", tmp_path / "out"):
            await_images(path, 2)
            last = int(frames_of(server.link + "/a" * rig, "--frames", 6).rows[-1]["sequence"])
    assert sequences(path, tmp_path / "raw")[-1] >= last


def test_an_interrupt_while_connecting_leaves_no_file(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        link = f"tcp://127.0.0.1:{mute.getsockname()[1]}/#token={'a' * 32}"
        recorder = start("record", link, tmp_path / "a.dwr")
        with mute.accept()[0]:
            recorder.terminate()
            assert "interrupted" in recorder.communicate(timeout=PATIENCE)[1]
    assert recorder.returncode == 1 and not (tmp_path / "a.dwr").exists()


# ---- Labels are true ----


def test_a_recording_that_turns_lossy_says_so(tmp_path, made):
    run("record", made, tmp_path / "thin.dwr", "--profile", "thin")
    both = tmp_path / "both.dwr"
    both.write_bytes(made.read_bytes() + (tmp_path / "thin.dwr").read_bytes() + made.read_bytes())
    assert "not exact" in run("record", both, tmp_path / "copy.dwr").stderr
    assert run_json("info", tmp_path / "copy.dwr")["depth"]["max_error"] == 3
    assert "not exact" in run("export", both, tmp_path / "raw", "--format", "raw").stderr
    assert json.loads((tmp_path / "raw/camera.json").read_text())["depth"]["max_error"] == 3


@pytest.mark.parametrize(
    "values, scale, layout, max_error, said",
    [
        ([1000, 13000], 1000, "tum", 0, ""),
        ([1000, 13200], 1000, "tum", None, "1 readings"),
        ([5000, 5005], 5000, "png", 0, ""),
        ([5000, 5002], 5000, "png", 1, "0.4 mm"),
    ],
)
def test_an_export_states_what_it_did_to_depth(tmp_path, values, scale, layout, max_error, said):
    (tmp_path / "in").mkdir()
    Image.fromarray(np.array([values], np.uint16)).save(tmp_path / "in/0.png")
    out = tmp_path / "out"
    told = run("export", tmp_path / "in", out, "--format", layout, "--depth-scale", scale).stderr
    assert json.loads((out / "camera.json").read_text())["depth"]["max_error"] == max_error
    assert said in told and ("not exact" in told) == bool(said)


def test_the_example_records_its_own_frames(tmp_path):
    subprocess.run([BUILD / "examples/record", tmp_path / "wall.dwr"], check=True)
    found = frames_of(tmp_path / "wall.dwr")
    assert [int(image[0, 0]) for image in found.depth] == list(range(1000, 1600, 10))
    assert found.camera["depth"]["fx"] == 290
