"""How every rewrite makes its text and its map together: copy, replace and discard.

A rewriting kernel takes a `Builder`, moves its cursor through each source document with these steps,
and ends each document with `finish_document`. Positions are indices into `builder.source.data`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bytecite.columns.rows import Rows
from bytecite.columns.texts import Bytes, Int32s, Int64s, Texts, frozen
from bytecite.kernels.compiler import step
from bytecite.kernels.simd import BLOCK, append_bytes
from bytecite.maps.offset_map import (
    EXACT,
    NORMALIZED_END,
    NORMALIZED_START,
    SEGMENT_FIELDS,
    SOURCE_END,
    SOURCE_START,
    WHOLE,
    WIDTH,
)

# The slots of `Builder.state`.
_CURSOR, _WRITTEN, _SEGMENTS, _DOCUMENT, _SOURCE_BASE, _TEXT_BASE, _COPIED_TO = range(7)
_NO_COPY = -1


class Mapped(NamedTuple):
    """Rewritten documents, and each one's map back to its source."""

    texts: Texts
    maps: Rows


class Builder(NamedTuple):
    """Room for a batch's text and segments. What does not fit is counted and not written."""

    source: Texts
    data: Bytes
    offsets: Int64s
    fields: Int32s
    firsts: Int64s
    state: Int64s


def build(source: Texts, rewrite: Callable[[Builder], object], text_bytes: int, segments: int) -> Mapped:
    """Run `rewrite` with room for the guessed sizes, and once more with the true ones if a guess was low."""
    state = np.array((0, 0, 0, 0, 0, 0, _NO_COPY), np.int64)
    offsets, firsts = np.zeros(len(source.offsets), np.int64), np.zeros(len(source.offsets), np.int64)
    data, fields = np.empty(text_bytes + BLOCK, np.uint8), np.empty((SEGMENT_FIELDS, segments), np.int32)
    rewrite(Builder(source, data, offsets, fields, firsts, state))
    written, used = offsets.item(-1), firsts.item(-1)
    if written > len(data) or used > segments:
        del data, fields
        return build(source, rewrite, written, used)
    return Mapped(Texts(frozen(data[:written]), frozen(offsets)), Rows.sealed(fields, firsts))


@step
def cursor(builder: Builder) -> int:
    """The first source position that has not been copied, replaced or discarded."""
    return builder.state[_CURSOR]  # type: ignore[no-any-return]


@step
def written(builder: Builder) -> int:
    """How many bytes the current document's text has so far."""
    return builder.state[_WRITTEN] - builder.state[_TEXT_BASE]  # type: ignore[no-any-return]


@step
def copy(builder: Builder, end: int) -> None:
    """Keep the source from the cursor to `end`. A copy that continues another joins its segment."""
    state = builder.state
    start = state[_CURSOR]
    if end <= start:
        return
    _append(builder, builder.source.data, start, end - start)
    if state[_COPIED_TO] == start:
        _end_segment(builder, state[_SEGMENTS] - 1, end, end - start)
    else:
        _add_segment(builder, end, end - start, EXACT)
    state[_COPIED_TO] = end


@step
def replace(builder: Builder, end: int, pool: Bytes, start: int, size: int) -> None:
    """Write `pool[start:start + size]` for the source from the cursor to `end`. Neither may be empty."""
    replace_run(builder, end, pool, start, size, WHOLE)


@step
def replace_run(builder: Builder, end: int, pool: Bytes, start: int, size: int, width: int) -> None:
    """Like `replace`, where each `width` bytes written stand for an equal share of the source range."""
    _append(builder, pool, start, size)
    _add_segment(builder, end, size, width)


@step
def discard(builder: Builder, end: int) -> None:
    """Move the cursor to `end`. Moving it back lets two replacements cite the same source bytes."""
    builder.state[_CURSOR] = end


@step
def finish_document(builder: Builder) -> None:
    """Discard the rest of this source document, and put the cursor at the start of the next."""
    state = builder.state
    document = state[_DOCUMENT] + 1
    builder.offsets[document] = state[_TEXT_BASE] = state[_WRITTEN]
    builder.firsts[document] = state[_SEGMENTS]
    state[_CURSOR] = state[_SOURCE_BASE] = builder.source.offsets[document]
    state[_DOCUMENT] = document
    state[_COPIED_TO] = _NO_COPY


@step
def _append(builder: Builder, pool: Bytes, start: int, size: int) -> None:
    at = builder.state[_WRITTEN]
    if at + size <= len(builder.data):
        append_bytes(builder.data, at, pool, start, size)


@step
def _add_segment(builder: Builder, end: int, size: int, width: int) -> None:
    state, fields = builder.state, builder.fields
    segment = state[_SEGMENTS]
    if segment < fields.shape[1]:
        slot = np.uint64(segment)  # an unsigned index needs no test for wrapping around
        fields[NORMALIZED_START, slot] = state[_WRITTEN] - state[_TEXT_BASE]
        fields[SOURCE_START, slot] = state[_CURSOR] - state[_SOURCE_BASE]
        fields[WIDTH, slot] = width
    state[_SEGMENTS] = segment + 1
    state[_COPIED_TO] = _NO_COPY
    _end_segment(builder, segment, end, size)


@step
def _end_segment(builder: Builder, segment: int, end: int, size: int) -> None:
    state, fields = builder.state, builder.fields
    state[_WRITTEN] += size
    state[_CURSOR] = end
    if segment < fields.shape[1]:
        fields[NORMALIZED_END, np.uint64(segment)] = state[_WRITTEN] - state[_TEXT_BASE]
        fields[SOURCE_END, np.uint64(segment)] = end - state[_SOURCE_BASE]
