"""Opening and reading a camera, a server, a recording, a folder or the demo scene."""

from __future__ import annotations

import math
import operator
import os
import threading
import time
import weakref
from contextlib import contextmanager
from typing import Any, Callable, Iterable, Iterator, Literal, Mapping, TypeVar

from . import _native
from ._calls import interruptible, log_notices, named_values
from ._signals import SignalWakeup
from .description import Description, Intrinsics
from .errors import EndOfSource, Interrupted, Timeout, UnsupportedError, UsageError, whole
from .frame import Frame, Geometry

T = TypeVar("T")
Led = Literal["off", "green", "red", "yellow", "blink-green", "blink-red-yellow"]

# By their numbers in depthwire.h.
_LEDS = {"off": 0, "green": 1, "red": 2, "yellow": 3, "blink-green": 4, "blink-red-yellow": 6}

_CHOICE = ("profile", "depth_filter", "color_filter", "depth_codec", "color_codec")
_LONGEST_WAIT_MS = 2**31 - 1


def open(
    source: str | os.PathLike[str],
    *,
    streams: str | Iterable[str] | None = None,
    paired: bool = False,
    timeout: float | None = None,
    profile: str | None = None,
    depth_filter: str | None = None,
    color_filter: str | None = None,
    depth_codec: str | None = None,
    color_codec: str | None = None,
    frames: int | None = None,
    seconds: float | None = None,
    start: float = 0,
    rate: float | Literal["max", "recorded"] = "max",
    loop: bool = False,
    units_per_metre: float | None = None,
    intrinsics: tuple[float, float, float, float] | None = None,
    token: str | None = None,
    complete: bool = False,
    reconnect: bool = True,
    threads: int | None = None,
    **more: object,
) -> Source:
    """Opens "tcp://HOST[:PORT]" or a server's link, "kinect", a .dwr file, or any other source.

    `timeout` is how many seconds a read may wait. With `complete`, a server queues frames for a
    slow reader, where by default it skips to the newest. Without `reconnect`, a lost server is an
    error. The rest, and `more`, are the command's options of the same names: `video="bayer"`.
    """
    options: dict[str, object] = {
        "streams": streams if streams is None or isinstance(streams, str) else list(streams),
        "paired": paired,
        **_choice_options(profile, depth_filter, color_filter, depth_codec, color_codec),
        "frames": whole("frames", frames, 1, 10**15) or None,
        "seconds": seconds,
        "start": start,
        "rate": rate or "max",
        "loop": loop,
        "depth_scale": units_per_metre,
        "intrinsics": intrinsics,
        "token": token or None,
        "complete": complete,
        "no_reconnect": not reconnect,
        "threads": whole("threads", threads, 0, 2**31) or None,
        **more,
    }
    return Source(os.fsencode(source), options, timeout)


def _choice_options(*choice: str | None) -> dict[str, str | None]:
    return {name: value or None for name, value in zip(_CHOICE, choice)}


