"""Reading one camera, live or stored."""

from __future__ import annotations

import sys
import threading
from array import array
from functools import partial
from typing import Any, Callable, Iterator, Literal, Sequence

from . import _native
from ._reader import Reader, deadline_after, has_end
from .description import STREAMS, Description, Intrinsics
from .errors import UnsupportedError, UsageError, whole
from .frame import Frame, Geometry
from .frames import Indexable

Led = Literal["off", "green", "red", "yellow", "blink-green", "blink-red-yellow"]

# By their numbers in depthwire.h.
_LEDS = {"off": 0, "green": 1, "red": 2, "yellow": 3, "blink-green": 4, "blink-red-yellow": 6}

_PIPELINE = [f"{stream}_{part}" for part in ("filter", "codec") for stream in STREAMS]
_ENDLESS = sys.maxsize


class _Cursor:
    """Where a loop was when an index or another loop moved the source."""

    def __init__(self) -> None:
        self.place: bytes | None = None
        self.seeks = 0


class Source(Reader[Frame], Indexable):
    """Frames from `depthwire.open`. Threads may share one; each frame goes to one of them.

    One that can seek may be pickled, or used after a fork: it goes on from the same place.
    """

    _noun = "source"

    def __init__(
        self, name: bytes, options: dict[str, Any], timeout: float | None, again: bool = False
    ) -> None:
        super().__init__(name, options, timeout, again)
        self._describe()
        self._start = self._call(_native.place)
        self._first = self.tell()
        self._selected: Sequence[int] | None = None
        self._cursor = _Cursor()
        self._seeks = 0

    def _follow_fork(self, handle: _native._Reader) -> _native._Reader:
        if not self.description.seekable:
            return super()._follow_fork(handle)
        own = self._open_again()
        _native.resume(own, _native.place(handle))
        return own

    def __reduce__(self) -> tuple[Any, ...]:
        if not self.description.seekable:
            raise TypeError("live frames cannot be pickled; open the source in each process")
        moved = threading.current_thread() in self._has_moved
        state = self._control(_native.place), self._selected, moved
        return Source, (self._name, self._options, self.timeout, True), state

    def __setstate__(self, state: tuple[bytes, Sequence[int] | None, bool]) -> None:
        place, self._selected, moved = state
        self._call(_native.resume, place)
        if moved:
            self._has_moved.add(threading.current_thread())

    def __repr__(self) -> str:
        return f"<depthwire.Source {self.description.name!r}>"

    @property
    def intrinsics(self) -> Intrinsics:
        """Those of `Frame.depth`; of the colour camera if there is no depth."""
        return next(iter(self.description.streams.values())).intrinsics

    def read(self, timeout: float | None = None) -> Frame:
        """The next frame. Raises `Timeout` after `timeout` or `self.timeout`, or `EndOfSource`."""
        frame = self._take(self.timeout if timeout is None else timeout, self._waits)
        self._has_moved.discard(threading.current_thread())
        return frame

    @property
    def _waits(self) -> bool:
        return not self.description.seekable or self._options["rate"] != "max"

    def _make(self, fields: _native._Set) -> Frame:
        (frame,), _, _ = fields
        assert frame
        if frame[0]:
            self._describe()
        return Frame(frame, self.description, self._geometry)

    def _switch_to(self, cursor: _Cursor) -> None:
        """A seek moves every loop, so it outdates the places that were kept before it."""
        if cursor is self._cursor:
            return
        self._cursor.place, self._cursor.seeks = self._call(_native.place), self._seeks
        if cursor.place and cursor.seeks == self._seeks:
            self._call(_native.resume, cursor.place)
        self._cursor = cursor

    def __iter__(self) -> Iterator[Frame]:
        """The frames from here to the end; or from the start, after a loop or an index.

        Only this thread's own loops count, so that threads can share the frames out.
        """
        with self._turn():
            self.tell()  # refuses a source that is already closed
            again = threading.current_thread() in self._has_moved
            if again and self._can_start_again(self.description):
                self._switch_to(_Cursor())
                self._call(_native.resume, self._start)
            cursor = self._cursor
        yield from self._take_all(self._waits, partial(self._switch_to, cursor))

    def __len__(self) -> int:
        """How many frames a loop from the start gives."""
        length = self._length
        if length is None:
            raise TypeError(f"{self.description.name} has no known number of frames to give")
        return length

    def __bool__(self) -> bool:
        return True

    @property
    def _indices(self) -> range:
        """Those of the frames that a loop from the start gives."""
        if not self.description.seekable:
            raise UnsupportedError(f"{self.description.name} cannot seek; record it first")
        return range(self._length or len(self._selection))

    def _frame_at(self, index: int) -> Frame:
        count, selection = len(self._indices), self._selection
        if not -count <= index < count or (index < 0 and count == _ENDLESS - self._first):
            raise IndexError(f"no frame {index} among {count}")
        with self._turn():
            self._switch_to(_Cursor())
            self._call(_native.seek, selection[index % count % len(selection)])
            self._has_moved.add(threading.current_thread())
            return self._read_by(deadline_after(self.timeout), waits=False)

    @property
    def _length(self) -> int | None:
        frames, seconds, loop = (self._options[name] for name in ("frames", "seconds", "loop"))
        if has_end(self.description) and not loop:
            return len(self._selection)
        return None if seconds else frames

    @property
    def _selection(self) -> Sequence[int]:
        """Where the frames of one round are stored."""
        if self._selected is None:
            count, options = self.description.frame_count, self._options
            if has_end(self.description) and (not count or options["seconds"] or options["paired"]):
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
        return self._control(_native.missing, 0)

    def tell(self) -> int:
        """The index of the next frame of a source that can seek."""
        return self._control(_native.tell)

    def choose(self, profile: str | None = None, **pipeline: str | None) -> None:
        """Changes the pipeline of the frames to come: `depth_filter`, `color_codec` and so on."""
        for name in pipeline.keys() - _PIPELINE:
            raise UsageError(f"choose has no option {name!r}; it takes {', '.join(_PIPELINE)}")
        choice = {"profile": profile or None} | {
            key: pipeline.get(key) or None for key in _PIPELINE
        }
        self._control(_native.choose, tuple(choice.values()))
        self._options.update(choice)

    def tilt(self, degrees: float) -> None:
        """Tilts the Kinect, up to 30 degrees above or below level."""
        self._control(_native.tilt, degrees)

    def led(self, light: Led) -> None:
        """Sets the Kinect's light."""
        number = _LEDS.get(light.strip().lower())
        if number is None:
            raise UsageError(f"unknown light {light!r}; use one of {', '.join(_LEDS)}")
        self._control(_native.led, number)

    def _describe(self) -> None:
        fields = self._call(_native.describe, 0)
        self.description: Description = Description._from_native(fields)
        self._geometry = Geometry(fields[-1])
