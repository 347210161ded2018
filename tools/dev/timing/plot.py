"""A scatter plot of size against time on logarithmic axes, as SVG."""

import math
from dataclasses import dataclass
from html import escape

WIDTH, HEIGHT = 720, 420
LEFT, RIGHT, TOP, BOTTOM = 64, WIDTH - 20, 40, HEIGHT - 52
OURS, THEIRS = "#0b62d6", "#5c6470"
LETTER_WIDTH, LINE_HEIGHT = 7, 14

Box = tuple[float, float, float, float]


@dataclass
class Point:
    label: str
    milliseconds: float
    megabits: float
    ours: bool


class Axis:
    def __init__(self, values: list[float], margin: float, start: float, end: float):
        self.low, self.high = min(values) / margin, max(values) * margin
        self.start, self.end = start, end

    def place(self, value: float) -> float:
        share = math.log(value / self.low) / math.log(self.high / self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self) -> list[float]:
        round_numbers = (digit * 10.0**power for power in range(-3, 5) for digit in (1, 2, 5))
        return [value for value in round_numbers if self.low <= value <= self.high]


def text(x: float, y: float, words: str, style: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def grid(across: Axis, up: Axis) -> list[str]:
    parts = []
    for value in across.ticks():
        x = across.place(value)
        parts += [f'<path d="M{x} {TOP}V{BOTTOM}" stroke="#e4e7eb"/>']
        parts += [text(x, BOTTOM + 16, f"{value:g}")]
    for value in up.ticks():
        y = up.place(value)
        parts += [f'<path d="M{LEFT} {y}H{RIGHT}" stroke="#e4e7eb"/>']
        parts += [text(LEFT - 6, y + 4, f"{value:g}", 'text-anchor="end"')]
    return parts


def overlaps(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def label_box(x: float, y: float, label: str, taken: list[Box]) -> Box:
    """The first free place around a point: right, left, above or below."""
    width = len(label) * LETTER_WIDTH
    corners = [(x + 8, y - 7), (x - 8 - width, y - 7), (x - width / 2, y - 21)]
    corners += [(x - width / 2, y + 7)]
    boxes = [(left, top, left + width, top + LINE_HEIGHT) for left, top in corners]
    inside = [box for box in boxes if box[0] >= LEFT and box[2] <= WIDTH]
    return min(inside, key=lambda box: sum(overlaps(box, other) for other in taken))


def marks(points: list[Point], across: Axis, up: Axis) -> list[str]:
    places = [(across.place(point.milliseconds), up.place(point.megabits)) for point in points]
    taken: list[Box] = [(x - 5, y - 5, x + 5, y + 5) for x, y in places]
    parts = []
    for point, (x, y) in zip(points, places):
        box = label_box(x, y, point.label, taken)
        taken.append(box)
        color = OURS if point.ours else THEIRS
        inside = color if point.ours else "white"
        parts += [f'<circle cx="{x}" cy="{y}" r="4" fill="{inside}" stroke="{color}"/>']
        style = f'text-anchor="middle" fill="{color}"'
        parts += [text((box[0] + box[2]) / 2, box[3] - 3, point.label, style)]
    return parts


def scatter(title: str, points: list[Point]) -> str:
    across = Axis([point.milliseconds for point in points], 2, LEFT, RIGHT)
    up = Axis([point.megabits for point in points], 1.35, BOTTOM, TOP)
    middle = (TOP + BOTTOM) / 2
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}"'
        ' font-family="sans-serif" font-size="12" fill="#1f2328">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        text(LEFT, 24, title, 'font-size="15" font-weight="bold"'),
        text(RIGHT, 24, "lower left is better; filled points are depthwire", 'text-anchor="end"'),
        *grid(across, up),
        text((LEFT + RIGHT) / 2, HEIGHT - 12, "milliseconds to encode and decode a frame"),
        text(18, middle, "Mbit/s", f'text-anchor="middle" transform="rotate(-90 18 {middle})"'),
        *marks(points, across, up),
        "</svg>\n",
    ]
    return "\n".join(parts)
