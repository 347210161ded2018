"""Runs the built programs."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]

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
