"""From source offsets to the normalized text, and to the line and column that an editor shows."""

import codecs
import functools
from bisect import bisect_left, bisect_right
from typing import NamedTuple

import numpy as np

from bytecite.citations.marks import Marks, is_inside_scalar, scalar_starts
from bytecite.citations.units import integers
from bytecite.errors import Code, IngestError
from bytecite.maps.offset_map import EXACT, SOURCE_END, SOURCE_START, WHOLE, OffsetMap
from bytecite.recipe import UTF8
from bytecite.spans import SourceSpan

_LF, _CR = b"\n\r"
_BOM = "\ufeff"
_LONGEST_CHARACTER = 4
_CODE_UNITS = {"utf-16le": "<u2", "utf-16be": ">u2", "utf-32le": "<u4", "utf-32be": ">u4"}


class SourcePosition(NamedTuple):
    """Both count from 1. A column counts the source's scalars, and a byte-order mark is not one."""

    line: int
    column: int


def normalized_range(offset_map: OffsetMap, start: int, end: int) -> tuple[int, int]:
    """The text that came from a source range. It is empty, and lies at the gap, if the range was dropped."""
    first = bisect_right(offset_map.fields[SOURCE_END].data, start)
    last = bisect_left(offset_map.fields[SOURCE_START].data, end) - 1
    if first > last:
        gap = offset_map[last].normalized_end if last >= 0 else 0
        return gap, gap
    return _back(offset_map, first, start, up=0), _back(offset_map, last, end, up=1)


def _back(offset_map: OffsetMap, segment: int, offset: int, up: int) -> int:
    """Carry a source offset to the start of its unit of text or, if `up` is 1, to the next edge."""
    start, end, source_start, source_end, width = offset_map.fields[:, segment].tolist()
    unit = {EXACT: 1, WHOLE: end - start}.get(width, width)
    source_unit = max((source_end - source_start) * unit // (end - start), 1)
    units = (offset - source_start + up * (source_unit - 1)) // source_unit
    return int(min(max(start + units * unit, start), end))


class SourceText:
    """The original bytes, read as lines of characters."""

    def __init__(self, source: bytes, encoding: str) -> None:
        self._source, self._encoding = source, encoding
        self._code_unit = np.dtype(_CODE_UNITS.get(encoding, np.uint8))

    def checked_span(self, span: SourceSpan) -> tuple[int, int]:
        """Return a span's ends, or raise `InvalidSourceSpan`."""
        if not isinstance(span, SourceSpan):
            raise _invalid(f"Expected a SourceSpan, not a {type(span).__name__}.")
        start, end = integers(*span, Code.INVALID_SOURCE_SPAN)
        if start >= end:
            raise _invalid(f"[{start}, {end}) is not a nonempty range.")
        self.position(start)
        self.position(end)
        return start, end

    def position(self, offset: int) -> SourcePosition:
        offset, _ = integers(offset, offset, Code.INVALID_SOURCE_SPAN)
        if not 0 <= offset <= len(self._source):
            raise _invalid(f"The offset {offset} is not within the source's {len(self._source)} bytes.")
        line = bisect_right(self.line_starts, offset)
        before = self._characters_between(self.line_starts[line - 1], offset)
        if before is None or offset % self._code_unit.itemsize:
            raise _invalid(f"The source byte offset {offset} is inside a character.")
        return SourcePosition(line, 1 + before - (line == 1 and offset > 0 and self._has_bom))

    @functools.cached_property
    def line_starts(self) -> memoryview:
        units = np.frombuffer(self._source, self._code_unit)
        ends_line = units == _CR
        ends_line[:-1] &= units[1:] != _LF
        ends_line |= units == _LF
        return (np.flatnonzero(np.append(True, ends_line)) * self._code_unit.itemsize).data

    @functools.cached_property
    def _scalars(self) -> Marks:
        return Marks(scalar_starts(self._source))

    @functools.cached_property
    def _has_bom(self) -> bool:
        return self._decode(0, _LONGEST_CHARACTER).startswith(_BOM)

    def _characters_between(self, start: int, end: int) -> int | None:
        """None if `end` is inside a character, which a decoder then reads differently from the whole."""
        if self._encoding == UTF8:
            is_inside = is_inside_scalar(self._source, end)
            return None if is_inside else self._scalars.number_of(end) - self._scalars.number_of(start)
        text = self._decode(start, end)
        return len(text) if self._decode(start, end + _LONGEST_CHARACTER).startswith(text) else None

    def _decode(self, start: int, end: int) -> str:
        if self._encoding == UTF8 or self._encoding in _CODE_UNITS:
            return self._source[start:end].decode(self._encoding, "replace")
        import turbohtml.detect  # noqa: F401  registers the codecs

        return codecs.getdecoder(f"whatwg-{self._encoding}")(self._source[start:end])[0]


def _invalid(message: str) -> IngestError:
    return IngestError(Code.INVALID_SOURCE_SPAN, message)
