"""An optional stage after the four."""

from collections.abc import Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc
from apache_beam.pvalue import PCollection

from bytecite.chunks.chunker import Chunker
from bytecite.chunks.chunking import chunk_document
from bytecite.chunks.values import Chunk
from bytecite.columns.arrow import repeated
from bytecite.errors import Errors, IngestError
from bytecite.identity import canonical_json
from bytecite.schemas.batches import one_definition, with_columns
from bytecite.schemas.chunks import chunks_to_arrow
from bytecite.transforms.stage import Batch, StageFn, count, reject
from bytecite.transforms.to_documents import documents_by_row


class ChunkDocuments(beam.PTransform):
    """Cuts each text into chunks of at most `max_tokens`, as `TextDocument.chunks` does.

    Takes STRUCTURED or TAGGED batches and adds `chunks` and `chunks_method`. Without `TagLanguages` before
    it, every chunk's language is `und`. A row is rejected if one character alone is over the limit.
    `tokenizer` may also be a `Chunker`, which holds all three settings.
    """

    def __init__(self, tokenizer: Any = None, max_tokens: int | None = None, overlap: int = 0) -> None:
        super().__init__()
        self._fn = ChunkDocumentsFn(tokenizer, max_tokens, overlap)

    def expand(self, batches: PCollection[Batch]) -> PCollection[Batch]:
        return batches | beam.ParDo(self._fn)


class ChunkDocumentsFn(StageFn):
    needs = "lines"

    def __init__(self, tokenizer: Any = None, max_tokens: int | None = None, overlap: int = 0) -> None:
        self._chunker = (
            tokenizer if isinstance(tokenizer, Chunker) else Chunker(tokenizer, max_tokens, overlap)
        )
        self._definition = self._chunker.definition

    def apply(self, batch: Batch) -> Iterator[Batch]:
        chunks: list[list[Chunk]] = [[] for _ in range(len(batch))]
        errors: Errors = {}
        for row, document in documents_by_row(batch):
            try:
                chunks[row] = chunk_document(document, self._chunker, document.language_observations)
            except IngestError as error:
                errors[row] = error
        count("chunks", sum(map(len, chunks)))
        batch = reject(batch, errors)
        columns = {
            "chunks": chunks_to_arrow(chunks, self._definition["tokenizer"]),
            "chunks_method": one_definition(canonical_json(self._definition), len(batch)),
        }
        if errors:
            nothing = repeated("", len(batch)).cast(pa.large_string())
            columns["text"] = pc.if_else(batch["error_code"].is_null(), batch["text"], nothing)
        yield with_columns(batch, columns)
