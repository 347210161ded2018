"""Every failure is an `Error`, and also the built-in exception that a caller would try first."""

import operator


class Error(Exception):
    """The base of this package's exceptions."""


class EndOfSource(Error, EOFError):
    """The source has no more frames."""


class Timeout(Error, TimeoutError):
    """No frame came in time. The source is still open."""


class Interrupted(Error, InterruptedError):
    """`Source.interrupt` ended the read. The source is still open."""


class UsageError(Error, ValueError):
    """A wrong argument, option or chain."""


class NotFoundError(Error, FileNotFoundError):
    """No such file or folder."""


class FileError(Error, OSError):
    """The system refused a read or a write."""


class DataError(Error, ValueError):
    """Damaged or foreign bytes."""


class DeniedError(Error, PermissionError):
    """A wrong token or fingerprint, or a missing permission."""


class NetworkError(Error, ConnectionError):
    """No server, or a lost connection."""


class DeviceError(Error, OSError):
    """No camera, or a failing one."""


class LimitError(Error, ValueError):
    """Past a stated limit."""


class UnsupportedError(Error):
    """This source or this build cannot do that."""


class OutOfMemory(Error, MemoryError):
    """The library could not get memory."""


class IsRigError(UsageError):
    """The name is that of several cameras, where one was wanted."""


_BY_STATUS = {
    1: EndOfSource,
    2: Timeout,
    3: UsageError,
    4: NotFoundError,
    5: FileError,
    6: DataError,
    7: DeniedError,
    8: NetworkError,
    9: DeviceError,
    10: LimitError,
    11: UnsupportedError,
    12: OutOfMemory,
    14: IsRigError,
}


def from_status(status: int, message: str) -> Error:
    """The exception for a `dw_status`. The C layer calls this."""
    return _BY_STATUS.get(status, Error)(message)


def whole(name: str, value: int | None, low: int, high: int) -> int:
    """Checks a number that C would silently wrap. None is 0, which C takes for the default."""
    if value is None:
        return 0
    if not low <= operator.index(value) <= high:
        raise UsageError(f"{name} must be from {low} to {high}, not {value}")
    return operator.index(value)
