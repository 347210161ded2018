"""What sources and sinks share in calling the C library."""

import os
import threading
import weakref
from typing import Any, Callable, Iterable, Mapping, TypeVar

T = TypeVar("T")

_STREAMING_AGAIN = 0  # its number in depthwire.h


class ForkAware:
    """After a fork, locks may be held and work half done by threads that are gone."""

    _all: weakref.WeakSet["ForkAware"] = weakref.WeakSet()

    def __init__(self) -> None:
        ForkAware._all.add(self)

    def _after_fork(self) -> None:
        raise NotImplementedError


def _tell_of_fork() -> None:
    for each in ForkAware._all:
        each._after_fork()


os.register_at_fork(after_in_child=_tell_of_fork)


def named_values(options: Mapping[str, object]) -> list[str]:
    """Keyword arguments as the C library takes them. None leaves an option out."""

    def spell(value: object) -> str:
        if isinstance(value, Iterable) and not isinstance(value, str):
            return ",".join(map(str, value))
        return str(value)

    return [f"{name}={spell(value)}" for name, value in options.items() if value is not None]


def anchored(path: bytes) -> bytes:
    """The same file whatever the working folder becomes."""
    return path if os.path.isabs(path) or path in (b"", b"-") else os.path.join(os.getcwdb(), path)


def log_notices(notices: list[tuple[int, str]]) -> None:
    """Empties the list that the C library adds to."""
    while notices:
        import logging  # slow to import, and seldom needed

        notice, message = notices.pop(0)
        level = logging.INFO if notice == _STREAMING_AGAIN else logging.WARNING
        logging.getLogger("depthwire").log(level, "%s", message)


def interruptible(function: Callable[..., T], *arguments: Any) -> T:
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
