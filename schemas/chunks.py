"""The columns that `ChunkDocuments` adds to a batch."""

import pyarrow as pa

from bytecite.columns.arrow import list_of

CHUNK_LIST = list_of(
    chunk_id=pa.string(),
    number=pa.int32(),  # the chunk's place in its document, from 0
    normalized_start=pa.int32(),
    normalized_end=pa.int32(),
    source_start=pa.int32(),
    source_end=pa.int32(),
    text=pa.string(),
    heading_path=pa.list_(pa.field("element", pa.string(), nullable=False)),  # outermost first
    language=pa.string(),  # "und" where no observation covers the chunk
    tokens=pa.int32(),  # special tokens included; characters when there is no tokenizer
    tokenizer=pa.string(),  # "characters", or the library's name and a digest of the tokenizer
)

CHUNKS = pa.schema(
    [
        ("chunks", CHUNK_LIST),  # empty in a rejected row
        ("chunks_method", pa.string()),  # the canonical JSON whose digest is the method_id
    ]
)
