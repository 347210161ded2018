"""Several cameras, read as one."""

from __future__ import annotations

import threading
from typing import Any, Iterator

from . import _native
from ._calls import interruptible
from ._reader import Reader
from .description import Description, pose_matrix
from .frame import Frame, Geometry


class FrameSet(dict[str, Frame]):
    """Frames from about the same moment, by camera name. A camera that had none is left out."""

    time: float  # Unix time, half way between the first capture and the last
    spread: float  # seconds from the first capture to the last
    absent: tuple[str, ...]  # the cameras that are left out


class Rig(Reader[FrameSet]):
    """Sets of frames from `depthwire.open`. `names` lists the cameras, and `poses` places them."""

    _noun = "rig"

    def __init__(self, name: bytes, options: dict[str, Any], timeout: float | None) -> None:
        super().__init__(name, options, timeout)
        cameras = self._call(_native.cameras)
        self.names = tuple(camera for camera, _ in cameras)
        self.poses = {camera: pose_matrix(numbers) for camera, numbers in cameras}
        self.descriptions: dict[str, Description] = {}
        self._geometries: dict[str, Geometry] = {}
        for index in range(len(self.names)):
            self._describe(index)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a rig cannot be pickled; open it in each process")

    def __repr__(self) -> str:
        return f"<depthwire.Rig of {', '.join(self.names)}>"

    def read(self, timeout: float | None = None) -> FrameSet:
        """The next set. Raises `Timeout` after `timeout` or `self.timeout`, or `EndOfSource`."""
        return self._take(self.timeout if timeout is None else timeout, waits=True)

    def __iter__(self) -> Iterator[FrameSet]:
        """The sets from here to the end; or of recordings from the start, after another loop."""
        with self._turn():
            self._open_handle()  # refuses a rig that is already closed
            if threading.current_thread() in self._has_moved and self._is_recorded:
                self._handle = interruptible(self._open_again)
        yield from self._take_all(waits=True)

    @property
    def _is_recorded(self) -> bool:
        cameras = map(self.descriptions.get, self.names)
        return all(each and self._can_start_again(each) for each in cameras)

    @property
    def missing(self) -> dict[str, int]:
        """How many frames each camera has lost so far, or has had left out of the sets."""
        return {name: self._control(_native.missing, i) for i, name in enumerate(self.names)}

    def _make(self, fields: _native._Set) -> FrameSet:
        found, time_ns, spread_ns = fields
        frames = FrameSet()
        for index, (name, frame) in enumerate(zip(self.names, found)):
            if frame:
                if frame[0]:
                    self._describe(index)
                frames[name] = Frame(frame, self.descriptions[name], self._geometries[name])
        frames.time, frames.spread = time_ns / 1e9, spread_ns / 1e9
        frames.absent = tuple(name for name in self.names if name not in frames)
        return frames

    def _describe(self, index: int) -> None:
        fields = self._call(_native.describe, index)
        if any(fields[1]):  # it has no streams while the camera has never been there
            self.descriptions[self.names[index]] = Description._from_native(fields)
            self._geometries[self.names[index]] = Geometry(fields[-1])
