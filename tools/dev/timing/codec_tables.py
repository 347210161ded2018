"""Measures the codecs on real clips, for the tables and plots of the README and performance.md."""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import geometric_mean

from plot import Point, scatter
from programs import Row, run_json
from tables import Cell, fill, table

PEER_NAMES = {
    "peer:lz4": "LZ4",
    "peer:zlib": "zlib 6",
    "peer:zstd": "zstd 1",
    "peer:png": "PNG",
    "peer:rvl": "RVL",
    "peer:trvl": "Temporal RVL",
    "peer:turbojpeg": "TurboJPEG 75",
    "peer:libvpx": "libvpx",
    "peer:ffv1": "FFV1",
    "peer:jxl": "JPEG XL 7",
    "peer:jxl1": "JPEG XL 1",
    "peer:jpegls": "JPEG-LS",
    "peer:jpegls:near": "JPEG-LS near-lossless",
    "peer:jpegls:grid": "JPEG-LS on a grid",
}
OUR_EXACT = "native,rle,lz4,zlib"
EXACT_PEERS = (
    "peer:jxl,peer:jxl1,peer:ffv1,peer:jpegls,peer:png,peer:zlib,peer:zstd,peer:lz4,peer:rvl"
)
MAIN_PEERS = "JPEG XL 7", "JPEG XL 1", "FFV1", "JPEG-LS", "PNG", "zstd 1", "RVL"
TIMES = "encode_ms", "decode_ms"


@dataclass
class Contender:
    """One way of coding, with its row on each clip."""

    name: str
    ours: bool
    rows: dict[str, Row] = field(default_factory=dict)

    def each(self, key: str, clips: Iterable[Path]) -> list[Cell]:
        return [self.rows.get(clip.name, {}).get(key) for clip in clips]

    def mean(self, key: str, clips: Iterable[Path]) -> float:
        return geometric_mean(self.rows[clip.name][key] for clip in clips)

    def at(self, clip: Path, key: str) -> float:
        return float(self.rows[clip.name][key])

    def times(self, clips: list[Path]) -> list[Cell]:
        return [self.mean("encode_ms", clips), self.mean("decode_ms", clips)]


def name_of(row: Row) -> str:
    if row["codec"] in PEER_NAMES:
        return PEER_NAMES[row["codec"]]
    stages = [row["filter"]] * (row["filter"] != "none") + [row["codec"]]
    name = " + ".join(f"`{stage}`" for stage in stages)
    return name + (f", {row['threads']} threads" if row["threads"] > 1 else "")


def names(clips: Iterable[Path], suffix: str = "") -> list[str]:
    return [clip.name + suffix for clip in clips]


