"""The dct, dwt and dither stages: on single images, and in streams."""

import struct
import zlib

import cv2
import numpy as np
import pytest
import pywt
from harness import clip, frames_of, refusal, run, run_json, serving
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

LOSSY = ["dct:quality=50", "dwt:quality=50", "dither"]
HARSH = ["dct:keep=1:quality=10", "dwt:wavelet=cdf97:levels=4:drop=3", "dither:bits=3"]


def noise(*shape, kind=np.uint8):
    return np.random.default_rng(1).integers(0, np.iinfo(kind).max + 1, shape, kind)


def waves(height=96, width=128):
    y, x = np.mgrid[:height, :width]
    return (128 + 60 * np.sin(x / 9) + 40 * np.cos(y / 7)).astype(np.uint8)


@pytest.fixture
def files(tmp_path):
    return tmp_path / "in.png", tmp_path / "out.png"


@pytest.fixture
def filtered(files):
    def through(chain, image, *options):
        cv2.imwrite(str(files[0]), image)
        run("filter", chain, *files, *options)
        return cv2.imread(str(files[1]), cv2.IMREAD_UNCHANGED)

    return through


@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [(), (3,), (4,)])
def test_transforms_with_no_options_give_back_their_input(filtered, kind, channels):
    image = noise(37, 53, *channels, kind=kind)
    result = filtered("dct,dwt", image)
    assert result.dtype == kind and np.array_equal(result, image)


def test_keeping_one_coefficient_gives_block_means(filtered):
    image = noise(29, 43)
    padded = np.pad(image, ((0, 3), (0, 5)), "edge").reshape(4, 8, 6, 8)
    means = np.kron(padded.mean((1, 3)), np.ones((8, 8)))[:29, :43]
    assert np.abs(filtered("dct:keep=1", image) - means).max() < 0.6


@pytest.mark.parametrize(
    "ours, theirs", [("haar", "haar"), ("cdf53", "bior2.2"), ("cdf97", "bior4.4")]
)
def test_dropping_levels_agrees_with_pywavelets(filtered, ours, theirs):
    # This mode keeps the same samples in every level as we do, but differs at the edges.
    image, mode = noise(128, 160), "periodization"
    bands = pywt.wavedec2(image.astype(float), theirs, mode, level=2)
    bands[1:] = [tuple(np.zeros_like(band) for band in level) for level in bands[1:]]
    wanted = pywt.waverec2(bands, theirs, mode).clip(0, 255)
    result = filtered(f"dwt:wavelet={ours}:levels=2:drop=2", image)
    assert np.abs(result - wanted)[24:-24, 24:-24].max() < 1


def test_a_threshold_removes_noise(filtered):
    clean = waves()
    noisy = (clean + np.random.default_rng(2).normal(0, 8, clean.shape)).round().clip(0, 255)
    result = filtered("dwt:wavelet=cdf97:threshold=24", noisy.astype(np.uint8))
    assert np.std(result - clean.astype(float)) < 4


@pytest.mark.parametrize("stage", ["dct", "dwt"])
def test_error_falls_as_quality_rises(filtered, stage):
    image = noise(64, 64, 3)
    errors = [np.std(filtered(f"{stage}:quality={q}", image) - 1.0 * image) for q in (10, 50, 90)]
    assert errors[0] > 2 * errors[1] > 4 * errors[2] > 0


