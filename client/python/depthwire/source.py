"""Opening and reading a server, a recording, a folder or the demo scene."""

from __future__ import annotations

import math
import operator
import os
import threading
import time
import weakref
from typing import Any, Callable, Iterable, Iterator, Literal, Mapping, NamedTuple, TypeVar

from . import _native
from .description import Description, Intrinsics
from .errors import EndOfSource, Timeout, UnsupportedError, UsageError, whole
from .frame import Frame, Geometry

T = TypeVar("T")
Led = Literal["off", "green", "red", "yellow", "blink-green", "blink-red-yellow"]

# By their numbers in depthwire.h.
_STREAMS = {"depth": 1, "color": 2}
_RATES = {"max": 0.0, "recorded": -1.0}
_LEDS = {"off": 0, "green": 1, "red": 2, "yellow": 3, "blink-green": 4, "blink-red-yellow": 6}
_STREAMING_AGAIN = 0

# A wait returns to Python this often, which is when Ctrl-C and other threads get their turn.
_SLICE_SECONDS = 0.2


class _Options(NamedTuple):
    """The fields of dw_source_options, in the order that the C layer reads them."""

    streams: int
    threads: int
    choice: tuple[str | None, str | None, str | None, str | None, str | None]
    frames: int
    seconds: float
    start: float
    rate: float
    loop: bool
    units_per_metre: int
    intrinsics: tuple[float, float, float, float]
    token: str | None
    complete: bool
    no_reconnect: bool


def open(
    source: str | os.PathLike[str],
    *,
    streams: str | Iterable[str] = ("depth", "color"),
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
    units_per_metre: int | None = None,
    intrinsics: tuple[float, float, float, float] | None = None,
    token: str | None = None,
    complete: bool = False,
    reconnect: bool = True,
    threads: int | None = None,
) -> Source:
    """Opens "tcp://HOST[:PORT]" or a server's link, a .dwr file, a folder of frames, or "demo".

    `timeout` is how many seconds a read may wait. With `complete`, a server queues frames for a
    slow reader, where by default it skips to the newest. Without `reconnect`, a lost server is an
    error. The rest are the command's options of the same names.
    """
    names = streams.split(",") if isinstance(streams, str) else list(streams)
    if not names or (seconds is not None and seconds <= 0):
        raise UsageError("no frame could be read: name a stream, and give seconds above 0")
    if intrinsics is not None and len(tuple(intrinsics)) != 4:
        raise UsageError("intrinsics takes four numbers in pixels: fx, fy, cx and cy")
    options = _Options(
        streams=sum({_look_up("stream", name, _STREAMS) for name in names}),
        threads=whole("threads", threads, 0, 2**31),
        choice=(profile, depth_filter, color_filter, depth_codec, color_codec),
        frames=whole("frames", frames, 1, 2**62),
        seconds=seconds or 0,
        start=start,
        rate=_look_up("rate", rate, _RATES) if isinstance(rate, str) else rate,
        loop=loop,
        units_per_metre=whole("units_per_metre", units_per_metre, 1, 2**32 - 1),
        intrinsics=(0, 0, 0, 0) if intrinsics is None else intrinsics,
        token=token,
        complete=complete,
        no_reconnect=not reconnect,
    )
    return Source(os.fsencode(source), options, timeout)


