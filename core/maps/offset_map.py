"""Lookups in one document's map. Nothing here needs numba."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from bytecite.columns.rows import Rows
from bytecite.columns.texts import Int32s, Int64s

# The fields of a map's `Rows`.
NORMALIZED_START, NORMALIZED_END, SOURCE_START, SOURCE_END, WIDTH = range(5)
SEGMENT_FIELDS = 5

# Values of WIDTH. From one to four, it is the UTF-8 width of each character of a run.
EXACT = -1
WHOLE = 0


class Segment(NamedTuple):
    """A stretch of normalized bytes, and the source bytes that it came from.

    An exact segment is a copy. A run is characters of `run_width` normalized bytes, each from an equal
    share of the source range. Both map linearly. Any other segment maps as a whole.
    """

    normalized_start: int
    normalized_end: int
    source_start: int
    source_end: int
    exact: bool
    run_width: int


def project(
    offset: Any, start: Any, end: Any, source_start: Any, source_end: Any, width: Any, up: int
) -> Any:
    """Carry `offset` through one segment, to the start of its unit or, if `up` is 1, to the next edge.

    It has no branch, so that it serves integers, arrays and kernels alike.
    """
    unit = abs(width) + (width == WHOLE) * (end - start)
    units = (offset - start + up * (unit - 1)) // unit
    return source_start + units * ((source_end - source_start) * unit // (end - start))


class OffsetMap(Sequence[Segment]):
    """Sorted segments that tile a rewritten text and say where each byte came from.

    Source starts and source ends never decrease. A gap between them is a deletion, and neighbours may
    overlap, but exact segments do not overlap each other.
    """

    __slots__ = ("_views", "fields")

    def __init__(self, fields: Int32s) -> None:
        self.fields = fields
        self._views = tuple(field.data for field in fields)  # these index and bisect as Python integers

    def __reduce__(self) -> tuple[Any, ...]:
        return OffsetMap, (np.ascontiguousarray(self.fields),)

    def __len__(self) -> int:
        return len(self._views[0])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OffsetMap) and np.array_equal(self.fields, other.fields)

    def __repr__(self) -> str:
        return f"<OffsetMap of {len(self)} segments>"

    @overload
    def __getitem__(self, index: int) -> Segment: ...
    @overload
    def __getitem__(self, index: slice) -> list[Segment]: ...
    def __getitem__(self, index: int | slice) -> Segment | list[Segment]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        start, end, source_start, source_end, width = self._segment(index)
        return Segment(start, end, source_start, source_end, width == EXACT, max(width, 0))

    def cover(self, start: int, end: int) -> tuple[int, int]:
        """The source range of a nonempty range of the text. Its end leans left, past no deletion."""
        starts = self._views[NORMALIZED_START]
        first, last = bisect_right(starts, start) - 1, bisect_left(starts, end) - 1
        return project(start, *self._segment(first), 0), project(end, *self._segment(last), 1)

    def covers(self, starts: Int32s | Int64s, ends: Int32s | Int64s) -> tuple[Int64s, Int64s]:
        """`cover` for many ranges at once."""
        if len(self) == 1 and self._views[WIDTH][0] == EXACT:
            shift = np.int64(self._views[SOURCE_START][0])
            return starts + shift, ends + shift
        edges = self.fields[NORMALIZED_START]
        first = self.fields[:, edges.searchsorted(starts.astype(np.int32), "right") - 1].astype(np.int64)
        last = self.fields[:, edges.searchsorted(ends.astype(np.int32), "left") - 1].astype(np.int64)
        return project(starts, *first, up=0), project(ends, *last, up=1)  # type: ignore[misc]

    def rebuild(self, text: bytes, residue: bytes) -> bytes:
        """The source, from the text and the source bytes that lie outside exact segments."""
        copies = self.fields[:WIDTH, self.fields[WIDTH] == EXACT].tolist()
        source, used = bytearray(), 0
        for start, end, source_start, _ in zip(*copies, strict=True):
            gap = source_start - len(source)
            source += residue[used : used + gap]
            source += text[start:end]
            used += gap
        return bytes(source + residue[used:])

    def then(self, later: "OffsetMap") -> "OffsetMap":
        """Compose with the map of a rewrite of this map's output."""
        from bytecite.maps.composition import compose

        return OffsetMap(compose(self.as_rows(), later.as_rows()).document(0))

    def as_rows(self) -> Rows:
        return Rows.of([self.fields], SEGMENT_FIELDS)

    def _segment(self, index: int) -> tuple[int, int, int, int, int]:
        start, end, source_start, source_end, width = self._views
        return start[index], end[index], source_start[index], source_end[index], width[index]
