"""Many citations resolved in one pass over the row groups that they name."""

import itertools
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bytecite.batch_columns import segments_from_arrow
from bytecite.citations.citation import Citation, Passage, mismatch
from bytecite.citations.covering import are_valid, covers_of, widened
from bytecite.columns.arrow import numbers_from_arrow, strings, texts_from_arrow
from bytecite.columns.texts import Int64s, offsets_of
from bytecite.errors import Code, IngestError
from bytecite.schemas.tables import KEY
from bytecite.store.index import DOCUMENTS_BY_DIGEST, digest_keys
from bytecite.store.manifest import Group, Part
from bytecite.store.snapshot import Snapshot, joined

if TYPE_CHECKING:
    from bytecite.store.corpus import Corpus

_PIECE_ROW_GROUPS = 16
_ABSENT = "The corpus has no document of this source and recipe. It was never stored, or was erased."
_INVALID = "The span is not within the text, or it starts or ends inside a character."

Answer = Passage | IngestError


class _Piece(NamedTuple):
    """One thread's share: some of a part's row groups, each with the citations into it and their rows."""

    part: Part
    row_groups: list[tuple[int, Int64s, Int64s]]


def resolve_all(corpus: "Corpus", citations: Iterable[Citation]) -> list[Answer]:
    """For each citation, its passage or else its error as a value."""
    listed = list(citations)
    if not all(isinstance(citation, Citation) for citation in listed):
        raise TypeError("Expected Citations. Make them with TextDocument.cite or Citation.from_json.")
    return corpus.read(lambda snapshot: _Resolution(snapshot, listed).run()) if listed else []


class _Resolution:
    """Citations are known by their numbers. Threads fill in the texts and widen the spans of their own."""

    def __init__(self, snapshot: Snapshot, citations: list[Citation]) -> None:
        self._snapshot, self._citations = snapshot, citations
        ends = itertools.chain.from_iterable(citation.normalized for citation in citations)
        self._spans = np.fromiter(ends, np.int64).reshape(-1, 2).T
        self._texts = np.full(len(citations), None, object)

    def run(self) -> list[Answer]:
        keys = pa.table({name: strings([getattr(one, name) for one in self._citations]) for name in KEY})
        digests = digest_keys(keys["source_sha256"].unique(), DOCUMENTS_BY_DIGEST)
        found = self._snapshot.index.find(self._snapshot.manifest, digests)
        if not found:
            return [mismatch(_ABSENT) for _ in self._citations]
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            maps = pa.concat_tables(pool.map(self._read_maps, *zip(*found, strict=True)))
            matches = pc.index_in(joined(keys), value_set=joined(maps))
            documents = np.where(numbers_from_arrow(matches.is_valid()), numbers_from_arrow(matches), -1)
            documents = documents.astype(np.int64)
            list(pool.map(self._read_texts, self._pieces(found, documents)))
        valid = np.flatnonzero(self._texts)
        covers = iter(
            covers_of(segments_from_arrow(maps["segments"]), documents[valid], self._spans[:, valid])
        )
        return [
            citation.passage(text, next(covers)) if text else _refusal(is_stored=document >= 0)
            for citation, text, document in zip(self._citations, self._texts, documents.tolist(), strict=True)
        ]

    def _read_maps(self, group: Group, rows: Int64s) -> pa.Table:
        return self._snapshot.open(group.parts["maps"]).take(rows, [*KEY, "segments"])

    def _pieces(self, found: list[tuple[Group, Int64s]], documents: Int64s) -> Iterator[_Piece]:
        """`documents` holds each citation's place among the rows that were found, or -1."""
        order, bases = documents.argsort(), offsets_of([len(rows) for _, rows in found])
        shares = np.split(order, documents[order].searchsorted(bases[:-1]))[1:]
        for (group, rows), base, numbers in zip(found, bases, shares, strict=False):
            part, cited = group.parts["documents"], rows[documents[numbers] - base]
            edges = self._snapshot.open(part).edges
            row_groups = [
                (home, numbers[first:stop], cited[first:stop] - edges[home])
                for home, (first, stop) in enumerate(itertools.pairwise(cited.searchsorted(edges).tolist()))
                if first < stop
            ]
            for first in range(0, len(row_groups), _PIECE_ROW_GROUPS):
                yield _Piece(part, row_groups[first : first + _PIECE_ROW_GROUPS])

    def _read_texts(self, piece: _Piece) -> None:
        reader = self._snapshot.open(piece.part)
        for home, numbers, rows in piece.row_groups:
            texts = texts_from_arrow(reader.row_groups([home], ["text"])["text"])
            is_valid = are_valid(texts, rows, self._spans[:, numbers])
            numbers, rows, data = numbers[is_valid], rows[is_valid], texts.data.data
            spans = self._spans[:, numbers]
            ranges = zip(*(texts.offsets[rows] + spans).tolist(), strict=True)
            self._texts[numbers] = np.array([str(data[start:end], "utf-8") for start, end in ranges], object)
            self._spans[:, numbers] = widened(texts, rows, spans)


def _refusal(is_stored: bool) -> IngestError:
    return IngestError(Code.INVALID_NORMALIZED_SPAN, _INVALID) if is_stored else mismatch(_ABSENT)
