"""The batch that every pipeline starts from: a row for each source."""

from typing import Any

import pyarrow as pa

from bytecite.batch_columns import ERROR_TYPES, error_columns
from bytecite.columns.arrow import repeated
from bytecite.errors import Errors

BATCH_BYTES = 12 << 20
BATCH_ROWS = 16_384

SOURCES = pa.schema(
    [
        ("uri", pa.string()),
        ("record", pa.string()),  # a record's id; null for a file, and for a record without one
        ("line", pa.int64()),  # a record's line or row in its file, from 1; otherwise null
        ("offsets_in", pa.string()),  # "file", "inflated", "field" or "message"
        ("fields", pa.map_(pa.string(), pa.string())),  # kept fields, other types as JSON; or null
        ("format", pa.string()),  # what `auto` means for this source
        ("encoding", pa.string()),  # to use if the source is not UTF-8, or null; once decoded, the one used
        ("source", pa.large_binary()),  # empty in a row that was rejected before it was read whole
        ("message", pa.large_binary()),  # a bus message as it came, to quarantine if it is rejected; or null
        *ERROR_TYPES.items(),
    ]
)


def source_batch(source: pa.Array, errors: Errors, **columns: Any) -> pa.RecordBatch:
    """Make a SOURCES batch. A column is an array, a list, one string for all rows, or absent for nulls."""
    columns = {"source": source, "format": "text", **columns, **error_columns(errors, len(source))}
    arrays = [_column(columns.get(field.name), field.type, len(source)) for field in SOURCES]
    return pa.RecordBatch.from_arrays(arrays, schema=SOURCES)


def _column(values: Any, kind: pa.DataType, count: int) -> pa.Array:
    if values is None:
        return pa.nulls(count, kind)
    if isinstance(values, str):
        return repeated(values, count)
    return values.cast(kind) if isinstance(values, pa.Array) else pa.array(values, kind)
