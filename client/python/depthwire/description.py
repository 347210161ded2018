"""What a source and its images are."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import numpy as np

from . import _native
from .errors import UsageError, whole

if TYPE_CHECKING:
    from numpy.typing import NDArray

Pixel = Literal["disparity", "metric", "rgb", "bayer", "gray", "yuyv"]
Origin = Literal["nominal", "device", "convention", "options", "file", "generated"]

# By their numbers in depthwire.h.
PIXELS: dict[int, Pixel] = {1: "disparity", 2: "metric", 3: "rgb", 4: "bayer", 5: "gray", 6: "yuyv"}
_ORIGINS: dict[int, Origin] = dict(enumerate(get_args(Origin)))


class Intrinsics(NamedTuple):
    """A pinhole camera, in pixels."""

    fx: float
    fy: float
    cx: float
    cy: float

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The 3x3 camera matrix, as OpenCV takes it."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], np.float64)


@dataclass(frozen=True)
class Format:
    """The layout of an image. `units_per_metre` is for metric depth, and `hole` for any depth."""

    pixel: Pixel
    width: int
    height: int
    units_per_metre: int = 0
    hole: int = 0

    @property
    def shape(self) -> tuple[int, ...]:
        """In YUYV, a pixel is its luma and then U in even columns or V in odd ones."""
        channels = {"rgb": (3,), "yuyv": (2,)}.get(self.pixel, ())
        return (self.height, self.width, *channels)

    @property
    def dtype(self) -> type[np.uint16] | type[np.uint8]:
        return np.uint16 if self.pixel in ("disparity", "metric") else np.uint8

    @classmethod
    def _from_native(cls, fields: _native._Format) -> Format:
        return cls(PIXELS[fields[0]], *fields[1:])

    def _to_native(self) -> _native._Format:
        numbers = {name: number for number, name in PIXELS.items()}
        if self.pixel not in numbers:
            raise UsageError(f"unknown pixel type {self.pixel!r}; use one of {', '.join(numbers)}")
        return (
            numbers[self.pixel],
            whole("width", self.width, 0, 2**32 - 1),
            whole("height", self.height, 0, 2**32 - 1),
            whole("units_per_metre", self.units_per_metre, 0, 2**32 - 1),
            whole("hole", self.hole, 0, 2**16 - 1),
        )


@dataclass(frozen=True)
class Bound:
    """No sample is further from the sensor's than the sum of the three."""

    steps: float
    mm: float
    percent: float


@dataclass(frozen=True)
class Stream:
    """Depth or colour. `max_error` is in the sensor's steps: 0 is exact, and None is lossy.

    `bound` is the same promise in the units that it was asked for in.
    """

    format: Format
    intrinsics: Intrinsics
    filter: str
    codec: str
    max_error: int | None
    bound: Bound | None = None

    @classmethod
    def _from_native(cls, fields: _native._Stream) -> Stream:
        format, intrinsics, filter, codec, max_error, bound = fields
        error = (max_error, Bound(*bound)) if max_error >= 0 else (None, None)
        return cls(Format._from_native(format), Intrinsics(*intrinsics), filter, codec, *error)


@dataclass(frozen=True)
class Description:
    """A source. `frame_count` and `duration`, in seconds, are None when endless or not known."""

    name: str
    depth: Stream | None
    color: Stream | None
    calibration: Origin
    registered: bool
    frame_rate: float
    frame_count: int | None
    duration: float | None
    seekable: bool
    has_motor: bool

    @classmethod
    def _from_native(cls, fields: _native._Description) -> Description:
        name, depth, color, origin, registered, rate, count, ns, seekable, has_motor, _ = fields
        return cls(
            name=name,
            depth=Stream._from_native(depth) if depth else None,
            color=Stream._from_native(color) if color else None,
            calibration=_ORIGINS[origin],
            registered=bool(registered),
            frame_rate=rate,
            frame_count=count or None,
            duration=ns / 1e9 if count else None,
            seekable=bool(seekable),
            has_motor=bool(has_motor),
        )
