"""Documents back to back in one buffer."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Array = TypeVar("Array", bound=NDArray[Any])


def frozen(array: Array) -> Array:
    """Mark an array read-only, so that kernels see one type whether it came from Arrow or from us."""
    array.setflags(write=False)
    return array


def offsets_of(sizes: Sequence[int] | NDArray[np.integer[Any]]) -> Int64s:
    """Return the running total of `sizes`, from zero."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return frozen(offsets)


class Texts(NamedTuple):
    """Document `i` is `data[offsets[i]:offsets[i + 1]]`, and the documents fill `data`.

    Both arrays are read-only. A rejected document is empty.
    """

    data: Bytes
    offsets: Int64s

    @classmethod
    def of(cls, documents: Sequence[bytes]) -> "Texts":
        return cls(np.frombuffer(b"".join(documents), np.uint8), cls.offsets_for(documents))

    @staticmethod
    def offsets_for(documents: Sequence[bytes]) -> Int64s:
        if len(documents) == 1:
            return frozen(np.array((0, len(documents[0])), np.int64))
        return offsets_of(np.fromiter(map(len, documents), np.int64, len(documents)))

    @property
    def size(self) -> int:
        """How many documents there are."""
        return len(self.offsets) - 1

    @property
    def sizes(self) -> Int64s:
        return self.offsets[1:] - self.offsets[:-1]

    def document(self, row: int) -> bytes:
        return self.data[self.offsets[row] : self.offsets[row + 1]].tobytes()
