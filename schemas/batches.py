"""The batch after each stage. A stage keeps the columns that it is given, and adds its own.

A rejected row has an `error_code`; its text is empty, and its other new columns mean nothing.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bytecite.batch_columns import (
    BLOCK_LIST,
    COUNT_TYPES,
    COVER,
    ERROR_TYPES,
    LINE_LIST,
    SEGMENT_LIST,
    SPAN,
    error_columns,
    segments_from_arrow,
)
from bytecite.columns.arrow import (
    labels_from_arrow,
    list_of,
    numbers_from_arrow,
    numbers_to_arrow,
    strings,
    texts_from_arrow,
)
from bytecite.columns.rows import Rows
from bytecite.columns.texts import Texts
from bytecite.errors import Errors, IngestError
from bytecite.identity import canonical_json
from bytecite.policy import TextIngestPolicy
from bytecite.schemas.sources import SOURCES

DEFINITION = pa.dictionary(pa.int32(), pa.string())
"""The canonical JSON of a recipe or a method. Its SHA-256 is the id."""

NODE_LIST = list_of(
    kind=pa.string(), parent=pa.int32(), level=pa.int32(), **SPAN, **COVER, recovered=pa.bool_()
)
SENTENCE_LIST = list_of(**SPAN, **COVER)
SECURITY_LIST = list_of(kind=pa.string(), **SPAN, **COVER)
OBSERVATION_LIST = list_of(
    **SPAN, label=pa.string(), confidence_basis_points=pa.int32(), method_release=pa.string()
)
STRUCTURE_TYPES = {
    "lines": LINE_LIST,
    "blocks": BLOCK_LIST,
    "nodes": NODE_LIST,
    "warnings": pa.list_(pa.field("element", pa.string())),
    "sentences": SENTENCE_LIST,
    "security": SECURITY_LIST,
}

_SOURCE_COUNTS = ("original_bytes", "decoded_bytes", "had_utf8_bom")


def _extended(schema: pa.Schema, **types: pa.DataType) -> pa.Schema:
    return pa.schema([*schema, *(field for field in types.items() if field[0] not in schema.names)])


DECODED = _extended(
    SOURCES,
    source_sha256=pa.string(),
    **{name: COUNT_TYPES[name] for name in _SOURCE_COUNTS},
    decoded=pa.large_string(),
    decoded_segments=SEGMENT_LIST,  # all null when every decoded text is its source
)
NORMALIZED = _extended(
    DECODED, recipe=DEFINITION, text=pa.large_string(), segments=SEGMENT_LIST, **COUNT_TYPES
)
STRUCTURED = _extended(NORMALIZED, **STRUCTURE_TYPES, structure_method=DEFINITION)
TAGGED = _extended(STRUCTURED, observations=OBSERVATION_LIST, languages_method=DEFINITION)

WAYS_IN = "Batches come from ReadSources, from BatchSources for (uri, bytes), or from FromDocuments."

_MAKERS = {
    "source": "ReadSources or BatchSources",
    "decoded": "DecodeStrict",
    "text": "NormalizeWithMap",
    "lines": "ExtractStructure",
}


def require(batch: object, column: str, stage: str) -> None:
    """Check that `batch` has come as far as `column`, or name the stages that it missed."""
    if not isinstance(batch, pa.RecordBatch):
        raise TypeError(f"{stage} takes batches, not a {type(batch).__name__}. {WAYS_IN}")
    if column not in batch.schema.names:
        needed = [*_MAKERS][: [*_MAKERS].index(column) + 1]
        missing = ", then ".join(_MAKERS[made] for made in needed if made not in batch.schema.names)
        raise ValueError(f"{stage} needs {missing} before it.")


def with_columns(batch: pa.RecordBatch, columns: Mapping[str, pa.Array]) -> pa.RecordBatch:
    """Add columns, or replace those of the same name."""
    merged = dict(zip(batch.schema.names, batch.columns, strict=True)) | dict(columns)
    return pa.RecordBatch.from_arrays(list(merged.values()), list(merged), metadata=batch.schema.metadata)


def with_errors(batch: pa.RecordBatch, errors: Errors) -> pa.RecordBatch:
    """Reject more rows. A row keeps its first error."""
    if not errors:
        return batch
    added, is_new = error_columns(errors, len(batch)), batch["error_code"].is_null()
    return with_columns(batch, {name: pc.if_else(is_new, added[name], batch[name]) for name in ERROR_TYPES})


def errors_of(batch: pa.RecordBatch) -> Errors:
    if batch["error_code"].null_count == len(batch):
        return {}
    is_rejected = batch["error_code"].is_valid()
    codes, offsets, messages = (batch[name].filter(is_rejected).to_pylist() for name in ERROR_TYPES)
    rows = np.flatnonzero(numbers_from_arrow(is_rejected)).tolist()
    return dict(zip(rows, map(IngestError, codes, messages, offsets), strict=True))


def with_policy(batch: pa.RecordBatch, policy: TextIngestPolicy) -> pa.RecordBatch:
    return batch.replace_schema_metadata({"policy": canonical_json(policy.definition())})


def policy_of(batch: pa.RecordBatch) -> TextIngestPolicy:
    """The policy that `DecodeStrict` was given, which holds for the later stages too."""
    return TextIngestPolicy(**json.loads(batch.schema.metadata[b"policy"]))


def normalized_of(batch: pa.RecordBatch) -> tuple[Texts, Rows]:
    return texts_from_arrow(batch["text"]), segments_from_arrow(batch["segments"])


def definitions(canonical: list[str], picks: np.typing.NDArray[np.integer]) -> pa.Array:
    """A DEFINITION column whose row `i` is `canonical[picks[i]]`."""
    return pa.DictionaryArray.from_arrays(numbers_to_arrow(picks, pa.int32()), strings(canonical))


def one_definition(canonical: str, count: int) -> pa.Array:
    return definitions([canonical], np.zeros(count, np.int32))


def split_by(batch: pa.RecordBatch, column: str) -> Iterator[tuple[Any, pa.RecordBatch]]:
    """Each value of a column, with its rows."""
    values, picks = labels_from_arrow(batch[column])
    used = np.flatnonzero(np.bincount(picks)).tolist()
    for pick in used:
        yield values[pick], batch if len(used) == 1 else batch.filter(numbers_to_arrow(picks == pick))
