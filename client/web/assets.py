#!/usr/bin/env python3
"""assets.py OUTPUT FILE...: writes the C table of server/http/assets.h."""

import gzip
import re
import sys
from pathlib import Path

TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".wasm": "application/wasm",
}


def body(data: bytes) -> str:
    text = "".join(f"\\{byte:03o}" for byte in data)
    return f'{{"{text}", {len(data)}}}'


def compact(script: bytes) -> bytes:
    """Without its documentation and indentation, but with each line where it was."""
    code = re.sub(rb"(?s)/\*\*.*?\*/", lambda comment: b"\n" * comment[0].count(b"\n"), script)
    return re.sub(rb"(?m)^ +", b"", code)


def row(path: Path) -> str:
    data = compact(path.read_bytes()) if path.suffix == ".js" else path.read_bytes()
    name = "" if path.name == "index.html" else path.name
    bodies = f"{body(data)}, {body(gzip.compress(data, mtime=0))}"
    return f'{{"/{name}", "{TYPES[path.suffix]}", {bodies}}},\n'


rows = "".join(row(Path(name)) for name in sys.argv[2:])
Path(sys.argv[1]).write_text(
    f'#include "server/http/assets.h"\nconst dw_web_asset dw_web_assets[] = {{\n{rows}{{0}}}};\n'
)
