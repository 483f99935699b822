"""Counting marked bytes, and finding the nth, at a cost that hardly depends on the text's size."""

from bisect import bisect_right

import numpy as np
from numpy.typing import NDArray

from bytecite.columns.texts import offsets_of

Flags = NDArray[np.bool_]

UNMARKED = -1
_PAGE_BITS = 8
_PAGE = 1 << _PAGE_BITS


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


def scalar_starts(text: bytes) -> Flags:
    """Whether a scalar starts at each byte of UTF-8. The end of the text counts as a start."""
    return np.append(np.frombuffer(text, np.uint8) & 0xC0 != 0x80, True)


def is_inside_scalar(text: bytes | memoryview, offset: int) -> bool:
    return offset < len(text) and text[offset] & 0xC0 == 0x80


class Marks:
    """Marked offsets, numbered from 0. It keeps the low byte of each, and how many precede each page."""

    def __init__(self, flags: Flags) -> None:
        pages = np.append(flags, np.zeros(-len(flags) % _PAGE, np.bool_)).reshape(-1, _PAGE)
        self._low_bytes = np.tile(np.arange(_PAGE, dtype=np.uint8), (len(pages), 1))[pages].tobytes()
        self.last = len(self._low_bytes) - 1
        firsts = offsets_of(pages.sum(axis=1))
        self._firsts = firsts.astype(np.int32).data
        # The page after that of every 256th mark, between which a search has few steps to take.
        hints = firsts.searchsorted(np.arange(0, self.last + _PAGE + 1, _PAGE), "right")
        self._hints = hints.astype(np.int32).data

    def number_of(self, offset: int) -> int:
        """The number of the mark at `offset`, or UNMARKED."""
        page = offset >> _PAGE_BITS
        return self._low_bytes.find(offset % _PAGE, self._firsts[page], self._firsts[page + 1])

    def offset_of(self, number: int) -> int:
        hint = number >> _PAGE_BITS
        page = bisect_right(self._firsts, number, self._hints[hint], self._hints[hint + 1]) - 1
        return page << _PAGE_BITS | self._low_bytes[number]
