"""Markdown tables, and the marked places in a page that hold them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

Cell = str | float | None


def cell(value: Cell) -> str:
    """Numbers get three significant digits, and never an exponent."""
    if value is None:
        return "–"
    if isinstance(value, str):
        return value
    decimals = 0 if value >= 99.95 else 1 if value >= 9.995 else 2 if value >= 0.9995 else 3
    return f"{value:,.{decimals}f}"


def line_of(cells: Iterable[Cell]) -> str:
    return "| " + " | ".join(map(cell, cells)) + " |"


def table(heads: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    body = list(rows)
    words = [all(isinstance(row[i], str) for row in body) for i in range(len(heads))]
    lines = [heads, ["---" if word else "--:" for word in words], *body]
    return "\n".join(map(line_of, lines))


def fill(page: Path, name: str, content: str) -> None:
    """Replaces what lies between <!-- NAME --> and <!-- end -->."""
    pattern = re.compile(rf"<!-- {name} -->.*?<!-- end -->", re.DOTALL)
    block = f"<!-- {name} -->\n\n{content}\n\n<!-- end -->"
    text, count = pattern.subn(lambda _: block, page.read_text("utf-8"))
    if count != 1:
        raise ValueError(f"{page} needs one <!-- {name} --> line")
    page.write_text(text, "utf-8")
