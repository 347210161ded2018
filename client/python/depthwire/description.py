"""What a source and its images are."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import numpy as np

from . import _native
from .errors import UsageError, whole

if TYPE_CHECKING:
    from numpy.typing import NDArray

Pixel = Literal["disparity", "metric", "rgb", "bayer", "gray", "yuyv"]
Origin = Literal["nominal", "device", "convention", "options", "file", "generated"]

Model = Literal[
    "none", "brown_conrady", "modified_brown_conrady", "inverse_brown_conrady", "fisheye"
]

# By their numbers in depthwire.h.
STREAMS = ("depth", "color", "infrared", "confidence")
MODELS: dict[Model, int] = dict(zip(get_args(Model), (0, 8, 5, 5, 4)))  # how many coefficients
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


class Distortion(NamedTuple):
    """How a lens departs from its pinhole. The coefficients are in OpenCV's order."""

    model: Model = "none"
    coefficients: tuple[float, ...] = ()


def pose_matrix(numbers: _native._Pose) -> NDArray[np.float64] | None:
    if numbers is None:
        return None
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = np.reshape(numbers[:9], (3, 3)), numbers[9:]
    return matrix


@dataclass(frozen=True)
class Format:
    """The layout of an image. `units_per_metre` is for metric depth, and `hole` for any depth.

    `metres_per_unit` is 0 unless the unit does not divide a metre, when the other is rounded.
    """

    pixel: Pixel
    width: int
    height: int
    units_per_metre: int = 0
    hole: int = 0
    metres_per_unit: float = 0

    @property
    def unit(self) -> float | None:
        """The length in metres of one unit of metric depth."""
        return self.metres_per_unit or (1 / self.units_per_metre if self.units_per_metre else None)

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
            self.metres_per_unit,
        )


@dataclass(frozen=True)
class Bound:
    """No sample is further from the sensor's than the sum of the three."""

    steps: float
    mm: float
    percent: float


@dataclass(frozen=True)
class Stream:
    """One kind of image. `max_error` is in the sensor's steps: 0 is exact, and None is lossy.

    `bound` is the same promise in the units that it was asked for in. `origin` says where the
    lens comes from: "nominal" and "convention" are assumed.
    """

    format: Format
    intrinsics: Intrinsics
    filter: str
    codec: str
    max_error: int | None
    bound: Bound | None = None
    distortion: Distortion = Distortion()
    origin: Origin = "nominal"
    frame_id: str = ""
    _pose: tuple[float, ...] | None = field(default=None, repr=False)

    @property
    def pose(self) -> NDArray[np.float64] | None:
        """The 4x4 matrix from this stream's camera to the device, or None if it is not known."""
        return pose_matrix(self._pose)

    @classmethod
    def _from_native(cls, fields: _native._Stream) -> Stream:
        format, camera, filter, codec, max_error, bound = fields
        intrinsics, number, coefficients, origin, pose, frame_id = camera
        model = list(MODELS)[number]
        return cls(
            format=Format._from_native(format),
            intrinsics=Intrinsics(*intrinsics),
            filter=filter,
            codec=codec,
            max_error=max_error if max_error >= 0 else None,
            bound=Bound(*bound) if max_error >= 0 else None,
            distortion=Distortion(model, coefficients[: MODELS[model]]),
            origin=_ORIGINS[origin],
            frame_id=frame_id,
            _pose=pose,
        )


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
    infrared: Stream | None = None
    confidence: Stream | None = None
    scale_origin: Origin = "nominal"
    pose_origin: Origin = "nominal"
    device_frame_id: str = ""
    world_frame_id: str = ""
    rate_assumed: bool = False
    poses_assumed: bool = False
    # The C library's own, for a sink. A changed copy of this object has none.
    _struct: bytes = field(default=b"", init=False, repr=False, compare=False)

    @property
    def streams(self) -> dict[str, Stream]:
        """Those that the source has, by name."""
        return {name: stream for name in STREAMS if (stream := getattr(self, name))}

    @classmethod
    def _from_native(cls, fields: _native._Description) -> Description:
        name, found, calibration, rate, count, ns, seekable, has_motor, assumed, struct = fields
        origin, scale_origin, pose_origin, registered, guessed, device_id, world_id = calibration
        streams = (Stream._from_native(stream) if stream else None for stream in found)
        description = cls(
            name=name,
            **dict(zip(STREAMS, streams)),
            calibration=_ORIGINS[origin],
            scale_origin=_ORIGINS[scale_origin],
            pose_origin=_ORIGINS[pose_origin],
            device_frame_id=device_id,
            world_frame_id=world_id,
            registered=bool(registered),
            frame_rate=rate,
            frame_count=count or None,
            duration=ns / 1e9 if count or ns else None,
            seekable=bool(seekable),
            has_motor=bool(has_motor),
            rate_assumed=bool(assumed),
            poses_assumed=bool(guessed),
        )
        object.__setattr__(description, "_struct", struct)
        return description
