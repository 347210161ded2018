"""Several cameras, read as one."""

from __future__ import annotations

import threading
import time
import weakref
from typing import Any, Callable, Iterator, TypeVar

from . import _native
from ._calls import ForkAware, anchored, interruptible, log_notices, named_values
from ._signals import SignalWakeup
from .description import Description, pose_matrix
from .errors import EndOfSource, Interrupted, Timeout, UsageError
from .frame import Frame, Geometry
from .source import _can_start_again, _Closed, _deadline, _wait_ms

T = TypeVar("T")


class FrameSet(dict[str, Frame]):
    """Frames from about the same moment, by camera name. A camera that had none is left out."""

    time: float  # Unix time, half way between the first capture and the last
    spread: float  # seconds from the first capture to the last
    absent: tuple[str, ...]  # the cameras that are left out


class Rig(ForkAware):
    """Sets of frames from `depthwire.open`. `names` lists the cameras, and `poses` places them."""

    def __init__(self, name: bytes, options: dict[str, Any], timeout: float | None) -> None:
        self.timeout = timeout
        self._notices: list[tuple[int, str]] = []
        self._lock = threading.RLock()
        self._interrupted = self._inherited = False
        self._name, self._options = anchored(name) if _native.is_path(name) else name, options
        self._has_looped: weakref.WeakSet[threading.Thread] = weakref.WeakSet()
        self._handle: _native._Rig | None
        self._open()
        super().__init__()

    def _open(self) -> None:
        try:
            self._handle, cameras = interruptible(
                _native.open_rig, self._name, named_values(self._options), self._notices
            )
        finally:
            log_notices(self._notices)
        self.names = tuple(camera for camera, _ in cameras)
        self.poses = {camera: pose_matrix(numbers) for camera, numbers in cameras}
        self.descriptions: dict[str, Description] = {}
        self._geometries: dict[str, Geometry] = {}
        for index in range(len(self.names)):
            self._describe(index)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a rig cannot be pickled; open it in each process")

    def _after_fork(self) -> None:
        self._lock = threading.RLock()
        self._inherited = True

    def close(self) -> None:
        """Ends iteration, on other threads too. Frames that are held stay valid."""
        handle, self._handle = self._handle, None  # C closes it once a read lets go of it too
        if handle and not self._inherited:
            _native.interrupt_rig(handle)

    def __enter__(self) -> Rig:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<depthwire.Rig of {', '.join(self.names)}>"

    def read(self, timeout: float | None = None) -> FrameSet:
        """The next set. Raises `Timeout` after `timeout` or `self.timeout`, or `EndOfSource`."""
        deadline = _deadline(self.timeout if timeout is None else timeout)
        while not self._interrupted:
            try:
                with self._lock, SignalWakeup() as signals:
                    if fields := self._call(_native.read_rig, _wait_ms(deadline), signals):
                        return self._make_set(*fields)
            except Timeout:
                if time.monotonic() >= deadline:
                    raise
        self._interrupted = False
        raise Interrupted("the read was interrupted")

    def interrupt(self) -> None:
        """Makes the read in progress, or else the next, raise `Interrupted`. No set is lost."""
        self._interrupted = True
        if (handle := self._handle) and not self._inherited:
            _native.interrupt_rig(handle)

    def __iter__(self) -> Iterator[FrameSet]:
        """The sets from here to the end; or of recordings from the start, after another loop."""
        self._open_handle()
        if threading.current_thread() in self._has_looped and self._is_recorded:
            with self._lock:
                self._open()
        self._has_looped.add(threading.current_thread())
        while True:
            try:
                frames = self.read()
            except (EndOfSource, _Closed):
                return
            yield frames

    @property
    def _is_recorded(self) -> bool:
        cameras = map(self.descriptions.get, self.names)
        return all(each and _can_start_again(each, self._options) for each in cameras)

    @property
    def missing(self) -> dict[str, int]:
        """How many frames each camera has lost so far, or has had left out of the sets."""
        with self._lock:
            return {name: self._call(_native.rig_missing, i) for i, name in enumerate(self.names)}

    def _make_set(self, time_ns: int, spread_ns: int, all: list[_native._Frame | None]) -> FrameSet:
        frames = FrameSet()
        for index, (name, fields) in enumerate(zip(self.names, all)):
            if fields:
                if fields[0]:
                    self._describe(index)
                frames[name] = Frame(fields, self.descriptions[name], self._geometries[name])
        frames.time, frames.spread = time_ns / 1e9, spread_ns / 1e9
        frames.absent = tuple(name for name in self.names if name not in frames)
        return frames

    def _describe(self, index: int) -> None:
        fields = self._call(_native.describe_rig, index)
        if any(fields[1]):  # it has no streams while the camera has never been there
            self.descriptions[self.names[index]] = Description._from_native(fields)
            self._geometries[self.names[index]] = Geometry(fields[-1])

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        try:
            return function(self._open_handle(), *arguments)
        finally:
            log_notices(self._notices)

    def _open_handle(self) -> _native._Rig:
        if self._inherited:
            raise UsageError("a rig cannot follow a fork; open it in each process")
        if self._handle is None:
            raise _Closed("the rig is closed")
        return self._handle
