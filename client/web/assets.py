#!/usr/bin/env python3
"""assets.py OUTPUT FILE...: writes the C table of server/http/assets.h."""

import gzip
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


def row(path: Path) -> str:
    data = path.read_bytes()
    name = "" if path.name == "index.html" else path.name
    bodies = f"{body(data)}, {body(gzip.compress(data, mtime=0))}"
    return f'{{"/{name}", "{TYPES[path.suffix]}", {bodies}}},\n'


rows = "".join(row(Path(name)) for name in sys.argv[2:])
Path(sys.argv[1]).write_text(
    f'#include "server/http/assets.h"\nconst dw_web_asset dw_web_assets[] = {{\n{rows}{{0}}}};\n'
)