class Source:
    """Frames from `depthwire.open`. Threads may share one; each frame goes to one of them."""

    def __init__(self, name: bytes, options: dict[str, Any], timeout: float | None) -> None:
        self.timeout = timeout
        self._name, self._options = name, options
        self._notices: list[tuple[int, str]] = []
        self._handle: _native._Source | None
        self._handle = interruptible(_native.open, name, named_values(options), self._notices)
        self._enter_process(inherited=False)
        self._describe()
        self._first = self.tell()
        _sources.add(self)

    def _enter_process(self, inherited: bool) -> None:
        """After a fork, the locks may be held by threads that are gone."""
        self._inherited = inherited
        self._interrupted = False
        self._lock = threading.RLock()
        self._reader = threading.RLock()  # one thread at a time waits for a frame
        self._gate = threading.RLock()  # holds that thread back while another call has its turn

    def close(self) -> None:
        """Ends iteration, on other threads too. Frames that are held stay valid."""
        with self._turn():
            self._handle = None  # C closes it, once a call in progress lets go of it too

    def __enter__(self) -> Source:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<depthwire.Source {self.description.name!r}>"

    @property
    def intrinsics(self) -> Intrinsics:
        """Those of `Frame.depth`; of the colour camera if there is no depth."""
        return next(iter(self.description.streams.values())).intrinsics

    def read(self, timeout: float | None = None) -> Frame:
        """The next frame. Raises `Timeout` after `timeout` or `self.timeout`, or `EndOfSource`."""
        timeout = self.timeout if timeout is None else timeout
        deadline = _deadline(timeout)
        while not self._reader.acquire(timeout=_wait_ms(deadline) / 1000):
            self._check_deadline(deadline)
        try:
            return self._read_by(deadline)
        finally:
            self._reader.release()

    def _read_by(self, deadline: float) -> Frame:
        while True:
            with self._gate:
                pass
            if self._interrupted:
                self._interrupted = False
                raise Interrupted("the read was interrupted")
            try:
                with self._lock, SignalWakeup() as signals:
                    if fields := self._call(_native.read, _wait_ms(deadline), signals):
                        if fields[0]:
                            self._describe()
                        return Frame(fields, self.description, self._geometry)
            except Timeout:
                self._check_deadline(deadline)

    def interrupt(self) -> None:
        """Makes the read in progress, or else the next, raise `Interrupted`. No frame is lost."""
        self._interrupted = True
        if (handle := self._handle) and not self._inherited:
            _native.interrupt(handle)

    def _check_deadline(self, deadline: float) -> None:
        if time.monotonic() >= deadline:
            raise Timeout(f"no frame came from {self.description.name} in time") from None

    def __iter__(self) -> Iterator[Frame]:
        """The frames from here to the end."""
        self.tell()  # refuses a source that is already closed
        while True:
            try:
                frame = self.read()
            except (EndOfSource, _Closed):
                return
            yield frame

    def __len__(self) -> int:
        """The index at which a loop over the newly opened source ends."""
        if self._length is None or self._options["seconds"]:
            raise TypeError(f"{self.description.name} has no known number of frames to give")
        return self._length

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: int) -> Frame:
        """Seeks and reads. A negative index counts from the end."""
        if not self.description.seekable:
            raise UnsupportedError(f"{self.description.name} cannot seek; record it first")
        count = self._length
        index = operator.index(index)
        if count is not None and not -count <= index < count:
            raise IndexError(f"no frame {index} among {count}")
        with self._turn():
            self.seek(index + count if count and index < 0 else index)
            return self._read_by(_deadline(self.timeout))

    def seek(self, index: int) -> None:
        """Makes frame `index`, from 0, the next one read."""
        self._control(_native.seek, whole("index", index, 0, 2**63 - 1))

    def seek_time(self, seconds: float) -> None:
        """Makes the first frame at or after `seconds` from the start the next one read."""
        self._control(_native.seek_time, seconds)

    @property
    def missing(self) -> int:
        """How many frames were lost so far: every `skipped`, and those before or after them all."""
        return self._control(_native.missing)

    def tell(self) -> int:
        """The index of the next frame of a source that can seek."""
        return self._control(_native.tell)

    def choose(
        self,
        profile: str | None = None,
        *,
        depth_filter: str | None = None,
        color_filter: str | None = None,
        depth_codec: str | None = None,
        color_codec: str | None = None,
    ) -> None:
        """Changes the pipeline of the frames to come."""
        choice = (profile, depth_filter, color_filter, depth_codec, color_codec)
        self._control(_native.choose, choice)
        self._options.update(_choice_options(*choice))

    def tilt(self, degrees: float) -> None:
        """Tilts the Kinect, up to 30 degrees above or below level."""
        self._control(_native.tilt, degrees)

    def led(self, light: Led) -> None:
        """Sets the Kinect's light."""
        self._control(_native.led, _look_up("light", light, _LEDS))

    @property
    def _length(self) -> int | None:
        limit = self._options["frames"] and self._first + self._options["frames"]
        return min(filter(None, (self.description.frame_count, limit)), default=None)

    def _describe(self) -> None:
        fields = self._call(_native.describe)
        self.description: Description = Description._from_native(fields)
        self._geometry = Geometry(fields[-1])

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Takes the source from a thread that is waiting for a frame."""
        with self._gate:
            if not self._lock.acquire(blocking=False):
                if self._handle is not None:
                    _native.interrupt(self._handle)
                self._lock.acquire()
            try:
                yield
            finally:
                self._lock.release()

    def _control(self, function: Callable[..., T], *arguments: Any) -> T:
        with self._turn():
            return self._call(function, *arguments)

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        try:
            return function(self._open_handle(), *arguments)
        finally:
            log_notices(self._notices)

    def _open_handle(self) -> _native._Source:
        handle = self._handle
        if handle is None:
            raise _Closed("the source is closed")
        if self._inherited:
            handle = self._handle = self._open_again(_native.tell(handle))
            self._inherited = False
        return handle

    def _open_again(self, position: int) -> _native._Source:
        """Threads do not survive a fork, so the child needs a source of its own."""
        if not self.description.seekable:
            raise UsageError("live frames cannot follow a fork; open it in each process")
        handle = _native.open(self._name, named_values(self._options), self._notices)
        _native.seek(handle, position)
        return handle


_sources: weakref.WeakSet[Source] = weakref.WeakSet()


def _after_fork() -> None:
    for source in _sources:
        source._enter_process(inherited=True)


os.register_at_fork(after_in_child=_after_fork)


class _Closed(UsageError):
    pass


def _deadline(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


def _wait_ms(deadline: float) -> int:
    return math.ceil(min(max(deadline - time.monotonic(), 0) * 1000, _LONGEST_WAIT_MS))


def _look_up(kind: str, name: str, table: Mapping[str, T]) -> T:
    try:
        return table[name.strip().lower().replace("colour", "color")]
    except KeyError:
        raise UsageError(f"unknown {kind} {name!r}; use one of {', '.join(table)}") from None
