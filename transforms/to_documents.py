"""Out of batches, for work on one document or one reject at a time."""

from collections.abc import Iterator

import apache_beam as beam
import numpy as np
from apache_beam.pvalue import PCollection

from bytecite.columns.arrow import numbers_to_arrow, texts_from_arrow
from bytecite.document import Place, TextDocument
from bytecite.errors import IngestError
from bytecite.schemas.batches import errors_of, policy_of, require
from bytecite.schemas.documents import documents_of
from bytecite.transforms.stage import Advising, Batch


class ToDocuments(Advising):
    """Yields `(uri, TextDocument)` for each row that was not rejected. A record's URI ends in `#` and its id.

    Takes STRUCTURED or TAGGED batches.
    """

    def expand(self, batches: PCollection[Batch]) -> PCollection[tuple[str, TextDocument]]:
        return batches | beam.FlatMap(_named_documents)


class ToRejects(Advising):
    """Yields `(uri, IngestError)` for each rejected row, after any stage."""

    def expand(self, batches: PCollection[Batch]) -> PCollection[tuple[str, IngestError]]:
        return batches | beam.FlatMap(_named_rejects)


def documents_by_row(batch: Batch) -> Iterator[tuple[int, TextDocument]]:
    rows = np.flatnonzero(texts_from_arrow(batch["text"]).sizes)
    if len(rows) < len(batch):
        batch = batch.take(numbers_to_arrow(rows))
    if len(batch):
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        arguments = documents_of(columns, [policy_of(batch)] * len(batch))
        for row, given, place in zip(rows.tolist(), arguments, _places(batch), strict=True):
            yield row, TextDocument(**given, place=place)


def _named_documents(batch: Batch) -> Iterator[tuple[str, TextDocument]]:
    require(batch, "lines", "ToDocuments")
    for _, document in documents_by_row(batch):
        assert document.place
        yield document.place.name, document


def _named_rejects(batch: Batch) -> Iterator[tuple[str, IngestError]]:
    require(batch, "source", "ToRejects")
    places = _places(batch.filter(batch["error_code"].is_valid()))
    yield from zip((place.name for place in places), errors_of(batch).values(), strict=True)


def _places(batch: Batch) -> list[Place]:
    uris, records, lines, units, fields = (batch[name].to_pylist() for name in Place._fields)
    digests = (
        batch["source_sha256"].to_pylist() if "source_sha256" in batch.schema.names else [None] * len(batch)
    )
    for row, line in enumerate(lines):
        if records[row] is None and line is not None:
            records[row] = digests[row] or f"line {line}"
    kept = [None if pairs is None else dict(pairs) for pairs in fields]
    return list(map(Place, uris, records, lines, units, kept))
