"""A quote sought in every text of a corpus."""

import itertools
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bytecite.batch_columns import segments_from_arrow
from bytecite.boundary.graphemes import Graphemes
from bytecite.citations.citation import Citation
from bytecite.citations.prefilter import prefilter
from bytecite.citations.quotes import QuoteFinder, check_quote
from bytecite.columns.arrow import numbers_from_arrow, numbers_to_arrow, texts_from_arrow
from bytecite.columns.texts import Int64s
from bytecite.maps.offset_map import OffsetMap
from bytecite.schemas.tables import KEY
from bytecite.spans import NormalizedSpan, SourceSpan
from bytecite.store.manifest import Group
from bytecite.store.naming import Key
from bytecite.store.snapshot import Snapshot

if TYPE_CHECKING:
    from bytecite.store.corpus import Corpus

_PIECE_BYTES = 16 << 20


class Hit(NamedTuple):
    """A match in a corpus. Its citation has no quote."""

    citation: Citation
    text: str
    original_cover: SourceSpan
    how: str


class _Piece(NamedTuple):
    """One of several equal shares of a group's row groups."""

    group: Group
    number: int
    shares: int


def find(
    corpus: "Corpus",
    exact: str,
    prefix: str = "",
    suffix: str = "",
    *,
    match: str = "retyped",
    within: Key | None = None,
    limit: int | None = None,
) -> list[Hit]:
    """`TextDocument.find_quote` over every citable revision in stored order, or over one."""
    check_quote(exact, prefix, suffix, match)
    quote = exact, prefix, suffix, match
    if within:
        document = corpus.document(*within)
        matches = document.find_quote(*quote)[:limit]
        return [Hit(document.cite(span, quote=False), text, cover, how) for text, span, cover, how in matches]
    return corpus.read(lambda snapshot: _Search(snapshot, quote).run(limit))


class _Search:
    def __init__(self, snapshot: Snapshot, quote: tuple[str, str, str, str]) -> None:
        self._snapshot, self._quote = snapshot, quote
        self._pattern = prefilter(quote[0], quote[-1])
        self._is_over = threading.Event()

    def run(self, limit: int | None) -> list[Hit]:
        def search(piece: _Piece) -> list[Hit]:
            return [] if self._is_over.is_set() else list(itertools.islice(self._hits_in(piece), limit))

        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            try:
                return list(
                    itertools.islice(itertools.chain.from_iterable(pool.map(search, self._pieces())), limit)
                )
            finally:
                self._is_over.set()

    def _pieces(self) -> Iterator[_Piece]:
        for group in self._snapshot.manifest.groups_with("documents"):
            count = group.parts["documents"].raw_size // _PIECE_BYTES + 1
            yield from (_Piece(group, number, count) for number in range(count))

    def _hits_in(self, piece: _Piece) -> Iterator[Hit]:
        """Only the text is read until the prefilter passes a row."""
        reader = self._snapshot.open(piece.group.parts["documents"])
        rows, candidates = [], []
        for number in np.array_split(np.arange(reader.file.num_row_groups), piece.shares)[
            piece.number
        ].tolist():
            texts = reader.row_groups([number], ["text"])["text"]
            passed = np.flatnonzero(numbers_from_arrow(pc.match_substring_regex(texts, self._pattern)))
            if len(passed):
                rows.append(reader.edges[number] + passed)
                candidates += texts.take(numbers_to_arrow(passed)).chunks
        if rows:
            numbers = np.concatenate(rows)
            yield from self._hits_among(
                piece.group, numbers, reader.take(numbers, list(KEY)), pa.chunked_array(candidates)
            )

    def _hits_among(
        self, group: Group, rows: Int64s, keys: pa.Table, column: pa.ChunkedArray
    ) -> Iterator[Hit]:
        segments = self._snapshot.open(group.parts["maps"]).take(rows, ["segments"])["segments"]
        texts, maps = texts_from_arrow(column), segments_from_arrow(segments)
        for row, key in enumerate(keys.to_pylist()):
            text, offset_map = texts.document(row), OffsetMap(maps.document(row))
            clusters = Graphemes(text)
            for start, end, how in QuoteFinder(text).find(*self._quote):
                cover = SourceSpan(*offset_map.cover(*clusters.widen(start, end)))
                yield Hit(
                    Citation(**key, normalized=NormalizedSpan(start, end)),
                    text[start:end].decode(),
                    cover,
                    how,
                )
