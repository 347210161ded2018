#!/usr/bin/env python3
"""embed.py HEADER FILE...: writes each shader, less its comments, as a C string named after it."""

import re
import sys
from pathlib import Path


def array(path: Path) -> str:
    name = re.sub(r"\W", "_", path.name)
    code = re.sub(rb"(?ms)^ +|/\*.*?\*/|//.*?$", b"", path.read_bytes())
    text = "".join(f"\\{byte:03o}" for byte in code)
    return f'static const char {name}[] = "{text}";\n'


Path(sys.argv[1]).write_text("".join(array(Path(name)) for name in sys.argv[2:]))