class CodecTables:
    def __init__(self, options: argparse.Namespace):
        self.command, self.docs = options.build / "depthwire", options.docs
        self.seconds = options.time
        self.clips = sorted(path for path in options.clips.iterdir() if path.is_dir())
        about = {clip: run_json(self.command, "info", clip) for clip in self.clips}
        self.colored = [clip for clip in self.clips if about[clip].get("color")]
        self.deep = [clip for clip in self.clips if about[clip].get("depth")]
        self.cameras = [clip for clip in self.deep if clip.name not in options.synthetic]
        self.shown = {options.clips / name: camera for name, camera in options.readme}
        self.both = [clip for clip in self.colored if clip in self.deep]
        if not self.both or not set(self.shown) <= set(self.deep):
            raise SystemExit(f"{options.clips} needs the --readme clips, and one with both streams")

    def bench(self, source: object, *options: object, **environment: str) -> list[Row]:
        line = [self.command, "bench", source, "--time", self.seconds, *options]
        return list(run_json(*line, **environment))

    def contest(self, clips: list[Path], *options: object, **environment: str) -> list[Contender]:
        found: dict[str, Contender] = {}
        for clip in clips:
            for row in self.bench(clip, *options, **environment):
                name, ours = name_of(row), row["codec"] not in PEER_NAMES
                found.setdefault(name, Contender(name, ours)).rows[clip.name] = row
        return [contender for contender in found.values() if len(contender.rows) == len(clips)]

    def fill(self, name: str, heads: list[str], rows: Iterable[list[Cell]]) -> None:
        fill(self.docs / "performance.md", name, table(heads, rows))

    def plot(self, name: str, title: str, entrants: list[Contender], clips: list[Path]) -> None:
        points = [
            Point(
                each.name.replace("`", ""),
                each.mean("encode_ms", clips) + each.mean("decode_ms", clips),
                each.mean("mbit_s", clips),
                each.ours,
            )
            for each in entrants
            if "threads" not in each.name and "AVX2" not in each.name
        ]
        (self.docs / "images" / name).write_text(scatter(title, points), "utf-8")

    def exact_entrants(self, stream: str, clips: list[Path]) -> list[Contender]:
        """`native` on one thread and on all, and with AVX2 alone; then the rest."""
        unfiltered = ["--streams", stream, f"--{stream}-filter", "none", "--only"]
        alone, *rest = self.contest(
            clips, *unfiltered, f"{OUR_EXACT},{EXACT_PEERS}", "--threads", 1
        )
        native = [alone, *self.contest(clips, *unfiltered, "native")[1:]]
        if alone.rows[clips[0].name]["cpu"] == "avx512":
            (capped,) = self.contest(
                clips, *unfiltered, "native", "--threads", 1, DEPTHWIRE_CPU="avx2"
            )
            native.append(Contender(capped.name + ", AVX2 alone", True, capped.rows))
        return native + rest

    @cached_property
    def exact_depth(self) -> dict[str, Contender]:
        return {each.name: each for each in self.exact_entrants("depth", self.deep)}

    def main_entrants(self) -> list[Contender]:
        if missing := [name for name in MAIN_PEERS if name not in self.exact_depth]:
            raise SystemExit(f"there are no rows for {', '.join(missing)}; install what they need")
        return [self.exact_depth[name] for name in ("`native`", *MAIN_PEERS)]

    def depth(self) -> None:
        entrants = self.main_entrants()
        ours, rvl = entrants[0], self.exact_depth["RVL"]
        self.fill(
            "depth",
            ["Clip", *(each.name for each in entrants)],
            ([clip.name, *(each.at(clip, "ratio") for each in entrants)] for clip in self.deep),
        )
        self.fill(
            "depth-speed",
            ["Clip", "encode ms", "decode ms", "encoding speed, RVL = 1", "decoding"],
            (
                [clip.name, *(ours.at(clip, key) for key in TIMES)]
                + [rvl.at(clip, key) / ours.at(clip, key) for key in TIMES]
                for clip in self.deep
            ),
        )
        everyone = list(self.exact_depth.values())
        self.fill(
            "depth-means",
            ["Codec", "ratio", "encode ms", "decode ms"],
            (
                [each.name, each.mean("ratio", self.cameras), *each.times(self.cameras)]
                for each in everyone
            ),
        )
        self.plot("exact-depth.svg", "Exact depth", everyone, self.cameras)
        self.readme()

    def readme(self) -> None:
        def line(each: Contender) -> list[Cell]:
            name = "**depthwire**" if each.ours else each.name.replace("XL", "XL, effort")
            return [name, *each.each("ratio", self.shown), *each.times(list(self.shown))]

        heads = ["Codec", *self.shown.values(), "Encode ms", "Decode ms"]
        content = table(heads, map(line, self.main_entrants()))
        fill(self.docs.parent / "README.md", "exact", content)

    def bounded_line(self, clip: Path, steps: int) -> list[Cell]:
        def rows(stage: str, only: str) -> dict[str, Row]:
            narrow = "--depth-filter", stage, "--only", only, "--threads", 1
            return {row["codec"]: row for row in self.bench(clip, *narrow)}

        peers = "peer:jpegls:near", "peer:jpegls:grid"
        within = rows(f"within:steps={steps}", ",".join(["native", *peers]))
        median = rows(f"median:radius={steps}", "native")["native"]
        ours, exact = within["native"], rows("none", "native")["native"]
        ratios = [row["ratio"] for row in (ours, median, *(within[peer] for peer in peers))]
        return [clip.name, *ratios, *(ours[key] / exact[key] for key in TIMES)]

    def bounded(self) -> None:
        heads = ["Clip", "`within`", "`median`", "JPEG-LS near-lossless", "JPEG-LS on a grid"]
        heads += ["encoding time, exact = 1", "decoding"]
        for name, steps in ("live", 1), ("thin", 3):
            self.fill(name, heads, (self.bounded_line(clip, steps) for clip in self.cameras))

    def color(self) -> None:
        clips = self.colored
        entrants = self.exact_entrants("color", clips)
        self.fill(
            "color",
            ["Codec", *names(clips), "encode ms", "decode ms"],
            ([each.name, *each.each("ratio", clips), *each.times(clips)] for each in entrants),
        )
        self.plot("exact-color.svg", "Exact colour", entrants, clips)

    def lossy(self) -> None:
        clips = self.both
        unfiltered = "--color-filter", "none", "--only"
        entrants = self.contest(clips, *unfiltered, "jpeg,peer:turbojpeg")
        entrants += self.contest(clips, *unfiltered, "vp8,peer:libvpx", "--threads", 1)
        for stage, codec in ("none", "vp8:bitrate=4000"), ("median:radius=7", "lz4"):
            options = ["--color-filter", stage, "--color-codec", codec, "--only", codec]
            entrants += self.contest(clips, *options, "--threads", 1)
        self.fill(
            "lossy",
            ["Pipeline", *names(clips, " Mbit/s"), *names(clips, " dB"), "encode ms", "decode ms"],
            (
                [each.name, *each.each("mbit_s", clips), *each.each("psnr_db", clips)]
                + each.times(clips)
                for each in entrants
            ),
        )

    def profiles(self) -> None:
        def bandwidth(profile: str, clip: Path) -> str:
            narrow = ["--only", "native,lz4,jpeg,vp8", "--threads", 1, "--time", 0]
            rows = self.bench(clip, "--profile", profile, *narrow)
            return " + ".join(f"{row['mbit_s']:.1f}" for row in rows)

        profiles = "exact", "live", "thin", "classic"
        self.fill(
            "profiles",
            ["Clip", *(f"`{profile}`" for profile in profiles)],
            ([clip.name, *(bandwidth(name, clip) for name in profiles)] for clip in self.cameras),
        )

    def threads(self) -> None:
        sizes = "256x192", "848x480", "1920x1080"
        pipelines = [("depth", "none", "native"), ("depth", "within:steps=1", "native")]
        pipelines += [("depth", "median:radius=3", "lz4"), ("color", "none", "native")]
        lines = []
        for stream, stage, codec in [*pipelines, ("color", "none", "jpeg")]:
            options = [f"--{stream}-filter", stage, "--only", codec, "--streams", stream]
            runs = [self.bench(f"demo:{size}", *options, "--frames", 15) for size in sizes]
            line: list[Cell] = [f"{stream}: {name_of(runs[0][0])}"]
            for rows in runs:
                line += [rows[0][key] / rows[-1][key] for key in ("encode_ms", "decode_ms")]
            lines.append(line)
        heads = [head for size in sizes for head in (f"{size} encoding", "decoding")]
        self.fill("threads", ["Pipeline", *heads], lines)

    def experiments(self) -> None:
        def rows(section: str) -> list[Row]:
            return self.bench(self.both[-1], "--sections", section, "--threads", 1)

        keys = "ratio", "encode_ms", "decode_ms", "encode_mb_s"
        self.fill(
            "memory",
            [
                f"Stream of {self.both[-1].name}",
                "Codec",
                "ratio",
                "encode ms",
                "decode ms",
                "encode MB/s",
            ],
            ([row["stream"], name_of(row), *(row[key] for key in keys)] for row in rows("memory")),
        )
        self.fill(
            "socket",
            [f"Stream of {self.both[-1].name}", "Pipeline", "Mbit/s", "ratio"],
            ([row["stream"], name_of(row), row["mbit_s"], row["ratio"]] for row in rows("socket")),
        )


CODEC_PARTS: dict[str, Callable[[CodecTables], None]] = {
    part.__name__: part
    for part in (
        CodecTables.profiles,
        CodecTables.depth,
        CodecTables.bounded,
        CodecTables.color,
        CodecTables.lossy,
        CodecTables.threads,
        CodecTables.experiments,
    )
}
