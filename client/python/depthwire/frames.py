"""A slice of a source."""

from __future__ import annotations

from typing import TYPE_CHECKING, Iterator, Sequence, overload

from .frame import Frame

if TYPE_CHECKING:
    from .source import Source


class Frames(Sequence[Frame]):
    """Some of a source's frames, each read when it is asked for. It pickles if the source does."""

    def __init__(self, source: Source, indices: range) -> None:
        self._source, self._indices = source, indices

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, index: int) -> Frame:
        pass

    @overload
    def __getitem__(self, index: slice) -> Frames:
        pass

    def __getitem__(self, index: int | slice) -> Frame | Frames:
        if isinstance(index, slice):
            return Frames(self._source, self._indices[index])
        return self._source[self._indices[index]]

    def __iter__(self) -> Iterator[Frame]:
        return (self._source[index] for index in self._indices)
