"""The codecs by themselves: arrays to bytes and back."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._calls import ForkAware
from .description import Format
from .errors import UsageError, whole

if TYPE_CHECKING:
    from numpy.typing import NDArray

_KEY_OFFSET = 3  # of the byte that says whether a pack decodes alone


class Encoder(ForkAware):
    """Compresses a run of images, each with the help of the one before.

    Without a `format`, the first array gives it: 2-D uint16 is depth in millimetres with 0 for a
    hole, 2-D uint8 is grey, and height x width x 3 of uint8 is RGB, or x 2 YUYV. With the default
    `filter` and `codec`, any values come back exactly.
    """

    def __init__(
        self,
        format: Format | None = None,
        *,
        filter: str | None = None,
        codec: str | None = None,
        threads: int | None = None,
    ) -> None:
        self._format = format
        self._settings = (filter, codec, whole("threads", threads, 0, 2**31))
        self._packer = _native.packer(format._to_native(), *self._settings) if format else None
        self._lock = threading.Lock()
        super().__init__()

    def _after_fork(self) -> None:
        if self._lock.locked():
            self._packer, self._lock = None, threading.Lock()

    def encode(self, array: NDArray[Any], *, key: bool = False) -> bytes:
        """The first image, and any with `key`, decodes alone; the others need the one before."""
        array = np.asarray(array)
        with self._lock:
            format = self._format or _format_of(array)
            # `type` lets either byte order through.
            if (array.shape, array.dtype.type) != (format.shape, format.dtype):
                raise UsageError(
                    f"this encoder takes {format.dtype.__name__} of shape {format.shape}, "
                    f"not {array.dtype} of shape {array.shape}"
                )
            if self._packer is None:
                self._packer = _native.packer(format._to_native(), *self._settings)
                self._format = format
            return _native.pack(self._packer, np.ascontiguousarray(array, format.dtype), key)


class Decoder(ForkAware):
    """Decodes an `Encoder`'s bytes in their order, from any key. `format` is the last image's."""

    def __init__(self, *, threads: int | None = None) -> None:
        self.format: Format | None = None
        self._threads = whole("threads", threads, 0, 2**31)
        self._unpacker = _native.unpacker(self._threads)
        self._lock = threading.Lock()
        super().__init__()

    def _after_fork(self) -> None:
        if self._lock.locked():
            self._unpacker, self._lock = _native.unpacker(self._threads), threading.Lock()

    def decode(self, data: bytes | bytearray | memoryview) -> NDArray[Any]:
        """A read-only array. Damaged or out-of-order bytes raise `DataError`."""
        with self._lock:
            pixels, format = _native.unpack(self._unpacker, data)
            self.format = Format._from_native(format)
        return np.asarray(pixels)


class _Spare(threading.local):
    """Setting a codec up costs more than an image does, so each thread keeps its last.

    Each use starts with a key and has no filter, so nothing that came before has a bearing.
    """

    _encoder: Encoder | None = None
    _decoder: Decoder | None = None

    def encoder_for(self, format: Format) -> Encoder:
        if self._encoder is None or self._encoder._format != format:
            self._encoder = Encoder(format, threads=1)
        return self._encoder

    def decoder_for(self, first: bytes | bytearray | memoryview) -> Decoder:
        is_key = bytes(memoryview(first)[_KEY_OFFSET : _KEY_OFFSET + 1]) == b"\1"
        if self._decoder is None or not is_key:  # a new one refuses whatever is no key
            self._decoder = Decoder(threads=1)
        return self._decoder


_spare = _Spare()


def encode(
    array: NDArray[Any],
    format: Format | None = None,
    *,
    filter: str | None = None,
    codec: str | None = None,
) -> bytes:
    """Compresses one image by itself. An `Encoder` does better on a run of them."""
    if filter or codec:
        return Encoder(format, filter=filter, codec=codec, threads=1).encode(array)
    return _spare.encoder_for(format or _format_of(np.asarray(array))).encode(array, key=True)


def decode(data: bytes | bytearray | memoryview) -> NDArray[Any]:
    """The read-only array that `encode` was given."""
    return _spare.decoder_for(data).decode(data)


def _format_of(array: NDArray[Any]) -> Format:
    if array.ndim >= 2:
        height, width = array.shape[:2]
        for format in (
            Format("metric", width, height, units_per_metre=1000),
            Format("rgb", width, height),
            Format("yuyv", width, height),
            Format("gray", width, height),
        ):
            if (array.shape, array.dtype.type) == (format.shape, format.dtype):
                return format
    raise UsageError(
        f"cannot encode {array.dtype} of shape {array.shape}; "
        "give height x width of uint16 or uint8, or height x width x 3 or 2 of uint8"
    )
