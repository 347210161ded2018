"""Runs the built programs."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]

Row = dict[str, Any]


def run(*line: object, **environment: str) -> str:
    """What a program prints. If it fails, this one ends with its message."""
    words = [str(word) for word in line]
    result = subprocess.run(words, capture_output=True, text=True, env=os.environ | environment)
    if result.returncode != 0:
        sys.exit(f"{' '.join(words)}: {result.stderr.strip()}")
    return result.stdout


def run_json(*line: object, **environment: str) -> Any:
    return json.loads(run(*line, "--json", **environment))


def total_ms(row: Row) -> float:
    return float(row["encode_ms"] + (row["decode_ms"] or 0))


def use_build(build: Path, scratch: Path) -> str:
    """Gives the programs to come the build's Python package, and a new token, which it returns."""
    token = os.urandom(16).hex()
    os.environ.update(DEPTHWIRE_TOKEN=token, XDG_CONFIG_HOME=str(scratch))
    os.environ["PYTHONPATH"] = str(build / "client/python")
    return token


@dataclass
class Server:
    link: str
    pid: int


@contextmanager
def serving(command: Path, *arguments: object) -> Iterator[Server]:
    words = [command, "serve", *arguments, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(
        list(map(str, words)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        try:
            link = process.stdout.readline().strip() if process.stdout else ""
            if not link:
                sys.exit("the server did not start")
            yield Server(link, process.pid)
        finally:
            process.terminate()
