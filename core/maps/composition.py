"""Composing maps, and carrying many spans through them."""

import numpy as np

from bytecite.columns.rows import Rows
from bytecite.columns.texts import Int32s, Int64s, Texts
from bytecite.kernels.compiler import kernel, step
from bytecite.maps.offset_map import (
    EXACT,
    NORMALIZED_END,
    NORMALIZED_START,
    SEGMENT_FIELDS,
    SOURCE_END,
    SOURCE_START,
    WHOLE,
    WIDTH,
    project,
)

step(project)

_NEAR = 7


def identity(texts: Texts) -> Rows:
    """The maps of documents that no rewrite has touched."""
    return Rows.sealed(*_identity(texts.offsets))


def compose(earlier: Rows, later: Rows) -> Rows:
    """The maps from the later rewrite's output to the earlier rewrite's source."""
    return Rows.sealed(*_compose(earlier, later))


@step
def segment_at(maps: Rows, document: int, offset: int, hint: int) -> int:
    """The segment of `document` that holds `offset`. It is quickest just after the segment `hint`."""
    ends = maps.fields[NORMALIZED_END]
    low, high = maps.firsts[document], maps.firsts[document + 1] - 1
    if low <= hint <= high and maps.fields[NORMALIZED_START, hint] <= offset:
        if ends[hint] > offset:
            return hint
        low, stride = hint, _NEAR
        while low + stride < high and ends[np.uint64(low + stride)] <= offset:
            low, stride = low + stride, 4 * stride
        high = min(high, low + stride)
    count = high - low + 1
    while count > 1:
        half = count >> 1
        low += half & -int(ends[np.uint64(low + half - 1)] <= offset)  # a branch would be mispredicted
        count -= half
    return low  # type: ignore[no-any-return]


@step
def source_offset(maps: Rows, segment: int, offset: int, up: int) -> int:
    """Carry `offset` through `segment`: as a span's start if `up` is 0, and as its end if 1."""
    fields = maps.fields
    start, source_start = fields[NORMALIZED_START, segment], fields[SOURCE_START, segment]
    if fields[WIDTH, segment] == EXACT:  # the common case needs no division
        return source_start + offset - start  # type: ignore[no-any-return]
    end, source_end = fields[NORMALIZED_END, segment], fields[SOURCE_END, segment]
    return project(offset, start, end, source_start, source_end, fields[WIDTH, segment], up)  # type: ignore[no-any-return]


@kernel
def cover_spans(maps: Rows, starts: Int32s, ends: Int32s, firsts: Int64s) -> Int32s:
    """The source starts and ends of each document's nonempty spans. All arrays are read-only."""
    covers = np.empty((2, len(starts)), np.int32)
    segment = 0
    for document in range(len(firsts) - 1):
        for span in range(firsts[document], firsts[document + 1]):
            segment = segment_at(maps, document, starts[span], segment)
            covers[0, span] = source_offset(maps, segment, starts[span], 0)
            segment = segment_at(maps, document, ends[span] - 1, segment)
            covers[1, span] = source_offset(maps, segment, ends[span], 1)
    return covers


@kernel
def _identity(offsets: Int64s) -> tuple[Int32s, Int64s]:
    fields = np.empty((SEGMENT_FIELDS, len(offsets) - 1), np.int32)
    firsts = np.empty(len(offsets), np.int64)
    used = firsts[0] = 0
    for document in range(len(offsets) - 1):
        size = offsets[document + 1] - offsets[document]
        if size:
            _put(fields, used, (0, size), (0, size), EXACT)
            used += 1
        firsts[document + 1] = used
    return fields, firsts


@kernel
def _compose(earlier: Rows, later: Rows) -> tuple[Int32s, Int64s]:
    # Exact segments do not overlap, so each edge of an earlier segment splits at most one later segment.
    fields = np.empty((SEGMENT_FIELDS, earlier.firsts[-1] + later.firsts[-1]), np.int32)
    firsts = np.empty(len(later.firsts), np.int64)
    used = under = firsts[0] = 0
    for document in range(len(firsts) - 1):
        for segment in range(later.firsts[document], later.firsts[document + 1]):
            start, end = later.fields[SOURCE_START, segment], later.fields[SOURCE_END, segment]
            under = segment_at(earlier, document, start, under)
            if later.fields[WIDTH, segment] == EXACT:
                used, under = _put_pieces(fields, used, earlier, under, later, segment)
                continue
            source_start = source_offset(earlier, under, start, 0)
            under = segment_at(earlier, document, end - 1, under)
            text = later.fields[NORMALIZED_START, segment], later.fields[NORMALIZED_END, segment]
            _put(fields, used, text, (source_start, source_offset(earlier, under, end, 1)), WHOLE)
            used += 1
        firsts[document + 1] = used
    return fields, firsts


@step
def _put_pieces(
    fields: Int32s, used: int, earlier: Rows, under: int, later: Rows, copied: int
) -> tuple[int, int]:
    """Give a copied stretch the pieces of the earlier segments that lie under it."""
    start, end = later.fields[SOURCE_START, copied], later.fields[SOURCE_END, copied]
    shift = later.fields[NORMALIZED_START, copied] - start
    while True:
        stop = min(end, earlier.fields[NORMALIZED_END, under])
        source = source_offset(earlier, under, start, 0), source_offset(earlier, under, stop, 1)
        _put(fields, used, (start + shift, stop + shift), source, earlier.fields[WIDTH, under])
        if stop == end:
            return used + 1, under
        start, used, under = stop, used + 1, under + 1


@step
def _put(fields: Int32s, slot: int, text: tuple[int, int], source: tuple[int, int], width: int) -> None:
    fields[NORMALIZED_START, slot], fields[NORMALIZED_END, slot] = text
    fields[SOURCE_START, slot], fields[SOURCE_END, slot] = source
    fields[WIDTH, slot] = width
