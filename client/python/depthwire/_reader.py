"""What a source and a rig share: one C handle, among threads, signals and forks."""

from __future__ import annotations

import math
import threading
import time
import weakref
from contextlib import contextmanager, nullcontext
from typing import Any, Callable, ContextManager, Generic, Iterator, TypeVar

from . import _native
from ._calls import ForkAware, anchored, interruptible, log_notices, named_values
from ._signals import SignalWakeup
from .description import Description
from .errors import EndOfSource, Interrupted, Timeout, UsageError

T = TypeVar("T")
Item = TypeVar("Item")
AnyReader = TypeVar("AnyReader", bound="Reader[Any]")
_Step = Callable[[], None] | None

_LONGEST_WAIT_MS = 2**31 - 1
_NO_SIGNALS: ContextManager[int] = nullcontext(-1)


class _Closed(UsageError):
    pass


class Reader(ForkAware, Generic[Item]):
    _noun: str  # "source" or "rig"

    def __init__(
        self, name: bytes, options: dict[str, Any], timeout: float | None, again: bool = False
    ) -> None:
        self.timeout = timeout
        self._name, self._options = anchored(name) if _native.is_path(name) else name, options
        self._notices: list[tuple[int, str]] = []
        self._handle: _native._Reader | None = interruptible(
            self._open_again if again else self._open_first
        )
        self._has_moved: weakref.WeakSet[threading.Thread] = weakref.WeakSet()  # by loop or index
        self._enter_process(inherited=False)
        super().__init__()

    def _open(self, notices: list[tuple[int, str]], **changes: object) -> _native._Reader:
        options = named_values({**self._options, **changes})
        return _native.open(self._name, self._noun == "rig", options, notices)

    def _open_first(self) -> _native._Reader:
        try:
            return self._open(self._notices)
        finally:
            log_notices(self._notices)

    def _open_again(self) -> _native._Reader:
        """What the first opening had to say is not repeated in each worker process."""
        try:
            return self._open(self._notices)
        finally:
            self._notices.clear()

    def _enter_process(self, inherited: bool) -> None:
        self._inherited = inherited
        self._interrupted = False
        self._lock = threading.RLock()
        self._waiter = threading.RLock()  # one thread at a time waits for a frame
        self._gate = threading.RLock()  # holds that thread back while another call has its turn

    def _after_fork(self) -> None:
        self._enter_process(inherited=True)

    def close(self) -> None:
        """Ends iteration, on other threads too. Frames that are held stay valid."""
        with self._turn():
            self._handle = None  # C closes it, once a call in progress lets go of it too

    def __enter__(self: AnyReader) -> AnyReader:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def interrupt(self) -> None:
        """Makes the read in progress, or else the next, raise `Interrupted`. No frame is lost."""
        self._interrupted = True
        if (handle := self._handle) and not self._inherited:
            _native.interrupt(handle)

    def _make(self, fields: _native._Set) -> Item:
        raise NotImplementedError

    def _follow_fork(self, handle: _native._Reader) -> _native._Reader:
        """Threads do not survive a fork, so the child needs a handle of its own."""
        raise UsageError(f"this {self._noun} cannot follow a fork; open it in each process")

    def _take(self, timeout: float | None, waits: bool, prepare: _Step = None) -> Item:
        deadline = deadline_after(timeout)
        while not self._waiter.acquire(timeout=_wait_ms(deadline) / 1000):
            self._check_deadline(deadline)
        try:
            return self._read_by(deadline, waits, prepare)
        finally:
            self._waiter.release()

    def _read_by(self, deadline: float, waits: bool, prepare: _Step = None) -> Item:
        """A read that `waits` can be cut short by a signal. `prepare` runs under the lock."""
        while True:
            with self._gate:
                pass
            if self._interrupted:
                self._interrupted = False
                raise Interrupted("the read was interrupted")
            try:
                with self._lock, SignalWakeup() if waits else _NO_SIGNALS as signals:
                    if prepare:
                        prepare()
                    if fields := self._call(_native.read, _wait_ms(deadline), signals):
                        return self._make(fields)
            except Timeout:
                self._check_deadline(deadline)

    def _take_all(self, waits: bool, prepare: _Step = None) -> Iterator[Item]:
        self._has_moved.add(threading.current_thread())
        while True:
            try:
                item = self._take(self.timeout, waits, prepare)
            except (EndOfSource, _Closed):
                return
            yield item

    def _check_deadline(self, deadline: float) -> None:
        if time.monotonic() >= deadline:
            raise Timeout(f"no frame came from {self!r} in time") from None

    def _can_start_again(self, description: Description) -> bool:
        if self._options["frames"] or self._options["seconds"]:
            return description.seekable
        return has_end(description) and not self._options["loop"]

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Takes the handle from a thread that is waiting for a frame."""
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

    def _open_handle(self) -> _native._Reader:
        if self._handle is None:
            raise _Closed(f"the {self._noun} is closed")
        if self._inherited:
            self._handle = self._follow_fork(self._handle)
            self._inherited = False
        return self._handle


def has_end(description: Description) -> bool:
    """A RealSense's bag states how long it is, but not how many frames it has."""
    return description.seekable and description.duration is not None


def deadline_after(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


def _wait_ms(deadline: float) -> int:
    return math.ceil(min(max(deadline - time.monotonic(), 0) * 1000, _LONGEST_WAIT_MS))
