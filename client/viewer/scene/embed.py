#!/usr/bin/env python3
"""embed.py HEADER FILE...: writes each file as a C array named after it, with a 0 at its end."""

import re
import sys
from pathlib import Path


def array(path: Path) -> str:
    name = re.sub(r"\W", "_", path.name)
    text = "".join(f"\\{byte:03o}" for byte in path.read_bytes())
    return f'static const char {name}[] = "{text}";\n'


Path(sys.argv[1]).write_text("".join(array(Path(name)) for name in sys.argv[2:]))
