"""Many citations resolved in one pass over the row groups that they name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from bytecite.batch_columns import segments_from_arrow
from bytecite.citations.citation import Citation, Passage, mismatch
from bytecite.citations.covering import are_valid, covers_of
from bytecite.columns.arrow import strings, texts_from_arrow
from bytecite.columns.texts import Int64s
from bytecite.errors import Code, IngestError
from bytecite.schemas.tables import KEY
from bytecite.store.index import DOCUMENTS_BY_DIGEST, digest_keys
from bytecite.store.manifest import Part
from bytecite.store.part_reader import PartReader
from bytecite.store.snapshot import Snapshot

if TYPE_CHECKING:
    from bytecite.store.corpus import Corpus

_PIECE_ROW_GROUPS = 16

Answer = Passage | IngestError
Numbers = dict[tuple[str, str], list[int]]
"""Which of the citations name each document."""


def resolve_all(corpus: "Corpus", citations: Iterable[Citation]) -> list[Answer]:
    """For each citation, its passage or else its error as a value."""
    listed = list(citations)
    if not all(isinstance(citation, Citation) for citation in listed):
        raise TypeError("Expected Citations. Make them with TextDocument.cite or Citation.from_json.")
    return corpus.read(lambda snapshot: _resolve_in(snapshot, listed))


def _resolve_in(snapshot: Snapshot, citations: list[Citation]) -> list[Answer]:
    numbers: Numbers = defaultdict(list)
    for number, citation in enumerate(citations):
        numbers[citation.source_sha256, citation.recipe_id].append(number)

    def take(part: Part, rows: Int64s, columns: list[str]) -> pa.Table:
        return snapshot.open(part).take(rows, columns)

    def resolve(part: Part, rows: Int64s, maps: Future[pa.Table], piece: slice) -> dict[int, Answer]:
        return dict(
            _answers(take(part, rows[piece], [*KEY, "text"]), maps.result()[piece], citations, numbers)
        )

    keys = digest_keys(strings([digest for digest, _ in numbers]), DOCUMENTS_BY_DIGEST)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        resolved = []
        for group, rows in snapshot.index.find(snapshot.manifest, keys):
            # The maps are queued before the pieces that wait for them.
            maps, part = pool.submit(take, group.parts["maps"], rows, ["segments"]), group.parts["documents"]
            resolved += [
                pool.submit(resolve, part, rows, maps, piece) for piece in _pieces(snapshot.open(part), rows)
            ]
    answers = {number: answer for piece in resolved for number, answer in piece.result().items()}
    absent = "The corpus has no document of this source and recipe. It was never stored, or was erased."
    return [answers.get(number) or mismatch(absent) for number in range(len(citations))]


def _pieces(reader: PartReader, rows: Int64s) -> list[slice]:
    """Cut sorted row numbers into pieces that share no row group."""
    homes = reader.edges.searchsorted(rows, "right")
    firsts = np.unique(homes, return_index=True)[1][::_PIECE_ROW_GROUPS].tolist()
    return list(map(slice, firsts, [*firsts[1:], None]))


def _answers(
    documents: pa.Table, maps: pa.Table, citations: list[Citation], numbers: Numbers
) -> Iterator[tuple[int, Answer]]:
    """Resolve the citations that name any of these rows."""
    keys = zip(*(documents[name].to_pylist() for name in KEY), strict=True)
    named = [
        (number, row, *citations[number].normalized)
        for row, key in enumerate(keys)
        for number in numbers.get(key, ())
    ]
    spans, texts = np.array(named, np.int64).reshape(-1, 4).T, texts_from_arrow(documents["text"])
    is_valid = are_valid(texts, *spans[1:])
    for number in spans[0, ~is_valid].tolist():
        message = "The span is not within the text, or it starts or ends inside a character."
        yield number, IngestError(Code.INVALID_NORMALIZED_SPAN, message)
    valid, rows, starts, ends = spans[:, is_valid]
    covers = covers_of(texts, segments_from_arrow(maps["segments"]), rows, starts, ends)
    data, bases = texts.data.data, texts.offsets[rows]
    for number, start, end, cover in zip(
        valid.tolist(), (bases + starts).tolist(), (bases + ends).tolist(), covers, strict=True
    ):
        yield number, citations[number].passage(str(data[start:end], "utf-8"), cover)
