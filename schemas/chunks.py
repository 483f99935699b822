"""The chunks of a batch's documents as one Arrow column."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from bytecite.batch_columns import COVER, SPAN
from bytecite.chunks.values import Chunk
from bytecite.columns.arrow import list_of, lists_to_arrow, numbers_to_arrow, repeated, strings
from bytecite.columns.texts import offsets_of
from bytecite.extraction import release_of_parser
from bytecite.identity import canonical_json, id_of
from bytecite.schemas.batches import DEFINITION

if TYPE_CHECKING:
    from bytecite.chunks.chunker import Chunker

_HEADING_PATH = pa.list_(pa.field("element", pa.string(), nullable=False))

CHUNK_LIST = list_of(
    chunk_id=pa.string(),
    number=pa.int32(),  # the chunk's place in its document, from 0
    **SPAN,
    **COVER,
    text=pa.string(),
    heading_path=_HEADING_PATH,  # outermost first
    language=pa.string(),  # "und" where no observation names one
    tokens=pa.int32(),  # special tokens included; characters when there is no tokenizer
    tokenizer=pa.string(),  # "characters", or the library's name and a digest of the tokenizer
)

CHUNKS = pa.schema({"chunks": CHUNK_LIST, "chunks_method": DEFINITION})
"""The columns that `ChunkDocuments` adds to a batch."""


def chunks_method(chunker: "Chunker", format: str, languages: str | None) -> str:
    """The canonical definition of a document's chunks. `languages` is that of its observations, if any."""
    inputs = {"parser": release_of_parser(format), "languages": id_of(languages) if languages else None}
    return canonical_json(chunker.definition | inputs)


def chunks_to_arrow(lists: Sequence[Sequence[Chunk]], tokenizer: str) -> pa.Array:
    """The CHUNK_LIST column that has a row for each of `lists`."""
    chunks = [chunk for found in lists for chunk in found]
    places = [(chunk.number, *chunk.normalized, *chunk.original_cover) for chunk in chunks]
    titles = strings([title for chunk in chunks for title in chunk.heading_path])
    first_titles = numbers_to_arrow(offsets_of([len(chunk.heading_path) for chunk in chunks]), pa.int32())
    members = [
        strings([chunk.id for chunk in chunks]),
        *np.array(places, np.int32).reshape(len(chunks), 1 + len(SPAN) + len(COVER)).T,
        strings([chunk.text for chunk in chunks]),
        pa.ListArray.from_arrays(first_titles, titles, _HEADING_PATH),
        strings([chunk.language for chunk in chunks]),
        np.array([chunk.tokens for chunk in chunks], np.int32),
        repeated(tokenizer, len(chunks)),
    ]
    return lists_to_arrow(members, offsets_of([len(found) for found in lists]), CHUNK_LIST)
