"""Lets a signal end a wait inside the C library, so that Python's handler runs at once."""

import os
import signal
import threading
from contextlib import suppress


class SignalWakeup:
    """Inside `with`, gives a descriptor that can be read once a signal has come.

    Only the main thread runs handlers, so any other gets -1.
    """

    _pipe: tuple[int, int] | None = None

    def __enter__(self) -> int:
        self._previous: int | None = None
        if threading.current_thread() is not threading.main_thread():
            return -1
        if SignalWakeup._pipe is None:
            SignalWakeup._pipe = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._reading, writing = SignalWakeup._pipe
        self._previous = signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
        return self._reading

    def __exit__(self, *exception: object) -> None:
        if self._previous is None:
            return
        signal.set_wakeup_fd(self._previous)
        with suppress(BlockingIOError):
            numbers = os.read(self._reading, 4096)
            # asyncio learns of signals through a descriptor of its own.
            if self._previous >= 0:
                os.write(self._previous, numbers)


def _forget_pipe() -> None:
    SignalWakeup._pipe = None


os.register_at_fork(after_in_child=_forget_pipe)
