"""Where a document may be cut. Each kind of break is found when a chunk first needs it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bytecite.chunks.edges import Edges
from bytecite.columns.texts import Int32s
from bytecite.document import TextDocument
from bytecite.formats import nodes
from bytecite.layout import BLOCK_END, CONTENT_END
from bytecite.sentences import splitting

Offsets = Sequence[int]
"""Sorted. A break is where a chunk would end, so it never follows white space."""

_KEPT_WHOLE = np.isin(nodes.KINDS, ("code", "table", "front_matter", "function"))


def as_offsets(array: NDArray[Any]) -> Offsets:
    """A view that indexes and bisects as Python integers."""
    return array.data


class Breaks:
    def __init__(self, doc: TextDocument, section_ends: list[int]) -> None:
        self._doc = doc
        self._block_ends = np.append(doc.block_rows[BLOCK_END], np.array(section_ends, np.int32))
        self._edges = Edges(doc.normalized)
        self._starts, self._ends = self._edges.words()
        self.word_starts = as_offsets(self._starts)
        self.words = as_offsets(self._ends)

    def kinds(self, cutting_words: bool = True) -> Iterator[Offsets]:
        """The kinds of break, from the best to the worst."""
        if self._passages is not None:
            yield self._passages
        yield self.blocks
        if not self._doc.recipe.format.startswith("code:"):
            yield self.sentences
        yield self._lines
        yield self.words
        if cutting_words:
            yield self.clusters
            yield self._scalars

    def trim_start(self, offset: int) -> int:
        """The first offset from here that is in a word, or the end of the text."""
        word = bisect_right(self.words, offset)
        return max(offset, self.word_starts[word]) if word < len(self.words) else len(self._doc.normalized)

    def trim_end(self, offset: int) -> int:
        """The last offset up to here that follows part of a word, or zero."""
        word = bisect_left(self.word_starts, offset) - 1
        return min(offset, self.words[word]) if word >= 0 else 0

    @cached_property
    def blocks(self) -> Offsets:
        return self._tidy(self._block_ends)

    @cached_property
    def sentences(self) -> Offsets:
        ends = splitting.sentence_rows(self._doc, None)[splitting.END]
        return self._tidy(np.append(ends, self._block_ends))

    @cached_property
    def clusters(self) -> Offsets:
        return as_offsets(self._edges.clusters())

    @cached_property
    def _passages(self) -> Offsets | None:
        """The ends of blocks outside any fenced code, table or function, which may hold blank lines."""
        rows = self._doc.parse[0].nodes
        kept = rows[:, _KEPT_WHOLE[rows[nodes.KIND]]]
        if not kept.size:
            return None
        ends = np.asarray(self.blocks)
        enclosing = kept[nodes.START].searchsorted(ends) - np.sort(kept[nodes.END]).searchsorted(
            ends, "right"
        )
        return as_offsets(ends[enclosing == 0])

    @cached_property
    def _lines(self) -> Offsets:
        return self._tidy(self._doc.line_rows[CONTENT_END])

    @cached_property
    def _scalars(self) -> Offsets:
        return as_offsets(self._edges.scalars())

    def _tidy(self, ends: Int32s) -> Offsets:
        """`trim_end` for each of `ends`, less repeats and those inside a cluster."""
        ends = np.sort(ends[ends > self._starts[0]], kind="stable")
        ends = np.minimum(ends, self._ends[self._starts.searchsorted(ends) - 1])
        is_kept = self._edges.are_between_clusters(ends)
        is_kept[1:] &= ends[1:] != ends[:-1]
        return as_offsets(ends[is_kept])
