"""`original_cover_for` over spans of many documents at once, without numba or a `TextDocument` for each."""

import functools

import numpy as np

from bytecite.boundary.graphemes import Graphemes
from bytecite.citations.marks import Flags
from bytecite.columns.rows import Rows
from bytecite.columns.texts import Int64s, Texts
from bytecite.maps.offset_map import NORMALIZED_START, project
from bytecite.spans import SourceSpan

_OFFSET_BITS = 32


def are_valid(texts: Texts, documents: Int64s, spans: Int64s) -> Flags:
    """Which nonempty spans, a row of starts and one of ends, lie in their documents between characters."""
    sizes = texts.sizes[documents]
    is_inside = texts.data.take(texts.offsets[documents] + spans, mode="clip") & 0xC0 == 0x80
    return np.asarray(((spans == sizes) | (spans < sizes) & ~is_inside).all(axis=0))


def widened(texts: Texts, documents: Int64s, spans: Int64s) -> Int64s:
    """Valid spans as whole clusters. Those of one document should be adjacent."""
    places, spans = texts.offsets[documents] + spans, spans.copy()
    around = texts.data.take([places - 1, places], mode="clip").max(axis=(0, 1))
    clusters = functools.lru_cache(1)(lambda document: Graphemes(texts.document(document)))
    doubtful = np.flatnonzero(around >= 0x80)  # a cluster ends between any ASCII bytes
    if len(doubtful):
        pairs = zip(documents[doubtful].tolist(), *spans[:, doubtful].tolist(), strict=True)
        spans.T[doubtful] = [clusters(document).widen(start, end) for document, start, end in pairs]
    return spans


def covers_of(maps: Rows, documents: Int64s, spans: Int64s) -> list[SourceSpan]:
    """The cover of each span of whole clusters."""
    edges = maps.field(NORMALIZED_START) + (np.arange(len(maps.sizes)) << _OFFSET_BITS).repeat(maps.sizes)
    starts, ends = (documents << _OFFSET_BITS) + spans
    first = maps.fields[:, edges.searchsorted(starts, "right") - 1].astype(np.int64)
    last = maps.fields[:, edges.searchsorted(ends, "left") - 1].astype(np.int64)
    return SourceSpan.many(project(spans[0], *first, up=0), project(spans[1], *last, up=1))  # type: ignore[misc]
