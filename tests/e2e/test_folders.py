"""Folders of images as people really have them."""

import io
import json
import struct
import zlib

import numpy as np
import pytest
from harness import clip, frames_of, refusal, run, run_json
from PIL import Image

HEIGHT, WIDTH = 12, 16
EPOCH = 1305031229


def depth(number, shape=(HEIGHT, WIDTH)):
    values = np.random.default_rng(number).integers(600, 700, shape) + 10 * number
    return values.astype("<u2")


def color(number):
    return np.random.default_rng(number).integers(0, 256, (HEIGHT, WIDTH, 3), "u1")


def encoded(pixels, kind="PNG", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def pgm(pixels, header="P5 {w} {h} 65535\n", order="<"):
    height, width = pixels.shape
    return header.format(w=width, h=height).encode() + pixels.astype(order + "u2").tobytes()


def check(source, depths, colors=(), *arguments):
    raw = frames_of(source, *arguments)
    assert np.array_equal(raw.depth, [depth(number) for number in depths])
    assert np.array_equal(raw.color, [color(number) for number in colors] or None)
    return raw


def column(raw, name):
    return [int(row[name]) if row[name] else None for row in raw.rows]


def pairing(raw):
    """'b' for a frame with both images, 'd' for depth alone and 'c' for colour alone."""
    return "".join(
        " dcb"[bool(row["depth_device_ns"]) + 2 * bool(row["color_device_ns"])] for row in raw.rows
    )


# ---- Plain folders ----


@pytest.mark.parametrize(
    "depth_name, color_name",
    [
        ("{}.png", None),
        ("Prise {}.PNG", None),
        ("frame-{:06}.depth.png", "frame-{:06}.color.png"),
        ("Depth_{}.png", "RGB_{:03}.png"),
        ("depth/{}.png", "rgb/{}.png"),
        ("Depth/{}.png", "Colour/{}.png"),
        ("depth_images/d{}.png", "images/c{}.png"),
        ("apple_1_{}_depth.png", "apple_1_{}.png"),
        ("depth/0.{:02}.png", "color/0.{:02}0.png"),
    ],
)
def test_names_give_the_order_and_the_pairs(folder, depth_name, color_name):
    order = [1, 2, 9, 10, 11]
    files = {depth_name.format(n): depth(n) for n in order}
    files |= {color_name.format(n): color(n) for n in order if color_name}
    raw = check(folder(files), order, order if color_name else ())
    assert pairing(raw) == ("b" if color_name else "d") * 5
    assert column(raw, "depth_device_ns") == [n * 10**9 // 30 for n in range(5)]


def test_names_without_numbers(folder):
    files = {"hall.depth.png": depth(1), "yard.depth.png": depth(2), "yard.color.png": color(2)}
    assert pairing(check(folder(files), [1, 2], [2])) == "db"


def test_counts_that_differ_lose_and_repeat_nothing(folder):
    files = {f"{n}.depth.png": depth(n) for n in (0, 1, 3, 4)}
    files |= {f"{n}.color.png": color(n) for n in (1, 2, 3)}
    source = folder(files)
    assert pairing(check(source, [0, 1, 3, 4], [1, 2, 3])) == "dbcbd"
    assert pairing(check(source, [0, 1, 3, 4], (), "--streams", "depth")) == "dddd"


@pytest.mark.parametrize("spelling", [lambda ms: f"{EPOCH}.{ms:03}", lambda ms: f"{EPOCH}{ms:03}"])
def test_names_that_are_unix_times_are_the_times(folder, spelling):
    files = {f"depth/{spelling(100 + 33 * n)}.png": depth(n) for n in range(3)}
    files |= {f"rgb/{spelling(105 + 33 * n)}.png": color(n) for n in (1, 2, 3)}
    raw = check(folder(files), [0, 1, 2], [1, 2, 3])
    assert pairing(raw) == "dbbc"
    assert column(raw, "depth_host_ns")[0] == EPOCH * 10**9 + 100 * 10**6


def test_names_with_a_count_and_microseconds(folder):
    files = {f"depth/{n + 1:07}-{33500 * n:012}.png": depth(n) for n in range(4)}
    files |= {f"rgb/{n:07}-{33500 * n + 120:012}.png": color(n) for n in (1, 2, 3)}
    raw = check(folder(files), range(4), [1, 2, 3])
    assert pairing(raw) == "dbbb"
    assert column(raw, "depth_device_ns") == [33_500_000 * n for n in range(4)]


def test_numbers_that_agree_only_by_chance(folder):
    files = {f"depth/{33 * n}.png": depth(n) for n in range(4)}
    files |= {f"rgb/{34 * n}.png": color(n) for n in range(4)}
    assert pairing(check(folder(files), range(4), range(4))) == "bbbb"
    assert "only 1 of the 5" in run("info", folder({"depth/500.png": depth(4)})).stderr


def test_stray_files_are_left_out_and_stray_images_are_mentioned(folder):
    files = {f"{n}.png": depth(n) for n in range(4)}
    files |= {"notes.txt": "x", "._1.png": b"\0\5", "Thumbs.db": b"", "2.png.bak": b"", "old/7": ""}
    files |= {"index.txt": "take one", "camera.json": '{"width": 1}', "frames.csv": "a,b\n1,2\n"}
    files |= {"preview.png": color(0), "background.png": depth(9), "IMG_7.jpg": b"junk"}
    files |= {"depth_plot.png": color(1), "1 (copy).png": depth(1)}
    source = folder(files)
    check(source, range(4))
    assert "and 4 more images are not like the frames" in run("info", source).stderr


def test_a_second_series_beside_labelled_depth_is_not_mixed_in(folder):
    files = {f"{kind}_{n}.png": depth(n + 5) for kind in ("ir", "label") for n in range(3)}
    files |= {f"depth_{n}.png": depth(n) for n in range(3)}
    files |= {f"depth_colorized_{n}.png": color(n) for n in range(3)}
    check(folder(files), range(3))


@pytest.mark.parametrize("bits, kind, pixel_size", [(16, 0, 2), (8, 2, 3)])
def test_png_rows_with_every_filter(folder, bits, kind, pixel_size):
    def chunk(name, data):
        return (
            struct.pack(">I", len(data)) + name + data + zlib.crc32(name + data).to_bytes(4, "big")
        )

    rows = np.random.default_rng(1).integers(-3, 4, (50, 1 + 37 * pixel_size)).astype("u1")
    rows[:, 0] = (np.arange(50) + 4) % 5
    packed = zlib.compress(rows.tobytes())
    png = b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBB3x", 37, 50, bits, kind))
    png += chunk(b"tEXt", b"a\0b") + chunk(b"IDAT", packed[:99]) + chunk(b"IDAT", packed[99:])
    png += chunk(b"IEND", b"")
    raw = frames_of(folder({"1.depth.png" if bits == 16 else "1.color.png": png}))
    assert np.array_equal(
        raw.depth if bits == 16 else raw.color, [np.array(Image.open(io.BytesIO(png)))]
    )


def test_colour_as_jpeg(folder):
    jpeg = encoded(color(1), "JPEG", subsampling=0)
    raw = frames_of(folder({"1.png": depth(1), "1.JPG": jpeg}))
    assert pairing(raw) == "b"
    assert np.array_equal(raw.color[0], np.array(Image.open(io.BytesIO(jpeg))))


def test_colour_with_alpha_or_a_palette(folder):
    indexed, file = Image.fromarray(color(2)).quantize(256), io.BytesIO()
    indexed.save(file, "PNG")
    files = {"rgb/1.png": np.dstack([color(1), color(3)[..., 0]]), "rgb/2.png": file.getvalue()}
    assert np.array_equal(
        frames_of(folder(files)).color, [color(1), np.array(indexed.convert("RGB"))]
    )


@pytest.mark.parametrize("scale", [1, 8])
@pytest.mark.parametrize(
    "header, order",
    [
        ("P5\n{w} {h}\n65535\n", ">"),
        ("P5\n# made by a tool 1 2\n{w}\n{h}\n#\n8191\n", ">"),
        ("P5\r\n{w} {h}\r\n65535\r\n", ">"),
        ("P5 {w} {h} 65535\n", ">"),
        ("P5 {w} {h} 65535\n", "<"),
    ],
)
def test_pgm_in_either_byte_order(folder, header, order, scale):
    values = depth(1) * scale
    assert np.array_equal(frames_of(folder({"a.PGM": pgm(values, header, order)})).depth, [values])


@pytest.mark.parametrize("marked", [0, 2, 4])
def test_65535_marks_holes_and_comes_through(folder, marked):
    frames = [depth(n) for n in range(5)]
    frames[marked][2:5] = 65535
    frames[marked][6] = 0
    source = folder({f"frame-{n:06}.depth.png": frame for n, frame in enumerate(frames)})
    raw = frames_of(source)
    assert raw.camera["depth"]["hole"] == 65535 and np.array_equal(raw.depth, frames)
    run("export", source, source.parent / "png", "--format", "png")
    millimetres = np.array(Image.open(source.parent / "png" / f"frame-{marked:06}.depth.png"))
    assert np.array_equal(millimetres, np.where(frames[marked] == 65535, 0, frames[marked]))


@pytest.mark.parametrize(
    "files, words",
    [
        ({}, ["holds no frames"]),
        ({"1.png": depth(1).astype("u1")}, ["1.png", "8-bit"]),
        ({"1.depth.png": color(1), "1.color.png": color(1)}, ["1.depth.png", "8-bit"]),
        ({"depth/1.jpg": encoded(color(1), "JPEG")}, ["1.jpg", "8-bit"]),
        ({"1.png": depth(1), "2.png": depth(2).astype("u1")}, ["2.png", "8-bit"]),
        ({"1.png": depth(1).astype("u1"), "2.png": depth(2)}, ["1.png", "8-bit"]),
        ({"1.png": depth(1), "2.png": depth(2, (4, 6))}, ["2.png", "6x4", "16x12"]),
        ({"1.png": depth(1), "2.png": encoded(depth(2))[:-30]}, ["2.png", "cut"]),
        ({"1.png": depth(1), "2.png": b""}, ["2.png", "empty"]),
        ({"1.pgm": pgm(depth(1))[:-1]}, ["1.pgm", "cut"]),
        ({"1.png": depth(1), "1.jpg": encoded(color(1), "JPEG")[:-60]}, ["1.jpg", "cut"]),
        ({"1.png": depth(1, (1, 4097))}, ["1.png", "4096"]),
        ({"1.png": depth(1), "01.png": depth(1)}, ["same frame"]),
        ({f"{side}{n}.png": depth(n) for side in "lr" for n in (1, 2)}, ["two series"]),
        ({"depth.txt": "1 depth/1.png"}, ["depth/1.png", "missing"]),
        ({"depth.txt": "#\n1 a.png\n2\n", "a.png": depth(1)}, ["depth.txt", "line 3"]),
        ({"depth.txt": "1 a.png\n".encode("utf-16")}, ["depth.txt", "UTF-8"]),
        ({"depth.txt": "# depth maps", "depth/1.png": depth(1)}, ["depth.txt", "no images"]),
        ({"associations.txt": "", "depth/1.png": depth(1)}, ["associations.txt", "no images"]),
        ({"1.png": depth(1), "camera.json": '{"depthwire":1,"depth":{"cx":8}}'}, ['"fx"']),
        ({"INDEX.txt": "d-1.0-5.pgm\n"}, ["d-1.0-5.pgm", "missing"]),
        ({"INDEX.txt": "d-1.0-5.pgm\nd-2.\n", "d-1.0-5.pgm": pgm(depth(1))}, ["line 2"]),
        ({"d-1.0-5.pgm": pgm(depth(1) * 8)}, ["2047", "--depth-scale"]),
        ({"d-1.0-5.pgm": pgm(depth(1)), "device.json": "{}"}, ["device.json", '"ax"']),
        ({"1.png": depth(1), "camera.json": '{"depthwire": 1,'}, ["camera.json", "line 1"]),
        ({"1.png": depth(1), "camera.json": '{"depthwire":1,"depth":{"width":8}}'}, ["8x12"]),
    ],
)
def test_refusals_name_the_file_and_the_cause(folder, tmp_path, files, words):
    result = run("export", folder(files), tmp_path / "out", "--format", "raw", status=1)
    assert all(word in result.stderr.splitlines()[-1] for word in words), result.stderr


def test_images_that_no_list_names_are_mentioned(folder):
    source = folder({"depth.txt": "1 depth/1.png", "depth/1.png": depth(1), "rgb/1.png": color(1)})
    assert "no rgb.txt lists" in run("info", source).stderr


def test_a_stream_that_is_not_there(folder):
    assert "no colour" in refusal("info", folder({"1.png": depth(1)}), "--streams", "color")


# ---- Lists ----


@pytest.mark.parametrize(
    "start, line",
    [
        ("# depth maps\n", "{t} {p}\n"),
        ("\ufeff", "{t}\t{p}  \r\n\r\n"),
        ("My scene\rtimestamp filename\r", "  {t}   {p} # fine\r"),
        ("time,file\n", '{t},"{p}"\n,\n'),
        ("", "{comma};{backslash}\n"),
        ("", "{exponent} {p}\n"),
    ],
)
def test_tum_lists_as_people_save_them(folder, start, line):
    def entry(stream, n, microseconds):
        t, p = f"{EPOCH}.{microseconds:06}", f"{stream}/vue é {n}.PNG"
        comma, backslash = t.replace(".", ","), p.replace("/", "\\")
        exponent = f"{t[0]}.{t[1:].replace('.', '')}e+09"
        return line.format(t=t, p=p, comma=comma, backslash=backslash, exponent=exponent)

    files = {f"depth/vue é {n}.PNG": depth(n) for n in range(3)}
    files |= {f"rgb/vue é {n}.PNG": color(n) for n in range(3)}
    files["depth.txt"] = start + "".join(entry("depth", n, 33333 * n + 1) for n in (0, 2, 1))
    files["rgb.txt"] = start + "".join(entry("rgb", n, 33333 * n + 9000) for n in (1, 2)).strip()
    raw = check(folder(files), [0, 1, 2], [1, 2])
    assert pairing(raw) == "dbb"
    assert column(raw, "depth_device_ns") == [
        EPOCH * 10**9 + 33333000 * n + 1000 for n in range(3)
    ]
    assert raw.camera["depth"]["units_per_metre"] == 5000


@pytest.mark.parametrize(
    "line", ["{0} depth/{0}.png {0}.5 rgb/{0}.png", "{0} rgb/{0}.png {0} depth/{0}.png"]
)
def test_associations_alone(folder, line):
    files = {f"depth/{n}.png": depth(n) for n in range(2)} | {"rgb/0.png": color(0)}
    files |= {"rgb/1.png": color(1), "associations.txt": line.format(0) + "\n" + line.format(1)}
    assert pairing(check(folder(files), [0, 1], [0, 1])) == "bb"


@pytest.mark.parametrize("first", [0, 1])
def test_a_list_that_counts_frames_has_no_times(folder, first):
    files = {f"depth/{n}.png": depth(n) for n in range(3)} | {
        f"rgb/{n}.png": color(n) for n in range(3)
    }
    lines = [f"{first + n} depth/{n}.png {first + n} rgb/{n}.png\n" for n in range(3)]
    raw = check(folder(files | {"associations.txt": "".join(lines)}), range(3), range(3))
    assert pairing(raw) == "bbb" and raw.camera["frame_rate"] == 30
    assert np.allclose(np.diff(column(raw, "depth_device_ns")), 1e9 / 30, atol=1)


def test_a_dump_whose_ticks_stand_still_goes_by_the_hosts_clock(folder):
    raw = check(folder({f"d-{EPOCH}.{n}-0.pgm": pgm(depth(n)) for n in range(3)}), range(3))
    assert column(raw, "depth_device_ns") == [n * 10**8 for n in range(3)]


def test_an_export_keeps_its_pace_when_the_clock_is_set_back(folder, tmp_path):
    hosts = [f"{EPOCH}.0", f"{EPOCH}.1", f"{EPOCH - 3600}.2", f"{EPOCH - 3600}.3"]
    files = {f"d-{host}-{6_000_000 * n}.pgm": pgm(depth(n)) for n, host in enumerate(hosts)}
    run(
        "export",
        folder(files | {"INDEX.txt": "\n".join(files)}),
        tmp_path / "tum",
        "--format",
        "tum",
    )
    names = sorted(path.name for path in (tmp_path / "tum/depth").iterdir())
    assert names == [f"{EPOCH}.{n}00000.png" for n in range(4)]


@pytest.mark.parametrize("index", [None, " ", "{}\n", "{}\t\r\n\r\n# note\r\na-1.0-2.dump\r\n"])
def test_a_dump_is_paired_by_its_unwrapped_ticks(folder, index):
    files = {}
    for n in range(4):
        ticks = 2**32 - 4_500_000 + 2_000_000 * n
        files[f"d-{99.95 + n / 30:.6f}-{ticks % 2**32}.pgm"] = pgm(depth(n))
        name = f"r-{99.96 + n / 30:.6f}-{(ticks + 1_500_000) % 2**32}.ppm"
        files[name] = encoded(color(n), "PPM")
    if index:
        files["INDEX.txt"] = "\ufeff" + "".join(map(index.format, files))
    raw = check(folder(files), range(4), range(4))
    assert pairing(raw) == "dbbbc"
    assert np.allclose(np.diff(column(raw, "depth_device_ns")[:4]), 1e9 / 30, atol=1)
    assert column(raw, "depth_host_ns")[0] == 99_950_000_000
    assert (raw.camera["depth"]["pixel"], raw.camera["depth"]["hole"]) == ("disparity", 2047)


# ---- Units ----


def test_info_says_where_scale_and_intrinsics_come_from(folder):
    source = folder({"a.png": depth(1, (480, 640)), "depth.txt": "1 a.png"})
    info = run_json("info", source)
    assert [info["depth"][key] for key in ("fx", "cx", "cy")] == [525, 319.5, 239.5]
    assert info["calibration"]["origin"] == info["calibration"]["scale_origin"] == "convention"
    assert "5000 units a metre (assumed: by the layout's convention)" in run("info", source).stdout

    options = ["--depth-scale", 4000, "--intrinsics", "517.3,516.5,318.6,255.3"]
    info = run_json("info", source, *options)
    assert [info["depth"][key] for key in ("units_per_metre", "fy")] == [4000, 516.5]
    assert run("info", source, *options).stdout.count("(from options)") == 2


def test_a_camera_file_written_by_hand(folder):
    lens = {"units_per_metre": 4000, "hole": 1, "fx": 20, "fy": 21, "cx": 8, "cy": 6}
    camera = json.dumps({"depthwire": 1, "frame_rate": 10, "depth": lens})
    source = folder({"1.png": depth(1), "2.png": depth(2), "camera.json": camera})
    assert lens.items() <= run_json("info", source)["depth"].items()
    assert column(frames_of(source), "depth_device_ns") == [0, 10**8]


@pytest.mark.parametrize("stream", ["depth", "Colour"])
def test_registered_images_share_the_intrinsics_that_are_given(folder, stream):
    camera = {"depthwire": 1, "depth": {"units_per_meter": 4000}}
    camera.setdefault(stream, {}).update(FX=20, FY=21, CX=8, CY=6)
    files = {"1.depth.png": depth(1), "1.color.png": color(1), "camera.json": json.dumps(camera)}
    info = run_json("info", folder(files))
    assert info["depth"]["units_per_metre"] == 4000
    for part in "depth", "color":
        assert [info[part][key] for key in ("fx", "fy", "cx", "cy")] == [20, 21, 8, 6]


def test_a_dump_that_was_turned_into_png_is_still_raw(folder):
    assert check(folder({"d-7-5.PNG": depth(1)}), [1]).camera["depth"]["pixel"] == "disparity"


def test_a_dump_of_millimetres(folder):
    raw = frames_of(folder({"d-1.0-5.pgm": pgm(depth(1) * 8)}), "--depth-scale", 1000)
    assert raw.camera["depth"]["pixel"] == "metric" and np.array_equal(raw.depth, [depth(1) * 8])


def test_a_scale_for_raw_depth_is_refused(folder):
    raw_values = np.where(depth(1) > 650, 2047, depth(1))
    source = folder({"d-1.0-5.pgm": pgm(raw_values)})
    assert "raw" in refusal("info", source, "--depth-scale", 1000, status=2)


@pytest.mark.parametrize("kind", ["png", "tum", "fakenect"])
def test_an_export_reads_back_with_its_times_and_calibration(tmp_path, kind):
    part = ["--start", 0.5, "--frames", 3]
    run("export", "demo", tmp_path / "out", "--format", kind, *part)
    original, copy = frames_of("demo", *part), frames_of(tmp_path / "out")
    for name in ("depth_device_ns", "color_device_ns", "depth_host_ns"):
        assert column(copy, name) == column(original, name)
    assert np.array_equal(copy.color, original.color)
    written = json.loads((tmp_path / "out" / "camera.json").read_text())
    assert all(copy.camera[part] == written[part] for part in ("depth", "color", "calibration"))

    # Frames that are taken out later leave the others' times as they were.
    if kind == "png":
        for path in (tmp_path / "out").glob("frame-000001.*"):
            path.unlink()
        times = column(frames_of(tmp_path / "out"), "depth_device_ns")
        assert times == column(original, "depth_device_ns")[::2]


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_start_and_loop_with_any_number_of_threads(folder, threads):
    source = folder({f"{n}.png": depth(n) for n in range(20)})
    arguments = ["--start", 0.5, "--loop", "--frames", 12, "--threads", threads]
    check(source, [*range(15, 20), *range(15, 20), 15, 16], (), *arguments)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "name, kind, count, pattern",
    [
        ("table", "b", 60, "d-*"),
        ("handheld", "b", 60, "depth/*"),
        ("walk", "d", 90, "d-*"),
        ("tof", "d", 2, "*"),
    ],
)
def test_real_clips(name, kind, count, pattern):
    raw = frames_of(clip(name))
    assert pairing(raw) == kind * count
    for frame, path in zip(raw.depth, sorted(clip(name).glob(pattern))):
        if path.suffix == ".pgm":
            assert frame.tobytes() == path.read_bytes()[-frame.nbytes :]
        else:
            assert np.array_equal(frame, np.array(Image.open(path)))
