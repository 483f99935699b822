"""An optional stage after the four."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bytecite.chunks.chunker import Chunker
from bytecite.chunks.chunking import chunk_document
from bytecite.chunks.values import Chunk
from bytecite.columns.arrow import labels_from_arrow, repeated
from bytecite.errors import Errors, IngestError
from bytecite.recipe import Recipe
from bytecite.schemas.batches import definitions, with_columns
from bytecite.schemas.chunks import chunks_method, chunks_to_arrow
from bytecite.transforms.stage import Batch, Stage, StageFn, count, reject
from bytecite.transforms.to_documents import documents_by_row


class ChunkDocuments(Stage):
    """Cuts each text into chunks of at most `max_tokens`, as `TextDocument.chunks` does.

    Takes STRUCTURED or TAGGED batches and adds `chunks` and `chunks_method`. Without `TagLanguages` before
    it, every chunk's language is `und`. A row is rejected if one character alone is over the limit.
    `tokenizer` may also be a `Chunker`, which holds all three settings.
    """

    def __init__(self, tokenizer: Any = None, max_tokens: int | None = None, overlap: int = 0) -> None:
        super().__init__(ChunkDocumentsFn(tokenizer, max_tokens, overlap))


class ChunkDocumentsFn(StageFn):
    needs = "lines"

    def __init__(self, tokenizer: Any = None, max_tokens: int | None = None, overlap: int = 0) -> None:
        self._chunker = (
            tokenizer if isinstance(tokenizer, Chunker) else Chunker(tokenizer, max_tokens, overlap)
        )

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
            "chunks": chunks_to_arrow(chunks, self._chunker.encoder.identity),
            "chunks_method": self._methods(batch),
        }
        if errors:
            nothing = repeated("", len(batch)).cast(pa.large_string())
            columns["text"] = pc.if_else(batch["error_code"].is_null(), batch["text"], nothing)
        yield with_columns(batch, columns)

    def _methods(self, batch: Batch) -> pa.Array:
        recipes, recipe_picks = labels_from_arrow(batch["recipe"])
        is_tagged = "languages_method" in batch.schema.names
        languages, language_picks = labels_from_arrow(
            batch["languages_method"] if is_tagged else repeated("", len(batch))
        )
        pairs, picks = np.unique([recipe_picks, language_picks], axis=1, return_inverse=True)
        methods = [
            chunks_method(self._chunker, Recipe.parse(recipes[recipe]).format, languages[language])
            for recipe, language in pairs.T.tolist()
        ]
        return definitions(methods, picks)
