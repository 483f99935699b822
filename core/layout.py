"""Lines and blocks, as values and as the rows that a batch holds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar, overload

import numpy as np

from bytecite.columns.texts import Int32s
from bytecite.maps.offset_map import OffsetMap
from bytecite.spans import NormalizedSpan, SourceSpan

# A line starts one byte after the content of the line before it.
CONTENT_END, IS_BLANK = range(2)
LINE_FIELDS = 2

FIRST_LINE, LAST_LINE, BLOCK_START, BLOCK_END, BLOCK_SOURCE_START, BLOCK_SOURCE_END = range(6)
BLOCK_FIELDS = 6

_PAGE = 4096
Item = TypeVar("Item")


class TextLine(NamedTuple):
    """A line, numbered from 1. Its cover includes its terminator, which only the last line can lack."""

    number: int
    content: NormalizedSpan
    terminator: NormalizedSpan | None
    is_blank: bool
    original_cover: SourceSpan


class TextBlock(NamedTuple):
    """A run of lines that are not blank, numbered from 1. Its span leaves out the last terminator."""

    number: int
    lines: range
    normalized: NormalizedSpan
    original_cover: SourceSpan


class _Lazy(Sequence[Item]):
    """A sequence whose items are made from rows when they are asked for."""

    def __init__(self, fields: Int32s) -> None:
        self.fields = fields

    def _make(self, first: int, stop: int) -> list[Item]:
        raise NotImplementedError

    def __len__(self) -> int:
        return int(self.fields.shape[1])

    def __iter__(self) -> Iterator[Item]:
        for first in range(0, len(self), _PAGE):
            yield from self._make(first, min(first + _PAGE, len(self)))

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        picked = range(len(self))[index]
        if isinstance(picked, int):
            return self._make(picked, picked + 1)[0]
        if picked and picked.step == 1:
            return self._make(picked.start, picked.stop)
        return [self[number] for number in picked]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self)} {type(self).__name__.lower()}>"


class Lines(_Lazy[TextLine]):
    def __init__(self, fields: Int32s, offset_map: OffsetMap, text_bytes: int) -> None:
        super().__init__(fields)
        self._map, self._text_bytes = offset_map, text_bytes

    def _make(self, first: int, stop: int) -> list[TextLine]:
        ends = self.fields[CONTENT_END, first:stop]
        starts = np.empty_like(ends)
        starts[0], starts[1:] = self.fields[CONTENT_END, first - 1] + 1 if first else 0, ends[:-1] + 1
        cover_starts, cover_ends = self._map.covers(starts, np.minimum(ends + 1, self._text_bytes))
        terminators: list[NormalizedSpan | None] = [*NormalizedSpan.many(ends, ends + 1)]
        if ends[-1] == self._text_bytes:
            terminators[-1] = None
        columns = (
            range(first + 1, stop + 1),
            NormalizedSpan.many(starts, ends),
            terminators,
            self.fields[IS_BLANK, first:stop].astype(bool).tolist(),
            SourceSpan.many(cover_starts, cover_ends),
        )
        return list(map(TextLine._make, zip(*columns, strict=True)))


class Blocks(_Lazy[TextBlock]):
    def _make(self, first: int, stop: int) -> list[TextBlock]:
        fields = self.fields[:, first:stop]
        columns = (
            range(first + 1, stop + 1),
            map(range, fields[FIRST_LINE].tolist(), (fields[LAST_LINE] + 1).tolist()),
            NormalizedSpan.many(fields[BLOCK_START], fields[BLOCK_END]),
            SourceSpan.many(fields[BLOCK_SOURCE_START], fields[BLOCK_SOURCE_END]),
        )
        return list(map(TextBlock._make, zip(*columns, strict=True)))
