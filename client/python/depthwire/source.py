"""Opening and reading a camera, a server, a recording, a folder or the demo scene."""

from __future__ import annotations

import math
import operator
import os
import sys
import threading
import time
import weakref
from array import array
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import (
    Any,
    Callable,
    ContextManager,
    Iterable,
    Iterator,
    Literal,
    Mapping,
    Sequence,
    TypeVar,
    overload,
)

from . import _native
from ._calls import ForkAware, anchored, interruptible, log_notices, named_values
from ._signals import SignalWakeup
from .description import Description, Intrinsics
from .errors import (
    EndOfSource,
    Interrupted,
    IsRigError,
    Timeout,
    UnsupportedError,
    UsageError,
    whole,
)
from .frame import Frame, Geometry
from .frames import Frames

T = TypeVar("T")
Led = Literal["off", "green", "red", "yellow", "blink-green", "blink-red-yellow"]

# By their numbers in depthwire.h.
_LEDS = {"off": 0, "green": 1, "red": 2, "yellow": 3, "blink-green": 4, "blink-red-yellow": 6}

_CHOICE = ("profile", "depth_filter", "color_filter", "depth_codec", "color_codec")
_LONGEST_WAIT_MS = 2**31 - 1
_ENDLESS = sys.maxsize
_NO_SIGNALS: ContextManager[int] = nullcontext(-1)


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
) -> Any:
    """Opens "tcp://HOST[:PORT]" or a server's link, "kinect", a .dwr file, or any other source.

    It gives a `Source`; or a `Rig`, for a RIG.json or the link of a served rig.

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
    try:
        return Source(os.fsencode(source), options, timeout)
    except IsRigError:
        from .rig import Rig  # which imports this module

    return Rig(os.fsencode(source), options, timeout)


def _choice_options(*choice: str | None) -> dict[str, str | None]:
    return {name: value or None for name, value in zip(_CHOICE, choice)}


class _Cursor:
    """Where a loop was when an index or another loop moved the source."""

    def __init__(self) -> None:
        self.place: bytes | None = None
        self.seeks = 0


class Source(ForkAware):
    """Frames from `depthwire.open`. Threads may share one; each frame goes to one of them.

    One that can seek may be pickled, or used after a fork: it goes on from the same place.
    """

    def __init__(self, name: bytes, options: dict[str, Any], timeout: float | None) -> None:
        self.timeout = timeout
        self._name, self._options = anchored(name) if _native.is_path(name) else name, options
        self._notices: list[tuple[int, str]] = []
        self._handle: _native._Source | None = interruptible(self._open, self._notices)
        self._enter_process(inherited=False)
        self._describe()
        self._start = self._call(_native.place)
        self._first = self.tell()
        self._selected: Sequence[int] | None = None
        self._has_moved: weakref.WeakSet[threading.Thread] = weakref.WeakSet()  # by loop or index
        self._cursor = _Cursor()
        self._seeks = 0
        super().__init__()

    def _open(self, notices: list[tuple[int, str]], **changes: object) -> _native._Source:
        return _native.open(self._name, named_values({**self._options, **changes}), notices)

    def _enter_process(self, inherited: bool) -> None:
        self._inherited = inherited
        self._interrupted = False
        self._lock = threading.RLock()
        self._reader = threading.RLock()  # one thread at a time waits for a frame
        self._gate = threading.RLock()  # holds that thread back while another call has its turn

    def _after_fork(self) -> None:
        self._enter_process(inherited=True)

    def __reduce__(self) -> tuple[Any, ...]:
        if not self.description.seekable:
            raise TypeError("live frames cannot be pickled; open the source in each process")
        moved = threading.current_thread() in self._has_moved
        state = self._control(_native.place), self._selected, moved
        return Source, (self._name, self._options, self.timeout), state

    def __setstate__(self, state: tuple[bytes, Sequence[int] | None, bool]) -> None:
        place, self._selected, moved = state
        self._call(_native.resume, place)
        if moved:
            self._has_moved.add(threading.current_thread())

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
        frame = self._take(self.timeout if timeout is None else timeout)
        self._has_moved.discard(threading.current_thread())
        return frame

    def _take(self, timeout: float | None, cursor: _Cursor | None = None) -> Frame:
        deadline = _deadline(timeout)
        while not self._reader.acquire(timeout=_wait_ms(deadline) / 1000):
            self._check_deadline(deadline)
        try:
            waits = not self.description.seekable or self._options["rate"] != "max"
            return self._read_by(deadline, waits, cursor)
        finally:
            self._reader.release()

    def _read_by(self, deadline: float, waits: bool, cursor: _Cursor | None = None) -> Frame:
        while True:
            with self._gate:
                pass
            if self._interrupted:
                self._interrupted = False
                raise Interrupted("the read was interrupted")
            wakeup = _NO_SIGNALS
            if waits:
                wakeup = SignalWakeup()
            try:
                with self._lock, wakeup as signals:
                    self._switch_to(cursor or self._cursor)
                    if fields := self._call(_native.read, _wait_ms(deadline), signals):
                        if fields[0]:
                            self._describe()
                        return Frame(fields, self.description, self._geometry)
            except Timeout:
                self._check_deadline(deadline)

    def _switch_to(self, cursor: _Cursor) -> None:
        """A seek moves every loop, so it outdates the places that were kept before it."""
        if cursor is self._cursor:
            return
        self._cursor.place, self._cursor.seeks = self._call(_native.place), self._seeks
        if cursor.place and cursor.seeks == self._seeks:
            self._call(_native.resume, cursor.place)
        self._cursor = cursor

    def interrupt(self) -> None:
        """Makes the read in progress, or else the next, raise `Interrupted`. No frame is lost."""
        self._interrupted = True
        if (handle := self._handle) and not self._inherited:
            _native.interrupt(handle)

    def _check_deadline(self, deadline: float) -> None:
        if time.monotonic() >= deadline:
            raise Timeout(f"no frame came from {self.description.name} in time") from None

    def __iter__(self) -> Iterator[Frame]:
        """The frames from here to the end; or from the start, after a loop or an index.

        Only this thread's own loops count, so that threads can share the frames out.
        """
        with self._turn():
            self.tell()  # refuses a source that is already closed
            again = threading.current_thread() in self._has_moved
            if again and _can_start_again(self.description, self._options):
                self._switch_to(_Cursor())
                self._call(_native.resume, self._start)
            cursor = self._cursor
        self._has_moved.add(threading.current_thread())
        while True:
            try:
                frame = self._take(self.timeout, cursor)
            except (EndOfSource, _Closed):
                return
            yield frame

    def __len__(self) -> int:
        """How many frames a loop from the start gives."""
        length = self._length
        if length is None:
            raise TypeError(f"{self.description.name} has no known number of frames to give")
        return length

    def __bool__(self) -> bool:
        return True

    @overload
    def __getitem__(self, index: int) -> Frame:
        pass

    @overload
    def __getitem__(self, index: slice) -> Frames:
        pass

    def __getitem__(self, index: int | slice) -> Frame | Frames:
        """Among the frames that a loop from the start gives. One that is damaged raises."""
        if not self.description.seekable:
            raise UnsupportedError(f"{self.description.name} cannot seek; record it first")
        if isinstance(index, slice):
            return Frames(self, range(self._length or len(self._selection))[index])
        stored = self._locate(operator.index(index))
        with self._turn():
            self._switch_to(_Cursor())
            self._call(_native.seek, stored)
            self._has_moved.add(threading.current_thread())
            return self._read_by(_deadline(self.timeout), waits=False)

    def _locate(self, index: int) -> int:
        selection = self._selection
        count = self._length or len(selection)
        if not -count <= index < count or (index < 0 and count == _ENDLESS - self._first):
            raise IndexError(f"no frame {index} among {count}")
        return selection[index % count % len(selection)]

    @property
    def _length(self) -> int | None:
        frames, seconds, loop = (self._options[name] for name in ("frames", "seconds", "loop"))
        if _has_end(self.description) and not loop:
            return len(self._selection)
        return None if seconds else frames

    @property
    def _selection(self) -> Sequence[int]:
        """Where the frames of one round are stored."""
        if self._selected is None:
            count, options = self.description.frame_count, self._options
            if _has_end(self.description) and (
                not count or options["seconds"] or options["paired"]
            ):
                skimmed = self._open([], loop=False, threads=1)
                self._selected = array("Q", iter(partial(_native.skim, skimmed), None))
            else:
                self._selected = range(self._first, count or _ENDLESS)[: options["frames"]]
        return self._selected

    def seek(self, index: int) -> None:
        """Makes frame `index`, counted among all that are stored, the next one read."""
        self._seek(_native.seek, whole("index", index, 0, 2**63 - 1))

    def seek_time(self, seconds: float) -> None:
        """Makes the first frame at or after `seconds` from the start the next one read."""
        self._seek(_native.seek_time, seconds)

    def _seek(self, function: Callable[..., None], target: float) -> None:
        with self._turn():
            self._call(function, target)
            self._seeks += 1
            self._has_moved.clear()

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
            handle = self._handle = self._open_again(_native.place(handle))
            self._inherited = False
        return handle

    def _open_again(self, place: bytes) -> _native._Source:
        """Threads do not survive a fork, so the child needs a source of its own."""
        if not self.description.seekable:
            raise UsageError("live frames cannot follow a fork; open it in each process")
        handle = self._open(self._notices)
        _native.resume(handle, place)
        return handle


class _Closed(UsageError):
    pass


def _has_end(description: Description) -> bool:
    """A RealSense's bag states how long it is, but not how many frames it has."""
    return description.seekable and description.duration is not None


def _can_start_again(description: Description, options: Mapping[str, Any]) -> bool:
    if options["frames"] or options["seconds"]:
        return description.seekable
    return _has_end(description) and not options["loop"]


def _deadline(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


def _wait_ms(deadline: float) -> int:
    return math.ceil(min(max(deadline - time.monotonic(), 0) * 1000, _LONGEST_WAIT_MS))


def _look_up(kind: str, name: str, table: Mapping[str, T]) -> T:
    try:
        return table[name.strip().lower().replace("colour", "color")]
    except KeyError:
        raise UsageError(f"unknown {kind} {name!r}; use one of {', '.join(table)}") from None
