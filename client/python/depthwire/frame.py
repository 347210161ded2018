"""One moment's images, in the sensor's values and in real units."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any, Callable

import numpy as np

from . import _native
from ._calls import ForkAware
from .description import PIXELS, STREAMS, Description, pose_matrix
from .errors import UsageError

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Geometry(ForkAware):
    """The tables of one description, built on first use and shared by its frames."""

    def __init__(self, description: bytes) -> None:
        super().__init__()
        self._description = description
        self._tables: _native._Geometry | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Geometry, (self._description,)

    def _after_fork(self) -> None:
        if self._lock.locked():
            self._tables, self._lock = None, threading.Lock()

    def convert(
        self,
        function: Callable[..., None],
        depth: Image,
        which: int,
        out: NDArray[Any],
        pose: _native._Pose = None,
    ) -> NDArray[Any]:
        with self._lock:
            if self._tables is None:
                self._tables = _native.geometry(self._description)
            function(self._tables, depth._pixels, which, out, pose)
        return out


class Image:
    """One stream's part of a frame, as the source gave it. `array` is read-only and not a copy."""

    __slots__ = ("array", "pixel", "device_time_ns", "host_time_ns", "wire_bytes", "_pixels")

    def __init__(self, fields: _native._Image) -> None:
        self._pixels, pixel, self.device_time_ns, self.host_time_ns, self.wire_bytes = fields
        self.pixel = PIXELS[pixel]
        self.array: NDArray[Any] = np.asarray(self._pixels)

    def __reduce__(self) -> tuple[Any, ...]:
        pixel = next(number for number, name in PIXELS.items() if name == self.pixel)
        times = self.device_time_ns, self.host_time_ns
        return Image, ((self._pixels, pixel, *times, self.wire_bytes),)


class Frame:
    """Images from about the same moment. Whatever needs a missing image is None.

    The frame and its arrays stay valid while they are held, even once the source is closed.
    """

    def __init__(self, fields: _native._Frame, description: Description, geometry: Geometry):
        _, self.sequence, self.skipped, images, self._pose = fields
        self.images = {name: Image(image) for name, image in zip(STREAMS, images) if image}
        self.depth_image = self.images.get("depth")
        self.color_image = self.images.get("color")
        self.description = description
        self._geometry = geometry
        self._millimetres: dict[bool, NDArray[np.uint16]] = {}
        self._rgb: NDArray[np.uint8] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_millimetres": {}, "_rgb": None}

    def __repr__(self) -> str:
        return f"<depthwire.Frame {self.sequence} at {self.device_time:.3f} s>"

    @property
    def device_time(self) -> float:
        """Seconds on the sensor's clock, which never wraps."""
        return self._lead.device_time_ns / 1e9

    @property
    def host_time(self) -> float | None:
        """Unix time at capture, or None if the source does not say."""
        return self._lead.host_time_ns / 1e9 or None

    @property
    def depth(self) -> NDArray[np.uint16] | None:
        """The source's own values and hole marker: see `description.depth.format`. Read-only."""
        return self.depth_image.array if self.depth_image else None

    @property
    def depth_mm(self) -> NDArray[np.uint16] | None:
        """Millimetres along the camera's axis, and 0 for a hole."""
        return self._in_millimetres(registered=False)

    @property
    def registered_mm(self) -> NDArray[np.uint16] | None:
        """As `depth_mm`, but each pixel lies over the same place in `color`.

        Raises `UnsupportedError` if the source does not say where its colour camera is.
        """
        return self._in_millimetres(registered=True)

    @property
    def depth_m(self) -> NDArray[np.float32] | None:
        """Metres along the camera's axis, at the source's full precision, and NaN for a hole."""
        return self._in_floats(_native.metres, False)

    @property
    def registered_m(self) -> NDArray[np.float32] | None:
        """As `registered_mm`, in metres."""
        return self._in_floats(_native.metres, True)

    @property
    def infrared(self) -> NDArray[np.uint8] | None:
        return self._array("infrared")

    @property
    def confidence(self) -> NDArray[np.uint8] | None:
        """Greater where the depth pixel is more to be trusted."""
        return self._array("confidence")

    @property
    def pose(self) -> NDArray[np.float64] | None:
        """The 4x4 matrix from the device to the world, or None if the source does not say."""
        return pose_matrix(self._pose)

    @property
    def color(self) -> NDArray[np.uint8] | None:
        """Height x width x RGB, whether the source gives RGB, YUYV, Bayer or grey. Read-only."""
        image = self.color_image
        if image is None or image.pixel == "rgb":
            return image.array if image else None
        if self._rgb is None:
            rgb = np.empty((*image.array.shape[:2], 3), np.uint8)
            _native.to_rgb(image._pixels, rgb)
            rgb.flags.writeable = False
            self._rgb = rgb
        return self._rgb

    def points(
        self, *, registered: bool = False, world: bool = False
    ) -> NDArray[np.float32] | None:
        """Height x width x (right, down, forward) in metres, and NaN for a hole.

        With `registered`, they are in the colour camera's view, at the depth image's size.
        With `world`, they are moved by the frame's `pose`.
        """
        return self._in_floats(_native.world_points if world else _native.points, registered, 3)

    def project(self, stream: str = "color") -> NDArray[np.float32] | None:
        """Height x width x (column, row): where that stream sees each depth pixel, or NaN."""
        if stream not in STREAMS:
            raise UsageError(f"unknown stream {stream!r}; use one of {', '.join(STREAMS)}")
        return self._in_floats(_native.project, STREAMS.index(stream), 2)

    @property
    def _lead(self) -> Image:
        return next(iter(self.images.values()))

    def _array(self, stream: str) -> NDArray[Any] | None:
        return self.images[stream].array if stream in self.images else None

    def _in_floats(
        self, function: Callable[..., None], which: int, *channels: int
    ) -> NDArray[np.float32] | None:
        if self.depth_image is None:
            return None
        out = np.empty((*self.depth_image.array.shape, *channels), np.float32)
        return self._geometry.convert(function, self.depth_image, int(which), out, self._pose)

    def _in_millimetres(self, registered: bool) -> NDArray[np.uint16] | None:
        if self.depth_image is None:
            return None
        if registered not in self._millimetres:
            out = np.empty_like(self.depth_image.array)
            self._geometry.convert(_native.millimetres, self.depth_image, registered, out)
            self._millimetres[registered] = out
        return self._millimetres[registered]
