"""The depth codec for numcodecs, and so for Zarr. Its id is "depthwire"."""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING, Any, Iterator

import numpy as np
from numcodecs import register_codec
from numcodecs.abc import Codec
from numcodecs.compat import ensure_contiguous_ndarray, ensure_ndarray, ndarray_copy

from .codec import _format_of, _spare
from .description import Format
from .errors import DataError, UsageError, whole

if TYPE_CHECKING:
    from numpy.typing import NDArray

_NUMBER = struct.Struct("<I")
_MAX_SIDE = 4096


class Depthwire(Codec):  # type: ignore[misc]
    """Exact compression of chunks of 16-bit or 8-bit images.

    A chunk's last two axes are an image, or its last three if it is RGB. Each image builds on the
    one before. `hole` is the value for "no reading"; a wrong one costs size, and never a bit.
    """

    codec_id = "depthwire"

    def __init__(self, hole: int = 0) -> None:
        self.hole = whole("hole", hole, 0, 2**16 - 1)

    def encode(self, buf: Any) -> bytes:
        """The number of packs, and then each after its size, as little-endian 32-bit numbers."""
        packs: list[bytes] = []
        for image in _images_of(ensure_ndarray(buf)):
            encoder = _spare.encoder_for(self._format_of(image))
            packs.append(encoder.encode(image, key=not packs))
        return _NUMBER.pack(len(packs)) + b"".join(_NUMBER.pack(len(pack)) + pack for pack in packs)

    def decode(self, buf: Any, out: Any = None) -> Any:
        packs = _packs_of(ensure_contiguous_ndarray(buf).view(np.uint8).data)
        decoder = _spare.decoder_for(packs[0]) if packs else None
        images = [decoder.decode(pack).reshape(-1) for pack in packs if decoder]
        return ndarray_copy(np.concatenate(images or [np.empty(0, np.uint8)]), out)

    def _format_of(self, image: NDArray[Any]) -> Format:
        if image.dtype != np.uint16:
            return _format_of(image)
        return Format("metric", image.shape[1], image.shape[0], 1000, self.hole)


def _images_of(chunk: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """In the order of the chunk's memory, which is what numcodecs gives back."""
    if chunk.itemsize > 2:
        raise UsageError(
            f"the depthwire codec takes 16-bit or 8-bit values, not {chunk.dtype}; "
            "store depth as uint16, in millimetres for example"
        )
    if chunk.flags.f_contiguous and not chunk.flags.c_contiguous:
        chunk = chunk.T
    chunk = np.ascontiguousarray(chunk).squeeze()
    samples = chunk.reshape(-1).view(f"u{chunk.itemsize}")
    axes = 3 if chunk.itemsize == 1 and chunk.ndim > 2 and chunk.shape[-1] == 3 else 2
    if chunk.ndim >= 2 and chunk.size and max(chunk.shape[-axes:]) <= _MAX_SIDE:
        yield from samples.reshape(-1, *chunk.shape[-axes:])
        return
    # A filter before this codec may have flattened the chunk.
    for start in range(0, samples.size, _MAX_SIDE**2):
        part = samples[start : start + _MAX_SIDE**2]
        rows, rest = np.split(part, [part.size // _MAX_SIDE * _MAX_SIDE])
        yield from (image for image in (rows.reshape(-1, _MAX_SIDE), rest[None]) if image.size)


def _packs_of(data: memoryview) -> list[memoryview]:
    packs, end = [], _NUMBER.size
    try:
        for _ in range(_NUMBER.unpack_from(data)[0]):
            start = end + _NUMBER.size
            end = start + _NUMBER.unpack_from(data, end)[0]
            packs.append(data[start:end])
    except struct.error:
        end = -1
    if end != len(data):
        raise DataError("the chunk is damaged, or was not made by the depthwire codec")
    return packs


register_codec(Depthwire)