class Source:
    """Frames from `depthwire.open`. Threads may share one; each frame goes to one of them."""

    def __init__(self, name: bytes, options: _Options, timeout: float | None) -> None:
        self.timeout = timeout
        self._name, self._options = name, options
        self._notices: list[tuple[int, str]] = []
        self._handle: _native._Source | None
        self._handle = _interruptible(_native.open, name, options, self._notices)
        self._enter_process(inherited=False)
        self._describe()
        self._first = self.tell()
        _sources.add(self)

    def _enter_process(self, inherited: bool) -> None:
        """After a fork, the locks may be held by threads that are gone."""
        self._inherited = inherited
        self._lock = threading.RLock()
        self._gate = threading.RLock()  # holds a busy reader back while another call has its turn

    def close(self) -> None:
        """Ends iteration, on other threads too. Frames that are held stay valid."""
        self._handle = None  # C closes it, once a call in progress lets go of it too
        with self._lock:
            pass

    def __enter__(self) -> Source:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<depthwire.Source {self.description.name!r}>"

    @property
    def intrinsics(self) -> Intrinsics:
        """Those of `Frame.depth`; of the colour camera if there is no depth."""
        stream = self.description.depth or self.description.color
        assert stream is not None
        return stream.intrinsics

    def read(self, timeout: float | None = None) -> Frame:
        """The next frame. Raises `Timeout` after `timeout` or `self.timeout`, or `EndOfSource`."""
        timeout = self.timeout if timeout is None else timeout
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while True:
            wait = min(max(deadline - time.monotonic(), 0), _SLICE_SECONDS)
            with self._gate:
                pass
            with self._lock:
                fields = self._call(_native.read, math.ceil(wait * 1000))
                if fields:
                    if fields[0]:
                        self._describe()
                    return Frame(fields, self.description, self._geometry)
            if time.monotonic() >= deadline:
                raise Timeout(f"no frame from {self.description.name} within {timeout} s")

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
        if self._length is None or self._options.seconds:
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
        with self._gate, self._lock:
            self.seek(index + count if count and index < 0 else index)
            return self.read()

    def seek(self, index: int) -> None:
        """Makes frame `index`, from 0, the next one read."""
        self._control(_native.seek, whole("index", index, 0, 2**63 - 1))

    def seek_time(self, seconds: float) -> None:
        """Makes the first frame at or after `seconds` from the start the next one read."""
        self._control(_native.seek_time, seconds)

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
        self._options = self._options._replace(choice=choice)

    def tilt(self, degrees: float) -> None:
        """Tilts the Kinect, up to 30 degrees above or below level."""
        self._control(_native.tilt, degrees)

    def led(self, light: Led) -> None:
        """Sets the Kinect's light."""
        self._control(_native.led, _look_up("light", light, _LEDS))

    @property
    def _length(self) -> int | None:
        limit = self._options.frames and self._first + self._options.frames
        return min(filter(None, (self.description.frame_count, limit)), default=None)

    def _describe(self) -> None:
        fields = self._call(_native.describe)
        self.description: Description = Description._from_native(fields)
        self._geometry = Geometry(fields[-1])

    def _control(self, function: Callable[..., T], *arguments: Any) -> T:
        with self._gate, self._lock:
            return self._call(function, *arguments)

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        try:
            return function(self._open_handle(), *arguments)
        finally:
            while self._notices:
                _log(*self._notices.pop(0))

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
            raise UsageError("a server's frames cannot follow a fork; open it in each process")
        handle = _native.open(self._name, self._options, self._notices)
        _native.seek(handle, position)
        return handle


_sources: weakref.WeakSet[Source] = weakref.WeakSet()


def _after_fork() -> None:
    for source in _sources:
        source._enter_process(inherited=True)


os.register_at_fork(after_in_child=_after_fork)


class _Closed(UsageError):
    pass


def _look_up(kind: str, name: str, table: Mapping[str, T]) -> T:
    try:
        return table[name.strip().lower().replace("colour", "color")]
    except KeyError:
        raise UsageError(f"unknown {kind} {name!r}; use one of {', '.join(table)}") from None


def _log(notice: int, message: str) -> None:
    import logging  # slow to import, and seldom needed

    level = logging.INFO if notice == _STREAMING_AGAIN else logging.WARNING
    logging.getLogger("depthwire").log(level, "%s", message)


def _interruptible(function: Callable[..., T], *arguments: Any) -> T:
    """Makes a call that C cannot cut short on another thread, so that Ctrl-C ends the wait."""
    results: list[T] = []
    errors: list[BaseException] = []

    def work() -> None:
        try:
            results.append(function(*arguments))
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join()
    if errors:
        raise errors.pop()
    return results[0]
