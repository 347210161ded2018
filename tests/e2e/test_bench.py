"""`depthwire bench`, and the sizes that the simple codecs promise. No test asserts a time."""

import os
import shutil

import numpy as np
import pytest
from harness import clip, refusal, run, run_json

QUICK = ("demo:96x64", "--frames", 3, "--time", 0)
FIELDS = {"stream", "filter", "codec", "threads", "cpu", "ratio", "encode_ms", "decode_ms"}


def pairs(rows):
    return {(row["stream"], row["filter"], row["codec"]) for row in rows}


def ours(rows):
    return [row for row in rows if not row["codec"].startswith(("peer:", "floor:"))]


def test_every_codec_filter_and_peer_has_a_whole_row():
    rows = run_json("bench", *QUICK, "--sections", "codecs,memory,socket")
    for row in rows:
        assert FIELDS <= set(row)
        assert min(row["ratio"], row["encode_ms"], row["decode_ms"]) > 0
    codecs = {row["codec"] for row in rows}
    assert {"none", "rle", "lz4", "zlib", "native", "rle:8-bit-3-of-4", "rle:32-bit"} <= codecs
    assert {f"peer:{name}" for name in ("lz4", "zlib", "png", "rvl", "trvl")} <= codecs
    assert ("peer:libvpx" in codecs) == ({"jpeg", "vp8"} <= codecs)
    assert {"within", "median", "dct", "dwt", "dither"} <= {
        row["filter"].split(":")[0] for row in rows
    }
    assert {row["section"] for row in rows} == {"codecs", "memory", "socket"}


def test_frames_of_many_slices_come_back_on_threads():
    """Here for ThreadSanitizer, under which the unit tests cannot run."""
    filters = ("--depth-filter", "median:noise=1", "--color-filter", "median")
    narrow = ("--only", "none,rle,lz4,jpeg", "--frames", 2, "--threads", 3, "--time", 0)
    rows = run_json("bench", "demo", *filters, *narrow)
    assert len(rows) >= 6


def test_the_ratio_counts_the_heads_of_messages():
    rows = run_json("bench", *QUICK, "--depth-filter", "none", "--only", "none,floor")
    ratios = {row["codec"]: row["ratio"] for row in rows}
    assert ratios["floor:memcpy"] == 1
    assert 0.9 < ratios["none"] < 96 * 64 * 2 / (96 * 64 * 2 + 58)


@pytest.mark.unsanitized
def test_a_source_that_states_no_rate_gets_that_of_its_times(depthwire, tmp_path):
    with depthwire.record(tmp_path / "a.dwr") as out:
        for time in 10.0, 10.5, 11.0:
            out.write(np.ones((8, 8), np.uint16), time=time)
    (row,) = run_json("bench", tmp_path / "a.dwr", "--only", "floor", "--time", 0)
    assert row["mbit_s"] == pytest.approx(8 * 8 * 16 * 2 / 1e6)


def test_a_profile_or_codec_narrows_the_rows():
    quick = (*QUICK, "--threads", 3, "--only", "lz4,rle,peer:lz4")
    rows = run_json("bench", *quick, "--profile", "classic")
    assert pairs(ours(rows)) == {
        ("depth", "median:radius=3", "lz4"),
        ("color", "median:radius=7", "lz4"),
    }
    assert {row["threads"] for row in ours(rows)} == {3}
    rows = run_json("bench", *quick, "--color-codec", "rle")
    assert {(row["stream"], row["codec"]) for row in rows} == {
        ("color", "rle"),
        ("color", "peer:lz4"),
    }


def test_the_table_names_the_kernels_in_use():
    environment = {**os.environ, "DEPTHWIRE_CPU": "scalar"}
    table = run("bench", *QUICK, "--only", "peer:rvl", env=environment).stdout.splitlines()
    assert "(scalar)" in table[0] and table[2].split()[:3] == ["depth", "none", "peer:rvl"]


@pytest.mark.parametrize("program, peer", [("ffmpeg", "peer:ffv1"), ("cjxl", "peer:jxl")])
def test_a_peer_program_has_rows_only_where_it_is_installed(program, peer, tmp_path):
    # ffmpeg counts its time in scheduler ticks, so it needs work for many of them.
    arguments = ("bench", "demo", "--frames", 24, "--streams", "depth", "--only")
    bare = {**os.environ, "PATH": str(tmp_path)}
    assert [row["codec"] for row in run_json(*arguments, f"{peer},floor", env=bare)] == [
        "floor:memcpy"
    ]
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    (row,) = run_json(*arguments, peer, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert row["ratio"] > 2
    assert not list(tmp_path.glob("depthwire-*"))


@pytest.mark.parametrize("bound", ["steps=2", "mm=5", "percent=0.5"])
def test_the_bounded_peers_keep_the_same_bound(bound):
    """`bench` fails if an image comes back beyond the bound, or with a hole moved."""
    only = "--only", "native,peer:jpegls,peer:jxl1"
    rows = run_json("bench", *QUICK, "--depth-filter", f"within:{bound}", *only)
    ratios = {row["codec"]: row["ratio"] for row in rows}
    if not {"peer:jpegls", "peer:jxl1"} <= set(ratios):
        pytest.skip("needs CharLS and libjxl")
    assert ratios["peer:jpegls:grid"] > ratios["peer:jpegls"] > 1 and ratios["peer:jxl1"] > 1
    assert ratios["peer:jpegls:near"] > ratios["peer:jpegls"]


def test_wrong_calls_name_the_cause():
    assert "--only" in refusal("bench", *QUICK, "--only", "gzip", status=2)
    assert "'disk'" in refusal("bench", "--sections", "disk", status=2)
    assert "only colour" in refusal("bench", "--depth-codec", "jpeg", status=2)


@pytest.mark.unsanitized
def test_classic_reaches_22_on_a_still_room():
    rows = run_json("bench", clip("room"), "--profile", "classic", "--only", "lz4", "--time", 0)
    assert min(row["ratio"] for row in rows) >= 22


@pytest.mark.unsanitized
def test_thin_is_within_4_mbit_at_30_5_db():
    narrow = ("--profile", "thin", "--only", "native,vp8", "--threads", 1, "--time", 0)
    depth, color = run_json("bench", clip("table"), *narrow)
    assert depth["mbit_s"] + color["mbit_s"] <= 4
    assert color["psnr_db"] >= 30.5
