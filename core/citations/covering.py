"""`original_cover_for` over spans of many documents at once, without numba or a `TextDocument` for each."""

import functools

import numpy as np

from bytecite.boundary.graphemes import Graphemes
from bytecite.citations.marks import Flags
from bytecite.columns.rows import Rows
from bytecite.columns.texts import Int64s, Texts
from bytecite.maps.offset_map import NORMALIZED_START, project
from bytecite.spans import SourceSpan


def are_valid(texts: Texts, documents: Int64s, starts: Int64s, ends: Int64s) -> Flags:
    """Which nonempty spans lie within their documents, and between characters."""
    bases, sizes = texts.offsets[documents], texts.sizes[documents]
    is_inside = texts.data.take([bases + starts, bases + ends], mode="clip") & 0xC0 == 0x80
    return np.asarray(~is_inside[0] & ((ends == sizes) | (ends < sizes) & ~is_inside[1]))


def covers_of(texts: Texts, maps: Rows, documents: Int64s, starts: Int64s, ends: Int64s) -> list[SourceSpan]:
    """The cover of each valid span. Those of one document should be adjacent."""
    bases, starts, ends = texts.offsets[documents], starts.copy(), ends.copy()
    around = texts.data.take(bases + np.array([starts - 1, starts, ends - 1, ends]), mode="clip")
    clusters = functools.lru_cache(1)(lambda document: Graphemes(texts.document(document)))
    for span in np.flatnonzero(around.max(axis=0) >= 0x80).tolist():  # a cluster ends between any ASCII bytes
        starts[span], ends[span] = clusters(documents.item(span)).widen(starts.item(span), ends.item(span))
    edges = maps.field(NORMALIZED_START) + texts.offsets[:-1].repeat(maps.sizes)
    first = maps.fields[:, edges.searchsorted(bases + starts, "right") - 1].astype(np.int64)
    last = maps.fields[:, edges.searchsorted(bases + ends, "left") - 1].astype(np.int64)
    return SourceSpan.many(project(starts, *first, up=0), project(ends, *last, up=1))  # type: ignore[misc]
