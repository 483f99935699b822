"""The grapheme cluster around one offset, found from its neighbourhood alone and without numba."""

import functools
import re
from bisect import bisect_right

import numpy as np

from bytecite.boundary.grapheme_rules import AT_START, CLASS_MASK, JOINS, Kind
from bytecite.columns.texts import Int32s

_LF = ord("\n")
_FLAG_HALF_BYTES = 4
_FLAG_RUN = re.compile(rb"(?:\xf0\x9f\x87[\xa6-\xbf])++")
_CARRIES_STATE = {Kind.EXTEND, Kind.CONJUNCT_EXTEND, Kind.LINKER_EXTEND, Kind.ZWJ}


@functools.cache
def _tables() -> tuple[memoryview, memoryview]:
    from bytecite.boundary.unicode_tables import unicode_tables

    properties, transitions, *_ = unicode_tables()
    return properties.data, transitions.data


class Graphemes:
    """Cluster edges in normalized text. Offsets must lie between scalars."""

    def __init__(self, text: bytes) -> None:
        self._text = text

    def widen(self, start: int, end: int) -> tuple[int, int]:
        """The smallest range of whole clusters that holds a range."""
        while not self.is_edge(start):
            start = self._before(start)
        while not self.is_edge(end):
            end += len(self._scalar(end).encode())
        return start, end

    def widen_all(self, starts: Int32s, ends: Int32s) -> tuple[Int32s, Int32s]:
        """`widen` for arrays of nonempty ranges. An end within ASCII or beside a line feed needs no look."""
        if self._text.isascii():
            return starts, ends
        text = np.frombuffer(self._text, np.uint8)
        before, after = text.take([[starts - 1, ends - 1], [starts, ends]], mode="clip")
        is_doubtful = ((before | after) >= 0x80) & (before != _LF) & (after != _LF)
        starts, ends = starts.copy(), ends.copy()
        for span in np.flatnonzero(is_doubtful.any(axis=0)).tolist():
            starts[span], ends[span] = self.widen(starts.item(span), ends.item(span))
        return starts, ends

    def is_edge(self, offset: int) -> bool:
        text = self._text
        if offset == 0 or offset == len(text) or text[offset] | text[offset - 1] < 0x80:
            return True
        transitions = _tables()[1]
        kind, history = self._kind(offset), [self._kind(position := self._before(offset))]
        if kind == history[0] == Kind.REGIONAL_INDICATOR:
            run_start = self._flag_runs[bisect_right(self._flag_runs, offset) - 1]
            return (offset - run_start) // _FLAG_HALF_BYTES % 2 == 0
        if kind in (Kind.PICTOGRAPH, Kind.CONSONANT):  # the only others whose rule looks further back
            while position and history[-1] in _CARRIES_STATE:
                history.append(self._kind(position := self._before(position)))
        state = AT_START
        for earlier in reversed(history):
            state = transitions[state | earlier] & ~JOINS
        return not transitions[state | kind] & JOINS

    @functools.cached_property
    def _flag_runs(self) -> list[int]:
        return [run.start() for run in _FLAG_RUN.finditer(self._text)]

    def _before(self, offset: int) -> int:
        offset -= 1
        while self._text[offset] & 0xC0 == 0x80:
            offset -= 1
        return offset

    def _scalar(self, offset: int) -> str:
        return self._text[offset : offset + 4].decode(errors="ignore")[0]

    def _kind(self, offset: int) -> int:
        return _tables()[0][ord(self._scalar(offset))] & CLASS_MASK
