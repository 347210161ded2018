"""Indices, slices and selections of a source's frames."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, Iterator, Sequence, overload

import numpy as np

from .frame import Frame

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Indexable:
    @property
    def _indices(self) -> range:
        raise NotImplementedError

    def _frame_at(self, index: int) -> Frame:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> Frame:
        pass

    @overload
    def __getitem__(self, index: slice | Sequence[int] | NDArray[Any]) -> Frames:
        pass

    def __getitem__(self, index: Any) -> Frame | Frames:
        """One frame, which raises if it is damaged; or those of a slice, a list or a mask."""
        if isinstance(index, slice):
            return Frames(self, self._indices[index])
        if isinstance(index, int) or np.ndim(index) == 0:
            return self._frame_at(operator.index(index))
        indices, chosen = self._indices, np.asarray(index)
        if chosen.dtype == bool:
            chosen = np.arange(len(indices))[chosen]
        return Frames(self, [indices[each] for each in chosen.tolist()])


class Frames(Indexable, Sequence[Frame]):
    """Some of a source's frames, each read when it is asked for. It pickles if the source does."""

    def __init__(self, whole: Indexable, chosen: Sequence[int]) -> None:
        self._whole, self._chosen = whole, chosen

    def __repr__(self) -> str:
        return f"<depthwire.Frames: {len(self)} of {self._whole!r}>"

    def __len__(self) -> int:
        return len(self._chosen)

    def __iter__(self) -> Iterator[Frame]:
        return map(self._whole._frame_at, self._chosen)

    @property
    def _indices(self) -> range:
        return range(len(self))

    def _frame_at(self, index: int) -> Frame:
        return self._whole._frame_at(self._chosen[index])
