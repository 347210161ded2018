#!/usr/bin/python3
"""Remakes the pictures of docs/filters.md, and the tables of "Lossy filters" in performance.md."""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw  # type: ignore[import]
from programs import ROOT, Row, run, run_json, total_ms
from tables import Cell, fill, table

Array = NDArray[Any]

FRAMES = 30
HOLE = 2047
CROP = np.s_[236:332, 336:464]
CHAINS = {
    "color": [
        "none",
        "dct:quality=75",
        "dct:quality=25",
        "dct:quality=50:keep=3",
        "dither",
        "dither:bits=3",
        "dwt:quality=50",
        "dwt:wavelet=haar:quality=25",
        "dwt:wavelet=cdf97:quality=25",
        "dwt:quality=75:drop=1",
        "dwt:wavelet=cdf97:threshold=10",
        "dwt:wavelet=cdf97:quality=75",
    ],
    "depth": [
        "none",
        "median:radius=2",
        "dct:quality=50",
        "dct:quality=50:tolerance=6",
        "dwt:quality=50",
        "dwt:threshold=6:drop=1",
        "dither",
        "dither:bits=3",
    ],
}
CLIP_CHAINS = ["none", "median:radius=2", "dct:quality=50", "dwt:quality=50", "dither"]
WORK = {
    "double": "8×8 DCT and inverse, 2560×1440 doubles",
    "float": "CDF 9/7, 3 levels and inverse, 2560×1440 floats",
    "page": "Floyd–Steinberg, 10200×13200",
}


def shade(depth: Array) -> Array:
    """Stripes of 24 steps show small errors; holes are black."""
    tone = 70 + 7 * (depth % 24)
    colors = np.dstack([tone, tone * 0.8 + 30, 290 - tone])
    return np.where((depth != HOLE)[..., None], colors, 0)


def montage(panels: dict[str, Array]) -> Image.Image:
    height, width = (2 * side for side in next(iter(panels.values())).shape[:2])
    sheet = Image.new("RGB", (4 * (width + 4), -(-len(panels) // 4) * (height + 18)), "white")
    for index, (name, pixels) in enumerate(panels.items()):
        left, top = index % 4 * (width + 4), index // 4 * (height + 18)
        doubled = pixels.astype(np.uint8).repeat(2, 0).repeat(2, 1)
        sheet.paste(Image.fromarray(doubled), (left, top + 14))
        ImageDraw.Draw(sheet).text((left, top + 2), name, "black")
    return sheet


class Page:
    def __init__(self, options: argparse.Namespace, scratch: Path):
        self.command, self.docs = options.build / "depthwire", options.docs
        self.clips, self.scratch = options.clips, scratch

    def fill(self, name: str, heads: list[str], rows: list[list[Cell]]) -> None:
        fill(self.docs / "performance.md", name, table(heads, rows))

    def frames(self, source: object, stream: str, chain: str) -> Array:
        line = ["export", source, self.scratch / "raw", "--format", "raw", "--force"]
        run(
            self.command,
            *line,
            "--frames",
            FRAMES,
            "--streams",
            stream,
            f"--{stream}-filter",
            chain,
        )
        if stream == "depth":
            return np.fromfile(self.scratch / "raw/depth.u16", "<i2").reshape(-1, 480, 640)
        return np.fromfile(self.scratch / "raw/color.rgb", "u1").reshape(-1, 480, 640, 3)

    def bandwidth(self, source: object, stream: str, chain: str) -> dict[str, Row]:
        line = ["bench", source, "--frames", FRAMES, "--time", 0, "--threads", 1]
        line += ["--streams", stream, f"--{stream}-filter", chain, "--only", "lz4,native"]
        return {row["codec"]: row for row in run_json(self.command, *line)}

    def costs(self, name: str, source: object, stream: str, chains: list[str]) -> None:
        plain = self.frames(source, stream, "none").astype(np.int16)
        rows: list[list[Cell]] = []
        for chain in chains:
            result, coded = self.frames(source, stream, chain), self.bandwidth(
                source, stream, chain
            )
            errors = np.abs(result - plain)[plain != HOLE]
            rows.append([f"`{chain}`", coded["lz4"]["mbit_s"], coded["native"]["mbit_s"]])
            rows[-1] += [coded["lz4"].get("psnr_db" if stream == "color" else "rms_error")]
            rows[-1] += [str(errors.max())] + [f"{np.mean(errors > 2):.1%}"] * (stream == "depth")
        heads = ["PSNR dB", "largest error"]
        if stream == "depth":
            heads = ["RMS error, steps", "largest", "past 2 steps"]
        self.fill(name, ["Chain", "`lz4` Mbit/s", "`native` Mbit/s", *heads], rows)

    def crops(self, stream: str) -> dict[str, Array]:
        return {chain: self.frames("demo", stream, chain)[-1][CROP] for chain in CHAINS[stream]}

    def draw_coefficients(self) -> None:
        run(
            self.command,
            "export",
            "demo:320x240",
            self.scratch,
            "--format",
            "png",
            "--frames",
            1,
            "--force",
        )
        sheet = Image.new("RGB", (644, 240), "white")
        source, drawn = self.scratch / "frame-000000.color.png", self.scratch / "drawn.png"
        for left, chain in [(0, "dct:quality=60"), (324, "dwt:quality=60")]:
            line = ["filter", chain, source, self.scratch / "out.png", "--coefficients", drawn]
            run(self.command, *line)
            sheet.paste(Image.open(drawn), (left, 0))
        sheet.quantize(128).save(self.docs / "images/filters-coefficients.png", optimize=True)

    def demo(self) -> None:
        color = montage(self.crops("color"))
        color.save(self.docs / "images/filters-color.webp", lossless=True, method=6)
        depth = self.crops("depth")
        sheet = montage({chain: shade(crop) for chain, crop in depth.items()})
        sheet.quantize(32).save(self.docs / "images/filters-depth.png", optimize=True)
        self.draw_coefficients()

    def real(self) -> None:
        if self.clips:
            self.costs("walk-depth", self.clips / "walk", "depth", CLIP_CHAINS)
            self.costs("table-color", self.clips / "table", "color", CLIP_CHAINS)

    def speed(self) -> None:
        line = ["bench", "--sections", "transforms", "--frames", 8, "--threads", 2, "--time", 0.15]
        found: dict[tuple[str, str, str], list[Row]] = {}
        for row in run_json(self.command, *line):
            found.setdefault((row["stream"], row["filter"], row["codec"]), []).append(row)

        large: list[list[Cell]] = []
        for (stream, _, codec), (one, *others) in found.items():
            if stream not in WORK:
                continue
            if others:
                (two,) = others
                large.append(["", f"`{codec}`", total_ms(one), one["times_peer"], total_ms(two)])
                large[-1] += [two["times_peer"], two["parallel_fraction"]]
            else:
                work = WORK[stream] if codec.startswith("peer") else ""
                large.append([work, f"`{codec}`", total_ms(one), *[None] * 4])
        heads = ["Work", "Row", "ms", "× peer", "ms, 2 threads", "× peer", "parallel fraction"]
        self.fill("peers", heads, large)


def main() -> None:
    parts = {"demo": Page.demo, "real": Page.real, "speed": Page.speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="?", help="a folder with `table` and `walk`")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.parts:
            parts[part](Page(options, Path(scratch)))


if __name__ == "__main__":
    main()
