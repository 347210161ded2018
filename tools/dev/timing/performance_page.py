#!/usr/bin/python3
"""Measures the codecs on real clips, and rewrites the tables and plots of docs/performance.md."""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

from plot import Point, scatter
from programs import ROOT, Row, run_json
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
}
OUR_EXACT = "native,rle,lz4,zlib"
EXACT_PEERS = "peer:lz4,peer:zlib,peer:zstd,peer:png,peer:rvl,peer:ffv1,peer:jxl"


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


class Page:
    def __init__(self, options: argparse.Namespace):
        self.command, self.docs = options.build / "depthwire", options.docs
        self.seconds = options.time
        self.clips = sorted(path for path in options.clips.iterdir() if path.is_dir())
        about = {clip: run_json(self.command, "info", clip) for clip in self.clips}
        self.colored = [clip for clip in self.clips if about[clip].get("color")]
        self.kinect = [clip for clip in self.clips if about[clip]["depth"]["width"] == 640]
        if not self.colored or not self.kinect:
            raise SystemExit(f"{options.clips} needs a folder of 640x480 depth and one with colour")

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

    def depth(self) -> None:
        entrants = self.exact_entrants("depth", self.clips)
        rvl = next(each for each in entrants if each.name == "RVL")
        heads = ["Codec", *names(self.clips), "mean", "encode ms", "decode ms"]
        self.fill(
            "depth",
            [*heads, "encoding speed, RVL = 1", "decoding"],
            (
                [each.name, *each.each("ratio", self.clips), each.mean("ratio", self.kinect)]
                + each.times(self.kinect)
                + [
                    rvl.mean(key, self.kinect) / each.mean(key, self.kinect)
                    for key in ("encode_ms", "decode_ms")
                ]
                for each in entrants
            ),
        )
        self.plot("exact-depth.svg", "Exact depth", entrants, self.kinect)

    def filtered(self) -> None:
        entrants = []
        for radius, peers in (1, ",peer:trvl"), (3, ",peer:lz4"):
            options = ["--depth-filter", f"median:radius={radius}", "--threads", 1]
            entrants += self.contest(self.kinect, *options, "--only", OUR_EXACT + peers)
        self.fill(
            "filtered",
            ["Pipeline", *names(self.kinect), "encode ms", "decode ms", "encode MB/s"],
            (
                [each.name, *each.each("ratio", self.kinect), *each.times(self.kinect)]
                + [each.mean("encode_mb_s", self.kinect)]
                for each in entrants
            ),
        )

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
        clips = self.colored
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

        self.fill(
            "profiles",
            ["Profile", *names(self.kinect)],
            (
                [f"`{profile}`", *(bandwidth(profile, clip) for clip in self.kinect)]
                for profile in ("exact", "live", "thin", "classic")
            ),
        )

    def threads(self) -> None:
        sizes = "320x240", "640x480", "1920x1080"
        pipelines = [("depth", "none", "native"), ("depth", "median:radius=3", "rle")]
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
            return self.bench(self.colored[-1], "--sections", section, "--threads", 1)

        keys = "ratio", "encode_ms", "decode_ms", "encode_mb_s"
        self.fill(
            "memory",
            [
                f"Stream of {self.colored[-1].name}",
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
            [f"Stream of {self.colored[-1].name}", "Pipeline", "Mbit/s", "ratio"],
            ([row["stream"], name_of(row), row["mbit_s"], row["ratio"]] for row in rows("socket")),
        )


PARTS: dict[str, Callable[[Page], None]] = {
    part.__name__: part
    for part in (
        Page.profiles,
        Page.depth,
        Page.filtered,
        Page.color,
        Page.lossy,
        Page.threads,
        Page.experiments,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="a folder with a folder for each clip")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--time", type=float, default=0.15, help="seconds for each row")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs")
    options = parser.parse_args()
    page = Page(options)
    for part in options.parts:
        PARTS[part](page)


if __name__ == "__main__":
    main()