@pytest.mark.parametrize("chain, levels", [("dither", 2), ("dither:bits=3", 8)])
def test_dither_keeps_tones_and_alpha(filtered, chain, levels):
    image = np.dstack([waves(), 255 - waves(), waves() // 2, noise(96, 128)])
    result = filtered(chain, image)
    assert set(np.unique(result[..., :3])) <= set(np.linspace(0, 255, levels).round())
    blocks = (result - 1.0 * image).reshape(6, 16, 8, 16, 4).mean((1, 3))
    assert np.abs(blocks).max() < 10 and np.array_equal(result[..., 3], image[..., 3])


def test_sixteen_bit_colour_is_filtered_at_eight(filtered):
    image = noise(20, 30, 3)
    wide = filtered("dither:bits=2", image * np.uint16(257))
    assert np.array_equal(wide, filtered("dither:bits=2", image) * np.uint16(257))


def test_palettes_are_expanded_and_the_resolution_is_kept(files):
    original = Image.fromarray(noise(9, 11, 3)).quantize(7)
    original.save(files[0], dpi=(1200, 1200))
    run("filter", "none", *files)
    result = Image.open(files[1])
    assert result.tobytes() == original.convert("RGB").tobytes()
    assert round(result.info["dpi"][0]) == 1200


@pytest.mark.parametrize("chain", LOSSY)
def test_an_image_may_be_larger_than_a_frame_and_threads_change_nothing(filtered, chain):
    image = noise(70, 10200)
    assert np.array_equal(*(filtered(chain, image, "--threads", count) for count in (1, 5)))


@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
def test_the_report_matches_the_files(filtered, files, kind):
    image = waves().astype(kind) * (1 if kind == np.uint8 else 9)
    image[10:20, 30:50] = 0
    result = filtered("dct:quality=40", image)
    errors = np.abs(result - 1.0 * image)[(image > 0) | (kind == np.uint8)]
    psnr = 10 * np.log10(np.iinfo(kind).max ** 2 / np.mean(errors**2))
    report = run_json("filter", "dct:quality=40", *files)
    figures = [report[key] for key in ("samples", "mean_error", "max_error", "mse", "psnr_db")]
    assert figures == pytest.approx(
        [errors.size, errors.mean(), errors.max(), np.mean(errors**2), psnr]
    )
    assert f"{psnr:.2f} dB" in run("filter", "dct:quality=40", *files, "--report").stdout
    assert "inf dB" in run("filter", "dct", *files, "--report").stdout


@pytest.mark.parametrize("chain, side", [("dct", 8), ("median,dwt:levels=2,dither", 16)])
def test_a_flat_image_has_coefficients_only_in_the_corner(filtered, tmp_path, chain, side):
    filtered(chain, np.full((64, 64), 200, np.uint8), "--coefficients", tmp_path / "c.png")
    drawn = np.array(Image.open(tmp_path / "c.png"))
    assert drawn.shape == (64, 64) and drawn[:side, :side].all()
    assert np.count_nonzero(drawn) == side * side


@pytest.mark.parametrize(
    "chain, word",
    [
        ("dct,dwx", "dwx"),
        ("dct:qualty=3", "qualty"),
        ("dwt:wavelet=db4", "db4"),
        ("dither:bits=0", "bits"),
        ("dwt:drop=4", "drop=4"),
    ],
)
def test_a_wrong_chain_names_the_word(files, chain, word):
    Image.fromarray(waves()).save(files[0])
    assert word in refusal("filter", chain, *files, status=2)
    assert not files[1].exists()


def test_bad_files_are_refused_and_nothing_is_lost(files, tmp_path):
    source, target = files
    assert "in.png" in refusal("filter", "dct", *files)
    Image.fromarray(noise(50, 50)).save(source)
    good = source.read_bytes()
    assert "cannot write" in refusal("filter", "dither", source, tmp_path / "no" / "out.png")
    assert "No space" in refusal("filter", "dither", source, "/dev/full")
    assert "dct" in refusal("filter", "dither", *files, "--coefficients", tmp_path / "c", status=2)
    assert source.read_bytes() == good

    header = b"IHDR" + struct.pack(">II", 30000, 30000) + good[24:29]
    huge = good[:12] + header + struct.pack(">I", zlib.crc32(header)) + good[33:]
    for content, cause in [(b"", "not a PNG"), (good[:900], "cut short"), (huge, "megapixels")]:
        source.write_bytes(content)
        assert cause in refusal("filter", "dct", *files)
    assert not target.exists()


def test_only_force_replaces_another_programs_file_and_never_the_input(files, tmp_path):
    source, target = files
    Image.fromarray(waves()).save(source)
    good, other, link = source.read_bytes(), tmp_path / "other.png", tmp_path / "link.png"
    link.symlink_to(source)
    target.write_bytes(b"precious")
    for outputs in ([target], [other, "--coefficients", target]):
        assert "--force" in refusal("filter", "dct", source, *outputs)
    for outputs in ([source], [link], [other, "--coefficients", link]):
        assert "itself" in refusal("filter", "dct", source, *outputs, "--force", status=2)
    assert (source.read_bytes(), target.read_bytes(), other.exists()) == (good, b"precious", False)

    twice = other, "--coefficients", f"{tmp_path}/./other.png"
    assert "another file" in refusal("filter", "dct", source, *twice, status=2)
    run("filter", "dct", source, target, "--force")
    assert all(np.array_equal(np.array(Image.open(path)), waves()) for path in (target, other))


def test_an_empty_file_and_an_unedited_output_are_replaced(files):
    source, target = files
    Image.fromarray(waves()).save(source)
    target.touch()
    for chain in ("dither", "dct"):
        run("filter", chain, *files)
    assert np.array_equal(np.array(Image.open(target)), waves())
    assert "--force" in refusal("filter", "dct", target, source)
    assert "itself" in refusal("filter", "dct", target, target, status=2)
    Image.open(target).rotate(180).save(target)
    assert "--force" in refusal("filter", "dct", *files)


# ---- Streams ----


def both(chain):
    return "--depth-filter", chain, "--color-filter", chain


def test_transforms_with_no_options_leave_a_stream_exact():
    plain = frames_of("demo:160x120", "--frames", 2)
    result = frames_of("demo:160x120", "--frames", 2, *both("dct,dwt:levels=5"))
    assert np.array_equal(result.depth, plain.depth) and np.array_equal(result.color, plain.color)
    assert result.camera["depth"]["max_error"] == result.camera["color"]["max_error"] == 0


@pytest.mark.parametrize("chain", LOSSY + ["median,dither:bits=4,dwt:threshold=5"])
def test_a_client_and_a_recording_rebuild_what_the_filter_gives(tmp_path, chain):
    source = ("demo:202x150", "--frames", 4)
    direct = frames_of(*source, *both(chain))
    run("record", source[0], tmp_path / "a.dwr", *source[1:], *both(chain))
    with serving(*source, "--once", "--rate", "max") as server:
        remote = frames_of(
            server.link, *both(chain), "--depth-codec", "lz4", "--color-codec", "rle"
        )
    for result in (remote, frames_of(tmp_path / "a.dwr")):
        assert np.array_equal(result.depth, direct.depth)
        assert np.array_equal(result.color, direct.color)
        assert result.camera["depth"]["max_error"] is result.camera["color"]["max_error"] is None


def ratio(source, stream, chain, codec, frames):
    options = ["--frames", frames, f"--{stream}-filter", chain, "--only", codec, "--time", 0]
    (row,) = run_json("bench", source, "--streams", stream, "--threads", 1, *options)
    return row["ratio"]


@pytest.mark.parametrize("bits", [1, 3])
def test_dithered_colour_travels_at_its_own_depth(bits):
    assert ratio("demo", "color", f"dither:bits={bits}", "none", 2) == pytest.approx(8 / bits, 0.01)


@pytest.mark.unsanitized
@pytest.mark.parametrize("stream", ["depth", "color"])
def test_each_stage_halves_a_real_stream(stream):
    plain = ratio(clip("table"), stream, "none", "lz4", 10)
    for chain in LOSSY:
        assert ratio(clip("table"), stream, chain, "lz4", 10) > 2 * plain


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["demo", "table", "walk", "handheld", "tof"])
def test_depth_keeps_its_holes_and_gets_no_points_in_the_air(name):
    source = (name if name == "demo" else clip(name), "--streams", "depth", "--frames", 4)
    plain = frames_of(*source)
    depth, about = plain.depth.astype(int), plain.camera["depth"]
    step = np.maximum(1, 0.0029 * depth**2 / about.get("units_per_metre", np.inf))
    nearby = sliding_window_view(np.pad(depth, ((0, 0), (3, 3), (3, 3)), "edge"), (7, 7), (1, 2))
    for chain in LOSSY + HARSH:
        result = frames_of(*source, "--depth-filter", chain).depth
        assert np.array_equal(result == about["hole"], depth == about["hole"])
        assert (result != depth).any()
        moved = np.abs(result - depth) > 2 * step + 0.51
        if chain.startswith("dither"):
            assert (nearby[moved] == result[moved][:, None, None]).any((1, 2)).all()
        else:
            assert not moved.any()


@pytest.mark.unsanitized
def test_the_benchmark_compares_with_peers_and_thread_counts():
    only = "lifting,filter-bank,butterflies,peer:pywavelets"
    options = ["--sections", "transforms", "--frames", 1, "--threads", 2, "--only", only]
    rows = {(row["codec"], row["threads"]): row for row in run_json("bench", *options)}
    times = {key: row["encode_ms"] + row["decode_ms"] for key, row in rows.items()}
    assert len(rows) == 7
    lifting = rows["lifting", 2]
    assert lifting["times_peer"] == pytest.approx(times["peer:pywavelets", 1] / times["lifting", 2])
    assert lifting["speedup"] == pytest.approx(times["lifting", 1] / times["lifting", 2])
    assert lifting["parallel_fraction"] == pytest.approx(max(0, min(1, 2 - 2 / lifting["speedup"])))


@pytest.mark.parametrize("chain", LOSSY + HARSH)
def test_both_hole_markers_stay_holes_and_no_reading_becomes_one(filtered, tmp_path, chain):
    values = np.array([0, 1, 2, 900, 901, 65000, 65534, 65535], np.uint16)
    frames = values[noise(3, 21, 70) % 8]
    (tmp_path / "clip").mkdir()
    for number, frame in enumerate(frames):
        cv2.imwrite(str(tmp_path / "clip" / f"{number}.png"), frame)
    streamed = frames_of(tmp_path / "clip", "--depth-filter", chain).depth
    assert np.array_equal(np.isin(streamed, (0, 65535)), np.isin(frames, (0, 65535)))
    single = filtered(chain, frames[0])
    for marker in (0, 65535):
        assert np.array_equal(single == marker, frames[0] == marker)
        assert "dither" in chain or np.array_equal(streamed == marker, frames == marker)


def test_a_call_that_would_mislead_says_so(files, tmp_path):
    cv2.imwrite(str(files[0]), waves())
    assert ".png" in refusal("filter", "dither", files[0], tmp_path / "out.jpg", status=2)
    assert "single image" in run("filter", "median:radius=3", *files).stderr
