#!/usr/bin/env python3
"""Times the wavelets and pipelines on this machine's GPU, and prints the tables of "On a GPU" in
docs/performance.md. PyTorch's row needs PyTorch with CUDA."""

import argparse
import sys
from pathlib import Path

from programs import ROOT, Row, run_json, total_ms
from tables import Cell, table

SIDE = 4096
SIZES = f"640x480,1920x1080,{SIDE}x{SIDE}"


def find(rows: list[Row], like: Row, codec: str, **others: str) -> Row:
    wanted = {key: like[key] for key in ("stream", "filter", "size")} | others
    return next(row for row in rows if row["codec"] == codec and wanted.items() <= row.items())


def line_of(rows: list[Row], row: Row) -> list[Cell]:
    return [
        total_ms(find(rows, row, "peer:cpu")),
        total_ms(row),
        row["copies"],
        row["times_cpu"],
        row["with_transfers_ms"],
        row["times_cpu_with_transfers"],
    ]


def print_tables(rows: list[Row]) -> None:
    heads = ["CPU ms", "GPU ms", "copies", "× CPU", "with transfers, ms", "× CPU"]
    wavelets: list[list[Cell]] = []
    pipelines: list[list[Cell]] = []
    for row in rows:
        size, times = row["size"].replace("x", "×"), line_of(rows, row) if "copies" in row else []
        if row["codec"] == "lifting":
            name, bank = row["filter"].split("=")[1], total_ms(find(rows, row, "filter-bank"))
            wavelets.append([size, f"`{name}`", *times, bank])
        elif row["codec"] == "rle":
            pipelines.append([size, f"{row['stream']}, `{row['filter'].split(':')[0]}`", *times])
    print(table(["Size", "Wavelet", *heads, "filter bank, ms"], wavelets), end="\n\n")
    print(table(["Size", "Before `rle`", *heads], pipelines), end="\n\n")


def print_pytorch(rows: list[Row]) -> None:
    try:
        import pytorch_wavelet
    except ImportError as problem:
        sys.exit(f"no figure for PyTorch: {problem}")
    like = {"stream": "float", "filter": "dwt:wavelet=cdf97", "size": f"{SIDE}x{SIDE}"}
    ours, copy = find(rows, like, "lifting"), find(rows, like, "floor:copy", filter="none")
    peer = pytorch_wavelet.measure(SIDE)
    best = sum(map(min, zip(*peer["ways"].values())))
    lines: list[list[Cell]] = [
        ["Our lifting", total_ms(ours)],
        [f"PyTorch {peer['version']} on {peer['device']}, at its best", best],
        *([f"PyTorch, {way}", sum(times)] for way, times in peer["ways"].items()),
        ["One copy, by Vulkan", total_ms(copy)],
        ["One copy, by PyTorch", peer["copy_ms"]],
    ]
    print(table([f"CDF 9/7 at {SIDE}×{SIDE}", "ms"], lines))
    print(f"\nLifting is {best / total_ms(ours):.1f} times as fast as PyTorch.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", default="demo", help="the frames for the pipelines")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    line = ["bench", options.source, "--device", "gpu", "--sizes", SIZES, "--frames", 4]
    rows = run_json(options.build / "depthwire", *line, "--time", 0.1)
    print(f"{rows[0]['device']}, beside one CPU thread with {rows[0]['cpu']}\n")
    print_tables(rows)
    print_pytorch(rows)


if __name__ == "__main__":
    main()
